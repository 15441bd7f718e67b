//! The points of a pair of solids, sorted by the plane that they touch in.

use arrayvec::ArrayVec;
use glam::DVec3;

use super::MOST_MANIFOLDS;
use crate::mechanics::collision::collide::Point;
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::tolerance::Scale;

/// Once there is no room for another group, points join one whose normal is within about 25 degrees.
const SIMILAR: f64 = 0.9;

/// What a solver keeps of the points in one plane.
pub(super) trait Group: Default {
    /// The cosine within which two normals are one.
    const PARALLEL: f64;
    /// Whether a normal must be exact, where a search finds it only to the skin.
    const IS_EXACT: bool;

    /// Takes the `points` of one pair of pieces.
    fn add(&mut self, points: &[Point], normal: DVec3, scale: Scale);
}

pub(super) struct Groups<Kept> {
    /// Each one's normal, and how far along that the upper solid's surface and the lower one's lie.
    planes: ArrayVec<(DVec3, [f64; 2]), MOST_MANIFOLDS>,
    kept: [Kept; MOST_MANIFOLDS],
    kept_coats: [[u16; 2]; MOST_MANIFOLDS],
    /// The coats of the two pieces whose points come next. Those of other materials are kept apart.
    pub coats: [u16; 2],
    /// Those of the two bodies.
    pub masks: [Masks; 2],
    /// No point is needed that lies further off than this.
    pub reach: f64,
    pub scale: Scale,
    /// The least [tilt along a rim](super::pair::Pair::tilt_along_rim) of the pieces that touch.
    pub rim_tilt: f64,
}

impl<Kept: Group> Groups<Kept> {
    #[inline(always)]
    pub fn new(reach: f64, scale: Scale, masks: [Masks; 2]) -> Self {
        Self {
            planes: ArrayVec::new(),
            kept: std::array::from_fn(|_| Kept::default()),
            kept_coats: Default::default(),
            coats: [0; 2],
            masks,
            reach,
            scale,
            rim_tilt: f64::INFINITY,
        }
    }

    /// Returns whether the points were taken. Two steps of a stair are two groups, since their friction has two levers.
    pub fn add(&mut self, normal: DVec3, points: &[Point]) -> bool {
        let deepest = points.iter().reduce(|deepest, point| if point.gap < deepest.gap { point } else { deepest });
        let Some(&Point { position, gap }) = deepest.filter(|deepest| deepest.gap <= self.reach) else { return false };
        let levels = |normal: DVec3| [position.dot(normal), position.dot(normal) - gap];
        let is_shared = |(&(own, [upper, lower]), coats): (&(DVec3, [f64; 2]), [u16; 2])| {
            let step = (levels(own)[0] - upper).abs().min((levels(own)[1] - lower).abs());
            own.dot(normal) > Kept::PARALLEL && step <= self.scale.margin() && coats == self.coats
        };
        let place = match self.planes.iter().zip(self.kept_coats).position(is_shared) {
            Some(place) => place,
            None if self.planes.try_push((normal, levels(normal))).is_ok() => {
                self.kept_coats[self.planes.len() - 1] = self.coats;
                self.planes.len() - 1
            }
            None => {
                let Some(place) = self.make_room((normal, levels(normal))) else { return false };
                place
            }
        };
        self.kept[place].add(points, self.planes[place].0, self.scale);
        true
    }

    /// The group that is most like a `plane`. If none is, it takes the place of the furthest that is like another, so that
    /// the facets of rough ground do not crowd out a wall.
    #[cold]
    fn make_room(&mut self, plane: (DVec3, [f64; 2])) -> Option<usize> {
        let most_like = |normal: DVec3, count: usize| {
            let cosines = self.planes[..count].iter().map(|(own, _)| own.dot(normal)).enumerate();
            cosines.filter(|(_, cosine)| *cosine > SIMILAR).max_by(|left, right| left.1.total_cmp(&right.1))
        };
        if let Some((place, _)) = most_like(plane.0, MOST_MANIFOLDS) {
            return Some(place);
        }
        let place = (0..MOST_MANIFOLDS).rfind(|place| most_like(self.planes[*place].0, *place).is_some())?;
        (self.planes[place], self.kept[place], self.kept_coats[place]) = (plane, Kept::default(), self.coats);
        Some(place)
    }

    pub fn first_normal(&self) -> Option<DVec3> {
        self.planes.first().map(|(normal, _)| *normal)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = ((DVec3, [u16; 2]), &mut Kept)> {
        self.planes.iter().map(|(normal, _)| *normal).zip(self.kept_coats).zip(&mut self.kept)
    }
}
