//! One piece of each solid, and the points at which the two touch.

use glam::DVec3;

use super::{PARALLEL, SLOP};
use crate::mechanics::collision::collide::{Point, Separation};
use crate::mechanics::collision::facets::{along, ball, facing};
use crate::mechanics::collision::piece::Piece;

/// Flat pieces are met in a few steps, and a graze of a round one in about this many.
const MOST_STEPS: usize = 12;

/// A point within this many skins of a triangle is on it. That is more than it may sink into the one beside.
const GRAZE: f64 = 2.0 * SLOP;

#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub upper: Piece<'a>,
    /// Where it now lies.
    pub lower: Piece<'a>,
    /// How far the lower piece was moved to find the separation.
    pub shift: DVec3,
    pub separation: Separation,
}

/// Gaps are as the pieces now lie.
pub(super) struct Touch {
    pub normal: DVec3,
    pub points: Vec<Point>,
    pub deepest: Point,
    /// They touch now, or will on the frame's path.
    pub is_met: bool,
    /// The normal is that of a face of the lower piece.
    pub is_on_face: bool,
}

impl<'a> Pair<'a> {
    pub fn new(upper: Piece<'a>, lower: Piece<'a>, shift: DVec3, skin: f64) -> Self {
        let pair = Self { upper, lower, shift, separation: upper.separation(&lower.shifted(shift), skin) };
        // The direction from an edge to a point that all but lies on it is noise.
        pair.front().filter(|_| pair.separation.distance <= GRAZE * skin).map_or(pair, |front| pair.along(front))
    }

    pub fn shifted(&self, shift: DVec3, skin: f64) -> Self {
        Self::new(self.upper, self.lower, shift, skin)
    }

    /// The front of a triangle, if it is one that a point meets.
    pub fn front(&self) -> Option<DVec3> {
        let Piece::Triangle(_, front) = self.lower else { return None };
        (ball(&self.upper) == Some(0.0)).then_some(front)
    }

    pub fn along(&self, normal: DVec3) -> Self {
        Self { separation: along(&self.upper, &self.lower.shifted(self.shift), normal), ..*self }
    }

    pub fn normal(&self) -> DVec3 {
        self.separation.normal
    }

    /// Along the normal, as the pieces now lie.
    pub fn gap(&self) -> f64 {
        self.separation.distance + self.shift.dot(self.normal())
    }

    pub fn is_met(&self, skin: f64) -> bool {
        self.separation.distance <= SLOP * skin
    }

    pub fn is_on_face(&self) -> bool {
        match self.lower {
            Piece::Triangle(_, front) => front.dot(self.normal()).abs() > PARALLEL,
            Piece::Solid(placed) => placed.is_flat_toward(self.normal()),
        }
    }

    /// Where `path` brings them together, or else to a plane between them that it does not cross (Mirtich 1996).
    /// The plane between them where they are now would deflect a near miss.
    pub fn advanced(&self, path: DVec3, skin: f64) -> Self {
        if let Some(pierced) = self.pierced(path, skin) {
            return pierced;
        }
        let (mut pair, mut share) = (*self, 0.0);
        for _ in 0..MOST_STEPS {
            let wait = pair.separation.distance / path.dot(pair.normal());
            if pair.separation.distance <= skin || wait <= 0.0 || share + wait > 1.0 {
                break;
            }
            share += wait;
            pair = self.shifted(path * share, skin);
        }
        pair
    }

    /// Where `path` takes a point through the front of a triangle, or all but. A point that has sunk a little into the
    /// floor would pass under the edge of a wall.
    fn pierced(&self, path: DVec3, skin: f64) -> Option<Self> {
        let (front, point) = (self.front()?, self.upper.centre());
        let (height, closing) = (front.dot(point - self.lower.centre()).max(0.0), path.dot(front));
        let shift = (height < closing).then(|| path * (height / closing))?;
        let is_near = self.lower.nearest(point - shift).distance(point - shift) <= GRAZE * skin;
        is_near.then(|| Self { shift, ..*self }.along(front))
    }

    /// At least one point.
    pub fn touch(&self, skin: f64) -> Option<Touch> {
        self.touch_at(self.upper.points(&self.lower.shifted(self.shift), &self.separation).to_vec(), skin)
    }

    /// Only where one piece lies over the other, since the normal is not theirs.
    pub fn touch_where_facing(&self, skin: f64) -> Option<Touch> {
        if ball(&self.upper).or(ball(&self.lower)).is_some() {
            return None;
        }
        self.touch_at(facing(&self.upper, &self.lower.shifted(self.shift), self.normal()), skin)
    }

    fn touch_at(&self, mut points: Vec<Point>, skin: f64) -> Option<Touch> {
        let (normal, moved) = (self.normal(), self.shift.dot(self.normal()));
        points.iter_mut().for_each(|point| point.gap += moved);
        let deepest = *points.iter().min_by(|left, right| left.gap.total_cmp(&right.gap))?;
        let is_met = self.is_met(skin) && deepest.gap - moved <= SLOP * skin;
        Some(Touch { normal, points, deepest, is_met, is_on_face: self.is_on_face() })
    }
}
