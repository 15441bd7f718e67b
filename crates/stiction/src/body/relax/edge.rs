//! All that lies between a body and one partner, at the end that solves it: a contact, links, or both.

use std::sync::Arc;

use glam::Vec3A;
use serde::{Deserialize, Serialize};

use super::touch::Touch;
use super::{Baton, Slip, Stance, outlook};
use crate::body::message::{FRICTION, LINK, NORMAL_LOAD};
use crate::body::rigid::RigidBody;
use crate::body::saving::no_address;
use crate::body::{Address, Outbox, link};
use crate::cache::Extent;
use crate::mail::{Id, OUTSIDE, Part};
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{Constraint, Mover, Pair, Substep};
use crate::mechanics::single::{MobilityF32, SpatialF32};
use crate::mechanics::spatial::Spatial;

#[derive(Serialize, Deserialize)]
pub(super) struct Edge {
    partner: Id,
    /// It must be prepared before its next pass.
    #[serde(skip)]
    is_stale: bool,
    far: Far,
    #[serde(skip, default = "no_address")]
    address: Address,
    pub touch: Option<Box<Touch>>,
    joints: Vec<Joint>,
}

/// The partner's end.
#[derive(Serialize, Deserialize)]
enum Far {
    /// With its stance and who gets its baton next, from when it has said so in this frame.
    Dynamic(#[serde(skip)] MobilityF32, #[serde(skip)] Option<(Arc<Stance>, Address)>),
    /// A fixed or kinematic body, or the world, has no baton. This is its velocity, and the passes since it was placed.
    Anchored(SpatialF32, u8),
}

#[derive(Serialize, Deserialize)]
struct Joint {
    number: u32,
    /// It has yet to be given the load that its link bore in the sweeps.
    is_new: bool,
    /// See [`outlook::lasting`].
    error: f32,
    constraint: Constraint,
}

/// The body that solves an edge, in one pass.
pub(super) struct Near<'a> {
    pub baton: &'a mut Baton,
    pub mobility: &'a MobilityF32,
    /// The pose that its displacement is taken from.
    pub base: &'a Pose,
    pub step: Substep,
    pub pass: u8,
    pub substeps: u8,
    /// How many times as long this substep is as the one before.
    pub stretch: f32,
    /// How far it may stray from its course in a frame.
    pub leeway: f64,
}

impl Edge {
    pub fn new(partner: Id, address: &Address, is_dynamic: bool) -> Self {
        let far =
            if is_dynamic { Far::Dynamic(MobilityF32::ZERO, None) } else { Far::Anchored(SpatialF32::default(), 0) };
        Self { partner, is_stale: true, far, address: address.clone(), touch: None, joints: Vec::new() }
    }

