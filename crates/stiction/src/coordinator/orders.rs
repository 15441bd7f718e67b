//! As a frame starts, the commands that were held for it become orders to bodies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::DVec3;

use super::admit::Pending;
use super::members::shared;
use super::world::World;
use crate::body::{Covering, Hand, Letter, Move, Order, Push, Stage};
use crate::error::InputError;
use crate::mail::Id;
use crate::mechanics::spatial::Spatial;
use crate::scene::{Action, Body, BodyKind, Character, CommandKind};

impl World {
    pub fn send_orders(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        self.targets.clear();
        self.placed = Default::default();
        // First, so that no body hears from a neighbour of the kind that it was.
        for (id, is_frozen) in self.freezes(&pending) {
            self.set_frozen(id, is_frozen);
        }
        for id in std::mem::take(&mut self.fresh) {
            self.order(id, Order::Start);
        }
        self.send_links();
        self.send_definitions(&pending);
        for Pending { at, body, kind } in pending {
            if let (Some(id), CommandKind::Act(name, action)) = (body, kind)
                && let Err(error) = self.send_action(id, at, &action)
            {
                self.skip(&name, error.to_string());
            }
        }
    }

    pub fn order(&self, id: Id, order: Order) {
        if let Some(member) = self.member(id) {
            self.trace_action(&member.address.name, &order);
            self.scheduler.send(&member.address, Stage::Orders.during(self.frame), Letter::Order(order));
        }
    }

    /// Whether each body that regions or actions reach is to be frozen. The register must be up to date.
    fn freezes(&self, pending: &[Pending]) -> BTreeMap<Id, bool> {
        let mut wanted = BTreeMap::new();
        for Pending { kind, .. } in pending {
            let (CommandKind::Freeze(region) | CommandKind::Thaw(region)) = kind else { continue };
            let inside = self
                .register
                .bodies()
                .filter(|body| body.kind() == BodyKind::Dynamic && region.reaches(body.centre(), 0.0));
            wanted.extend(
                inside.map(|body| {
                    (body.id, matches!(kind, CommandKind::Freeze(_)) && !self.hands.contains_key(&body.id))
                }),
            );
        }
        let acted_on = pending.iter().filter_map(|pending| self.register.get(pending.body?));
        wanted.extend(acted_on.filter(|body| body.kind() == BodyKind::Dynamic).map(|body| (body.id, false)));
        wanted
    }

    fn set_frozen(&mut self, id: Id, is_frozen: bool) {
        let Some(&slot) = self.slots.get(&id) else { return };
        let Some(member) = self.members[slot as usize].as_mut().filter(|member| member.is_dynamic == is_frozen) else {
            return;
        };
        member.is_dynamic = !is_frozen;
        self.renew_links(id);
        let parted = self.proximity.set_dynamic(slot, !is_frozen);
        for address in self.addresses(&parted) {
            self.order(address.id, Order::Far(id));
        }
        self.order(id, if is_frozen { Order::Freeze } else { Order::Thaw });
    }

    /// Gives every body the new laws, and a new surface to those of the materials that were defined.
    fn send_definitions(&mut self, pending: &[Pending]) {
        let names = pending.iter().flat_map(|pending| match &pending.kind {
            CommandKind::DefineMaterial(name, _) => std::slice::from_ref(name),
            CommandKind::DefinePair(pair) => &pair.0[..],
            _ => &[],
        });
        let materials = &self.rules.materials;
        let changed: BTreeSet<u32> = names.filter_map(|name| Some(materials.find(name).ok()?.material)).collect();
        if changed.is_empty() && !pending.iter().any(|pending| matches!(pending.kind, CommandKind::Wind(_))) {
            return;
        }
        let had_bounces = self.laws.has_bounces;
        self.laws = super::world::laws(&self.rules, self.laws.reports.clone());
        if self.laws.has_bounces != had_bounces {
            self.send_branches(&self.register.links.values().flat_map(|entry| entry.bodies).flatten().collect());
        }
        for body in self.register.bodies() {
            self.order(body.id, Order::SetLaws(self.laws.clone()));
            let (Ok(surface), Ok(coats)) = (materials.find(body.material()), body.template.coats(materials)) else {
                continue;
            };
            if coats.iter().chain([&surface]).any(|surface| changed.contains(&surface.material)) {
                self.order(body.id, Order::SetSurface(Box::new(Covering::Materials(surface, Some(coats)))));
            }
        }
    }

