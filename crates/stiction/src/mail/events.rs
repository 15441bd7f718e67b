//! The mail layer's tracing events. `docs/tracing.md` lists their fields.

use std::fmt::{self, Display, Formatter};

use tracing::{Span, debug, debug_span, trace};

use super::desk::Clock;
use super::{Envelope, Id, Mailbox, Message, OUTSIDE, Office, Part, Stamp};

pub(crate) const TARGET: &str = "stiction::mail";

/// One actor in one round.
pub(super) struct WakeUp<'a, M> {
    pub office: &'a Office<M>,
    pub own: &'a Mailbox<M>,
    pub clock: Clock,
}

/// `origin@frame.sequence`. The origin's name is looked up only if a subscriber reads it.
struct Named<'a, M>(&'a WakeUp<'a, M>, Stamp);

impl<M> Display for Named<'_, M> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let Self(wake_up, Stamp { origin, frame, sequence }) = self;
        match *origin {
            OUTSIDE => write!(formatter, "world@{frame}.{sequence}"),
            origin if origin == wake_up.own.id => write!(formatter, "{}@{frame}.{sequence}", wake_up.own.name),
            origin => write!(formatter, "{}@{frame}.{sequence}", wake_up.office.name(origin)),
        }
    }
}

/// An actor's name, looked up likewise.
struct Name<'a, M>(&'a Office<M>, Id);

impl<M> Display for Name<'_, M> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}", self.0.name(self.1))
    }
}

impl<M: Message> WakeUp<'_, M> {
    /// World, frame and round.
    fn moment(&self) -> (u64, u64, u64) {
        (self.office.tracer.world, self.clock.turn.frame + 1, self.clock.round_of_frame())
    }

    #[inline]
    pub fn span(&self, parent: impl FnOnce() -> Option<tracing::Id>) -> Span {
        let (world, frame, round) = self.moment();
        debug_span!(target: TARGET, parent: parent(), "body",
            name = &*self.own.name, world, frame, round, stage = M::stage(self.clock.turn))
    }

    #[cold]
    pub fn send(&self, recipient: &Mailbox<M>, stamp: Stamp, serial: u32, message: &M) {
        let ((world, frame, round), stage) = (self.moment(), M::stage(self.clock.turn));
        let (from, from_id, to, stamp) = (&*self.own.name, self.own.id, &*recipient.name, Named(self, stamp));
        message.parts(self.office.tracer.rate, |Part { kind, says, value, .. }| {
            let [x, y, z] = [0, 1, 2].map(|axis| value.map(|(vector, _)| vector[axis]));
            let unit = value.map(|(_, unit)| unit);
            self.office.tracer.emit(|| {
                debug!(name: "send", target: TARGET,
                    { from, to, kind, says, x, y, z, unit, %stamp, world, frame, round, stage, from_id, serial }, "send");
            });
        });
    }

    #[cold]
    pub fn receive(&self, envelope: &Envelope<M>) {
        let (world, frame, round) = self.moment();
        let (to, stamp) = (&*self.own.name, Named(self, envelope.stamp));
        let (from_id, sent_frame, serial) = (envelope.from, envelope.stamp.frame, envelope.serial);
        envelope.message.parts(self.office.tracer.rate, |Part { kind, .. }| {
            self.office.tracer.emit(|| {
                trace!(name: "receive", target: TARGET, {
                    from = %Name(self.office, from_id), to, kind, %stamp, world, frame, round, from_id, sent_frame, serial
                }, "receive");
            });
        });
    }

    #[cold]
    pub fn flood(&self, sender: Id, stamp: Stamp) {
        let ((world, frame, round), to, stamp) = (self.moment(), &*self.own.name, Named(self, stamp));
        self.office.tracer.emit(|| {
            debug!(name: "flood", target: TARGET,
                { from = &*self.office.name(sender), to, %stamp, world, frame, round, to_id = self.own.id }, "flood");
        });
    }

    #[cold]
    pub fn duplicate(&self, sender: Id, stamp: Stamp) {
        let ((world, frame, round), to, stamp) = (self.moment(), &*self.own.name, Named(self, stamp));
        let (stage, to_id) = (M::stage(self.clock.turn), self.own.id);
        self.office.tracer.emit(|| {
            debug!(name: "duplicate", target: TARGET,
                { from = &*self.office.name(sender), to, %stamp, world, frame, round, stage, to_id }, "duplicate");
        });
    }
}
