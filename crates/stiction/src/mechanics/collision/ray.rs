//! Where a ray from the origin enters a solid, in closed form.
//!
//! parry searches for a ray's hit on a capsule or a cylinder, and reports a miss when the search stalls.

use glam::DVec3;
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};

use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;

/// The stretch of a whole line that lies in a convex solid, and the outward normal where it starts.
#[derive(Clone, Copy)]
struct Span {
    entry: f64,
    exit: f64,
    normal: DVec3,
}

impl Span {
    const WHOLE: Self = Self { entry: f64::NEG_INFINITY, exit: f64::INFINITY, normal: DVec3::ZERO };

    /// Where `low ≤ t direction · axis ≤ high`.
    fn slab(low: f64, high: f64, direction: DVec3, axis: DVec3) -> Option<Self> {
        match direction.dot(axis) {
            0.0 => (low <= 0.0 && 0.0 <= high).then_some(Self::WHOLE),
            speed if speed > 0.0 => Some(Self { entry: low / speed, exit: high / speed, normal: -axis }),
            speed => Some(Self { entry: high / speed, exit: low / speed, normal: axis }),
        }
    }

    /// Where `|t direction - centre| ≤ radius`. With no y in either vector, that is an endless tube.
    fn round(centre: DVec3, radius: f64, direction: DVec3) -> Option<Self> {
        let Some(unit) = direction.try_normalize() else { return (centre.length() <= radius).then_some(Self::WHOLE) };
        // From the point of closest approach, since the quadratic's discriminant cancels for a small, far solid.
        let (along, speed) = (centre.dot(unit), direction.length());
        let closest = unit * along - centre;
        let half = Some(radius * radius - closest.length_squared()).filter(|square| *square >= 0.0)?.sqrt();
        let normal = (closest - unit * half).normalize_or(-unit);
        Some(Self { entry: (along - half) / speed, exit: (along + half) / speed, normal })
    }

    fn and(self, other: Self) -> Option<Self> {
        let later = if other.entry > self.entry { other } else { self };
        Some(Self { exit: self.exit.min(other.exit), ..later }).filter(|span| span.entry <= span.exit)
    }

    /// For two parts of one convex solid.
    fn or(self, other: Self) -> Self {
        Self { exit: self.exit.max(other.exit), ..if other.entry < self.entry { other } else { self } }
    }

    /// The distance and the normal, for the half of the line from the origin on. One that only leaves is no hit.
    fn ahead(self, direction: DVec3) -> Option<(f64, DVec3)> {
        if self.entry >= 0.0 { Some((self.entry, self.normal)) } else { (self.exit > 0.0).then_some((0.0, -direction)) }
    }
}

/// The distance at which a ray enters the box between two corners, and the normal there.
pub(crate) fn into_box(low: DVec3, high: DVec3, direction: DVec3) -> Option<(f64, DVec3)> {
    let cut = |span: Span, axis: usize| span.and(Span::slab(low[axis], high[axis], direction, DVec3::AXES[axis])?);
    (0..3).try_fold(Span::WHOLE, cut)?.ahead(direction)
}

/// The distance along the unit vector `heading`, and the normal.
pub(crate) fn cast(heading: DVec3, target: &Placed) -> Option<(f64, DVec3)> {
    let [centre, direction] = [target.centre, heading].map(|vector| target.axes.mul_transpose_vec3(vector));
    let tube = |radius: f64, half_height: f64| {
        let ends = Span::slab(centre.y - half_height, centre.y + half_height, direction, DVec3::Y)?;
        ends.and(Span::round(centre.with_y(0.0), radius, direction.with_y(0.0))?)
    };
    let (distance, normal) = match *target.solid {
        Solid::Cuboid { half } => into_box(centre - half, centre + half, direction),
        Solid::Sphere { radius } => Span::round(centre, radius, direction)?.ahead(direction),
        Solid::Cylinder { radius, half_height } => tube(radius, half_height)?.ahead(direction),
        Solid::Capsule { radius, half_height } => {
            let ends = [-half_height, half_height].map(|end| Span::round(centre + DVec3::Y * end, radius, direction));
            ends.into_iter().chain([tube(radius, half_height)]).flatten().reduce(Span::or)?.ahead(direction)
        }
        Solid::Point => Span::round(centre, 0.0, direction)?.ahead(direction),
        Solid::Plane => Span::slab(f64::NEG_INFINITY, centre.y, direction, DVec3::Y)?.ahead(direction),
        Solid::Hull(ref hull) => {
            let behind = |normal: DVec3, offset: f64| {
                Span::slab(f64::NEG_INFINITY, offset + normal.dot(centre), direction, normal)
            };
            let cut = hull.faces.iter().try_fold(Span::WHOLE, |span, face| span.and(behind(face.normal, face.offset)?));
            cut?.ahead(direction)
        }
        Solid::Compound(_) | Solid::Mesh(_) => return into_pieces(heading, target),
        Solid::Refused(_) => None,
    }?;
    Some((distance, target.axes * normal))
}

/// If a `step` from the origin goes through `target` once: the normal there, and how far behind that surface it ends.
pub(crate) fn crossing(step: DVec3, target: &Placed) -> Option<(DVec3, f64)> {
    // Nearly every step is far shorter than the way to the nearest piece, which a whole ray would go on to find.
    let [from, to] = [DVec3::ZERO, step].map(|end| target.local(end));
    let path = Aabb::new(from.min(to), from.max(to));
    target.pieces_where(|bounds| bounds.intersects(&path)).next()?;
    let (heading, length) = step.normalize_and_length();
    let (there, normal) = cast(heading, target).filter(|(distance, _)| *distance <= length)?;
    let (back, _) = cast(-heading, &Placed { centre: target.centre - step, ..*target })?;
    (there + back > length * (1.0 - 1e-6)).then(|| (normal, -back * heading.dot(normal)))
}

fn into_pieces(direction: DVec3, target: &Placed) -> Option<(f64, DVec3)> {
    let [centre, local] = [target.centre, direction].map(|vector| target.axes.mul_transpose_vec3(vector));
    let entry =
        |bounds: &Aabb| into_box(centre + bounds.mins, centre + bounds.maxs, local).map_or(f64::INFINITY, |hit| hit.0);
    let hit = |piece: &Piece| match piece {
        Piece::Solid(part) => cast(direction, part),
        Piece::Triangle(corners, front) => through_triangle(direction, corners, *front),
    };
    target.cheapest(f64::INFINITY, entry, hit).map(|(_, hit)| hit)
}

/// From either side. A ray that starts on it is taken to start at its front.
fn through_triangle(direction: DVec3, corners: &[DVec3; 3], front: DVec3) -> Option<(f64, DVec3)> {
    // Two triangles get the same number for the edge that they share, so no ray passes between them (Woop et al. 2013).
    let (across, up) = direction.any_orthonormal_pair();
    let seen = corners.map(|corner| glam::DVec2::new(corner.dot(across), corner.dot(up)));
    let sides = [0, 1, 2].map(|from| seen[from].perp_dot(seen[(from + 1) % 3]));
    let is_within = sides.iter().all(|side| *side >= 0.0) || sides.iter().all(|side| *side <= 0.0);
    let speed = direction.dot(front);
    let distance = corners[0].dot(front) / speed;
    let is_ahead = distance > 0.0 || distance == 0.0 && speed < 0.0;
    (is_within && is_ahead && speed.abs() > 1e-12).then(|| (distance, front * -speed.signum()))
}
