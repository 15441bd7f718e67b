//! What a relaxed contact's frame comes to: its load, its heat and its state.

use glam::{DVec3, Vec3A};

use super::ContactSolver;
use crate::body::Outbox;
use crate::body::contact::{Outcome, Touching, blow_to_come, clash};
use crate::body::dig::neighbour::Neighbour;
use crate::body::relax::baton::Totals;
use crate::body::relax::edge::Pass;
use crate::body::rigid::RigidBody;
use crate::mail::Id;
use crate::mechanics::relay::{ContactConstraint, Mover};
use crate::mechanics::tolerance::BALANCE;

impl ContactSolver {
    #[inline]
    pub(super) fn add_up(&mut self) {
        for (load, heat) in self.constraints.iter_mut().filter_map(ContactConstraint::take_sums) {
            (self.history.load, self.history.heat) = (self.history.load + load, self.history.heat + heat);
        }
    }

    /// After the last pass: gives both ends the frame's load, and the body its heat and the contact's state. An anchor
    /// keeps no `totals`.
    #[inline]
    pub fn conclude(
        &mut self,
        pass: &mut Pass<'_>,
        body: &mut RigidBody,
        (id, other, totals): (Id, &Mover, Option<&mut Totals>),
        post: &mut Outbox<'_>,
    ) {
        self.add_up();
        let (load, is_loaded, offset) = (self.history.load, !self.history.load.is_zero(), self.history.offset);
        let (mut outcome, bearer) = self.outcome(pass, body, other);
        pass.needs.note_contact(self.history.lasting_sag);
        if is_loaded {
            pass.baton.totals.press(&load, outcome.normal, totals.is_some());
        }
        if let (Some(constraint), None) = (bearer.map(|place| &self.constraints[place]), &totals) {
            let has_belt = || body.find(id).is_some_and(|index| body.neighbours[index].profile.belt != DVec3::ZERO);
            let moves = other.velocity.linear != Vec3A::ZERO || other.velocity.angular != Vec3A::ZERO || has_belt();
            pass.baton.outlook.note_support(body, moves, !outcome.slides && constraint.grips());
            pass.baton.totals.is_carried |= moves;
            *pass.floor = Some((id, constraint.normal()));
        }
        if std::mem::replace(&mut self.history.was_loaded, is_loaded) != is_loaded {
            pass.baton.outlook.unsettle(body.patience);
        }

        let (state, total) = (outcome.state(), load.total().linear);
        let is_news = std::mem::replace(&mut self.history.state, state) != state || body.laws.hears_rubs();
        (self.history.overlap, self.history.slip) = (outcome.overlap, outcome.slip as f32);
        match (is_news | std::mem::take(&mut self.history.is_inherited)).then(|| body.find(id)).flatten() {
            Some(index) => {
                outcome.friction = load.friction.linear.as_dvec3().length();
                body.conclude(index, outcome);
            }
            None => body.heat += outcome.heat,
        }
        match totals {
            Some(totals) if is_loaded => {
                let reaction = load.reaction(offset.as_vec3a());
                totals.press(&reaction, outcome.normal, true);
                totals.loads.push((body.id, None, reaction.packed()));
            }
            None if total.as_dvec3().distance(self.history.told.as_dvec3())
                > BALANCE * self.history.told.as_dvec3().length() =>
            {
                body.find(id)
                    .into_iter()
                    .for_each(|index| body.tell_anchor(index, load.packed().exact(), offset, 0.0, post));
                self.history.told = total;
            }
            _ => {}
        }
    }

    /// What the frame did, and the place of the contact that bears most.
    #[inline]
    fn outcome(&mut self, pass: &mut Pass<'_>, body: &RigidBody, other: &Mover) -> (Outcome, Option<usize>) {
        let (own, scale, is_loaded) = (&mut *pass.baton, self.history.scale, !self.history.load.is_zero());
        let turning = f64::from((own.mover.velocity.angular - other.velocity.angular).length()) * scale.size;
        let (mut outcome, mut bearer) = (Outcome::default(), None::<usize>);
        // One that touched before may part a little further.
        let touching = if self.history.state.is_some() { scale.slop() } else { scale.skin() };
        for (place, constraint) in self.constraints.iter().enumerate() {
            let [gap, slip, closing] = constraint.state([&own.mover, other]).map(f64::from);
            if constraint.is_loaded() || is_loaded && self.constraints.len() == 1 || gap <= touching {
                let (slides, turns) = (slip > scale.jitter(), turning > scale.jitter());
                let (normal, overlap) = (f64::from(u8::from(constraint.is_loaded())), (-gap).max(0.0) as f32);
                let rolls = self.history.is_round;
                outcome.add(Outcome {
                    touches: true,
                    slides,
                    turns,
                    rolls,
                    normal,
                    overlap,
                    slip,
                    ..Outcome::default()
                });
            }
            if constraint.is_loaded() {
                pass.needs.note_churn(slip.max(turning) as f32);
                bearer = bearer.filter(|bearer| self.constraints[*bearer].press() > constraint.press()).or(Some(place));
            } else if closing * body.laws.seconds > gap + scale.slop() {
                // It is about to be struck.
                own.outlook.unsettle(body.patience);
            }
        }
        // Rocking from foot to foot, it would soon make and break contacts, and cost the sweeps ten times as much.
        if turning > scale.slip()
            && self.constraints.iter().filter(|constraint| constraint.is_loaded()).nth(1).is_some()
        {
            own.outlook.unsettle(body.patience);
        }
        (outcome.touches, outcome.heat) = (outcome.touches || is_loaded, std::mem::take(&mut self.history.heat).into());
        outcome.normal = if is_loaded { self.history.load.press().into() } else { 0.0 };
        if body.laws.has_sound {
            outcome.clash = clash(outcome.normal, [self.history.closing.into(), 0.0], scale);
        }
        if let Some(constraint) = bearer.map(|place| &self.constraints[place]).filter(|_| self.history.state.is_none())
        {
            let closings = [self.history.closing, constraint.state([&own.mover, other])[2]].map(f64::from);
            let masses = [own.mover.mobility.linear, other.mobility.linear].map(|mobility| f64::from(mobility).recip());
            let mass = masses.into_iter().filter(|mass| mass.is_finite()).fold(0.0, f64::max);
            outcome.to_come = if constraint.is_rigid() { blow_to_come(outcome.normal, closings, mass) } else { 0.0 };
        }
        (outcome, bearer)
    }

    /// See [`crate::body::relax::Relaxing::record_loads`].
    pub fn record_load(&self, neighbour: &mut Neighbour, seconds: f64) {
        let load = self.history.load.packed();
        let [normal_load, friction] =
            [load.normal, load.friction].map(|part| part.linear.as_dvec3().length() / seconds);
        if let Some(touch) = neighbour.touch() {
            neighbour.set_touch(Some(Touching {
                normal_load,
                friction,
                overlap: self.history.overlap,
                slip: self.history.slip,
                ..touch
            }));
        }
        neighbour.set_steady(load);
        neighbour.bond.iter_mut().for_each(|bond| bond.set_load(load.exact()));
    }
}
