//! The cheap handle in front of the coordinator's task.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use tracing::Dispatch;

use super::admit::Admitted;
use super::board::Board;
use super::builder::OwnRuntime;
use super::driver::{QUEUE, Reply, Request, drive};
use super::readers::Reader;
use super::world::World;
use super::{
    BodyHandle, BodyState, Builder, CommandLog, Frame, Hold, Interest, Journal, Pace, Receipt, Snapshot, Status,
    Subscription, Waiting,
};
use crate::error::{Error, InputError};
use crate::limits::MAX_SECONDS;
use crate::scene::{Body, Command, Scene};

struct Shared {
    identity: u64,
    requests: mpsc::Sender<Request>,
    board: Arc<Board>,
    /// Calls that step take turns.
    turn: tokio::sync::Mutex<()>,
    /// Closes when the last of the world's tasks has ended.
    lifetime: watch::Receiver<()>,
    runtime: Mutex<Option<OwnRuntime>>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.board.end(Error::Stopped);
    }
}

/// A running world. Clones share it, and it ends with all its tasks when the last handle to it or to a body is dropped.
///
/// It starts paused. Time passes in [`Self::step`], or after [`Self::play`]. Requests are answered between frames, and
/// commands take effect at the start of the next.
///
/// Every call is cancel-safe: one that is dropped has taken effect whole or not at all, and loses no event. A dropped
/// [`Self::step`] stops at the next barrier. The calls need no runtime of their own, so any executor can await them.
pub struct Coordinator(Arc<Shared>, Option<Reader>);

/// The clone reads events of its own, starting with those that no handle has read yet.
impl Clone for Coordinator {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1.as_ref().map(|_| Reader::new(self.0.board.clone())))
    }
}

impl std::fmt::Debug for Coordinator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Coordinator").field(&self.status()).finish()
    }
}

impl Coordinator {
    /// Checks the scene, and spawns the coordinator and a task for each body on the present tokio runtime.
    pub fn start(scene: Scene) -> Result<Self, Error> {
        Self::builder().start(scene)
    }

    /// Makes a world that goes on from a snapshot, on the present tokio runtime.
    pub fn restore(snapshot: &Snapshot) -> Result<Self, Error> {
        Self::builder().restore(snapshot)
    }

