//! Whether a fast answer is also a right one.

use stiction::{CrowdKind, DVec3};

use super::overlap;
use crate::engine::Snapshot;
use crate::peers::{Body, Description, Joint, Kind, Shape};

#[derive(Clone, Copy)]
pub enum Soundness {
    /// No box has a net force on it, so each should end at x + v t.
    Drift,
    /// Nothing can say where each body of a heap should end, only that it is in the bin and in no other body.
    OverlapInBin,
    /// As for a heap, in a drum or on hills. A body that gets through those falls below them.
    Overlap,
    /// The two halves of a joint should be at one point.
    JointGap,
}

impl Soundness {
    pub fn of(kind: CrowdKind) -> &'static [Self] {
        match kind {
            CrowdKind::Rain | CrowdKind::Hulls => &[Self::OverlapInBin],
            CrowdKind::Drum => &[Self::Overlap],
            CrowdKind::Ragdolls | CrowdKind::Cars => &[Self::Overlap, Self::JointGap],
            CrowdKind::Net => &[Self::JointGap],
            _ => &[Self::Drift],
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Drift => "furthest that a box is out of place",
            Self::OverlapInBin | Self::Overlap => "deepest overlap",
            Self::JointGap => "widest joint gap",
        }
    }

    /// In metres, and infinite if a body has gone.
    pub fn measure(self, scene: &Description, last: &Snapshot, seconds: f64) -> f64 {
        let is_present = |body: &Body| last.get(&body.name).is_some_and(|state| state.position.is_finite());
        match self {
            _ if !scene.bodies.iter().all(is_present) => f64::INFINITY,
            Self::Drift => scene.bodies.iter().map(|body| drift(scene, body, last, seconds)).fold(0.0, f64::max),
            Self::OverlapInBin if !is_in_bin(scene, last) => f64::INFINITY,
            Self::OverlapInBin | Self::Overlap => overlap::deepest(scene, last),
            Self::JointGap => scene.joints().map(|joint| gap(scene, &joint, last)).fold(0.0, f64::max),
        }
    }
}

fn drift(scene: &Description, body: &Body, last: &Snapshot, seconds: f64) -> f64 {
    let expected = DVec3::from(body.position) + seconds * DVec3::from(body.velocity);
    let error = last[&body.name].position - expected;
    let is_driven = || body.velocity == [0.0; 3] && scene.actions.iter().any(|push| push.body == body.name);
    match body.shape {
        // The ball that knocks the pyramid is meant to fall.
        Shape::Sphere(_) => 0.0,
        // A platform's path is given to the engine.
        _ if body.kind != Kind::Dynamic => 0.0,
        // A puck may be anywhere on top of its crate.
        _ if is_driven() => error.y.abs(),
        _ => error.length(),
    }
}

fn gap(scene: &Description, joint: &Joint<'_>, last: &Snapshot) -> f64 {
    let [first, second] = joint.ends(DVec3::X).map(|(body, frame)| match body {
        Some(body) => {
            let state = &last[&scene.bodies[body].name];
            state.position + state.rotation * frame.position
        }
        None => frame.position,
    });
    first.distance(second)
}

/// The bin's walls are the fixed bodies furthest from its axis, and its floor is at y = 0.
fn is_in_bin(scene: &Description, last: &Snapshot) -> bool {
    let reach = |position: DVec3| position.x.abs().max(position.z.abs());
    let places =
        |kind: Kind| scene.bodies.iter().filter(move |body| body.kind == kind).map(|body| last[&body.name].position);
    let walls = places(Kind::Fixed).map(reach).fold(0.0, f64::max);
    places(Kind::Dynamic).all(|position| position.y > 0.0 && reach(position) < walls)
}
