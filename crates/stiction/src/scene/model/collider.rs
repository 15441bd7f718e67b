//! A model's colliders, and the one shape that a body gets from them.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};
use parking_lot::Mutex;

use super::site::Site;
use crate::error::InputError;
use crate::limits::{DYNAMIC_SIZE, MAX_PARTS};
use crate::mechanics::mass::distribution::{Bulk, Lump};
use crate::mechanics::shape::compound::Finish;
use crate::mechanics::shape::solid::Solid;
use crate::scene::look::Place;
use crate::scene::shape::formats::Soup;
use crate::scene::shape::split::{Clouds, solid_hull};
use crate::scene::shape::{Compound, Mesh, Part, Shape, tessellate};
use crate::scene::{Body, BodyKind};

/// kg/m³, for a body that gives no mass.
pub(super) const DENSITY: f64 = 1000.0;

/// Metres, for a plane that has an edge along one axis alone, or two sides.
const WIDEST_PLANE: f64 = 1e4;

/// The depth of a plane that must be a solid, as a share of its width.
const SLAB: f64 = 0.004;

/// About its origin, with tubes along y. `radii` are those of the bottom and the top.
#[derive(Clone)]
pub(super) enum Form {
    Cuboid(DVec3),
    Sphere(f64),
    Capsule {
        height: f64,
        radii: [f64; 2],
    },
    Cylinder {
        height: f64,
        radii: [f64; 2],
    },
    /// Its lengths along x and z, unless it is endless.
    Plane {
        sizes: [Option<f64>; 2],
        has_two_sides: bool,
    },
    Triangles {
        faces: Arc<Faces>,
        is_hull: bool,
    },
}

/// A mesh, and what has been made of it.
pub(super) struct Faces {
    pub soup: Soup,
    clouds: Mutex<Option<Clouds>>,
    made: Mutex<HashMap<(Use, [u32; 9]), Made>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Surface,
    Hull,
    Parts,
}

/// A shape, with the bulk of what it stands for if that is not its own.
type Made = (Shape, Option<Bulk>);

#[derive(Clone)]
pub(super) struct Collider {
    /// What warnings and errors call it.
    pub item: String,
    pub form: Form,
    /// To its body's axes.
    pub transform: DAffine3,
    pub finish: Finish,
}

impl Faces {
    pub fn new(soup: Soup) -> Arc<Self> {
        Arc::new(Self { soup, clouds: Mutex::default(), made: Mutex::default() })
    }

    fn made(&self, purpose: Use, transform: DAffine3, item: &str, site: &mut Site<'_>) -> Result<Made, InputError> {
        // A scale that has been through a rotation differs in its last bits.
        let size = transform.matrix3.to_cols_array().into_iter().fold(0.0, |most: f64, part| most.max(part.abs()));
        let key = (purpose, transform.matrix3.to_cols_array().map(|part| ((part + 2.0 * size) as f32).to_bits()));
        let is_shared = transform.translation == DVec3::ZERO;
        if let Some(made) = self.made.lock().get(&key).filter(|_| is_shared) {
            return Ok(made.clone());
        }
        site.allowance.spend_triangles(self.soup.triangles.len())?;
        let points = || self.soup.vertices.iter().map(|vertex| transform.transform_point3(*vertex));
        let made = match purpose {
            Use::Hull => (solid_hull(&points().collect::<Vec<_>>(), None)?.into(), None),
            Use::Surface => {
                let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
                (
                    Mesh::checked(
                        points(),
                        self.soup.triangles.iter().map(|triangle| order.map(|corner| triangle[corner])),
                    )?
                    .into(),
                    None,
                )
            }
            Use::Parts => {
                let announce = || {
                    (site.progress)(&format!("splitting the mesh of {item} into convex parts"));
                    site.allowance.spend_split()
                };
                let mut known = self.clouds.lock();
                let clouds = known.clone().map_or_else(|| self.soup.clouds(announce), Ok)?;
                let split = self.soup.split(known.insert(clouds), transform)?;
                (Shape::of(&Solid::Compound(split.parts)), split.bulk)
            }
        };
        self.made.lock().extend(is_shared.then(|| (key, made.clone())));
        Ok(made)
    }
}

