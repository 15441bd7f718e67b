//! Springs, joints and gears.
//!
//! A link holds a few coordinates of two bodies. [`gauge`] measures them, [`rows`] gives each a law for one step, and
//! [`system`] solves the laws of all the links of one pair together. End 0 is a link's first body, and a coordinate
//! grows as that moves against the second.

mod audit;
mod brace;
mod freedom;
mod gauge;
mod rows;
mod steps;
mod system;

use glam::{DQuat, DVec2, DVec3};
use serde::{Deserialize, Serialize};

pub(crate) use audit::Means;
pub(crate) use freedom::{Coordinate, Restraint, Seeking, unwound};
pub(crate) use gauge::Gauge;
pub(crate) use rows::{Attempt, Last, Row, Step};
pub(crate) use system::{Base, System};

use crate::mechanics::contact::surface::Softness;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

/// What a link holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LinkKind {
    /// Two points, by a force in proportion to the stretch and its rate.
    Spring,
    /// All motion.
    Fixed,
    /// All but a turn about its axis.
    Hinge,
    /// All but a slide along its axis.
    Slider,
    /// One point.
    Ball,
    /// The distance between two points.
    Distance,
    /// The ratio of two spins.
    Gear,
    /// A wheel to its chassis. It spins about its axis, and may steer about and be sprung along another.
    Wheel,
    /// Whichever of the six freedoms it does not allow.
    SixDof,
    /// Nothing. Its two bodies pass through each other.
    Apart,
    /// The axes of the world that a body [is locked](crate::Body::lock_rotation) along or about. It shows only as a force.
    Lock,
}

impl LinkKind {
    /// The word for it in scenes and output, such as `hinge`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Spring => "spring",
            Self::Fixed => "fixed",
            Self::Hinge => "hinge",
            Self::Slider => "slider",
            Self::Ball => "ball",
            Self::Distance => "distance",
            Self::Gear => "gear",
            Self::Wheel => "wheel",
            Self::SixDof => "six-dof",
            Self::Apart => "apart",
            Self::Lock => "lock",
        }
    }

    pub(crate) fn is_rigid(self) -> bool {
        !matches!(self, Self::Spring | Self::Apart)
    }

    /// The link's own axes that it allows no turn about.
    pub(crate) fn held_turns(self) -> &'static [DVec3] {
        match self {
            Self::Fixed | Self::Slider => &DVec3::AXES,
            Self::Hinge => &[DVec3::Y, DVec3::Z],
            _ => &[],
        }
    }
}

/// A link's mechanics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Joint {
    pub kind: LinkKind,
    /// In each body's axes, from its centre of mass.
    pub anchors: [DVec3; 2],
    /// The link's own axes in each body's. Its axis is their x.
    pub frames: [DQuat; 2],
    pub spring: Softness,
    pub length: f64,
    pub ratio: f64,
    /// In metres or radians.
    pub limits: Option<[f64; 2]>,
    /// The speed that it seeks, and its greatest force or torque.
    pub motor: Option<(f64, f64)>,
    pub friction: f64,
    /// Its two bodies still meet.
    pub collides: bool,
    pub restraints: Box<[Restraint]>,
    /// About where its turns about x and y stood as the frame started, which tells their whole turns.
    pub turns: DVec2,
    /// The force and the torque that break it.
    pub strength: [f64; 2],
}

/// One body of a pair, as a step starts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct End {
    pub pose: Pose,
    pub velocity: Spatial,
    /// The velocity that it is expected to end the step with.
    pub guess: Spatial,
    /// Zero unless it is dynamic.
    pub mobility: Mobility,
    /// How many links it has.
    pub links: f64,
}

impl End {
    /// What a unit of `pull` adds to its own speed.
    fn response(&self, pull: Spatial) -> f64 {
        pull.dot(self.mobility.apply(pull))
    }
}

/// The most that a unit of `pulls` can add to its speed, were all the links of both bodies to pull with it.
fn crowded_response(ends: &[End; 2], pulls: [Spatial; 2]) -> f64 {
    ends[0].response(pulls[0]) * ends[0].links + ends[1].response(pulls[1]) * ends[1].links
}

impl Joint {
    /// One of this kind that holds these alone, at the bodies' centres.
    pub fn of(kind: LinkKind, restraints: Box<[Restraint]>) -> Self {
        Self {
            kind,
            anchors: [DVec3::ZERO; 2],
            frames: [DQuat::IDENTITY; 2],
            spring: Softness::default(),
            length: 0.0,
            ratio: 1.0,
            limits: None,
            motor: None,
            friction: 0.0,
            collides: true,
            restraints,
            turns: DVec2::ZERO,
            strength: [f64::INFINITY; 2],
        }
    }

    pub fn can_break(&self) -> bool {
        self.strength != [f64::INFINITY; 2]
    }

    /// How many rows its limits, its motor and its friction have.
    pub fn bounded_rows(&self) -> usize {
        let friction = if self.kind == LinkKind::Ball { 3 } else { 1 };
        2 * usize::from(self.limits.is_some())
            + usize::from(self.motor.is_some())
            + friction * usize::from(self.friction > 0.0)
            + self.restraints.iter().map(Restraint::bounded_rows).sum::<usize>()
    }

    /// Whether it is a spring that answers within `seconds`. To drift unchecked for that long would wind it up, or slip its damper.
    pub fn is_stiff(&self, ends: &[End; 2], seconds: f64) -> bool {
        let response = ends.iter().map(|end| end.mobility.linear * end.links).sum::<f64>();
        let Softness { stiffness, damping } = self.spring;
        self.kind == LinkKind::Spring && (stiffness * seconds).max(damping) * response * seconds > 4.0
    }
}
