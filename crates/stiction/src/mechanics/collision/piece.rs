//! One convex piece of any solid: the solid itself, a part of a compound, or a triangle of a mesh.

use glam::DVec3;
use parry3d_f64::math::Pose;
use parry3d_f64::query::details::contact_support_map_support_map;
use parry3d_f64::shape::{Shape, SupportMap};

use crate::mechanics::collision::collide::{self, Placed, Separation};
use crate::mechanics::collision::facets;
use crate::mechanics::collision::outline::nearest_on;
use crate::mechanics::collision::polytope::{Polytope, foremost};
use crate::mechanics::shape::solid::Solid;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Piece<'a> {
    Solid(Placed<'a>),
    /// The corners run anticlockwise about the normal of its front.
    Triangle([DVec3; 3], DVec3),
}

impl Piece<'_> {
    pub fn solid(&self) -> Option<&Solid> {
        if let Self::Solid(placed) = self { Some(placed.solid) } else { None }
    }

    /// A point inside it.
    pub fn centre(&self) -> DVec3 {
        match self {
            Self::Solid(placed) => placed.centre,
            Self::Triangle(corners, _) => corners.iter().sum::<DVec3>() / 3.0,
        }
    }

    /// About [`Self::centre`].
    pub fn radius(&self) -> f64 {
        match self {
            Self::Solid(placed) => placed.solid.radius(),
            Self::Triangle(corners, _) => {
                corners.iter().map(|corner| corner.distance(self.centre())).fold(0.0, f64::max)
            }
        }
    }

    /// For tolerances, which a triangle leaves to the other piece.
    pub fn thickness(&self) -> f64 {
        self.solid().map_or(f64::INFINITY, Solid::thickness)
    }

    pub fn shifted(&self, step: DVec3) -> Self {
        match *self {
            Self::Solid(placed) => Self::Solid(Placed { centre: placed.centre + step, ..placed }),
            Self::Triangle(corners, normal) => Self::Triangle(corners.map(|corner| corner + step), normal),
        }
    }

    /// The largest `point · direction` over it.
    #[inline]
    pub fn top(&self, direction: DVec3) -> f64 {
        match self {
            Self::Solid(placed) => placed.top(direction),
            Self::Triangle(corners, _) => DVec3::from(corners.map(|corner| corner.dot(direction))).max_element(),
        }
    }

    /// Its foremost point along `direction`, with a tube shrunken by `rounding`. It is not a plane.
    #[inline]
    pub fn support(&self, direction: DVec3, rounding: f64) -> DVec3 {
        let placed = match self {
            Self::Solid(placed) => placed,
            Self::Triangle(corners, _) => return foremost(corners, direction),
        };
        let local = placed.axes.mul_transpose_vec3(direction);
        let point = match *placed.solid {
            Solid::Cuboid { half } => half.copysign(local),
            Solid::Hull(ref hull) => hull.corners[hull.tip(local)],
            Solid::Capsule { radius, half_height } if radius == rounding => {
                DVec3::Y * if local.y < 0.0 { -half_height } else { half_height }
            }
            Solid::Cylinder { radius, half_height } => (local.with_y(0.0).normalize_or_zero() * (radius - rounding))
                .with_y((half_height - rounding).copysign(local.y)),
            _ => {
                let point = |shape: &dyn Shape| Some(shape.as_support_map()?.local_support_point(local));
                placed.with_parry(rounding, point).flatten().unwrap_or_default()
            }
        };
        placed.centre + placed.axes * point
    }

    pub fn nearest(&self, point: DVec3) -> DVec3 {
        match self {
            Self::Solid(placed) => placed.nearest(point),
            Self::Triangle(corners, normal) => nearest_on(corners, *normal, point).0,
        }
    }

    /// Lends its faces and edges, if all its faces are flat.
    pub(crate) fn with_polytope<Output>(&self, task: impl FnOnce(&Polytope) -> Output) -> Option<Output> {
        match *self {
            Self::Triangle(ref corners, normal) => Some(Polytope::with_triangle(corners, normal, task)),
            Self::Solid(Placed { solid: &Solid::Cuboid { half }, centre, axes, .. }) => {
                Some(Polytope::with_cuboid(half, centre, axes, task))
            }
            Self::Solid(Placed { solid: Solid::Hull(hull), centre, axes, .. }) => {
                Some(task(&Polytope { vertices: &hull.corners, faces: &hull.faces, edges: &hull.edges, centre, axes }))
            }
            Self::Solid(_) => None,
        }
    }

    /// As [`collide::separate`], with this as the upper piece.
    pub fn separation(&self, lower: &Self, bias: f64) -> Separation {
        match (self, lower) {
            (Self::Solid(upper), Self::Solid(lower)) => collide::separate(upper, lower, bias),
            _ => facets::separate(self, lower, bias),
        }
    }

    /// By GJK, with each piece shrunken by its rounding: the normal out of `lower`, and the nearest point of each.
    pub fn searched(&self, lower: &Self, roundings: [f64; 2]) -> Option<(DVec3, [DVec3; 2])> {
        let (first, second) = (Rounded(self, roundings[0]), Rounded(lower, roundings[1]));
        let found = contact_support_map_support_map(&Pose::IDENTITY, &first, &second, f64::MAX)?;
        found.normal2.is_normalized().then(|| (found.normal2.normalize(), [found.point1, found.point2]))
    }
}

struct Rounded<'a>(&'a Piece<'a>, f64);

impl SupportMap for Rounded<'_> {
    fn local_support_point(&self, direction: DVec3) -> DVec3 {
        self.0.support(direction, self.1)
    }
}
