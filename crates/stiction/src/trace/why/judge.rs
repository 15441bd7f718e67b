//! Whether what reached a body in a frame is now why it moves, or whether an older reason stands.

use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::Source;
use super::account::{Account, Entry, Reasons, Touch};
use super::chain::{Chain, Step, What, steps};
use super::news::{News, Reason, SETTLING};
use super::roots::Roots;
use super::topple::Topple;
use crate::body::ContactState;

/// The share of the largest force on a body by which one must change to be a new reason: for a body that moves, so
/// that a feather landing on a crate does not explain its slide, and for one that stands still.
const NOTABLE_IN_MOTION: f64 = 0.05;
const NOTABLE_AT_REST: f64 = 1e-3;

/// Seconds within which a topple is not told of anew, though its contact comes and goes.
const RECENT: f64 = 0.25;

/// One body in one frame.
pub(super) struct Case<'a> {
    pub news: &'a News<'a>,
    pub body: &'a SmolStr,
    pub now: &'a Account,
    pub reason: &'a Reason,
}

impl Case<'_> {
    pub fn judge(&self) -> Reasons {
        let (news, now, reason) = (self.news, self.now, self.reason);
        let before = news.before(self.body);
        let mut reasons = before.map(|before| before.reasons.clone()).unwrap_or_default();
        let moved = before.map_or(now.launch != DVec3::ZERO, Account::moves);
        let share = if moved && now.moves() { NOTABLE_IN_MOTION } else { NOTABLE_AT_REST };
        let is_settling = reasons.shaken.is_some_and(|shaken| shaken + SETTLING >= news.frame) && !reason.is_new;
        let scale = if reason.is_new { now.largest_net() } else { now.largest() };
        let is_notable = reason.score > share * scale && (!is_settling || !moved && now.moves());
        let heard = reason.chain.clone().filter(|_| is_notable);
        reasons.roots = news.roots.get(self.body).cloned().unwrap_or_default();
        let own = || reasons.roots.main();
        let step = |what: What, earlier: Chain| news.step(self.body, what, &earlier);

        let slipped = self.switched(true).filter(|_| now.moves() && !(reason.is_blow && is_notable));
        let (latest, is_origin) = if let Some(touch) = slipped {
            let what = What::Slipped(touch.other.clone(), touch.static_friction * touch.normal.length());
            (step(what, heard.or_else(|| self.driver(-touch.friction)).or_else(own)), true)
        } else if !moved && now.moves() {
            (heard.or_else(|| self.lost_or_driven()).or_else(own), true)
        } else if moved && !now.moves() && now.mass > 0.0 {
            let brake = most(&now.touches, |touch| -(touch.normal + touch.friction).dot(now.launch));
            let stopped = brake.filter(|_| !(reason.is_new && is_notable));
            (
                stopped.map_or(heard.clone(), |touch| {
                    step(What::Stopped(touch.other.clone()), heard.clone().or(reasons.latest.clone()).or_else(own))
                }),
                false,
            )
        } else if heard.is_some() {
            // A blow is what it now moves by, if it came from another body and outweighs the motion that it had.
            let outweighs = reason.source != *self.body && 2.0 * now.end.distance(now.launch) > now.launch.length();
            (heard, reason.is_new && !reason.is_blow || outweighs && now.moves())
        } else if before.is_none() {
            (own(), true)
        } else {
            let change = || self.own_change().and_then(|what| step(what, own())).or_else(|| self.new_pull());
            ((now.moves() && !is_settling).then(change).flatten(), false)
        };
        if let Some(latest) = latest {
            if reason.is_blow && is_notable || moved && !now.moves() {
                reasons.shaken = Some(news.frame);
            }
            if !moved && now.moves() {
                reasons.trigger =
                    Some(latest.clone()).filter(|latest| reason.is_new && is_notable && !latest.is_background());
            }
            reasons.latest = self.rooted(latest, is_origin, &mut reasons.roots);
        }
        let main = reasons.roots.main();
        if main.as_ref().is_some_and(|main| self.misses_root(&reasons.latest, &reasons.roots) && !main.is_background())
        {
            reasons.latest = main;
        }
        if let Some(topple) = now.topple.as_ref().filter(|topple| self.begins(topple, &reasons.latest)) {
            let toppled = step(What::Toppled(topple.clone()), reasons.roots.main());
            reasons.latest = toppled.and_then(|latest| self.rooted(latest, true, &mut reasons.roots));
        }
        reasons
    }

    /// Whether `chain` leads to none of the causes that matter. What last changed the load on a body at rest need not have moved it.
    fn misses_root(&self, chain: &Chain, roots: &Roots) -> bool {
        let is_notable = |chain: &Step| roots.notable().any(|root| root.shares_root(chain));
        chain.as_ref().is_none_or(|chain| !is_notable(chain) && (chain.is_background() || self.now.moves()))
    }

    /// The chain of this frame's `latest` step, led back to a cause that matters. If that step `is_origin` of the body's motion,
    /// it becomes the way by which its cause came.
    fn rooted(&self, latest: Arc<Step>, is_origin: bool, roots: &mut Roots) -> Chain {
        let main = roots.main().filter(|main| !main.is_background());
        if main.is_some() && self.misses_root(&Some(latest.clone()), roots) {
            let is_its_own = latest.body == *self.body
                && matches!(
                    latest.what,
                    What::Impact(..)
                        | What::Slipped(..)
                        | What::Stuck(_)
                        | What::Stopped(_)
                        | What::Met(_)
                        | What::Parted(_)
                );
            return if is_its_own { Step::after(latest.frame, self.body, latest.what.clone(), &main) } else { main };
        }
        match roots.find(&latest) {
            Some(root) if is_origin || root.chain.frame == self.news.frame => root.chain = latest.clone(),
            // A magnet or a spring gives what it had stored, and no body passed that on.
            None if is_origin && main.is_none() && self.now.moves() && latest.root().what.is_stored() => {
                let weight = std::mem::take(roots).total();
                roots.add_chain(Some(latest.clone()), weight);
            }
            _ => {}
        }
        Some(latest)
    }

    /// Whether a centre of mass has just passed its edge, which the `latest` steps have yet to tell of.
    fn begins(&self, topple: &Topple, latest: &Chain) -> bool {
        let is_the_same = |known: &Topple| {
            known.members[0] == topple.members[0] && known.support == topple.support && known.has_begun()
        };
        let was_so = self.news.before(self.body).and_then(|before| before.topple.as_deref()).is_some_and(is_the_same);
        let is_told = || {
            steps(latest)
                .take_while(|step| ((self.news.frame - step.frame) as f64) < RECENT * self.news.rate)
                .any(|step| matches!(&step.what, What::Toppled(known) if is_the_same(known)))
        };
        topple.has_begun() && !was_so && !is_told()
    }

    /// The state of a contact by the accounts that `of` gives, from whichever end solves it.
    fn state<'b>(&self, other: &str, of: impl Fn(&str) -> Option<&'b Account>) -> Option<ContactState> {
        let known = |body: &str, other: &str| of(body)?.touch(other)?.state;
        known(self.body, other).or_else(|| known(other, self.body))
    }

    /// The most loaded contact that has just begun to slide, or has just ceased to.
    fn switched(&self, slides: bool) -> Option<&Touch> {
        let has_switched = |touch: &Touch| {
            let now = self.state(&touch.other, |body| self.news.account(body));
            let before = self.state(&touch.other, |body| self.news.before(body));
            let is_sliding = |state: ContactState| state == ContactState::Sliding;
            (before.map(is_sliding), now.map(is_sliding)) == (Some(!slides), Some(slides))
        };
        let least = NOTABLE_IN_MOTION * self.now.largest();
        most(&self.now.touches, |touch| if has_switched(touch) { touch.normal.length() - least } else { 0.0 })
    }

    /// The most loaded contact of `account` that bears nothing in `other`.
    fn only_in<'b>(account: &'b Account, other: &Account) -> Option<&'b Touch> {
        let least = NOTABLE_IN_MOTION * account.largest();
        let is_shared = |touch: &Touch| other.touch(&touch.other).is_some_and(|same| same.normal != DVec3::ZERO);
        most(&account.touches, |touch| if is_shared(touch) { 0.0 } else { touch.normal.length() - least })
    }

    /// A change that no mail announced, since steady motion sends none.
    fn own_change(&self) -> Option<What> {
        let before = self.news.before(self.body)?;
        (Self::only_in(self.now, before).map(|touch| What::Met(touch.other.clone())))
            .or_else(|| Self::only_in(before, self.now).map(|touch| What::Parted(touch.other.clone())))
            .or_else(|| self.switched(false).map(|touch| What::Stuck(touch.other.clone())))
    }

    /// A magnet whose pull it works out itself, and that has become notable.
    fn new_pull(&self) -> Chain {
        let is_notable = |account: &Account, pull: &Entry| pull.size() > NOTABLE_IN_MOTION * account.largest();
        let before = self.news.before(self.body)?;
        let was_notable = |pull: &Entry| before.pulls().any(|old| old.other == pull.other && is_notable(before, old));
        let mut magnets = self.now.pulls().filter(|pull| pull.source == Source::Magnet);
        self.news.pulled(self.body, magnets.find(|pull| is_notable(self.now, pull) && !was_notable(pull))?)
    }

    /// Why it left rest with no news: a support went from under it, or a force that was there prevailed.
    fn lost_or_driven(&self) -> Chain {
        let lost = self.news.before(self.body).and_then(|before| Self::only_in(before, self.now));
        let left = lost.filter(|touch| self.news.account(&touch.other).is_some_and(Account::moves));
        match left {
            Some(Touch { other, .. }) => {
                self.news.step(self.body, What::Parted(other.clone()), &self.news.standing(other))
            }
            None => self.driver(self.now.end - self.now.launch),
        }
    }

    /// The cause of the largest force along `direction`.
    fn driver(&self, direction: DVec3) -> Chain {
        let (news, now, direction) = (self.news, self.now, direction.normalize_or_zero());
        let along = |touch: &Touch| {
            let can_drive = |other: &Account| other.mass > 0.0 || other.moves() || other.belt > 0.0;
            let is_driver = news.account(&touch.other).is_some_and(can_drive);
            if is_driver { (touch.normal + touch.friction).dot(direction) } else { 0.0 }
        };
        let (pushed, pulled) =
            ((now.total(Source::Push) + now.total(Source::Hand)).dot(direction), now.weight.dot(direction));
        let least = NOTABLE_AT_REST * now.largest();
        // One that only turns has no direction.
        let tug = |pull: &Entry| if direction == DVec3::ZERO { pull.torque } else { pull.force.dot(direction) };
        let tugged = now.pulls().max_by(|left, right| tug(left).total_cmp(&tug(right)));
        let blown = if now.wind > 0.0 { now.total(Source::Air).dot(direction) } else { 0.0 };
        let (touch, rival) = (most(&now.touches, along), pushed.max(pulled).max(least));
        let strongest = touch.map_or(rival, |touch| along(touch).max(rival));
        if let Some(pull) = tugged.filter(|pull| tug(pull) > strongest.max(blown)) {
            return news.pulled(self.body, pull);
        }
        match touch.filter(|touch| along(touch) > rival) {
            _ if blown > strongest => now.entries.iter().find(|entry| entry.source == Source::Air)?.action.clone(),
            Some(touch) => {
                news.step(self.body, What::Driven(touch.other.clone(), along(touch)), &news.standing(&touch.other))
            }
            None if pushed > pulled.max(0.0) => news.standing(self.body),
            // Gravity was always there, so what has brought the body to this says more.
            None if pulled > least => {
                let brought =
                    news.standing(self.body).filter(|chain| chain.earlier.is_some() || !chain.is_background());
                brought.or_else(|| news.step(self.body, What::Gravity(now.weight.length()), &None))
            }
            None => None,
        }
    }
}

/// The contact with the largest `measure`, if that is above zero.
pub(super) fn most(touches: &[Touch], measure: impl Fn(&Touch) -> f64) -> Option<&Touch> {
    let measured = touches.iter().map(|touch| (measure(touch), touch)).filter(|(size, _)| *size > 0.0);
    measured.max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, touch)| touch)
}
