//! A patch as a stiff, heavily damped spring (the soft step of Catto 2024), for relaxation.
//!
//! Vectors are in the two groups of [`super::patch`]. Impulses are those of a whole frame, in units of the pair's
//! reduced mass, so that every number is near 1 whatever the masses.

mod pass;

use std::f32::consts::TAU;

use glam::{DVec3, Mat3A, Vec2, Vec3A, Vec3Swizzles, Vec4};
use serde::{Deserialize, Serialize};

use super::elastic::bed;
use super::friction::Grip;
use super::normal::Bearing;
use super::patch::{Corner, Patch, Relative};
use super::rough::{Packed, PackedLoad, Rough, RoughMobility};
use super::surface::{FrictionLaw, Softness};
use super::tolerance::Scale;

/// The spring's natural frequency, in cycles for each substep. It is doubled against fixed and kinematic bodies.
const FREQUENCY: f32 = 0.125;
const DAMPING_RATIO: f32 = 10.0;

/// The gap of a lane that holds no corner.
const NO_CORNER: f32 = 1e20;

/// Four corners side by side, for vector instructions.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Corners {
    /// The last two elements of each [`Corner::row`].
    tilts: [Vec4; 2],
    gaps: Vec4,
}

impl Corners {
    const NONE: Self = Self { tilts: [Vec4::ZERO; 2], gaps: Vec4::splat(NO_CORNER) };

    /// Each corner's share of a motion in the `normal` group.
    fn along(&self, motion: Vec3A) -> Vec4 {
        self.tilts[0] * motion.y + self.tilts[1] * motion.z + motion.x
    }

    fn row(&self, lane: usize) -> Vec3A {
        Vec3A::new(1.0, self.tilts[0][lane], self.tilts[1][lane])
    }
}

/// A motion, or an impulse, in the patch's directions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Groups {
    pub tangent: Vec3A,
    pub normal: Vec3A,
}

/// `[tangent cross; crossᵀ normal]`, as in [`super::patch::Response`].
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Response {
    tangent: Mat3A,
    cross: Mat3A,
    normal: Mat3A,
}

/// What a soft patch takes from its pair of bodies.
pub(crate) struct Terms {
    pub grip: Grip,
    pub scale: Scale,
    pub reduced_mass: f64,
    /// The lower surface's motion beyond its body's velocity.
    pub carry: Relative,
    /// The speed at which a bounce must part.
    pub rebound: f64,

    pub is_anchored: bool,
    /// Overlap is only the mark of a bounce, and is not sprung.
    pub is_rigid: bool,
    pub softness: Option<Softness>,
    /// The length of a frame.
    pub seconds: f64,
}

/// What few patches have.
#[derive(Serialize, Deserialize)]
struct Extras {
    carry: Groups,
    /// A ninth corner is left out.
    corners: Option<Corners>,
    rolling: Vec2,
    rolling_sum: Vec2,
    rolling_arm: f32,
    rebound: f32,
    bed: Option<Bed>,
}

