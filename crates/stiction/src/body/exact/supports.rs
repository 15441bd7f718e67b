//! The patches that a body solves exactly.

use std::ops::Range;

use smallvec::SmallVec;

use super::patches::Meeting;
use crate::body::contact::{Memory, closing};
use crate::body::dig::neighbour::{Neighbour, Range as Nearness};
use crate::body::exact::ExactBody;
use crate::mechanics::contact::elastic::bed;
use crate::mechanics::contact::problem::Answer;

use crate::mechanics::contact::patch::{Load, Patch, Relative};
use crate::mechanics::contact::supports::Support;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;

impl ExactBody<'_> {
    /// The places among the supports of those on neighbour `index`.
    pub fn places_of(&self, index: usize) -> Range<usize> {
        let first = self.exact.terms.iter().position(|contact| contact.neighbour == index);
        first.map_or(0..0, |first| first..first + usize::from(self.exact.terms[first].patches))
    }

    /// The sum of the solved loads of the supports at `places`.
    pub fn solved_load(&self, places: Range<usize>) -> Load {
        let loads = self.exact.supports[places].iter().map(|support| support.patch.load(&support.answer.impulse));
        loads.reduce(|sum, load| sum + load).unwrap_or_default()
    }

    /// The neighbours that are supports, in the same order.
    pub fn lowers(&self) -> impl Iterator<Item = &Neighbour> + Clone {
        self.exact.terms.iter().map(|contact| &self.body.neighbours[contact.neighbour])
    }

    /// Whether any support slides under it.
    pub fn is_rubbed(&self) -> bool {
        self.exact.terms.iter().any(|contact| contact.is_kinetic)
    }

    /// Works out every patch afresh, for the courses as they stand `time` seconds after the middle of the frame.
    pub fn find_patches(&mut self, time: f64) {
        for (support, contact) in self.exact.supports.drain(..).zip(self.exact.terms.drain(..)) {
            if let Some(bond) = &mut self.body.neighbours[contact.neighbour].bond {
                bond.memory = Memory::of(&support.answer);
            }
        }
        self.body.neighbours.iter_mut().for_each(|neighbour| neighbour.range = Nearness::UNKNOWN);
        let course = self.exact.trial.impacts.course;
        let meetings = self.find_meetings(course, self.leeway(), time, |_, _| true);
        self.add_supports(meetings, course);
        (self.body.changes.patches, self.exact.trial.has_new_patches, self.body.changes.loads) = (false, true, true);
    }

    /// Adds the patches that `velocity` brings within reach, and says whether there were any.
    pub fn find_more_patches(&mut self, velocity: Spatial) -> bool {
        let meetings = self.find_meetings(velocity, 0.0, self.exact.trial.impacts.time, |own, lower| {
            let travel =
                || closing(&own.body.profile, velocity, &lower.profile, own.velocity_of(lower)) * own.body.laws.seconds;
            matches!(lower.range, Nearness::Beyond(clearance) if f64::from(clearance) < travel())
        });
        let has_more = !meetings.is_empty();
        self.add_supports(meetings, velocity);
        has_more
    }

    fn add_supports(&mut self, meetings: Vec<Meeting>, course: Spatial) {
        self.exact.supports.reserve_exact(meetings.len());
        self.exact.terms.reserve_exact(meetings.len());
        for Meeting { patch, contact } in meetings {
            let (frame, theirs) = (self.frame(), self.velocity_of(&self.body.neighbours[contact.neighbour]));
            let seconds = self.body.laws.seconds;
            let (lower, normal) = (&mut self.body.neighbours[contact.neighbour], patch.normal());
            let strikes =
                (theirs.linear - course.linear).dot(normal).min(theirs.linear.length()) > contact.scale.jitter();
            let is_free = strikes && !lower.is_loaded() && !lower.motion.is_backed(-normal);
            if let Some(inertia) = lower.profile.inertia.filter(|_| is_free) {
                // A support is first taken to be immovable, but a pebble taken so would shake a wall before it could answer.
                let mobility = inertia.mobility(lower.motion.pose_at(frame, &self.body.laws).rotation);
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
                    let rule =
                        softness.rule(4.0 * (self.body.inertia.mass.recip() + lower.profile.mass().recip()), seconds);
                    let closing =
                        patch.relative(self.body.velocity, lower.motion.velocity_at(frame, &self.body.laws)).normal;
                    let give = bed(&patch, contact.scale.size) * rule.compliance;
                    (rule.allowances(&patch, closing, seconds), Some(Box::new(give)))
                }
                None => (allowances(&patch, contact.scale, lower.blows().rebound, seconds), None),
            };
            self.exact.supports.push(Support {
                allowances,
                give,
                grip,
                unloaded: Relative::default(),
                yielding: None,

                answer: Answer { impulse, bearing, sticks, stops_rolling: stops_rolling && rolls },
                patch,
            });
            self.exact.terms.push(contact);
        }
    }

    pub fn set_kinetic(&mut self, place: usize, is_kinetic: bool) {
        let (support, contact) = (&mut self.exact.supports[place], &mut self.exact.terms[place]);
        (contact.is_kinetic, support.grip) =
            (is_kinetic, contact.grip(is_kinetic, &support.patch, self.body.laws.seconds));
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
