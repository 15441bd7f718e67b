//! A contact as one flat patch that carries one six-dimensional impulse.
//!
//! The patch's axes are two tangents and the normal. Its six directions come in two groups of three:
//! `tangent` is (slide x, slide y, twist), and `normal` is (press, tilt x, tilt y).

use std::ops::{Add, Mul, Sub};

use arrayvec::ArrayVec;
use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use smallvec::{SmallVec, smallvec};

use crate::mechanics::collision::collide::{Point, Points};
use crate::mechanics::contact::coupling;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::PRECISION;

/// A relative velocity, or a displacement, in a patch's directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Relative {
    pub tangent: DVec3,
    pub normal: DVec3,
}

impl Relative {
    /// Those of its parts that move a point within `radius` by less than `most`.
    pub fn under(self, most: f64, radius: f64) -> Self {
        let kept = |motion: DVec3, arms: DVec3| {
            DVec3::select((motion * arms).abs().cmplt(DVec3::splat(most)), motion, DVec3::ZERO)
        };
        Self {
            tangent: kept(self.tangent, DVec3::new(1.0, 1.0, radius)),
            normal: kept(self.normal, DVec3::new(1.0, radius, radius)),
        }
    }
}

/// The impulse on the upper body, in a patch's directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Impulse {
    pub friction: DVec3,
    pub normal: DVec3,
    /// Rolling resistance, about the two tangents.
    pub rolling: DVec2,
}

/// A contact's impulse on one body over a frame, in world axes about that body's centre.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Load {
    pub normal: Spatial,
    pub friction: Spatial,
}

impl Load {
    pub fn total(&self) -> Spatial {
        self.normal + self.friction
    }

    /// With no friction if that is only rounding, for a body of this `radius`.
    pub fn without_rounding(self, radius: f64) -> Self {
        let is_rounding =
            self.friction.strength(radius) <= crate::mechanics::tolerance::PRECISION * self.normal.linear.length();
        if is_rounding { Self { friction: Spatial::ZERO, ..self } } else { self }
    }

    pub fn is_zero(&self) -> bool {
        self.normal.linear == DVec3::ZERO
    }

    /// The equal and opposite load, about the other body's centre at `offset`.
    pub fn reaction(&self, offset: DVec3) -> Self {
        Self { normal: -self.normal.about(offset), friction: -self.friction.about(offset) }
    }
}

/// The relative velocity that a unit impulse causes: `[tangent cross; crossᵀ normal]`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Response {
    pub tangent: DMat3,
    pub cross: DMat3,
    pub normal: DMat3,
}

impl Response {
    pub fn apply(&self, impulse: &Impulse) -> Relative {
        let pressing = impulse.normal + tilting(impulse.rolling);
        Relative {
            tangent: self.tangent * impulse.friction + self.cross * pressing,
            normal: self.cross.mul_transpose_vec3(impulse.friction) + self.normal * pressing,
        }
    }

    pub fn add_scaled(&mut self, other: &Self, weight: f64) {
        self.tangent += other.tangent * weight;
        self.cross += other.cross * weight;
        self.normal += other.normal * weight;
    }
}

