//! From a glTF joint's limits and drives to the plainest link that has them. The connected node is the link's first body.

use glam::{DQuat, DVec3};
use serde::Deserialize;

use super::Asset;
use super::bodies::Built;
use super::container::invalid;
use super::physics::Unknown;
use super::tree::{HALF_TURNS, Node};
use crate::error::InputError;
use crate::limits::{MAX_DISTANCE, MAX_FORCE, MAX_WINDING};
use crate::mechanics::pose::Pose;
use crate::scene::model::reading::Reading;
use crate::scene::model::site::Site;
use crate::scene::{Body, BodyKind, Bound, Freedom, Link, Servo, Travel};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Limit {
    #[serde(default)]
    linear_axes: Vec<usize>,
    #[serde(default)]
    angular_axes: Vec<usize>,
    min: Option<f64>,
    max: Option<f64>,
    stiffness: Option<f64>,
    damping: Option<f64>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Motion {
    Linear,
    Angular,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Mode {
    #[default]
    Force,
    Acceleration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Drive {
    r#type: Motion,
    #[serde(default)]
    mode: Mode,
    axis: usize,
    max_force: Option<f64>,
    position_target: Option<f64>,
    velocity_target: Option<f64>,
    stiffness: Option<f64>,
    damping: Option<f64>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Deserialize)]
pub(super) struct JointKind {
    #[serde(default)]
    limits: Vec<Limit>,
    #[serde(default)]
    drives: Vec<Drive>,
    #[serde(flatten)]
    unknown: Unknown,
}

/// A limit that no one freedom's travel can hold: the places of its freedoms in [`Freedom::ALL`], its range, and its spring.
type Wider = (Vec<usize>, [f64; 2], Option<[f64; 2]>);

/// In degrees and metres.
struct Freedoms {
    travels: [Option<Travel>; 6],
    wider: Vec<Wider>,
    /// Where it holds the slides that are locked.
    offset: DVec3,
}

impl JointKind {
    pub fn checked(self, item: &str, reading: &mut Reading<'_>) -> Result<Self, InputError> {
        let unknown =
            self.limits.iter().map(|limit| &limit.unknown).chain(self.drives.iter().map(|drive| &drive.unknown));
        unknown.chain([&self.unknown]).for_each(|unknown| unknown.warn(item, reading));
        let axes = self.limits.iter().flat_map(|limit| limit.linear_axes.iter().chain(&limit.angular_axes));
        let cause = match () {
            () if axes.chain(self.drives.iter().map(|drive| &drive.axis)).any(|axis| *axis > 2) => {
                "an axis must be 0, 1 or 2"
            }
            () if self.limits.iter().any(|limit| limit.min.zip(limit.max).is_some_and(|(min, max)| min > max)) => {
                "a limit's min is above its max"
            }
            () if self.limits.len().max(self.drives.len()) > 64 => "it has more than 64 limits or drives",
            () => return Ok(self),
        };
        Err(invalid(cause).in_item(item, &[]))
    }

    /// Its slides go the other way if their `sign` is negative.
    fn freedoms(&self, sign: f64) -> Freedoms {
        let mut all = Freedoms { travels: [Some(Travel::free()); 6], wider: Vec::new(), offset: DVec3::ZERO };
        for limit in &self.limits {
            for (axes, first, unit) in [(&limit.linear_axes, 0, 1.0), (&limit.angular_axes, 3, 1.0_f64.to_degrees())] {
                let places: Vec<usize> = (0..3).filter(|axis| axes.contains(axis)).map(|axis| first + axis).collect();
                let range =
                    [limit.min.unwrap_or(f64::NEG_INFINITY), limit.max.unwrap_or(f64::INFINITY)].map(|end| end * unit);
                let spring = limit
                    .stiffness
                    .map(|stiffness| [stiffness, limit.damping.unwrap_or(0.0)].map(|part| part.min(MAX_FORCE)));
                // A size of zero is zero on each axis.
                if places.len() > 1 && range[1] > 0.0 {
                    all.wider.push((places, [range[0].max(0.0), range[1]], spring));
                    continue;
                }
                let range = if first == 0 && sign < 0.0 { [-range[1], -range[0]] } else { range };
                for &place in &places {
                    all.limit(place, if places.len() > 1 { [0.0; 2] } else { range }, spring);
                }
            }
        }
        all.wider.retain(|(places, ..)| places.iter().any(|place| all.travels[*place].is_some()));
        all
    }
}

impl Freedoms {
    fn limit(&mut self, place: usize, [low, high]: [f64; 2], spring: Option<[f64; 2]>) {
        let Some(travel) = &mut self.travels[place] else { return };
        let furthest = if place < 3 { MAX_DISTANCE } else { MAX_WINDING };
        let [least, most] = travel.limits.unwrap_or([-furthest, furthest]);
        match spring {
            Some(_) => self.wider.push((vec![place], [low, high], spring)),
            None if low == high && place < 3 => (self.travels[place], self.offset[place]) = (None, low),
            None if low == high && low == 0.0 => self.travels[place] = None,
            None if low <= least && high >= most => {}
            None => travel.limits = Some([low.clamp(least, most), high.clamp(least, most)]),
        }
    }

    /// With the turn that takes the link's x to the axis that the joint leaves free, or that its cone lies about.
    fn link(mut self, bodies: [&str; 2]) -> (Link, DQuat) {
        let open: Vec<usize> = (0..6).filter(|place| self.travels[*place].is_some()).collect();
        let cycle =
            |axis: usize| (0..axis % 3).fold(DQuat::IDENTITY, |turn, _| turn * DQuat::from_xyzw(0.5, 0.5, 0.5, 0.5));
        let is_idle = |place: &usize| self.travels[*place].is_none_or(|travel| travel == Travel::free());
        let with = |mut link: Link, travel: Option<Travel>| {
            link.travel = travel.unwrap_or_default();
            link
        };
        match (&open[..], &self.wider[..]) {
            ([], []) => return (Link::fixed(bodies), DQuat::IDENTITY),
            (&[place], []) => {
                let link = if place < 3 { Link::slider(bodies, DVec3::X) } else { Link::hinge(bodies, DVec3::X) };
                return (with(link, self.travels[place]), cycle(place));
            }
            ([3, 4, 5], []) if open.iter().all(is_idle) => return (Link::ball(bodies), DQuat::IDENTITY),
            ([3, 4, 5], [(cone, [0.0, widest], None)]) if cone.len() == 2 && cone.iter().all(is_idle) => {
                let axis = 12 - cone[0] - cone[1];
                if let Some(Travel { limits, servo: None, .. }) = self.travels[axis] {
                    let twisted = |link: Link, [low, high]: [f64; 2]| {
                        link.twist_limits(low.clamp(-179.0, 179.0), high.clamp(-179.0, 179.0))
                    };
                    return (
                        limits.into_iter().fold(Link::ball(bodies).limits(0.0, widest.min(180.0)), twisted),
                        cycle(axis),
                    );
                }
            }
            ([0, 1, 2, 3, 4, 5], [(places, [low, high], None)])
                if places[..] == [0, 1, 2] && open.iter().all(is_idle) =>
            {
                let link = Link::distance(bodies);
                return (
                    if low == high { link.length(*low) } else { link.limits(*low, high.min(MAX_DISTANCE)) },
                    DQuat::IDENTITY,
                );
            }
            _ => {}
        }
        if open.ends_with(&[3, 4, 5]) {
            let turns = self.travels[3..].iter_mut().flatten().filter_map(|travel| travel.limits.as_mut());
            turns.for_each(|limits| *limits = limits.map(|limit| limit.clamp(-180.0, 180.0)));
        }
        let allowed =
            Freedom::ALL.into_iter().zip(self.travels).filter_map(|(freedom, travel)| Some((freedom, travel?)));
        let link = allowed.fold(Link::six_dof(bodies), |link, (freedom, travel)| link.allow(freedom, travel));
        let bound = |(places, range, spring): Wider| {
            let furthest = if places[0] < 3 { MAX_DISTANCE } else { 180.0 };
            let [low, high] = range.map(|end| end.clamp(-furthest, furthest));
            let bound = Bound::on(places.into_iter().map(|place| Freedom::ALL[place]), low, high);
            spring.map_or(bound, |[stiffness, damping]| bound.soft(stiffness, damping))
        };
        (self.wider.into_iter().map(bound).fold(link, Link::bound), DQuat::IDENTITY)
    }
}

/// The mass or the moment that a drive meets, between `ends` that are each a body and the joint's pose on that.
fn effective_mass(drive: &Drive, ends: [(&Body, Pose); 2]) -> f64 {
    let ease = |(body, frame): (&Body, Pose)| {
        let (mass, axis) = (body.mass?, frame.rotation * DVec3::AXES[drive.axis]);
        let lever = (frame.position - body.solid.centre()).cross(axis).length_squared();
        let moment = axis.dot(body.inertia_of(mass).matrix(DQuat::IDENTITY).angular * axis) + mass * lever;
        Some(if drive.r#type == Motion::Linear { mass } else { moment }.recip())
    };
    ends.into_iter().filter_map(ease).sum::<f64>().recip()
}

impl Drive {
    fn servo(&self, ends: [(&Body, Pose); 2], sign: f64) -> Servo {
        let sign = if self.r#type == Motion::Linear { sign } else { 1.0 };
        let mass = if self.mode == Mode::Acceleration { effective_mass(self, ends) } else { 1.0 };
        let [stiffness, damping] =
            [self.stiffness, self.damping].map(|part| (part.unwrap_or(0.0) * mass).min(MAX_FORCE));
        let target = self.position_target.map_or(0.0, |target| sign * target);
        let servo = Servo::to(if self.r#type == Motion::Angular { target.to_degrees() } else { target })
            .stiffness(stiffness)
            .damping(damping);
        let servo = self
            .velocity_target
            .filter(|speed| *speed != 0.0)
            .map(|speed| sign * speed)
            .into_iter()
            .fold(servo, Servo::speed);
        self.max_force.filter(|most| *most < MAX_FORCE).into_iter().fold(servo, Servo::strength)
    }
}

/// The right-handed frames of a joint's two nodes, and the sign of its slides in those.
///
/// Two mirrored frames with all their axes reversed turn as before, and slide the other way. If only one is mirrored, it
/// reverses the axis that brings it nearest to the other.
fn frames_of(nodes: [&Node; 2]) -> ([Pose; 2], f64) {
    let poses = nodes.map(Node::pose);
    let turned = |pose: Pose, turn: DQuat| Pose { rotation: pose.rotation * turn, ..pose };
    if nodes.iter().all(|node| node.is_mirrored()) {
        return (poses.map(|pose| turned(pose, HALF_TURNS[2])), -1.0);
    }
    let frame = |end: usize| {
        let likeness = |pose: &Pose| pose.rotation.dot(poses[1 - end].rotation).abs();
        let others = HALF_TURNS[..2].iter().filter(|_| nodes[end].is_mirrored()).map(|turn| turned(poses[end], *turn));
        others.fold(poses[end], |best, pose| if likeness(&pose) > likeness(&best) { pose } else { best })
    };
    ([0, 1].map(frame), 1.0)
}

impl Asset {
    pub(super) fn add_joint(&self, index: usize, built: &mut Built, site: &mut Site<'_>) -> Result<(), InputError> {
        let node = &self.nodes[index];
        let Some(joint) = node.physics.joint.as_deref() else { return Ok(()) };
        let mut leave_out = |why: &str| {
            site.warn(format_args!("{}: its joint is left out, as {why}", node.item()));
            Ok(())
        };
        let ends = [joint.connected_node, index];
        let [Some(first), Some(second)] = ends.map(|end| built.holder(end)) else {
            return leave_out("one of its nodes is not in the scene from the start");
        };
        if first.0 == second.0 || [first, second].iter().all(|(_, body)| body.kind != BodyKind::Dynamic) {
            return leave_out("it is not between two bodies of which one is dynamic");
        }
        let (poses, sign) = frames_of(ends.map(|end| &self.nodes[end]));
        let ends = [(first, poses[0]), (second, poses[1])]
            .map(|((holder, body), pose)| (body, self.nodes[holder].pose().to(pose)));
        let kind = &self.library.joints[joint.joint];
        let mut freedoms = kind.freedoms(sign);
        for drive in &kind.drives {
            let travel = freedoms.travels[drive.axis + if drive.r#type == Motion::Angular { 3 } else { 0 }].as_mut();
            if travel.is_none_or(|travel| travel.servo.replace(drive.servo(ends, sign)).is_some()) {
                site.warn(format_args!(
                    "{}: a drive on axis {} has no effect, as that is locked or has a later one",
                    node.item(),
                    drive.axis
                ));
            }
        }
        let frames = [ends[0].1, ends[1].1.shifted(freedoms.offset)];
        let (link, turn) = freedoms.link([first, second].map(|(holder, _)| self.nodes[holder].name.as_str()));
        let link = link.anchors(frames[0].position, frames[1].position).collide(joint.enable_collision);
        let link = if link.spans() { link } else { link.frames(frames[0].rotation * turn, frames[1].rotation * turn) };
        site.link(link, &built.link_names.claim(&node.name, index));
        Ok(())
    }
}
