//! All that goes to one client: frames, changes of status, replies and pings. Nothing is queued for one that is slow.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, close_code};
use futures_util::SinkExt;
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};

use super::cache::{Cache, Key};
use super::difference::Sight;
use super::encode::{encode, text};
use super::follow::Follower;
use super::{Session, Sink, ending};
use crate::Error;
use crate::worlds::{Present, Speed, Standing};

/// The host can play, pause or add a body through its own handle, and nothing tells of that.
const POLL: Duration = Duration::from_millis(250);

#[derive(Serialize)]
#[serde(tag = "type", rename = "status")]
struct Status {
    #[serde(flatten)]
    standing: Standing,
    rule_changes: u64,
}

struct Writer<'a> {
    session: &'a Session,
    sink: &'a mut Sink<'a>,
    cache: Arc<Cache>,
    present: Present,
    follower: Follower,
    shown: Option<Arc<Sight>>,
    told: Option<(&'static str, Speed, u64)>,
    /// The frame at the last poll.
    polled: Option<u64>,
    pinged: Instant,
    last_frame_sent: Instant,
}

fn failed(error: Error) -> CloseFrame {
    ending(close_code::ERROR, &error.to_string())
}

impl Session {
    /// Gives the reason to close.
    pub async fn write(&self, sink: &mut Sink<'_>, outbox: mpsc::Receiver<Message>) -> CloseFrame {
        let (present, view) = (self.world.present.borrow().clone(), *self.view.borrow());
        let mut writer = Writer {
            session: self,
            sink,
            cache: Cache::of(&self.world),
            follower: Follower::new(&present, view).await,
            present,
            shown: None,
            told: None,
            polled: None,
            pinged: Instant::now(),
            last_frame_sent: Instant::now(),
        };
        let Err(ending) = writer.run(outbox).await;
        ending
    }
}

impl Writer<'_> {
    async fn run(&mut self, mut outbox: mpsc::Receiver<Message>) -> Result<Infallible, CloseFrame> {
        let Session { world, view, unacknowledged, window, server, .. } = self.session;
        let (mut news, mut views, mut acknowledged) =
            (world.present.subscribe(), view.subscribe(), unacknowledged.subscribe());
        views.mark_changed();
        let mut polls = interval(POLL.min(server.limits.patience / 4));
        polls.set_missed_tick_behavior(MissedTickBehavior::Delay);
        self.attend(true).await?;
        loop {
            let has_room = window.is_none_or(|window| *acknowledged.borrow_and_update() < window);
            tokio::select! {
                next = self.follower.next(), if has_room => match next {
                    Some((sight, missed_frames)) => self.show(sight, missed_frames).await?,
                    None => self.attend(false).await?,
                },
                Some(reply) = outbox.recv() => self.send(reply).await?,
                _ = news.changed() => self.attend(true).await?,
                _ = views.changed() => {
                    let view = *views.borrow_and_update();
                    if view != self.follower.view {
                        self.follower.change_view(&self.present, view).await;
                    }
                }
                _ = acknowledged.changed(), if !has_room => {}
                _ = polls.tick() => self.poll(has_room).await?,
            }
        }
    }

    async fn send(&mut self, message: Message) -> Result<(), CloseFrame> {
        match timeout(self.session.server.limits.patience, self.sink.send(message)).await {
            Ok(Ok(())) => Ok(()),
            _ => Err(ending(close_code::POLICY, "the client has stopped reading")),
        }
    }

    async fn poll(&mut self, has_room: bool) -> Result<(), CloseFrame> {
        let patience = self.session.server.limits.patience;
        if !has_room && self.last_frame_sent.elapsed() > patience {
            return Err(ending(close_code::POLICY, "the client has stopped acknowledging frames"));
        }
        if self.pinged.elapsed() >= patience / 4 || self.session.is_backed_up.load(Relaxed) {
            self.pinged = Instant::now();
            self.send(Message::Ping(Default::default())).await?;
        }
        // A world in the middle of a long step is paused too.
        let frame = self.present.coordinator.status().frame;
        let is_still = self.polled.replace(frame) == Some(frame);
        self.attend(is_still).await
    }

    /// Tells of any change in the world's status.
    async fn attend(&mut self, is_still: bool) -> Result<(), CloseFrame> {
        let world = &self.session.world;
        // Both under one borrow, or a world that is being reset could seem to have failed.
        let (present, standing) = {
            let present = world.present.borrow();
            (present.clone(), world.standing_in(&present))
        };
        let rule_changes = present.coordinator.rule_changes();
        if std::mem::replace(&mut self.present, present).resets != self.present.resets {
            (self.shown, self.told) = (None, None);
            self.follower = Follower::new(&self.present, self.follower.view).await;
            self.tell(Standing { state: "reset", ..standing.clone() }, rule_changes).await?;
        }
        let news @ (state, ..) = (standing.state, standing.speed, rule_changes);
        if self.told.replace(news) != Some(news) {
            self.tell(standing, rule_changes).await?;
        }
        match state {
            "deleted" => return Err(ending(close_code::NORMAL, "the world was deleted")),
            "paused" if is_still => self.follower.look_if_changed(&self.present).await,
            _ => {}
        }
        Ok(())
    }

    async fn tell(&mut self, standing: Standing, rule_changes: u64) -> Result<(), CloseFrame> {
        self.send(text(&Status { standing, rule_changes }).map_err(failed)?).await
    }

    async fn show(&mut self, sight: Sight, missed_frames: u64) -> Result<(), CloseFrame> {
        let (server, now, before) = (&self.session.server, Arc::new(sight), self.shown.take());
        let entry = self.cache.entry(Key {
            resets: self.present.resets,
            now: now.key(),
            before: before.as_ref().map(|before| before.key()),
            events: now.frame.events().len(),
            events_missed: now.frame.events_missed(),
            missed_frames,
        });
        self.shown = Some(now.clone());
        let weight = before
            .iter()
            .chain([&now])
            .map(|sight| sight.frame.bodies().len() + sight.frame.links().len())
            .fold(now.frame.events().len(), usize::max);
        let make = || {
            server.traffic.encoded.fetch_add(1, Relaxed);
            server.encoding.for_bodies(weight, move || encode(before.as_deref(), &now, missed_frames))
        };
        let messages = entry.get_or_try_init(make).await.map_err(failed)?;
        if messages.is_empty() {
            return Ok(());
        }
        server.traffic.sent.fetch_add(1, Relaxed);
        server.traffic.missed.fetch_add(missed_frames, Relaxed);
        self.session.unacknowledged.send_modify(|count| *count = count.saturating_add(1));
        for message in messages {
            self.send(message.clone()).await?;
        }
        self.last_frame_sent = Instant::now();
        Ok(())
    }
}
