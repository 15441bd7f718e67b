//! Rolling ground, as a mesh of triangles.

use super::layout::MAIN;
use crate::limits::MAX_TRIANGLES;
use crate::scene::Body;

/// From the middle to an edge. A cell has two triangles.
const MOST_CELLS: usize = (MAX_TRIANGLES / 2).isqrt() / 2;

/// Ground within `height` of y = 0, which goes `reach` metres each way in `cells` cells, or as many as a mesh can have.
pub(super) fn hills(reach: f64, cells: usize, height: f64) -> Body {
    let cells = cells.min(MOST_CELLS);
    let (side, width) = (2 * cells as u32 + 1, reach / cells as f64);
    let vertices = (0..side * side).map(|number| {
        let [x, z] = [number % side, number / side].map(|place| f64::from(place) - cells as f64);
        [width * x, height * wave(x / 12.5) * wave(z / 18.0 + 0.25), width * z]
    });
    let corners = (0..side - 1).flat_map(|row| (0..side - 1).map(move |column| row * side + column));
    let triangles = corners.flat_map(|at| [[at, at + side, at + side + 1], [at, at + side + 1, at + 1]]);
    Body::mesh(vertices, triangles).name("hills").material(MAIN)
}

/// Close to the sine of this many turns. It is made of parabolas, which every platform rounds alike.
fn wave(turns: f64) -> f64 {
    let phase = turns - turns.round();
    8.0 * phase * (1.0 - 2.0 * phase.abs())
}