/// A soft material's own spring, which takes the place of the usual one where it is softer.
#[derive(Serialize, Deserialize)]
struct Bed {
    /// The depth under a unit impulse in each frame, over the frame's length.
    sinking: Mat3A,
    /// Damping over stiffness, in frames.
    lag: f32,
    /// The share of its depth that it undoes in a substep, if it is in use.
    recovery: Option<f32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SoftPatch {
    /// The lower body's velocity, and how far it has moved in this frame.
    pub lower: Packed,
    pub lower_shift: Packed,
    axes: Mat3A,
    origin: Vec3A,
    lower_origin: Vec3A,
    corners: Corners,
    response: Response,
    compliance: Mat3A,
    impulse: Groups,
    sum: Groups,
    extras: Option<Box<Extras>>,
    unit: f32,
    sliding: f32,
    arm: f32,
    skin: f32,
    spring_back: f32,
    /// The spring's phase in a substep.
    turn: f32,
    pub gap: f32,
    bearing: Bearing,
    is_rigid: bool,
    law: FrictionLaw,
    pub sticks: bool,
}

impl SoftPatch {
    /// Starts from the part of `load` that the patch can carry.
    pub fn new(patch: &Patch, terms: &Terms, load: &PackedLoad) -> Self {
        let gather = |some: &[Corner]| {
            let mut corners = Corners::NONE;
            for (lane, corner) in some.iter().take(4).enumerate() {
                (corners.tilts[0][lane], corners.tilts[1][lane]) = (corner.row.y as f32, corner.row.z as f32);
                corners.gaps[lane] = corner.gap as f32;
            }
            corners
        };
        let [first, second, normal] = [0, 1, 2].map(|axis| patch.axes.col(axis).as_vec3a());
        let unit = terms.reduced_mass as f32;
        let has_extras = patch.corners.len() > 4
            || terms.carry != Relative::default()
            || terms.grip.rolling > 0.0
            || terms.rebound > 0.0
            || terms.softness.is_some();
        let extras = || Extras {
            carry: Groups { tangent: terms.carry.tangent.as_vec3a(), normal: terms.carry.normal.as_vec3a() },
            corners: (patch.corners.len() > 4).then(|| gather(&patch.corners[4..])),
            rolling: Vec2::ZERO,
            rolling_sum: Vec2::ZERO,
            rolling_arm: terms.grip.rolling as f32,
            rebound: terms.rebound as f32,
            bed: terms.softness.map(|Softness { stiffness, damping }| {
                let sinking = bed(patch, terms.scale.size) * (terms.reduced_mass / (stiffness * terms.seconds.powi(2)));
                let lag = (damping / (stiffness * terms.seconds)) as f32;
                Bed { sinking: sinking.as_mat3().into(), lag, recovery: None }
            }),
        };
        let is_constant = terms.grip.law == FrictionLaw::ConstantLimit;
        let mut soft = Self {
            lower: Packed::ZERO,
            lower_shift: Packed::ZERO,
            axes: Mat3A::from_cols(first, second, normal),
            origin: patch.origin.as_vec3a(),
            lower_origin: patch.lower_origin().as_vec3a(),

            corners: gather(&patch.corners),
            response: Response::default(),
            compliance: Mat3A::ZERO,
            impulse: Groups::default(),
            sum: Groups::default(),
            extras: has_extras.then(|| Box::new(extras())),
            unit,
            sliding: (terms.grip.sliding / if is_constant { terms.reduced_mass } else { 1.0 }) as f32,
            arm: if terms.grip.arm > terms.scale.skin() { terms.grip.arm as f32 } else { 0.0 },

            skin: terms.scale.skin() as f32,
            spring_back: terms.scale.spring_back() as f32,

            turn: TAU * FREQUENCY * if terms.is_anchored { 2.0 } else { 1.0 },
            gap: patch.gap as f32,
            bearing: Bearing::default(),
            is_rigid: terms.is_rigid && terms.softness.is_none(),
            law: terms.grip.law,
            sticks: false,
        };
        if !load.is_zero() {
            let (inverse, factor) = (soft.axes.transpose(), unit.recip());
            let [(press, tilt), (slide, turn)] = [load.normal, load.friction].map(|part| {
                let part = part.rough() * factor;
                (inverse * part.linear, inverse * (part.angular - soft.origin.cross(part.linear)))
            });
            if press.z > 0.0 {
                soft.impulse = Groups { tangent: slide.with_z(turn.z), normal: tilt.zxy().with_x(press.z) };
                if let Some(extras) = soft.extras.as_mut().filter(|extras| extras.rolling_arm > 0.0) {
                    extras.rolling = turn.xy();
                }
            }
        }
        soft
    }

    /// The patch that it was made from, to single precision.
    pub fn patch(&self) -> Patch {
        let corners = self.all_corners().flat_map(|corners| {
            (0..4).map(|lane| Corner { row: corners.row(lane).as_dvec3(), gap: f64::from(corners.gaps[lane]) })
        });
        Patch {
            axes: self.axes.as_dmat3(),
            origin: self.origin.as_dvec3(),
            offset: self.offset(),
            corners: corners.filter(|corner| corner.gap < f64::from(NO_CORNER)).collect(),
            arm: f64::from(self.arm),
            gap: f64::from(self.gap),
        }
    }

