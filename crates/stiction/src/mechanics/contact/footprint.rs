//! Where a contact's load lies within the area that two bodies share, and so how near they are to tipping.

use glam::{DMat3, DVec3};

use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::exact;
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::spatial::{Spatial, invert};
use crate::mechanics::tolerance::Scale;

/// The sine within which a cylinder lies on its side.
const ON_ITS_SIDE: f64 = 0.01;

pub(crate) struct Footprint {
    /// From the first body's centre.
    pub centre_of_pressure: DVec3,
    /// From there to the nearest edge of the area. There is none where a body is round, or the area is not in one plane.
    pub margin: Option<f64>,
    /// From there to the middle of the faces that meet, whether they touch all over or have tipped apart.
    pub inward: DVec3,
    /// Those of the pieces that touch, each with its share of the load.
    pub coats: Vec<([u16; 2], f64)>,
}

impl Footprint {
    /// For a normal `load` on the first body, which is centred on the origin.
    pub fn of((pair, masks): ([&Placed; 2], [Masks; 2]), load: Spatial, scale: Scale) -> Option<Self> {
        let (normal, manifolds) =
            (load.linear.try_normalize()?, exact::as_they_lie((pair, masks), DVec3::ZERO, scale.size / 4.0, scale));
        let nearest = manifolds.iter().map(|manifold| manifold.deepest().gap).reduce(f64::min)?.max(0.0);
        let (mut corners, mut is_flat, mut springs) = (Vec::new(), true, Vec::new());
        for manifold in &manifolds {
            let count = corners.len();
            let touching = manifold.points.iter().filter(|point| point.gap <= nearest + scale.slop());
            corners.extend(touching.map(|point| point.position));
            let stiffness = corner_area(&corners[count..], scale.margin());
            springs.extend(corners[count..].iter().map(|corner| (manifold.coats, *corner, stiffness)));
            is_flat &= corners.len() == count || manifolds.len() == 1 || manifold.normal.dot(normal) > 0.99;
        }
        // The load has no moment about its line of action, which passes nearest to the centre at `N × M / |N|²`.
        let height = corners.iter().map(|corner| corner.dot(normal)).sum::<f64>() / corners.len() as f64;
        let centre_of_pressure = load.linear.cross(load.angular) / load.linear.length_squared() + normal * height;
        let can_tip = is_flat && !is_round(pair, normal, DVec3::ZERO);
        let faces = || manifolds.iter().flat_map(|manifold| &manifold.points);
        let inward = faces().map(|point| point.position).sum::<DVec3>() / faces().count() as f64 - centre_of_pressure;
        Some(Self {
            centre_of_pressure,
            margin: can_tip.then(|| margin(&corners, centre_of_pressure, normal, scale)),
            inward,
            coats: shares(&springs, centre_of_pressure, scale),
        })
    }
}

/// Each corner's share of the area within an `outline`. A line or a point counts as having this `width`.
pub(crate) fn corner_area(outline: &[DVec3], width: f64) -> f64 {
    let edges = || outline.iter().zip(outline.iter().cycle().skip(1));
    let area = edges().map(|(from, to)| from.cross(*to)).sum::<DVec3>().length() / 2.0;
    let length = edges().map(|(from, to)| from.distance(*to)).sum::<f64>() / 2.0;
    (area + width * (length + width)) / outline.len() as f64
}

/// How `springs`, each with its coats, place and stiffness, share a load at `centre`. The pressure is linear across them.
fn shares(springs: &[([u16; 2], DVec3, f64)], centre: DVec3, scale: Scale) -> Vec<([u16; 2], f64)> {
    let whole: f64 = springs.iter().map(|spring| spring.2).sum();
    let middle: DVec3 = springs.iter().map(|(_, place, stiffness)| *place * (stiffness / whole)).sum();
    let outer = |arm: DVec3| DMat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z);
    let spread: DMat3 = springs.iter().map(|(_, place, stiffness)| outer(*place - middle) * (stiffness / whole)).sum();
    let slope = invert(&(spread + DMat3::IDENTITY * scale.margin().powi(2))) * (centre - middle);
    let press =
        |&(coats, place, stiffness): &(_, DVec3, f64)| (coats, stiffness * (1.0 + slope.dot(place - middle)).max(0.0));
    let load: f64 = springs.iter().map(|spring| press(spring).1).sum();
    springs.iter().map(press).map(|(coats, press)| (coats, press / load)).collect()
}

/// How far `point` lies inside the convex hull of `corners`, as seen along `normal`.
fn margin(corners: &[DVec3], point: DVec3, normal: DVec3, scale: Scale) -> f64 {
    let pairs = corners.iter().flat_map(|from| corners.iter().map(move |to| (*from, *to)));
    let inward = pairs.filter_map(|(from, to)| normal.cross(to - from).try_normalize());
    // No direction leads out sooner than that across the nearest edge.
    let depth = |way: DVec3| corners.iter().map(|corner| (point - *corner).dot(way)).fold(0.0, f64::max);
    inward.map(depth).reduce(f64::min).filter(|margin| *margin > scale.slop()).unwrap_or(0.0)
}

/// Whether two that touch along `normal`, which points at the first, roll as they turn on each other with this `spin`.
pub(crate) fn is_round([own, other]: [&Placed; 2], normal: DVec3, spin: DVec3) -> bool {
    rolls(own, -normal, spin) || rolls(other, normal, spin)
}

/// For the side of a solid that faces `toward` another.
fn rolls(placed: &Placed, toward: DVec3, spin: DVec3) -> bool {
    let local = || [toward, spin].map(|vector| placed.axes.mul_transpose_vec3(vector));
    match placed.solid {
        Solid::Sphere { .. } | Solid::Capsule { .. } => true,
        // On its rim it tips about the rim's tangent, and rolls about anything else.
        Solid::Cylinder { .. } => {
            let [toward, spin] = local();
            let tangent = DVec3::Y.cross(toward).try_normalize().unwrap_or(spin.with_y(0.0).normalize_or_zero());
            toward.y.abs() < ON_ITS_SIDE || spin.dot(tangent).powi(2) < spin.length_squared() / 2.0
        }
        Solid::Compound(compound) if compound.has_round_part => {
            let [toward, spin] = local();
            let tops = compound.placed().map(|part| (part.top(toward), part));
            tops.max_by(|left, right| left.0.total_cmp(&right.0)).is_some_and(|(_, part)| rolls(&part, toward, spin))
        }
        _ => false,
    }
}
