//! How deep bodies lie in each other, found from their poses with no engine's help.

use stiction::DVec3;

use crate::engine::Snapshot;
use crate::peers::{Description, Kind, Shape};

struct Solid {
    shape: Shape,
    is_dynamic: bool,
    centre: DVec3,
    axes: [DVec3; 3],
    /// Half the edges of the box around it, along the world's axes.
    bounds: DVec3,
}

impl Solid {
    /// How far it extends from its centre along a unit direction.
    fn reach(&self, direction: DVec3) -> f64 {
        match self.shape {
            Shape::Box(edges) => self.local(direction).abs().dot(edges.into()) / 2.0,
            Shape::Sphere(radius) => radius,
        }
    }

    fn local(&self, vector: DVec3) -> DVec3 {
        self.axes.map(|axis| axis.dot(vector)).into()
    }

    /// From its surface to a point, and negative inside.
    fn distance(&self, point: DVec3) -> f64 {
        match self.shape {
            Shape::Box(edges) => {
                let beyond = self.local(point - self.centre).abs() - DVec3::from(edges) / 2.0;
                beyond.max(DVec3::ZERO).length() + beyond.max_element().min(0.0)
            }
            Shape::Sphere(radius) => point.distance(self.centre) - radius,
        }
    }

    /// The shortest move that parts the two, and negative if they are apart.
    fn overlap(&self, other: &Self) -> f64 {
        match (self.shape, other.shape) {
            (Shape::Sphere(radius), _) => radius - other.distance(self.centre),
            (_, Shape::Sphere(radius)) => radius - self.distance(other.centre),
            // For two boxes, that move is along a face's normal or across an edge of each.
            _ => {
                let across = self.axes.into_iter().flat_map(|first| other.axes.map(|second| first.cross(second)));
                let directions = self.axes.into_iter().chain(other.axes).chain(across).filter_map(DVec3::try_normalize);
                let apart = other.centre - self.centre;
                let depth = |direction| self.reach(direction) + other.reach(direction) - apart.dot(direction).abs();
                directions.map(depth).fold(f64::INFINITY, f64::min)
            }
        }
    }
}

/// In metres. Fixed bodies may overlap each other freely.
pub fn deepest(scene: &Description, last: &Snapshot) -> f64 {
    let solids = scene.bodies.iter().map(|body| {
        let (state, is_dynamic) = (&last[&body.name], body.kind == Kind::Dynamic);
        let axes = DVec3::AXES.map(|axis| state.rotation * axis);
        let solid = Solid { shape: body.shape, is_dynamic, centre: state.position, axes, bounds: DVec3::ZERO };
        Solid { bounds: DVec3::AXES.map(|axis| solid.reach(axis)).into(), ..solid }
    });
    // Sweep along x, so that each is tried only against those that start before it ends.
    let start = |solid: &Solid| solid.centre.x - solid.bounds.x;
    let mut solids: Vec<Solid> = solids.collect();
    solids.sort_by(|first, second| start(first).total_cmp(&start(second)));
    let mut deepest = 0.0_f64;
    for (index, first) in solids.iter().enumerate() {
        for second in solids[index + 1..].iter().take_while(|second| start(second) < first.centre.x + first.bounds.x) {
            let are_near = (second.centre - first.centre).abs().cmplt(first.bounds + second.bounds).all();
            if are_near && (first.is_dynamic || second.is_dynamic) {
                deepest = deepest.max(first.overlap(second));
            }
        }
    }
    deepest
}
