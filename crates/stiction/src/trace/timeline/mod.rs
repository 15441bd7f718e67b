//! Wake-ups and messages against wall time, for Perfetto.

mod chrome;
mod tracks;

use std::collections::HashMap;
use std::fmt::{self, Debug, Formatter};
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use parking_lot::Mutex;
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::output::Output;
use super::record::{Record, listening};
use super::selection::{Bodies, Glance};
use crate::words::Name;
use crate::{coordinator, mail};
use chrome::Chrome;
use tracks::{Tracks, WakeUp};

/// The choices for a [`Timeline`]. With none, it shows every body.
#[derive(Clone, Debug)]
#[must_use]
pub struct TimelineBuilder {
    bodies: Bodies,
}

impl TimelineBuilder {
    /// Shows only the wake-ups and the mail of this body, and of others that are given.
    pub fn body(mut self, name: impl AsRef<str>) -> Self {
        self.bodies.add(name.as_ref());
        self
    }

    /// Makes the timeline. It buffers `output`, and writes to it from the world's own tasks.
    pub fn write_to(self, output: impl Write + Send + 'static) -> Timeline {
        let tracks = Mutex::new(Tracks::new(Chrome::new(Output::new(output))));
        Timeline(Arc::new(Shared { bodies: self.bodies, tracks }))
    }
}

struct Shared {
    bodies: Bodies,
    tracks: Mutex<Tracks>,
}

impl Shared {
    fn while_open<Value>(&self, act: impl FnOnce(&mut Tracks) -> Value) -> Option<Value> {
        let mut tracks = self.tracks.lock();
        tracks.chrome.output.is_open().then(|| act(&mut tracks))
    }
}

/// Streams Chrome trace JSON, which [Perfetto](https://ui.perfetto.dev) opens.
///
/// Each body has a track with a slice for each wake-up, and each message is an arrow from its send to its receipt.
/// One that is never read ends in a small slice named `unread`. Times are wall times, with the cost of tracing in
/// them. Clones share one output.
///
/// ```
/// use stiction::trace::Timeline;
/// use stiction::{Body, Coordinator, Scene};
/// use tracing_subscriber::prelude::*;
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("trace.json");
/// let world = Coordinator::start(Scene::new().with(Body::ground()).with(Body::sphere(0.1).at([0.0, 1.0, 0.0])))?;
/// let timeline = Timeline::builder().write_to(std::fs::File::create(&path)?);
/// world.trace_to(tracing_subscriber::registry().with(timeline.layer())).await?;
/// let frame = world.step(60).await?;
/// timeline.finish()?;
///
/// let arrows = std::fs::read_to_string(&path)?.matches(r#""ph":"f""#).count();
/// assert_eq!(arrows as u64, frame.statistics().messages());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Timeline(Arc<Shared>);

impl Timeline {
    /// Starts the choices.
    pub fn builder() -> TimelineBuilder {
        TimelineBuilder { bodies: Bodies::default() }
    }

    /// The layer to add to a subscriber.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        let listener = Listener {
            shared: self.0.clone(),
            awake: Mutex::default(),
            awake_count: AtomicUsize::new(0),
            senders: AtomicU64::new(0),
        };
        listening(listener, &[coordinator::TARGET, mail::TARGET], Level::TRACE)
    }

    /// Whether a write has failed, so that nothing more is written. [`Self::finish`] gives the error.
    pub fn has_failed(&self) -> bool {
        self.0.tracks.lock().chrome.output.has_failed()
    }

    /// Ends the arrows of unread mail, closes the output, and gives the first error in writing.
    ///
    /// Call it between frames. Later events are ignored.
    pub fn finish(&self) -> io::Result<()> {
        let mut tracks = self.0.tracks.lock();
        tracks.end();
        tracks.chrome.output.close()
    }
}

impl Debug for Timeline {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Timeline").field(&self.0.bodies).finish()
    }
}

struct Listener {
    shared: Arc<Shared>,
    /// Kept for each layer, since two subscribers may give their spans the same numbers.
    awake: Mutex<HashMap<Id, WakeUp>>,
    /// Spares the lock for bodies that were not chosen.
    awake_count: AtomicUsize,
    /// A bit for the number of each chosen body that has sent, modulo 64. A receipt gives its sender's name only slowly.
    senders: AtomicU64,
}

/// The spans of a world's own subscriber are never entered, so a slice lasts from a span's making to its closing.
impl<S: Subscriber> Layer<S> for Listener {
    fn on_new_span(&self, span: &Attributes<'_>, id: &Id, _: Context<'_, S>) {
        let record = || {
            let mut record = Record::default();
            span.record(&mut record);
            record
        };
        if Name::of(span.metadata()) == Name::Frame {
            self.shared.while_open(|tracks| tracks.start_frame(record().world));
        } else if Glance::at(&self.shared.bodies, |visitor| span.record(visitor)).is_about {
            let record = record();
            if let Some(wake_up) = self.shared.while_open(|tracks| tracks.wake(record)) {
                self.awake.lock().insert(id.clone(), wake_up);
                self.awake_count.fetch_add(1, Ordering::Relaxed);
            }
        }
    }

    fn on_close(&self, id: Id, _: Context<'_, S>) {
        if self.awake_count.load(Ordering::Relaxed) == 0 {
            return;
        }
        let wake_up = self.awake.lock().remove(&id);
        if let Some(wake_up) = wake_up {
            self.awake_count.fetch_sub(1, Ordering::Relaxed);
            self.shared.while_open(|tracks| tracks.sleep(wake_up));
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let glance = || Glance::at(&self.shared.bodies, |visitor| event.record(visitor));
        let is_about = || glance().is_about;
        let ends_arrow = |glance: Glance<'_>| {
            glance.is_about || self.senders.load(Ordering::Relaxed) >> (glance.sender % 64) & 1 == 1
        };
        let is_about = match Name::of(event.metadata()) {
            Name::Barrier | Name::End => false,
            // Any body's leaving may leave mail unread.
            Name::Action => is_about(),
            Name::Receive if ends_arrow(glance()) => true,
            Name::Send | Name::Duplicate | Name::Event if is_about() => true,
            _ => return,
        };
        let record = Record::of(event);
        if record.what == Name::Send && self.shared.bodies.has(&record.body) {
            self.senders.fetch_or(1 << (record.id % 64), Ordering::Relaxed);
        }
        self.shared.while_open(|tracks| tracks.read(&record, is_about));
    }
}
