//! How news travelled in one frame: for each body, the best reason that reached it.
//!
//! News starts at an action or an impact, or else from what was already driving its sender. A message passes on the
//! reason that its sender had by the round before, and counts for as much as that contact's force changed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::account::{Account, Entry};
use super::chain::{Acted, Chain, Sent, Step, What};
use super::roots::Roots;
use super::store::Store;
use super::{Method, Source};
use crate::words::{Deed, MessageKind, Subject};

/// A contact that closes slower than this, beyond what gravity adds in a few frames, is no impact. In m/s.
const GENTLE: f64 = 0.01;

/// Frames in which the loads of one blow play out.
pub(super) const SETTLING: u64 = 2;

#[derive(Clone, Default)]
pub(super) struct Reason {
    pub chain: Chain,
    /// The newtons of change that it explains. Zero for a reason from an earlier frame.
    pub score: f64,
    /// The body at which it began, to which it is only an echo.
    pub source: SmolStr,
    /// It began with an action or an impact in this frame.
    pub is_new: bool,
    pub is_blow: bool,
}

/// One frame's events, and the history before it.
pub(super) struct News<'a> {
    pub frame: u64,
    pub rate: f64,
    pub past: &'a Store,
    pub accounts: &'a BTreeMap<SmolStr, Account>,
    pub actions: &'a HashMap<SmolStr, Vec<Acted>>,
    /// Each body's causes as the frame ends, once they have [spread](Self::spread).
    pub roots: &'a HashMap<SmolStr, Roots>,
}

