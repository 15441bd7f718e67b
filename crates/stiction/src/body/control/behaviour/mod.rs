//! Users' code in a body's own task. It runs after each frame's physics, and what it does takes effect in the next.

mod attached;
mod context;
mod host;
mod signal;

pub(crate) use attached::{Attached, Keeping, Probe, SavedBehaviour};
pub use context::{Context, Peer};
pub(in crate::body) use host::Host;
use serde_json::Value;
pub use signal::Signal;

use crate::body::EventKind;

/// Code that runs in a body's own task. See [`crate::BodyHandle::attach`].
///
/// Its methods must be quick, and must not block. One that panics is removed with an event, and the frame completes.
/// One that never returns cannot be stopped: it keeps its worker thread, and the watchdog fails its world.
///
/// ```
/// use stiction::{Behaviour, Context};
///
/// struct Pressed;
///
/// /// Tells all that touches it when it bears more than 50 N.
/// struct Plate;
///
/// impl Behaviour for Plate {
///     fn on_frame(&mut self, body: &mut Context<'_>) {
///         if body.normal_load() > 50.0 {
///             body.flood_by_touch(Pressed).expect("one signal is within the limit");
///         }
///         body.wait();
///     }
/// }
/// ```
pub trait Behaviour: Send + 'static {
    /// Called once in each frame, after that frame's events and before any signal, unless it [waits](Context::wait).
    fn on_frame(&mut self, body: &mut Context<'_>) {
        body.wait();
    }

    /// Called for each event of the body, with the name of the other body if it is about a pair.
    fn on_event(&mut self, _kind: EventKind, _other: Option<&str>, _body: &mut Context<'_>) {}

    /// Called for each signal that reaches the body: once for a flood, however many routes bring it.
    fn on_signal(&mut self, _signal: &Signal, _body: &mut Context<'_>) {}

    /// What a snapshot or a rewind is to keep of it.
    fn save(&self) -> Value {
        Value::Null
    }

    /// Takes back what [`Self::save`] gave, when it is attached to the same body of a restored world under the same name.
    fn restore(&mut self, _saved: Value) {}

    /// Called when its world has been rewound to this frame, once it has been [restored](Self::restore) to what it then saved.
    fn on_rewind(&mut self, _frame: u64) {}
}
