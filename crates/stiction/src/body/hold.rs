//! How a body that stands still takes blows and changed loads without moving.
//!
//! It counts as fixed to relaxing neighbours, above it or below, and is not softened. It moves only when it is further
//! out of balance than its pile would take up.

use glam::DVec3;

use super::dynamic::Dynamic;
use super::message::{GiveUp, Letter};
use super::neighbour::Neighbour;
use super::sweep::PASSES_IN_COMPANY;
use super::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::patch::Load;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::{AGREEMENT, SHARED, WEDGED};

impl Dynamic {
    /// Whether it stands still in `frame`, as far as it knows.
    pub(super) fn holds(&self, frame: u64) -> bool {
        let has_tried = self.trial.frame == Some(frame);
        (self.is_still || has_tried && self.trial.is_solved)
            && self.velocity == Spatial::ZERO
            && (!has_tried || self.trial.velocity == Spatial::ZERO)
    }

    pub(super) fn loaded(&self) -> impl Iterator<Item = &Neighbour> {
        self.neighbours.iter().filter(|neighbour| neighbour.is_loaded())
    }

    fn lifts(&self, neighbour: &Neighbour) -> bool {
        neighbour.load().total().linear.dot(self.laws.gravity) < 0.0
    }

    /// The sum of the normal impulses that hold it up.
    fn burden(&self) -> f64 {
        self.loaded().filter(|neighbour| self.lifts(neighbour)).map(|lower| lower.load().normal.linear.length()).sum()
    }

    /// The impulse with which it was pressed down in the last frame. A blow is no part of that.
    fn pressed(&self) -> f64 {
        let down = self.laws.gravity.normalize_or_zero();
        self.neighbours.iter().map(|upper| upper.steady().normal.linear.as_dvec3().dot(down).max(0.0)).sum()
    }

    pub(super) fn is_surrounded(&self) -> bool {
        self.loaded().nth(2).is_some()
    }

    /// Whether all that bore it in the last frame stands still. A newcomer that strikes it from below does not count.
    fn stands_firm(&self) -> bool {
        self.lowers().all(|lower| lower.is_stationary() || lower.is_dynamic && !self.bore(lower))
    }

    /// Whether `lower` held it up in the last frame.
    fn bore(&self, lower: &Neighbour) -> bool {
        lower.steady().normal.linear.as_dvec3().dot(self.announced.bearing.as_dvec3())
            > 0.5 * f64::from(lower.steady().press())
    }

    /// Whether it lies in a pile that stands. If such a body moves, its loops of contacts are past the sweeps.
    pub(super) fn is_piled(&self) -> bool {
        let was_surrounded =
            || self.neighbours.iter().filter(|neighbour| !neighbour.steady().is_zero()).nth(2).is_some();
        let is_pressed = || self.is_wedged || self.pressed() > 0.0;
        self.is_still
            && self.pushes.is_empty()
            && !self.is_linked()
            && (self.announced.is_piled || was_surrounded() && is_pressed())
            && self.stands_firm()
            && self.purchase() > 0.5
    }

    /// The share of its load by which a body that holds fast may be out of balance.
    pub(super) fn leniency(&self) -> f64 {
        if self.is_wedged && self.is_surrounded() { WEDGED } else { SHARED }
    }

    /// How well its contacts can resist a push from the side, from 0 to 1: by friction, or by facing several ways.
    pub(super) fn purchase(&self) -> f64 {
        let up = self.laws.gravity.normalize_or_zero();
        let (mut friction, mut slant) = (f64::INFINITY, 0.0_f64);
        for neighbour in self.neighbours.iter().filter(|neighbour| !neighbour.steady().is_zero()) {
            friction = friction.min(self.traction(neighbour).static_friction);
            slant = slant.max(neighbour.steady().normal.linear.as_dvec3().normalize().cross(up).length());
        }
        (4.0 * (friction + slant)).min(1.0)
    }

