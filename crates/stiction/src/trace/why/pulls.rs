//! Links, magnets and the wind as causes.

use smol_str::SmolStr;

use super::Source;
use super::account::{Account, Entry};
use super::chain::{Acted, Chain, What};
use super::news::News;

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
        let before = self.before(body);
        let change = |pull: &Entry| {
            same(before, pull)
                .map_or(pull.size(), |old| pull.force.distance(old.force) + (pull.torque - old.torque).abs())
        };
        largest(self.accounts.get(body)?.pulls().filter(|pull| wanted(pull)).map(|pull| (change(pull), pull)))
    }

    /// `pull` as a cause, which leads on to whatever moves its other end.
    pub fn pulled(&self, body: &SmolStr, pull: &Entry) -> Chain {
        if pull.motor.is_some_and(|speed| speed != 0.0) {
            return self.step(body, What::Motor(Box::new(pull.clone())), &None);
        }
        // One that this same pull has only now set moving explains nothing.
        let is_driven = |other: &Account| other.mass == 0.0 || other.main_push().is_some() || other.motor().is_some();
        let leads_on =
            self.before(&pull.other).is_some_and(Account::moves) || self.account(&pull.other).is_some_and(is_driven);
        let earlier = leads_on.then(|| self.deed(&pull.other).or_else(|| self.standing(&pull.other))).flatten();
        self.step(body, What::Pulled(Box::new(pull.clone()), None), &earlier)
    }

    /// What a command or a removal did to the links of `body` in this frame.
    pub fn relinked(&self, body: &SmolStr) -> Chain {
        let (now, before) = (self.accounts.get(body)?, self.before(body)?);
        let links = |account| Account::pulls(account).filter(|pull| !pull.link.is_empty());
        let lost = links(before).filter(|old| same(Some(now), old).is_none());
        if let Some((_, lost)) = largest(lost.map(|old| (old.size(), old))) {
            return self.step(
                body,
                What::Unlinked(Box::new(lost.clone())),
                &self.action(&lost.other, Acted::is_removal),
            );
        }
        let what = links(now).find_map(|link| match same(Some(before), link) {
            None => Some(What::Linked(Box::new(link.clone()))),
            Some(old) => (old.motor != link.motor).then(|| What::Motor(Box::new(link.clone()))),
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
