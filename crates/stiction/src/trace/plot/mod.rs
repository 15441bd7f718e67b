//! One body's speed, normal load and friction against time.

mod curves;
mod panels;
mod series;

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Formatter};
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use smol_str::SmolStr;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::output::Output;
use super::record::{Record, listening};
use super::selection::{Bodies, Glance};
use crate::words::Name;
use crate::{body, coordinator};
use curves::Watch;

struct State {
    /// Every world until one has the body, and from then on that one.
    worlds: BTreeMap<u64, Watch>,
    found_in: Option<u64>,
    output: Output,
}

struct Shared {
    name: SmolStr,
    bodies: Bodies,
    state: Mutex<State>,
}

/// Draws one body's speed, normal load and friction as SVG, with the push on it and the limits of its friction.
///
/// Its memory is bounded for a run of any length, and no peak is lost. Where worlds share a subscriber, it follows the
/// first that has the body. Clones share one output.
///
/// ```
/// use stiction::trace::Plot;
/// use stiction::{Coordinator, SceneFile};
/// use tracing_subscriber::prelude::*;
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("box.svg");
/// let world = Coordinator::start(SceneFile::built_in("growing-push")?.scene()?)?;
/// let plot = Plot::new("box", std::fs::File::create(&path)?);
/// world.trace_to(tracing_subscriber::registry().with(plot.layer())).await?;
/// world.step(240).await?;
/// plot.finish()?;
///
/// // That is 0.6 of the weight of 1 kg.
/// assert!(std::fs::read_to_string(&path)?.contains("static limit, up to 5.89"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Plot(Arc<Shared>);

impl Plot {
    /// A plot of the body with this name. Nothing is written until [`Self::finish`].
    pub fn new(body: impl AsRef<str>, output: impl Write + Send + 'static) -> Self {
        let (name, mut bodies) = (SmolStr::new(body), Bodies::default());
        bodies.add(&name);
        let state = Mutex::new(State { worlds: BTreeMap::new(), found_in: None, output: Output::new(output) });
        Self(Arc::new(Shared { name, bodies, state }))
    }

    /// The layer to add to a subscriber.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        listening(Listener(self.0.clone()), &[coordinator::TARGET, body::LEDGER], Level::DEBUG)
    }

    /// Draws the plot, closes the output, and gives the first error in writing. Later events are ignored.
    ///
    /// If no traced frame had the body, the plot is empty and its title says so.
    pub fn finish(&self) -> io::Result<()> {
        let State { worlds, output, .. } = &mut *self.0.state.lock();
        let watch = std::mem::take(worlds).into_values().next().unwrap_or_default();
        output.with(|writer| write!(writer, "{}", panels::chart(&self.0.name, &watch.curves, watch.has_met)));
        output.close()
    }
}

impl Debug for Plot {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Plot").field(&self.0.name).finish()
    }
}

struct Listener(Arc<Shared>);

impl<S: Subscriber> Layer<S> for Listener {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let record = match Name::of(event.metadata()) {
            Name::Contact | Name::Force if !Glance::at(&self.0.bodies, |visitor| event.record(visitor)).is_about => {
                return;
            }
            // Any body's new account, or its leaving, may end a load on this one.
            Name::Contact | Name::Force | Name::Balance | Name::Action | Name::Event | Name::Barrier | Name::End => {
                Record::of(event)
            }
            _ => return,
        };
        let (State { worlds, found_in, output }, identity) = (&mut *self.0.state.lock(), record.world);
        if !output.is_open() || found_in.is_some_and(|found| found != identity) {
            return;
        }
        if record.what == Name::End {
            return worlds.retain(|world, watch| *world != identity || watch.has_met);
        }
        let watch = worlds.entry(identity).or_default();
        watch.read(&self.0.name, record);
        if watch.has_met && found_in.replace(identity).is_none() {
            worlds.retain(|world, _| *world == identity);
        }
    }
}
