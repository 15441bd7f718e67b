//! The exact method: loads travel down, velocities travel up, until no body has anything to correct.
//!
//! Going down, a body sends each support its load and the inertia felt through it. Going up, a body that moves
//! otherwise than was assumed sends its velocity and mobility. That is Gaussian elimination carried by messages,
//! exact on a tree at any mass ratio. Silence means that every contact's law holds, so no unchecked answer is kept.

use crate::body::dig::neighbour::Neighbour;
use crate::body::exact::ExactBody;
use crate::body::exact::mail::LEAST_LEAN;
use crate::body::exact::patches::Terms;
use crate::body::link::Links;
use crate::body::message::{Reliance, Yield};
use crate::body::stage::{SWEEPS_PER_TRIAL, TRIALS};
use crate::body::{Outbox, Stage};

use crate::mechanics::contact::friction::Ball;
use crate::mechanics::contact::patch::Load;
use crate::mechanics::contact::supports::Carrier;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::AGREEMENT;

/// Gauss-Seidel passes over one body's supports: for a body that no other dynamic one rests on or bears, and for
/// one that is solved again in each sweep.
const PASSES_ALONE: usize = 200;
pub(crate) const PASSES_IN_COMPANY: usize = 40;

/// How often a body solves again because a limit, a motor or friction in its links has changed state.
const MOST_REVISIONS: usize = 32;

/// A change of load moves a body by the slight give of its joints, so a linked one stays still at this many times the speed.
const LINKED_STILLNESS: f64 = 30.0;

/// Progress is judged over this many sweeps.
pub(crate) const LOOK_BACK: usize = 3;

