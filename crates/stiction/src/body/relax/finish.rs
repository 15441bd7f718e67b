//! The end of a relaxed frame: the body keeps its answer, and goes on relaxing, rests or tries the sweeps.

use glam::DVec3;

use super::outlook::Plan;
use super::{Baton, Relaxing};
use crate::body::dig::bounds::Pace;
use crate::body::dig::motion::Motion;
use crate::body::dig::neighbour::Range;
use crate::body::exact::Before;
use crate::body::link::LinkNews;
use crate::body::message::{Letter, StateChange};
use crate::body::mode::{Ending, RELAXED};
use crate::body::rest::Rest;
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Stage, ledger};
use crate::mail::Delivery;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::AGREEMENT;
use crate::words::{Method, Source};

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
        self.conclude_eliminated(&mut baton, body, post);
        baton.totals.turns.drain(..).for_each(|(holder, number, turns)| body.set_link_turns(holder, number, turns));
        self.rebase(&mut baton, body);
        let first = body.boundary;
        let step = self.step_body(&baton, body);
        let plan = body.end_step(frame, (first, step), self.heat).then(|| {
            (self.pass, self.last_substeps, self.has_new_loads) = (0, self.substeps, true);
            self.plan(&mut baton, body, start)
        });
        let pulled = baton.totals.pulled;
        (self.baton, self.awaited) = (Some(baton), 0);
        let (plan, end) = (plan?, body.velocity);
        let is_traced = ledger::is_kept(post);
        if plan != Plan::Relax || is_traced || cfg!(debug_assertions) {
            self.record_loads(body);
        }
        if cfg!(debug_assertions) {
            body.claim_edges();
        }
        if plan == Plan::Rest {
            (body.velocity, body.coming_spin, body.pose) = (Spatial::ZERO, DVec3::ZERO, body.boundary);
        }
        body.set_resting(plan == Plan::Rest);
        if is_traced {
            self.account(body, first, [start, end], post);
        }
        // Its links may pull as they did, but seldom harder than they have sped it.
        let pulled = (pulled / body.inertia.mass).min((end - self.free).linear.length());
        let influence =
            if self.has_air || body.knows_magnets { (end - start).linear.length().max(pulled) } else { pulled };
        let thrown =
            if self.is_watchful || body.thrown_in(frame) > 0.0 { body.expect_blows(frame + 1, post) } else { 0.0 };
        body.renew_bounds(
            frame + 1,
            if plan == Plan::Rest { Pace::Still } else { Pace::Changing },
            influence,
            thrown,
            DVec3::ZERO,
        );
        if body.knows_magnets {
            body.watch_magnets(true, post);
        }
        if plan == Plan::Relax {
            self.announce_if_followed(body, start, post);
            if self.is_watchful || self.is_raised {
                post.book(Stage::Gather.during(frame + 1));
            }
            post.book(Stage::Relay.during(frame + 1));
            return None;
        }
        leave(body, plan, post);
        Some(match plan {
            Plan::Rest => Ending::Rests(Rest::new(body, Before::Settled(self.watch.needed), frame)),
            _ => Ending::Steadies(self.watch.needed),
        })
    }

    /// For a frame that began at the pose `first`, and in which relaxation took it from one of these velocities to the other.
    #[cold]
    fn account(&self, body: &RigidBody, first: Pose, [start, end]: [Spatial; 2], post: &Outbox<'_>) {
        let middle = Pose {
            position: first.position.midpoint(body.boundary.position),
            rotation: first.rotation.slerp(body.boundary.rotation, 0.5),
        };
        let step = ledger::Step {
            method: Method::Relaxed,
            start: (start, body.momentum(first.rotation, start).angular),
            middle,
            changes: &[(Source::Rest, body.momentum(body.boundary.rotation, body.velocity - end))],
        };
        // Relaxing neighbours announce no poses, so each contact gives those that it was found for.
        let met_at = |index: usize| self.edges.iter().find(|edge| edge.partner() == body.ids[index])?.met_at();
        body.account_for_step(step, &met_at, post);
    }

    /// Moves the body, and returns its step.
    fn step_body(&self, baton: &Baton, body: &mut RigidBody) -> Spatial {
        let (seconds, start, end) = (body.laws.seconds, body.velocity, baton.stance.pose);
        let through = self.velocity.exact() - Spatial::along(body.laws.wind);
        let air = self.has_air.then(|| body.influences.as_mut()?.air.as_mut()).flatten();
        let impulse = baton.totals.impulse + air.map_or(DVec3::ZERO, |air| air.finish_relaxing(through).linear);
        let linear =
            if self.rings { self.velocity.linear.as_dvec3() } else { self.free.linear + impulse / body.inertia.mass };
        let is_free = self.holders == [0; 2] && self.active == 0;
        body.velocity = Spatial::new(linear, self.velocity.angular.as_dvec3());
        // Free flight is a parabola, which substeps would overshoot.
        let shift =
            if is_free { (start.linear + linear) * (seconds / 2.0) } else { end.position - body.boundary.position };
        let turn = (end.rotation * body.boundary.rotation.conjugate()).xyz() * 2.0;
        body.pose = body.boundary;
        let step = body.confine(Spatial::new(shift, turn));
        (body.boundary.position, body.boundary.rotation) = (body.boundary.position + step.linear, end.rotation);
        (body.pose, body.coming_spin) = (body.boundary.moved(body.velocity * (seconds / 2.0)), body.velocity.angular);
        step
    }

    /// Its neighbours need a letter only if it is fast enough to throw them, or they work out a sound, a pull or a foothold from it.
    fn announce_if_followed(&self, body: &mut RigidBody, start: Spatial, post: &mut Outbox<'_>) {
        let is_fast = |velocity: Spatial| body.profile.is_fast(velocity.linear * body.laws.seconds);
        if body.knows_magnets
            || body.is_near_character
            || body.laws.has_sound
            || is_fast(start)
            || is_fast(body.velocity)
        {
            let frame = post.turn().frame + 1;
            self.renew_motion(body, frame);
            for other in body.neighbours.iter().filter(|other| other.is_dynamic) {
                let delivery =
                    if other.relaxes() { Delivery::Unhurried } else { Delivery::At(Stage::Meet.during(frame)) };
                post.send(&other.address, delivery, Letter::State(StateChange::Moved(body.announced.clone())));
            }
        }
    }
}

