//! The coordinator's task: it answers requests between frames, and runs frames when asked or when they are due.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};
use tracing::Dispatch;

use super::admit::Admitted;
use super::hand::Aim;
use super::journal::Journaling;
use super::pace::Clock;
use super::world::World;
use super::{
    BodyState, CommandLog, Frame, Hold, Identity, Interest, Journal, JournalEntry, Pace, Snapshot, Subscription,
    Undone, Waiting,
};
use crate::body::Behaviour;
use crate::error::Error;
use crate::mail::{Id, OUTSIDE};
use crate::scene::{Command, Grab};

/// Callers past this many wait their turn. The coordinator waits on none of them, so this cannot deadlock.
pub(super) const QUEUE: usize = 64;

/// The frame that is kept for readers may be this old. Making one for each of a small world's frames would halve its speed.
const FRESH: Duration = Duration::from_millis(1);

/// How long a world that plays waits for a journal that has refused it.
const RETRY: Duration = Duration::from_millis(100);

pub(super) type Reply<Value> = oneshot::Sender<Result<Value, Error>>;

pub(super) enum Request {
    /// The answer has the bodies added.
    Send(Vec<Command>, Reply<(Admitted, Vec<BodyState>)>),
    SendAgain(Box<Command>, Reply<()>),
    Look(Reply<Frame>),
    Waiting(u64, usize, Reply<Vec<Waiting>>),
    Hands(Reply<Vec<Hold>>),
    Find(String, Reply<BodyState>),
    Step(u64, Reply<Frame>),
    Play(Reply<u64>),
    Pause(Reply<u64>),
    SetPace(Pace, Reply<()>),
    Subscribe(Interest, Reply<Subscription>),
    /// The answer is the hand's name and its first frame, or None if the body has left.
    Grab(Identity, Grab, Weak<Aim>, Reply<Option<(String, u64)>>),
    Reclaim(Identity, String, Weak<Aim>, Reply<bool>),
    Attach(Identity, String, Option<Box<dyn Behaviour>>, Reply<Option<u64>>),
    Dormant(Reply<Vec<(String, String)>>),
    KeepJournal(Box<dyn Journal>, Reply<()>),
    Checkpoint(Reply<Snapshot>),
    /// With the frame to reach, and whether the snapshot was exact.
    Recover(Vec<JournalEntry>, u64, bool, Reply<()>),
    KeepFrames(u64, Reply<()>),
    Rewind(u64, Reply<Vec<Undone>>),
    Amend(u64, Vec<Command>, Reply<(Admitted, Vec<BodyState>)>),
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
    /// Whether anyone has [looked](crate::Coordinator::look), and the frame that is kept for that, with when it was made.
    is_looked_at: bool,
    kept: Option<(Frame, Instant)>,
}