impl ExactBody<'_> {
    pub fn take_load(&mut self, index: usize, load: Load, reliance: Option<&Reliance>, post: &mut Outbox<'_>) {
        self.rouse(post);
        self.body.changes.loads = true;
        let upper = &mut self.body.neighbours[index];
        let assumed = reliance.map(|reliance| reliance.assumed).or(upper.agreed_velocity());
        let course = self.exact.trial.impacts.course;
        let bond = upper.bond();
        bond.load = load;
        bond.agree(assumed.filter(|assumed| *assumed != course || self.body.laws.has_bounces), None);
        bond.coupling = reliance.map(|reliance| Box::new(reliance.inertia));
    }

    pub fn note_yield(&mut self, index: usize, answer: &Yield, post: &mut Outbox<'_>) {
        self.rouse(post);
        let support = self.exact.supports[self.places_of(index)].first();
        let lower = &mut self.body.neighbours[index];
        if !lower.is_lower {
            return;
        }
        let bond = lower.bond();
        let load = support.map_or(Spatial::ZERO, |support| -answer.load.about(-support.patch.offset));
        bond.agree(Some(answer.velocity), Some(load));
        (bond.coupling, bond.awaits_answer) = (answer.mobility.map(Box::new), !bond.load.is_zero());
        self.body.changes.loads = true;
    }

    pub fn sweep_down(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        if !self.solve_in_turn(Stage::Down(sweep), post) {
            return;
        }
        self.send_loads(sweep, post);
        if self.body.changes.loads || self.riders().any(|upper| self.surprises(upper)) {
            post.book(self.turn(Stage::Up(sweep), post.turn().frame));
        }
    }

    pub fn sweep_up(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        if !self.solve_in_turn(Stage::Up(sweep), post) {
            return;
        }
        self.send_yields(sweep, post);
        let Some(change) = self.unsent_change() else { return };
        let earlier = self.exact.trial.changes[usize::from(sweep) % LOOK_BACK].replace((sweep, change as f32));
        // What has not shrunk tenfold in three sweeps will not reach agreement in those that are left.
        let is_stuck = earlier.is_some_and(|(earlier, before)| {
            earlier < sweep && earlier / SWEEPS_PER_TRIAL == sweep / SWEEPS_PER_TRIAL && change as f32 > 0.1 * before
        });
        // A standing arch shows no progress while it looks for the joints that open, and then agrees at once. Nor does a
        // row, while a blow passes from one body that is lower than both its neighbours to the next.
        let may_go_on =
            (self.may_be_arch() || self.is_in_row() && !self.is_hung()) && sweep + 1 < TRIALS * SWEEPS_PER_TRIAL;
        if ((sweep + 1).is_multiple_of(SWEEPS_PER_TRIAL) || is_stuck) && !may_go_on {
            self.give_up();
        } else {
            post.book(self.turn(Stage::Down(sweep + 1), post.turn().frame));
        }
    }

    /// Solves if anything has changed. Returns false if it is not this body's turn, and a flood woke it.
    fn solve_in_turn(&mut self, stage: Stage, post: &mut Outbox<'_>) -> bool {
        let (Stage::Down(sweep) | Stage::Up(sweep)) = stage else { return false };
        let frame = post.turn().frame;
        if post.turn() != self.turn(stage, frame) || self.exact.trial.frame != Some(frame) {
            return false;
        }
        if self.body.changes.loads {
            let is_alone = self.body.neighbours.iter().all(|neighbour| !neighbour.is_dynamic || !neighbour.is_loaded())
                && self.exact.terms.iter().all(|contact| !self.body.neighbours[contact.neighbour].is_dynamic);
            self.solve(if is_alone { PASSES_ALONE } else { PASSES_IN_COMPANY });
            // A body that starts to move in a pile closes loops of contacts, which the sweeps cannot settle.
            let leaves_pile = self.exact.trial.velocity != Spatial::ZERO && self.is_piled();
            if !self.exact.trial.velocity.is_finite() || leaves_pile || self.is_overworked() || self.turns_too_far() {
                self.give_up();
                return false;
            }
            // An answer that the body itself has not settled must not pass for agreement.
            self.body.changes.loads = !is_alone
                && !self.exact.trial.holds_fast
                && self.exact.trial.doubt > 0.1 * AGREEMENT * self.load_scale();
            let trial = sweep / SWEEPS_PER_TRIAL;
            if trial + 1 < TRIALS && (0..self.exact.supports.len()).any(|place| self.should_switch(place)) {
                post.book(Stage::Switch((trial + 1) * SWEEPS_PER_TRIAL - 1).during(frame));
            }
        }
        self.check_links(sweep, post)
    }

    /// Friction changes its kind only here, on an answer that all have agreed. A slip on the way to it means nothing.
    pub fn switch_and_retry(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        if self.switch() {
            post.book(self.turn(Stage::Down(sweep + 1), post.turn().frame));
        }
    }

    pub fn solve_alone(&mut self) {
        self.solve(PASSES_ALONE);
        for _ in 1..TRIALS {
            if !self.switch() {
                break;
            }
            self.solve(PASSES_ALONE);
        }
    }

    fn switch(&mut self) -> bool {
        for place in 0..self.exact.supports.len() {
            if self.should_switch(place) {
                let contact = &mut self.exact.terms[place];
                contact.has_reversed = true;
                let is_kinetic = !contact.is_kinetic;
                self.set_kinetic(place, is_kinetic);
                self.body.changes.loads = true;
            }
        }
        self.body.changes.loads
    }

    /// A static contact that slips turns kinetic. A kinetic one whose slip reverses has stopped, so static may hold it.
    fn should_switch(&self, place: usize) -> bool {
        let (support, contact) = (&self.exact.supports[place], &self.exact.terms[place]);
        let law = &contact.law;
        if law.static_friction == law.kinetic_friction
            || !support.is_loaded()
            || support.answer.sticks
            || self.exact.trial.holds_fast
        {
            return false;
        }
        let ball = Ball::under(support.answer.impulse.normal, support.grip.arm);
        let slip = ball.slip(support.relative(self.exact.trial.velocity).tangent);
        let has_stopped = || !contact.has_reversed && slip.dot(ball.slip(contact.first_slip)) < 0.0;
        slip.length() > contact.scale.slip() && (!contact.is_kinetic || has_stopped())
    }

    /// The body's inertia with all that it carries and leans on, or None if there is nothing.
    pub fn laden_inertia(&self) -> Option<Symmetric> {
        self.inertia_with(true)
    }

    fn inertia_with(&self, feels_uppers: bool) -> Option<Symmetric> {
        let lean = self.body.influences.as_ref().map(|influences| influences.lean());
        let mut felt = self
            .riders()
            .filter(|_| feels_uppers)
            .filter_map(Neighbour::coupling)
            .chain(lean.as_ref().map(|lean| &lean.inertia))
            .peekable();
        felt.peek()?;
        let mut inertia = self.body.inertia.matrix(self.body.pose.rotation);
        felt.for_each(|felt| inertia.add_scaled(felt, 1.0));
        Some(inertia)
    }

    /// Solves all supports.
    pub fn solve(&mut self, passes: usize) {
        for _ in 0..MOST_REVISIONS {
            let mut velocity = self.solve_once(passes, true);
            if self.body.is_linked()
                && self.exact.trial.velocity == Spatial::ZERO
                && self.riders().any(|upper| upper.coupling().is_some())
            {
                // A joint above feels all but infinitely heavy, so a speed that rounds to none would still change its load.
                velocity = self.solve_once(passes, false);
                if self.exact.trial.velocity != Spatial::ZERO {
                    velocity = self.solve_once(passes, true);
                    // What that speed would have balanced is held, and the ledger says so.
                    self.exact.trial.holds_fast |= self.exact.trial.velocity == Spatial::ZERO;
                }
            }
            if !velocity.is_finite()
                || !self.body.influences.as_mut().is_some_and(|influences| influences.solved(velocity))
            {
                break;
            }
        }
    }

    /// Returns the velocity before any rounding to rest.
    fn solve_once(&mut self, passes: usize, feels_uppers: bool) -> Spatial {
        // A body in a pile means to stand still, so the inertia of what it carries does not come into it.
        let is_laden = !self.is_piled();
        let feels_uppers = feels_uppers && is_laden;
        let laden = if is_laden { self.inertia_with(feels_uppers) } else { None };
        let mobility = laden.map_or_else(|| self.exact.trial.mobility.matrix(), |inertia| inertia.inverse());
        let pressed = self.riders().fold(Spatial::ZERO, |sum, upper| match upper.coupling().filter(|_| feels_uppers) {
            Some(felt) => sum + upper.agreed_load() + felt.apply(self.believed_by(upper) - self.exact.trial.free),
            None if upper.is_loaded() => sum + upper.load().total(),
            None => sum,
        });
        let pressed = self.body.influences.as_ref().map_or(pressed, |influences| {
            pressed + influences.lean().at(if is_laden { self.exact.trial.free } else { Spatial::ZERO })
        });
        let gain = (self.exact.trial.free - self.body.velocity).linear.length();
        let may_brush = !self.is_still() && self.exact.supports.len() > 1;
        let is_anchored = self.body.links().is_some_and(Links::is_anchored);
        let carrier = Carrier {
            mobility,
            free: self.exact.trial.free + mobility.apply(pressed),
            radius: self.body.profile.radius,
            is_still: self.is_still(),
            give: if is_anchored { LINKED_STILLNESS * self.body.profile.scale.stillness() } else { 0.0 },
            brushing: if may_brush { self.body.profile.scale.slip().min(1e-3 * gain) } else { 0.0 },
        };
        let mut velocity;
        loop {
            velocity = self.solve_supports(&carrier, passes);
            if !self.find_more_patches(velocity) {
                break;
            }
        }
        let (radius, stillness) = (self.body.profile.radius, self.body.profile.scale.stillness());
        let momentum = || laden.unwrap_or_else(|| self.body.inertia.matrix(self.body.pose.rotation)).apply(velocity);
        let give = if self.is_still() && self.body.is_linked() { LINKED_STILLNESS } else { 1.0 };
        let is_exactly_still = velocity.speed(radius) <= stillness * give;
        self.exact.trial.holds_fast =
            !is_exactly_still && self.is_still() && momentum().strength(radius) <= self.rounding();
        // Rounding must not pass for motion, or for news.
        self.exact.trial.velocity = match velocity {
            _ if is_exactly_still || self.exact.trial.holds_fast => Spatial::ZERO,
            _ if self.is_borne() && (velocity - self.body.velocity).speed(radius) <= 1e-3 * stillness => {
                self.body.velocity
            }
            _ => velocity,
        };
        let is_felt = is_exactly_still && feels_uppers && laden.is_some() && !self.body.is_linked();
        let matters = is_felt && momentum().strength(radius) > LEAST_LEAN * self.borne();
        self.exact.trial.rounded_off = if matters { velocity } else { Spatial::ZERO };
        (self.body.changes.loads, self.exact.trial.is_solved) = (false, true);
        velocity
    }

    /// Returns the body's velocity.
    fn solve_supports(&mut self, carrier: &Carrier, passes: usize) -> Spatial {
        let yields = |contact: &Terms| self.body.neighbours[contact.neighbour].coupling().is_some();
        let is_split = self.exact.terms.iter().any(|contact| contact.patches > 1 && yields(contact));
        let mut velocity = Spatial::ZERO;
        for _ in 0..if is_split { passes } else { 1 } {
            (0..self.exact.supports.len()).for_each(|place| self.expect_lower(place));
            let before: Vec<_> =
                self.exact.supports.iter().filter(|_| is_split).map(|support| support.answer.impulse).collect();
            let work;
            (velocity, self.exact.trial.doubt, work) = carrier.solve(&mut self.exact.supports, passes);
            self.exact.trial.work += work;
            for (support, before) in self.exact.supports.iter().zip(before) {
                let change = support.patch.total(&(support.answer.impulse - before));
                self.exact.trial.doubt = self.exact.trial.doubt.max(change.strength(carrier.radius));
            }
            if self.is_overworked() || is_split && self.exact.trial.doubt <= 0.01 * AGREEMENT * self.load_scale() {
                break;
            }
        }
        velocity
    }

    /// Sets how the lower body of a support moves and yields. Several patches on one each take it to yield as many times
    /// as much, since they are solved with no word of each other.
    fn expect_lower(&mut self, place: usize) {
        let contact = &self.exact.terms[place];
        let (lower, patch) = (&self.body.neighbours[contact.neighbour], &self.exact.supports[place].patch);
        let mut unloaded = patch.motion(patch.lower_origin(), self.velocity_of(lower)) + contact.carry;
        let yielding = lower.coupling().map(|mobility| {
            let mut response = patch.response(patch.lower_origin(), mobility);
            unloaded = unloaded + response.apply(&patch.components(lower.agreed_load()));
            if contact.patches > 1 {
                let all = patch.components(self.solved_load(self.places_of(contact.neighbour)).total());
                unloaded = unloaded - response.apply(&all);
                response.add_scaled(&response.clone(), f64::from(contact.patches - 1));
                unloaded = unloaded + response.apply(&self.exact.supports[place].answer.impulse);
            }
            Box::new(response)
        });
        (self.exact.supports[place].unloaded, self.exact.supports[place].yielding) = (unloaded, yielding);
    }

    /// The sum of the normal impulses on its supports.
    pub fn borne(&self) -> f64 {
        self.exact.supports.iter().map(|support| support.answer.impulse.normal.x).sum()
    }

    fn is_borne(&self) -> bool {
        self.exact.supports.iter().any(|support| support.is_loaded())
    }
}
