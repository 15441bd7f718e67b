//! The coordinator's task: it answers requests between frames, and runs frames when asked or when they are due.

use std::sync::{Arc, Weak};

use tokio::sync::{mpsc, oneshot};
use tracing::Dispatch;

use super::hand::Aim;
use super::pace::Clock;
use super::world::World;
use super::{BodyState, CommandLog, Frame, Interest, Pace, Snapshot, Subscription};
use crate::body::Behaviour;
use crate::error::Error;
use crate::mail::Id;
use crate::scene::{Command, Grab, Scene};

/// Callers past this many wait their turn. The coordinator waits on none of them, so this cannot deadlock.
pub(super) const QUEUE: usize = 64;

pub(super) type Reply<Value> = oneshot::Sender<Result<Value, Error>>;

pub(super) enum Request {
    /// The answer is the frame that they take effect in, and the bodies added.
    Send(Vec<Command>, Reply<(u64, Vec<BodyState>)>),
    Find(String, Reply<BodyState>),
    Step(u64, Reply<Frame>),
    Play(Reply<u64>),
    Pause(Reply<u64>),
    SetPace(Pace, Reply<()>),
    Subscribe(Interest, Reply<Subscription>),
    /// The answer is the hand's name and its first frame, or None if the body has left.
    Grab(Id, Grab, Weak<Aim>, Reply<Option<(String, u64)>>),
    Reclaim(Id, String, Weak<Aim>, Reply<bool>),
    Attach(Id, String, Option<Box<dyn Behaviour>>, Reply<Option<u64>>),
    Dormant(Reply<Vec<(String, String)>>),
    Rules(Reply<Scene>),
    Snapshot(Reply<Snapshot>),
    Record(u64, Reply<()>),
    /// Recording goes on if the flag is set.
    Log(bool, Reply<CommandLog>),
    TraceTo(Option<Dispatch>, Reply<()>),
}

struct Driver {
    world: World,
    clock: Clock,
    /// The frames that a caller still waits for. Handles let one such call through at a time.
    stepping: Option<(u64, Reply<Frame>)>,
}

/// Its end, however it comes, drops the world, and so ends every body's task.
pub(super) fn drive(world: World, mut queue: mpsc::Receiver<Request>) -> impl Future<Output = ()> {
    let board = world.board.clone();
    let mut driver = Box::new(Driver { world, clock: Clock::default(), stepping: None });
    driver.post_status();
    async move {
        tokio::select! {
            biased;
            _ = board.ended(|_| true) => {}
            outcome = driver.run(&mut queue) => board.end(outcome.err().unwrap_or(Error::Stopped)),
        }
    }
}

impl Driver {
    async fn run(&mut self, queue: &mut mpsc::Receiver<Request>) -> Result<(), Error> {
        loop {
            self.stepping.take_if(|(_, reply)| reply.is_closed());
            if self.stepping.is_some() || self.clock.is_due() {
                self.run_frame().await?;
                // No more than a queue's worth, so that busy callers cannot hold up the frames.
                for _ in 0..QUEUE {
                    let Ok(request) = queue.try_recv() else { break };
                    self.answer(request).await;
                }
                continue;
            }
            let request = match self.clock.due {
                Some(due) => tokio::time::timeout_at(due, queue.recv()).await,
                None => Ok(queue.recv().await),
            };
            match request {
                Ok(Some(request)) => self.answer(request).await,
                Ok(None) => return Ok(()),
                Err(_) => {}
            }
        }
    }

    async fn run_frame(&mut self) -> Result<(), Error> {
        let (world, is_due) = (&mut self.world, self.clock.is_due());
        world.run_frame().await?;
        if is_due {
            self.clock.tick(world.rate);
        }
        let is_watched = world.board.feed.wants(world.frame);
        if is_watched {
            let frame = world.publish().await;
            world.board.feed.publish(frame, std::mem::take(&mut world.reports.counted));
        }
        self.post_status();
        self.stepping.iter_mut().for_each(|(frames, _)| *frames -= 1);
        if let Some((_, reply)) = self.stepping.take_if(|(frames, _)| *frames == 0) {
            drop(reply.send(Ok(self.world.publish().await)));
        }
        // A frame in which all rest never waits, and would keep the worker from subscribers and other tasks.
        if is_watched {
            tokio::task::yield_now().await
        } else {
            tokio::task::coop::consume_budget().await
        }
        Ok(())
    }

    fn post_status(&self) {
        let mut status = self.world.board.status.lock();
        (status.frame, status.bodies) = (self.world.frame, self.world.register.len());
        (status.is_playing, status.pace) = (self.clock.due.is_some(), self.clock.pace);
        (status.frames_behind, status.links) = (self.clock.frames_behind, self.world.register.links.len());
    }

    /// The status is posted first, so that a caller who reads it sees what it has done. One that has gone needs no reply.
    fn reply<Value>(&self, reply: Reply<Value>, outcome: Result<Value, Error>) {
        self.post_status();
        drop(reply.send(outcome));
    }

    async fn answer(&mut self, request: Request) {
        let world = &mut self.world;
        match request {
            Request::Send(commands, reply) => {
                let outcome = world.admit_as_it_stands(commands).await.map(|(frame, added)| {
                    let entry = |id: Id| world.register.get(id).or(world.departing.get(&id)).cloned();
                    (frame, added.into_iter().filter_map(entry).collect())
                });
                self.reply(reply, outcome);
            }
            Request::Find(name, reply) => drop(reply.send(world.register.find(&name).cloned())),
            Request::Step(0, reply) => drop(reply.send(Ok(world.publish().await))),
            // An earlier call has been dropped, or this one would still be waiting its turn.
            Request::Step(frames, reply) => self.stepping = Some((frames, reply)),
            Request::Play(reply) => {
                let outcome = self.clock.play(world.rate).map(|()| world.frame);
                self.reply(reply, outcome);
            }
            Request::Pause(reply) => {
                self.clock.due = None;
                self.reply(reply, Ok(self.world.frame));
            }
            Request::SetPace(pace, reply) => {
                self.clock.set_pace(pace, world.rate);
                self.reply(reply, Ok(()));
            }
            Request::Subscribe(interest, reply) => {
                let first = world.publish().await;
                drop(reply.send(Ok(Subscription::new(Arc::clone(&world.board), interest, first))));
            }
            Request::Grab(id, grab, owner, reply) => drop(reply.send(world.grab(id, grab, owner))),
            Request::Reclaim(id, name, owner, reply) => drop(reply.send(world.reclaim(id, &name, owner))),
            Request::Attach(id, name, behaviour, reply) => {
                let outcome = world.attach(id, name, behaviour).await;
                drop(reply.send(outcome.map(|is_present| is_present.then_some(world.frame + 1))));
            }
            Request::Dormant(reply) => drop(reply.send(Ok(world.dormant_behaviours()))),
            Request::Rules(reply) => drop(reply.send(Ok(world.rules.scene.clone()))),
            Request::Snapshot(reply) => drop(reply.send(world.snapshot().await)),
            Request::Record(every, reply) => drop(reply.send(world.record(every).await)),
            Request::Log(goes_on, reply) => drop(reply.send(world.command_log(goes_on))),
            Request::TraceTo(subscriber, reply) => {
                world.trace_to(subscriber).await;
                drop(reply.send(Ok(())));
            }
        }
    }
}
