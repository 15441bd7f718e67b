//! Convex solids that are joined rigidly.

use glam::{DMat3, DQuat, DVec3};
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::Bvh;

use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::collision::search;
use crate::mechanics::mass::distribution::{Bulk, Lump};
use crate::mechanics::shape::solid::Solid;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Part {
    pub solid: Solid,
    /// Of its own origin from the compound's, as given.
    pub position: DVec3,
    /// As given. Normalising it twice would change its last bits.
    pub rotation: DQuat,
    pub finish: Finish,
}

/// What a part has in place of its body's.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Finish {
    pub material: Option<String>,
    pub groups: Option<u32>,
    pub collides_with: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Compound {
    pub parts: Vec<Part>,
    /// Each part's centre from the compound's centre of mass, and its rotation.
    places: Vec<(DVec3, DQuat, DMat3)>,
    pub tree: Bvh,
    pub bulk: Bulk,
    pub radius: f64,
    /// That of its thinnest part.
    pub thickness: f64,
    pub has_round_part: bool,
    /// The materials that its parts name, and each part's *coat*: its material's place among these from 1, or else 0.
    pub materials: Vec<String>,
    coats: Vec<u16>,
    /// The solid as it was described, if this stands for it about another centre of mass.
    pub described: Option<Solid>,
}

impl PartialEq for Compound {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (&self.parts, self.bulk.centre, &self.described) == (&other.parts, other.bulk.centre, &other.described)
    }
}

impl Part {
    fn place(&self) -> (DVec3, DQuat, DMat3) {
        let rotation = self.rotation.normalize();
        (self.position + rotation * self.solid.centre(), rotation, DMat3::from_quat(rotation))
    }
}

fn bulk(parts: &[Part], density: impl Fn(usize) -> f64) -> Bulk {
    let lump = |(index, part): (usize, &Part)| {
        let ((centre, rotation, _), solid) = (part.place(), &part.solid);
        Lump::of(Bulk {
            volume: solid.volume() * density(index),
            centre,
            moments: solid.moments(),
            axes: rotation * solid.axes(),
        })
    };
    Bulk::of(&parts.iter().enumerate().map(lump).collect::<Vec<_>>())
}

impl Solid {
    /// The coat and the masks of one of its pieces, on a body that has these `masks`.
    pub fn finish(&self, piece: u32, masks: Masks) -> (u16, Masks) {
        let Self::Compound(compound) = self else { return (0, masks) };
        let Finish { groups, collides_with, .. } = compound.parts[piece as usize].finish;
        let (groups, collides_with) = (groups.unwrap_or(masks.groups), collides_with.unwrap_or(masks.collides_with));
        (compound.coats[piece as usize], Masks { groups, collides_with })
    }

    /// All that any of its pieces is in, and meets.
    pub fn widest(&self, masks: Masks) -> Masks {
        let count = if let Self::Compound(compound) = self { compound.parts.len() as u32 } else { 0 };
        let join = |all: Masks, one: Masks| Masks {
            groups: all.groups | one.groups,
            collides_with: all.collides_with | one.collides_with,
        };
        (0..count).map(|piece| self.finish(piece, masks).1).reduce(join).unwrap_or(masks)
    }

    /// Those that its parts name.
    pub fn materials(&self) -> &[String] {
        if let Self::Compound(compound) = self { &compound.materials } else { &[] }
    }

    /// As its user gave it, with its centre of mass at that of its volume.
    pub fn described(&self) -> &Self {
        if let Self::Compound(compound) = self { compound.described.as_ref().unwrap_or(self) } else { self }
    }
}

impl Compound {
    /// There is at least one part, and each is convex and has a volume.
    pub fn new(parts: Vec<Part>) -> Self {
        Self::about(parts, None, None)
    }

    /// `solid`, about a `centre` of mass that is not that of its volume. A convex one becomes the only part.
    pub fn off_centre(solid: &Solid, centre: DVec3) -> Self {
        let whole = || Part {
            solid: solid.clone(),
            position: DVec3::ZERO,
            rotation: DQuat::IDENTITY,
            finish: Finish::default(),
        };
        let parts = if let Solid::Compound(compound) = solid { compound.parts.clone() } else { vec![whole()] };
        Self::about(parts, Some(centre), Some(solid.clone()))
    }

    /// The bulk of its parts if each coat has its own `density`. The volume is then a mass.
    pub fn weighed(&self, density: impl Fn(u16) -> f64) -> Bulk {
        bulk(&self.parts, |index| density(self.coats[index]))
    }

    fn about(parts: Vec<Part>, centre: Option<DVec3>, described: Option<Solid>) -> Self {
        let mut places: Vec<_> = parts.iter().map(Part::place).collect();
        let uniform = bulk(&parts, |_| 1.0);
        let bulk = Bulk { centre: centre.unwrap_or(uniform.centre), ..uniform };
        let mut materials: Vec<String> = parts.iter().filter_map(|part| part.finish.material.clone()).collect();
        materials.sort_unstable();
        materials.dedup();
        let coat = |part: &Part| Some(materials.binary_search(part.finish.material.as_ref()?).ok()? as u16 + 1);
        let coats = parts.iter().map(|part| coat(part).unwrap_or(0)).collect();
        places.iter_mut().for_each(|place| place.0 -= bulk.centre);
        let all = || parts.iter().map(|part| &part.solid).zip(&places);
        let tree = search::tree(all().map(|(solid, place)| Aabb::from_half_extents(place.0, solid.extent(&place.2))));
        let radius = all().map(|(solid, place)| place.0.length() + solid.radius()).fold(0.0, f64::max);
        let thickness = all().map(|(solid, _)| solid.thickness()).fold(f64::INFINITY, f64::min);
        let has_round_part = all().any(|(solid, _)| solid.rolling_radius().is_some());
        Self { parts, places, tree, bulk, radius, thickness, has_round_part, materials, coats, described }
    }

    /// About the compound's centre, in its axes.
    pub fn part(&self, index: usize) -> Placed<'_> {
        let (centre, rotation, axes) = self.places[index];
        Placed { solid: &self.parts[index].solid, centre, rotation, axes }
    }

    pub fn placed(&self) -> impl Iterator<Item = Placed<'_>> {
        (0..self.parts.len()).map(|index| self.part(index))
    }

    pub fn reach(&self, direction: DVec3) -> f64 {
        self.placed().map(|part| part.top(direction)).fold(f64::NEG_INFINITY, f64::max)
    }

    pub fn extent(&self, axes: &DMat3) -> DVec3 {
        let extent = |part: Placed| (*axes * part.centre).abs() + part.solid.extent(&(*axes * part.axes));
        self.placed().map(extent).fold(DVec3::ZERO, DVec3::max)
    }
}
