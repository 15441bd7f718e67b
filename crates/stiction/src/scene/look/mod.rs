//! How bodies are drawn and exported, where that is not their shape. No mechanics reads any of it.

mod text;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Vec3};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) use text::{read, write};

/// The cosine of the sharpest edge that is shaded as smooth.
const CREASE: f32 = 0.8;

/// A vertex of more triangles is shaded flat.
const MOST_ON_A_VERTEX: usize = 64;

pub(crate) type Looks = BTreeMap<String, Look>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Look(pub Vec<Figure>);

/// A glTF mesh at its place on a body.
#[derive(Clone, Debug)]
pub(crate) struct Figure {
    pub skins: Vec<Arc<Skin>>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Place {
    pub position: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

/// Triangles of one paint. It has at least one, and its numbers are finite.
#[derive(Clone)]
pub(crate) struct Skin {
    /// The numbers for each vertex in turn, by glTF's names. It has `POSITION`.
    pub attributes: BTreeMap<String, Vec<f32>>,
    pub triangles: Vec<[u32; 3]>,
    pub paint: Option<Arc<Paint>>,
}

/// A glTF material, whose indices are those of its own `textures`.
#[derive(Debug)]
pub(crate) struct Paint {
    pub material: Value,
    pub textures: Vec<Texture>,
}

#[derive(Debug)]
pub(crate) struct Texture {
    pub picture: Arc<Picture>,
    pub sampler: Option<Value>,
}

/// A PNG or JPEG file.
pub(crate) struct Picture(pub Vec<u8>);

impl std::fmt::Debug for Skin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} triangles", self.triangles.len())
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} bytes", self.0.len())
    }
}

impl Picture {
    pub fn media_type(&self) -> Option<&'static str> {
        match self.0[..] {
            [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
            [0xff, 0xd8, ..] => Some("image/jpeg"),
            _ => None,
        }
    }
}

impl Place {
    pub const ORIGIN: Self = Self { position: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// The nearest to a `transform`, which is the same unless that shears.
    pub fn of(transform: DAffine3) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| transform.matrix3.col(axis));
        let first = x.normalize_or(y.cross(z).normalize_or(DVec3::X));
        let second =
            y.reject_from_normalized(first).normalize_or(z.cross(first).normalize_or(first.any_orthonormal_vector()));
        let axes = glam::DMat3::from_cols(first, second, first.cross(second));
        let scale = DVec3::new(x.dot(axes.x_axis), y.dot(axes.y_axis), z.dot(axes.z_axis));
        Self { position: transform.translation, rotation: DQuat::from_mat3(&axes).normalize(), scale }
    }

    pub fn transform(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// Whether it is that `transform`, but for the rounding of single precision.
    pub fn is(self, transform: DAffine3) -> bool {
        self.transform().matrix3.abs_diff_eq(transform.matrix3, 1e-5 * self.scale.abs().max_element())
            && self.position.abs_diff_eq(transform.translation, 1e-9)
    }
}

impl Paint {
    /// `colour` is linear, with its opacity.
    pub fn plain(name: &str, colour: [f64; 4]) -> Self {
        let colour = colour.map(|part| if part.is_nan() { 0.0 } else { part.clamp(0.0, 1.0) });
        let surface = json!({ "baseColorFactor": colour, "metallicFactor": 0.0, "roughnessFactor": 0.7 });
        let mode = if colour[3] < 1.0 { "BLEND" } else { "OPAQUE" };
        Self {
            material: json!({ "name": name, "pbrMetallicRoughness": surface, "alphaMode": mode }),
            textures: Vec::new(),
        }
    }

    pub fn base_colour(&self) -> [f64; 4] {
        let [red, green, blue, opacity] =
            Deserialize::deserialize(&self.material["pbrMetallicRoughness"]["baseColorFactor"]).unwrap_or([1.0; 4]);
        [red, green, blue, if self.material["alphaMode"] == "BLEND" { opacity } else { 1.0 }]
    }
}

/// Calls `visit` on each table in a glTF `material`, with the key that it stands under.
pub(crate) fn visit_tables(material: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    for (key, table) in material.as_object_mut().into_iter().flatten().filter(|(_, value)| value.is_object()) {
        visit(key, table);
        visit_tables(table, visit);
    }
}

impl Skin {
    /// How many numbers a vertex has under this `name`, if that is kept.
    pub fn width(name: &str) -> Option<usize> {
        match name {
            "POSITION" | "NORMAL" => Some(3),
            "TEXCOORD_0" | "TEXCOORD_1" | "TEXCOORD_2" | "TEXCOORD_3" => Some(2),
            "TANGENT" | "COLOR_0" => Some(4),
            _ => None,
        }
    }

