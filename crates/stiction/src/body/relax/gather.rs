//! Before the relay: which contacts are edges, who else must relax, and with how many substeps.

use super::Relaxing;
use super::edge::Edge;
use crate::body::contact::closing;
use crate::body::dig::motion::Motion;
use crate::body::dig::neighbour::{Neighbour, Range};
use crate::body::dig::rank::priority;
use crate::body::link::LinkNews;
use crate::body::message::{Letter, StateChange};
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Stage};
use crate::mail::{Delivery, Id, Stamp};
use crate::mechanics::collision::collide::{Placed, separate};
use crate::mechanics::spatial::Spatial;

impl Relaxing {
    /// Runs as the frame starts, and again whenever news comes before the relay.
    pub fn gather(&mut self, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.frame.replace(frame) != Some(frame) {
            self.begin(body, frame);
            post.book(Stage::Relay.during(frame));
        }
        let is_new = body.announced.substeps == 0;
        if is_new {
            body.set_announced(body.relaxed_motion(frame, self.substeps));
        }
        body.rank_neighbours();

        let (mut substeps, mut pulled) = (self.substeps, Vec::new());
        for index in 0..body.neighbours.len() {
            let neighbour = &body.neighbours[index];
            let is_to_look = !neighbour.is_paired && (neighbour.is_lower || !neighbour.relaxes());
            if is_to_look && self.reaches(body, index, frame) {
                let neighbour = &mut body.neighbours[index];
                if neighbour.is_dynamic && !neighbour.relaxes() {
                    neighbour.range = Range::Ignored;
                    pulled.push(index);
                } else {
                    (neighbour.is_paired, body.changes.edges) = (true, true);
                    self.tell_paired(neighbour, post);
                }
            }
            let neighbour = &body.neighbours[index];
            substeps = substeps.max(if neighbour.is_paired { neighbour.substeps } else { 0 });
        }
        let links = body.links().into_iter().flat_map(|links| &links.edges);
        substeps = links.map(|edge| edge.substeps).fold(substeps, u8::max);

        let is_raised = std::mem::replace(&mut self.substeps, substeps) < substeps;
        if is_raised {
            self.baton.iter_mut().for_each(|baton| baton.outlook.renew_substeps());
            body.set_announced(body.relaxed_motion(frame, substeps));
        }
        self.flood(body, is_new || is_raised, &pulled, post);
        if std::mem::take(&mut body.changes.edges) {
            self.list_edges(body);
        }
        post.await_batons(1 + self.edges.iter().filter(|edge| edge.is_dynamic()).count());
    }

    fn begin(&mut self, body: &mut RigidBody, frame: u64) {
        let mobility = body.inertia.mobility(body.boundary.rotation);
        body.coming_spin = body.velocity.angular;
        let pull = body.influences.as_ref().and_then(|all| all.magnets.as_ref()).map(|magnets| magnets.total());
        self.free = body.free_velocity(frame, &mobility) + pull.map_or(Spatial::ZERO, |pull| mobility.apply(pull));
        (self.base, self.heat, self.pass) = (body.boundary, body.heat, 0);
        self.mobility = crate::mechanics::single::MobilityF32::of(&mobility);
        body.last_step.rubs.clear();
        let travel = if body.announced.is_jolted && body.announced.frame == frame {
            f32::INFINITY
        } else {
            body.last_step.travel
        };
        for neighbour in &mut body.neighbours {
            let closed = travel + neighbour.speed * body.laws.seconds as f32;
            neighbour.range = match neighbour.range {
                Range::Beyond(clearance) => Range::Beyond((clearance - closed).max(0.0)),
                Range::Patch | Range::Ignored => Range::UNKNOWN,
            };
        }
    }

    /// How far the body may stray from its course in a frame, or its neighbour may fall.
    pub(super) fn leeway(&self, body: &RigidBody) -> f64 {
        let gain = (self.free - body.velocity).speed(body.profile.swing);
        gain.max(body.laws.gravity.length() * body.laws.seconds) * body.laws.seconds
    }

    /// Whether neighbour `index` may touch the body in this frame.
    fn reaches(&self, body: &mut RigidBody, index: usize, frame: u64) -> bool {
        let (neighbour, laws, profile) = (&body.neighbours[index], &*body.laws, &*body.profile);
        let Range::Beyond(clearance) = neighbour.range else { return false };
        if neighbour.is_loaded() || neighbour.touch().is_some() && (neighbour.relaxes() || !neighbour.is_dynamic) {
            return true;
        }
        let speed = body.velocity.linear.length() + body.velocity.angular.length() * profile.swing;
        let spare = self.leeway(body) + profile.scale.margin();
        if f64::from(clearance) > (speed + f64::from(neighbour.speed)) * laws.seconds + spare
            || body.passes_through(neighbour)
        {
            return false;
        }
        let (pose, velocity) = (neighbour.motion.start_of(frame, laws), neighbour.motion.velocity_at(frame, laws));
        let scale = profile.scale.smaller(neighbour.profile.scale);
        let reach = closing(profile, body.velocity, &neighbour.profile, velocity) * laws.seconds
            + self.leeway(body)
            + scale.margin();
        let own = Placed::new(&profile.solid, glam::DVec3::ZERO, body.boundary.rotation);
        let other = Placed::new(&neighbour.profile.solid, pose.position - body.boundary.position, pose.rotation);
        let mut axis = neighbour.axis;
        let mut clearance = axis.clearance(&own, &other, reach, scale);

        // One that stands still is left so unless it is about to be touched. A body that has only now begun to relax
        // does not know how it will move, and so takes all that it is near.
        if clearance.is_none() && neighbour.is_dynamic && !neighbour.relaxes() && neighbour.speed == 0.0 {
            let separation = separate(&own, &other, scale.skin());
            let approach = match own.solid.is_convex() && other.solid.is_convex() {
                _ if self.last_substeps == 0 => reach,
                true => {
                    (self.free.angular.length() * profile.swing - self.free.linear.dot(separation.normal))
                        * laws.seconds
                }
                false => reach - scale.margin(),
            };
            clearance = (separation.distance > approach - scale.slop()).then_some(separation.distance.max(0.0));
        }
        let neighbour = &mut body.neighbours[index];
        (neighbour.axis, neighbour.range) = (axis, Range::Beyond(clearance.unwrap_or(0.0) as f32));
        clearance.is_none()
    }

