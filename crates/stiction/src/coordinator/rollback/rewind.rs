//! Going back to a frame that is kept, and coming forward again with commands that were late.

use std::sync::{Arc, Weak};

use super::{Deed, Past, Sender, Undone};
use crate::body::EventKind;
use crate::coordinator::Event;
use crate::coordinator::admit::Admitted;
use crate::coordinator::hand::Aim;
use crate::coordinator::world::World;
use crate::error::{Error, InputError};
use crate::scene::{Command, CommandKind, free_name};

/// A hand that has an owner, with its body's name.
type Held = (Arc<str>, String, Weak<Aim>);

impl World {
    pub async fn rewind(&mut self, frame: u64) -> Result<Vec<Undone>, Error> {
        let mut held = self.ready_to_rewind(frame).await?;
        let mut undone = Vec::new();
        for (frame, deed) in self.go_back(frame).await.inspect_err(|error| self.board.end(error.clone()))? {
            match deed {
                Deed::Command(command, Sender::Host) => undone.push(Undone { frame, command }),
                Deed::Command(_, Sender::Behaviour) => {}
                Deed::Owned(body, hand) => held.retain(|held| (&held.0, &held.1) != (&body, &hand)),
            }
        }
        self.give_back(held);
        self.end_journaled_rewind().await.map(|()| undone)
    }

    pub async fn amend(&mut self, frame: u64, mut late: Vec<Command>) -> Result<Admitted, Error> {
        if late.iter().any(|command| command.at.is_some() || matches!(command.kind, CommandKind::Cancel(_))) {
            return Err(InputError::new("a late command can neither name a time nor cancel another").into());
        }
        if frame == self.frame {
            return self.admit(late, None).await;
        }
        late.iter().try_for_each(|command| self.check_owner(command))?;
        let held = self.ready_to_rewind(frame).await?;
        self.name_afresh(&mut late);
        let outcome = self.run_again(frame, late).await.inspect_err(|error| self.board.end(error.clone()))?;
        self.give_back(held);
        self.end_journaled_rewind().await.and(outcome)
    }

    /// Returns the hands that have owners.
    async fn ready_to_rewind(&mut self, frame: u64) -> Result<Vec<Held>, Error> {
        let none = || InputError::new("the world keeps no frames; give it keep_frames first");
        let earliest = self.earliest_frame().ok_or_else(none)?;
        if !(earliest..=self.frame).contains(&frame) {
            let message = format!("the world keeps frames {earliest} to {}, and not {frame}", self.frame);
            return Err(InputError::new(message).in_field("frame").into());
        }
        self.write_journal(&[], None).await?;
        let bodies = self.hands.iter().filter_map(|(id, hands)| Some((&self.register.get(*id)?.name, hands)));
        let hands = bodies.flat_map(|(body, hands)| hands.iter().map(move |(hand, owner)| (body, hand, owner)));
        Ok(hands.filter_map(|(body, hand, owner)| Some((body.clone(), hand.clone(), owner.clone()?))).collect())
    }

    fn give_back(&mut self, held: Vec<Held>) {
        for (body, hand, owner) in held {
            let hands = self.register.named(&body).and_then(|body| self.hands.get_mut(&body.id));
            hands
                .and_then(|hands| hands.get_mut(&hand))
                .into_iter()
                .zip([owner])
                .for_each(|(held, owner)| *held = Some(owner));
        }
    }

    /// The names that they would get in the past may have been given since.
    fn name_afresh(&self, commands: &mut [Command]) {
        let (mut bodies, mut links) = (self.next_id.., self.links.next..);
        for command in commands {
            match &mut command.kind {
                CommandKind::Add(body) if body.name.is_none() => {
                    body.name =
                        bodies.next().map(|id| free_name("body", id, |name| self.register.named(name).is_some()));
                }
                CommandKind::Link(link) if link.name.is_none() => {
                    link.name = links.next().map(|id| free_name("link", id, |name| self.link_named(name).is_some()));
                }
                _ => {}
            }
        }
    }

