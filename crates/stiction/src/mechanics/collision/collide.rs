//! The direction that best separates two solids, and the distance between them.

use arrayvec::ArrayVec;
use glam::{DMat3, DQuat, DVec3};
use parry3d_f64::query;
use parry3d_f64::shape::{Ball, Capsule, Cuboid, Cylinder, HalfSpace, Shape};

use super::{facets, search};
use crate::mechanics::collision::outward::outward;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;

/// A solid in space. Centres are taken from a nearby origin, which keeps precision far from the world's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed<'a> {
    pub solid: &'a Solid,
    pub centre: DVec3,
    pub rotation: DQuat,
    pub axes: DMat3,
}

impl<'a> Placed<'a> {
    pub fn new(solid: &'a Solid, centre: DVec3, rotation: DQuat) -> Self {
        Self { solid, centre, rotation, axes: DMat3::from_quat(rotation) }
    }

    /// The largest `point · direction` over the solid.
    #[inline]
    pub fn top(&self, direction: DVec3) -> f64 {
        self.centre.dot(direction) + self.solid.reach(self.axes.mul_transpose_vec3(direction))
    }

    /// Whether `normal` is that of one of the solid's flat faces. A mesh is taken to have one everywhere.
    pub fn is_flat_toward(&self, normal: DVec3) -> bool {
        let local = self.axes.mul_transpose_vec3(normal).abs();
        match *self.solid {
            Solid::Cuboid { .. } => local.max_element() > 1.0 - 1e-6,
            Solid::Cylinder { .. } | Solid::Plane => local.y > 1.0 - 1e-6,
            Solid::Sphere { .. } | Solid::Capsule { .. } | Solid::Point | Solid::Refused(_) => false,
            Solid::Hull(ref hull) => {
                let local = self.axes.mul_transpose_vec3(normal);
                hull.faces.iter().any(|face| face.normal.dot(local) > 1.0 - 1e-6)
            }
            Solid::Compound(ref compound) => {
                compound.placed().any(|part| part.is_flat_toward(self.axes.mul_transpose_vec3(normal)))
            }
            Solid::Mesh(_) => true,
        }
    }

    pub fn nearest(&self, point: DVec3) -> DVec3 {
        if !self.solid.is_convex() {
            return self.nearest_of_pieces(point);
        }
        if let Solid::Cuboid { half } = *self.solid {
            return self.centre + self.axes * self.local(point).min(half).max(-half);
        }
        let projected = self.with_parry(0.0, |shape| shape.project_local_point(self.local(point), true).point);
        projected.map(|local| self.centre + self.axes * local).unwrap_or_else(|| {
            let (normal, distance) = outward(self, point);
            point - normal * distance.max(0.0)
        })
    }

