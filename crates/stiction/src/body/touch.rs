//! What a frame's answer means for each contact: its heat, its state and its events.

use super::dynamic::Dynamic;
use super::message::Letter;
use super::neighbour::Touching;
use super::report::{ContactState, EventKind, Report};
use super::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::patch::Load;
use crate::mechanics::tolerance::AGREEMENT;
use glam::{DVec3, Vec3Swizzles};

impl Dynamic {
    /// Counts heat, notes each contact's state, and tells fixed and kinematic supports of changed loads.
    pub(super) fn commit_contacts(&mut self, is_relaxed: bool, post: &mut Outbox<'_>) {
        for index in 0..self.neighbours.len() {
            if !self.neighbours[index].is_engaged {
                continue;
            }
            if self.neighbours[index].is_lower {
                let place = self.place_of(index);
                let touch = self.commit_contact(index, place, is_relaxed);
                self.note_touch(index, touch);
                if !self.neighbours[index].is_dynamic {
                    self.tell_anchor(index, place, post);
                }
            }
            // In a heap, relaxation must start again from the loads that go with the overlaps as they were left.
            if !is_relaxed
                && (!self.is_wedged || !self.neighbours[index].is_lower && self.neighbours[index].substeps > 0)
            {
                let neighbour = &mut self.neighbours[index];
                neighbour.keep_steady(neighbour.load);
            }
        }
    }

    fn commit_contact(&mut self, index: usize, place: Option<usize>, is_relaxed: bool) -> Option<Touching> {
        let (neighbour, seconds) = (&self.neighbours[index], self.laws.seconds);
        let (normal_load, friction) = (neighbour.impacts.0 / seconds, neighbour.impacts.1 / seconds);
        let Some(place) = place else {
            return (normal_load > 0.0).then_some(Touching {
                state: ContactState::Sticking,
                normal_load,
                friction,
                overlap: 0.0,
            });
        };
        let (support, contact) = (&self.supports[place], &self.contacts[place]);
        let (impulse, scale) = (support.answer.impulse, contact.scale);
        let relative = support.relative(self.trial.velocity);
        let threshold = if is_relaxed { scale.jitter() } else { scale.slip() };
        let slides = !self.trial.holds_fast
            && support.slip(self.trial.velocity) > threshold
            && !(support.is_loaded() && support.answer.sticks);
        let turning = relative.normal.yz().extend(relative.tangent.z);
        if slides || contact.began_kinetic {
            self.heat += (-impulse.friction.dot(contact.first_slip + relative.tangent) / 2.0).max(0.0);
        }
        if support.grip.rolling > 0.0 {
            let first = support.patch.relative(self.velocity, neighbour.agreed_velocity).normal.yz();
            self.heat += (-impulse.rolling.dot(first + turning.xy()) / 2.0).max(0.0);
        }
        let gap = support.patch.corners.iter().map(|corner| corner.gap + corner.row.dot(relative.normal) * seconds);
        let near = if neighbour.touch.is_some() { scale.slop() } else { scale.skin() };
        let touches = support.is_loaded() || normal_load > 0.0 || gap.fold(f64::INFINITY, f64::min) <= near;
        let state = match () {
            () if slides => ContactState::Sliding,
            () if turning.length() * scale.size > threshold => ContactState::Rolling,
            () => ContactState::Sticking,
        };
        let overlap = if contact.was_struck { 0.0 } else { (-support.patch.gap).max(0.0) };
        if slides != contact.is_kinetic {
            self.set_kinetic(place, slides);
        }
        touches.then(|| Touching {
            state,
            normal_load: normal_load + impulse.normal.x / seconds,
            friction: friction + impulse.friction.xy().length() / seconds,
            overlap,
        })
    }

    fn note_touch(&mut self, index: usize, touch: Option<Touching>) {
        let neighbour = &mut self.neighbours[index];
        let slides = |touch: Option<Touching>| touch.map(|touch| touch.state == ContactState::Sliding);
        let kind = match (slides(neighbour.touch), slides(touch)) {
            (None, None) if neighbour.is_inherited => Some(EventKind::ContactEnded),
            (None, Some(_)) if !neighbour.is_inherited => Some(EventKind::ContactBegan),
            (Some(_), None) => Some(EventKind::ContactEnded),
            (Some(false), Some(true)) => Some(EventKind::Slipped),
            (Some(true), Some(false)) => Some(EventKind::Stuck),
            _ => None,
        };
        (neighbour.touch, neighbour.is_inherited) = (touch, false);
        if let Some(kind) = kind {
            self.laws.report(Report::Event(self.id, kind, Some(neighbour.id)));
        }
    }

    /// A floor may bear thousands, so it hears only of a change in the force, and after all else is done.
    fn tell_anchor(&mut self, index: usize, place: Option<usize>, post: &mut Outbox<'_>) {
        let (anchor, support) = (&mut self.neighbours[index], place.map(|place| &self.supports[place]));
        anchor.load = support.map_or_else(Load::default, |support| support.patch.load(&support.answer.impulse));
        let (total, told) = (anchor.load.total(), anchor.agreed_load);
        if total.linear.distance(told.linear) > AGREEMENT * told.linear.length() {
            let reaction = anchor.load.reaction(support.map_or(DVec3::ZERO, |support| support.patch.offset));
            let letter = Letter::load(reaction);
            post.send(&anchor.address, Delivery::At(Stage::End.during(post.turn().frame)), letter);
            anchor.agreed_load = total;
        }
    }
}
