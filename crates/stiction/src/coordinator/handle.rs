//! The cheap handles in front of the coordinator's task.

use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use tokio::sync::{mpsc, oneshot};
use tracing::Dispatch;

use super::Frame;
use super::world::World;
use crate::error::{Error, InputError};
use crate::limits::MAX_SECONDS;
use crate::mail::Id;
use crate::scene::{Action, Body, Scene};

/// Callers past this many wait their turn. The coordinator waits on none of them, so this cannot deadlock.
const QUEUE: usize = 64;

type Reply<Value> = oneshot::Sender<Result<Value, Error>>;

enum Request {
    Add(Box<Body>, Reply<(Id, Arc<str>)>),
    Find(String, Reply<(Id, Arc<str>)>),
    Act(Id, Box<Action>, Reply<bool>),
    Step(u64, Reply<Frame>),
    TraceTo(Option<Dispatch>, Reply<()>),
}

/// A running world. Clones share it, and it ends with all its tasks when the last handle to it or to a body is dropped.
///
/// Time passes only in [`Self::step`] and [`Self::run_for`]. Commands take effect at the start of the next frame.
#[derive(Clone, Debug)]
pub struct Coordinator {
    requests: mpsc::Sender<Request>,
    pub(crate) identity: u64,
    rate: f64,
}

impl Coordinator {
    /// Checks the scene, and spawns the coordinator and a task for each body on the present tokio runtime.
    pub fn start(scene: Scene) -> Result<Self, Error> {
        tokio::runtime::Handle::try_current().map_err(|_| Error::NoRuntime)?;
        Ok(Self::serve(World::new(scene)?))
    }

    pub(super) fn serve(mut world: World) -> Self {
        let (requests, mut queue) = mpsc::channel(QUEUE);
        let handle = Self { requests, identity: world.identity, rate: world.rate };
        tokio::spawn(async move {
            while let Some(request) = queue.recv().await {
                answer(&mut world, request).await;
            }
        });
        handle
    }

    /// Adds a body.
    pub async fn add(&self, body: Body) -> Result<BodyHandle, Error> {
        let (id, name) = self.ask(|reply| Request::Add(Box::new(body), reply)).await?;
        Ok(BodyHandle { world: self.clone(), id, name })
    }

    /// The handle of the body with this name.
    pub async fn body(&self, name: &str) -> Result<BodyHandle, Error> {
        let (id, name) = self.ask(|reply| Request::Find(name.to_owned(), reply)).await?;
        Ok(BodyHandle { world: self.clone(), id, name })
    }

    /// Runs this many frames as fast as it can. If the call is dropped, the world stops at the next barrier.
    pub async fn step(&self, frames: u64) -> Result<Frame, Error> {
        if frames as f64 > MAX_SECONDS * self.rate {
            return Err(InputError::new(format!("a run lasts at most {MAX_SECONDS:e} simulated seconds")).into());
        }
        self.ask(|reply| Request::Step(frames, reply)).await
    }

    /// Runs the whole number of frames nearest to this much simulated time.
    pub async fn run_for(&self, duration: Duration) -> Result<Frame, Error> {
        self.step((duration.as_secs_f64() * self.rate).round() as u64).await
    }

    /// The world as it stands.
    pub async fn frame(&self) -> Result<Frame, Error> {
        self.step(0).await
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

    async fn ask<Value>(&self, request: impl FnOnce(Reply<Value>) -> Request) -> Result<Value, Error> {
        let (reply, answer) = oneshot::channel();
        self.requests.send(request(reply)).await.map_err(|_| Error::Stopped)?;
        answer.await.map_err(|_| Error::Stopped)?
    }
}

/// A caller that has gone needs no reply, so a failure to send one is ignored.
async fn answer(world: &mut World, request: Request) {
    let named = |world: &World, id: Id| (id, world.register.bodies[&id].name.clone());
    match request {
        Request::Add(body, reply) => drop(reply.send(world.add(&body, |_| false).map(|id| named(world, id)))),
        Request::Find(name, reply) => drop(reply.send(world.register.id(&name).map(|id| named(world, id)))),
        Request::Act(id, action, reply) => {
            let is_present = world.slots.contains_key(&id);
            drop(reply.send(world.act(id, world.frame as f64 / world.rate, &action).map(|()| is_present)));
        }
        Request::TraceTo(subscriber, reply) => {
            world.trace_to(subscriber).await;
            drop(reply.send(Ok(())));
        }
        Request::Step(frames, reply) => {
            for _ in 0..frames {
                if reply.is_closed() || world.run_frame().await.is_err() {
                    break;
                }
                // A frame in which all rest never waits, and would keep the worker from other tasks.
                tokio::task::coop::consume_budget().await;
            }
            if !reply.is_closed() {
                drop(reply.send(world.publish().await));
            }
        }
    }
}

/// One body of a running world. Its calls give [`Error::UnknownBody`] once the body has left.
#[derive(Clone, Debug)]
pub struct BodyHandle {
    pub(super) world: Coordinator,
    pub(super) id: Id,
    name: Arc<str>,
}

impl BodyHandle {
    /// The body's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Does anything that an [`Action`] can.
    pub async fn apply(&self, action: Action) -> Result<(), Error> {
        let is_present = self.world.ask(|reply| Request::Act(self.id, Box::new(action), reply)).await?;
        if is_present { Ok(()) } else { Err(self.unknown()) }
    }

    /// Gives it an instant blow at its centre, in N·s.
    pub async fn impulse(&self, impulse: impl Into<DVec3>) -> Result<(), Error> {
        self.apply(Action::impulse(impulse)).await
    }

    /// Pushes at its centre with `force` newtons for a while.
    pub async fn shove(&self, force: impl Into<DVec3>, duration: Duration) -> Result<(), Error> {
        self.apply(Action::force(force).lasting(duration)).await
    }

    /// Takes it out of the world. All that it carried wakes in the next frame.
    pub async fn remove(&self) -> Result<(), Error> {
        self.apply(Action::remove()).await
    }

    pub(super) fn unknown(&self) -> Error {
        Error::UnknownBody { name: self.name.to_string(), hint: String::new() }
    }
}
