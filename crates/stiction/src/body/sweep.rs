//! The exact method: loads travel down, velocities travel up, until no body has anything to correct.
//!
//! Going down, a body sends each support its load and the inertia felt through it. Going up, a body that moves
//! otherwise than was assumed sends its velocity and mobility. That is Gaussian elimination carried by messages,
//! exact on a tree at any mass ratio. Silence means that every contact's law holds, so no unchecked answer is kept.

use super::dynamic::Dynamic;
use super::message::{Reliance, Yield};
use super::neighbour::Neighbour;
use super::patches::Contact;
use super::stage::{SWEEPS_PER_TRIAL, TRIALS};
use super::{Outbox, Stage};

use crate::mechanics::friction::Ball;
use crate::mechanics::patch::Load;
use crate::mechanics::rough::PackedLoad;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::supports::Carrier;
use crate::mechanics::tolerance::AGREEMENT;

/// Gauss-Seidel passes over one body's supports: for a body that no other dynamic one rests on or bears, for one
/// that is solved again in each sweep, and for one whose loads are rough anyway.
const PASSES_ALONE: usize = 200;
pub(super) const PASSES_IN_COMPANY: usize = 40;
const PASSES_WEDGED: usize = 6;

/// How often a body solves again because a limit, a motor or friction in its links has changed state.
const MOST_REVISIONS: usize = 32;

/// A change of load moves a body by the slight give of its joints, so a linked one stays still at this many times the speed.
const LINKED_STILLNESS: f64 = 30.0;

/// Progress is judged over this many sweeps.
pub(super) const LOOK_BACK: usize = 3;

impl Dynamic {
    pub(super) fn take_load(&mut self, index: usize, load: Load, reliance: Option<&Reliance>, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        let is_held = Stage::of(post.turn()) == Stage::Hold || self.neighbours[index].substeps > 0;
        let is_taken_as_still = reliance.is_none_or(|reliance| reliance.assumed == Spatial::ZERO);
        self.start_bonds(frame);
        if self.is_wedged && self.holds(frame) && is_taken_as_still && (is_held || self.is_surrounded()) {
            self.is_reloaded = true;
            self.mark_changed();
        } else {
            self.rouse(post);
            self.is_unbalanced = true;
        }
        if self.neighbours[index].is_lower {
            self.cede(index);
            post.book(Stage::Meet.during(frame + 1));
        }
        let upper = &mut self.neighbours[index];
        let assumed = reliance.map(|reliance| reliance.assumed).or(upper.agreed_velocity());
        let course = if self.trial.frame == Some(frame) { self.trial.impacts.course } else { Spatial::ZERO };
        let bond = upper.bond();
        bond.load = load;
        bond.agree(assumed.filter(|assumed| *assumed != course || self.laws.has_bounces), None);
        bond.coupling = reliance.map(|reliance| Box::new(reliance.inertia));
        if upper.substeps > 0 && Stage::of(post.turn()) == Stage::Hold {
            upper.keep_steady(PackedLoad::of(load), Some(f32::INFINITY));
        }
    }

    pub(super) fn note_yield(&mut self, index: usize, answer: &Yield, post: &mut Outbox<'_>) {
        self.rouse(post);
        let support = self.supports[self.places_of(index)].first();
        let lower = &mut self.neighbours[index];
        if !lower.is_lower {
            return;
        }
        let bond = lower.bond();
        let load = support.map_or(Spatial::ZERO, |support| -answer.load.about(-support.patch.offset));
        bond.agree(Some(answer.velocity), Some(load));
        (bond.coupling, bond.awaits_answer) = (answer.mobility.map(Box::new), !bond.load.is_zero());
        self.is_unbalanced = true;
        if self.relaxation.has_joined() && lower.clearance.is_finite() {
            self.reach_for(index, post);
        }
    }

    pub(super) fn sweep_down(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        if !self.solve_in_turn(Stage::Down(sweep), post) {
            return;
        }
        self.send_loads(Stage::Down(sweep), self.agreement(), post);
        if self.is_unbalanced || self.uppers().any(|upper| self.surprises(upper)) {
            post.book(self.turn(Stage::Up(sweep), post.turn().frame));
        }
    }