    /// With normals that are smooth but for its sharp edges. None if there are no `triangles`.
    pub fn of(triangles: &[[DVec3; 3]], paint: Option<Arc<Paint>>) -> Option<Self> {
        let bits = |vector: Vec3| (vector + 0.0).to_array().map(f32::to_bits);
        let normal = |[first, second, third]: [DVec3; 3]| (second - first).cross(third - first).try_normalize();
        let faces =
            triangles.iter().filter_map(|corners| Some((corners.map(DVec3::as_vec3), normal(*corners)?.as_vec3())));
        let (faces, mut around) = (faces.collect::<Vec<_>>(), HashMap::<[u32; 3], Vec<Vec3>>::new());
        for (corners, normal) in &faces {
            corners.iter().for_each(|corner| around.entry(bits(*corner)).or_default().push(*normal));
        }
        let (mut places, mut positions, mut normals) = (HashMap::new(), Vec::new(), Vec::new());
        let mut vertex = |corner: Vec3, own: Vec3| {
            let near = Some(&around[&bits(corner)]).filter(|near| near.len() <= MOST_ON_A_VERTEX).into_iter().flatten();
            let normal = near.filter(|other| other.dot(own) > CREASE).sum::<Vec3>().normalize_or(own);
            *places.entry([bits(corner), bits(normal)]).or_insert_with(|| {
                positions.extend(corner.to_array());
                normals.extend(normal.to_array());
                positions.len() as u32 / 3 - 1
            })
        };
        let triangles: Vec<[u32; 3]> =
            faces.iter().map(|(corners, own)| corners.map(|corner| vertex(corner, *own))).collect();
        let attributes = [("POSITION".to_owned(), positions), ("NORMAL".to_owned(), normals)].into();
        (!triangles.is_empty()).then_some(Self { attributes, triangles, paint })
    }

    pub fn positions(&self) -> &[[f32; 3]] {
        self.attributes.get("POSITION").map_or(&[], |numbers| numbers.as_chunks().0)
    }

    pub fn corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        let positions = self.positions();
        self.triangles.iter().map(|triangle| triangle.map(|corner| Vec3::from(positions[corner as usize]).as_dvec3()))
    }

    /// Why it could not be drawn, if it could not.
    pub fn flaw(&self) -> Option<String> {
        let count = self.positions().len();
        let is_whole =
            |name: &str, numbers: &[f32]| Self::width(name).is_some_and(|width| width * count == numbers.len());
        match self
            .attributes
            .iter()
            .find(|(name, numbers)| !is_whole(name, numbers) || !numbers.iter().all(|one| one.is_finite()))
        {
            Some((name, _)) => Some(format!("its {name} does not have finite numbers for each of {count} vertices")),
            None if self.triangles.is_empty() => Some("it has no triangles".to_owned()),
            None => self
                .triangles
                .iter()
                .flatten()
                .find(|corner| **corner as usize >= count)
                .map(|corner| format!("there is no vertex {corner}")),
        }
    }

    /// With a `transform` applied to its vertices, and so with no normals.
    fn baked(&self, transform: DAffine3) -> Self {
        let mut skin = self.clone();
        skin.attributes.retain(|name, _| !["NORMAL", "TANGENT"].contains(&name.as_str()));
        let moved = self
            .positions()
            .iter()
            .flat_map(|point| transform.transform_point3(Vec3::from(*point).as_dvec3()).as_vec3().to_array());
        skin.attributes.insert("POSITION".to_owned(), moved.collect());
        skin.triangles
            .iter_mut()
            .filter(|_| transform.matrix3.determinant() < 0.0)
            .for_each(|triangle| triangle.swap(1, 2));
        skin
    }
}

impl Figure {
    /// About how many triangles' worth of memory [`Self::new`] takes.
    pub fn cost(skins: &[Arc<Skin>], transform: DAffine3) -> usize {
        let is_shared = Place::of(transform).is(transform);
        skins.iter().map(|skin| if is_shared { 1 } else { skin.triangles.len() + skin.positions().len() }).sum()
    }

    /// A glTF node cannot shear, so such a `transform` is applied to copies of the `skins`.
    pub fn new(skins: Vec<Arc<Skin>>, transform: DAffine3) -> Self {
        match Place::of(transform) {
            _ if Place::ORIGIN.is(transform) => Self { skins, place: Place::ORIGIN },
            place if place.is(transform) => Self { skins, place },
            _ => {
                Self { skins: skins.iter().map(|skin| Arc::new(skin.baked(transform))).collect(), place: Place::ORIGIN }
            }
        }
    }
}

impl Look {
    /// With no paint.
    pub fn plain(triangles: &[[DVec3; 3]]) -> Self {
        Self(
            Skin::of(triangles, None)
                .map(|skin| Figure::new(vec![Arc::new(skin)], DAffine3::IDENTITY))
                .into_iter()
                .collect(),
        )
    }
}

/// What several share, each once and in the order first met.
pub(crate) struct Pool<Item> {
    pub items: Vec<Arc<Item>>,
    places: HashMap<usize, usize>,
}

impl<Item> Default for Pool<Item> {
    fn default() -> Self {
        Self { items: Vec::new(), places: HashMap::new() }
    }
}

impl<Item> Pool<Item> {
    pub fn place(&mut self, item: &Arc<Item>) -> usize {
        *self.places.entry(Arc::as_ptr(item).addr()).or_insert_with(|| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}