/// A moment about the tangents, as a vector of the `normal` group.
pub(crate) fn tilting(moment: DVec2) -> DVec3 {
    DVec3::new(0.0, moment.x, moment.y)
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Corner {
    /// A unit push at (x, y), in the `normal` group: (1, y, -x).
    pub row: DVec3,
    pub gap: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Patch {
    /// Columns: two tangents, then the normal, which points at the upper body.
    pub axes: DMat3,
    /// From the upper body's centre.
    pub origin: DVec3,
    /// The lower body's centre, from the upper one's.
    pub offset: DVec3,
    pub corners: SmallVec<[Corner; 4]>,
    /// The mean distance of the touching region from its middle: the lever of its friction against twisting.
    pub arm: f64,
    /// The smallest gap.
    pub gap: f64,
}

impl Patch {
    /// `points` are taken from the upper body's centre. Those within `skin` of the deepest make the touching region.
    pub fn new(normal: DVec3, points: &Points, offset: DVec3, skin: f64) -> Self {
        let (first, second) = normal.any_orthonormal_pair();
        let axes = DMat3::from_cols(first, second, normal);
        if let [Point { position: origin, gap }] = points[..] {
            let corners = smallvec![Corner { row: DVec3::X, gap }];
            return Self { axes, origin, offset, corners, arm: 0.0, gap };
        }
        let gap = points.iter().map(|point| point.gap).fold(f64::INFINITY, f64::min);
        let touching = || points.iter().filter(|point| point.gap <= gap + 2.0 * skin);
        let origin = touching().map(|point| point.position).sum::<DVec3>() / touching().count().max(1) as f64;
        let flat = |position: DVec3| axes.mul_transpose_vec3(position - origin).xy();
        let corners = points.iter().map(|point| Corner { row: row_at(flat(point.position)), gap: point.gap }).collect();
        let mut outline: ArrayVec<DVec2, 9> = touching().map(|point| flat(point.position)).collect();
        // Points come in order for a rigid patch, which is not that of all those that have sunk into a soft one.
        let turns = || outline.iter().zip(outline.iter().cycle().skip(1)).map(|(from, to)| from.perp_dot(*to));
        if outline.len() > 3 && turns().any(|turn| turn < 0.0) && turns().any(|turn| turn > 0.0) {
            outline.sort_by(|left, right| left.to_angle().total_cmp(&right.to_angle()));
        }
        Self { axes, origin, offset, corners, arm: mean_radius(&outline), gap }
    }

    /// Turns its tangents so that the first is nearest to the world's x, or to z on a wall that faces x.
    pub fn face_the_world(&mut self) {
        let normal = self.normal();
        let first = if normal.x.abs() < 0.999 { DVec3::X } else { DVec3::Z }.reject_from_normalized(normal).normalize();
        let axes = DMat3::from_cols(first, normal.cross(first), normal);
        for Corner { row, .. } in &mut self.corners {
            *row = tilting(axes.mul_transpose_vec3(self.axes * row.yz().extend(0.0)).xy()) + DVec3::X;
        }
        self.axes = axes;
    }

    /// The one of `loads` that bore nearest to it, for a pair with several patches.
    ///
    /// A patch that is clear, or that the load did not pass through, gets none. Several would start from one load.
    pub fn likest(&self, loads: impl Iterator<Item = Load>) -> Load {
        let facing = loads.filter(|load| load.normal.linear.normalize_or_zero().dot(self.normal()) > 0.9);
        let offset = |load: &Load| load.normal.about(self.origin).angular.length() / load.normal.linear.length();
        let lever = self.origin.length();
        let within = if self.gap > 2e-3 * lever { -1.0 } else { self.width() + 0.05 * lever };
        facing
            .filter(|load| offset(load) <= within)
            .min_by(|left, right| offset(left).total_cmp(&offset(right)))
            .unwrap_or_default()
    }

    /// See [`coupling::half_axes`]. It is None unless a face both touches and twists.
    pub fn friction_axes(&self, slip: DVec3, skin: f64) -> Option<[f64; 2]> {
        if self.corners.len() < 3 || slip.z.abs() * self.arm <= PRECISION * slip.xy().length() {
            return None;
        }
        let touching = self.corners.iter().filter(|corner| corner.gap <= self.gap + 2.0 * skin);
        let outline: ArrayVec<DVec2, 9> = touching.map(|corner| corner.row.yz().perp()).collect();
        coupling::half_axes(&outline, self.arm, slip)
    }

    /// How far its furthest corner lies from its origin.
    pub fn width(&self) -> f64 {
        self.corners.iter().map(|corner| corner.row.yz().length()).fold(0.0, f64::max)
    }

    pub fn normal(&self) -> DVec3 {
        self.axes.z_axis
    }

    /// The patch's origin from the lower body's centre.
    pub fn lower_origin(&self) -> DVec3 {
        self.origin - self.offset
    }

    /// The motion at the patch of a body whose centre lies `origin` before it.
    pub fn motion(&self, origin: DVec3, velocity: Spatial) -> Relative {
        let linear = self.axes.mul_transpose_vec3(velocity.at(origin));
        let angular = self.axes.mul_transpose_vec3(velocity.angular);
        Relative { tangent: linear.with_z(angular.z), normal: DVec3::new(linear.z, angular.x, angular.y) }
    }

    /// The upper body's motion less the lower one's.
    pub fn relative(&self, upper: Spatial, lower: Spatial) -> Relative {
        self.motion(self.origin, upper) - self.motion(self.lower_origin(), lower)
    }

    /// The world form of an impulse with these two groups, about a centre that lies `origin` before the patch.
    pub fn wrench(&self, origin: DVec3, tangent: DVec3, normal: DVec3) -> Spatial {
        let linear = self.axes * tangent.with_z(normal.x);
        Spatial::new(linear, origin.cross(linear) + self.axes * DVec3::new(normal.y, normal.z, tangent.z))
    }

    /// The whole of `impulse` on the upper body.
    pub fn total(&self, impulse: &Impulse) -> Spatial {
        self.wrench(self.origin, impulse.friction, impulse.normal + tilting(impulse.rolling))
    }

    pub fn load(&self, impulse: &Impulse) -> Load {
        Load {
            normal: self.wrench(self.origin, DVec3::ZERO, impulse.normal),
            friction: self.wrench(self.origin, impulse.friction, tilting(impulse.rolling)),
        }
    }

    /// The part of `load` that this patch can carry. An earlier frame's load needs no matching of points this way.
    pub fn impulse(&self, load: &Load, rolls: bool) -> Impulse {
        let local = |wrench: Spatial| {
            let wrench = wrench.about(self.origin);
            (self.axes.mul_transpose_vec3(wrench.linear), self.axes.mul_transpose_vec3(wrench.angular))
        };
        let ((press, tilt), (slide, turn)) = (local(load.normal), local(load.friction));
        if press.z <= 0.0 {
            return Impulse::default();
        }
        Impulse {
            friction: slide.with_z(turn.z),
            normal: DVec3::new(press.z, tilt.x, tilt.y),
            rolling: if rolls { turn.xy() } else { DVec2::ZERO },
        }
    }

    /// Any impulse on the upper body, in the patch's directions.
    pub fn components(&self, wrench: Spatial) -> Impulse {
        let Relative { tangent, normal } = self.motion(DVec3::ZERO, wrench.about(self.origin));
        Impulse { friction: tangent, normal, rolling: DVec2::ZERO }
    }

    /// The response of any body, however it is held.
    pub fn response(&self, origin: DVec3, mobility: &Symmetric) -> Response {
        let linear = mobility.linear.x_axis.x;
        if *mobility == Symmetric::blocks(linear, mobility.angular) {
            return self.free_response(origin, &Mobility { linear, angular: mobility.angular });
        }
        let moved =
            |tangent: DVec3, normal: DVec3| self.motion(origin, mobility.apply(self.wrench(origin, tangent, normal)));
        let slid = DVec3::AXES.map(|unit| moved(unit, DVec3::ZERO).tangent);
        let pressed = DVec3::AXES.map(|unit| moved(DVec3::ZERO, unit));
        Response {
            tangent: DMat3::from_cols(slid[0], slid[1], slid[2]),
            cross: DMat3::from_cols(pressed[0].tangent, pressed[1].tangent, pressed[2].tangent),
            normal: DMat3::from_cols(pressed[0].normal, pressed[1].normal, pressed[2].normal),
        }
    }

    /// The response of a free body, at a third of the cost of [`Self::response`].
    pub fn free_response(&self, origin: DVec3, mobility: &Mobility) -> Response {
        let turning = self.axes.transpose() * (mobility.angular * self.axes);
        let lever = self.axes.mul_transpose_vec3(origin);
        let [first, second, third] = DVec3::AXES.map(|unit| lever.cross(unit));
        let [x, y, z] = [first, second, third].map(|moment| turning * moment);
        let (xy, mass) = (first.dot(y), mobility.linear);
        Response {
            tangent: DMat3::from_cols(
                DVec3::new(mass + first.dot(x), xy, x.z),
                DVec3::new(xy, mass + second.dot(y), y.z),
                DVec3::new(x.z, y.z, turning.z_axis.z),
            ),
            cross: DMat3::from_cols(
                DVec3::new(first.dot(z), second.dot(z), z.z),
                DVec3::new(x.x, y.x, turning.x_axis.z),
                DVec3::new(x.y, y.y, turning.y_axis.z),
            ),
            normal: DMat3::from_cols(
                DVec3::new(mass + third.dot(z), z.x, z.y),
                DVec3::new(z.x, turning.x_axis.x, turning.x_axis.y),
                DVec3::new(z.y, turning.x_axis.y, turning.y_axis.y),
            ),
        }
    }
}

fn row_at(point: DVec2) -> DVec3 {
    DVec3::new(1.0, point.y, -point.x)
}

/// The mean distance of a convex polygon's area from its centroid.
///
/// It is the root mean square distance times √3/2 for a line and 0.9372 for a square. A blend by the ratio of the
/// principal spreads is within 1% for every rectangle and for a disc, and needs no logarithms.
fn mean_radius(outline: &[DVec2]) -> f64 {
    let &[.., mut previous] = outline else { return 0.0 };
    let (mut area, mut centre, mut squares, mut product) = (0.0, DVec2::ZERO, DVec2::ZERO, 0.0);
    let mut span: f64 = 0.0;
    for &corner in outline {
        let (weight, sum) = (previous.perp_dot(corner) / 2.0, previous + corner);
        area += weight;
        centre += sum * (weight / 3.0);
        squares += (previous * previous + corner * corner + sum * sum) * (weight / 12.0);
        product += (previous.x * previous.y + corner.x * corner.y + sum.x * sum.y) * (weight / 12.0);
        span = span.max(previous.distance_squared(corner));
        previous = corner;
    }
    if area.abs() <= 1e-6 * span {
        return span.sqrt() / 4.0;
    }
    centre /= area;
    let (squares, product) = (squares / area - centre * centre, product / area - centre.x * centre.y);
    let spread = squares.element_sum().max(1e-4 * span);
    let roundness = 2.0 * (squares.element_product() - product * product).max(0.0).sqrt() / spread;
    spread.sqrt() * (0.8660 + 0.0712 * roundness * (0.6 + 0.4 * roundness))
}

impl Add for Load {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { normal: self.normal + other.normal, friction: self.friction + other.friction }
    }
}

impl Add for Relative {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { tangent: self.tangent + other.tangent, normal: self.normal + other.normal }
    }
}

impl Sub for Relative {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { tangent: self.tangent - other.tangent, normal: self.normal - other.normal }
    }
}

impl Add for Impulse {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            friction: self.friction + other.friction,
            normal: self.normal + other.normal,
            rolling: self.rolling + other.rolling,
        }
    }
}

impl Sub for Impulse {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Impulse {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self { friction: self.friction * factor, normal: self.normal * factor, rolling: self.rolling * factor }
    }
}
