//! Admitting commands: a batch is checked whole, and then held until its frame starts.

use tracing::warn;

use super::TARGET;
use super::batch_validator::BatchValidator;
use super::world::World;
use crate::error::Error;
use crate::limits::{MAX_COMMANDS, MAX_LATER_COMMANDS};
use crate::mail::Id;
use crate::scene::{Action, Command, CommandKind};

/// An admitted command, with the time that it was asked for and the body that it acts on.
#[derive(Clone)]
pub(super) struct Pending {
    pub at: f64,
    pub body: Option<Id>,
    pub kind: CommandKind,
}

impl World {
    /// As [`Self::admit`], for commands that may add links, which are fixed to their bodies as they now lie.
    pub async fn admit_as_it_stands(&mut self, commands: Vec<Command>) -> Result<(u64, Vec<Id>), Error> {
        if commands.iter().any(|command| matches!(command.kind, CommandKind::Link(_))) {
            self.take_census().await;
        }
        self.admit(commands)
    }

    /// Admits commands from outside, all or none. Returns the number of the last frame that any of them is for, and the
    /// bodies added.
    pub fn admit(&mut self, commands: Vec<Command>) -> Result<(u64, Vec<Id>), Error> {
        commands.iter().try_for_each(Command::check_time)?;
        commands.iter().try_for_each(|command| self.check_owner(command))?;
        let later = commands.iter().filter(|command| self.frame_of(command) > self.frame).count();
        let adds = commands
            .iter()
            .filter(|command| matches!(command.kind, CommandKind::Add(_) | CommandKind::Link(_)))
            .count();
        if self.pending.len() + commands.len().saturating_sub(later + adds) > MAX_COMMANDS {
            return Err(Error::QueueFull { limit: MAX_COMMANDS });
        }
        if later > 0 && self.later + later > MAX_LATER_COMMANDS {
            return Err(Error::QueueFull { limit: MAX_LATER_COMMANDS });
        }
        self.accept(commands, true)
    }

    /// Admits a command of the world's own. A body that has left is past acting on.
    pub fn follow(&mut self, command: Command, is_logged: bool) {
        if matches!(&command.kind, CommandKind::Act(name, _) if self.register.named(name).is_none()) {
            return;
        }
        match self.accept(vec![command], is_logged) {
            Ok(_) | Err(Error::StaleHandle { .. }) => {}
            Err(error) => warn!(target: TARGET, %error, "an action was skipped"),
        }
    }

    fn frame_of(&self, command: &Command) -> u64 {
        command.at.map_or(0, |at| self.rules.scene.frame_at(at)).max(self.frame)
    }

    fn accept(&mut self, mut commands: Vec<Command>, is_logged: bool) -> Result<(u64, Vec<Id>), Error> {
        let mut validator = BatchValidator::of(self);
        for command in &mut commands {
            validator.check(command, self.frame_of(command) > self.frame)?;
        }
        let (mut last, mut added) = (self.frame, Vec::new());
        for command in commands {
            if let Some(log) = self.log.as_mut().filter(|_| is_logged) {
                log.add_command(self.frame + 1, &command);
            }
            let (frame, at) = (self.frame_of(&command), command.at.unwrap_or(self.time()));
            last = last.max(frame);
            match command.kind {
                kind if frame > self.frame => self.schedule(at, kind),
                CommandKind::Add(body) => added.push(self.add(&body, body.name.as_deref().unwrap_or_default())?),
                CommandKind::Act(name, action) => self.hold_action(self.register.find(&name)?.id, at, name, action),
                CommandKind::Link(link) => self.link(vec![*link])?,
                CommandKind::Unlink(name) => self.unlink(&name),
                CommandKind::SetMotor(name, motor) => self.set_motor(&name, motor)?,
                kind => {
                    if let Some(rules) = self.rules.after(&kind)? {
                        self.rules = rules;
                    }
                    self.pending.push(Pending { at, body: None, kind });
                }
            }
        }
        Ok((last + 1, added))
    }

    pub fn schedule(&mut self, at: f64, kind: CommandKind) {
        self.timeline.entry(self.rules.scene.frame_at(at).max(self.frame)).or_default().push((at, kind));
        self.later += 1;
    }

    pub fn hold_action(&mut self, id: Id, at: f64, name: String, mut action: Box<Action>) {
        if let Some(target) = action.only_target() {
            // The latest wins, and takes the earlier one's place so that the queue does not grow.
            let places = self.targets.entry(id).or_default();
            let place = *places.entry(action.hand.clone()).or_insert(self.pending.len());
            if let Some(Pending { at: earlier_at, kind: CommandKind::Act(_, earlier), .. }) =
                self.pending.get_mut(place)
            {
                action.target = earlier.only_target().map(|earlier| Box::new(target.after(earlier)));
                (*earlier_at, *earlier) = (at, action);
                return;
            }
        } else {
            self.targets.remove(&id);
            self.note_hand(id, &action);
        }
        self.note_placing(id, &action);
        if action.removes {
            self.strike_off(id);
        }
        self.pending.push(Pending { at, body: Some(id), kind: CommandKind::Act(name, action) });
    }
}
