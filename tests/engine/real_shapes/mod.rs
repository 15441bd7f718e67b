//! Points, hulls, compounds, meshes and height fields.

mod compounds;
mod corners;
mod files;
mod hulls;
mod meshes;
mod points;
mod queries;
mod refusals;
mod saving;

use rand::Rng;
use rand::rngs::StdRng;
use stiction::{Body, DQuat, DVec3, Hull, Part, Scene, SceneFile, Shape};

/// Of a box about the origin.
fn corners(edges: impl Into<DVec3>) -> Vec<DVec3> {
    let half = edges.into() / 2.0;
    (0..8).map(|bits| half * DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { -1.0 } else { 1.0 }))).collect()
}

fn brick(edges: impl Into<DVec3>) -> Shape {
    Hull::new(corners(edges)).unwrap().into()
}

fn cuboid(edges: impl Into<DVec3>) -> Part {
    Part::new(Shape::Cuboid(edges.into()))
}

/// 1.2 m by 0.8 m and 0.5 m high, with its origin on the floor.
fn table() -> Body {
    let leg = |(x, z)| cuboid([0.06, 0.45, 0.06]).at([x, 0.225, z]);
    let legs = [(-0.5, -0.3), (-0.5, 0.3), (0.5, -0.3), (0.5, 0.3)].map(leg);
    Body::compound(legs.into_iter().chain([cuboid([1.2, 0.05, 0.8]).at([0.0, 0.475, 0.0])])).name("table")
}

/// A square of `cells` by `cells` about the origin, with the height that `height` gives for x and z.
fn field(width: f64, cells: u32, height: impl Fn(f64, f64) -> f64 + Copy) -> Body {
    let steps = move || (0..=cells).map(move |step| (f64::from(step) / f64::from(cells) - 0.5) * width);
    Body::height_field([width; 2], steps().map(|z| steps().map(move |x| height(x, z)))).name("ground")
}

/// The surface of a convex solid.
fn shell(points: Vec<DVec3>) -> Body {
    let hull = Hull::new(points).unwrap();
    Body::mesh(hull.vertices().to_vec(), hull.triangles().to_vec())
}

fn within_cube(random: &mut StdRng) -> DVec3 {
    DVec3::from([(); 3].map(|()| random.random_range(-1.0..1.0)))
}

fn any_rotation(random: &mut StdRng) -> DQuat {
    DQuat::from_scaled_axis(3.0 * within_cube(random))
}

fn scene(text: &str, settings: &[(&str, &str)]) -> Scene {
    let mut file = SceneFile::parse("scene", text).unwrap();
    settings.iter().for_each(|(key, value)| file.set(key, value).unwrap());
    file.scene().unwrap()
}
