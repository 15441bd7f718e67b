//! The mail layer's tracing events. [`crate::trace`] lists their fields.

use std::fmt::{self, Display, Formatter};

use tracing::span::EnteredSpan;
use tracing::{Span, debug, debug_span, trace};

use super::worker::Clock;
use super::{Envelope, Id, Mailbox, Message, OUTSIDE, Part, Scheduler, Stamp};
use crate::words::Name;

pub(crate) const TARGET: &str = "stiction::mail";

/// A typed message that is on its way, as its `receive` event names it.
pub(super) struct Receipt {
    from: Id,
    stamp: Stamp,
    serial: u32,
    kind: &'static str,
}

/// One actor in one round.
pub(super) struct WakeUp<'a, M: Message> {
    pub scheduler: &'a Scheduler<M>,
    pub own: &'a Mailbox<M>,
    pub clock: Clock,
}

/// `origin@frame.sequence`. The origin's name is looked up only if a subscriber reads it.
struct Named<'a, M: Message>(&'a WakeUp<'a, M>, Stamp);

impl<M: Message> Display for Named<'_, M> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let Self(wake_up, Stamp { origin, frame, sequence }) = self;
        match *origin {
            OUTSIDE => write!(formatter, "world@{frame}.{sequence}"),
            origin if origin == wake_up.own.id => write!(formatter, "{}@{frame}.{sequence}", wake_up.own.name),
            origin => write!(formatter, "{}@{frame}.{sequence}", wake_up.scheduler.name(origin)),
        }
    }
}

/// An actor's name, looked up likewise.
struct NameOf<'a, M: Message>(&'a Scheduler<M>, Id);

impl<M: Message> Display for NameOf<'_, M> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.0.name(self.1))
    }
}

impl<M: Message> WakeUp<'_, M> {
    /// World, frame and round.
    fn moment(&self) -> (u64, u64, u64) {
        (self.scheduler.tracer.world, self.clock.turn.frame + 1, self.clock.round_of_frame())
    }

    /// Its span for the host's subscriber and for the world's own, if either listens.
    #[cold]
    pub fn spans(&self) -> Option<Box<(EnteredSpan, Option<Span>)>> {
        let span = self.span(|| self.scheduler.span.read().id()).entered();
        // Not entered: on leaving a span, a registry calls the thread's subscriber, which is the host's.
        let own = self.scheduler.tracer.with_own(|| self.span(|| None));
        (!span.is_disabled() || own.as_ref().is_some_and(|own| !own.is_disabled())).then(|| Box::new((span, own)))
    }

    fn span(&self, parent: impl FnOnce() -> Option<tracing::Id>) -> Span {
        let (world, frame, round) = self.moment();
        debug_span!(target: TARGET, parent: parent(), Name::Body.into_str(),
            name = &*self.own.name, world, frame, round, stage = M::stage(self.clock.turn))
    }

    #[cold]
    pub fn send(&self, recipient: &Mailbox<M>, stamp: Stamp, serial: u32, message: &M) {
        message.parts(self.scheduler.tracer.rate, |part| self.send_part(recipient, stamp, serial, part));
    }

    /// For a message that a baton carries.
    #[cold]
    pub fn carry(&self, recipient: &Mailbox<M>, stamp: Stamp, part: Part) -> Receipt {
        self.send_part(recipient, stamp, stamp.sequence, part);
        Receipt { from: self.own.id, stamp, serial: stamp.sequence, kind: part.kind }
    }

    fn send_part(&self, recipient: &Mailbox<M>, stamp: Stamp, serial: u32, Part { kind, says, value, .. }: Part) {
        let ((world, frame, round), stage) = (self.moment(), M::stage(self.clock.turn));
        let (from, from_id, to, stamp) = (&*self.own.name, self.own.id, &*recipient.name, Named(self, stamp));
        let [x, y, z] = [0, 1, 2].map(|axis| value.map(|(vector, _)| vector[axis]));
        let unit = value.map(|(_, unit)| unit);
        self.scheduler.tracer.emit(|| {
            debug!(name: Name::Send.into_str(), target: TARGET, { from, to, kind, says, x, y, z, unit, %stamp, world, frame, round, stage, from_id, serial }, "send");
        });
    }

    #[cold]
    pub fn receive(&self, &Envelope { from, stamp, serial, ref message, .. }: &Envelope<M>) {
        message.parts(self.scheduler.tracer.rate, |Part { kind, .. }| {
            self.receipt(&Receipt { from, stamp, serial, kind })
        });
    }

    #[cold]
    pub fn receipt(&self, &Receipt { from: from_id, stamp, serial, kind }: &Receipt) {
        let (world, frame, round) = self.moment();
        let (to, sent_frame, stamp) = (&*self.own.name, stamp.frame, Named(self, stamp));
        self.scheduler.tracer.emit(|| {
            trace!(name: Name::Receive.into_str(), target: TARGET, { from = %NameOf(self.scheduler, from_id), to, kind, %stamp, world, frame, round, from_id, sent_frame, serial }, "receive");
        });
    }

    #[cold]
    pub fn flood(&self, sender: Id, stamp: Stamp) {
        let ((world, frame, round), to, stamp) = (self.moment(), &*self.own.name, Named(self, stamp));
        self.scheduler.tracer.emit(|| {
            debug!(name: Name::Flood.into_str(), target: TARGET,
                { from = &*self.scheduler.name(sender), to, %stamp, world, frame, round, to_id = self.own.id }, "flood");
        });
    }

    #[cold]
    pub fn duplicate(&self, sender: Id, stamp: Stamp) {
        let ((world, frame, round), to, stamp) = (self.moment(), &*self.own.name, Named(self, stamp));
        let (stage, to_id) = (M::stage(self.clock.turn), self.own.id);
        self.scheduler.tracer.emit(|| {
            debug!(name: Name::Duplicate.into_str(), target: TARGET,
                { from = &*self.scheduler.name(sender), to, %stamp, world, frame, round, stage, to_id }, "duplicate");
        });
    }
}
