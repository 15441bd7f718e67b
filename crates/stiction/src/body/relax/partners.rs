//! How a relaxing body keeps its edges and its baton's route in line with its neighbours and its links.

use serde::{Deserialize, Serialize};

use super::edge::Edge;
use super::elimination::Member;
use super::{Relaxing, substeps};
use crate::body::dig::rank::{HEAVY, priority};
use crate::body::rigid::RigidBody;
use crate::mail::Id;
use crate::mechanics::link::LinkKind;
use crate::mechanics::single::PackedLoad;

/// What a frame needs to know of the body's links, which it then need not read.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Linkage {
    pub count: f32,
    /// Some lead to dynamic bodies, and some to the world or to fixed or kinematic ones.
    pub is_in_assembly: bool,
    pub is_anchored: bool,
    /// One of those moves.
    pub is_dragged: bool,
    /// Or a servo.
    pub has_running_motor: bool,
    /// Its assembly [eliminates](super::elimination) its contacts with the ground.
    pub eliminates_contacts: bool,
    /// It has two gears or more, which are left to the passes.
    pub is_in_gear_train: bool,
    /// See [`substeps::softness`].
    pub softness: f32,
}

impl Linkage {
    pub fn of(body: &RigidBody) -> Self {
        let Some(links) = body.links() else { return Self::default() };
        let all = || links.edges.iter().flat_map(|edge| &edge.links);
        Self {
            count: links.count as f32,
            softness: substeps::softness(body),
            is_in_assembly: links.partners > 0,
            is_anchored: links.is_anchored(),
            is_dragged: links.edges.iter().any(|edge| edge.is_dragged()),
            has_running_motor: all().any(|link| {
                link.joint.motors().any(|(_, (speed, _))| speed != 0.0)
                    || link.joint.servos().any(|servo| servo.1.drives())
            }),
            eliminates_contacts: links.branch.is_some_and(|branch| branch.has_contacts),
            is_in_gear_train: links.branch.is_none()
                && all().filter(|link| link.joint.kind == LinkKind::Gear).nth(1).is_some(),
        }
    }
}

impl Relaxing {
    /// For all that were partners or now are.
    pub(super) fn update_partners(&mut self, body: &mut RigidBody) {
        let holders = self.baton.iter().flat_map(|baton| &baton.route.holders).map(|holder| holder.id);
        let linked = body.links().into_iter().flat_map(|links| &links.edges).map(|edge| edge.partner);
        let old = holders.chain(self.edges.iter().map(Edge::partner));
        let all: Vec<Id> = old.chain(body.ids.iter().copied()).chain(linked).collect();
        all.into_iter().for_each(|id| self.update_partner(body, id));
        self.linkage = Linkage::of(body);
        if self.member.as_ref().map(|member| member.branch) != body.links().and_then(|links| links.branch) {
            self.record_loads(body);
            self.member = Member::of(body, self.last_substeps);
        }
    }

    /// For a neighbour that has come or gone, has begun or ceased to relax, or has changed.
    pub fn update_partner(&mut self, body: &mut RigidBody, id: Id) {
        let index = body.find(id);
        if index.is_some_and(|index| body.neighbours[index].is_outside()) {
            self.is_watchful = true;
            self.record_loads(body);
        }
        let neighbour = index.map(|index| &body.neighbours[index]).filter(|other| !other.is_outside());
        self.is_watchful |= neighbour.is_some_and(|other| other.is_fast);
        let links = body.links().and_then(|links| Some(&links.edges[links.find(id)?]));
        let partner = neighbour.map(|other| (&other.address, other.is_dynamic));
        let partner = partner.or(links.map(|edge| (&edge.address, edge.is_dynamic())));
        let mass = neighbour.map(|other| other.profile.mass()).or(links.map(|edge| edge.mass)).unwrap_or_default();
        let rank = priority(id, mass);
        let is_held = partner.is_some_and(|(_, is_dynamic)| is_dynamic && rank > priority(body.id, body.inertia.mass));
        if neighbour.is_none() {
            self.withdraw_load(id);
        }
        if let Some(baton) = &mut self.baton {
            baton.route.set(id, partner.filter(|_| is_held).map(|(address, _)| (address, rank, links.is_some())));
        }

        let wanted = partner.filter(|_| !is_held).map(|(_, is_dynamic)| is_dynamic);
        let mut found = self.edges.iter().position(|edge| edge.partner() == id);
        if let Some(place) = found.take_if(|place| Some(self.edges[*place].is_dynamic()) != wanted) {
            let edge = self.edges.swap_remove(place);
            self.partners -= u32::from(edge.is_dynamic());
            self.heavy_partners -= u32::from(edge.is_heavy());
            self.active = self.active.min(self.edges.len());
        }
        let Some(is_dynamic) = wanted else { return };
        if found.is_none() {
            self.edges.reserve_exact(if self.edges.len() == self.edges.capacity() {
                1 + self.edges.len() / 4
            } else {
                0
            });
            let is_heavy = is_dynamic && mass >= HEAVY * body.inertia.mass;
            self.edges.push(Edge::new(id, is_dynamic, is_heavy));
            self.heavy_partners += u32::from(is_heavy);
            self.partners += u32::from(is_dynamic);
        }
        let place = found.unwrap_or(self.edges.len() - 1);
        self.edges[place].set_parts(neighbour.filter(|other| !body.passes_through(other)), links);
    }

    /// For a contact that ends under load. The next pass would else start in balance, and keep the loads that opposed it.
    fn withdraw_load(&mut self, id: Id) {
        let edge = self.edges.iter_mut().find(|edge| edge.partner() == id);
        if let Some(contact) = edge.and_then(Edge::contact) {
            self.warm_start = self.warm_start - contact.last_load();
        }
        let held = self.baton.iter().filter(|baton| baton.route.holders.iter().any(|holder| holder.id == id));
        for (.., load) in held.flat_map(|baton| &baton.totals.loads).filter(|entry| (entry.0, entry.1) == (id, None)) {
            self.warm_start = self.warm_start - load.unpacked().total() * f32::from(self.last_substeps).recip();
        }
    }

    /// Writes the last frame's loads where the rest of the body reads them. Most frames have no such reader.
    pub fn record_loads(&mut self, body: &mut RigidBody) {
        let (true, Some(baton)) = (std::mem::take(&mut self.has_new_loads), &self.baton) else { return };
        body.neighbours.iter_mut().for_each(|neighbour| neighbour.set_steady(PackedLoad::ZERO));
        self.edges.iter().for_each(|edge| edge.record_loads(body));
        for (holder, link, load) in &baton.totals.loads {
            match (link, body.find(*holder)) {
                (Some(number), _) => body.set_link_load(*holder, *number, load.normal.exact()),
                (None, Some(index)) => body.neighbours[index].set_steady(*load),
                (None, None) => {}
            }
        }
    }
}