    /// The imbalance that it is forgiven in each frame, and the blow that it may shed over the frames that follow.
    ///
    /// In a pile the sharing of loads is open, and a slight imbalance would be taken up by a different sharing. A blow
    /// that is small beside the load from above would slide the body only a little way.
    pub(super) fn allowances(&self, is_coupled: bool) -> (f64, f64) {
        if !self.is_still || !self.pushes.is_empty() || self.is_linked() || !self.stands_firm() {
            return (0.0, 0.0);
        }
        let is_shared = self.is_wedged || !is_coupled || self.lowers().filter(|lower| lower.is_dynamic).count() > 1;
        let ceded = self.uppers().filter(|upper| upper.substeps > 0 && self.lifts(upper));
        let borne = self.borne() + ceded.map(|upper| upper.load().normal.linear.length()).sum::<f64>();
        let purchase = self.purchase();
        (if is_shared { self.leniency() * borne * purchase } else { 0.0 }, self.sheddable() * purchase)
    }

    /// The debt for an `imbalance` of which `kept` is not forgiven. Its level part never is, which conserves momentum:
    /// the ground takes any push from above, but one from the side only by friction.
    pub(super) fn owed(&self, imbalance: Spatial, kept: Spatial) -> Spatial {
        let (down, rest) = (self.laws.gravity.normalize_or_zero(), (imbalance - kept).linear);
        kept + Spatial::along(rest - down * rest.dot(down))
    }

    /// The largest debt that it may carry.
    fn sheddable(&self) -> f64 {
        if self.is_wedged || !self.is_surrounded() {
            return 0.0;
        }
        let (mass, force) = (self.inertia.mass, self.pressed() / self.laws.seconds);
        // Friction above and below would stop it within this slide: J² / 2m = 2 μ F d, with μ taken as a half.
        (2.0 * mass * force * self.profile.scale.unseen_slide(force / mass)).sqrt()
    }

    /// Puts off the part of its debt that would fling a body which no longer holds.
    pub(super) fn defer_debt(&mut self) {
        let (size, most) = (self.trial.debt.strength(self.profile.radius), self.inertia.mass * self.speed_limit());
        if size > most {
            let deferred = self.trial.debt * (1.0 - most / size);
            self.trial.free -= self.trial.mobility.apply(deferred);
            self.trial.debt -= deferred;
            self.trial.deferred += deferred;
        }
    }

    /// Whether a body that holds must relax with neighbour `index`, and if so the part of the blow that it cannot take.
    pub(super) fn gives_way(&self, index: usize, news: &GiveUp) -> Option<DVec3> {
        let (neighbour, blow) = (&self.neighbours[index], news.momentum.as_dvec3());
        if self.is_linked() {
            // What its links can take is known only to the whole assembly.
            let is_slight =
                self.is_wedged && blow.length() <= neighbour.profile.mass() * neighbour.profile.scale.jitter();
            let is_borne = neighbour.is_loaded() && self.lifts(neighbour);
            return ((neighbour.is_paired || neighbour.has_patch()) && !is_slight || is_borne).then_some(blow);
        }
        let borne = self.burden();
        let up = self.announced.bearing.as_dvec3();
        let down = (-blow.dot(up)).max(0.0);
        let across = blow + up * down;
        let friction = self.loaded().map(|neighbour| self.traction(neighbour).static_friction).reduce(f64::min);
        let grip = friction.unwrap_or(0.0) * (borne + down) + self.sheddable() * self.purchase();
        let left_over = across.normalize_or_zero() * (across.length() - grip).max(0.0);

        let is_hemmed_in = self.announced.is_piled || self.is_wedged && self.loaded().nth(1).is_some();
        let is_pinned = is_hemmed_in && self.pushes.is_empty() && !news.is_carried;
        let is_brisk = f64::from(neighbour.speed) > 4.0 * neighbour.profile.scale.jitter();
        let relies = || self.bore(neighbour) && f64::from(neighbour.steady().press()) > self.leniency() * borne;
        let is_loose = friction.is_none() && (neighbour.is_paired || neighbour.has_patch());
        let is_borne = neighbour.is_loaded() && (neighbour.is_lower || self.lifts(neighbour));
        (left_over != DVec3::ZERO || is_loose || is_borne && (!is_pinned || is_brisk && relies())).then_some(left_over)
    }