/// Stops relaxing. A partner that goes on will draw it in again.
fn leave(body: &mut RigidBody, plan: Plan, post: &mut Outbox<'_>) {
    let frame = post.turn().frame + 1;
    body.take_half_step();
    for index in 0..body.neighbours.len() {
        let neighbour = &mut body.neighbours[index];
        neighbour.range = Range::UNKNOWN;
        if !neighbour.is_dynamic && neighbour.is_loaded() {
            let (load, centre) = (neighbour.load(), neighbour.motion.start_of(frame, &body.laws).position);
            body.tell_anchor(index, load, centre - body.boundary.position, AGREEMENT, post);
        }
    }
    let (rests, motion) = (plan == Plan::Rest, body.motion(frame));
    let is_piled = rests && body.loaded().nth(2).is_some();
    let motion =
        Motion { bearing: body.bearing(), falls: motion.falls && !rests, is_piled, play: body.play(), ..motion };
    body.announce(motion, post);
    for links in body.links_mut().into_iter() {
        links.is_disturbed = false;
        for edge in links.edges.iter_mut().filter(|edge| edge.is_dynamic()) {
            edge.relaxes = false;
            post.send(&edge.address, Delivery::At(Stage::Meet.during(frame)), Letter::Link(LinkNews::GivesUp(0)));
        }
    }
    body.changes.loads = !rests;
    post.book(Stage::Meet.during(frame));
}