impl News<'_> {
    pub fn account(&self, body: &str) -> Option<&Account> {
        self.accounts.get(body).or_else(|| self.before(body))
    }

    /// None for a body that is new, even if another had its name.
    pub fn before(&self, body: &str) -> Option<&Account> {
        let is_new = self.actions.get(body).is_some_and(|all| all.iter().any(|action| action.deed == Deed::Add));
        self.past.latest(body).filter(|account| account.method != Method::Removed && !is_new)
    }

    pub fn step(&self, body: &SmolStr, what: What, earlier: &Chain) -> Chain {
        Step::after(self.frame, body, what, earlier)
    }

    /// The weightiest action on `body` in this frame that is `wanted`.
    pub fn action(&self, body: &SmolStr, wanted: impl Fn(&Acted) -> bool) -> Chain {
        let actions = self.actions.get(body)?.iter().filter(|action| wanted(action));
        let action = actions.max_by(|left, right| left.weight(self.rate).total_cmp(&right.weight(self.rate)))?;
        self.step(body, What::Action(action.clone()), &None)
    }

    /// What is done to `body` in this frame, unless a push that it has anyway is stronger.
    pub fn deed(&self, body: &SmolStr) -> Chain {
        let (now, before) = (self.accounts.get(body), self.before(body));
        let main = now.and_then(Account::main_push);
        let is_deed =
            |action: &Acted| !(matches!(action.deed, Deed::Add | Deed::Links) || action.is_removal() && now.is_some());
        let is_stronger =
            |action: &Acted| main.is_none_or(|main| !action.is_push() && action.weight(self.rate) > main.size());
        let goes_on = |old: &&Entry| {
            let is_the_same =
                |push: &Entry| push.action.as_ref().map(Arc::as_ptr) == old.action.as_ref().map(Arc::as_ptr);
            old.source == Source::Hand || now.is_none_or(|now| now.pushes().any(is_the_same))
        };
        let ended = before.into_iter().flat_map(Account::pushes).filter(|old| !goes_on(old));
        let ended = ended.max_by(|left, right| left.size().total_cmp(&right.size()));
        let is_acted_on = self.actions.get(body).is_some_and(|all| all.iter().any(is_deed));
        let is_relinked = self.actions.get(body).is_some_and(|all| all.iter().any(|action| action.deed == Deed::Links));
        let deed = self.action(body, |action| is_deed(action) && is_stronger(action));
        let deed = deed.or_else(|| is_relinked.then(|| self.relinked(body))?).or_else(|| self.gust(body));
        deed.or_else(|| match ended {
            Some(ended) if !is_acted_on && main.is_none_or(|main| main.size() < ended.size()) => {
                self.step(body, What::PushEnded, &ended.action)
            }
            _ => main.filter(|_| is_acted_on || ended.is_some())?.action.clone(),
        })
    }

    /// What was already driving `body`.
    pub fn standing(&self, body: &SmolStr) -> Chain {
        let (Some(now), before) = (self.account(body), self.before(body)) else { return None };
        let Some(before) = before else {
            let speeds = [
                now.launch.length(),
                if now.mass > 0.0 && now.launch != DVec3::ZERO { 0.0 } else { now.start_spin },
                now.belt,
            ];
            let what = match () {
                () if self.actions.get(body).is_none() => What::Earlier,
                () if self.frame > 1 => return self.action(body, |action| action.deed == Deed::Add),
                () if now.walking.is_some() => return now.walking.clone(),
                () if speeds != [0.0; 3] => What::Started(speeds),
                () if now.motor().is_some() => return self.pulled(body, now.motor()?),
                () if now.wind > 0.0 && now.total(Source::Air).length() > now.weight.length() => What::Wind(now.wind),
                () if now.weight != DVec3::ZERO => What::Gravity(now.weight.length()),
                () => return None,
            };
            return self.step(body, what, &None);
        };
        // One that stood still is driven by what has only now reached it.
        let roots = self.roots.get(body).filter(|_| !before.moves()).unwrap_or(&before.reasons.roots);
        roots.main().or_else(|| now.main_push()?.action.clone())
    }

    /// How the normal load and the friction of `other` on `body` differ from the frame before.
    pub fn change(&self, body: &str, other: &str) -> [DVec3; 2] {
        let lasting = |account: Option<&Account>| {
            account
                .and_then(|account| account.touch(other))
                .map_or([DVec3::ZERO; 2], |touch| [touch.normal, touch.friction])
        };
        let Some(now) = self.accounts.get(body) else { return [DVec3::ZERO; 2] };
        let blows: DVec3 = now
            .entries
            .iter()
            .filter(|entry| entry.source == Source::Impact && entry.other == other)
            .map(|entry| entry.force)
            .sum();
        let ([normal, friction], [old_normal, old_friction]) = (lasting(Some(now)), lasting(self.before(body)));
        [normal + blows - old_normal, friction - old_friction]
    }

    /// The reason that `body` has before any mail.
    fn own_reason(&self, body: &SmolStr) -> Reason {
        let new =
            |chain: Chain| Reason { chain, score: f64::INFINITY, source: body.clone(), is_new: true, is_blow: false };
        if let Some(deed) = self.deed(body) {
            return new(Some(deed));
        }
        match (self.accounts.get(body), self.before(body)) {
            (Some(now), None)
                if self.frame > 1 || now.launch != DVec3::ZERO || now.motor().is_some() || now.walk > 0.0 =>
            {
                new(self.standing(body))
            }
            (now, _) => now.and_then(|now| self.impact(body, now)).unwrap_or_else(|| Reason {
                chain: self.standing(body),
                source: body.clone(),
                ..Reason::default()
            }),
        }
    }

    /// The mean velocity of this frame's step, had nothing new touched the body.
    fn course(&self, body: &str) -> Option<DVec3> {
        let before = self.before(body);
        let start = self.accounts.get(body).map(|now| now.launch).or(before.map(|before| before.end))?;
        let falls =
            |before: &&Account| before.mass > 0.0 && before.touches.iter().all(|touch| touch.normal == DVec3::ZERO);
        Some(start + before.filter(falls).map_or(DVec3::ZERO, |before| before.weight / (before.mass * self.rate)))
    }

    /// The hardest contact whose load at least doubled while the two were closing.
    fn impact(&self, body: &SmolStr, now: &Account) -> Option<Reason> {
        let struck = now.entries.iter().filter(|entry| entry.source == Source::Impact).map(|entry| &entry.other);
        let blow = |other: &SmolStr| {
            let [change, friction] = self.change(body, other);
            let old =
                self.before(body).and_then(|before| before.touch(other)).map_or(0.0, |touch| touch.normal.length());
            let normal = change.try_normalize().filter(|_| change.length() > 1.001 * old)?;
            let theirs = self.course(other)?;
            let approaches = [-self.course(body)?.dot(normal), theirs.dot(normal)];
            let least = GENTLE + 2.5 * now.weight.dot(normal).abs() / (now.mass * self.rate);
            (approaches[0] + approaches[1] > least).then(|| ((change + friction).length(), other.clone(), approaches))
        };
        let blows = now.touches.iter().map(|touch| &touch.other).chain(struck).filter_map(blow);
        let (score, other, [own, theirs]) = blows.max_by(|left, right| left.0.total_cmp(&right.0))?;
        let (striker, target) = if own >= theirs { (body, &other) } else { (&other, body) };
        // A contact closes its gap in one frame and stops in the next, which is one impact.
        let is_the_same = |step: &Step| {
            step.frame + SETTLING >= self.frame
                && step.body == *striker
                && matches!(&step.what, What::Impact(hit, _) if hit == target)
        };
        let known = self.before(body).and_then(|before| before.reasons.latest.clone()).filter(|step| is_the_same(step));
        let chain = known.or_else(|| {
            let driving = self.deed(striker).or_else(|| self.standing(striker));
            self.step(striker, What::Impact(target.clone(), own + theirs), &driving)
        });
        Some(Reason { chain, score, source: striker.clone(), is_new: true, is_blow: true })
    }

    /// The link or the magnet that `message` is about, and how much its pull has changed.
    fn pull_in(&self, message: &Sent) -> Option<(f64, &Entry)> {
        let is_magnet = message.kind == MessageKind::Magnet;
        let is_its_own = |pull: &Entry| pull.other == message.from && (pull.source == Source::Magnet) == is_magnet;
        (is_magnet || message.kind == MessageKind::Link).then(|| self.changed_pull(&message.to, is_its_own))?
    }

    /// The newtons of its recipient's change that `message` can explain.
    fn score(&self, message: &Sent) -> f64 {
        let [normal, friction] = self.change(&message.to, &message.from);
        let whole = (normal + friction).length();
        let actions = || self.actions.get(&message.from).into_iter().flatten().map(|action| action.deed);
        match (message.kind, message.subject) {
            _ if self.accounts.get(&message.to).is_none_or(|account| message.round >= account.round) => 0.0,
            (MessageKind::Link, Subject::Yields | Subject::Relaxes | Subject::Moves | Subject::Pass)
            | (MessageKind::Magnet, _) => self.pull_in(message).map_or(0.0, |(change, _)| change),
            (MessageKind::Link, _) => 0.0,
            (MessageKind::NormalLoad, _) if normal.length() >= friction.length() => whole,
            (MessageKind::Friction, _) if friction.length() > normal.length() => whole,
            // Friction that has ended is left out of its envelope.
            (MessageKind::NormalLoad, _) => whole / 2.0,
            (_, Subject::Gone | Subject::Unsettled) if whole > 0.0 => f64::MAX,
            (_, Subject::Struck | Subject::Yields | Subject::Relaxes) => whole,
            (_, Subject::GivesUp) => whole / 4.0,
            (_, Subject::Moves) if actions().any(|deed| deed != Deed::Add) => whole / 4.0,
            (_, Subject::Introduction)
                if actions().any(|deed| matches!(deed, Deed::Material | Deed::SurfaceVelocity | Deed::Walk)) =>
            {
                whole
            }
            _ => 0.0,
        }
    }

    /// Follows `messages`, which are in order of round.
    pub fn reasons(&self, messages: &[Sent]) -> HashMap<SmolStr, Reason> {
        let bodies = self.accounts.keys().chain(self.actions.keys());
        let mut reasons: HashMap<SmolStr, Reason> = bodies.map(|body| (body.clone(), self.own_reason(body))).collect();
        for round in messages.chunk_by(|left, right| left.round == right.round) {
            let mut heard: HashMap<&SmolStr, Reason> = HashMap::new();
            for message in round {
                let score = self.score(message);
                let Some(held) = heard.get(&message.to).or(reasons.get(&message.to)).filter(|_| score > 0.0) else {
                    continue;
                };
                let mut told = reasons.get(&message.from).cloned().unwrap_or_else(|| self.own_reason(&message.from));
                if message.subject == Subject::Gone {
                    told.chain = self.action(&message.from, Acted::is_removal);
                }
                // A body that was struck has the blow as its own reason until the striker's mail tells it so.
                let is_untold = held.source == message.from
                    && held.chain.as_ref().is_some_and(|step| matches!(step.what, What::Impact(..)));
                let is_better = score > held.score || score == held.score && (is_untold || told.is_new && !held.is_new);
                // A link that merely bears a weight explains nothing.
                let is_idle = !told.is_new
                    && matches!(message.kind, MessageKind::Link | MessageKind::Magnet)
                    && !self.was_moving(&message.from);
                if is_better && !is_idle && told.source != message.to {
                    let sent = Box::new(message.clone());
                    let what = match self.pull_in(message) {
                        Some((_, pull)) => What::Pulled(Box::new(pull.clone()), Some(sent)),
                        None => What::Message(sent, self.account(&message.from).map_or(0.0, |sender| sender.spin)),
                    };
                    let chain = self.step(&message.to, what, &told.chain);
                    heard.insert(&message.to, Reason { chain, score, ..told });
                }
            }
            reasons.extend(heard.into_iter().map(|(body, reason)| (body.clone(), reason)));
        }
        reasons
    }
}