    fn more_corners(&self) -> Option<&Corners> {
        self.extras.as_ref()?.corners.as_ref()
    }

    fn rolling(&self) -> Vec2 {
        self.extras.as_ref().map_or(Vec2::ZERO, |extras| extras.rolling)
    }

    fn all_corners(&self) -> impl Iterator<Item = &Corners> {
        std::iter::once(&self.corners).chain(self.more_corners())
    }

    pub fn normal(&self) -> DVec3 {
        self.axes.z_axis.as_dvec3()
    }

    /// The lower body's centre, from the upper one's.
    pub fn offset(&self) -> DVec3 {
        self.origin.as_dvec3() - self.lower_origin.as_dvec3()
    }

    /// Friction's limit over the load.
    pub fn friction(&self) -> f64 {
        let is_constant = self.law == FrictionLaw::ConstantLimit && self.is_loaded();
        f64::from(if is_constant { self.sliding / self.impulse.normal.x } else { self.sliding })
    }

    pub fn is_soft(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| extras.bed.is_some())
    }

    pub fn is_loaded(&self) -> bool {
        self.impulse.normal.x > 0.0
    }

    /// Takes in a substep's mobilities. The lower body's mass is divided among `sharing` contacts, and with none
    /// it does not yield.
    pub fn set_masses(&mut self, upper: &RoughMobility, lower: Option<&RoughMobility>, sharing: u8, substeps: u8) {
        self.response = self.free_response(self.origin, upper);
        let mut whole = self.response.normal;
        if let Some(lower) = lower {
            let (theirs, weight) = (self.free_response(self.lower_origin, lower), f32::from(sharing));
            whole += theirs.normal;
            self.response.tangent += theirs.tangent * weight;
            self.response.cross += theirs.cross * weight;
            self.response.normal += theirs.normal * weight;
        }
        // The spring is that of the two whole masses, or it would jump whenever a support is shared anew or rests.
        self.compliance = whole * (self.turn * (2.0 * DAMPING_RATIO + self.turn)).recip();
        let (usual, substeps) = (self.recovery(), f32::from(substeps));
        if let Some(bed) = self.extras.as_mut().and_then(|extras| extras.bed.as_mut()) {
            let sinking = bed.sinking * substeps;
            // One pass is stable only while the spring undoes less than it lets the load slacken.
            let stable = (1.0 - self.response.normal.x_axis.x / sinking.x_axis.x).max(usual);
            let recovery = (1.0 + bed.lag * substeps).recip().min(stable);
            bed.recovery = (sinking.x_axis.x * usual > self.compliance.x_axis.x).then_some(recovery);
            if bed.recovery.is_some() {
                self.compliance = sinking * recovery;
            }
        }
    }

    /// The share of an overlap that the spring undoes in a substep.
    fn recovery(&self) -> f32 {
        self.turn / (2.0 * DAMPING_RATIO + self.turn)
    }

    fn free_response(&self, origin: Vec3A, mobility: &RoughMobility) -> Response {
        let inverse = self.axes.transpose();
        let turning = inverse * ((mobility.angular * self.unit) * self.axes);
        let (lever, mass) = (inverse * origin, mobility.linear * self.unit);
        // A unit impulse's spin, and the velocity of the patch that goes with it.
        let [x, y, z] = Vec3A::AXES.map(|unit| {
            let spin = turning * lever.cross(unit);
            (unit * mass + spin.cross(lever), spin)
        });
        let [about_x, about_y, about_z] = [0, 1, 2].map(|axis| (turning.col(axis).cross(lever), turning.col(axis)));
        let tangent = |(linear, angular): (Vec3A, Vec3A)| linear.with_z(angular.z);
        let normal = |(linear, angular): (Vec3A, Vec3A)| angular.zxy().with_x(linear.z);
        Response {
            tangent: Mat3A::from_cols(tangent(x), tangent(y), tangent(about_z)),
            cross: Mat3A::from_cols(tangent(z), tangent(about_x), tangent(about_y)),
            normal: Mat3A::from_cols(normal(z), normal(about_x), normal(about_y)),
        }
    }