    pub(super) fn sweep_up(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        if !self.solve_in_turn(Stage::Up(sweep), post) {
            return;
        }
        self.send_yields(sweep, post);
        let Some(change) = self.unsent_change() else { return };
        let earlier = self.trial.changes[usize::from(sweep) % LOOK_BACK].replace((sweep, change as f32));
        // What has not shrunk tenfold in three sweeps will not reach agreement in those that are left.
        let is_stuck = earlier.is_some_and(|(earlier, before)| {
            earlier < sweep && earlier / SWEEPS_PER_TRIAL == sweep / SWEEPS_PER_TRIAL && change as f32 > 0.1 * before
        });
        // A standing arch shows no progress while it looks for the joints that open, and then agrees at once.
        let may_be_arch = self.velocity == Spatial::ZERO && self.loaded().count() <= 2;
        let may_go_on = may_be_arch && sweep + 1 < TRIALS * SWEEPS_PER_TRIAL;
        if ((sweep + 1).is_multiple_of(SWEEPS_PER_TRIAL) || is_stuck) && !may_go_on {
            self.run_out_of_sweeps(post);
        } else {
            post.book(self.turn(Stage::Down(sweep + 1), post.turn().frame));
        }
    }

    /// Solves if anything has changed. Returns false if it is not this body's turn, and a flood woke it.
    fn solve_in_turn(&mut self, stage: Stage, post: &mut Outbox<'_>) -> bool {
        let (Stage::Down(sweep) | Stage::Up(sweep)) = stage else { return false };
        let frame = post.turn().frame;
        if post.turn() != self.turn(stage, frame) {
            return false;
        }
        self.weigh(post);
        if self.trial.frame != Some(frame) || self.relaxation.has_joined() {
            return false;
        }
        if self.is_unbalanced {
            let is_alone = self.neighbours.iter().all(|neighbour| !neighbour.is_dynamic || !neighbour.is_loaded())
                && self.contacts.iter().all(|contact| !self.neighbours[contact.neighbour].is_dynamic);
            self.solve(if is_alone { PASSES_ALONE } else { PASSES_IN_COMPANY }, true);
            if !self.trial.velocity.is_finite() {
                self.give_up(post);
                return false;
            }
            if self.trial.is_overloaded {
                post.book(Stage::Verdict.during(frame));
            }
            let is_in_heap = || self.is_wedged && self.is_surrounded() || self.uppers().any(|upper| upper.is_paired);
            if self.lowers().any(|lower| lower.substeps > 0) || self.trial.velocity != Spatial::ZERO && is_in_heap() {
                // The answer reaches a neighbour that has already given up, or that soon would.
                self.join(glam::DVec3::ZERO, post);
                return false;
            }
            // An answer that the body itself has not settled must not pass for agreement.
            self.is_unbalanced =
                !is_alone && !self.trial.holds_fast && self.trial.doubt > 0.1 * AGREEMENT * self.borne();
            let trial = sweep / SWEEPS_PER_TRIAL;
            if trial + 1 < TRIALS && (0..self.supports.len()).any(|place| self.should_switch(place)) {
                post.book(Stage::Switch((trial + 1) * SWEEPS_PER_TRIAL - 1).during(frame));
            }
        }
        self.check_links(sweep, post)
    }

    /// Friction changes its kind only here, on an answer that all have agreed. A slip on the way to it means nothing.
    pub(super) fn switch_and_retry(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        if self.switch() {
            post.book(self.turn(Stage::Down(sweep + 1), post.turn().frame));
        }
    }

    pub(super) fn solve_alone(&mut self) {
        self.solve(PASSES_ALONE, true);
        for _ in 1..TRIALS {
            if !self.switch() {
                break;
            }
            self.solve(PASSES_ALONE, true);
        }
    }

    fn switch(&mut self) -> bool {
        for place in 0..self.supports.len() {
            if self.should_switch(place) {
                let contact = &mut self.contacts[place];
                contact.has_reversed = true;
                let is_kinetic = !contact.is_kinetic;
                self.set_kinetic(place, is_kinetic);
                self.is_unbalanced = true;
            }
        }
        self.is_unbalanced
    }

