//! How deep bodies lie in each other, found from their poses and not from any engine's contacts.

use std::collections::HashSet;

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::math::Pose;
use parry3d_f64::query;
use parry3d_f64::shape::SharedShape;
use stiction::DVec3;

use crate::engine::Snapshot;
use crate::peers::{Description, Kind, Shape};

/// A body, or one part of a compound.
struct Solid {
    body: usize,
    shape: SharedShape,
    pose: Pose,
    bounds: Aabb,
}

fn geometry(shape: &Shape) -> Option<SharedShape> {
    let points = |points: &[[f64; 3]]| points.iter().copied().map(DVec3::from).collect::<Vec<_>>();
    match *shape {
        Shape::Box([x, y, z]) => Some(SharedShape::cuboid(x / 2.0, y / 2.0, z / 2.0)),
        Shape::Sphere(radius) => Some(SharedShape::ball(radius)),
        Shape::Capsule { radius, height } => Some(SharedShape::capsule_y(height / 2.0, radius)),
        Shape::Cylinder { radius, height } => Some(SharedShape::cylinder(height / 2.0, radius)),
        Shape::Hull(ref corners) => SharedShape::convex_hull(&points(corners)),
        Shape::Mesh { ref vertices, ref triangles } => SharedShape::trimesh(points(vertices), triangles.clone()).ok(),
        Shape::Compound(_) => None,
    }
}

fn solids(scene: &Description, last: &Snapshot) -> Vec<Solid> {
    let mut solids = Vec::new();
    for (number, body) in scene.bodies.iter().enumerate() {
        let whole = Pose::from_parts(last[&body.name].position, last[&body.name].rotation);
        for (frame, part) in body.shape.parts() {
            let shape = geometry(part).expect("Stiction has checked the scene's shapes");
            let pose = whole * Pose::from_parts(frame.position, frame.rotation);
            solids.push(Solid { body: number, bounds: shape.compute_aabb(&pose), shape, pose });
        }
    }
    solids
}

/// In metres, among the pairs that collide. It is infinite if a body has fallen below all that is not dynamic.
pub fn deepest(scene: &Description, last: &Snapshot) -> f64 {
    let mut solids = solids(scene, last);
    let is_dynamic = |solid: &Solid| scene.bodies[solid.body].kind == Kind::Dynamic;
    let scenery = solids.iter().filter(|solid| !is_dynamic(solid));
    let floor = scenery.map(|solid| solid.bounds.mins.y).fold(f64::INFINITY, f64::min);
    if solids.iter().any(|solid| solid.bounds.maxs.y < floor) {
        return f64::INFINITY;
    }
    let jointed: HashSet<_> = scene.joints().map(|joint| joint.bodies).collect();
    let collide = |first: &Solid, second: &Solid| {
        let meets = |[one, other]: [usize; 2]| {
            scene.bodies[one].groups() & scene.bodies[other].collides_with() != 0
                && !jointed.contains(&(one, Some(other)))
        };
        let (one, other) = (first.body, second.body);
        one != other && (is_dynamic(first) || is_dynamic(second)) && meets([one, other]) && meets([other, one])
    };
    // Sweep along x, so that each is tried only against those that start before it ends.
    solids.sort_by(|first, second| first.bounds.mins.x.total_cmp(&second.bounds.mins.x));
    let mut deepest = 0.0_f64;
    for (index, first) in solids.iter().enumerate() {
        for second in solids[index + 1..].iter().take_while(|second| second.bounds.mins.x < first.bounds.maxs.x) {
            if first.bounds.intersects(&second.bounds) && collide(first, second) {
                let contact = query::contact(&first.pose, &*first.shape, &second.pose, &*second.shape, 0.0);
                let contact = contact.expect("parry has contacts between convex shapes, and of those with a mesh");
                deepest = deepest.max(contact.map_or(0.0, |contact| -contact.dist));
            }
        }
    }
    deepest
}