    /// The outer error ends the world. The inner one refuses the `late` commands, and the frames then run as they did.
    async fn run_again(&mut self, frame: u64, late: Vec<Command>) -> Result<Result<Admitted, Error>, Error> {
        let present = self.frame;
        let mut deeds = self.go_back(frame).await?.into_iter().peekable();
        while let Some((_, deed)) = deeds.next_if(|(done, _)| *done == frame) {
            self.redo(deed).await?;
        }
        let outcome = self.admit(late, None).await;
        while self.frame < present {
            self.run_frame().await?;
            self.write_journal(&[], None).await?;
            while let Some((_, deed)) = deeds.next_if(|(done, _)| *done == self.frame) {
                self.redo(deed).await?;
            }
            tokio::task::coop::consume_budget().await;
        }
        Ok(outcome)
    }

    /// Behaviours act anew.
    async fn redo(&mut self, deed: Deed) -> Result<(), Error> {
        match deed {
            Deed::Command(command, Sender::Host) => match self.admit_again(command.clone()).await {
                Ok(()) => self.write_journal(&[command], None).await?,
                Err(error) => self.skip(command.kind.subject(), format!("a command that was undone: {error}")),
            },
            Deed::Command(_, Sender::Behaviour) => {}
            Deed::Owned(body, hand) => {
                if let Some(id) = self.register.named(&body).map(|body| body.id) {
                    self.own_hand(id, &hand, Weak::new());
                    self.write_journal(&[], Some((id, &hand))).await?;
                }
            }
        }
        Ok(())
    }

    /// Returns what is undone.
    async fn go_back(&mut self, frame: u64) -> Result<Vec<(u64, Deed)>, Error> {
        let lost = || Error::System("a state that was kept for the rewind cannot be read".into());
        self.name_events();
        self.recall_behaviours(frame).await;
        let (mut past, present) = (self.past.take().ok_or_else(lost)?, self.frame);
        let mut deeds = self.return_to_keyframe(&mut past, frame).await.ok_or_else(lost)?;
        self.trace_rewind();
        // What behaviours did as the frame ended is part of it.
        let is_past = |(done, deed): &(u64, Deed)| {
            *done < frame || *done == frame && matches!(deed, Deed::Command(_, Sender::Behaviour))
        };
        let undone = deeds.split_off(deeds.iter().take_while(|deed| is_past(deed)).count());
        self.catch_up(&deeds, frame).await?;

        let last = past.keyframes.iter().rev().nth(1).into_iter().flat_map(|before| &before.deeds).chain(&deeds);
        let of_behaviours = |(done, deed): &(u64, Deed)| match deed {
            Deed::Command(command, Sender::Behaviour) if *done == frame => Some(command.clone()),
            _ => None,
        };
        let commands: Vec<Command> = last.filter_map(of_behaviours).collect();
        self.resume(past, deeds, &commands).await?;
        let (time, detail) = (self.time(), Some(format!("from frame {present}").into()));
        let (kind, body) = (EventKind::Rewound, "".into());
        self.board.announce(vec![Event { frame, time, kind, body, other: None, detail, impulse: 0.0, sound: None }]);
        Ok(undone)
    }

    /// Runs from a keyframe to `frame` with the `deeds` that were done, and with no one listening.
    async fn catch_up(&mut self, deeds: &[(u64, Deed)], frame: u64) -> Result<(), Error> {
        let listeners = (self.log.take(), self.journaling.take(), std::mem::take(&mut self.reports.notices));
        self.is_catching_up = true;
        for (done, deed) in deeds {
            self.run_to(*done).await?;
            match deed {
                Deed::Command(command, _) => self.admit_again(command.clone()).await?,
                Deed::Owned(body, hand) => self.own_hand(self.register.find(body)?.id, hand, Weak::new()),
            }
        }
        self.run_to(frame).await?;
        ((self.log, self.journaling, self.reports.notices), self.is_catching_up) = (listeners, false);
        Ok(())
    }

    /// `commands` are those that behaviours gave as the last frame ended.
    async fn resume(&mut self, mut past: Past, deeds: Vec<(u64, Deed)>, commands: &[Command]) -> Result<(), Error> {
        deeds.into_iter().for_each(|(done, deed)| past.note(done, deed));
        let settled = if past.beginning.0 == self.frame { past.beginning.1 } else { 0 };
        self.past = Some(past);
        self.house_behaviours().await;
        self.rewind_log(commands, settled).await?;
        self.begin_journaled_rewind(commands).await
    }
}
