//! What a frame's answer means for each contact: its heat, its state and its events.

use super::dynamic::Dynamic;
use super::message::Letter;
use super::neighbour::{Blows, Touching};
use super::report::{ContactState, EventKind, Report};
use super::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::patch::Load;
use crate::mechanics::rough::PackedLoad;

use crate::mechanics::tolerance::AGREEMENT;
use glam::{DVec3, Vec3Swizzles};

impl Dynamic {
    /// Counts heat, notes each contact's state, and tells fixed and kinematic supports of changed loads.
    pub(super) fn commit_contacts(&mut self, post: &mut Outbox<'_>) {
        for index in 0..self.neighbours.len() {
            if self.neighbours[index].is_lower {
                let place = self.place_of(index);
                let touch = self.commit_contact(index, place);
                self.note_touch(index, touch);
                if !self.neighbours[index].is_dynamic && (place.is_some() || self.neighbours[index].bond.is_some()) {
                    let patch = place.map(|place| (&self.supports[place].patch, &self.supports[place].answer.impulse));
                    let (load, offset) =
                        patch.map(|(patch, impulse)| (patch.load(impulse), patch.offset)).unwrap_or_default();
                    self.tell_anchor(index, load, offset, AGREEMENT, post);
                }
            }
            // In a heap, relaxation must start again from the loads that go with the overlaps as they were left.
            let neighbour = &mut self.neighbours[index];
            if let Some(bond) = neighbour.bond.as_ref().filter(|_| !self.is_wedged && !self.is_dislodged) {
                neighbour.keep_steady(PackedLoad::of(bond.load), None);
            }
        }
    }

    /// The touch of two that met only in elastic impacts.
    pub(super) fn touch_by(&self, blows: Blows) -> Option<Touching> {
        let (normal_load, friction) = (blows.normal / self.laws.seconds, blows.friction / self.laws.seconds);
        (normal_load > 0.0).then_some(Touching { state: ContactState::Sticking, normal_load, friction, overlap: 0.0 })
    }

    fn commit_contact(&mut self, index: usize, place: Option<usize>) -> Option<Touching> {
        let (neighbour, seconds) = (&self.neighbours[index], self.laws.seconds);
        let blows = neighbour.blows();
        let Some(place) = place else { return self.touch_by(blows) };
        let (normal_load, friction) = (blows.normal / seconds, blows.friction / seconds);
        let (support, contact) = (&self.supports[place], &self.contacts[place]);
        let (impulse, scale) = (support.answer.impulse, contact.scale);
        let relative = support.relative(self.trial.velocity);
        let threshold = scale.slip();
        let slides = !self.trial.holds_fast
            && support.slip(self.trial.velocity) > threshold
            && !(support.is_loaded() && support.answer.sticks);
        let turning = relative.normal.yz().extend(relative.tangent.z);
        if slides || contact.began_kinetic {
            self.heat += (-impulse.friction.dot(contact.first_slip + relative.tangent) / 2.0).max(0.0);
        }
        if support.grip.rolling > 0.0 {
            let first = support.patch.relative(self.velocity, self.velocity_of(neighbour)).normal.yz();
            self.heat += (-impulse.rolling.dot(first + turning.xy()) / 2.0).max(0.0);
        }
        let gap = support.patch.corners.iter().map(|corner| corner.gap + corner.row.dot(relative.normal) * seconds);
        let near = if neighbour.touch().is_some() { scale.slop() } else { scale.skin() };
        let touches = support.is_loaded() || normal_load > 0.0 || gap.fold(f64::INFINITY, f64::min) <= near;
        let state = ContactState::of(slides, turning.length() * scale.size > threshold);
        let overlap = if contact.was_struck { 0.0 } else { (-support.patch.gap).max(0.0) as f32 };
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

    pub(super) fn note_touch(&mut self, index: usize, touch: Option<Touching>) {
        let neighbour = &mut self.neighbours[index];
        let slides = |touch: Option<Touching>| touch.map(|touch| touch.state == ContactState::Sliding);
        let kind = match (slides(neighbour.touch()), slides(touch)) {
            (None, None) if neighbour.is_inherited => Some(EventKind::ContactEnded),
            (None, Some(_)) if !neighbour.is_inherited => Some(EventKind::ContactBegan),
            (Some(_), None) => Some(EventKind::ContactEnded),
            (Some(false), Some(true)) => Some(EventKind::Slipped),
            (Some(true), Some(false)) => Some(EventKind::Stuck),
            _ => None,
        };
        neighbour.set_touch(touch);
        neighbour.is_inherited = false;
        if let Some(kind) = kind {
            self.laws.report(Report::Event(self.id, kind, Some(self.ids[index])));
        }
    }

    /// A floor may bear thousands, so it hears only of a change in the force of over `share`, and after all else is done.
    pub(super) fn tell_anchor(&mut self, index: usize, load: Load, offset: DVec3, share: f64, post: &mut Outbox<'_>) {
        let anchor = &mut self.neighbours[index];
        let (total, bond) = (load.total(), anchor.bond());
        let told = bond.agreed_load();
        let is_news = total.linear.distance(told.linear) > share * told.linear.length();
        bond.load = load;
        bond.agree(None, Some(if is_news { total } else { told }));
        if is_news {
            let load = load.without_rounding(self.profile.radius);
            post.send(
                &anchor.address,
                Delivery::At(Stage::End.during(post.turn().frame)),
                Letter::load(load.reaction(offset)),
            );
        }
    }
}
