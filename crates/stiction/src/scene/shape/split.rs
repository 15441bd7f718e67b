//! Convex parts that stand for a mesh on a dynamic body.
//!
//! A shell of the mesh that is convex becomes one hull, and the rest are [cut](super::cutting).

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use parking_lot::Mutex;

use super::cutting::convex_parts;
use super::formats::Soup;
use super::{Compound, Hull, Mesh, Part};
use crate::error::{Error, InputError};
use crate::limits::{DYNAMIC_SIZE, MAX_SPLITS};
use crate::mechanics::mass::distribution::{Bulk, Lump, principal, square};
use crate::mechanics::shape::mesh::{self, Split};
use crate::mechanics::shape::solid::Solid;
use crate::scene::look::Look;
use crate::scene::{Body, BodyKind, CommandKind, DEFAULT_MATERIAL, Materials, Progress, Scene, free_name};

/// A closed shell that fills this share of its hull is taken for that.
const CONVEX: f64 = 0.99;

/// Past this many shells, they are cut as one.
const MOST_SHELLS: usize = 128;

/// The parts that cuts may add.
const MOST_CUTS: usize = 127;

/// No part is thinner than this share of its mesh's width. A sliver would make the whole body's contacts costly.
pub(super) const THINNEST: f64 = 0.004;

/// Nor is any hull thinner than this share of its own, or it would count as flat.
const FLATTEST: f64 = 4e-4;

/// How many splits are kept for a mesh that comes again.
const REMEMBERED: usize = 32;

/// The corners of each part.
pub(in crate::scene) type Clouds = Arc<[Vec<DVec3>]>;

static RECENT: Mutex<VecDeque<(u64, Clouds)>> = Mutex::new(VecDeque::new());

pub(super) fn width(points: &[DVec3]) -> f64 {
    let [low, high] = [DVec3::min, DVec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap_or_default());
    (high - low).max_element()
}

fn fingerprint(vertices: &[DVec3], triangles: &[[u32; 3]]) -> u64 {
    let mut hasher = DefaultHasher::new();
    vertices.iter().for_each(|vertex| vertex.to_array().map(f64::to_bits).hash(&mut hasher));
    triangles.hash(&mut hasher);
    hasher.finish()
}

/// The hull of `points`, thickened where it is too thin by itself, or as a part of something of this `size`.
pub(in crate::scene) fn solid_hull(points: &[DVec3], size: Option<f64>) -> Result<Hull, InputError> {
    let least = (THINNEST * size.unwrap_or(0.0)).max(FLATTEST * width(points)).max(2.0 * DYNAMIC_SIZE.start());
    let centre = points.iter().sum::<DVec3>() / points.len() as f64;
    let axes = principal(points.iter().map(|point| square(*point - centre)).sum()).1;
    let mut grown = points.to_vec();
    for axis in DVec3::AXES.map(|axis| axes * axis) {
        let [low, high] =
            [f64::min, f64::max].map(|pick| points.iter().map(|point| point.dot(axis)).reduce(pick).unwrap_or(0.0));
        if high - low < least {
            let lack = axis * (least - (high - low)) / 2.0;
            grown = grown.iter().flat_map(|point| [*point - lack, *point + lack]).collect();
        }
    }
    Hull::around(&grown)
}

impl Soup {
    /// That of what it encloses, if it is closed and faces one way throughout.
    pub(in crate::scene) fn bulk(&self) -> Option<Bulk> {
        self.signed_bulk().map(|bulk| Bulk { volume: bulk.volume.abs(), ..bulk })
    }

    /// Its volume is negative if it faces inward.
    fn signed_bulk(&self) -> Option<Bulk> {
        let mut sides = BTreeMap::<[u32; 2], i32>::new();
        for side in
            self.triangles.iter().flat_map(|&[first, second, third]| [[first, second], [second, third], [third, first]])
        {
            *sides.entry([side[0].min(side[1]), side[0].max(side[1])]).or_default() += side[0].cmp(&side[1]) as i32;
        }
        let apex = *self.vertices.first()?;
        let lumps: Vec<Lump> =
            self.corners().map(|[first, second, third]| Lump::tetrahedron([apex, first, second, third])).collect();
        let bulk = sides.values().all(|count| *count == 0).then(|| Bulk::of(&lumps))?;
        let is_solid = bulk.volume.abs() > 1e-9 * width(&self.vertices).powi(3) && bulk.moments.min_element() > 0.0;
        is_solid.then_some(bulk)
    }

