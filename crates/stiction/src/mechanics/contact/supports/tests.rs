use super::*;
use crate::mechanics::collision::collide::Point;

const MASS: f64 = 500.0;

/// The edge of a 1 m cube that lies against a fixed face, and slid on it in the last frame.
fn sliding_edge(ends: [[f64; 3]; 2], normal: DVec3) -> Support {
    let ends = ends.map(|end| Point { position: end.into(), gap: 0.0 });
    let impulse = Impulse { normal: DVec3::X * 40.0, ..Impulse::default() };
    Support {
        patch: Patch::new(normal, &ends.into_iter().collect(), -normal, 1e-4),
        allowances: [0.0; 2].into_iter().collect(),
        grip: Grip { sliding: 0.6, arm: 0.25, ..Grip::default() },
        unloaded: Relative::default(),
        yielding: None,
        give: None,
        answer: Answer { impulse, ..Answer::default() },
    }
}

/// Fixed supports do no work (Carnot). The two edges resist nearly the same turn, the more nearly the less the skew.
#[test]
fn supports_give_no_energy_to_a_cube_that_sits_nearly_square_in_a_corner() {
    let inertia = Symmetric::blocks(MASS, DMat3::IDENTITY * (MASS / 6.0));
    let energy = |velocity: Spatial| velocity.dot(inertia.apply(velocity)) / 2.0;
    for skew in (2..28).map(|halvings| 0.5_f64.powi(halvings)) {
        for spin in DVec3::AXES.into_iter().flat_map(|axis| [0.1 * axis, -0.1 * axis]) {
            let mut supports = [
                sliding_edge([[-0.5, -0.5, 0.5], [0.5, -0.5, 0.5]], DVec3::Y),
                sliding_edge([[-0.5, -0.5, 0.5], [-0.5, 0.5, 0.5 - skew]], DVec3::X),
            ];
            let free = Spatial::new(DVec3::new(-0.5, -0.5, 0.0), spin);
            let carrier =
                Carrier { mobility: inertia.inverse(), free, radius: 0.87, is_still: false, brushing: 0.0, give: 0.0 };
            let (velocity, ..) = carrier.solve(&mut supports, 6);
            assert!(energy(velocity) <= energy(free), "{velocity:?} from a spin of {spin} at a skew of {skew}");
        }
    }
}
