//! A hand that belongs to a task, and lets go when that drops it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::driver::Request;
use super::rollback::Sender;
use super::world::World;
use super::{BodyHandle, Receipt};
use crate::error::{Error, InputError};
use crate::mail::Id;
use crate::scene::{Action, Command, CommandKind, Grab, Target};

/// The latest target that the world has yet to read.
pub(super) type Aim = Mutex<Option<Target>>;

/// None for a hand that only an action releases. The reference is dead once the owner has gone.
pub(super) type Owner = Option<Weak<Aim>>;

fn is_present(owner: &Owner) -> bool {
    owner.as_ref().is_some_and(|owner| owner.strong_count() > 0)
}

/// A hand that holds a body. See [`crate::Coordinator::hands`].
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Hold {
    /// The body's name.
    pub body: String,
    /// The hand's name.
    pub hand: String,
    /// Whether a [`Hand`] owns it. If not, an action made it, and an action can move or release it.
    pub has_owner: bool,
}

/// A hold on a body. Dropping it lets go at the next frame, and the body keeps its velocity.
#[derive(Debug)]
pub struct Hand {
    body: BodyHandle,
    name: String,
    first_frame: u64,
    aim: Arc<Aim>,
}

impl BodyHandle {
    /// Takes hold of a dynamic body, and keeps the held point where it is until [`Hand::move_to`].
    pub async fn grab(&self, grab: Grab) -> Result<Hand, Error> {
        let aim = Arc::new(Aim::default());
        let held = self.world.ask(|reply| Request::Grab(self.key.clone(), grab, Arc::downgrade(&aim), reply)).await?;
        let (name, first_frame) = held.ok_or_else(|| self.stale())?;
        Ok(Hand { body: self.clone(), name, first_frame, aim })
    }

    /// Takes over the hand of this name that has no owner. One that had an owner when its world was saved lets go in the
    /// restored world's first frame, unless it is taken over by then.
    pub async fn hand(&self, name: &str) -> Result<Hand, Error> {
        let aim = Arc::new(Aim::default());
        if !self
            .world
            .ask(|reply| Request::Reclaim(self.key.clone(), name.to_owned(), Arc::downgrade(&aim), reply))
            .await?
        {
            return Err(self.stale());
        }
        Ok(Hand { body: self.clone(), name: name.to_owned(), first_frame: self.world.status().frame + 1, aim })
    }
}

impl Hand {
    /// The name by which actions, ledgers and snapshots know it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The body that it holds.
    pub fn body(&self) -> &BodyHandle {
        &self.body
    }

    /// The number of the first frame in which this owner holds it.
    pub fn first_frame(&self) -> u64 {
        self.first_frame
    }

    /// Sets where it goes from the next frame on. This never waits: of several targets in one frame, the latest wins.
    pub fn move_to(&self, target: Target) -> Result<(), Error> {
        target.resolve().map_err(|error| error.in_field("target"))?;
        self.check_held()?;
        let mut aim = self.aim.lock();
        *aim = Some(aim.map_or(target, |earlier| target.after(earlier)));
        Ok(())
    }

    /// Lets go, and says in which frame.
    pub async fn release(self) -> Result<Receipt, Error> {
        self.apply(Action::release(&self.name)).await
    }

    /// Acts on its body, unless its hold has ended. The hand stays as it was if the action is refused.
    pub async fn apply(&self, action: Action) -> Result<Receipt, Error> {
        self.check_held()?;
        self.body.apply(action).await
    }

    /// Whether it still holds its body.
    pub fn is_held(&self) -> bool {
        // The world drops its reference when the hold ends.
        Arc::weak_count(&self.aim) > 0
    }

    fn check_held(&self) -> Result<(), Error> {
        self.body.world.failure().map_or(Ok(()), Err)?;
        if self.is_held() { Ok(()) } else { Err(self.body.stale()) }
    }
}

