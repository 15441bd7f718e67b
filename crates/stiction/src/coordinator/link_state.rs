//! One link, as a frame shows it.

use glam::{DVec2, DVec3};

use super::links::Entry;
use super::{BodyState, Frame};
use crate::body::LinkReading;
use crate::mechanics::link::{Gauge, LinkKind};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::scene::{Freedom, Link};

/// A spring, a joint or a gear in a [`Frame`].
#[derive(Clone, Copy, Debug)]
pub struct LinkState<'a> {
    number: u32,
    entry: &'a Entry,
    bodies: [Option<&'a BodyState>; 2],
}

impl<'a> LinkState<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.entry.name
    }

    /// Its place in the order of adding, from 0. No other link of its world ever has it.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// What it holds.
    pub fn kind(&self) -> LinkKind {
        self.entry.link.kind
    }

    /// The name of its first body, and that of its second unless that is the world.
    pub fn bodies(&self) -> (&'a str, Option<&'a str>) {
        (&self.entry.link.bodies[0], self.bodies[1].map(BodyState::name))
    }

    fn poses(&self) -> [Pose; 2] {
        self.bodies.map(|body| body.map_or_else(Pose::default, |body| body.state.pose))
    }

    /// The point that it holds on each body, in that body's own axes, or in the world's for the world.
    pub fn anchors(&self) -> [DVec3; 2] {
        [0, 1].map(|side| {
            self.entry.joint.anchors[side] + self.bodies[side].map_or(DVec3::ZERO, |body| body.template.solid.centre())
        })
    }

    /// Where those two points are in the world.
    pub fn points(&self) -> [DVec3; 2] {
        [0, 1].map(|side| self.poses()[side].shifted(self.entry.joint.anchors[side]).position)
    }

    fn reading(&self) -> Option<(usize, &'a LinkReading)> {
        (0..2).find_map(|side| Some((side, self.bodies[side]?.reading(self.number)?)))
    }

    fn turns(&self) -> DVec2 {
        self.reading().map_or(self.entry.joint.turns, |(_, read)| read.turns)
    }

    fn rate(&self, gauge: &Gauge) -> f64 {
        gauge.rate(self.bodies.map(|body| body.map_or(Spatial::ZERO, |body| body.state.velocity)))
    }

    /// The length of a spring or a distance link, or a slider's offset, in metres. A ball's swing, or the angle of a hinge or
    /// a wheel with its whole turns, in degrees. Zero for the others.
    pub fn extent(&self) -> f64 {
        let extent = self.entry.joint.extent(self.poses(), self.turns()).map_or(0.0, |gauge| gauge.value);
        if matches!(self.kind(), LinkKind::Hinge | LinkKind::Ball | LinkKind::Wheel) {
            extent.to_degrees()
        } else {
            extent
        }
    }

    /// How fast its [extent](Self::extent) grows, in m/s or rad/s.
    pub fn speed(&self) -> f64 {
        self.entry.joint.extent(self.poses(), self.turns()).map_or(0.0, |gauge| self.rate(&gauge))
    }

    /// The extent and the speed of one freedom, for a wheel or a six-dof joint.
    pub fn freedom(&self, freedom: Freedom) -> Option<(f64, f64)> {
        let (coordinate, has_six) = (freedom.coordinate(), matches!(self.kind(), LinkKind::Wheel | LinkKind::SixDof));
        let gauge = has_six.then(|| self.entry.joint.gauge(coordinate, self.poses(), self.turns()))?;
        Some((if coordinate.is_angle() { gauge.value.to_degrees() } else { gauge.value }, self.rate(&gauge)))
    }

    /// About the anchor. Only a dynamic body knows it.
    fn load(&self) -> Spatial {
        self.reading().map_or(Spatial::ZERO, |(side, read)| {
            let load = read.load.about(self.points()[side] - self.poses()[side].position);
            if side == 0 { load } else { -load }
        })
    }

    /// Its force on the first body over the last frame, in newtons.
    pub fn force(&self) -> DVec3 {
        self.load().linear
    }

    /// Its torque on the first body about the anchor, in N·m.
    pub fn torque(&self) -> DVec3 {
        self.load().angular
    }

    /// A description that would add it again, wherever its bodies then lie.
    pub fn to_link(&self) -> Link {
        self.entry.link.clone()
    }
}

impl Frame {
    /// Every link, in the order in which they were added.
    pub fn links(&self) -> impl ExactSizeIterator<Item = LinkState<'_>> {
        self.register.links.iter().map(|(number, entry)| self.link_state(*number, entry))
    }

    /// The link of this name. This looks through them all.
    pub fn link(&self, name: &str) -> Option<LinkState<'_>> {
        let (number, entry) = self.register.links.iter().find(|(_, entry)| &*entry.name == name)?;
        Some(self.link_state(*number, entry))
    }

    fn link_state<'a>(&'a self, number: u32, entry: &'a Entry) -> LinkState<'a> {
        LinkState { number, entry, bodies: entry.bodies.map(|id| self.register.get(id?)) }
    }

    /// Each body whose magnet pulls on `body`, or that its magnet pulls on, with the force on `body` in newtons.
    /// Only a dynamic body has any.
    pub fn magnetic_forces<'a>(&'a self, body: &'a BodyState) -> impl Iterator<Item = (&'a str, DVec3)> {
        let pulls = body.state.more.iter().flat_map(|more| &more.pulls);
        pulls.filter_map(|(id, force)| Some((self.register.get(*id)?.name(), *force)))
    }
}