    /// The other end need not wake for this, unless it has too few substeps.
    fn tell_paired(&self, neighbour: &Neighbour, post: &mut Outbox<'_>) {
        if neighbour.is_dynamic {
            let delivery = if neighbour.substeps < self.substeps { Delivery::NextRound } else { Delivery::Unhurried };
            post.send(&neighbour.address, delivery, Letter::State(StateChange::Paired));
        }
    }

    /// Tells those that it has `pulled`, and all if it `has_news`. All that need as many substeps share one stamp, so
    /// their floods merge.
    fn flood(&self, body: &mut RigidBody, has_news: bool, pulled: &[usize], post: &mut Outbox<'_>) {
        let stamp = post.shared_stamp(self.substeps.into());
        for index in (0..body.neighbours.len()).filter(|index| has_news || pulled.contains(index)) {
            let news = || Letter::State(StateChange::GaveUp(body.announced.clone(), pulled.contains(&index)));
            if body.neighbours[index].is_dynamic {
                post.forward(&body.neighbours[index].address, Delivery::NextRound, stamp, news());
            }
        }
        for edge in body.links_mut().into_iter().flat_map(|links| &mut links.edges).filter(|edge| edge.is_dynamic()) {
            if std::mem::replace(&mut edge.substeps_told, self.substeps) != self.substeps {
                post.forward(&edge.address, Delivery::NextRound, stamp, Letter::Link(LinkNews::GivesUp(self.substeps)));
            }
        }
    }

    /// For a body that relaxes already, and hears that neighbour `index` does.
    pub fn note_give_up(
        &self,
        body: &RigidBody,
        index: usize,
        was_relaxing: bool,
        stamp: Stamp,
        post: &mut Outbox<'_>,
    ) {
        let (neighbour, from) = (&body.neighbours[index], body.ids[index]);
        // It has not been told of this body's motion while it did not relax.
        if !was_relaxing && self.last_substeps > 0 && priority(from) > priority(body.id) {
            post.send(
                &neighbour.address,
                Delivery::NextRound,
                Letter::State(StateChange::Moved(body.announced.clone())),
            );
        }
        if neighbour.is_paired || neighbour.substeps == self.substeps {
            self.note_flood(from, neighbour.substeps, stamp, post);
        }
    }

    pub fn note_flood(&self, from: Id, substeps: u8, stamp: Stamp, post: &mut Outbox<'_>) {
        // With as many substeps, it has acted on this stamp or a stronger one.
        if substeps > self.substeps { post.follow_flood(from, stamp) } else { post.drop_duplicate(from, stamp) }
    }

    /// Brings the edges into line with the contacts and the links that it is to solve. Those that stay keep their state.
    pub(super) fn list_edges(&mut self, body: &RigidBody) {
        let solves = |partner: Id, is_dynamic: bool| !is_dynamic || priority(partner) < priority(body.id);
        let contact = |id: Id| {
            body.find(id).map(|index| &body.neighbours[index]).filter(|other| other.is_lower && other.is_paired)
        };
        let links = |id: Id| {
            let links = body.links()?;
            Some(&links.edges[links.find(id)?]).filter(|edge| solves(id, edge.is_dynamic()))
        };
        let mut add = |id: Id, address: &_, is_dynamic: bool| match self.edges.binary_search_by_key(&id, Edge::partner)
        {
            Ok(place) if self.edges[place].is_dynamic() == is_dynamic => {}
            Ok(place) => self.edges[place] = Edge::new(id, address, is_dynamic),
            Err(place) => {
                self.edges.reserve_exact(1);
                self.edges.insert(place, Edge::new(id, address, is_dynamic));
            }
        };
        for (other, id) in body.neighbours.iter().zip(&body.ids).filter(|(other, _)| other.is_lower && other.is_paired)
        {
            add(*id, &other.address, other.is_dynamic);
        }
        for edge in body
            .links()
            .into_iter()
            .flat_map(|links| &links.edges)
            .filter(|edge| solves(edge.partner, edge.is_dynamic()))
        {
            add(edge.partner, &edge.address, edge.is_dynamic());
        }
        self.edges.retain_mut(|edge| edge.set_parts(contact(edge.partner()).is_some(), links(edge.partner())));
    }
}

impl RigidBody {
    /// How it moves as `frame` is coming, if it relaxes with these `substeps`.
    pub(super) fn relaxed_motion(&self, frame: u64, substeps: u8) -> Motion {
        let start = Motion::starting(frame, self.boundary, self.velocity, &self.laws);
        Motion { pose: start.pose, velocity: self.velocity, substeps, ..self.motion(frame) }
    }
}
