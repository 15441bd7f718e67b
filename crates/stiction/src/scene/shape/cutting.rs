//! Cutting a concave surface by planes, until the hull of each piece lies close to it.
//!
//! A piece's *error* is `Σ area × height²`, where the height is that of its hull over each facet. The worst piece is cut
//! next, along one of its creases where that serves, so walls come off their floor and flat faces stay where they are.
//! V-HACD goes by the volume that a hull adds instead, which lets it fill a quarter of a thin cup.

use std::collections::BTreeMap;

use glam::DVec3;
use smallvec::SmallVec;

use super::formats::Soup;
use super::split::{THINNEST, solid_hull, width};
use crate::mechanics::mass::distribution::{principal, square};

/// A piece with this error, at a size of 1, is done: a hull that stands 0.3% proud over 1% of a face.
const TOLERANCE: f64 = 1e-7;

/// How many facets stand for a piece while a cut is chosen and while its error is measured, and how many creases are tried.
const FACETS: [usize; 2] = [96, 512];
const CREASES: usize = 24;

/// A corner this near to a plane lies in it. Files in single precision are no flatter.
const IN_PLANE: f64 = 1e-5;

/// The sine of the least fold that is a crease.
const FOLD: f64 = 0.01;

/// A surface whose open edges add up to less than this is a solid with small holes.
const HOLES: f64 = 0.5;

type Corners = SmallVec<[DVec3; 4]>;

/// A polygon, or the two ends of a sheet's open edge.
#[derive(Clone)]
struct Facet {
    corners: Corners,
    normal: DVec3,
    is_two_sided: bool,
}

/// An edge at which two faces fold toward each other.
#[derive(Clone)]
struct Crease {
    ends: Corners,
    normals: [DVec3; 2],
}

#[derive(Clone, Copy)]
struct Plane {
    normal: DVec3,
    point: DVec3,
}

struct Piece {
    facets: Vec<Facet>,
    creases: Vec<Crease>,
    /// Of its hull.
    corners: Vec<DVec3>,
    error: f64,
}

impl Plane {
    /// The parts of a polygon or a line that lie behind it and in front. Both are empty for one that lies in it.
    fn cut(self, corners: &[DVec3]) -> [Corners; 2] {
        let height = |corner: DVec3| {
            Some((corner - self.point).dot(self.normal)).filter(|height| height.abs() > IN_PLANE).unwrap_or(0.0)
        };
        [-1.0, 1.0].map(|side| {
            let mut part = Corners::new();
            if corners.iter().any(|corner| side * height(*corner) > 0.0) {
                for (place, &from) in corners.iter().enumerate() {
                    let to = corners[(place + 1) % corners.len()];
                    let (start, end) = (side * height(from), side * height(to));
                    part.extend((start >= 0.0).then_some(from));
                    part.extend(
                        (start * end < 0.0 && (corners.len() > 2 || place == 0))
                            .then(|| from.lerp(to, start / (start - end))),
                    );
                }
            }
            part
        })
    }

    /// One that lies in it goes with the solid behind that facet.
    fn share(self, facet: &Facet) -> [Option<Facet>; 2] {
        let mut parts = self.cut(&facet.corners);
        if parts.iter().all(Corners::is_empty) {
            parts[usize::from(!facet.is_two_sided && facet.normal.dot(self.normal) < 0.0)] = facet.corners.clone();
        }
        parts.map(|corners| (!corners.is_empty()).then_some(Facet { corners, ..*facet }))
    }
}

impl Facet {
    fn area(&self) -> f64 {
        let (first, rest) = (self.corners[0], &self.corners[1..]);
        match rest {
            [end] => first.distance(*end) * THINNEST,
            _ => rest.windows(2).map(|pair| (pair[0] - first).cross(pair[1] - first).length() / 2.0).sum(),
        }
    }

    fn middle(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / self.corners.len() as f64
    }

    /// `height` measures from a point along a direction.
    fn error(&self, height: impl Fn(DVec3, DVec3) -> f64) -> f64 {
        let behind = if self.is_two_sided { height(self.middle(), -self.normal) } else { 0.0 };
        self.area() * height(self.middle(), self.normal).max(behind).powi(2)
    }
}