    /// Gives up if the loads that the sweeps agreed on are more than it can hold against.
    pub(super) fn judge_hold(&mut self, post: &mut Outbox<'_>) {
        if self.trial.frame == Some(post.turn().frame) && self.trial.is_overloaded {
            self.lose_patience();
            self.join(self.debt.linear, post);
        }
    }

    /// Wakes a wedged body whose loads have changed, unless they still nearly balance.
    pub(super) fn weigh(&mut self, post: &mut Outbox<'_>) {
        if !std::mem::take(&mut self.is_reloaded) {
            return;
        }
        let imbalance = self.imbalance();
        let linked: f64 = self.link_loads().map(|(_, impulse)| impulse.linear.length()).sum();
        let size = imbalance.strength(self.profile.radius);
        let forgiven = self.leniency() * self.burden() * self.purchase() + self.leniency() * linked;
        if size <= forgiven {
            self.pass_weight_down(imbalance, post);
            return self.account_as_it_stands(post);
        }
        if Stage::of(post.turn()) != Stage::Hold {
            self.join(DVec3::ZERO, post);
        } else if self.trial.frame != Some(post.turn().frame) && self.is_surrounded() {
            // A rigid answer would share the loads otherwise than the heap's soft contacts do, and stir it for ever.
            let most = self.inertia.mass * self.speed_limit();
            self.debt = self.owed(imbalance, imbalance * ((size - forgiven).min(most) / size));
            (self.is_dislodged, self.is_unbalanced) = (true, true);
            post.book(Stage::Meet.during(post.turn().frame + 1));
            self.account_as_it_stands(post);
        } else {
            self.rouse(post);
            self.is_unbalanced = true;
        }
    }

    /// Relaxed loads were worked out against a body that could not yield, and would fling a light one past this.
    fn speed_limit(&self) -> f64 {
        let fastest = self.uppers().map(|upper| upper.motion.velocity.speed(upper.profile.radius)).fold(0.0, f64::max);
        fastest + self.laws.gravity.length() * self.laws.seconds + self.profile.scale.jitter()
    }

    /// Passes changed loads down through a body that did not relax. If it cannot bear them, it starts to move.
    pub(super) fn hold(&mut self, post: &mut Outbox<'_>) {
        self.weigh(post);
        if self.trial.frame != Some(post.turn().frame) || self.relaxation.has_joined() {
            return;
        }
        if self.is_unbalanced && self.is_linked() {
            return self.disturb_links();
        }
        if self.is_unbalanced {
            let before = self.trial.velocity;
            self.solve(PASSES_IN_COMPANY, false);
            let (radius, limit) = (self.profile.radius, self.speed_limit());
            let change = self.trial.velocity - before;
            if change != Spatial::ZERO {
                let imbalance = self.inertia.matrix(self.pose.rotation).apply(change);
                let held = self.allowances(false).0 / imbalance.strength(radius);
                let share = (1.0 - held).max(0.01).min(limit / change.speed(radius));
                self.trial.velocity = before + change * share;
                self.debt = self.owed(imbalance * (1.0 - share), Spatial::ZERO);
                self.is_dislodged = self.is_wedged || self.is_still && self.is_surrounded();
            }
        }
        self.send_loads(Stage::Hold, if self.is_wedged { self.leniency() / 4.0 } else { 100.0 * AGREEMENT }, post);
    }
}

/// Gives `load` to a dynamic `lower` that holds, whose centre lies at `offset`.
pub(super) fn send_to_holder(lower: &mut Neighbour, load: Load, offset: DVec3, post: &mut Outbox<'_>) {
    let turn = Stage::Hold.at_level(post.turn().frame, lower.motion.level);
    post.send(&lower.address, Delivery::At(turn), Letter::load(load.reaction(offset)));
    lower.bond().load = load;
}