    /// For a world on another runtime or on one of its own, or with other limits.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(super) fn serve(world: World, runtime: Option<OwnRuntime>) -> Self {
        let (requests, queue) = mpsc::channel(QUEUE);
        let (identity, board, lifetime) = (world.identity, world.board.clone(), world.scheduler.lifetime.subscribe());
        tokio::spawn(drive(world, queue));
        let (reader, runtime) = (Reader::new(board.clone()), Mutex::new(runtime));
        Self(Arc::new(Shared { identity, requests, board, turn: Default::default(), lifetime, runtime }), Some(reader))
    }

    /// For a body's handle, which reads no frames, and so has no events kept for it.
    pub(super) fn without_events(&self) -> Self {
        Self(self.0.clone(), None)
    }

    pub(crate) fn identity(&self) -> u64 {
        self.0.identity
    }

    /// Adds a body.
    pub async fn add(&self, body: Body) -> Result<BodyHandle, Error> {
        self.send([Command::add(body)]).await?.added.pop().ok_or(Error::Stopped)
    }

    /// The handle of the body with this name.
    pub async fn body(&self, name: &str) -> Result<BodyHandle, Error> {
        Ok(BodyHandle::of(self, &self.ask(|reply| Request::Find(name.to_owned(), reply)).await?))
    }

    /// Sends commands as one: all take effect, in order and in the same frame unless they name times, or none does.
    pub async fn send(&self, commands: impl IntoIterator<Item = Command>) -> Result<Receipt, Error> {
        let commands = commands.into_iter().collect();
        Ok(self.receipt(self.ask(|reply| Request::Send(commands, reply)).await?))
    }

    pub(super) fn receipt(&self, (Admitted { frame, waiting, .. }, added): (Admitted, Vec<BodyState>)) -> Receipt {
        Receipt { frame, waiting, added: added.iter().map(|body| BodyHandle::of(self, body)).collect() }
    }

    /// Runs this many frames as fast as it can. Other calls are answered between them, but those that step wait their turn.
    pub async fn step(&self, frames: u64) -> Result<Frame, Error> {
        if frames as f64 > MAX_SECONDS * self.status().rate {
            return Err(InputError::new(format!("a run lasts at most {MAX_SECONDS:e} simulated seconds")).into());
        }
        let _turn = if frames > 0 { Some(self.0.turn.lock().await) } else { None };
        let frame = self.ask(|reply| Request::Step(frames, reply)).await?;
        Ok(self.1.iter().fold(frame, |frame, reader| reader.read(frame)))
    }

    /// Runs the whole number of frames nearest to this much simulated time.
    pub async fn run_for(&self, duration: Duration) -> Result<Frame, Error> {
        self.step((duration.as_secs_f64() * self.status().rate).round() as u64).await
    }

    /// The world as it stands. Like a step, it has the events since this handle last read a frame.
    pub async fn frame(&self) -> Result<Frame, Error> {
        self.step(0).await
    }

    /// Its last frame, with no events, and with no wait for a frame that is running.
    ///
    /// The first call may wait. From then on the world keeps a frame ready, which costs it as much as a subscriber does.
    /// That frame shows all that calls have been answered for, and lags by at most a millisecond of frames.
    pub async fn look(&self) -> Result<Frame, Error> {
        self.failure().map_or(Ok(()), Err)?;
        let mut shown = self.0.board.shown.subscribe();
        let kept = async { shown.wait_for(Option::is_some).await.ok()?.clone() };
        tokio::select! {
            biased;
            Some(frame) = kept => Ok(frame),
            frame = self.ask(Request::Look) => frame,
        }
    }

    /// Up to `most` of the commands that wait for later frames, the scene's among them, from the first whose number is `after` this.
    pub async fn waiting(&self, after: u64, most: usize) -> Result<Vec<Waiting>, Error> {
        self.ask(|reply| Request::Waiting(after, most, reply)).await
    }

    /// Every hand that holds a body.
    pub async fn hands(&self) -> Result<Vec<Hold>, Error> {
        self.ask(Request::Hands).await
    }

    /// Lets it run by itself at its [`Pace`], from the frame whose number is returned. Its runtime must have timers.
    pub async fn play(&self) -> Result<u64, Error> {
        self.ask(Request::Play).await
    }

    /// Stops that, after the frame whose number is returned. A pause is not made up for later.
    pub async fn pause(&self) -> Result<u64, Error> {
        self.ask(Request::Pause).await
    }

    /// Sets how it keeps time when it plays.
    pub async fn set_pace(&self, pace: Pace) -> Result<(), Error> {
        pace.check()?;
        self.ask(|reply| Request::SetPace(pace, reply)).await
    }

    /// How it stands. This never waits, even in the middle of a frame.
    pub fn status(&self) -> Status {
        *self.0.board.status.lock()
    }

    /// Why it has ended, if it has.
    pub fn failure(&self) -> Option<Error> {
        self.0.board.fate()
    }

    /// Its present laws, materials and pairs, as a scene with no bodies.
    pub async fn rules(&self) -> Result<Scene, Error> {
        self.failure().map_or_else(|| Ok(self.0.board.rules.lock().clone()), Err)
    }

    /// A count that rises whenever its [rules](Self::rules) change, so that they need only be read then.
    pub fn rule_changes(&self) -> u64 {
        self.0.board.rule_changes.load(std::sync::atomic::Ordering::Acquire)
    }

    /// Follows what changes in it. A subscriber that is slow never holds it up.
    pub async fn subscribe(&self, interest: Interest) -> Result<Subscription, Error> {
        interest.check()?;
        self.ask(|reply| Request::Subscribe(interest, reply)).await
    }

    /// Saves it as it stands, with the commands that wait. Saving changes nothing that follows.
    pub async fn snapshot(&self) -> Result<Snapshot, Error> {
        self.ask(Request::Snapshot).await
    }

    /// Hands every command to `journal` before it takes effect, in place of any earlier journal. See [`Self::recover`].
    ///
    /// While that refuses a hand's target or a behaviour's action, no frame runs.
    pub async fn keep_journal(&self, journal: impl Journal) -> Result<(), Error> {
        self.ask(|reply| Request::KeepJournal(Box::new(journal), reply)).await
    }

    /// A [snapshot](Self::snapshot) whose place among the entries its [`Journal`] is told.
    pub async fn checkpoint(&self) -> Result<Snapshot, Error> {
        self.ask(Request::Checkpoint).await
    }

    /// The behaviours that its snapshot had and that have not been attached again, each as its body's name and its own.
    pub async fn unattached_behaviours(&self) -> Result<Vec<(String, String)>, Error> {
        self.ask(Request::Dormant).await
    }

    /// Starts a log of its commands from a snapshot of now, with the state hash of every `hash_every`th frame.
    ///
    /// One that reaches its limit gives an [`crate::EventKind::RecordingFull`] event.
    pub async fn record(&self, hash_every: u64) -> Result<(), Error> {
        self.ask(|reply| Request::Record(hash_every, reply)).await
    }

    /// A copy of that log so far.
    pub async fn command_log(&self) -> Result<CommandLog, Error> {
        self.ask(|reply| Request::Log(true, reply)).await
    }

    /// Drops that log, and records no more.
    pub async fn stop_recording(&self) -> Result<(), Error> {
        self.ask(|reply| Request::Log(false, reply)).await.map(drop)
    }

    /// Sends this world's tracing events to `subscriber` too, from the next frame on, with nothing global installed.
    ///
    /// It takes the place of any that an earlier call gave. See [`crate::trace`] for layers to build it from.
    pub async fn trace_to(&self, subscriber: impl Into<Dispatch>) -> Result<(), Error> {
        let subscriber = subscriber.into();
        self.ask(|reply| Request::TraceTo(Some(subscriber), reply)).await
    }

    /// Drops the subscriber that [`Self::trace_to`] gave.
    pub async fn stop_tracing(&self) -> Result<(), Error> {
        self.ask(|reply| Request::TraceTo(None, reply)).await
    }

    /// Ends the world for all its handles, even in the middle of a frame, and waits until every task of it has ended.
    ///
    /// The exception is a behaviour that never returns: this then returns when the watchdog has found it.
    pub async fn shutdown(&self) {
        self.0.board.end(Error::Stopped);
        let mut lifetime = self.0.lifetime.clone();
        tokio::select! {
            biased;
            _ = lifetime.changed() => {}
            _ = self.0.board.ended(|error| matches!(error, Error::Stuck { .. })) => {}
        }
        self.0.runtime.lock().take();
    }

    pub(super) async fn ask<Value>(&self, request: impl FnOnce(Reply<Value>) -> Request) -> Result<Value, Error> {
        self.failure().map_or(Ok(()), Err)?;
        let (reply, answer) = oneshot::channel();
        let call = async {
            self.0.requests.send(request(reply)).await.ok()?;
            answer.await.ok()
        };
        // The coordinator's task may be held up behind a stuck behaviour, so its end is watched from here.
        tokio::select! {
            biased;
            Some(outcome) = call => outcome,
            error = self.0.board.ended(|_| true) => Err(error),
        }
    }
}
