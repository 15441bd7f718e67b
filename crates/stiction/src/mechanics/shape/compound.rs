//! Convex solids that are joined rigidly.

use glam::{DMat3, DQuat, DVec3};
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::Bvh;

use crate::mechanics::collision::collide::Placed;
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
}

impl PartialEq for Compound {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.parts == other.parts
    }
}

impl Compound {
    /// There is at least one part, and each is convex and has a volume.
    pub fn new(parts: Vec<Part>) -> Self {
        let place = |part: &Part| {
            let rotation = part.rotation.normalize();
            (part.position + rotation * part.solid.centre(), rotation, DMat3::from_quat(rotation))
        };
        let mut places: Vec<_> = parts.iter().map(place).collect();
        let lump = |(Part { solid, .. }, &(centre, rotation, _)): (&Part, &(DVec3, DQuat, DMat3))| {
            Lump::of(Bulk { volume: solid.volume(), centre, moments: solid.moments(), axes: rotation * solid.axes() })
        };
        let bulk = Bulk::of(&parts.iter().zip(&places).map(lump).collect::<Vec<_>>());
        places.iter_mut().for_each(|place| place.0 -= bulk.centre);
        let all = || parts.iter().map(|part| &part.solid).zip(&places);
        let tree = search::tree(all().map(|(solid, place)| Aabb::from_half_extents(place.0, solid.extent(&place.2))));
        let radius = all().map(|(solid, place)| place.0.length() + solid.radius()).fold(0.0, f64::max);
        let thickness = all().map(|(solid, _)| solid.thickness()).fold(f64::INFINITY, f64::min);
        let has_round_part = all().any(|(solid, _)| solid.rolling_radius().is_some());
        Self { parts, places, tree, bulk, radius, thickness, has_round_part }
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