impl Form {
    /// Its surface.
    pub fn triangles(&self) -> tessellate::Triangles {
        match *self {
            Self::Cuboid(edges) => tessellate::cuboid(edges),
            Self::Sphere(radius) => tessellate::capsule(0.0, [radius; 2]),
            Self::Capsule { height, radii } => tessellate::capsule(height, radii),
            Self::Cylinder { height, radii } => tessellate::cylinder(height, radii),
            Self::Plane { sizes, .. } => {
                let [x, z] = sizes.map(|size| size.unwrap_or(WIDEST_PLANE) / 2.0);
                tessellate::rectangle(DVec3::ZERO, DVec3::Z * z, DVec3::X * x).into()
            }
            Self::Triangles { ref faces, .. } => faces.soup.corners().collect(),
        }
    }

    /// The shape that it is exactly, at this `scale`.
    fn scaled(&self, scale: DVec3) -> Option<Shape> {
        let is_near = |one: f64, other: f64| (one - other).abs() <= 1e-4 * one.max(other);
        let (is_round, is_even) = (is_near(scale.x, scale.z), is_near(scale.min_element(), scale.max_element()));
        let least = *DYNAMIC_SIZE.start();
        let sized = |radius: f64| if radius < 0.0 { radius } else { (radius * scale.x).max(least) };
        Some(match *self {
            Self::Cuboid(edges) => Shape::Cuboid((edges * scale).max(DVec3::splat(least))),
            Self::Sphere(radius) if is_even => Shape::Sphere(sized(radius)),
            Self::Capsule { height, radii: [bottom, top] } if is_even && is_near(bottom, top) => match height * scale.y
            {
                height if height < least => Shape::Sphere(sized(bottom)),
                height => Shape::Capsule { radius: sized(bottom), height },
            },
            Self::Cylinder { height, radii: [bottom, top] } if is_round && is_near(bottom, top) => {
                Shape::Cylinder { radius: sized(bottom), height: (height * scale.y).max(least) }
            }
            _ => return None,
        })
    }
}

impl Collider {
    /// Its shape and that shape's place. Only one that `may_be_surface` can be a mesh or a plane, and those lie at the origin if they can.
    fn made(&self, may_be_surface: bool, site: &mut Site<'_>) -> Result<(Made, Place), InputError> {
        let place = Place::of(self.transform);
        let rigid = Place { scale: DVec3::ONE, ..place };
        if let Some(shape) = self.form.scaled(place.scale.abs()).filter(|_| place.is(self.transform)) {
            return Ok(((shape, None), rigid));
        }
        let purpose = match self.form {
            Form::Plane { sizes: [None, None], has_two_sides: false }
                if may_be_surface && place.rotation.is_near_identity() && place.position == DVec3::ZERO =>
            {
                return Ok(((Shape::Plane, None), rigid));
            }
            Form::Plane { .. } | Form::Triangles { is_hull: false, .. } if may_be_surface => Use::Surface,
            // What lies behind a plane is inside it.
            Form::Plane { sizes, has_two_sides: false } => {
                let [x, z] = sizes.map(|size| size.unwrap_or(WIDEST_PLANE));
                let depth = x.max(z) * SLAB;
                let transform = self.transform * DAffine3::from_translation(DVec3::Y * -depth / 2.0);
                return Self { form: Form::Cuboid(DVec3::new(x, depth, z)), transform, ..self.clone() }
                    .made(false, site);
            }
            Form::Triangles { is_hull: false, .. } => Use::Parts,
            _ => Use::Hull,
        };
        let faces = match &self.form {
            Form::Triangles { faces, .. } => faces.clone(),
            form => {
                let mut soup = Soup::default();
                soup.extend(form.triangles().into_iter(), DAffine3::IDENTITY)?;
                Faces::new(soup)
            }
        };
        let (place, stretch) = match purpose {
            Use::Surface if !Place::ORIGIN.is(rigid.transform()) => (Place::ORIGIN, self.transform),
            _ => (rigid, DAffine3::from_mat3(DMat3::from_quat(rigid.rotation).transpose() * self.transform.matrix3)),
        };
        Ok((faces.made(purpose, stretch, &self.item, site)?, place))
    }

