//! Finding the pieces of a solid that matter, by a tree of their boxes.

use glam::DVec3;
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use crate::mechanics::collision::collide::{Found, Placed, Separation};
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;

/// Each box is loosened: parry splits by volume, which level triangles lack, and rounding must not hide a piece.
pub(crate) fn tree(boxes: impl Iterator<Item = Aabb>) -> Bvh {
    let loosened = |bounds: Aabb| bounds.loosened(1e-6 * bounds.extents().max_element());
    Bvh::from_iter(BvhBuildStrategy::Binned, boxes.map(loosened).enumerate())
}

/// Never more than the distance between what two boxes hold, which is negative in overlap.
pub(crate) fn gap(first: &Aabb, second: &Aabb) -> f64 {
    let gaps = (first.mins - second.maxs).max(second.mins - first.maxs);
    if gaps.max_element() > 0.0 { gaps.max(DVec3::ZERO).length() } else { gaps.max_element() }
}

/// Boxes are in the solid's own axes, from its centre.
impl<'a> Placed<'a> {
    pub fn tree(&self) -> Option<&'a Bvh> {
        match self.solid {
            Solid::Compound(compound) => Some(&compound.tree),
            Solid::Mesh(mesh) => Some(&mesh.tree),
            _ => None,
        }
    }

    pub fn count(&self) -> u32 {
        self.tree().map_or(1, Bvh::leaf_count)
    }

    pub fn piece(&self, index: u32) -> Piece<'a> {
        match self.solid {
            Solid::Compound(compound) => {
                let Placed { solid, centre, rotation, axes } = compound.part(index as usize);
                let (centre, rotation) = (self.centre + self.axes * centre, self.rotation * rotation);
                Piece::Solid(Placed { solid, centre, rotation, axes: self.axes * axes })
            }
            Solid::Mesh(mesh) => {
                let corners = mesh.corners(index as usize);
                let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize();
                Piece::Triangle(corners.map(|corner| self.centre + self.axes * corner), self.axes * normal)
            }
            _ => Piece::Solid(*self),
        }
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'a>> {
        (0..self.count()).map(|index| self.piece(index))
    }

    pub fn local(&self, point: DVec3) -> DVec3 {
        self.axes.mul_transpose_vec3(point - self.centre)
    }

    /// The box of a piece of another solid.
    pub fn box_of(&self, piece: &Piece) -> Aabb {
        let reach = |side: f64| {
            let axes = [0, 1, 2].map(|axis| self.axes.col(axis) * side);
            DVec3::from(axes.map(|axis| piece.top(axis) - self.centre.dot(axis)))
        };
        Aabb::new(-reach(-1.0), reach(1.0))
    }

    /// The pieces whose boxes pass `test`, which must also pass every box that holds such a one. A convex solid is
    /// not tested.
    pub fn pieces_where(&self, test: impl Fn(&Aabb) -> bool) -> impl Iterator<Item = Piece<'a>> {
        let leaves = self.tree().map(|tree| tree.leaves(move |node| test(&node.aabb())));
        leaves.into_iter().flatten().chain(self.solid.is_convex().then_some(0)).map(|index| self.piece(index))
    }

    /// The piece of least `cost` under `most`, by its index. `bound` is never more than the cost of what a box holds.
    pub fn cheapest<Answer>(
        &self,
        most: f64,
        bound: impl Fn(&Aabb) -> f64,
        cost: impl Fn(&Piece<'a>) -> Option<(f64, Answer)>,
    ) -> Option<(u32, (f64, Answer))> {
        match self.tree() {
            Some(tree) => tree.find_best(most, |node, _| bound(&node.aabb()), |index, _| cost(&self.piece(index))),
            None => Some((0, cost(&self.piece(0)).filter(|(cost, _)| *cost < most)?)),
        }
    }

    /// The point of its nearest piece.
    pub(crate) fn nearest_of_pieces(&self, point: DVec3) -> DVec3 {
        let spot = Aabb::new(self.local(point), self.local(point));
        let cost = |piece: &Piece| Some(piece.nearest(point)).map(|nearest| (nearest.distance(point), nearest));
        self.cheapest(f64::INFINITY, |bounds| gap(bounds, &spot), cost).map_or(self.centre, |(_, (_, nearest))| nearest)
    }

    /// Never more than the distance from what a box holds to a piece of another solid.
    fn bound_to(&self, piece: &Piece) -> impl Fn(&Aabb) -> f64 {
        let (centre, radius) = (self.local(piece.centre()), piece.radius());
        let (own, spot) = (self.box_of(piece), Aabb::new(centre, centre));
        let plane = match piece {
            Piece::Solid(Placed { solid: Solid::Plane, axes, .. }) => Some(self.axes.mul_transpose_vec3(axes.y_axis)),
            _ => None,
        };
        move |bounds| match plane {
            Some(normal) => (bounds.center() - centre).dot(normal) - bounds.half_extents().dot(normal.abs()),
            None => gap(bounds, &own).max(gap(bounds, &spot) - radius),
        }
    }
}

/// The separation of the two nearest pieces, or of the two that overlap most.
pub(crate) fn separate(upper: &Placed, lower: &Placed, bias: f64) -> Separation {
    let searches_upper = upper.count() > lower.count();
    let (few, many) = if searches_upper { (lower, upper) } else { (upper, lower) };
    let mut best = Separation { normal: DVec3::Y, distance: f64::INFINITY, found: Found::Features(None) };
    for own in few.pieces() {
        let cost = |other: &Piece| {
            let found = if searches_upper { other.separation(&own, bias) } else { own.separation(other, bias) };
            Some((found.distance, found.normal))
        };
        if let Some((_, (distance, normal))) = many.cheapest(best.distance, many.bound_to(&own), cost) {
            best = Separation { normal, distance, found: Found::Features(None) };
        }
    }
    best
}
