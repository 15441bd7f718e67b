//! The end of a relaxed frame: the body keeps its answer, and goes on relaxing, rests or tries the sweeps.

use glam::DVec3;

use super::outlook::Plan;
use super::{Baton, Relaxing};
use crate::body::dig::bounds::Pace;
use crate::body::dig::motion::Motion;
use crate::body::dig::neighbour::{Neighbour, Range};
use crate::body::dig::rank::priority;
use crate::body::exact::Before;
use crate::body::link::LinkNews;
use crate::body::message::{Letter, StateChange};
use crate::body::mode::{Ending, RELAXED};
use crate::body::rest::Rest;
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::AGREEMENT;

impl Relaxing {
    #[inline(never)]
    pub(super) fn finish(
        &mut self,
        mut baton: Box<Baton>,
        body: &mut RigidBody,
        post: &mut Outbox<'_>,
    ) -> Option<Ending> {
        let (frame, start) = (post.turn().frame, body.velocity);
        post.set_lap(self.substeps);
        post.mark(RELAXED);
        post.await_batons(0);
        (self.last_substeps, self.route) = (self.substeps, None);
        let is_free = self.edges.is_empty() && self.holders.is_empty();
        self.holders.clear();
        self.rebase(&mut baton.mover, body);
        let step = self.step_body(body, is_free);
        if !body.end_step(frame, step, self.heat) {
            return None;
        }
        if cfg!(debug_assertions) {
            body.claim_edges();
        }
        let (plan, end) = (self.plan(&mut baton, body, start), body.velocity);
        self.baton = Some(baton);
        if plan == Plan::Rest {
            (body.velocity, body.coming_spin, body.pose) = (Spatial::ZERO, DVec3::ZERO, body.boundary);
        }
        body.set_resting(plan == Plan::Rest);
        body.account_for_step(
            "relaxed",
            start,
            [("bounce", DVec3::ZERO), ("rest", (body.velocity - end).linear)],
            post,
        );
        body.watch_bounds(frame + 1, if plan == Plan::Rest { Pace::Still } else { Pace::Changing });
        if body.knows_magnets {
            body.watch_magnets(true, post);
        }
        if let Plan::Relax(substeps) = plan {
            self.substeps = substeps;
            self.announce_if_news(body, frame + 1, post);
            post.book(Stage::Gather.during(frame + 1));
            return None;
        }
        leave(body, plan, post);
        Some(match plan {
            Plan::Rest => Ending::Rests(Rest::new(body, Before::Settled(self.substeps), frame)),
            _ => Ending::Steadies(self.substeps),
        })
    }

    /// Moves the body, and returns its step.
    fn step_body(&mut self, body: &mut RigidBody, is_free: bool) -> Spatial {
        let (seconds, start) = (body.laws.seconds, body.velocity);
        // Both ends of each edge have the same sum of its impulses, so this conserves momentum to the last bit.
        let touched: DVec3 = body.neighbours.iter().map(|neighbour| neighbour.steady().exact().total().linear).sum();
        let linked: DVec3 = body.link_loads().map(|(_, impulse)| impulse.linear).sum();
        let air =
            body.influences.as_ref().and_then(|all| all.air.as_ref()).map_or(DVec3::ZERO, |air| air.impulse.linear);
        let linear = self.free.linear + (touched + linked + air) / body.inertia.mass;
        body.velocity = Spatial::new(linear, self.velocity.angular.as_dvec3());
        // Free flight is a parabola, which substeps would overshoot.
        let shift = if is_free {
            (start.linear + linear) * (seconds / 2.0)
        } else {
            self.base.position - body.boundary.position
        };
        let turn = (self.base.rotation * body.boundary.rotation.conjugate()).xyz() * 2.0;
        body.pose = body.boundary;
        let step = body.confine(Spatial::new(shift, turn));
        (body.boundary.position, body.boundary.rotation) = (body.boundary.position + step.linear, self.base.rotation);
        (body.pose, body.coming_spin) = (body.boundary.moved(body.velocity * (seconds / 2.0)), body.velocity.angular);
        step
    }

