//! Convex parts that stand for a mesh on a dynamic body.
//!
//! A shell of the mesh that is convex becomes one hull. The rest goes to parry's V-HACD, whose parts are cut from the triangles
//! themselves, so flat faces stay where they are.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use glam::{DAffine3, DVec3};
use parking_lot::Mutex;
use parry3d_f64::transformation::vhacd::{VHACD, VHACDParameters};
use parry3d_f64::transformation::voxelization::FillMode;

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

/// Past this many shells, they are split as one.
const MOST_SHELLS: usize = 128;

/// No part is thinner than this share of its mesh's width. A sliver would make the whole body's contacts costly.
const THINNEST: f64 = 0.004;

/// Nor is any hull thinner than this share of its own, or it would count as flat.
const FLATTEST: f64 = 4e-4;

/// How many splits are kept for a mesh that comes again.
const REMEMBERED: usize = 32;

/// The corners of each part.
pub(in crate::scene) type Clouds = Arc<[Vec<DVec3>]>;

static RECENT: Mutex<VecDeque<(u64, Clouds)>> = Mutex::new(VecDeque::new());

fn width(points: &[DVec3]) -> f64 {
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
        is_solid.then_some(Bulk { volume: bulk.volume.abs(), ..bulk })
    }

    /// Whether it faces outward, if it is closed.
    fn faces_out(&self) -> Option<bool> {
        let apex = self.bulk()?.centre;
        let volume = |[first, second, third]: [DVec3; 3]| (first - apex).dot((second - apex).cross(third - apex));
        Some(self.corners().map(volume).sum::<f64>() > 0.0)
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

    /// Its hull's corners, if that stands for it.
    fn as_convex(&self) -> Option<Vec<DVec3>> {
        let Ok(hull) = Hull::around(&self.vertices) else {
            return (self.vertices.len() <= 4).then(|| self.vertices.clone());
        };
        (self.bulk()?.volume >= CONVEX * hull.0.bulk.volume).then(|| hull.vertices().to_vec())
    }

    fn decomposed(&self, is_hollow: bool) -> Result<Vec<Vec<DVec3>>, InputError> {
        // parry's tolerances are for a size near 1.
        let (origin, size) = (self.vertices[0], width(&self.vertices));
        let points: Vec<DVec3> = self.vertices.iter().map(|vertex| (*vertex - origin) / size).collect();
        let usual = VHACDParameters::default();
        let fill_mode = if is_hollow { FillMode::SurfaceOnly } else { usual.fill_mode };
        let settings = VHACDParameters { max_convex_hulls: 32, fill_mode, ..usual };
        let cut = || {
            VHACD::decompose(&settings, &points, &self.triangles, true)
                .compute_primitive_intersections(&points, &self.triangles)
        };
        let parts = std::panic::catch_unwind(cut)
            .map_err(|_| InputError::new("cannot be split into convex parts; use a hull"))?;
        let corners = |part: Vec<DVec3>| {
            // Cuts that meet give the same corner with different rounding.
            let part: Vec<DVec3> = part.into_iter().map(|point| origin + (point * 1e9).round() / 1e9 * size).collect();
            Hull::around(&part).map_or(part, |hull| hull.vertices().to_vec())
        };
        Ok(parts.into_iter().filter(|part| part.len() >= 3).map(corners).collect())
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
        let (shells, mut clouds, mut rest) = (self.shells()?, Vec::new(), Self::default());
        // The wall of a sealed cavity faces the other way.
        let is_hollow = shells.iter().filter_map(Self::faces_out).collect::<HashSet<bool>>().len() > 1;
        for shell in &shells {
            match (shells.len() <= MOST_SHELLS && !is_hollow).then(|| shell.as_convex()).flatten() {
                Some(cloud) => clouds.push(cloud),
                None => rest.extend(shell.corners(), DAffine3::IDENTITY)?,
            }
        }
        if width(&rest.vertices) > 0.0 {
            on_slow()?;
            clouds.extend(rest.decomposed(is_hollow)?);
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