    /// A static contact that slips turns kinetic. A kinetic one whose slip reverses has stopped, so static may hold it.
    fn should_switch(&self, place: usize) -> bool {
        let (support, contact) = (&self.supports[place], &self.contacts[place]);
        let law = &contact.law;
        if law.static_friction == law.kinetic_friction
            || !support.is_loaded()
            || support.answer.sticks
            || self.trial.holds_fast
        {
            return false;
        }
        let ball = Ball::under(support.answer.impulse.normal, support.grip.arm);
        let slip = ball.slip(support.relative(self.trial.velocity).tangent);
        let has_stopped = || !contact.has_reversed && slip.dot(ball.slip(contact.first_slip)) < 0.0;
        slip.length() > contact.scale.slip() && (!contact.is_kinetic || has_stopped())
    }

    pub(super) fn uppers(&self) -> impl Iterator<Item = &Neighbour> {
        self.neighbours.iter().filter(|neighbour| !neighbour.is_lower)
    }

    /// The body's inertia with all that it carries and leans on, or None if there is nothing.
    pub(super) fn laden_inertia(&self) -> Option<Symmetric> {
        self.inertia_with(true)
    }

    fn inertia_with(&self, feels_uppers: bool) -> Option<Symmetric> {
        let lean = self.influences.as_ref().map(|influences| influences.lean());
        let mut felt = self
            .uppers()
            .filter(|_| feels_uppers)
            .filter_map(Neighbour::coupling)
            .chain(lean.as_ref().map(|lean| &lean.inertia))
            .peekable();
        felt.peek()?;
        let mut inertia = self.inertia.matrix(self.pose.rotation);
        felt.for_each(|felt| inertia.add_scaled(felt, 1.0));
        Some(inertia)
    }

    /// Solves all supports. Unless `is_coupled`, neighbours are taken to keep their loads and velocities.
    pub(super) fn solve(&mut self, passes: usize, is_coupled: bool) {
        for _ in 0..MOST_REVISIONS {
            let mut velocity = self.solve_once(passes, is_coupled, true);
            if self.is_linked()
                && self.trial.velocity == Spatial::ZERO
                && self.uppers().any(|upper| upper.coupling().is_some())
            {
                // A joint above feels all but infinitely heavy, so a speed that rounds to none would still change its load.
                velocity = self.solve_once(passes, is_coupled, false);
                if self.trial.velocity != Spatial::ZERO {
                    velocity = self.solve_once(passes, is_coupled, true);
                    // What that speed would have balanced is held, and the ledger says so.
                    self.trial.holds_fast |= self.trial.velocity == Spatial::ZERO;
                }
            }
            if !velocity.is_finite() || !self.influences.as_mut().is_some_and(|influences| influences.solved(velocity))
            {
                break;
            }
        }
    }

