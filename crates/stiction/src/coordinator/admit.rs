//! Admitting commands: a batch is checked whole, and then held until its frame starts.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tracing::warn;

use super::TARGET;
use super::batch_validator::BatchValidator;
use super::bulk::Bulk;
use super::rollback::Sender;
use super::timeline::Timed;
use super::world::World;
use crate::body::EventKind;
use crate::error::Error;
use crate::limits::{MAX_COMMANDS, MAX_LATER_COMMANDS};
use crate::mail::Id;
use crate::scene::{Action, Command, CommandKind, Rules};

/// An admitted command, with the time that it was asked for and the body that it acts on.
#[derive(Clone)]
pub(super) struct Pending {
    pub at: f64,
    pub body: Option<Id>,
    pub kind: CommandKind,
}

/// What became of a batch.
pub(super) struct Admitted {
    /// The number of the last frame that any of its commands is for.
    pub frame: u64,
    pub added: Vec<Id>,
    /// The numbers of those that wait for later frames.
    pub waiting: Vec<u64>,
}

impl World {
    /// Admits commands from outside, all or none. They may make a hand, which is then `owned`.
    pub async fn admit(&mut self, mut commands: Vec<Command>, owned: Option<(Id, &str)>) -> Result<Admitted, Error> {
        commands.iter().try_for_each(Command::check_time)?;
        commands.iter().try_for_each(|command| self.check_owner(command))?;
        let waits =
            |command: &&Command| self.frame_of(command) > self.frame || matches!(command.kind, CommandKind::Routine(_));
        let later = commands.iter().filter(waits).count();
        let adds = commands.iter().filter(|command| Bulk::of(&command.kind) != Bulk::default()).count();
        if self.pending.len() + commands.len().saturating_sub(later + adds) > MAX_COMMANDS {
            return Err(Error::QueueFull { limit: MAX_COMMANDS });
        }
        if later > 0 && self.timeline.len() + later > MAX_LATER_COMMANDS {
            return Err(Error::QueueFull { limit: MAX_LATER_COMMANDS });
        }
        self.prepare_for(&commands).await;
        self.check(&mut commands, self.timeline.bulk)?;
        self.write_journal(&commands, owned).await?;
        self.apply(commands, Some(Sender::Host))
    }

    /// Admits a command from a journal, a log or the frames that are kept. One that waits may rely on the rest of its batch, so it is checked only when due.
    pub async fn admit_again(&mut self, command: Command) -> Result<(), Error> {
        command.check_time()?;
        let mut commands = [command];
        if self.frame_of(&commands[0]) == self.frame {
            self.prepare_for(&commands).await;
            BatchValidator::of_replay(self).check(&mut commands[0], false)?;
        }
        self.apply(commands.into(), Some(Sender::Host)).map(drop)
    }

    /// A link is fixed to its bodies as they now lie.
    async fn prepare_for(&mut self, commands: &[Command]) {
        if commands.iter().any(|command| matches!(command.kind, CommandKind::Link(_))) {
            self.take_census().await;
        }
    }

    /// Admits a command of a hand's or a behaviour's. A body that has left is past acting on.
    pub fn follow(&mut self, body: &str, action: Action, sender: Sender) {
        if self.register.named(body).is_none() {
            return;
        }
        let command = Command::act(body, action);
        match self.accept(vec![command.clone()], Some(sender)) {
            Ok(_) => self.journaling.iter_mut().for_each(|journaling| journaling.note_command(&command)),
            Err(error) => self.skip(body, error.to_string()),
        }
    }

    /// Admits the commands whose time has come. One that has become impossible is skipped.
    pub fn follow_timeline(&mut self) {
        for number in self.timeline.due(self.frame).map(|(number, _)| number).collect::<Vec<_>>() {
            let Some(Timed { at, kind, .. }) = self.timeline.remove(number) else { continue };
            if let CommandKind::Routine(routine) = kind {
                self.repeat(number, at, routine);
                continue;
            }
            let body = kind.subject().to_owned();
            if let Err(error) = self.accept(vec![Command::of(kind).at(at)], None) {
                self.journaling.iter_mut().for_each(|journaling| journaling.note_skip(number));
                self.skip(&body, format!("command {number}: {error}"));
            }
        }
    }

    pub fn skip(&mut self, body: &str, cause: String) {
        warn!(target: TARGET, error = cause, "an action was skipped");
        self.reports.notices.push((EventKind::Skipped, body.into(), cause.into()));
    }

    pub fn frame_of(&self, command: &Command) -> u64 {
        command.at.map_or(0, |at| self.rules.scene.frame_at(at)).max(self.frame)
    }

    /// For commands that have had room kept for them, or need none.
    pub fn accept(&mut self, mut commands: Vec<Command>, sender: Option<Sender>) -> Result<Admitted, Error> {
        self.check(&mut commands, Bulk::default())?;
        self.apply(commands, sender)
    }

    /// The commands must leave room for what is `promised` to others. It names the bodies and links that have no names.
    fn check(&mut self, commands: &mut [Command], promised: Bulk) -> Result<(), Error> {
        if commands.iter().any(|command| command.kind.places_a_body()) {
            self.proximity.update_tree();
        }
        let mut validator = BatchValidator::of(self, promised);
        commands.iter_mut().try_for_each(|command| validator.check(command, self.frame_of(command) > self.frame))
    }

    /// Those with no `sender` follow from what is logged already.
    fn apply(&mut self, commands: Vec<Command>, sender: Option<Sender>) -> Result<Admitted, Error> {
        let mut admitted = Admitted { frame: self.frame + 1, added: Vec::new(), waiting: Vec::new() };
        for command in commands {
            if let Some(sender) = sender {
                self.log.iter_mut().for_each(|log| log.add_command(self.frame + 1, &command));
                self.past.iter_mut().for_each(|past| past.note_command(self.frame, &command, sender));
            }
            let (frame, at) = (self.frame_of(&command), command.at.unwrap_or(self.time()));
            admitted.frame = admitted.frame.max(frame + 1);
            match command.kind {
                kind @ CommandKind::Routine(_) => admitted.waiting.push(self.schedule(at, kind)),
                kind if frame > self.frame => admitted.waiting.push(self.schedule(at, kind)),
                CommandKind::Add(body) => {
                    admitted.added.push(self.add(&body, body.name.as_deref().unwrap_or_default())?)
                }
                CommandKind::Act(name, action) => self.hold_action(self.register.find(&name)?.id, at, name, action),
                CommandKind::Link(link) => self.link(vec![*link])?,
                CommandKind::Unlink(name) => self.unlink(&name),
                CommandKind::Drive(drive) => self.set_drive(&drive)?,
                CommandKind::Cancel(number) => drop(self.timeline.remove(number)),
                kind => {
                    if let Some(rules) = self.rules.after(&kind)? {
                        self.set_rules(rules.into());
                    }
                    self.pending.push(Pending { at, body: None, kind });
                }
            }
        }
        Ok(admitted)
    }

    pub fn set_rules(&mut self, rules: Arc<Rules>) {
        *self.board.rules.lock() = rules.scene.clone();
        self.board.rule_changes.fetch_add(1, Ordering::Release);
        self.rules = rules;
    }

    /// Returns its number.
    pub fn schedule(&mut self, at: f64, kind: CommandKind) -> u64 {
        self.timeline.push(Timed { frame: self.rules.scene.frame_at(at).max(self.frame), at, kind })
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