    /// Its pieces that share no vertex.
    fn shells(&self) -> Result<Vec<Self>, InputError> {
        let mut leaders: Vec<u32> = (0..self.vertices.len() as u32).collect();
        let find = |leaders: &mut [u32], mut vertex: u32| {
            while leaders[vertex as usize] != vertex {
                leaders[vertex as usize] = leaders[leaders[vertex as usize] as usize];
                vertex = leaders[vertex as usize];
            }
            vertex
        };
        for triangle in &self.triangles {
            let [first, second, third] = triangle.map(|corner| find(&mut leaders, corner));
            (leaders[second as usize], leaders[third as usize]) = (first, first);
        }
        let mut shells = BTreeMap::<u32, Self>::new();
        for (triangle, corners) in self.triangles.iter().zip(self.corners()) {
            shells.entry(find(&mut leaders, triangle[0])).or_default().add(corners)?;
        }
        Ok(shells.into_values().collect())
    }

    /// Its hull's corners, if that stands for it. It encloses this `volume`, if it is closed.
    fn as_convex(&self, volume: Option<f64>) -> Option<Vec<DVec3>> {
        let Ok(hull) = Hull::around(&self.vertices) else {
            return (self.vertices.len() <= 4).then(|| self.vertices.clone());
        };
        (volume?.abs() >= CONVEX * hull.0.bulk.volume).then(|| hull.vertices().to_vec())
    }

    /// `on_slow` is called before any long work, and may refuse that.
    pub(in crate::scene) fn clouds(
        &self,
        on_slow: impl FnOnce() -> Result<(), InputError>,
    ) -> Result<Clouds, InputError> {
        let key = fingerprint(&self.vertices, &self.triangles);
        if let Some((_, clouds)) = RECENT.lock().iter().find(|(known, _)| *known == key) {
            return Ok(clouds.clone());
        }
        let (shells, mut clouds, mut concave) = (self.shells()?, Vec::new(), Vec::new());
        let volumes: Vec<_> = shells.iter().map(|shell| Some(shell.signed_bulk()?.volume)).collect();
        // The wall of a sealed cavity faces the other way.
        let is_hollow = volumes.iter().flatten().map(|volume| *volume > 0.0).collect::<HashSet<bool>>().len() > 1;
        let is_one = is_hollow || shells.len() > MOST_SHELLS;
        for (shell, volume) in shells.iter().zip(volumes).filter(|_| !is_one) {
            match shell.as_convex(volume) {
                Some(cloud) => clouds.push(cloud),
                None => concave.push(shell),
            }
        }
        concave.extend(is_one.then_some(self));
        concave.retain(|shell| width(&shell.vertices) > 0.0);
        if !concave.is_empty() {
            on_slow()?;
            clouds.extend(convex_parts(&concave, width(&self.vertices), concave.len() + MOST_CUTS));
        }
        let (clouds, mut recent) = (Clouds::from(clouds), RECENT.lock());
        recent.truncate(REMEMBERED - 1);
        recent.push_front((key, clouds.clone()));
        Ok(clouds)
    }

    /// The split of what it becomes under a `transform`, from its own `clouds`.
    pub(in crate::scene) fn split(&self, clouds: &Clouds, transform: DAffine3) -> Result<Split, InputError> {
        let mut moved = Self::default();
        moved.extend(self.corners(), transform)?;
        let size = (clouds.len() > 1).then(|| width(&moved.vertices));
        let part = |cloud: &Vec<DVec3>| {
            solid_hull(&cloud.iter().map(|point| transform.transform_point3(*point)).collect::<Vec<_>>(), size)
                .map(Part::new)
        };
        let parts = Compound::checked(clouds.iter().map(part).collect::<Result<Vec<_>, _>>()?)?;
        Ok(Split { parts: parts.0, bulk: moved.bulk() })
    }
}