    /// The upper body's motion less the lower one's, with what the surface carries in `seconds`.
    #[inline(always)]
    pub fn relative(&self, upper: Rough, lower: Rough, seconds: f32) -> Groups {
        let inverse = self.axes.transpose();
        let linear = inverse * (upper.at(self.origin) - lower.at(self.lower_origin));
        let angular = inverse * (upper.angular - lower.angular);
        let (tangent, normal) = (linear.with_z(angular.z), angular.zxy().with_x(linear.z));
        match &self.extras {
            Some(extras) => Groups {
                tangent: tangent - extras.carry.tangent * seconds,
                normal: normal - extras.carry.normal * seconds,
            },
            None => Groups { tangent, normal },
        }
    }

    /// The smallest gap once the bodies have `moved`, in the `normal` group.
    pub fn gap_after(&self, moved: Vec3A) -> f32 {
        self.all_corners().map(|corners| (corners.gaps + corners.along(moved)).min_element()).fold(NO_CORNER, f32::min)
    }

    /// How fast the centre of pressure opens, for a `velocity` in the `normal` group.
    pub fn gap_rate(&self, velocity: Vec3A) -> f64 {
        if self.is_loaded() { f64::from(self.impulse.normal.dot(velocity) / self.impulse.normal.x) } else { 0.0 }
    }

    /// The load on the upper body, and that on the lower one.
    #[inline(always)]
    pub fn loads(&self) -> [PackedLoad; 2] {
        let Mat3A { x_axis, y_axis, z_axis } = self.axes;
        let (press, slide) = (self.impulse.normal * self.unit, self.impulse.tangent * self.unit);
        let rolling = self.rolling() * self.unit;
        let normal = (z_axis * press.x, x_axis * press.y + y_axis * press.z);
        let friction =
            (x_axis * slide.x + y_axis * slide.y, z_axis * slide.z + x_axis * rolling.x + y_axis * rolling.y);
        [(self.origin, 1.0), (self.lower_origin, -1.0)].map(|(origin, sign)| {
            let about = |(linear, moment): (Vec3A, Vec3A)| {
                (Rough { linear, angular: moment + origin.cross(linear) } * sign).packed()
            };
            PackedLoad { normal: about(normal), friction: about(friction) }
        })
    }

    /// The size of the normal impulse, and of the sliding friction.
    pub fn sizes(&self) -> (f64, f64) {
        let unit = f64::from(self.unit);
        (f64::from(self.impulse.normal.x) * unit, f64::from(self.impulse.tangent.xy().length()) * unit)
    }

    /// The work of sliding friction and of rolling resistance on this relative `velocity`.
    pub fn work(&self, velocity: Groups) -> (f64, f64) {
        let parts = (self.impulse.tangent.dot(velocity.tangent), self.rolling().dot(velocity.normal.yz()));
        (-f64::from(parts.0) * f64::from(self.unit), -f64::from(parts.1) * f64::from(self.unit))
    }

    /// The speed of the slip that friction resists.
    pub fn slip(&self, velocity: Groups) -> f64 {
        f64::from((self.ball().transpose() * velocity.tangent).length())
    }

    /// See [`super::friction::Ball`].
    fn ball(&self) -> Mat3A {
        let press = self.impulse.normal;
        let lever = if press.x > 0.0 { press * -press.x.recip() } else { Vec3A::ZERO };
        Mat3A::from_cols(Vec3A::X.with_z(lever.y), Vec3A::Y.with_z(lever.z), Vec3A::Z * self.arm)
    }

    /// Replaces the last substep's impulse with the mean of all `substeps`.
    pub fn average(&mut self, substeps: u8) {
        let share = f32::from(substeps).recip();
        self.impulse = Groups { tangent: self.sum.tangent * share, normal: self.sum.normal * share };
        if let Some(extras) = &mut self.extras {
            extras.rolling = extras.rolling_sum * share;
        }
    }
}
