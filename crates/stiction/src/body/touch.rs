//! What a frame's answer means for each contact: its heat, its state and its events.

use super::dynamic::Dynamic;
use super::message::Letter;
use super::neighbour::{Blows, Touching};
use super::report::{ContactState, EventKind, Report};
use super::{Outbox, Stage};
use crate::mail::{Delivery, Id};
use crate::mechanics::patch::Load;
use crate::mechanics::rough::PackedLoad;

use crate::mechanics::supports::Support;
use crate::mechanics::tolerance::{AGREEMENT, Scale};
use glam::{DVec3, Vec3Swizzles};

/// What one frame did at a patch, or at all those on one neighbour.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    pub touches: bool,
    pub slides: bool,
    pub turns: bool,
    /// The sizes of the impulses.
    pub normal: f64,
    pub friction: f64,
    pub overlap: f32,
    /// Joules of friction's work.
    pub heat: f64,
    /// The speed of the slip at the frame's end.
    pub slip: f64,
    /// The joules with which the two met, if they did so in this frame and the world has sound.
    pub clash: f64,
}

/// An outcome, for heat and sound to read at the frame's end.
pub(super) struct Rub {
    pub lower: Id,
    pub outcome: Outcome,
    /// The contact stuck in the frame before.
    pub stuck: bool,
}

impl Outcome {
    pub fn add(&mut self, other: Self) {
        self.touches |= other.touches;
        // A patch that only brushes says nothing of those that bear.
        self.slides = match (self.normal > 0.0, other.normal > 0.0) {
            (true, false) => self.slides,
            (false, true) => other.slides,
            _ => self.slides || other.slides,
        };
        self.turns |= other.turns;
        (self.normal, self.friction) = (self.normal + other.normal, self.friction + other.friction);
        (self.heat, self.clash) = (self.heat + other.heat, self.clash + other.clash);
        (self.overlap, self.slip) = (self.overlap.max(other.overlap), self.slip.max(other.slip));
    }
}

/// The energy with which a pair closes, if an `impulse` slows it from `closing` to `left`. It is zero if that is too slow to
/// call an impact.
pub(super) fn clash(impulse: f64, [closing, left]: [f64; 2], scale: Scale) -> f64 {
    let stopped = (1.0 - left / closing).clamp(0.01, 1.0);
    if closing > 2.0 * scale.bounce() { impulse / stopped * closing / 2.0 } else { 0.0 }
}

impl Dynamic {
    /// Counts heat, notes each contact's state, and tells fixed and kinematic supports of changed loads.
    pub(super) fn commit_contacts(&mut self, post: &mut Outbox<'_>) {
        for index in 0..self.neighbours.len() {
            let places = if self.neighbours[index].is_lower { self.places_of(index) } else { 0..0 };
            if self.neighbours[index].is_lower {
                let mut outcome = Outcome::default();
                places.clone().for_each(|place| outcome.add(self.commit_support(place)));
                self.conclude(index, outcome);
                if !self.neighbours[index].is_dynamic && (!places.is_empty() || self.neighbours[index].bond.is_some()) {
                    let offset = self.supports[places.clone()].first().map(|support| support.patch.offset);
                    let load = self.solved_load(places.clone());
                    self.tell_anchor(index, load, offset.unwrap_or_default(), AGREEMENT, post);
                }
            }
            // In a heap, relaxation must start again from the loads that go with the overlaps as they were left.
            let neighbour = &mut self.neighbours[index];
            if let Some(bond) = neighbour.bond.as_ref().filter(|_| !self.is_wedged && !self.is_dislodged) {
                neighbour.keep_steady(PackedLoad::of(bond.load), None);
                let part = |support: &Support| PackedLoad::of(support.patch.load(&support.answer.impulse));
                neighbour.keep_parts(self.supports[places].iter().map(part));
            }
        }
    }

    fn commit_support(&mut self, place: usize) -> Outcome {
        let (support, contact) = (&self.supports[place], &self.contacts[place]);
        let (neighbour, seconds) = (&self.neighbours[contact.neighbour], self.laws.seconds);
        let (impulse, scale) = (support.answer.impulse, contact.scale);
        let (relative, slip) = (support.relative(self.trial.velocity), support.slip(self.trial.velocity));
        let slides = !self.trial.holds_fast && slip > scale.slip() && !(support.is_loaded() && support.answer.sticks);
        let turning = relative.normal.yz().extend(relative.tangent.z);
        let mut heat = 0.0;
        if slides || contact.began_kinetic {
            heat += (-impulse.friction.dot(contact.first_slip + relative.tangent) / 2.0).max(0.0);
        }
        if support.grip.rolling > 0.0 {
            let first = support.patch.relative(self.velocity, self.velocity_of(neighbour)).normal.yz();
            heat += (-impulse.rolling.dot(first + turning.xy()) / 2.0).max(0.0);
        }
        let closing = || {
            let theirs = neighbour.motion.velocity_at(self.frame(), &self.laws);
            [support.patch.relative(self.velocity, theirs), relative]
                .map(|motion| -impulse.normal.dot(motion.normal) / impulse.normal.x)
        };
        let gaps = support.patch.corners.iter().map(|corner| corner.gap + corner.row.dot(relative.normal) * seconds);
        let is_heard = self.laws.has_sound && support.is_loaded() && !contact.was_struck;
        let outcome = Outcome {
            touches: support.is_loaded() || neighbour.is_touched_at(gaps.fold(f64::INFINITY, f64::min), scale),
            slides,
            turns: turning.length() * scale.size > scale.slip(),
            normal: impulse.normal.x,
            friction: impulse.friction.xy().length(),
            overlap: if contact.was_struck { 0.0 } else { (-support.patch.gap).max(0.0) as f32 },
            heat,
            slip,
            clash: if is_heard { clash(impulse.normal.x, closing(), scale) } else { 0.0 },
        };
        if slides != contact.is_kinetic {
            self.set_kinetic(place, slides);
        }
        if outcome.touches { outcome } else { Outcome::default() }
    }

    /// Takes in what its patches on lower neighbour `index` came to, with any elastic impacts.
    pub(super) fn conclude(&mut self, index: usize, mut outcome: Outcome) {
        let (lower, seconds) = (&self.neighbours[index], self.laws.seconds);
        let Blows { normal, friction, heat, clash, .. } = lower.blows();
        outcome.add(Outcome {
            touches: normal > 0.0,
            slides: outcome.slides,
            normal,
            friction,
            heat,
            clash,
            ..Outcome::default()
        });
        self.heat += outcome.heat;
        if outcome.touches && (self.laws.has_sound || self.laws.climate.is_some()) {
            let stuck = lower.touch().is_some_and(|touch| touch.state != ContactState::Sliding);
            self.rubs.push(Rub { lower: self.ids[index], outcome, stuck });
        }
        let touch = outcome.touches.then(|| Touching {
            state: ContactState::of(outcome.slides, outcome.turns),
            normal_load: outcome.normal / seconds,
            friction: outcome.friction / seconds,
            overlap: outcome.overlap,
        });
        self.note_touch(index, touch);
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