/// About `count` of the `items`, spread evenly over their `weight`, each with how many like it that it stands for.
fn sample<Item>(items: &[Item], count: usize, weight: impl Fn(&Item) -> f64) -> Vec<(&Item, f64)> {
    if items.len() <= count {
        return items.iter().map(|item| (item, 1.0)).collect();
    }
    let (step, mut sum) = (items.iter().map(&weight).sum::<f64>() / count as f64, 0.0);
    // An even stride would fall in step with a mesh's rows.
    let mark = |passed: usize| (passed as f64 + (passed as f64 * 0.618).fract()) * step;
    let mut passed = 0;
    let pick = |item| {
        let before = passed;
        sum += weight(item);
        while passed < count && mark(passed) < sum {
            passed += 1;
        }
        (passed > before).then(|| (item, (passed - before) as f64 * step / weight(item)))
    };
    items.iter().filter_map(pick).collect()
}

impl Piece {
    fn new(facets: Vec<Facet>, creases: Vec<Crease>) -> Self {
        // Cuts that meet give the same corner with different rounding.
        let corners: Vec<DVec3> =
            facets.iter().flat_map(|facet| &facet.corners).map(|corner| (*corner * 1e9).round() / 1e9).collect();
        let Ok(hull) = solid_hull(&corners, None) else { return Self { facets, creases, corners, error: 0.0 } };
        let height = |point: DVec3, direction: DVec3| {
            let ahead = hull.0.faces.iter().filter(|face| face.normal.dot(direction) > FOLD);
            let reach = ahead
                .map(|face| (face.offset - face.normal.dot(point - hull.0.bulk.centre)) / face.normal.dot(direction));
            reach.reduce(f64::min).unwrap_or(0.0).max(0.0)
        };
        let error =
            sample(&facets, FACETS[1], Facet::area).into_iter().map(|(facet, count)| count * facet.error(height)).sum();
        let corners = super::Hull::around(&corners).map_or(corners, |hull| hull.vertices().to_vec());
        Self { facets, creases, corners, error }
    }

    fn of(soup: &Soup, place: impl Fn(DVec3) -> DVec3) -> Self {
        let points: Vec<DVec3> = soup.vertices.iter().map(|vertex| place(*vertex)).collect();
        // For each edge and each triangle on it: which way that runs along it, its normal, and its third corner.
        let (mut edges, mut facets, mut volume) = (BTreeMap::<[u32; 2], SmallVec<[_; 2]>>::new(), Vec::new(), 0.0);
        for triangle in &soup.triangles {
            let corners @ [first, second, third] = triangle.map(|corner| points[corner as usize]);
            let normal = (second - first).cross(third - first).normalize_or_zero();
            volume += (first - points[0]).dot((second - first).cross(third - first));
            facets.extend((normal != DVec3::ZERO).then(|| Facet {
                corners: corners[..].into(),
                normal,
                is_two_sided: false,
            }));
            for side in 0..3 {
                let (from, to) = (triangle[side], triangle[(side + 1) % 3]);
                edges.entry([from.min(to), from.max(to)]).or_default().push((
                    from.cmp(&to) as i32,
                    normal,
                    corners[(side + 2) % 3],
                ));
            }
        }
        let ends = |edge: &[u32; 2]| edge.map(|end| points[end as usize]);
        let open = edges.iter().filter(|(_, sides)| sides.iter().map(|side| side.0).sum::<i32>() != 0);
        let is_sheet =
            open.map(|(edge, _)| ends(edge)).map(|[from, to]| from.distance(to)).sum::<f64>() > HOLES * width(&points);
        let (outward, mut creases) = (1.0_f64.copysign(volume), Vec::new());
        facets.iter_mut().for_each(|facet| (facet.normal, facet.is_two_sided) = (facet.normal * outward, is_sheet));
        for (edge, sides) in &edges {
            let [from, to] = ends(edge);
            let away = |corner: DVec3| (corner - from).reject_from(to - from).normalize_or_zero();
            let normals = match sides[..] {
                [(_, _, corner)] if is_sheet => {
                    facets.push(Facet { corners: [from, to][..].into(), normal: -away(corner), is_two_sided: false });
                    [-away(corner); 2]
                }
                [(_, own, corner), (_, other, opposite), ..] => {
                    let (fold, back) = (own.dot(away(opposite)), other.dot(away(corner)));
                    if (if is_sheet { fold.abs() } else { fold * outward }) < FOLD {
                        continue;
                    }
                    [own * fold.signum(), other * back.signum()]
                }
                _ => continue,
            };
            creases.push(Crease { ends: [from, to][..].into(), normals });
        }
        Self::new(facets, creases)
    }

