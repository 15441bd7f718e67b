//! The mass of a model's dynamic body, from what its file gives and from its colliders.

use glam::{DMat3, DQuat, DVec3};

use super::collider::{self, Collider, DENSITY};
use super::site::Site;
use crate::error::InputError;
use crate::limits::DYNAMIC_SIZE;
use crate::mechanics::mass::distribution::Bulk;
use crate::scene::mass::{MOMENT_RANGE, ROUNDING};
use crate::scene::{Body, BodyKind, Shape};

/// Metres and kilograms, for a body whose file tells nothing of its size or its mass.
const USUAL_RADIUS: f64 = 0.05;
const USUAL_MASS: f64 = 1.0;

/// In the body's axes.
#[derive(Clone, Copy, Default)]
pub(super) struct Given {
    pub mass: Option<f64>,
    pub centre: Option<DVec3>,
    /// The principal moments, and the turn from their axes.
    pub moments: Option<(DVec3, DQuat)>,
}

/// The nearest to these that a body can have, whose `uniform` solid would have those.
fn possible(moments: DVec3, uniform: DVec3) -> DVec3 {
    let range = [2.0 * uniform.min_element() * MOMENT_RANGE[0], uniform.max_element() * MOMENT_RANGE[1] / 2.0];
    let moments = moments.max(DVec3::splat(range[0])).min(DVec3::splat(range[1]));
    let (most, sum) = (moments.max_element(), moments.element_sum());
    let lack = if 2.0 * most > sum * (1.0 + ROUNDING / 2.0) { most - sum / 2.0 } else { 0.0 };
    moments.map(|moment| if moment < most { moment + lack } else { moment })
}

/// With all of its mass, centre and inertia set. With no `colliders` it is a ball of the same inertia, which meets nothing.
pub(super) fn dynamic_body(
    colliders: &[Collider],
    given: Given,
    item: &str,
    site: &mut Site<'_>,
) -> Result<Body, InputError> {
    let (mut body, bulk) = if colliders.is_empty() {
        let mass = given.mass.unwrap_or(USUAL_MASS);
        let radius = given.moments.map_or(USUAL_RADIUS, |(moments, _)| (moments.element_sum() / (1.2 * mass)).sqrt());
        let radius = radius.max(100.0 * DYNAMIC_SIZE.start()).min(1.0);
        (collider::ghost(Shape::Sphere(radius), BodyKind::Dynamic).mass(mass), None)
    } else {
        collider::body(colliders, BodyKind::Dynamic, true, site)?
    };
    (body.mass, body.centre_of_mass) = (given.mass.or(body.mass), given.centre);
    let solid = body.solid.clone();
    let own = Bulk { volume: solid.volume(), centre: solid.centre(), moments: solid.moments(), axes: solid.axes() };
    // Rounding must not move the centre of a plain shape, which would make a compound of it.
    let bulk = bulk
        .filter(|bulk| bulk.centre.distance(own.centre) > 1e-12 || (bulk.volume / own.volume - 1.0).abs() > 1e-12)
        .unwrap_or(own);
    let body = body.with_bulk(bulk, DENSITY);
    let Some((moments, axes)) = given.moments else { return Ok(body) };
    let taken = possible(moments, own.moments * body.mass.unwrap_or(USUAL_MASS));
    if taken != moments {
        let [given, taken] = [moments, taken].map(|moments| moments.as_vec3().to_array());
        site.warn(format_args!("{item}: no such body has the moments of inertia {given:?}, so it takes {taken:?}"));
    }
    let axes = DMat3::from_quat(axes);
    let tensor = axes * DMat3::from_diagonal(taken) * axes.transpose();
    Ok(body.inertia_tensor(tensor.diagonal(), [tensor.x_axis.y, tensor.x_axis.z, tensor.y_axis.z]))
}