    /// Lends parry's form of a box, a ball, a tube or a plane, with its edges rounded by `rounding`.
    pub fn with_parry<Output>(&self, rounding: f64, task: impl FnOnce(&dyn Shape) -> Output) -> Option<Output> {
        Some(match *self.solid {
            Solid::Cuboid { half } => task(&Cuboid::new(half)),
            Solid::Sphere { radius } => task(&Ball::new(radius)),
            Solid::Capsule { radius, half_height } => task(&Capsule::new_y(half_height, radius - rounding)),
            Solid::Cylinder { radius, half_height } => task(&Cylinder::new(half_height - rounding, radius - rounding)),
            Solid::Plane => task(&HalfSpace::new(DVec3::Y)),
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    /// On the upper solid's surface.
    pub position: DVec3,
    /// Along the normal; negative in overlap.
    pub gap: f64,
}

/// At most eight, and one more that holds back a fast body's centre.
pub(crate) type Points = ArrayVec<Point, 9>;

/// The direction that best separates two solids, pointing at the upper one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Separation {
    pub normal: DVec3,
    /// Never more than the true distance; negative in overlap.
    pub distance: f64,
    pub(super) found: Found,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Found {
    /// The lower solid is a plane, as far as the upper one can tell.
    Face,
    /// The whole contact is this point on the upper solid.
    Point(DVec3),
    /// Flat parts may meet. If not, this point on the upper solid is the nearest.
    Features(Option<DVec3>),
    /// The same, where a search has found the normal only to the skin.
    Searched(DVec3),
}

/// `upper` is never a plane. `bias` is how much better an edge must separate than a face to be preferred.
pub(crate) fn separate(upper: &Placed, lower: &Placed, bias: f64) -> Separation {
    if !upper.solid.is_convex() || !lower.solid.is_convex() {
        return search::separate(upper, lower, bias);
    }
    if let Some(normal) = broad_face(upper, lower) {
        let distance = -upper.top(-normal) - lower.top(normal);
        return Separation { normal, distance, found: Found::Face };
    }
    match (upper.solid, lower.solid) {
        (Solid::Hull(_), _) | (_, Solid::Hull(_)) => {
            facets::separate(&Piece::Solid(*upper), &Piece::Solid(*lower), bias)
        }
        (Solid::Point, _) => {
            let (normal, distance) = outward(lower, upper.centre);
            Separation { normal, distance, found: Found::Point(upper.centre) }
        }
        (_, Solid::Point) => {
            let (away, distance) = outward(upper, lower.centre);
            Separation { normal: -away, distance, found: Found::Point(lower.centre - away * distance) }
        }
        (&Solid::Sphere { radius }, _) => {
            let (normal, distance) = away_from(lower, upper.centre);
            Separation { normal, distance: distance - radius, found: Found::Point(upper.centre - normal * radius) }
        }
        (_, &Solid::Sphere { radius }) => {
            let (away, distance) = away_from(upper, lower.centre);
            Separation {
                normal: -away,
                distance: distance - radius,
                found: Found::Point(lower.centre - away * distance),
            }
        }
        (&Solid::Cuboid { half }, &Solid::Cuboid { half: other }) => cuboids(upper, half, lower, other, bias),
        _ => curved(upper, lower, bias),
    }
}

/// The normal of a face of `lower` so wide that `upper` is clear of all its edges. Ground of any size is then exact.
pub(crate) fn broad_face(upper: &Placed, lower: &Placed) -> Option<DVec3> {
    match *lower.solid {
        Solid::Plane => Some(lower.axes.y_axis),
        Solid::Cuboid { half } => {
            let local = lower.axes.mul_transpose_vec3(upper.centre - lower.centre);
            let outside = local.abs() - half;
            let axis = outside.max_position();
            let clear = outside[(axis + 1) % 3].max(outside[(axis + 2) % 3]) < -upper.solid.radius();
            clear.then(|| lower.axes.col(axis) * local[axis].signum())
        }
        _ => None,
    }
}

/// The outward normal of `placed` nearest to `point`, and the point's signed distance.
fn away_from(placed: &Placed, point: DVec3) -> (DVec3, f64) {
    if let Solid::Sphere { radius } = *placed.solid {
        let apart = point - placed.centre;
        return (apart.normalize_or(DVec3::Y), apart.length() - radius);
    }
    let local = placed.axes.mul_transpose_vec3(point - placed.centre);
    let Some(projection) = placed.with_parry(0.0, |shape| shape.project_local_point(local, false)) else {
        return outward(placed, point);
    };
    let side = if projection.is_inside { -1.0 } else { 1.0 };
    let apart = local - projection.point;
    let normal = (apart * side).try_normalize().unwrap_or_else(|| local.normalize_or(DVec3::Y));
    (placed.axes * normal, apart.length() * side)
}

/// The separating axis test, in the lower box's axes (Gottschalk, Lin and Manocha 1996).
pub(super) fn cuboids(upper: &Placed, upper_half: DVec3, lower: &Placed, lower_half: DVec3, bias: f64) -> Separation {
    let turn = lower.axes.transpose() * upper.axes;
    let spread = turn.abs();
    let apart = lower.axes.mul_transpose_vec3(upper.centre - lower.centre);
    let lower_faces = apart.abs() - lower_half - spread * upper_half;
    let upper_faces = turn.mul_transpose_vec3(apart).abs() - upper_half - spread.mul_transpose_vec3(lower_half);
    let (mut axis, mut distance) = (DVec3::AXES[lower_faces.max_position()], lower_faces.max_element());
    if upper_faces.max_element() > distance + 1e-3 * bias {
        (axis, distance) = (turn.col(upper_faces.max_position()), upper_faces.max_element());
    }
    let mut to_beat = distance + bias;
    for edge in 0..3 {
        let (direction, next, last) = (turn.col(edge), (edge + 1) % 3, (edge + 2) % 3);
        // Element i of each vector belongs to the axis `lower edge i × upper edge`.
        let size = spread.col(edge);
        let lower_reach = DVec3::new(
            lower_half.y * size.z + lower_half.z * size.y,
            lower_half.x * size.z + lower_half.z * size.x,
            lower_half.x * size.y + lower_half.y * size.x,
        );
        let upper_reach = spread.col(last) * upper_half[next] + spread.col(next) * upper_half[last];
        let lengths = (DVec3::ONE - direction * direction).max(DVec3::ZERO).map(f64::sqrt);
        let gaps = direction.cross(apart).abs() - lower_reach - upper_reach;
        for other in 0..3 {
            if lengths[other] > 1e-3 && gaps[other] > to_beat * lengths[other] {
                (axis, distance) = (DVec3::AXES[other].cross(direction).normalize(), gaps[other] / lengths[other]);
                to_beat = distance;
            }
        }
    }
    Separation { normal: lower.axes * axis * axis.dot(apart).signum(), distance, found: Found::Features(None) }
}

/// Pairs with a capsule or a cylinder.
fn curved(upper: &Placed, lower: &Placed, bias: f64) -> Separation {
    // Shrunken solids stay apart while the true ones touch, which is where GJK's direction is well defined.
    let rounding = |placed: &Placed| match *placed.solid {
        Solid::Capsule { radius, .. } => radius,
        Solid::Cylinder { .. } => 0.01 * upper.solid.thickness().min(lower.solid.thickness()),
        _ => 0.0,
    };
    let pose = |placed: &Placed| parry3d_f64::math::Pose::from_parts(placed.centre, placed.rotation);
    let nearest = upper.with_parry(rounding(upper), |first| {
        lower.with_parry(rounding(lower), |second| query::contact(&pose(upper), first, &pose(lower), second, f64::MAX))
    });
    let nearest = nearest.flatten().and_then(Result::ok).flatten().filter(|contact| contact.normal2.is_normalized());
    let apart = upper.centre - lower.centre;
    let measured = |direction: DVec3| {
        let normal = direction.try_normalize().filter(|_| direction.length_squared() > 1e-12)?;
        let normal = normal * normal.dot(apart).signum();
        Some((normal, -upper.top(-normal) - lower.top(normal)))
    };
    // GJK's direction is noisy on curved sides, so an exact one that separates as well is preferred.
    let (own, other) = (upper.axes.y_axis, lower.axes.y_axis);
    let mut exact = ArrayVec::<DVec3, 16>::new();
    for (placed, facing) in [(lower, own), (upper, other)] {
        match *placed.solid {
            Solid::Cuboid { .. } => {
                exact.extend((0..3).flat_map(|axis| [placed.axes.col(axis), placed.axes.col(axis).cross(facing)]));
            }
            _ => exact.extend([placed.axes.y_axis, apart.reject_from_normalized(placed.axes.y_axis)]),
        }
    }
    exact.push(own.cross(other));
    let better = |best: (DVec3, f64), next: (DVec3, f64)| if next.1 > best.1 + 1e-3 * bias { next } else { best };
    let best = exact.into_iter().filter_map(measured).fold((DVec3::Y, f64::NEG_INFINITY), better);
    let searched = nearest.and_then(|contact| measured(contact.normal2));
    let (normal, distance) = searched.filter(|found| found.1 > best.1 + 0.01 * bias).unwrap_or(best);
    let point = nearest.map(|contact| contact.point1 - normal * rounding(upper));
    Separation { normal, distance, found: Found::Features(point) }
}
