//! Shapes in JSON.

use serde::{Deserialize, Serialize};
use stiction::{Compound, DVec3, HeightField, Hull, Mesh, Part, Shape};

use crate::Error;
use crate::json::RotationForm;

/// A shape as a scene writes it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ShapeForm {
    Box(DVec3),
    Sphere(f64),
    Capsule { radius: f64, height: f64 },
    Cylinder { radius: f64, height: f64 },
    Plane,
    Point,
    Hull(Vec<DVec3>),
    Compound(Vec<PartForm>),
    Mesh { vertices: Vec<DVec3>, triangles: Vec<[u32; 3]> },
    HeightField { size: [f64; 2], heights: Vec<Vec<f64>> },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PartForm {
    shape: ShapeForm,
    #[serde(default)]
    position: DVec3,
    rotation: Option<RotationForm>,
}

impl ShapeForm {
    pub fn of(shape: &Shape) -> Option<Self> {
        Some(match *shape {
            Shape::Cuboid(edges) => Self::Box(edges),
            Shape::Sphere(radius) => Self::Sphere(radius),
            Shape::Capsule { radius, height } => Self::Capsule { radius, height },
            Shape::Cylinder { radius, height } => Self::Cylinder { radius, height },
            Shape::Plane => Self::Plane,
            Shape::Point => Self::Point,
            Shape::Hull(ref hull) => Self::Hull(hull.vertices().to_vec()),
            Shape::Compound(ref compound) => {
                let parts = compound.parts().map(|(shape, position, rotation)| {
                    let rotation = Some(RotationForm::Quaternion(rotation.to_array()));
                    Some(PartForm { shape: Self::of(&shape)?, position, rotation })
                });
                Self::Compound(parts.collect::<Option<_>>()?)
            }
            Shape::Mesh(ref mesh) => {
                Self::Mesh { vertices: mesh.vertices().to_vec(), triangles: mesh.triangles().to_vec() }
            }
            Shape::HeightField(ref field) => {
                let rows =
                    field.vertices().chunks(field.columns()).map(|row| row.iter().map(|point| point.y).collect());
                Self::HeightField { size: field.size(), heights: rows.collect() }
            }
            _ => return None,
        })
    }

    pub fn shape(self) -> Result<Shape, Error> {
        Ok(match self {
            Self::Box(edges) => Shape::Cuboid(edges),
            Self::Sphere(radius) => Shape::Sphere(radius),
            Self::Capsule { radius, height } => Shape::Capsule { radius, height },
            Self::Cylinder { radius, height } => Shape::Cylinder { radius, height },
            Self::Plane => Shape::Plane,
            Self::Point => Shape::Point,
            Self::Hull(points) => Shape::Hull(Hull::new(points)?),
            Self::Compound(parts) => {
                let parts: Result<Vec<Part>, Error> = parts.into_iter().map(PartForm::part).collect();
                Shape::Compound(Compound::new(parts?)?)
            }
            Self::Mesh { vertices, triangles } => Shape::Mesh(Mesh::new(vertices, triangles)?),
            Self::HeightField { size, heights } => Shape::HeightField(HeightField::new(size, heights)?),
        })
    }
}

impl PartForm {
    fn part(self) -> Result<Part, Error> {
        let rotation = self.rotation.map(RotationForm::rotation).transpose()?.unwrap_or_default();
        Ok(Part::new(self.shape.shape()?).at(self.position).rotation(rotation))
    }
}

/// The triangles of each hull in a shape, and of a height field, which their forms leave out.
pub(crate) fn surfaces(shape: &Shape) -> Vec<Vec<[u32; 3]>> {
    match shape {
        Shape::Hull(hull) => vec![hull.triangles().to_vec()],
        Shape::HeightField(field) => vec![field.triangles().to_vec()],
        Shape::Compound(compound) => compound.parts().flat_map(|(part, ..)| surfaces(&part)).collect(),
        _ => Vec::new(),
    }
}