fn split_of(mesh: &mesh::Mesh, on_slow: impl FnOnce()) -> Result<&Split, InputError> {
    let split = mesh.split.get_or_init(|| {
        let mut soup = Soup::default();
        soup.extend((0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle)), DAffine3::IDENTITY)?;
        let announce = || {
            on_slow();
            Ok(())
        };
        soup.split(&soup.clouds(announce)?, DAffine3::IDENTITY)
    });
    split.as_ref().map_err(|error| error.clone().in_field("shape.mesh"))
}

impl Mesh {
    /// The convex parts that a dynamic body has in its place. They are worked out once, which for a concave mesh can take a second or two.
    pub fn split(&self) -> Result<Compound, Error> {
        Ok(Compound(split_of(&self.0, || {})?.parts.clone()))
    }
}

impl Body {
    pub(crate) fn mesh_to_split(&self) -> Option<&Arc<mesh::Mesh>> {
        let Solid::Mesh(mesh) = self.solid.described() else { return None };
        (self.kind == BodyKind::Dynamic && mesh.grid.is_none()).then_some(mesh)
    }

    /// What it enters a world as, if it is a dynamic mesh. Its mass is that of the mesh, since the parts overlap and fill hollows.
    pub(in crate::scene) fn in_convex_parts(&self, materials: &Materials) -> Result<Option<Self>, InputError> {
        let Some(mesh) = self.mesh_to_split() else { return Ok(None) };
        let Split { parts, bulk } = split_of(mesh, || {})?;
        let material = materials.find(self.material.as_deref().unwrap_or(DEFAULT_MATERIAL));
        let density = material.map_err(|error| error.in_field("material"))?.substance.density;
        Ok(Some(
            Self { solid: Solid::Compound(parts.clone()), ..self.clone() }
                .with_bulk(bulk.unwrap_or(parts.bulk), density),
        ))
    }
}

impl Scene {
    pub(in crate::scene) fn check_splits(&self) -> Result<(), InputError> {
        let later = self
            .timeline
            .iter()
            .filter_map(|(_, kind)| if let CommandKind::Add(body) = kind { Some(&**body) } else { None });
        let meshes =
            self.bodies.iter().chain(later).filter_map(Body::mesh_to_split).filter(|mesh| mesh.split.get().is_none());
        let (mut seen, mut different) = (HashSet::new(), HashSet::new());
        for mesh in meshes.filter(|mesh| seen.insert(Arc::as_ptr(mesh))) {
            different.insert(fingerprint(&mesh.vertices, &mesh.triangles));
            if different.len() > MAX_SPLITS {
                return Err(InputError::new(format!(
                    "dynamic bodies have at most {MAX_SPLITS} different meshes; use hulls"
                )));
            }
        }
        Ok(())
    }

    /// Splits those of its dynamic bodies now, and has each drawn as its mesh. A fault is left for the check to place.
    pub(in crate::scene) fn split_meshes(&mut self, progress: Progress<'_>) -> Result<(), InputError> {
        self.check_splits()?;
        let later = self
            .timeline
            .iter_mut()
            .filter_map(|(_, kind)| if let CommandKind::Add(body) = kind { Some(&mut **body) } else { None });
        let mut named = BTreeMap::<*const mesh::Mesh, String>::new();
        for (index, body) in self.bodies.iter_mut().chain(later).enumerate() {
            let Some(mesh) = body.mesh_to_split().cloned() else { continue };
            split_of(&mesh, || progress(&format!("splitting the mesh of {} into convex parts", body.label(index))))
                .ok();
            let (count, looks) = (named.len() as u32, Arc::make_mut(&mut self.looks));
            let name = || {
                let name = free_name("mesh", count, |name| looks.contains_key(name));
                let corners: Vec<_> = (0..mesh.triangles.len()).map(|triangle| mesh.corners(triangle)).collect();
                looks.insert(name.clone(), Look::plain(&corners));
                name
            };
            body.look.get_or_insert_with(|| named.entry(Arc::as_ptr(&mesh)).or_insert_with(name).clone());
        }
        Ok(())
    }
}
