//! The coordinator's tracing events. [`crate::trace`] lists their fields.

use tracing::{Dispatch, Span, debug, debug_span};

use super::world::World;
use crate::body::{EventKind, Order};
use crate::mechanics::effects::sound::Sound;
use crate::words::Name;

pub(crate) const TARGET: &str = "stiction::frame";

impl World {
    /// For the frame to come.
    pub(super) fn frame_span(&self) -> Span {
        debug_span!(target: TARGET, Name::Frame.into_str(), number = self.frame + 1, world = self.identity)
    }

    pub(super) fn trace_action(&self, body: &str, order: &Order) {
        let Some((deed, value)) = order.summary() else { return };
        let [x, y, z] = [0, 1, 2].map(|axis| value.map(|(vector, _)| vector[axis]));
        let (says, unit, world, frame) = (deed.into_str(), value.map(|(_, unit)| unit), self.identity, self.frame + 1);
        self.scheduler.tracer.emit(|| {
            debug!(name: Name::Action.into_str(), target: TARGET, { body, says, x, y, z, unit, world, frame }, "action");
        });
    }

    /// For the frame that has just run, as is the next.
    pub(super) fn trace_event(&self, kind: EventKind, body: &str, other: Option<&str>, detail: Option<&str>) {
        let (says, world, frame) = (kind.as_str(), self.identity, self.frame);
        self.scheduler.tracer.emit(
            || debug!(name: Name::Event.into_str(), target: TARGET, { body, says, other, detail, world, frame }, "event"),
        );
    }

    pub(super) fn trace_sound(&self, body: &str, other: Option<&str>, sound: &Sound) {
        let (says, kind, world, frame) = (EventKind::Sound.as_str(), sound.kind().as_str(), self.identity, self.frame);
        self.scheduler.tracer.emit(|| {
            let (loudness, pitch) = (sound.loudness(), sound.pitch());
            debug!(name: Name::Event.into_str(), target: TARGET, { body, says, other, kind, loudness, pitch, world, frame }, "event");
        });
    }

    pub(super) fn trace_barrier(&self) {
        let (world, frame, rate) = (self.identity, self.frame, self.rate);
        self.scheduler.tracer.emit(|| {
            debug!(name: Name::Barrier.into_str(), target: TARGET,
                { frame, messages = self.scheduler.tally().sent.iter().sum::<u64>(), rate, world }, "barrier");
        });
    }

    /// The frames after this one are undone.
    pub(super) fn trace_rewind(&self) {
        let (world, frame) = (self.identity, self.frame);
        self.scheduler
            .tracer
            .emit(|| debug!(name: Name::Rewind.into_str(), target: TARGET, { frame, world }, "rewind"));
    }

    pub(super) fn trace_end(&self) {
        self.scheduler
            .tracer
            .emit(|| debug!(name: Name::End.into_str(), target: TARGET, { world = self.identity }, "end"));
    }

    /// Gives the world a subscriber of its own, or takes it away. Bodies at rest tell it once how they stand.
    pub(super) async fn trace_to(&mut self, subscriber: Option<Dispatch>) {
        let is_heard = subscriber.is_some();
        self.scheduler.tracer.set_own(subscriber);
        if is_heard && self.frame > 0 {
            let ids: Vec<_> = self.slots.keys().copied().collect();
            self.order_between_frames(ids.into_iter().map(|id| (id, Order::Account))).await;
        }
    }
}
