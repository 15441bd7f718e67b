//! The direction and points at which two convex pieces meet, if one is a hull or a triangle.

use glam::DVec3;

use crate::mechanics::collision::clip::Feature;
use crate::mechanics::collision::collide::{Found, Placed, Point, Separation};
use crate::mechanics::collision::outline::nearest_on;
use crate::mechanics::collision::outward::outward;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::polytope::{self, Polytope};
use crate::mechanics::shape::hull::Corners;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// A polygon that faces the normal by less than this cosine has no outline to clip by.
pub(super) const EDGE_ON: f64 = 0.05;

/// The radius of a ball or a point.
pub(super) fn ball(piece: &Piece) -> Option<f64> {
    match *piece.solid()? {
        Solid::Sphere { radius } => Some(radius),
        Solid::Point => Some(0.0),
        _ => None,
    }
}

/// The outward normal of `piece` nearest to the centre of `ball`, and that centre's signed distance.
fn away_from(piece: &Piece, ball: &Piece) -> (DVec3, f64) {
    let centre = ball.centre();
    let (corners, front) = match piece {
        Piece::Solid(placed) => return outward(placed, centre),
        Piece::Triangle(corners, front) => (corners, *front),
    };
    // A point rests on the surface itself, so its being a little behind cannot mean that it is on the other side.
    let sunk = ball.solid().filter(|solid| solid.is_point()).map_or(0.0, |point| Scale::of(point.size()).slop());
    match (nearest_on(corners, front, centre), front.dot(centre - corners[0])) {
        ((_, true), height) if height >= -sunk => (front, height),
        ((_, true), height) => (-front, -height),
        ((foot, false), _) => ((centre - foot).normalize_or(front), centre.distance(foot)),
    }
}

/// Their separation along a given normal.
fn along(upper: &Piece, lower: &Piece, normal: DVec3) -> Separation {
    let distance = -upper.top(-normal) - lower.top(normal);
    let found = match (ball(upper), ball(lower)) {
        (Some(radius), _) => Found::Point(upper.centre() - normal * radius),
        (_, Some(radius)) => Found::Point(lower.centre() + normal * (radius + distance)),
        _ => Found::Face,
    };
    Separation { normal, distance, found }
}

pub(super) fn separate(upper: &Piece, lower: &Piece, bias: f64) -> Separation {
    if let Piece::Solid(Placed { solid: Solid::Plane, axes, .. }) = lower {
        return along(upper, lower, axes.y_axis);
    }
    if let Some(radius) = ball(upper) {
        let (normal, distance) = away_from(lower, upper);
        return Separation {
            normal,
            distance: distance - radius,
            found: Found::Point(upper.centre() - normal * radius),
        };
    }
    if let Some(radius) = ball(lower) {
        let (away, distance) = away_from(upper, lower);
        let found = Found::Point(lower.centre() - away * distance);
        return Separation { normal: -away, distance: distance - radius, found };
    }
    let with_upper = |above: &Polytope| {
        lower.with_polytope(|below| polytope::separate(above, below, bias)).unwrap_or_else(|| {
            let (away, distance, nearest) = from_tube(lower, upper, above, bias);
            (-away, distance, nearest.map(|point| point - away * distance))
        })
    };
    let found =
        upper.with_polytope(with_upper).or_else(|| lower.with_polytope(|below| from_tube(upper, lower, below, bias)));
    found.map_or_else(
        || along(upper, lower, DVec3::Y),
        |(normal, distance, nearest)| Separation { normal, distance, found: Found::Features(nearest) },
    )
}

/// The normal toward a capsule or a cylinder, the gap along it, and the tube's nearest point.
fn from_tube(tube: &Piece, other: &Piece, polytope: &Polytope, bias: f64) -> (DVec3, f64, Option<DVec3>) {
    let (normal, gap, deepest) = polytope.best_face(|direction| tube.support(direction, 0.0));
    let is_over =
        |other: &Piece| matches!(other, Piece::Triangle(corners, front) if nearest_on(corners, *front, deepest).1);
    let (Piece::Solid(placed), false) = (tube, is_over(other)) else { return (normal, gap, Some(deepest)) };
    // A shrunken tube stays apart while the true one touches, which is where GJK's direction is well defined.
    let rounding = match *placed.solid {
        Solid::Capsule { radius, .. } => radius,
        _ => 0.01 * tube.thickness().min(other.thickness()),
    };
    let measured = |normal: DVec3| (normal, -tube.top(-normal) - other.top(normal));
    let better = |best: (DVec3, f64), next: (DVec3, f64)| if next.1 > best.1 + 0.01 * bias { next } else { best };
    let (axis, searched) = (placed.axes.y_axis, tube.searched(other, [rounding, 0.0]));
    // GJK's direction is noisy on curved sides, so it comes last, and an exact one that separates as well is kept.
    let directions = [axis, -axis].into_iter().chain(polytope.silhouette(axis)).chain(searched.map(|found| found.0));
    let (normal, gap) = directions.map(measured).fold((normal, gap), better);
    (normal, gap, searched.map(|(_, [point, _])| point - normal * rounding))
}

