//! Admitting commands: each is checked whole, and then held until the next frame starts.

use std::sync::Arc;

use super::frame::BodyState;
use super::proximity::Slot;
use super::world::{Member, World};
use crate::body::{Anchor, Dynamic, Order, Profile, Push, State};
use crate::error::{Error, InputError};
use crate::limits::MAX_BODIES;
use crate::mail::{Id, OUTSIDE, serve};
use crate::mechanics::solid::Solid;
use crate::mechanics::spatial::Spatial;
use crate::scene::{Action, Blueprint, Body, Cue};

const RECENT_PROFILES: usize = 16;

impl World {
    /// Spawns a body's task. If it has no name, it gets one that is neither in use nor `is_reserved`.
    pub fn add(&mut self, body: &Body, is_reserved: impl Fn(&str) -> bool) -> Result<Id, Error> {
        let id = self.next_id;
        let locate = |error: InputError| error.in_item(body.label(id as usize), &[]);
        let Blueprint { solid, surface, inertia, belt, pose, velocity } =
            body.blueprint(&self.materials).map_err(locate)?;
        if self.slots.len() >= MAX_BODIES || id == OUTSIDE {
            return Err(locate(InputError::new(format!("a world holds at most {MAX_BODIES} bodies"))).into());
        }
        let is_used = |name: &str| self.register.names.contains_key(name);
        let mut name = body.name.clone().unwrap_or_else(|| format!("body-{}", id + 1));
        while body.name.is_none() && (is_used(&name) || is_reserved(&name)) {
            name.push('\'');
        }
        if is_used(&name) {
            return Err(locate(InputError::new("another body has this name").in_field("name")).into());
        }

        let name: Arc<str> = name.into();
        let (address, office, laws) = (self.office.open(id, name.clone()), self.office.clone(), self.laws.clone());
        let profile = self.shared(Profile::new(solid, surface, inertia, belt));
        match inertia {
            Some(inertia) => {
                tokio::spawn(serve(Dynamic::new(id, laws, profile, inertia, pose, velocity), address.clone(), office))
            }
            None => {
                tokio::spawn(serve(Anchor::new(id, laws, profile, self.frame, pose, velocity), address.clone(), office))
            }
        };
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.members.push(None);
            (self.members.len() - 1) as Slot
        });
        self.next_id += 1;
        self.slots.insert(id, slot);
        self.proximity.add(slot, inertia.is_some(), solid == Solid::Plane);
        self.orders.push((address.clone(), Order::Start));
        self.members[slot as usize] = Some(Member { address, is_dynamic: inertia.is_some() });
        let register = Arc::make_mut(&mut self.register);
        let state = Arc::new(State { pose, velocity, ..State::default() });
        register.names.insert(name.clone(), id);
        register
            .bodies
            .insert(id, BodyState { name, kind: body.kind, mass: inertia.map(|inertia| inertia.mass), state });
        Ok(id)
    }

    /// Bodies that are alike share one profile, which then stays in the cache.
    fn shared(&mut self, profile: Profile) -> Arc<Profile> {
        if let Some(known) = self.profiles.iter().find(|known| ***known == profile) {
            return known.clone();
        }
        let profile = Arc::new(profile);
        self.profiles.truncate(RECENT_PROFILES - 1);
        self.profiles.push_front(profile.clone());
        profile
    }

    pub fn remove(&mut self, id: Id) {
        let Some(slot) = self.slots.remove(&id) else { return };
        let Some(Member { address, .. }) = self.members[slot as usize].take() else { return };
        let near = self
            .proximity
            .remove(slot)
            .into_iter()
            .filter_map(|other| Some(self.member(other)?.address.clone()))
            .collect();
        self.free_slots.push(slot);
        let register = Arc::make_mut(&mut self.register);
        register.names.remove(&address.name);
        register.bodies.remove(&id);
        self.orders.push((address.clone(), Order::Leave));
        self.leaving.insert(id, (address, near));
    }

    /// Carries out what the scene set for `at` seconds. A body that has left is past acting on.
    pub fn follow(&mut self, at: f64, cue: &Cue) -> Result<(), Error> {
        match cue {
            Cue::Add(body) => self.add(body, |_| false).map(drop),
            Cue::Act(name, action) => {
                self.register.names.get(name.as_str()).copied().map_or(Ok(()), |id| self.act(id, at, action))
            }
        }
    }

    /// `id` is in the world, and `at` is the time that the action was asked for.
    pub fn act(&mut self, id: Id, at: f64, action: &Action) -> Result<(), Error> {
        let (Some(body), Some(member)) =
            (self.register.bodies.get(&id), self.slots.get(&id).and_then(|slot| self.member(*slot)))
        else {
            return Ok(());
        };
        action
            .check(body.kind, at, &self.materials)
            .map_err(|error| error.in_item(format!("action on {:?}", body.name), &[]))?;
        let (rotation, point) = (action.new_rotation()?, action.point.unwrap_or_default());
        let surface = action.material.as_deref().map(|name| self.materials.find(name)).transpose()?;
        let both = |linear: Option<_>, angular: Option<_>| {
            Spatial::new(linear.unwrap_or_default(), angular.unwrap_or_default())
        };
        let push = || Push {
            initial: both(action.force, action.torque),
            ramp: both(action.force_ramp, action.torque_ramp),
            point,
            first_frame: self.frame,
            frames: self.frames_of(action, at),
        };
        let orders = [
            surface.map(|(surface, _)| Order::SetSurface(Box::new(surface))),
            (action.position.is_some() || rotation.is_some())
                .then(|| Order::SetPose(Box::new((action.position, rotation)))),
            action
                .velocity
                .or(action.angular_velocity)
                .map(|_| Order::SetVelocity(Box::new((action.velocity, action.angular_velocity)))),
            action
                .impulse
                .or(action.angular_impulse)
                .map(|_| Order::Impulse(Box::new((both(action.impulse, action.angular_impulse), point)))),
            action.clears_forces.then_some(Order::ClearPushes),
            action.pushes().then(|| Order::Push(Box::new(push()))),
        ];
        let address = member.address.clone();
        self.orders.extend(orders.into_iter().flatten().map(|order| (address.clone(), order)));
        if action.removes {
            self.remove(id);
        }
        Ok(())
    }

    /// How many frames a force lasts.
    fn frames_of(&self, action: &Action, at: f64) -> f64 {
        let frames = match (action.until, action.duration) {
            // A shove between two frames' starts must still give its impulse.
            (Some(until), _) => (until * self.rate - self.frame as f64).max(((until - at) * self.rate).min(1.0)),
            (None, Some(duration)) => duration * self.rate,
            (None, None) => return f64::INFINITY,
        };
        if frames > 0.5 && (frames - frames.round()).abs() < 1e-6 { frames.round() } else { frames }
    }
}
