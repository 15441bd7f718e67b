//! The flow of messages, as a person or a program would read it.

mod dot;
mod fold;
mod json_lines;
mod kind;
mod mermaid;
mod page;
mod prose;
mod story;

use std::fmt::{self, Debug, Formatter};
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

pub use kind::Kind;

use super::output::Output;
use super::record::{Record, listening};
use super::selection::{ALL_FRAMES, Bodies, Glance};
use crate::words::Name;
use crate::{Frame, body, coordinator, mail};
use dot::Graphs;
use json_lines::JsonLines;
use mermaid::Mermaid;
use prose::Prose;
use story::Story;

/// How a [`Flow`] is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// What each edge settled on, frame by frame, and then the counts by kind. See [`FlowBuilder::every_round`].
    #[default]
    Text,
    /// A JSON object on each line, and then the counts by kind.
    JsonLines,
    /// A Mermaid sequence diagram, cut short at 400 rows or where Mermaid would refuse it.
    Mermaid,
    /// The DIG for Graphviz, with the loads of the last traced frame. It takes no notice of kinds.
    Dot,
}

/// The choices for a [`Flow`]. With none, it shows every body and kind as text.
#[derive(Clone, Debug)]
#[must_use]
pub struct FlowBuilder {
    format: Format,
    bodies: Bodies,
    kinds: Vec<Kind>,
    frames: RangeInclusive<u64>,
    shows_every_round: bool,
}

impl FlowBuilder {
    /// Sets the format.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Shows only what involves this body, or another that is given.
    pub fn body(mut self, name: impl AsRef<str>) -> Self {
        self.bodies.add(name.as_ref());
        self
    }

    /// Shows only this kind, and others that are given.
    pub fn kind(mut self, kind: Kind) -> Self {
        self.kinds.push(kind);
        self
    }

    /// Shows only these frames. The first is 1.
    pub fn frames(self, frames: RangeInclusive<u64>) -> Self {
        Self { frames, ..self }
    }

    /// Makes the text show each message, and not only an edge's last of a frame if that has changed by a tenth.
    pub fn every_round(self) -> Self {
        Self { shows_every_round: true, ..self }
    }

    /// Makes the flow. It buffers `output`, and writes to it from the world's own tasks.
    pub fn write_to(self, output: impl Write + Send + 'static) -> Flow {
        let quiet = if self.bodies.is_all() && self.kinds.is_empty() { "quiet" } else { "nothing matches" };
        let view = match self.format {
            Format::Text => {
                View::Story(Story::new(Prose { quiet }, self.frames.clone()).folded(!self.shows_every_round))
            }
            Format::JsonLines => View::Story(Story::new(JsonLines, self.frames.clone())),
            Format::Mermaid => View::Story(Story::new(Mermaid::new(quiet), self.frames.clone())),
            Format::Dot => View::Graphs(Graphs::new(self.bodies.clone())),
        };
        Flow(Arc::new(Shared { choices: self, state: Mutex::new((view, Output::new(output))) }))
    }

    fn has(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    /// The event's record, if it bears on what is shown.
    fn choose(&self, event: &Event<'_>) -> Option<Record> {
        let glance = || Glance::at(&self.bodies, |visitor| event.record(visitor));
        let is_wanted = match (self.format, Name::of(event.metadata())) {
            (_, Name::End) => true,
            // An account stands until the next, however long before the first frame it was given.
            (Format::Dot, Name::Contact | Name::Force) => {
                Some(glance()).is_some_and(|it| it.is_about && it.frame <= *self.frames.end())
            }
            (Format::Dot, Name::Balance | Name::Barrier | Name::Action | Name::Event) => {
                glance().frame <= *self.frames.end()
            }
            (Format::Dot, _) => false,
            (_, Name::Barrier) => true,
            // A route may lead through any body.
            (_, Name::Flood) => self.has(Kind::Duplicate) && self.frames.contains(&glance().frame),
            (_, Name::Send | Name::Duplicate | Name::Action | Name::Event) => {
                Some(glance()).is_some_and(|it| it.is_about && self.frames.contains(&it.frame))
            }
            _ => false,
        };
        let record = is_wanted.then(|| Record::of(event))?;
        (self.format == Format::Dot || Kind::of(&record).is_none_or(|kind| self.has(kind))).then_some(record)
    }
}

enum View {
    Story(Story),
    Graphs(Graphs),
}

struct Shared {
    choices: FlowBuilder,
    state: Mutex<(View, Output)>,
}

/// Writes the messages that bodies send each other, with the actions before them and the events after.
///
/// It holds one frame at a time, and its output is the same on any number of threads. Clones share one output.
///
/// ```
/// use stiction::trace::{Flow, Kind};
/// use stiction::{Body, Coordinator, Scene};
/// use tracing_subscriber::prelude::*;
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("flow.txt");
/// let block = Body::cuboid([1.0, 0.2, 1.0]).name("block").mass(2.0).at([0.0, 0.1, 0.0]);
/// let world = Coordinator::start(Scene::new().with(Body::ground()).with(block))?;
/// let flow = Flow::builder().kind(Kind::NormalLoad).write_to(std::fs::File::create(&path)?);
/// world.trace_to(tracing_subscriber::registry().with(flow.layer())).await?;
/// world.step(60).await?;
/// flow.finish()?;
///
/// // The block tells the ground its weight.
/// assert!(std::fs::read_to_string(&path)?.contains("19.6 N (0, -19.6, 0)"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Flow(Arc<Shared>);

impl Flow {
    /// Starts the choices.
    pub fn builder() -> FlowBuilder {
        FlowBuilder {
            format: Format::Text,
            bodies: Bodies::default(),
            kinds: Vec::new(),
            frames: ALL_FRAMES,
            shows_every_round: false,
        }
    }

    /// The layer to add to a subscriber.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        let targets: &[&str] = match self.0.choices.format {
            Format::Dot => &[coordinator::TARGET, body::LEDGER],
            _ => &[coordinator::TARGET, mail::TARGET],
        };
        listening(Listener(self.0.clone()), targets, Level::DEBUG)
    }

    /// Gives [`Format::Dot`] the neighbours that do not touch, which no event tells of.
    ///
    /// `frame` is the last that was traced. Any other is ignored, as is any in another format.
    pub fn add_neighbours(&self, frame: &Frame) {
        if let (View::Graphs(graphs), _) = &mut *self.0.state.lock() {
            graphs.add_neighbours(frame);
        }
    }

    /// Whether a write has failed, so that nothing more is written. [`Self::finish`] gives the error.
    pub fn has_failed(&self) -> bool {
        self.0.state.lock().1.has_failed()
    }

    /// Whether a [`Format::Mermaid`] diagram has been cut short.
    pub fn is_full(&self) -> bool {
        matches!(&self.0.state.lock().0, View::Story(story) if story.style.is_full())
    }

    /// Writes the ending, closes the output, and gives the first error in writing. Later events are ignored.
    pub fn finish(&self) -> io::Result<()> {
        let (view, output) = &mut *self.0.state.lock();
        match view {
            View::Story(story) => story.end(output),
            View::Graphs(graphs) => graphs.end(output),
        }
        output.close()
    }
}

impl Debug for Flow {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Flow").field(&self.0.choices).finish()
    }
}

struct Listener(Arc<Shared>);

impl<S: Subscriber> Layer<S> for Listener {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let Some(record) = self.0.choices.choose(event) else { return };
        match &mut *self.0.state.lock() {
            (_, output) if !output.is_open() => {}
            (View::Story(story), output) => story.read(record, output),
            (View::Graphs(graphs), _) => graphs.read(record),
        }
    }
}
