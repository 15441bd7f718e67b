//! The layer that remembers enough to say why a body moved.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::Why;
use super::explain::explain;
use super::recorder::Recorder;
use crate::error::{Error, InputError};
use crate::trace::record::{Record, listening};
use crate::words::Name;
use crate::{Coordinator, body, coordinator, mail};

const DEFAULT_BYTES: usize = 256 << 20;

/// A bounded memory of the latest frames of each world that it hears, until that world ends. Clones share it.
///
/// ```
/// use stiction::trace::History;
/// use stiction::{Action, Body, Coordinator, Scene};
/// use tracing_subscriber::layer::SubscriberExt;
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), stiction::Error> {
/// let block = Body::cuboid([0.2, 0.2, 0.2]).name("block").mass(1.0).at([0.0, 0.1, 0.0]);
/// let world = Coordinator::start(Scene::new().with(Body::ground()).with(block))?;
/// let history = History::new(600);
/// world.trace_to(tracing_subscriber::registry().with(history.layer())).await?;
///
/// world.body("block").await?.apply(Action::force([4.0, 0.0, 0.0])).await?;
/// world.step(60).await?;
/// let why = history.why(&world, "block", 0.5)?;
/// assert_eq!(why.summary, "It does not move: it is pushed with 4.00 N, and static friction holds up to 5.89 N.");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct History {
    worlds: Arc<Mutex<HashMap<u64, Arc<Mutex<Recorder>>>>>,
    frames: usize,
    bytes: usize,
}

impl History {
    /// Keeps this many frames of each world, and at least one. A chain of causes may reach further back.
    pub fn new(frames: usize) -> Self {
        Self { worlds: Arc::default(), frames, bytes: DEFAULT_BYTES }
    }

    /// Keeps fewer frames of a world where they would take more than about this much memory. It is 256 MiB unless set.
    #[must_use]
    pub fn memory(self, bytes: usize) -> Self {
        Self { bytes, ..self }
    }

    /// The layer that fills it. In the host's subscriber, it must be there when a world starts to know of bodies that
    /// rest from the start. Given to [`Coordinator::trace_to`], it can begin at any time.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        listening(Listener(self.clone()), &[mail::TARGET, coordinator::TARGET, body::LEDGER], Level::DEBUG)
    }

    /// Explains `body` in the frame that holds the time `seconds`, or that ends then if it is the latest.
    pub fn why(&self, world: &Coordinator, body: &str, seconds: f64) -> Result<Why, Error> {
        self.explain(world, body, Some(seconds))
    }

    /// Explains `body` in the latest frame.
    pub fn why_now(&self, world: &Coordinator, body: &str) -> Result<Why, Error> {
        self.explain(world, body, None)
    }

    fn explain(&self, world: &Coordinator, body: &str, seconds: Option<f64>) -> Result<Why, Error> {
        world.failure().map_or(Ok(()), Err)?;
        let empty = || InputError::new("the history holds no frame of this world yet; turn it on and run one");
        let recorder = self.worlds.lock().get(&world.identity()).cloned().ok_or_else(empty)?;
        let store = &recorder.lock().store;
        let (first, last) = store.span().ok_or_else(empty)?;
        // The allowance keeps 0.1 x 60 at the start of frame 7 despite rounding.
        let done = seconds.map_or(last as f64, |seconds| seconds * store.rate + 1e-6);
        if !((first - 1) as f64..last as f64 + 1e-3).contains(&done) {
            let [from, to] = [first - 1, last].map(|frame| frame as f64 / store.rate);
            let asked = seconds.unwrap_or_default();
            return Err(
                InputError::new(format!("the history holds {from:.3} s to {to:.3} s, and not {asked} s")).into()
            );
        }
        explain(store, body, (done as u64 + 1).min(last))
    }
}

impl std::fmt::Debug for History {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("History")
            .field("frames", &self.frames)
            .field("bytes", &self.bytes)
            .finish_non_exhaustive()
    }
}

struct Listener(History);

impl<S: Subscriber> Layer<S> for Listener {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (Self(history), what) = (self, Name::of(event.metadata()));
        if what == Name::End {
            history.worlds.lock().remove(&Record::of(event).world);
        } else if !matches!(what, Name::Flood | Name::Duplicate | Name::Other) {
            let record = Record::of(event);
            let recorder = history.worlds.lock().entry(record.world).or_default().clone();
            let mut recorder = recorder.lock();
            recorder.read(record);
            if what == Name::Barrier {
                recorder.store.trim(history.frames, history.bytes);
            }
        }
    }
}