    /// Through some of its creases, along either face or between them, and through its middle across its three axes.
    fn planes(&self) -> Vec<Plane> {
        let weight =
            |Crease { ends, normals }: &Crease| ends[0].distance(ends[1]) * normals[0].distance(normals[1]).max(FOLD);
        let through = sample(&self.creases, CREASES, weight).into_iter().flat_map(
            |(Crease { ends, normals: [own, other] }, _)| {
                [(*own - *other).normalize_or_zero(), *own, *other].map(|normal| Plane { normal, point: ends[0] })
            },
        );
        let point = self.corners.iter().sum::<DVec3>() / self.corners.len() as f64;
        let axes = principal(self.corners.iter().map(|corner| square(*corner - point)).sum()).1;
        through.chain(DVec3::AXES.map(|axis| Plane { normal: axes * axis, point })).collect()
    }

    /// The plane that leaves the least error. A hull for each would be slow, so the height over a facet is that of the highest corner.
    fn best_plane(&self) -> Option<Plane> {
        let facets = sample(&self.facets, FACETS[0], Facet::area);
        let error = |plane: Plane| {
            let mut halves = [Vec::new(), Vec::new()];
            for (facet, count) in &facets {
                halves
                    .iter_mut()
                    .zip(plane.share(facet))
                    .for_each(|(half, part)| half.extend(part.map(|part| (part, count))));
            }
            let of_half = |half: &Vec<(Facet, &f64)>| {
                let corners: Vec<DVec3> = half.iter().flat_map(|(facet, _)| &facet.corners).copied().collect();
                let height = |point: DVec3, direction: DVec3| {
                    corners.iter().map(|corner| corner.dot(direction)).fold(f64::MIN, f64::max) - point.dot(direction)
                };
                half.iter().map(|(facet, count)| *count * facet.error(height)).sum::<f64>()
            };
            halves.iter().all(|half| !half.is_empty()).then(|| (plane, halves.iter().map(of_half).sum::<f64>()))
        };
        self.planes()
            .into_iter()
            .filter_map(error)
            .min_by(|left, right| left.1.total_cmp(&right.1))
            .map(|(plane, _)| plane)
    }

    fn cut(&self, plane: Plane) -> [Self; 2] {
        let mut halves: [(Vec<Facet>, Vec<Crease>); 2] = Default::default();
        for facet in &self.facets {
            halves.iter_mut().zip(plane.share(facet)).for_each(|(half, part)| half.0.extend(part));
        }
        for crease in &self.creases {
            let parts = halves.iter_mut().zip(plane.cut(&crease.ends)).filter(|(_, ends)| ends.len() == 2);
            parts.for_each(|(half, ends)| half.1.push(Crease { ends, ..*crease }));
        }
        halves.map(|(facets, creases)| Self::new(facets, creases))
    }
}

/// The corners of at `most` convex parts, which stand for `shells` of a mesh of this `size`.
pub(super) fn convex_parts(shells: &[&Soup], size: f64, most: usize) -> Vec<Vec<DVec3>> {
    let Some(&origin) = shells.first().and_then(|shell| shell.vertices.first()) else { return Vec::new() };
    let mut pieces: Vec<Piece> = shells.iter().map(|shell| Piece::of(shell, |point| (point - origin) / size)).collect();
    while pieces.len() < most
        && let Some(worst) = pieces
            .iter_mut()
            .filter(|piece| piece.error > TOLERANCE)
            .max_by(|left, right| left.error.total_cmp(&right.error))
    {
        match worst.best_plane() {
            Some(plane) => {
                let [behind, in_front] = worst.cut(plane);
                *worst = behind;
                pieces.push(in_front);
            }
            None => worst.error = 0.0,
        }
    }
    let has_surface = |piece: &Piece| piece.facets.iter().any(|facet| facet.corners.len() > 2);
    pieces
        .into_iter()
        .filter(has_surface)
        .map(|piece| piece.corners.iter().map(|corner| origin + *corner * size).collect())
        .collect()
}
