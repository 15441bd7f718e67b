//! Following one world for one client: which frame it is to be shown next.

use std::future::{pending, ready};

use stiction::{Frame, Subscription};

use super::difference::{Sight, age};
use super::view::View;
use crate::worlds::Present;

pub(super) struct Follower {
    pub view: View,
    /// None once the world has ended.
    subscription: Option<Subscription>,
    /// The world as it stood in a pause, to be shown after all frames that were published before.
    looked: Option<Frame>,
    /// How it stood then: the frame if it was not one that is published, the bodies, and the batches admitted.
    mark: (Option<u64>, usize, u64),
}

impl Follower {
    pub async fn new(present: &Present, view: View) -> Self {
        let subscription = present.coordinator.subscribe(view.interest()).await.ok();
        Self { view, subscription, looked: None, mark: Self::mark(present, &view) }
    }

    fn mark(present: &Present, view: &View) -> (Option<u64>, usize, u64) {
        let status = present.coordinator.status();
        (Some(status.frame).filter(|frame| !frame.is_multiple_of(view.every)), status.bodies, present.batches)
    }

    /// Keeps its place among the frames and events, unless the rate changes.
    pub async fn change_view(&mut self, present: &Present, view: View) {
        match &mut self.subscription {
            Some(subscription) if view.every == self.view.every => {
                // The view has checked its region more strictly.
                let _ = subscription.set_region(view.region.region());
                (self.view, self.looked) = (view, present.coordinator.look().await.ok());
            }
            _ => *self = Self::new(present, view).await,
        }
    }

    /// For a world that stands still, and so publishes nothing.
    pub async fn look_if_changed(&mut self, present: &Present) {
        let mark = Self::mark(present, &self.view);
        if std::mem::replace(&mut self.mark, mark) != mark {
            self.looked = present.coordinator.look().await.ok();
        }
    }

    /// The next sight, and how many frames were passed over. None, once, when the world has ended. It is cancel-safe.
    pub async fn next(&mut self) -> Option<(Sight, u64)> {
        let Some(subscription) = &mut self.subscription else { return pending().await };
        let update = async { if self.view.latest { subscription.latest().await } else { subscription.next().await } };
        let update = tokio::select! {
            biased;
            update = update => update,
            () = ready(()), if self.looked.is_some() => return Some((Sight::read(self.looked.take()?, self.view), 0)),
        };
        let Ok(update) = update else {
            self.subscription = None;
            return None;
        };
        let frame = update.frame().clone();
        self.looked.take_if(|looked| age(looked) < age(&frame));
        if self.looked.is_none() {
            self.mark.1 = frame.bodies().len();
        }
        let sight = if update.since().is_some() { Sight::published } else { Sight::read };
        Some((sight(frame, self.view), update.missed_frames()))
    }
}