/// The part of `piece` that is foremost along `toward`, and the normal that its corners run anticlockwise about.
fn feature(piece: &Piece, toward: DVec3) -> (Corners, DVec3) {
    match *piece {
        Piece::Triangle(corners, front) if front.dot(toward) >= 0.0 => (corners.into_iter().collect(), front),
        Piece::Triangle(corners, front) => (corners.into_iter().rev().collect(), -front),
        Piece::Solid(Placed { solid: Solid::Hull(hull), centre, axes, .. }) => {
            let (corners, normal) = hull.face_toward(axes.mul_transpose_vec3(toward));
            (corners.into_iter().map(|corner| centre + axes * corner).collect(), axes * normal)
        }
        Piece::Solid(placed) => {
            let Feature { corners, normal } = Feature::of(&placed, toward);
            (corners.into_iter().collect(), normal)
        }
    }
}

/// Those of a hull's corners that [lead](crate::mechanics::shape::hull::Hull::leading) along `toward`.
fn leading(piece: &Piece, toward: DVec3) -> Corners {
    let Piece::Solid(Placed { solid: Solid::Hull(hull), centre, axes, .. }) = *piece else { return Corners::new() };
    hull.leading(axes.mul_transpose_vec3(toward)).map(|corner| centre + axes * corner).collect()
}

/// Cuts `outline` down to what `polygon` covers, seen along `direction`, and `loose` points likewise.
fn cover(polygon: &[DVec3], direction: DVec3, outline: &mut Corners, loose: &mut Corners) {
    let mut from = polygon[polygon.len() - 1];
    for &to in polygon {
        let inward = direction.cross(to - from);
        // Edges that coincide must not cut each other by rounding.
        let offset = inward.dot(from) - 1e-10 * inward.length_squared();
        let depth = |point: DVec3| inward.dot(point) - offset;
        from = to;
        loose.retain(|point| depth(*point) >= 0.0);
        if outline.iter().all(|corner| depth(*corner) >= 0.0) {
            continue;
        }
        let whole = std::mem::take(outline);
        let mut previous = whole[whole.len() - 1];
        for corner in whole {
            let (before, after) = (depth(previous), depth(corner));
            outline.extend(((before < 0.0) != (after < 0.0)).then(|| previous.lerp(corner, before / (before - after))));
            outline.extend((after >= 0.0).then_some(corner));
            previous = corner;
        }
    }
}

/// Every point at which `upper` faces `lower` across `normal`, on `upper` and in no order. There may be none.
pub(super) fn facing(upper: &Piece, lower: &Piece, normal: DVec3) -> Vec<Point> {
    let (above, below) = (feature(upper, -normal), feature(lower, normal));
    let squareness = |(corners, own): &(Corners, DVec3)| if corners.len() > 2 { own.dot(normal).abs() } else { 0.0 };
    if squareness(&above).max(squareness(&below)) < EDGE_ON {
        return Vec::new();
    }
    let is_lower_flat = squareness(&below) >= squareness(&above) - 1e-9;
    let ((polygon, flat), (mut outline, _), subject, direction) =
        if is_lower_flat { (below, above, upper, normal) } else { (above, below, lower, -normal) };
    let mut loose = leading(subject, -direction);
    cover(&polygon, direction, &mut outline, &mut loose);
    let point = |corner: DVec3| {
        let gap = (corner - polygon[0]).dot(flat) / direction.dot(flat);
        Point { position: if is_lower_flat { corner } else { corner + normal * gap }, gap }
    };
    outline.into_iter().chain(loose).map(point).collect()
}

/// Moves a point across to the foremost line of a tube, if a piece is one. Off that line, rolling would seem to close
/// the gap, and the tube would hop.
pub(super) fn onto_line(upper: &Piece, lower: &Piece, normal: DVec3, point: DVec3) -> DVec3 {
    let step = |piece: &Piece, toward: DVec3| {
        let &[start, end] = &feature(piece, toward).0[..] else { return None };
        Some(start.lerp(end, ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0)) - point)
    };
    let across = || step(lower, normal).map(|step| step.reject_from_normalized(normal));
    point + step(upper, -normal).or_else(across).unwrap_or_default()
}