    /// `at` is the time that the action was asked for.
    fn send_action(&mut self, id: Id, at: f64, action: &Action) -> Result<(), InputError> {
        let centre = self.register.get(id).map_or(DVec3::ZERO, |body| body.template.solid.centre());
        let (rotation, point) = (action.new_rotation()?, action.point.map_or(DVec3::ZERO, |point| point - centre));
        let surface = action.material.as_deref().map(|name| self.rules.materials.find(name)).transpose()?;
        let target = action.target.as_deref().map(|target| target.resolve()).transpose()?;
        let both = |linear: Option<_>, angular: Option<_>| {
            Spatial::new(linear.unwrap_or_default(), angular.unwrap_or_default())
        };
        let (first_frame, lasting) = (self.frame, self.frames_of(action, at));
        let push = || Push {
            initial: both(action.force, action.torque),
            ramp: both(action.force_ramp, action.torque_ramp),
            point,
            first_frame,
            frames: lasting.unwrap_or(f64::INFINITY),
            hand: None,
            is_of_legs: false,
        };
        let grab =
            action.grab.as_deref().zip(action.hand.clone()).zip(self.register.get(id)).map(|((grab, name), body)| {
                let torque = grab.torque.unwrap_or(grab.force * body.template.solid.radius());
                let hand = Hand { name, force: grab.force, torque, position: body.position(), rotation: None };
                Order::Grab(Box::new((hand, grab.point.map_or(DVec3::ZERO, |point| point - centre))))
            });
        let frames = lasting.map_or(1, |frames| frames.round().max(1.0) as u64);
        let belt = action.surface_velocity.map(|wanted| self.change_belt(id, wanted, frames));
        let orders = [
            surface.map(|surface| Order::SetSurface(Box::new(Covering::Materials(surface, None)))),
            belt.map(|velocity| Order::SetSurface(Box::new(Covering::Belt(velocity)))),
            action.walk.map(|velocity| Order::SetSurface(Box::new(Covering::Walk(velocity)))),
            action.jump.map(Order::Jump),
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
            grab,
            target.map(|(position, rotation)| match action.hand.clone() {
                Some(hand) => Order::MoveHand(Box::new((hand, position, rotation))),
                None => Order::MoveTo(Box::new(Move { position, rotation, frames, eases: action.eases })),
            }),
            action.hand.as_deref().filter(|_| action.releases).map(|hand| Order::Release(hand.into())),
            action.removes.then_some(Order::Leave),
        ];
        orders.into_iter().flatten().for_each(|order| self.order(id, order));
        if (action.material.is_some() || belt.or(action.walk).is_some())
            && let Some(body) = Arc::make_mut(&mut self.register).get_mut(id)
        {
            let mut template = action.material.iter().fold(body.template.template(), Body::material);
            template.surface_velocity = belt.unwrap_or(template.surface_velocity);
            template.character =
                template.character.map(|character| action.walk.into_iter().fold(character, Character::walk));
            body.template = shared(&mut self.templates, template);
        }
        if action.removes {
            self.see_off(id);
        }
        Ok(())
    }

    /// The velocity for this frame of a belt that is to reach the `wanted` one in `frames`. The rest waits as a command, in place
    /// of any earlier one's.
    fn change_belt(&mut self, id: Id, wanted: DVec3, frames: u64) -> DVec3 {
        self.pending.retain(|pending| pending.body != Some(id));
        let Some(body) = self.register.get(id).filter(|_| frames > 1) else { return wanted };
        let rest = Action { duration: Some((frames - 1) as f64 / self.rate), ..Action::set_surface_velocity(wanted) };
        let (at, kind) =
            ((self.frame + 1) as f64 / self.rate, CommandKind::Act(body.name().to_owned(), Box::new(rest)));
        self.pending.push(Pending { at, body: Some(id), kind });
        body.surface_velocity().lerp(wanted, (frames as f64).recip())
    }

    /// How many frames a force or a move lasts, if it says.
    fn frames_of(&self, action: &Action, at: f64) -> Option<f64> {
        let frames = match action.until {
            // A shove between two frames' starts must still give its impulse.
            Some(until) => (until * self.rate - self.frame as f64).max(((until - at) * self.rate).min(1.0)),
            None => action.duration? * self.rate,
        };
        Some(if frames > 0.5 && (frames - frames.round()).abs() < 1e-6 { frames.round() } else { frames })
    }
}
