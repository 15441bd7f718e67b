//! The pairs of pieces of a compound or a mesh that may come within reach soon.

use std::cell::Cell;

use glam::{DVec3, Vec3};
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::query::{Ray, RayCast};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::gjk::Guess;
use super::groups::{Group, Groups};
use super::relative::RelativePose;
use super::{convex, pair, point, seams, triangle};
use crate::mechanics::collision::collide::{Found, Placed, Separation};
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// A fast piece with more than this round it takes only those along its path.
const CROWD: usize = 256;

/// Both solids are always given in the lower one's axes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Candidates {
    pairs: Vec<Candidate>,
    /// At the last call.
    pose: RelativePose,
    /// The most that any point of the upper solid has moved since the pairs were gathered, summed over the frames.
    odometer: f64,
    /// All other pairs were then further apart than this.
    range: f64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Candidate {
    pieces: [u32; 2],
    guess: Guess,
    /// The pieces cannot touch before the odometer reads this.
    clear_until: f32,
}

/// A pair of pieces within reach.
pub(super) struct Near<'a> {
    pub upper: Piece<'a>,
    /// Of the upper piece.
    pub index: u32,
    pub lower: Piece<'a>,
    pub coats: [u16; 2],
    /// If there is a guess, this is only a plane between them, and perhaps not the best.
    pub separation: Separation,
    pub guess: Option<&'a Cell<Guess>>,
}

impl Near<'_> {
    /// The best separation. Most triangles beside a body are hidden by the one under it, and are never asked.
    pub fn refined(&self, reach: f64, scale: Scale) -> Separation {
        let Some(kept) = self.guess else { return self.separation };
        let mut guess = kept.get();
        let separation = convex::separate(&self.upper, &self.lower, &mut guess, reach, scale);
        kept.set(guess);
        separation
    }
}

impl Candidates {
    /// Adds the contact of two solids to `groups`, in the lower one's axes, and returns the upper one's centre in those.
    /// `sunk` is how far a point may lie under a soft surface.
    pub fn gather<Kept: Group>(
        &mut self,
        [upper, lower]: [&Placed; 2],
        travel: DVec3,
        sunk: f64,
        groups: &mut Groups<Kept>,
    ) -> DVec3 {
        let (pose, reach, scale) = (RelativePose::of(upper, lower), groups.reach, groups.scale);
        let ([above, below], path) = (pose.placed(upper, lower), lower.axes.mul_transpose_vec3(travel));
        if let (Solid::Point, Solid::Mesh(_)) = (upper.solid, lower.solid) {
            point::gather(above.centre, &below, path, upper.solid.radius() + sunk, groups);
            return above.centre;
        }
        self.odometer += pose.moved_from(&std::mem::replace(&mut self.pose, pose), upper.solid.radius());
        if self.odometer + reach >= self.range {
            // A fast body would leave any margin in a frame or two, and the sweeps keep no pairs.
            let spare = if Kept::IS_EXACT || pair::is_fast(path, scale) { 0.0 } else { (6.0 * reach).min(scale.size) };
            self.renew([&above, &below], path, reach + spare);
        }
        let mut near = SmallVec::new();
        self.within([&above, &below], groups.masks, reach, scale, &mut near);
        seams::gather(&near, &below, path, groups);
        above.centre
    }

    /// Finds the pairs that lie within `range`.
    fn renew(&mut self, [upper, lower]: [&Placed; 2], path: DVec3, range: f64) {
        (self.odometer, self.range) = (0.0, range);
        self.pairs.clear();
        for (own, piece) in (0..).zip(upper.pieces()) {
            let candidate =
                |other: u32| Candidate { pieces: [own, other], guess: Guess::default(), clear_until: f32::MIN };
            let Some(tree) = lower.tree() else {
                let is_near = piece.centre().length() <= piece.radius() + lower.solid.radius() + range;
                self.pairs.extend(is_near.then(|| candidate(0)));
                continue;
            };
            let (bounds, first) = (bounds(&piece, range), self.pairs.len());
            // The floor will turn the path, and stop the part of it that leads down.
            let spared = (path.length() - piece.radius()).max(0.0);
            let most = if spared > 0.0 { CROWD + 1 } else { usize::MAX };
            self.pairs.extend(tree.leaves(|node| node.aabb().intersects(&bounds)).take(most).map(candidate));
            if self.pairs.len() - first == most {
                let (ray, width) = (Ray::new(bounds.center(), -path), bounds.half_extents() - spared);
                let along = tree.leaves(|node| node.aabb().add_half_extents(width).intersects_local_ray(&ray, 1.0));
                self.pairs.truncate(first);
                self.pairs.extend(along.map(candidate));
                self.range = 0.0;
            }
        }
    }

