//! The patches that a body solves exactly.

use std::ops::Range;

use smallvec::SmallVec;

use super::dynamic::Dynamic;
use super::neighbour::{Memory, Neighbour};
use super::patches::{Meeting, closing};
use crate::mechanics::contact::Answer;
use crate::mechanics::elastic::bed;

use crate::mechanics::patch::{Load, Patch, Relative};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::supports::Support;
use crate::mechanics::tolerance::Scale;

impl Dynamic {
    /// The places among the supports of those on neighbour `index`.
    pub(super) fn places_of(&self, index: usize) -> Range<usize> {
        let first = self.contacts.iter().position(|contact| contact.neighbour == index);
        first.map_or(0..0, |first| first..first + usize::from(self.contacts[first].patches))
    }

    /// The sum of the solved loads of the supports at `places`.
    pub(super) fn solved_load(&self, places: Range<usize>) -> Load {
        let loads = self.supports[places].iter().map(|support| support.patch.load(&support.answer.impulse));
        loads.reduce(|sum, load| sum + load).unwrap_or_default()
    }

    /// The neighbours that are supports, in the same order.
    pub(super) fn lowers(&self) -> impl Iterator<Item = &Neighbour> + Clone {
        self.contacts.iter().map(|contact| &self.neighbours[contact.neighbour])
    }

    /// Whether any support slides under it.
    pub(super) fn is_rubbed(&self) -> bool {
        self.contacts.iter().any(|contact| contact.is_kinetic)
    }

    pub(super) fn drop_support(&mut self, index: usize) {
        let places = self.places_of(index);
        self.contacts.drain(places.clone());
        self.supports.drain(places);
    }

    /// Works out every patch afresh, for the courses as they stand `time` seconds after the middle of the frame.
    pub(super) fn find_patches(&mut self, time: f64) {
        for (support, contact) in self.supports.drain(..).zip(self.contacts.drain(..)) {
            if let Some(bond) = &mut self.neighbours[contact.neighbour].bond {
                bond.memory = Memory::of(&support.answer);
            }
        }
        self.neighbours.iter_mut().for_each(|neighbour| neighbour.clearance = 0.0);
        let course = self.trial.impacts.course;
        let meetings = self.find_meetings(course, self.leeway(), time, |_, _| true);
        self.add_supports(meetings, course);
        (self.patches_are_stale, self.trial.has_new_patches, self.is_unbalanced) = (false, true, true);
    }

    /// Adds the patches that `velocity` brings within reach, and says whether there were any.
    pub(super) fn find_more_patches(&mut self, velocity: Spatial, wanted: impl Fn(&Neighbour) -> bool) -> bool {
        let meetings = self.find_meetings(velocity, 0.0, self.trial.impacts.time, |body, lower| {
            let travel =
                || closing(&body.profile, velocity, &lower.profile, body.velocity_of(lower)) * body.laws.seconds;
            lower.clearance.is_finite() && wanted(lower) && f64::from(lower.clearance) < travel()
        });
        let has_more = !meetings.is_empty();
        self.add_supports(meetings, velocity);
        has_more
    }

    fn add_supports(&mut self, meetings: Vec<Meeting>, course: Spatial) {
        self.supports.reserve_exact(meetings.len());
        self.contacts.reserve_exact(meetings.len());
        for Meeting { patch, contact } in meetings {
            let (frame, theirs) = (self.frame(), self.velocity_of(&self.neighbours[contact.neighbour]));
            let seconds = self.laws.seconds;
            let (lower, normal) = (&mut self.neighbours[contact.neighbour], patch.normal());
            let strikes =
                (theirs.linear - course.linear).dot(normal).min(theirs.linear.length()) > contact.scale.jitter();
            let is_free = strikes && lower.substeps == 0 && !lower.is_loaded() && !lower.motion.is_backed(-normal);
            if let Some(inertia) = lower.profile.inertia.filter(|_| is_free) {
                // A support is first taken to be immovable, but a pebble taken so would shake a wall before it could answer.
                let mobility = inertia.mobility(lower.motion.pose_at(frame, &self.laws).rotation);
                lower.bond().coupling.get_or_insert_with(|| Box::new(mobility.matrix()));
            }
            let grip = contact.grip(contact.is_kinetic, &patch, seconds);
            let rolls = grip.rolling > 0.0;
            let Memory { bearing, sticks, stops_rolling } =
                lower.bond.as_ref().map(|bond| bond.memory).unwrap_or_default();
            let impulse = patch.impulse(&if contact.patches > 1 { lower.part_on(&patch) } else { lower.load() }, rolls);
            let (allowances, give) = match contact.law.softness() {
                Some(softness) => {
                    // A corner is some four times as easily moved as the centre.
                    let rule = softness.rule(4.0 * (self.inertia.mass.recip() + lower.profile.mass().recip()), seconds);
                    let closing = patch.relative(self.velocity, lower.motion.velocity_at(frame, &self.laws)).normal;
                    let give = bed(&patch, contact.scale.size) * rule.compliance;
                    (rule.allowances(&patch, closing, seconds), Some(Box::new(give)))
                }
                None => (allowances(&patch, contact.scale, lower.blows().rebound, seconds), None),
            };
            self.supports.push(Support {
                allowances,
                give,
                grip,
                unloaded: Relative::default(),
                yielding: None,

                answer: Answer { impulse, bearing, sticks, stops_rolling: stops_rolling && rolls },
                patch,
            });
            self.contacts.push(contact);
        }
    }

    pub(super) fn set_kinetic(&mut self, place: usize, is_kinetic: bool) {
        let (support, contact) = (&mut self.supports[place], &mut self.contacts[place]);
        (contact.is_kinetic, support.grip) = (is_kinetic, contact.grip(is_kinetic, &support.patch, self.laws.seconds));
    }
}

/// A corner may close its gap within the frame, and no more. Overlap is left to push-out, which adds no energy.
fn allowances(patch: &Patch, scale: Scale, rebound: f64, seconds: f64) -> SmallVec<[f64; 4]> {
    let allowance = |gap: f64| match gap {
        _ if rebound > 0.0 && gap <= patch.gap + scale.skin() => -rebound,
        _ if gap <= scale.skin() => 0.0,
        _ => gap / seconds,
    };
    patch.corners.iter().map(|corner| allowance(corner.gap)).collect()
}
