//! Rest: a body that stands still takes no turn, and bears only what its supports truly can.
//!
//! A changed load takes it into the sweeps for that frame, where it passes the change down or starts to move. A body
//! that relaxes never leans on it: it is drawn into relaxation first, with its real mass.

pub(crate) mod glide;

use serde::{Deserialize, Serialize};

use super::contact::{Touching, closing};
use super::dig::bounds::Pace;
use super::dig::neighbour::Neighbour;
use super::exact::Before;
use super::report::ContactState;
use super::rigid::RigidBody;
use super::{Outbox, Stage};
use crate::mechanics::contact::patch::Load;
use crate::mechanics::single::PackedLoad;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::BALANCE;

#[derive(Serialize, Deserialize)]
pub(crate) struct Rest {
    /// The substeps of the relaxation that left it here, unless its loads balance exactly.
    settled: Option<u8>,
    /// The next frame in which an action's force changes.
    pub until: Option<u64>,
}

impl Rest {
    /// For a body that is still after `frame`.
    pub fn new(body: &RigidBody, before: Before, frame: u64) -> Self {
        let settled = if let Before::Settled(substeps) = before { Some(substeps) } else { None };
        Self { settled, until: body.pushes.iter().filter_map(|push| push.next_change(frame)).min() }
    }

    pub fn before(&self) -> Before {
        self.settled.map_or(Before::Stood, Before::Settled)
    }

    /// Whether it need not look at its supports in `frame`. Most of what a settled body watches keeps its distance.
    pub fn is_left_alone(&self, body: &RigidBody, frame: u64) -> bool {
        let approaches = |lower: &Neighbour| {
            let travel =
                closing(&body.profile, Spatial::ZERO, &lower.profile, lower.motion.expected(frame, &body.laws));
            lower.is_loaded()
                || body.separation(lower, frame).distance < travel * body.laws.seconds - body.profile.scale.slop()
        };
        let is_approached = match self.settled {
            Some(_) => body.neighbours.iter().any(|lower| lower.is_support() && lower.speed > 0.0 && approaches(lower)),
            None => body.changes.patches || body.is_watchful(),
        };
        !body.changes.loads
            && body.thrown_in(frame) == 0.0
            && !body.is_influenced_anew()
            && self.until.is_none_or(|until| frame < until)
            && !is_approached
    }

    /// Takes its turn in a frame that leaves it alone.
    pub fn look_up(&self, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        body.adopt_contacts(frame);
        body.account_as_it_stands(self.before().method(), post);
        let is_threatened = body.neighbours.iter().any(|neighbour| neighbour.is_fast)
            && body.watch_bounds(frame + 1, Pace::Still, post);
        if is_threatened || body.is_watchful() {
            post.book(Stage::Meet.during(frame + 1));
        }
    }

    /// Takes `load` from neighbour `index`, if that leaves a settled body as well in balance as its loads are known.
    pub fn bears(&self, body: &mut RigidBody, index: usize, load: Load, post: &mut Outbox<'_>) -> bool {
        let (imbalance, borne) = body.balance(post.turn().frame);
        let imbalance = imbalance + load.total() - body.neighbours[index].load().total();
        let bears = self.settled.is_some()
            && imbalance.strength(body.profile.radius) <= BALANCE * borne
            && body.loaded().nth(1).is_some();
        if bears {
            let upper = &mut body.neighbours[index];
            upper.bond().load = load;
            upper.keep_steady(PackedLoad::of(load), false);
            body.mark_changed();
            body.account_as_it_stands(self.before().method(), post);
        }
        bears
    }
}

impl RigidBody {
    /// The sum of its weight and of all else that acts on it over `frame`, and the sum of the sizes of what holds it.
    pub fn balance(&self, frame: u64) -> (Spatial, f64) {
        let weight = Spatial::along(self.gravity() * (self.inertia.mass * self.laws.seconds));
        let linked: f64 = self.link_loads().map(|(_, impulse)| impulse.linear.length()).sum();
        let add = |(sum, size): (Spatial, f64), load: Spatial| (sum + load, size + load.linear.length());
        let (sum, size) = self.loaded().map(|neighbour| neighbour.load().total()).fold((weight, linked), add);
        // Half of the loads hold it, and the rest, with its weight, are what is held.
        (sum + self.pushed(frame) + self.influence(), (size + weight.linear.length()) / 2.0)
    }

    /// Whether a body at rest must still take its turn. A neighbour in steady motion sends no mail, so its approach
    /// must be watched.
    pub fn is_watchful(&self) -> bool {
        let moves = |other: &Neighbour| !other.relaxes() && (other.is_lower && other.speed > 0.0 || other.is_fast);
        self.is_influenced_anew() || self.neighbours.iter().any(moves)
    }

    /// Reports the contacts that it has taken over as they were left, with no solve.
    fn adopt_contacts(&mut self, frame: u64) {
        for index in 0..self.neighbours.len() {
            let lower = &self.neighbours[index];
            if lower.is_inherited {
                let touch = Touching {
                    state: ContactState::Sticking,
                    normal_load: lower.load().normal.linear.length() / self.laws.seconds,
                    friction: lower.load().friction.linear.length() / self.laws.seconds,
                    overlap: (-self.separation(lower, frame).distance).max(0.0) as f32,
                    slip: 0.0,
                };
                self.note_touch(index, Some(touch), 0.0);
            }
        }
    }
}