    /// Returns the velocity before any rounding to rest.
    fn solve_once(&mut self, passes: usize, is_coupled: bool, feels_uppers: bool) -> Spatial {
        // A body in a pile means to stand still, so the inertia of what it carries does not come into it.
        let is_piled = is_coupled && self.is_piled();
        let is_laden = is_coupled && !is_piled;
        let feels_uppers = feels_uppers && is_laden;
        let laden = if is_laden { self.inertia_with(feels_uppers) } else { None };
        let mobility = laden.map_or_else(|| self.trial.mobility.matrix(), |inertia| inertia.inverse());
        let pressed = self.uppers().fold(Spatial::ZERO, |sum, upper| match upper.coupling().filter(|_| feels_uppers) {
            Some(felt) => sum + upper.agreed_load() + felt.apply(self.believed_by(upper) - self.trial.free),
            None if upper.is_loaded() => sum + upper.load().total(),
            None => sum,
        });
        let pressed = self.influences.as_ref().map_or(pressed, |influences| {
            pressed + influences.lean().at(if is_laden { self.trial.free } else { Spatial::ZERO })
        });
        let carrier =
            Carrier { mobility, free: self.trial.free + mobility.apply(pressed), radius: self.profile.radius };
        let passes = if self.is_wedged && self.is_still { PASSES_WEDGED } else { passes };
        let mut velocity;
        loop {
            velocity = self.solve_supports(&carrier, passes, is_coupled);
            if !self.find_more_patches(velocity, |lower| is_coupled || lower.substeps == 0) {
                break;
            }
        }
        let (radius, stillness) = (self.profile.radius, self.profile.scale.stillness());
        let momentum = || laden.unwrap_or_else(|| self.inertia.matrix(self.pose.rotation)).apply(velocity);
        let give = if self.is_still && self.is_linked() { LINKED_STILLNESS } else { 1.0 };
        let is_exactly_still = velocity.speed(radius) <= stillness * give;
        (self.trial.holds_fast, self.trial.is_overloaded, self.debt) = (false, false, Spatial::ZERO);
        if !is_exactly_still && self.is_still {
            let (momentum, (forgiven, sheddable)) = (momentum(), self.allowances(is_coupled));
            let excess = momentum.strength(radius) - forgiven;
            self.trial.is_overloaded = is_piled && excess > sheddable;
            self.trial.holds_fast = is_piled || excess <= sheddable;
            if self.trial.holds_fast {
                let kept = momentum * (excess.max(0.0) / (excess + forgiven));
                let is_slight = momentum.strength(radius) <= 100.0 * AGREEMENT * self.borne();
                let momentum = if excess <= 0.0 { self.bear_weight(momentum) } else { momentum };
                self.debt = if self.is_wedged || is_slight { kept } else { self.owed(momentum, kept) };
            }
        }
        // Rounding must not pass for motion, or for news.
        self.trial.velocity = match velocity {
            _ if is_exactly_still || self.trial.holds_fast => Spatial::ZERO,
            _ if self.is_borne() && (velocity - self.velocity).speed(radius) <= 1e-3 * stillness => self.velocity,
            _ => velocity,
        };
        (self.is_unbalanced, self.trial.is_solved) = (false, true);
        velocity
    }

    /// Returns the body's velocity.
    fn solve_supports(&mut self, carrier: &Carrier, passes: usize, is_coupled: bool) -> Spatial {
        let yields = |contact: &Contact| is_coupled && self.neighbours[contact.neighbour].coupling().is_some();
        let is_split = self.contacts.iter().any(|contact| contact.patches > 1 && yields(contact));
        let mut velocity = Spatial::ZERO;
        for _ in 0..if is_split { passes } else { 1 } {
            (0..self.supports.len()).for_each(|place| self.expect_lower(place, is_coupled));
            let before: Vec<_> =
                self.supports.iter().filter(|_| is_split).map(|support| support.answer.impulse).collect();
            (velocity, self.trial.doubt) = carrier.solve(&mut self.supports, passes);
            for (support, before) in self.supports.iter().zip(before) {
                let change = support.patch.total(&(support.answer.impulse - before));
                self.trial.doubt = self.trial.doubt.max(change.strength(carrier.radius));
            }
            if is_split && self.trial.doubt <= 0.01 * AGREEMENT * self.borne() {
                break;
            }
        }
        velocity
    }

    /// Sets how the lower body of a support moves and yields. Several patches on one each take it to yield as many times
    /// as much, since they are solved with no word of each other.
    fn expect_lower(&mut self, place: usize, is_coupled: bool) {
        let contact = &self.contacts[place];
        let (lower, patch) = (&self.neighbours[contact.neighbour], &self.supports[place].patch);
        let mut unloaded = patch.motion(patch.lower_origin(), self.velocity_of(lower)) + contact.carry;
        let yielding = lower.coupling().filter(|_| is_coupled).map(|mobility| {
            let mut response = patch.response(patch.lower_origin(), mobility);
            unloaded = unloaded + response.apply(&patch.components(lower.agreed_load()));
            if contact.patches > 1 {
                let all = patch.components(self.solved_load(self.places_of(contact.neighbour)).total());
                unloaded = unloaded - response.apply(&all);
                response.add_scaled(&response.clone(), f64::from(contact.patches - 1));
                unloaded = unloaded + response.apply(&self.supports[place].answer.impulse);
            }
            Box::new(response)
        });
        (self.supports[place].unloaded, self.supports[place].yielding) = (unloaded, yielding);
    }

    /// The sum of the normal impulses on its supports.
    pub(super) fn borne(&self) -> f64 {
        self.supports.iter().map(|support| support.answer.impulse.normal.x).sum()
    }

    fn is_borne(&self) -> bool {
        self.supports.iter().any(|support| support.is_loaded())
    }
}
