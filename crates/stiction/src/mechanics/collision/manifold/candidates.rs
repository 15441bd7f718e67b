//! The pairs of pieces of a compound or a mesh that may come within reach soon.

use std::cell::Cell;

use glam::{DVec3, Vec3};
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::gjk::Guess;
use super::relative::RelativePose;
use super::{convex, triangle};
use crate::mechanics::collision::collide::{Found, Placed, Separation};
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// A fast body with more pairs than this round it needs a search along its path instead.
const CROWD: usize = 512;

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
    /// Gathers the pairs again if one that was left out could now be within `reach`. False means too many.
    pub fn refresh(
        &mut self,
        upper: &Placed,
        lower: &Placed,
        pose: &RelativePose,
        reach: f64,
        scale: Scale,
        is_fast: bool,
    ) -> bool {
        self.odometer += pose.moved_from(&self.pose, upper.solid.radius());
        self.pose = *pose;
        if self.odometer + reach < self.range {
            return true;
        }
        // A fast body would leave any margin in a frame or two.
        let (range, most) = if is_fast { (reach, CROWD) } else { (reach + (6.0 * reach).min(scale.size), usize::MAX) };
        (self.odometer, self.range) = (0.0, 0.0);
        self.pairs.clear();
        for (own, piece) in (0..).zip(upper.pieces()) {
            let candidate =
                |other: u32| Candidate { pieces: [own, other], guess: Guess::default(), clear_until: f32::MIN };
            let bounds = bounds(&piece, range);
            match lower.tree() {
                Some(tree) => {
                    let leaves = tree.leaves(|node| node.aabb().intersects(&bounds));
                    self.pairs.extend(leaves.take(most.saturating_add(1)).map(candidate));
                }
                None if piece.centre().length() <= piece.radius() + lower.solid.radius() + range => {
                    self.pairs.push(candidate(0));
                }
                None => {}
            }
            if self.pairs.len() > most {
                return false;
            }
        }
        self.range = range;
        true
    }

    /// Appends the pairs that are within `reach`.
    pub fn within<'a>(
        &'a mut self,
        upper: &Placed<'a>,
        lower: &Placed<'a>,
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
            for candidate in due {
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
                    near.push(Near { upper: above, index: own, lower: below, separation, guess });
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
        found: Found::Facets(None),
    };
    let kept = (last != Vec3::ZERO).then(|| along(last.as_dvec3())).filter(|kept| kept.distance > enough);
    kept.unwrap_or_else(|| along((upper.centre() - lower.nearest(upper.centre())).normalize_or(DVec3::Y)))
}

fn bounds(piece: &Piece, range: f64) -> Aabb {
    let extent = if let Piece::Solid(placed) = piece { placed.solid.extent(&placed.axes) } else { DVec3::INFINITY };
    Aabb::from_half_extents(piece.centre(), extent + range)
}
