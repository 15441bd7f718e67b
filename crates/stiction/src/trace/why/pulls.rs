//! Links, magnets and the wind as causes.

use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::Source;
use super::account::{Account, Entry};
use super::chain::{Acted, Chain, Step, What};
use super::news::News;
use crate::EventKind;

/// The entry of `account` for the same link or magnet.
fn same<'a>(account: Option<&'a Account>, pull: &Entry) -> Option<&'a Entry> {
    account?.pulls().find(|known| known.link == pull.link && known.other == pull.other)
}

fn largest<'a>(pulls: impl Iterator<Item = (f64, &'a Entry)>) -> Option<(f64, &'a Entry)> {
    pulls.max_by(|left, right| left.0.total_cmp(&right.0))
}

impl News<'_> {
    /// Of the pulls on `body` that are `wanted`, the one that differs most from the frame before, and by how much.
    pub fn changed_pull(&self, body: &str, wanted: impl Fn(&Entry) -> bool) -> Option<(f64, &Entry)> {
        let pulls = self.accounts.get(body)?.pulls().filter(|pull| wanted(pull));
        largest(pulls.map(|pull| (self.pull_change(body, pull), pull)))
    }

    pub fn pull_change(&self, body: &str, pull: &Entry) -> f64 {
        let change = |old: &Entry| pull.force.distance(old.force) + pull.moment.distance(old.moment);
        same(self.before(body), pull).map_or(pull.size(), change)
    }

    /// Whether it moved as this frame began.
    pub fn was_moving(&self, body: &str) -> bool {
        let is_launched = |now: &Account| now.launch != DVec3::ZERO || now.start_spin > 0.0;
        self.before(body).map_or_else(|| self.account(body).is_some_and(is_launched), Account::moves)
    }

    /// `pull` as a cause, which leads on to whatever moves its other end.
    pub fn pulled(&self, body: &SmolStr, pull: &Entry) -> Chain {
        if pull.drives() {
            return pull.action.clone();
        }
        // One that this same pull has only now set moving explains nothing.
        let is_echo =
            |chain: &Arc<Step>| chain.root().body == *body || chain.is_background() && !self.was_moving(&pull.other);
        self.step(
            body,
            What::Pulled(Box::new(pull.clone()), None),
            &self.standing(&pull.other).filter(|chain| !is_echo(chain)),
        )
    }

    /// What a command, a break or a removal did to the links of `body` in this frame.
    pub fn relinked(&self, body: &SmolStr) -> Chain {
        let (now, before) = (self.accounts.get(body)?, self.before(body)?);
        let links = |account| Account::pulls(account).filter(|pull| !pull.link.is_empty());
        let lost = links(before).filter(|old| same(Some(now), old).is_none());
        if let Some((_, lost)) = largest(lost.map(|old| (old.size(), old))) {
            if self.actions.get(body)?.iter().any(|action| action.loss == Some(EventKind::LinkBroke)) {
                return self.step(body, What::Broke(Box::new(lost.clone())), &before.reasons.latest);
            }
            return self.step(
                body,
                What::Unlinked(Box::new(lost.clone())),
                &self.action(&lost.other, Acted::is_removal),
            );
        }
        let what = links(now).find_map(|link| match same(Some(before), link) {
            None => Some(What::Linked(Box::new(link.clone()))),
            Some(old) => (old.drive() != link.drive()).then(|| What::Motor(Box::new(link.clone()))),
        });
        self.step(body, what?, &None)
    }

    /// The wind, if it has changed on a body that feels it.
    pub fn gust(&self, body: &SmolStr) -> Chain {
        let (now, before) = (self.accounts.get(body)?, self.before(body)?);
        let feels_it = now.entries.iter().any(|entry| entry.source == Source::Air);
        (feels_it && now.wind != before.wind).then(|| self.step(body, What::Wind(now.wind), &None))?
    }
}
