//! What a character tells its neighbours of its walk, so that either end of a contact knows the law under its feet.

use glam::DVec3;

use crate::body::{Laws, Profile};
use crate::limits::MAX_FRICTION;
use crate::mechanics::contact::surface::{Coefficients, FrictionLaw};

/// The cosine of the most that a contact's normal may lie from that of the edge that is climbed, and be on that edge.
const ALONG_THE_EDGE: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gait {
    pub step_height: f64,
    /// That of the steepest foothold.
    pub least_cosine: f64,
    pub strength: f64,
    pub walk: DVec3,
    pub effort: Effort,
}

/// What its legs do in this frame beyond walking.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Effort {
    /// The newtons with which a jump presses it down.
    pub pressing: f64,
    pub climb: Option<Climb>,
}

/// Its hold on the edge of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Climb {
    /// It points at the character.
    pub normal: DVec3,
    /// What it wants, against the step.
    pub velocity: DVec3,
}

impl Gait {
    pub(super) fn level_walk(&self, laws: &Laws) -> DVec3 {
        self.walk.reject_from_normalized(laws.upward())
    }

    pub(super) fn stands_on(&self, normal: DVec3, laws: &Laws) -> bool {
        normal.dot(laws.upward()) >= self.least_cosine - 1e-9
    }
}

impl Laws {
    /// Where gravity does not say, it is y.
    pub(super) fn upward(&self) -> DVec3 {
        -self.gravity.normalize_or(DVec3::NEG_Y)
    }
}

impl Profile {
    /// If it has a foothold on a contact whose `normal` points at it: the friction there, whatever the materials, and the velocity that it wants.
    pub(in crate::body) fn foothold(&self, normal: DVec3, laws: &Laws) -> Option<(Coefficients, DVec3)> {
        let (gait, mass, up) = (self.gait.as_deref()?, self.inertia?.mass, laws.upward());
        let law = |friction: f64, friction_law: FrictionLaw| Coefficients {
            static_friction: friction,
            kinetic_friction: friction,
            friction_law,
            ..Default::default()
        };
        let load = mass * laws.gravity.length() * f64::from(self.gravity_scale).abs() + gait.effort.pressing;
        if !gait.stands_on(normal, laws) {
            let climb = gait.effort.climb.filter(|climb| climb.normal.dot(normal) > ALONG_THE_EDGE)?;
            return Some((law(load + gait.strength, FrictionLaw::ConstantLimit), climb.velocity));
        }
        // It has its strength beyond what holds it on the slope. Footholds share that by their loads, and no load adds to it.
        let (cosine, grip) = (normal.dot(up), load * normal.cross(up).length() + gait.strength);
        let friction = (grip / (load * cosine).max(f64::MIN_POSITIVE)).min(MAX_FRICTION);
        let level = gait.level_walk(laws);
        let along = (level - up * (level.dot(normal) / cosine)).normalize_or_zero() * level.length();
        Some((Coefficients { most_friction: grip as f32, ..law(friction, FrictionLaw::Cone) }, along))
    }
}
