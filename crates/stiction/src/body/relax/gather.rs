//! Before the relay: who else must relax, and with how many substeps. A body with no news and no neighbour to watch
//! is not woken for this.

use glam::DVec3;

use super::{Relaxing, substeps};
use crate::body::Outbox;
use crate::body::contact::closing;
use crate::body::dig::motion::Motion;
use crate::body::dig::neighbour::Range;
use crate::body::link::LinkNews;
use crate::body::message::{Letter, StateChange};
use crate::body::rigid::RigidBody;
use crate::mail::{Delivery, Id, Stamp};
use crate::mechanics::collision::collide::{Placed, separate};
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::spatial::Spatial;

impl Relaxing {
    /// Runs whenever news comes before the relay.
    pub fn gather(&mut self, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let (frame, is_new) = (post.turn().frame, body.announced.substeps == 0);
        if is_new {
            self.renew_motion(body, frame);
        }
        body.rank_neighbours();
        if std::mem::take(&mut body.changes.links) {
            self.update_partners(body);
        }
        if !is_new && self.linkage.is_in_assembly && body.announced.is_jolted_in(frame) {
            self.raise(substeps::level(substeps::for_what_passes(body, &self.linkage)));
        }
        self.raise(substeps::level(substeps::for_throw(body, frame)));
        let pulled = if self.is_watchful { self.look_out(body, frame) } else { Vec::new() };
        pulled.iter().for_each(|index| self.expect_landing(body, &body.neighbours[*index], frame));
        if is_new || !pulled.is_empty() {
            self.renew_motion(body, frame);
        }

        // All that need as many substeps share one stamp, so their floods merge.
        let (stamp, is_raised) = (post.shared_stamp(self.substeps.into()), std::mem::take(&mut self.is_raised));
        for index in (0..body.neighbours.len()).filter(|index| is_raised || pulled.contains(index)) {
            let (neighbour, pulls) = (&mut body.neighbours[index], pulled.contains(&index));
            let has_asked = std::mem::take(&mut neighbour.asked) == self.substeps;
            let news = match () {
                () if neighbour.is_dynamic && (is_new || pulls) => StateChange::GaveUp(body.announced.clone(), pulls),
                () if neighbour.relaxes() && !has_asked => StateChange::Needs(self.substeps),
                () => continue,
            };
            post.forward(&neighbour.address, Delivery::NextRound, stamp, Letter::State(news));
        }
        if self.linkage.is_in_assembly {
            for edge in body.links_mut().into_iter().flat_map(|links| &mut links.edges).filter(|edge| edge.is_dynamic())
            {
                if !std::mem::replace(&mut edge.relaxes, true) || is_raised {
                    post.forward(
                        &edge.address,
                        Delivery::NextRound,
                        stamp,
                        Letter::Link(LinkNews::GivesUp(self.substeps)),
                    );
                }
            }
        }
    }

    /// Its holders learn its motion from its baton. This is for a letter that it is about to send.
    pub fn renew_motion(&self, body: &mut RigidBody, frame: u64) {
        let (told, substeps) = (&*body.announced, self.substeps);
        if (told.frame, told.substeps) != (frame, substeps) {
            let is_jolted = told.substeps > 0 && told.is_jolted_in(frame);
            let start = Motion::starting(frame, body.boundary, body.velocity, &body.laws);
            body.set_announced(Motion { level: told.level, place: told.place, substeps, is_jolted, ..start });
        }
    }

    /// Takes at least `substeps` in the coming relay. Returns whether that is more than it meant to.
    pub fn raise(&mut self, substeps: u8) -> bool {
        let is_more = substeps > self.substeps;
        if is_more {
            (self.substeps, self.is_raised) = (substeps, true);
        }
        is_more
    }

    /// Acts on a flood of `substeps` that `from` has brought. With as many, it has acted on this stamp or a stronger one.
    pub fn note_flood(&mut self, body: &mut RigidBody, from: Id, substeps: u8, stamp: Stamp, post: &mut Outbox<'_>) {
        if self.raise(substeps) {
            post.follow_flood(from, stamp)
        } else {
            post.drop_duplicate(from, stamp)
        }
        if let Some(index) = body.find(from).filter(|_| self.is_raised) {
            body.neighbours[index].asked = substeps;
        }
    }

