//! Shapes as triangles, for drawing and for the hulls that stand for stretched ones.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DAffine3, DVec2, DVec3};

use super::Shape;

/// Segments round an axis, and from an equator to a pole.
const AROUND: u32 = 32;
const UPWARD: u32 = 8;

/// Anticlockwise from outside.
pub(crate) type Triangles = Vec<[DVec3; 3]>;

/// The surface that a `profile` of radii and rising heights sweeps about y.
fn lathe(profile: &[DVec2]) -> Triangles {
    let point = |ring: DVec2, step: u32| {
        let (sine, cosine) = (TAU * f64::from(step % AROUND) / f64::from(AROUND)).sin_cos();
        DVec3::new(ring.x * cosine, ring.y, -ring.x * sine) + 0.0
    };
    let quad = |rings: &[DVec2], step: u32| {
        let [low, high] = [rings[0], rings[1]].map(|ring| [point(ring, step), point(ring, step + 1)]);
        [[low[0], low[1], high[1]], [low[0], high[1], high[0]]]
    };
    let all = profile.windows(2).flat_map(|rings| (0..AROUND).flat_map(move |step| quad(rings, step)));
    all.filter(|[first, second, third]| first != second && second != third && third != first).collect()
}

/// The `radii` are those of the bottom and the top.
pub(crate) fn cylinder(height: f64, [bottom, top]: [f64; 2]) -> Triangles {
    lathe(
        &[[0.0, -height], [bottom, -height], [top, height], [0.0, height]]
            .map(|[radius, y]| DVec2::new(radius, y / 2.0)),
    )
}

/// `height` is between the centres of its ends.
pub(crate) fn capsule(height: f64, [bottom, top]: [f64; 2]) -> Triangles {
    // The side touches both balls at this latitude.
    let seam = if bottom == top { 0.0 } else { ((bottom - top) / height).clamp(-1.0, 1.0).asin() };
    let arc = |radius: f64, centre: f64, [from, to]: [f64; 2]| {
        (0..=UPWARD).map(move |step| {
            let (sine, cosine) = (from + (to - from) * f64::from(step) / f64::from(UPWARD)).sin_cos();
            DVec2::new(if cosine < 1e-9 { 0.0 } else { radius * cosine }, centre + radius * sine)
        })
    };
    lathe(
        &arc(bottom, -height / 2.0, [-FRAC_PI_2, seam])
            .chain(arc(top, height / 2.0, [seam, FRAC_PI_2]))
            .collect::<Vec<_>>(),
    )
}

/// The rectangle about `centre` that reaches `across` and `along`, and faces their cross product.
pub(crate) fn rectangle(centre: DVec3, across: DVec3, along: DVec3) -> [[DVec3; 3]; 2] {
    let corner = |first: f64, second: f64| centre + across * first + along * second;
    [
        [corner(-1.0, -1.0), corner(1.0, -1.0), corner(1.0, 1.0)],
        [corner(-1.0, -1.0), corner(1.0, 1.0), corner(-1.0, 1.0)],
    ]
}

pub(crate) fn cuboid(edges: DVec3) -> Triangles {
    let reach = |axis: usize| DVec3::AXES[axis % 3] * edges / 2.0;
    let faces = (0..3).flat_map(|axis| {
        [1.0, -1.0].map(|side| rectangle(reach(axis) * side, reach(axis + 1) * side, reach(axis + 2)))
    });
    faces.flatten().collect()
}

/// A plane reaches `horizon` from its origin, and a point has no triangles.
pub(crate) fn shape(shape: &Shape, horizon: f64) -> Triangles {
    let indexed = |vertices: &[DVec3], triangles: &[[u32; 3]]| {
        triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])).collect()
    };
    match *shape {
        Shape::Cuboid(edges) => cuboid(edges),
        Shape::Sphere(radius) => capsule(0.0, [radius; 2]),
        Shape::Capsule { radius, height } => capsule(height, [radius; 2]),
        Shape::Cylinder { radius, height } => cylinder(height, [radius; 2]),
        Shape::Plane => rectangle(DVec3::ZERO, DVec3::Z * horizon, DVec3::X * horizon).into(),
        Shape::Point => Vec::new(),
        Shape::Hull(ref hull) => indexed(hull.vertices(), hull.triangles()),
        Shape::Mesh(ref mesh) => indexed(mesh.vertices(), mesh.triangles()),
        Shape::HeightField(ref field) => indexed(field.vertices(), field.triangles()),
        Shape::Compound(ref compound) => {
            let placed = compound.parts().flat_map(|(part, position, rotation)| {
                let place = DAffine3::from_rotation_translation(rotation, position);
                self::shape(&part, horizon)
                    .into_iter()
                    .map(move |corners| corners.map(|corner| place.transform_point3(corner)))
            });
            placed.collect()
        }
    }
}
