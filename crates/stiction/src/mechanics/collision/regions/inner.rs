//! The normals that a piece has and its solid has not: those of seams, and of inner edges and vertices.

use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;

use super::pair::{Pair, Touch};
use super::{PARALLEL, SLOP};
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::facets::ball;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::search::gap;
use crate::mechanics::shape::solid::Solid;

/// The distinct planes that are tried as floors.
const MOST_FLOORS: usize = 16;

/// In skins, how far two pieces are pressed together to find the normal that follows a false one.
const PRESSES: [f64; 2] = [25.0, 200.0];

pub(super) struct Surroundings<'a> {
    pub lower: &'a Placed<'a>,
    pub skin: f64,
}

/// The plane of a pair that is met, by how far each of its pieces reaches toward the other.
struct Floor {
    normal: DVec3,
    lower: f64,
    upper: f64,
}

impl Floor {
    fn of(pair: &Pair) -> Self {
        let normal = pair.normal();
        Self { normal, lower: pair.lower.top(normal), upper: pair.upper.top(-normal) }
    }

    /// Whether the pair lies wholly on either side, so that it cannot meet in another way while the floor holds.
    fn parts(&self, pair: &Pair, slop: f64) -> bool {
        pair.lower.top(self.normal) <= self.lower + slop && pair.upper.top(-self.normal) <= self.upper + slop
    }

    fn hides(&self, pair: &Pair, slop: f64) -> bool {
        self.normal.dot(pair.normal()) <= PARALLEL && self.parts(pair, slop)
    }
}