    pub fn partner(&self) -> Id {
        self.partner
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self.far, Far::Dynamic(..))
    }

    pub fn find_partner(&mut self, find: impl Fn(Id) -> Option<Address>) -> Option<()> {
        // One that has left is dropped as the next frame starts.
        self.address = find(self.partner).unwrap_or_else(no_address);
        (self.partner != OUTSIDE || !self.is_dynamic()).then_some(())
    }

    /// The memory that its next pass reads.
    pub fn extent(&self, is_between_passes: bool) -> Extent {
        self.touch.as_deref().map_or(Extent::of(&self.joints[..]), |touch| touch.extent(is_between_passes))
    }

    /// Returns false if it has neither a contact nor links.
    pub fn set_parts(&mut self, touches: bool, links: Option<&link::Edge>) -> bool {
        self.touch = touches.then(|| self.touch.take().unwrap_or_default());
        let links = links.map_or(&[][..], |edge| &edge.links);
        if !self.joints.iter().map(|joint| joint.number).eq(links.iter().map(|link| link.number)) {
            let joint = |link: &link::Link| Joint {
                number: link.number,
                is_new: true,
                error: 0.0,
                constraint: Constraint::new(link.joint.kind, link.is_on_second()),
            };
            self.joints = links.iter().map(joint).collect();
        }
        touches || !self.joints.is_empty()
    }

    pub fn set_stance(&mut self, stance: Arc<Stance>, next: Address) {
        (self.far, self.is_stale) = (Far::Dynamic(stance.mobility, Some((stance, next))), true);
    }

    pub fn mark_stale(&mut self) {
        self.is_stale = true;
    }

    /// One pass. `theirs` is the partner's baton, which is passed on. Returns the impulse of a bounce on this body.
    #[inline]
    pub fn solve(
        &mut self,
        near: &mut Near<'_>,
        mut theirs: Option<Box<Baton>>,
        body: &mut RigidBody,
        post: &mut Outbox<'_>,
    ) -> SpatialF32 {
        let mut anchor;
        let other = match (&mut self.far, theirs.as_deref_mut()) {
            (Far::Dynamic(_, Some(_)), Some(baton)) => baton,
            // The partner has failed, or a holder of its baton has.
            (Far::Dynamic(..), _) => return SpatialF32::default(),
            (Far::Anchored(velocity, age), _) => {
                let step = *velocity * (f32::from(*age) * near.step.seconds);
                self.is_stale |= step.angular.length_squared() > super::pass::FURTHEST_TURN.powi(2);
                anchor = Baton { mover: Mover { velocity: *velocity, ..Mover::default() }, ..Baton::default() };
                if !self.is_stale {
                    anchor.mover.advance(step);
                }
                *age = if self.is_stale { 1 } else { *age + 1 };
                &mut anchor
            }
        };
        if std::mem::take(&mut self.is_stale) {
            self.prepare(near, &mut other.mover, body, post.turn().frame);
        }

        let mobility = if let Far::Dynamic(mobility, _) = &self.far { mobility } else { &MobilityF32::ZERO };
        let (normal, friction, mut bounces) = (other.mover.normal, other.mover.friction, [SpatialF32::default(); 2]);
        let mut pair =
            Pair { movers: [&mut near.baton.mover, &mut other.mover], mobilities: [near.mobility, mobility] };
        self.joints.iter_mut().for_each(|joint| joint.constraint.solve(&mut pair, near.step));
        let pulled = pair.movers[1].normal;
        let is_loaded = self.touch.as_mut().is_some_and(|touch| touch.solve(&mut pair, near.step, &mut bounces));
        if let Some(touch) = &self.touch {
            touch.spread_sag(near.baton, other);
        }
        if self.is_dynamic() {
            near.baton.outlook.share(&mut other.outlook);
            if !self.joints.is_empty() {
                self.declare(LINK, pulled - normal, near.step, post);
            }
            if is_loaded {
                self.declare(NORMAL_LOAD, other.mover.normal - pulled, near.step, post);
            }
            if other.mover.friction != friction {
                self.declare(FRICTION, other.mover.friction - friction, near.step, post);
            }
            if bounces[1].linear != Vec3A::ZERO {
                post.pass_slip(&self.address, Slip::Bounce(body.id, bounces[1].packed()));
            }
        }
        if near.pass + 1 == near.substeps {
            self.conclude(near, other, body, post);
        }
        if let (Far::Dynamic(_, Some((_, next))), Some(baton)) = (&self.far, theirs) {
            post.pass_baton(next, baton);
        }
        bounces[0]
    }

    /// Between passes: keeps the body from lying deeper than `deepest` in a partner that is fixed or kinematic.
    pub fn keep_out(&self, mover: &mut Mover, deepest: f32, step: Substep) {
        if let (Far::Anchored(velocity, age), Some(touch), false) = (&self.far, &self.touch, self.is_stale) {
            touch.keep_out(mover, *velocity * (f32::from(*age) * step.seconds), deepest);
        }
    }

    /// Counts and traces a message that the partner's baton has gathered.
    #[inline(always)]
    fn declare(&self, number: usize, impulse: Vec3A, step: Substep, post: &mut Outbox<'_>) {
        let kind = ["NormalLoad", "Friction", "Link"][number.min(2)];
        let value = move || Some(((impulse * step.rate).as_dvec3().to_array(), "N"));
        post.declare(&self.address, number, |_| Part { number, kind, says: "pass", value: value() });
    }

    /// Works out its constraints for the poses that the two bodies now have.
    #[inline(never)]
    fn prepare(&mut self, near: &mut Near<'_>, other: &mut Mover, body: &RigidBody, frame: u64) {
        let (index, links) = (self.touch.as_ref().and_then(|_| body.find(self.partner)), self.links(body));
        let (base, mobility, scale, count) = match &mut self.far {
            Far::Dynamic(_, None) => return,
            Far::Dynamic(mobility, Some((stance, _))) => (stance.pose, &*mobility, stance.scale, stance.links),
            Far::Anchored(velocity, _) => {
                let motion =
                    index.map(|index| &body.neighbours[index].motion).or(links.and_then(|links| links.motion.as_ref()));
                let (start, speed) = motion
                    .map_or_else(Default::default, |motion| (motion.start_of(frame, &body.laws), motion.velocity));
                (*velocity, other.velocity) = (SpatialF32::of(speed), SpatialF32::of(speed));
                let elapsed = f64::from(near.pass) * body.laws.seconds / f64::from(near.substeps);
                (start.moved(speed * elapsed), &MobilityF32::ZERO, body.profile.scale, 0.0)
            }
        };
        let mut pair = Pair { movers: [&mut near.baton.mover, other], mobilities: [near.mobility, mobility] };
        let (scale, count) =
            (body.profile.scale.smaller(scale), body.links().map_or(0.0, |links| links.count as f32).max(count));
        for (joint, link) in self.joints.iter_mut().zip(links.into_iter().flat_map(|edge| &edge.links)) {
            joint.constraint.prepare(&link.joint, [*near.base, base], &pair, scale, count, near.step);
            joint.constraint.rescale(near.stretch);
            if std::mem::take(&mut joint.is_new) {
                joint.constraint.bear(SpatialF32::of(link.steady) * near.step.seconds);
            }
        }
        if let (Some(touch), Some(index)) = (&mut self.touch, index) {
            let Near { step, pass, substeps, stretch, leeway, .. } = *near;
            let timing = super::touch::Timing { step, pass, substeps, stretch, leeway };
            touch.prepare(body, index, [*near.base, base], &mut pair, &timing);
        }
    }

    fn links<'a>(&self, body: &'a RigidBody) -> Option<&'a link::Edge> {
        let links = body.links().filter(|_| !self.joints.is_empty())?;
        Some(&links.edges[links.find(self.partner)?])
    }

    /// After the last pass: gives both ends the frame's loads.
    #[inline(never)]
    fn conclude(&mut self, near: &mut Near<'_>, other: &mut Baton, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let (id, rate, is_dynamic) = (body.id, body.laws.seconds.recip(), self.is_dynamic());
        let mobility = if let Far::Dynamic(mobility, _) = &self.far { mobility } else { &MobilityF32::ZERO };
        let mut heat = 0.0;
        let links = body.links_mut().filter(|_| !self.joints.is_empty()).and_then(|links| {
            let place = links.find(self.partner)?;
            Some(&mut links.edges[place].links)
        });
        for (joint, link) in self.joints.iter_mut().zip(links.into_iter().flatten()) {
            let ([own, theirs], made) = joint.constraint.take_sums();
            link.set_load(own.exact(), rate);
            heat += f64::from(made);
            if is_dynamic {
                post.pass_slip(&self.address, Slip::LinkLoad(id, joint.number, theirs.packed()));
            }
        }
        for joint in &mut self.joints {
            let swing = joint.constraint.swing([near.mobility, mobility], near.step);
            joint.error = outlook::lasting(
                outlook::joint_error(
                    joint.constraint.take_error([near.mobility, mobility], near.step),
                    swing,
                    near.substeps,
                ),
                joint.error,
                body,
            );
            near.baton.note_error(joint.error);
        }
        body.heat += heat;
        if let (Some(touch), Some(index)) = (&mut self.touch, body.find(self.partner)) {
            touch.conclude(body, index, [near.baton, other], post);
        }
    }
}

impl link::Link {
    /// `impulse` is that of a frame, of which there are `rate` in a second.
    pub(super) fn set_load(&mut self, impulse: Spatial, rate: f64) {
        (self.impulse, self.steady) = (impulse, impulse * rate);
    }
}