    /// Neighbour `index` has only now begun to relax, and may take too few substeps.
    pub fn answer(&self, body: &RigidBody, index: usize, substeps: u8, post: &mut Outbox<'_>) {
        if substeps < self.substeps && !self.is_raised {
            let (stamp, news) = (post.shared_stamp(self.substeps.into()), StateChange::Needs(self.substeps));
            post.forward(&body.neighbours[index].address, Delivery::NextRound, stamp, Letter::State(news));
        }
    }

    /// Works out how it would move with no edges, once in a frame.
    #[inline]
    pub(super) fn begin(&mut self, body: &mut RigidBody, frame: u64, mobility: &Mobility) {
        if self.frame.replace(frame) == Some(frame) {
            return;
        }
        body.coming_spin = body.velocity.angular;
        self.free = body.free_velocity(frame, mobility);
        if body.knows_magnets {
            self.free += mobility.apply(body.pulls().fold(Spatial::ZERO, |sum, (_, pull)| sum + pull));
        }
        let gain = (self.free - body.velocity).speed(body.profile.swing) * body.laws.seconds;
        self.leeways[0] = (gain as f32).max(body.laws.fall) + body.thrown_in(frame) as f32;
    }

    /// The places of the neighbours that do not relax and must, since it may touch them in this frame.
    fn look_out(&mut self, body: &mut RigidBody, frame: u64) -> Vec<usize> {
        let (is_first, mut pulled) = (self.frame != Some(frame), Vec::new());
        self.begin(body, frame, &body.inertia.mobility(body.boundary.rotation));
        let is_jolted = body.announced.is_jolted_in(frame);
        let travel = if is_jolted { f32::INFINITY } else { body.last_step.travel };
        self.is_watchful = false;
        for index in 0..body.neighbours.len() {
            let neighbour = &mut body.neighbours[index];
            let is_outside = neighbour.is_outside();
            self.is_watchful |= is_outside || neighbour.is_fast;
            if is_outside && is_first {
                let closed = travel + neighbour.speed * body.laws.seconds as f32;
                let left = if let Range::Beyond(clearance) = neighbour.range { clearance - closed } else { 0.0 };
                neighbour.range = Range::Beyond(left.max(0.0));
            }
            if is_outside && self.reaches(body, index, frame) {
                body.neighbours[index].range = Range::Ignored;
                pulled.push(index);
            }
        }
        pulled
    }

    /// Whether neighbour `index`, which does not relax, may touch the body in this frame.
    fn reaches(&self, body: &mut RigidBody, index: usize, frame: u64) -> bool {
        let (neighbour, laws, profile) = (&body.neighbours[index], &*body.laws, &*body.profile);
        let Range::Beyond(clearance) = neighbour.range else { return false };
        if neighbour.is_loaded() {
            return true;
        }
        let speed = body.velocity.linear.length() + body.velocity.angular.length() * profile.swing;
        let spare = f64::from(self.leeways[0]) + profile.scale.margin();
        if f64::from(clearance) > (speed + f64::from(neighbour.speed)) * laws.seconds + spare
            || body.passes_through(neighbour)
        {
            return false;
        }
        let (pose, velocity) = (neighbour.motion.start_of(frame, laws), neighbour.motion.velocity_at(frame, laws));
        let scale = profile.scale.smaller(neighbour.profile.scale);
        let reach = closing(profile, body.velocity, &neighbour.profile, velocity) * laws.seconds
            + f64::from(self.leeways[0])
            + scale.margin();
        let own = Placed::new(&profile.solid, DVec3::ZERO, body.boundary.rotation);
        let other = Placed::new(&neighbour.profile.solid, pose.position - body.boundary.position, pose.rotation);
        let mut axis = neighbour.axis;
        let mut clearance = axis.clearance(&own, &other, reach, scale);

        // One that stands still is left so unless it is about to be touched. A body that has only now begun to relax
        // does not know how it will move, and so takes all that it is near.
        if clearance.is_none() && neighbour.speed == 0.0 {
            let separation = separate(&own, &other, scale.skin());
            let approach = match own.solid.is_convex() && other.solid.is_convex() {
                _ if self.last_substeps == 0 => reach,
                true => {
                    (self.free.angular.length() * profile.swing - self.free.linear.dot(separation.normal))
                        * laws.seconds
                        + body.thrown_in(frame)
                }
                false => reach - scale.margin(),
            };
            clearance = (separation.distance > approach - scale.slop()).then_some(separation.distance.max(0.0));
        }
        let neighbour = &mut body.neighbours[index];
        (neighbour.axis, neighbour.range) = (axis, Range::Beyond(clearance.unwrap_or(0.0) as f32));
        clearance.is_none()
    }
}
