//! The tables of the two physics extensions.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Asset;
use super::container::{Container, invalid, items};
use super::joints::JointKind;
use super::tree::descendants;
use crate::error::InputError;
use crate::mechanics::contact::surface::Combine;
use crate::scene::Material;
use crate::scene::model::collider::{Faces, Form};
use crate::scene::model::reading::Reading;
use crate::scene::shape::formats::Soup;

const BODIES: &str = "KHR_physics_rigid_bodies";
const SHAPES: &str = "KHR_implicit_shapes";

/// Extensions that bear on no body and no mesh.
const DECORATIVE: [&str; 5] = ["KHR_materials_", "KHR_texture_", "KHR_lights_", "KHR_xmp", "EXT_texture_"];

/// The keys of a table that have no field.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Unknown(Map<String, Value>);

impl Unknown {
    pub fn warn(&self, item: &str, reading: &mut Reading<'_>) {
        let extensions = self.0.get("extensions").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        for key in
            self.0.keys().filter(|key| !["name", "extras", "extensions"].contains(&key.as_str())).chain(extensions)
        {
            reading.warn(item, format_args!("{key:?} is unknown, and has no effect"));
        }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Motion {
    pub is_kinematic: bool,
    pub mass: Option<f64>,
    pub center_of_mass: Option<DVec3>,
    pub inertia_diagonal: Option<DVec3>,
    pub inertia_orientation: DQuat,
    pub linear_velocity: DVec3,
    pub angular_velocity: DVec3,
    pub gravity_factor: Option<f64>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Geometry {
    shape: Option<usize>,
    node: Option<usize>,
    mesh: Option<usize>,
    convex_hull: bool,
    #[serde(flatten)]
    unknown: Unknown,
}

/// A collider or a trigger.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Volume {
    geometry: Option<Geometry>,
    /// Where the first drafts have it.
    shape: Option<usize>,
    #[serde(skip)]
    pub form: Option<Form>,
    pub physics_material: Option<usize>,
    pub collision_filter: Option<usize>,
    /// The parts of a compound trigger.
    pub nodes: Vec<usize>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Joint {
    pub connected_node: usize,
    pub joint: usize,
    #[serde(default)]
    pub enable_collision: bool,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Default, Deserialize)]
pub(super) struct Physics {
    pub motion: Option<Box<Motion>>,
    pub collider: Option<Box<Volume>>,
    pub trigger: Option<Box<Volume>>,
    pub joint: Option<Box<Joint>>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Rule {
    Average,
    Minimum,
    Maximum,
    Multiply,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Surface {
    name: Option<String>,
    static_friction: Option<f64>,
    dynamic_friction: Option<f64>,
    restitution: Option<f64>,
    friction_combine: Option<Rule>,
    restitution_combine: Option<Rule>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Filter {
    #[serde(default)]
    pub collision_systems: Vec<String>,
    pub collide_with_systems: Option<Vec<String>>,
    #[serde(default)]
    pub not_collide_with_systems: Vec<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// What nodes name by index.
pub(super) struct Library {
    /// None for one of an unknown type.
    shapes: Vec<Option<Form>>,
    pub materials: Vec<(String, Material)>,
    pub filters: Vec<Filter>,
    pub joints: Vec<JointKind>,
}

fn parse<Table: DeserializeOwned>(json: &Value, item: &str) -> Result<Table, InputError> {
    Table::deserialize(json).map_err(|error| invalid(error).in_item(item, &[]))
}

fn form(shape: &Value, item: &str) -> Result<Option<Form>, InputError> {
    let kind = shape["type"].as_str().unwrap_or_default();
    let size = |key: &str, usual: f64| {
        Ok::<f64, InputError>(parse::<Option<f64>>(&shape[kind][key], item)?.unwrap_or(usual).abs())
    };
    let radii = || {
        let radius = size("radius", 0.25)?;
        Ok::<_, InputError>([size("radiusBottom", radius)?, size("radiusTop", radius)?])
    };
    Ok(Some(match kind {
        "box" => Form::Cuboid(parse::<Option<DVec3>>(&shape[kind]["size"], item)?.unwrap_or(DVec3::ONE).abs()),
        "sphere" => Form::Sphere(size("radius", 0.5)?),
        "capsule" => Form::Capsule { height: size("height", 0.5)?, radii: radii()? },
        "cylinder" => Form::Cylinder { height: size("height", 0.5)?, radii: radii()? },
        "plane" => Form::Plane {
            sizes: [parse(&shape[kind]["sizeX"], item)?, parse(&shape[kind]["sizeZ"], item)?],
            has_two_sides: shape[kind]["doubleSided"] == true,
        },
        _ => return Ok(None),
    }))
}

impl Surface {
    fn material(self, item: &str, reading: &mut Reading<'_>) -> Material {
        self.unknown.warn(item, reading);
        let [at_rest, sliding] = [self.static_friction, self.dynamic_friction].map(|one| one.unwrap_or(0.6));
        let restitution = self.restitution.unwrap_or(0.0);
        if sliding > at_rest {
            reading
                .warn(item, format_args!("its static friction of {at_rest} is raised to its dynamic one, {sliding}"));
        }
        if restitution > 1.0 {
            reading.warn(item, format_args!("its restitution of {restitution} would make energy, so it takes 1"));
        }
        let rule = |rule: Rule| [Combine::Average, Combine::Min, Combine::Max, Combine::Multiply][rule as usize];
        let [friction, bounce] =
            [self.friction_combine, self.restitution_combine].map(|one| one.map_or(Combine::WeakAverage, rule));
        let material = Material::new().friction(at_rest.max(sliding), sliding).friction_combine(friction);
        material.restitution(restitution.min(1.0)).restitution_combine(bounce)
    }
}

impl Library {
    pub fn read(container: &Container<'_>, reading: &mut Reading<'_>) -> Result<Self, InputError> {
        let (json, extensions) = (&container.json, &container.json["extensions"]);
        for name in items(json, "extensionsRequired").iter().filter_map(Value::as_str).filter(|name| !is_known(name)) {
            reading.warn("the file", format_args!("it requires {name:?}, which is unknown and has no effect"));
        }
        let shapes =
            [json, &extensions[SHAPES], &extensions["KHR_collision_shapes"]].map(|table| items(table, "shapes"));
        let shapes = shapes.into_iter().find(|shapes| !shapes.is_empty()).unwrap_or_default();
        let shapes = shapes
            .iter()
            .enumerate()
            .map(|(index, shape)| form(shape, &format!("shape {index}")))
            .collect::<Result<_, _>>()?;
        let mut library = Self { shapes, materials: Vec::new(), filters: Vec::new(), joints: Vec::new() };
        for (index, json) in items(&extensions[BODIES], "physicsMaterials").iter().enumerate() {
            let item = format!("physics material {index}");
            let surface: Surface = parse(json, &item)?;
            library
                .materials
                .push((surface.name.clone().unwrap_or_else(|| index.to_string()), surface.material(&item, reading)));
        }
        for (index, json) in items(&extensions[BODIES], "collisionFilters").iter().enumerate() {
            let item = format!("collision filter {index}");
            library.filters.push(parse(json, &item).inspect(|filter: &Filter| filter.unknown.warn(&item, reading))?);
        }
        for (index, json) in items(&extensions[BODIES], "physicsJoints").iter().enumerate() {
            let item = format!("physics joint {index}");
            library.joints.push(parse::<JointKind>(json, &item)?.checked(&item, reading)?);
        }
        Ok(library)
    }
}

fn is_known(extension: &str) -> bool {
    [BODIES, SHAPES, "KHR_collision_shapes"].contains(&extension)
        || DECORATIVE.iter().any(|start| extension.starts_with(start))
}

fn check_index(what: &str, index: Option<usize>, count: usize) -> Result<(), InputError> {
    index
        .filter(|index| *index >= count)
        .map_or(Ok(()), |index| Err(invalid(format_args!("it names {what} {index}, and there are {count}"))))
}

/// Where some triangles come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Mesh(usize),
    Node(usize),
}

impl Asset {
    /// With no physics at all, each mesh is a collider.
    pub(super) fn read_physics(
        &mut self,
        container: &Container<'_>,
        reading: &mut Reading<'_>,
    ) -> Result<(), InputError> {
        let (tables, mut known) = (items(&container.json, "nodes"), HashMap::new());
        let is_plain = tables.iter().all(|node| node["extensions"][BODIES].is_null());
        for index in self.order.clone() {
            let (item, extensions) = (self.nodes[index].item(), &tables[index]["extensions"]);
            for name in extensions.as_object().into_iter().flat_map(Map::keys).filter(|name| !is_known(name)) {
                reading.warn(&item, format_args!("{name:?} is unknown, and has no effect"));
            }
            let mut physics: Physics = parse::<Option<Physics>>(&extensions[BODIES], &item)?.unwrap_or_default();
            if let Some(mesh) = self.nodes[index].mesh.filter(|mesh| is_plain && !self.meshes[*mesh].is_empty()) {
                let geometry = Some(Geometry { mesh: Some(mesh), ..Geometry::default() });
                physics.collider = Some(Box::new(Volume { geometry, ..Volume::default() }));
            }
            self.resolve(&mut physics, &item, &mut known, reading).map_err(|error| error.in_item(&item, &[]))?;
            self.nodes[index].physics = physics;
        }
        Ok(())
    }

    /// Checks its indices, and finds its forms.
    fn resolve(
        &self,
        physics: &mut Physics,
        item: &str,
        known: &mut HashMap<Source, Arc<Faces>>,
        reading: &mut Reading<'_>,
    ) -> Result<(), InputError> {
        let Physics { motion, collider, trigger, joint, unknown } = physics;
        let others = motion.iter().map(|motion| &motion.unknown).chain(joint.iter().map(|joint| &joint.unknown));
        others.chain([&*unknown]).for_each(|unknown| unknown.warn(item, reading));
        check_index("node", joint.as_ref().map(|joint| joint.connected_node), self.nodes.len())?;
        check_index("physics joint", joint.as_ref().map(|joint| joint.joint), self.library.joints.len())?;
        for volume in collider.iter_mut().chain(trigger) {
            let geometry = volume.geometry.take().unwrap_or(Geometry { shape: volume.shape, ..Geometry::default() });
            [&volume.unknown, &geometry.unknown].into_iter().for_each(|unknown| unknown.warn(item, reading));
            check_index("physics material", volume.physics_material, self.library.materials.len())?;
            check_index("collision filter", volume.collision_filter, self.library.filters.len())?;
            check_index("shape", geometry.shape, self.library.shapes.len())?;
            check_index("mesh", geometry.mesh, self.meshes.len())?;
            check_index("node", volume.nodes.iter().copied().chain(geometry.node).max(), self.nodes.len())?;
            let faces = geometry
                .mesh
                .map(Source::Mesh)
                .or(geometry.node.map(Source::Node))
                .map(|source| self.faces(source, known, reading));
            let faces = faces.transpose()?.filter(|faces| !faces.soup.triangles.is_empty());
            let form = geometry.shape.and_then(|shape| self.library.shapes[shape].clone());
            volume.form = form.or(faces.map(|faces| Form::Triangles { faces, is_hull: geometry.convex_hull }));
            if volume.form.is_none() && volume.nodes.is_empty() {
                reading.warn(
                    item,
                    "its collider or trigger is left out, as it has no triangles and no shape of a known type",
                );
            }
        }
        Ok(())
    }

    /// Those of a node are its own and its descendants', in its own axes.
    fn faces(
        &self,
        source: Source,
        known: &mut HashMap<Source, Arc<Faces>>,
        reading: &mut Reading<'_>,
    ) -> Result<Arc<Faces>, InputError> {
        let source = match source {
            Source::Node(node) if self.nodes[node].children.is_empty() => {
                self.nodes[node].mesh.map_or(source, Source::Mesh)
            }
            _ => source,
        };
        if let Some(faces) = known.get(&source) {
            return Ok(faces.clone());
        }
        let mut soup = Soup::default();
        match source {
            Source::Mesh(mesh) => {
                self.meshes[mesh].iter().try_for_each(|skin| soup.extend(skin.corners(), DAffine3::IDENTITY))?
            }
            Source::Node(root) => {
                let mut transforms = HashMap::new();
                for index in descendants(&self.nodes, &[root]) {
                    let above = self.nodes[index].parent.and_then(|parent| transforms.get(&parent));
                    let transform =
                        above.map_or(DAffine3::IDENTITY, |above| *above * self.nodes[index].local.transform());
                    let before = soup.triangles.len();
                    self.add_faces(index, transform, &mut soup)?;
                    reading.allowance.spend_triangles(1 + soup.triangles.len() - before)?;
                    transforms.insert(index, transform);
                }
            }
        }
        Ok(known.entry(source).or_insert(Faces::new(soup)).clone())
    }
}