    /// Whether a scale has left it with no size.
    pub fn is_void(&self) -> bool {
        self.transform.matrix3 == DMat3::ZERO
    }
}

/// A body that meets nothing.
pub(super) fn ghost(shape: Shape, kind: BodyKind) -> Body {
    Body::shaped(shape).kind(kind).groups(0).collides_with(0)
}

/// The body that one or more `colliders` make, and its bulk. One that `needs_inside` is never a mesh.
pub(super) fn body(
    colliders: &[Collider],
    kind: BodyKind,
    needs_inside: bool,
    site: &mut Site<'_>,
) -> Result<(Body, Option<Bulk>), InputError> {
    let may_be_surface = kind != BodyKind::Dynamic && !needs_inside && colliders.len() == 1;
    let (mut parts, mut lumps) = (Vec::new(), Vec::new());
    for collider in colliders {
        let ((shape, bulk), Place { position, rotation, .. }) =
            collider.made(may_be_surface, site).map_err(|error| error.in_item(&collider.item, &[]))?;
        let solid = shape.checked().map_err(|error| error.in_item(&collider.item, &[]))?;
        if matches!(solid, Solid::Mesh(_) | Solid::Plane) {
            return Ok((finished(shape, kind, &collider.finish), None));
        }
        let own = bulk.unwrap_or(Bulk {
            volume: solid.volume(),
            centre: solid.centre(),
            moments: solid.moments(),
            axes: solid.axes(),
        });
        lumps.push(Lump::of(Bulk { centre: position + rotation * own.centre, axes: rotation * own.axes, ..own }));
        let pieces =
            if let Shape::Compound(split) = &shape { split.parts().map(|part| part.0).collect() } else { vec![shape] };
        parts.extend(pieces.into_iter().map(|piece| (piece, position, rotation, &collider.finish)));
        if parts.len() > MAX_PARTS {
            return Err(InputError::new(format!("takes its body past the limit of {MAX_PARTS} convex parts"))
                .in_item(&collider.item, &[]));
        }
    }
    let (bulk, first) =
        (Some(Bulk::of(&lumps)), colliders.first().map(|first| first.finish.clone()).unwrap_or_default());
    if let [(shape, position, rotation, _)] = &parts[..]
        && position.length() < 1e-9
        && rotation.abs_diff_eq(DQuat::IDENTITY, 1e-7)
    {
        return Ok((finished(shape.clone(), kind, &first), bulk));
    }
    let shared = if colliders.iter().all(|collider| collider.finish == first) { first } else { Finish::default() };
    let part = |(shape, position, rotation, finish): (Shape, DVec3, DQuat, &Finish)| {
        Part::new(shape).at(position).rotation(rotation).finished(if *finish == shared {
            Finish::default()
        } else {
            finish.clone()
        })
    };
    Ok((finished(Compound::checked(parts.into_iter().map(part))?.into(), kind, &shared), bulk))
}

fn finished(shape: Shape, kind: BodyKind, finish: &Finish) -> Body {
    let body = Body::shaped(shape).kind(kind);
    let (groups, collides_with) =
        (finish.groups.unwrap_or(body.groups), finish.collides_with.unwrap_or(body.collides_with));
    Body { material: finish.material.clone(), groups, collides_with, ..body }
}
