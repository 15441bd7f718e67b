//! What a character finds about its feet: the ground, and a step that it can climb.

use glam::DVec3;

use super::Gait;
use crate::body::dig::neighbour::Neighbour;
use crate::body::rigid::RigidBody;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::exact;
use crate::mechanics::collision::ray;

/// The cosine of the flattest angle at which it walks into a step, and not along that.
const GLANCING: f64 = 0.1;

/// A neighbour's surface near the body.
#[derive(Clone, Copy)]
pub(super) struct Nearby {
    pub index: usize,
    pub normal: DVec3,
    pub gap: f64,
    /// On that surface, from the body's centre.
    pub point: DVec3,
}

impl RigidBody {
    /// As `frame` starts, from the body's centre.
    pub(super) fn place_of<'a>(&self, other: &'a Neighbour, frame: u64) -> Placed<'a> {
        let pose = other.motion.start_of(frame, &self.laws);
        Placed::new(&other.profile.solid, pose.position - self.boundary.position, pose.rotation)
    }

    fn solid_neighbours(&self) -> impl Iterator<Item = (usize, &Neighbour)> {
        self.neighbours.iter().enumerate().filter(|(_, other)| !self.passes_through(other))
    }

    pub(super) fn surfaces_within(&self, reach: f64, frame: u64) -> Vec<Nearby> {
        let own = Placed::new(&self.profile.solid, DVec3::ZERO, self.boundary.rotation);
        let near = |(index, other): (usize, &Neighbour)| {
            let (placed, scale) = (self.place_of(other, frame), self.profile.scale.smaller(other.profile.scale));
            let pair = ([&own, &placed], [self.profile.masks, other.profile.masks]);
            exact::as_they_lie(pair, DVec3::ZERO, reach, scale).into_iter().map(move |manifold| {
                let (deepest, normal) = (manifold.deepest(), manifold.normal);
                Nearby { index, normal, gap: deepest.gap, point: deepest.position - normal * deepest.gap }
            })
        };
        self.solid_neighbours().flat_map(near).filter(|surface| surface.gap <= reach).collect()
    }

    pub(super) fn ground(&self, surfaces: &[Nearby]) -> Option<Nearby> {
        let gait = self.profile.gait.as_deref()?;
        let bears = |one: &&Nearby| one.gap <= self.profile.scale.margin() && gait.stands_on(one.normal, &self.laws);
        surfaces.iter().filter(bears).min_by(|left, right| left.gap.total_cmp(&right.gap)).copied()
    }

    /// When `frame` is coming.
    pub fn is_grounded(&self, frame: u64) -> bool {
        self.ground(&self.surfaces_within(self.profile.scale.margin(), frame)).is_some()
    }

    /// The nearest of the `surfaces` in its way that is the edge of a step, with the height of that step over its feet.
    pub(super) fn step_among(&self, surfaces: &[Nearby], gait: &Gait, frame: u64) -> Option<(Nearby, f64)> {
        let walk = gait.level_walk(&self.laws);
        let is_in_the_way =
            |one: &&Nearby| !gait.stands_on(one.normal, &self.laws) && one.normal.dot(walk) < -GLANCING * walk.length();
        let steps =
            surfaces.iter().filter(is_in_the_way).filter_map(|one| Some((*one, self.height_of(one, gait, frame)?)));
        let (edge, height) = steps.min_by(|left, right| left.0.gap.total_cmp(&right.0.gap))?;
        self.has_room(&edge, height, gait, frame).then_some((edge, height))
    }

    /// Whether no ceiling and no wall keeps it from where it would first stand on this `edge`, which is `height` over its feet.
    fn has_room(&self, edge: &Nearby, height: f64, gait: &Gait, frame: u64) -> bool {
        let (up, scale, radius) = (self.laws.upward(), self.profile.scale, self.profile.thickness / 2.0);
        let (inward, distance) = edge.point.reject_from_normalized(up).normalize_and_length();
        let way = up * height + inward * (distance - radius * (1.0 - gait.least_cosine.powi(2)).sqrt()).max(0.0);
        let top = self.feet() + height + scale.margin();
        let blocks = |one: &Nearby| {
            let is_above = one.point.dot(up) > top && one.normal.dot(up) < GLANCING;
            is_above && !self.neighbours[one.index].is_dynamic && one.gap + scale.slop() < -way.dot(one.normal)
        };
        !self.surfaces_within(way.length(), frame).iter().any(blocks)
    }

    /// Their height over its centre.
    fn feet(&self) -> f64 {
        -Placed::new(&self.profile.solid, DVec3::ZERO, self.boundary.rotation).top(-self.laws.upward())
    }

    /// How far over its feet the top beyond this `riser` lies, if that is a foothold within its step.
    fn height_of(&self, riser: &Nearby, gait: &Gait, frame: u64) -> Option<f64> {
        let (up, scale) = (self.laws.upward(), self.profile.scale);
        let (inward, highest) =
            (-riser.normal.reject_from_normalized(up).normalize_or_zero(), gait.step_height + scale.slop());
        let mut beyond = scale.margin();
        // It looks further for as long as it finds a bevel or a rounded edge.
        while beyond < 2.0 * self.profile.thickness {
            let start = (riser.point + inward * beyond).reject_from_normalized(up) + up * (self.feet() + highest);
            let down = |(_, other): (usize, &Neighbour)| {
                let placed = self.place_of(other, frame);
                ray::cast(-up, &Placed { centre: placed.centre - start, ..placed })
            };
            let hits = self.solid_neighbours().filter_map(down);
            // A ray that starts inside finds a wall, and no top.
            let (depth, normal) = hits.min_by(|left, right| left.0.total_cmp(&right.0)).filter(|hit| hit.0 > 0.0)?;
            if gait.stands_on(normal, &self.laws) {
                return Some(highest - depth).filter(|height| *height > scale.margin());
            }
            beyond *= 1.5;
        }
        None
    }

    /// Whether a `surface` is soft, or can be moved.
    pub(super) fn may_give(&self, surface: &Nearby) -> bool {
        let other = &self.neighbours[surface.index];
        other.is_dynamic
            || (0..=other.profile.coats.len() as u16).any(|coat| self.law(other, [0, coat]).softness().is_some())
    }

    pub(super) fn velocity_of_surface(&self, surface: &Nearby, frame: u64) -> DVec3 {
        let other = &self.neighbours[surface.index];
        let placed = self.place_of(other, frame);
        other.motion.velocity_at(frame, &self.laws).at(surface.point - placed.centre) + placed.axes * other.profile.belt
    }
}