impl World {
    /// Returns the new hand's name and first frame, or None if the body has left.
    pub async fn grab(&mut self, id: Id, grab: Grab, owner: Weak<Aim>) -> Result<Option<(String, u64)>, Error> {
        let Some(body) = self.register.get(id) else { return Ok(None) };
        let is_free = |name: &String| self.hands.get(&id).is_none_or(|hands| !hands.contains_key(name));
        let name = (1..).map(|number| format!("hand-{number}")).find(is_free).unwrap_or_default();
        let grab = Command::act(body.name(), Action::grab(&name, grab));
        let frame = self.admit(vec![grab], Some((id, &name))).await?.frame;
        self.own_hand(id, &name, owner);
        Ok(Some((name, frame)))
    }

    /// False if the body has left.
    pub async fn reclaim(&mut self, id: Id, name: &str, owner: Weak<Aim>) -> Result<bool, Error> {
        let Some(body) = self.register.get(id) else { return Ok(false) };
        if self.hands.get(&id).and_then(|hands| hands.get(name)).is_none_or(is_present) {
            return Err(
                InputError::new(format!("{:?} has no hand named {name:?} that lacks an owner", body.name)).into()
            );
        }
        self.write_journal(&[], Some((id, name))).await?;
        self.own_hand(id, name, owner);
        Ok(true)
    }

    /// Gives an `owner` to a hand that holds the body.
    pub fn own_hand(&mut self, id: Id, name: &str, owner: Weak<Aim>) {
        let held = self.hands.get_mut(&id).and_then(|hands| hands.get_mut(name));
        if let Some((held, body)) = held.zip(self.register.get(id)) {
            *held = Some(owner);
            self.past.iter_mut().for_each(|past| past.note_owner(self.frame, body.name.clone(), name));
        }
    }

    pub fn holds(&self) -> Vec<Hold> {
        let held = self.hands.iter().filter_map(|(id, hands)| Some((self.register.get(*id)?.name(), hands)));
        let hold = |body: &str, (hand, owner): (&String, &Owner)| Hold {
            body: body.to_owned(),
            hand: hand.clone(),
            has_owner: is_present(owner),
        };
        held.flat_map(|(body, hands)| hands.iter().map(move |hand| hold(body, hand))).collect()
    }

    /// A command that only names its body, as one from a network does, may not use a hand that has an owner.
    pub fn check_owner(&self, command: &Command) -> Result<(), InputError> {
        let (CommandKind::Act(body, action), None) = (&command.kind, &command.handle) else { return Ok(()) };
        let Some(hand) = &action.hand else { return Ok(()) };
        let owner = self.register.named(body).and_then(|body| self.hands.get(&body.id)?.get(hand));
        if owner.is_some_and(is_present) {
            return Err(InputError::new(format!("{hand:?} has an owner; use another name")).in_field("hand"));
        }
        Ok(())
    }

    /// Keeps the list of hands in step with an admitted action.
    pub fn note_hand(&mut self, id: Id, action: &Action) {
        let Some(name) = &action.hand else { return };
        let hands = self.hands.entry(id).or_default();
        if action.grab.is_some() {
            hands.insert(name.clone(), None);
        }
        if action.releases {
            hands.remove(name);
        }
        if hands.is_empty() {
            self.hands.remove(&id);
        }
    }

    /// Turns owners' latest targets into commands, and their ends into releases.
    pub fn follow_hands(&mut self) {
        let mut commands = Vec::new();
        for (body, hands) in self.hands.iter().filter_map(|(id, hands)| Some((self.register.get(*id)?, hands))) {
            for (name, owner) in hands.iter().filter_map(|(name, owner)| Some((name, owner.as_ref()?))) {
                let action = match owner.upgrade() {
                    Some(aim) => aim.lock().take().map(|target| Action::move_hand(name, target)),
                    None => Some(Action::release(name)),
                };
                commands.extend(action.map(|action| (body.name.clone(), action)));
            }
        }
        commands.into_iter().for_each(|(body, action)| self.follow(&body, action, Sender::Host));
    }
}