impl Surroundings<'_> {
    fn slop(&self) -> f64 {
        SLOP * self.skin
    }

    fn is_height_field(&self) -> bool {
        matches!(self.lower.solid, Solid::Mesh(mesh) if mesh.grid.is_some())
    }

    /// Whether the lower solid has the pair's normal, and not only its piece.
    ///
    /// Just off an outer edge or vertex, along the normal, no other piece is nearer. That takes no shared vertices, so
    /// it holds across cracks and T-junctions too.
    pub fn is_real(&self, pair: &Pair) -> bool {
        let normal = pair.normal();
        if self.is_height_field() && normal.dot(self.lower.axes.y_axis) < -0.1 {
            return false;
        }
        if self.lower.solid.is_convex() || pair.is_on_face() {
            return true;
        }
        let Some(middle) = pair.lower.with_polytope(|polytope| polytope.middle_toward(normal)) else { return true };
        let probe = middle + normal * self.slop();
        let (spot, rounding) = (self.lower.local(probe), 1e-14 * (probe.length() + pair.lower.radius()));
        let own = pair.lower.nearest(probe).distance(probe) * (1.0 - 1e-9) - rounding;
        let mut near = self.lower.pieces_where(|bounds| gap(bounds, &Aabb::new(spot, spot)) < own);
        near.all(|piece| piece.nearest(probe).distance(probe) >= own)
    }

    /// Whether a face that is met hides a side of a part, as the top of one tile does the side of the next.
    pub fn is_seam(&self, pair: &Pair, pairs: &[Pair]) -> bool {
        let hides = |other: &Pair| other.is_met(self.skin) && Floor::of(other).hides(pair, self.slop());
        pair.lower.solid().is_some() && pairs.iter().any(hides)
    }

    /// What the pairs give once every false normal is mended or dropped.
    pub fn touches<'a>(&self, mut pairs: Vec<Pair<'a>>, path: DVec3) -> Vec<Touch> {
        let (skin, slop) = (self.skin, self.slop());
        // The far side of a piece that the path goes round would count as overlap now.
        pairs.retain(|pair| pair.shift == DVec3::ZERO || pair.gap() >= -slop);
        // Floors come first: what is met before what is not, and faces before edges.
        pairs.sort_by_cached_key(|pair| (!pair.is_met(skin), !pair.is_on_face()));
        let (mut floors, mut real, mut hidden, mut inner) = (Vec::<Floor>::new(), Vec::new(), Vec::new(), Vec::new());
        for pair in pairs {
            if let Some(floor) = floors.iter().find(|floor| floor.hides(&pair, slop)) {
                hidden.push(pair.along(floor.normal));
            } else if !self.is_real(&pair) {
                inner.push(pair);
            } else {
                if pair.is_met(skin)
                    && floors.len() < MOST_FLOORS
                    && !floors.iter().any(|floor| floor.parts(&pair, slop))
                {
                    floors.push(Floor::of(&pair));
                }
                real.push(pair);
            }
        }
        // The side of a part may have been taken before the floor that hides it.
        let later =
            |pair: &Pair<'a>| floors.iter().find(|floor| floor.hides(pair, slop)).map(|floor| pair.along(floor.normal));
        real.retain(|pair| later(pair).map(|mended| hidden.push(mended)).is_none());
        let deepest = self.overlap(&real, &inner) - slop;
        let mut touches = self.own_touches(&real);
        touches.extend(hidden.iter().filter_map(|pair| pair.touch_where_facing(skin)));
        for pair in inner {
            touches.extend(match later(&pair) {
                Some(mended) => mended.touch_where_facing(skin),
                None => self.mended(&pair, path, deepest),
            });
        }
        touches
    }

    /// A triangle that the body is beside and not over leaves it to the one that it is over, if there is one.
    fn own_touches(&self, pairs: &[Pair]) -> Vec<Touch> {
        let (mut touches, mut beside) = (Vec::new(), Vec::new());
        for pair in pairs {
            let is_clipped = pair.lower.solid().is_none() && pair.is_on_face() && ball(&pair.upper).is_none();
            let touch = if is_clipped { pair.touch_where_facing(self.skin) } else { pair.touch(self.skin) };
            if pair.is_met(self.skin) && !touch.as_ref().is_some_and(|touch| touch.is_met) {
                beside.push(pair);
            }
            touches.extend(touch);
        }
        beside.retain(|pair| !touches.iter().any(|touch| touch.is_met && touch.normal.dot(pair.normal()) > PARALLEL));
        touches.extend(beside.into_iter().filter_map(|pair| pair.touch(self.skin)));
        touches
    }

    /// How deep the solids truly lie in each other, as a gap. A mended normal that shows more is a false one.
    fn overlap(&self, real: &[Pair], inner: &[Pair]) -> f64 {
        let touches = |pair: &&Pair| pair.shift == DVec3::ZERO && pair.is_met(self.skin);
        let deepest = real.iter().filter(touches).map(Pair::gap).reduce(f64::min);
        let by_faces = || inner.iter().filter(touches).map(|pair| self.on_face(pair).gap()).reduce(f64::max);
        deepest.or_else(by_faces).unwrap_or(0.0).min(0.0)
    }

    /// With the normal of the lower piece's face that best separates the two as they now lie.
    fn on_face<'a>(&self, pair: &Pair<'a>) -> Pair<'a> {
        let best = match pair.lower {
            Piece::Triangle(_, front) if self.is_height_field() || pair.upper.solid().is_some_and(Solid::is_point) => {
                Some(front)
            }
            lower => lower.with_polytope(|faces| faces.best_face(|direction| pair.upper.support(direction, 0.0)).0),
        };
        best.map_or(*pair, |normal| pair.along(normal))
    }

    /// The contact of a pair whose own normal is false. No gap in it is under `deepest`.
    fn mended(&self, pair: &Pair, path: DVec3, deepest: f64) -> Option<Touch> {
        let on_face = self.on_face(pair);
        if !pair.is_met(self.skin) {
            // It is kept in case the body turns. A plane that the path crosses would deflect a miss.
            let is_clear = |touch: &Touch| touch.deepest.gap >= path.dot(touch.normal).max(0.0);
            return on_face
                .touch_where_facing(self.skin)
                .filter(is_clear)
                .map(|touch| Touch { is_met: false, ..touch });
        }
        let presses = PRESSES.into_iter().filter(|_| ball(&pair.upper).is_none());
        let pressed = presses.map(|skins| pair.shifted(pair.shift + pair.normal() * (skins * self.skin), self.skin));
        let mut choices = pressed.filter(|pressed| self.is_real(pressed)).chain([on_face]);
        choices.find(|choice| choice.gap() >= deepest)?.touch(self.skin)
    }
}