    /// Appends the pairs that are within `reach`.
    fn within<'a>(
        &'a mut self,
        [upper, lower]: [&Placed<'a>; 2],
        masks: [Masks; 2],
        reach: f64,
        scale: Scale,
        near: &mut SmallVec<[Near<'a>; 16]>,
    ) {
        let (due, counts) = ((self.odometer + reach) as f32, [upper.count(), lower.count()]);
        for run in self.pairs.chunk_by_mut(|left, right| left.pieces[0] == right.pieces[0]) {
            let mut due =
                run.iter_mut().filter(|pair| pair.clear_until <= due && pair.pieces[1] < counts[1]).peekable();
            let Some(own) = due.peek().map(|pair| pair.pieces[0]).filter(|own| *own < counts[0]) else { continue };
            let above = upper.piece(own);
            let bounds = bounds(&above, 0.0);
            let (coat, own_masks) = upper.solid.finish(own, masks[0]);
            for candidate in due {
                let (their_coat, their_masks) = lower.solid.finish(candidate.pieces[1], masks[1]);
                if !own_masks.meets(their_masks) {
                    continue;
                }
                let other = candidate.pieces[1] as usize;
                let below = match lower.solid {
                    Solid::Compound(compound) => Piece::Solid(compound.part(other)),
                    Solid::Mesh(mesh) => {
                        let corners @ [first, second, third] = mesh.corners(other);
                        let (least, most) = (first.min(second).min(third), first.max(second).max(third));
                        let distance = (least - bounds.maxs).max(bounds.mins - most).max_element();
                        if distance > reach {
                            candidate.clear_until = (self.odometer + distance) as f32;
                            continue;
                        }
                        Piece::Triangle(corners, (second - first).cross(third - first).normalize())
                    }
                    _ => Piece::Solid(*lower),
                };
                let exact = match (&above, &below) {
                    (Piece::Solid(own), Piece::Triangle(corners, front)) => {
                        triangle::over_face(own, corners, *front, reach, scale)
                    }
                    _ => Some(convex::separate(&above, &below, &mut candidate.guess, reach, scale)),
                };
                let separation = exact.unwrap_or_else(|| rough(&above, &below, candidate.guess.normal, reach));
                candidate.clear_until = (self.odometer + separation.distance) as f32;
                if separation.distance <= reach {
                    let guess = exact.is_none().then(|| Cell::from_mut(&mut candidate.guess));
                    near.push(Near {
                        upper: above,
                        index: own,
                        lower: below,
                        coats: [coat, their_coat],
                        separation,
                        guess,
                    });
                }
            }
        }
    }
}

/// Along the last normal if that is `enough`, or else along the line from the lower piece to the upper one's centre.
fn rough(upper: &Piece, lower: &Piece, last: Vec3, enough: f64) -> Separation {
    let along = |normal: DVec3| Separation {
        normal,
        distance: -upper.top(-normal) - lower.top(normal),
        found: Found::Features(None),
    };
    let kept = (last != Vec3::ZERO).then(|| along(last.as_dvec3())).filter(|kept| kept.distance > enough);
    kept.unwrap_or_else(|| along((upper.centre() - lower.nearest(upper.centre())).normalize_or(DVec3::Y)))
}

fn bounds(piece: &Piece, range: f64) -> Aabb {
    let extent = if let Piece::Solid(placed) = piece { placed.solid.extent(&placed.axes) } else { DVec3::INFINITY };
    Aabb::from_half_extents(piece.centre(), extent + range)
}