    /// Its holders learn its pose from its stance. Those that may become holders need it only roughly, and the rest need
    /// only its substeps, unless it is fast enough to throw them or they work out a sound or a pull from it.
    fn announce_if_news(&mut self, body: &mut RigidBody, frame: u64, post: &mut Outbox<'_>) {
        let (profile, laws, told) = (&*body.profile, &*body.laws, &*body.announced);
        let error = body.pose.distance(told.pose_at(frame, laws), profile.swing)
            + (body.velocity - told.velocity_at(frame, laws)).speed(profile.swing) * laws.seconds;
        let is_followed = body.knows_magnets || laws.has_sound;
        let has_parted = std::mem::take(&mut self.watch.has_parted);
        if !is_followed && !has_parted && told.substeps == self.substeps && error < profile.scale.margin() / 2.0 {
            return;
        }
        let is_fast = |motion: &Motion| motion.velocity.linear.length() * laws.seconds > profile.scale.size / 2.0;
        let motion = body.relaxed_motion(frame, self.substeps);
        let is_for_all = is_followed || told.substeps != self.substeps || is_fast(told) || is_fast(&motion);
        body.set_announced(motion);
        let may_pair = |other: &Neighbour, id| other.relaxes() && !other.is_paired && priority(id) > priority(body.id);
        for (other, id) in body.neighbours.iter().zip(&body.ids) {
            if other.is_dynamic && (is_for_all || may_pair(other, *id)) {
                let delivery =
                    if other.relaxes() { Delivery::Unhurried } else { Delivery::At(Stage::Meet.during(frame)) };
                post.send(&other.address, delivery, Letter::State(StateChange::Moved(body.announced.clone())));
            }
        }
        tell_partners(body, self.substeps, post);
    }
}

/// Tells its links' partners, who all wake in the next frame, of the `substeps` that it will have then.
fn tell_partners(body: &mut RigidBody, substeps: u8, post: &mut Outbox<'_>) {
    for edge in body.links_mut().into_iter().flat_map(|links| &mut links.edges).filter(|edge| edge.is_dynamic()) {
        if std::mem::replace(&mut edge.substeps_told, substeps) != substeps {
            post.send(&edge.address, Delivery::Unhurried, Letter::Link(LinkNews::GivesUp(substeps)));
        }
    }
}

/// Stops relaxing. A partner that goes on will draw it in again.
fn leave(body: &mut RigidBody, plan: Plan, post: &mut Outbox<'_>) {
    let frame = post.turn().frame + 1;
    post.leave_relay();
    body.coming_spin = body.inertia.precess(body.pose.rotation, body.velocity.angular, body.laws.seconds);
    for index in 0..body.neighbours.len() {
        let neighbour = &mut body.neighbours[index];
        (neighbour.is_paired, neighbour.range) = (false, Range::UNKNOWN);
        if !neighbour.is_dynamic && neighbour.is_loaded() {
            let (load, centre) = (neighbour.load(), neighbour.motion.start_of(frame, &body.laws).position);
            body.tell_anchor(index, load, centre - body.boundary.position, AGREEMENT, post);
        }
    }
    let (rests, motion) = (plan == Plan::Rest, body.motion(frame));
    let is_piled = rests && body.loaded().nth(2).is_some();
    let motion = Motion {
        bearing: body.bearing(),
        falls: motion.falls && !rests,
        is_piled,
        is_jointed: body.is_jointed(),
        ..motion
    };
    body.announce(motion, post);
    tell_partners(body, 0, post);
    body.links_mut().into_iter().for_each(|links| links.is_disturbed = false);
    (body.changes.loads, body.floor) = (!rests, None);
    post.book(Stage::Meet.during(frame));
}