/// Its end, however it comes, drops the world, and so ends every body's task.
pub(super) fn drive(world: World, mut queue: mpsc::Receiver<Request>) -> impl Future<Output = ()> {
    let board = world.board.clone();
    let mut driver =
        Box::new(Driver { world, clock: Clock::default(), stepping: None, is_looked_at: false, kept: None });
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
        self.world.start_keeping().await;
        self.post_status();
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

    /// Posts its last frame for readers, before work that may be long. It makes a new one if the one that it has `is_stale`.
    async fn show(&mut self, is_stale: bool) {
        if self.is_looked_at {
            if self
                .kept
                .as_ref()
                .is_none_or(|(frame, made)| frame.number < self.world.frame && (is_stale || made.elapsed() > FRESH))
            {
                self.kept = Some((self.world.look().await, Instant::now()));
            }
            self.world.board.shown.send_replace(self.kept.as_ref().map(|(frame, _)| frame.clone()));
        }
    }

    fn hide(&self) {
        if self.is_looked_at {
            self.world.board.shown.send_replace(None);
        }
    }

    async fn run_frame(&mut self) -> Result<(), Error> {
        self.world.follow_hands();
        if let Err(error) = self.world.write_journal(&[], None).await {
            self.clock.due = self.clock.due.map(|_| tokio::time::Instant::now() + RETRY);
            self.stepping.take().into_iter().for_each(|(_, reply)| drop(reply.send(Err(error.clone()))));
            return Ok(());
        }
        let has_commands = self.world.timeline.due(self.world.frame).next().is_some();
        self.show(has_commands).await;
        let is_due = self.clock.is_due();
        self.world.run_frame().await?;
        // If this fails, it is tried again before the next frame.
        let _ = self.world.write_journal(&[], None).await;
        self.hide();
        if is_due {
            self.clock.tick(self.world.rate);
        }
        self.post_status();
        let is_watched = self.world.board.feed.wants(self.world.frame);
        if is_watched {
            self.tell_subscribers().await;
        }
        self.stepping.iter_mut().for_each(|(frames, _)| *frames -= 1);
        if let Some((_, reply)) = self.stepping.take_if(|(frames, _)| *frames == 0) {
            self.kept = None;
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

    async fn tell_subscribers(&mut self) {
        let frame = self.world.publish().await;
        self.kept = self.is_looked_at.then(|| (frame.clone(), Instant::now()));
        self.world.board.feed.publish(frame, std::mem::take(&mut self.world.reports.counted));
    }

    fn post_status(&self) {
        let mut status = self.world.board.status.lock();
        (status.frame, status.bodies) = (self.world.frame, self.world.register.len());
        (status.is_playing, status.pace) = (self.clock.due.is_some(), self.clock.pace);
        (status.frames_behind, status.links) = (self.clock.frames_behind, self.world.register.links.len());
        (status.earliest_frame, status.busy_time) = (self.world.earliest_frame(), self.world.timings.total);
    }

    /// The status is posted first, so that a caller who reads it sees what it has done. One that has gone needs no reply.
    fn reply<Value>(&self, reply: Reply<Value>, outcome: Result<Value, Error>) {
        self.hide();
        self.post_status();
        drop(reply.send(outcome));
    }

    async fn answer(&mut self, request: Request) {
        self.kept = None;
        if matches!(request, Request::Snapshot(_) | Request::Checkpoint(_) | Request::Amend(..)) {
            self.show(true).await;
        }
        let (rewinds, world) = (self.world.register.rewinds, &mut self.world);
        // No body has that number.
        let id = |world: &World, key: Identity| world.register.identify(&key).map_or(OUTSIDE, |body| body.id);
        let with_added = |world: &World, admitted: Admitted| {
            let entry = |id: &Id| world.register.get(*id).or(world.departing.get(id)).cloned();
            let added = admitted.added.iter().filter_map(entry).collect();
            (admitted, added)
        };
        match request {
            Request::Send(commands, reply) => {
                let outcome = world.admit(commands, None).await.map(|admitted| with_added(world, admitted));
                self.reply(reply, outcome);
            }
            Request::KeepFrames(frames, reply) => {
                let outcome = world.keep_frames(frames).await;
                self.reply(reply, outcome);
            }
            Request::Rewind(frame, reply) => {
                let outcome = world.rewind(frame).await;
                self.reply(reply, outcome);
            }
            Request::Amend(frame, commands, reply) => {
                let outcome = world.amend(frame, commands).await.map(|admitted| with_added(world, admitted));
                self.reply(reply, outcome);
            }
            Request::SendAgain(command, reply) => drop(reply.send(world.admit_again(*command).await)),
            Request::Look(reply) => {
                self.is_looked_at = true;
                if !reply.is_closed() {
                    drop(reply.send(Ok(world.look().await)));
                }
            }
            Request::Waiting(after, most, reply) => drop(reply.send(Ok(world.timeline.list(after, most)))),
            Request::Hands(reply) => drop(reply.send(Ok(world.holds()))),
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
            Request::Grab(key, grab, owner, reply) => drop(reply.send(world.grab(id(world, key), grab, owner).await)),
            Request::Reclaim(key, name, owner, reply) => {
                drop(reply.send(world.reclaim(id(world, key), &name, owner).await))
            }
            Request::Attach(key, name, behaviour, reply) => {
                let outcome = world.attach(id(world, key), name, behaviour).await;
                drop(reply.send(outcome.map(|is_present| is_present.then_some(world.frame + 1))));
            }
            Request::Dormant(reply) => drop(reply.send(Ok(world.dormant_behaviours()))),
            Request::KeepJournal(journal, reply) => {
                world.journaling = Some(Journaling::new(journal, world.frame));
                world.behaviours.keeping.is_journaled.store(true, Relaxed);
                drop(reply.send(Ok(())));
            }
            Request::Checkpoint(reply) => drop(reply.send(world.checkpoint().await)),
            Request::Recover(entries, frame, is_exact, reply) => {
                let outcome = world.recover(entries, frame, is_exact).await;
                self.reply(reply, outcome);
            }
            Request::Snapshot(reply) => drop(reply.send(world.snapshot().await)),
            Request::Record(every, reply) => drop(reply.send(world.record(every).await)),
            Request::Log(goes_on, reply) => drop(reply.send(world.command_log(goes_on))),
            Request::TraceTo(subscriber, reply) => {
                world.trace_to(subscriber).await;
                drop(reply.send(Ok(())));
            }
        }
        self.hide();
        if self.world.register.rewinds != rewinds && self.world.board.feed.has_readers() {
            self.tell_subscribers().await;
        }
    }
}
