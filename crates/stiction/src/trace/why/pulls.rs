//! Links, magnets and the wind as causes.

use std::collections::HashSet;
use std::iter::successors;

use glam::DVec3;
use smol_str::SmolStr;

use super::Source;
use super::account::{Account, Entry};
use super::chain::{Acted, Chain, What};
use super::news::News;

/// The bodies that are searched for what drives an assembly. Each point of a cloth may search in one frame.
const WIDEST_SEARCH: usize = 128;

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

    /// Whether it moved as this frame began.
    pub fn was_moving(&self, body: &str) -> bool {
        let is_launched = |now: &Account| now.launch != DVec3::ZERO || now.start_spin > 0.0;
        self.before(body).map_or_else(|| self.account(body).is_some_and(is_launched), Account::moves)
    }

    /// `pull` as a cause, which leads on to whatever moves its other end.
    pub fn pulled(&self, body: &SmolStr, pull: &Entry) -> Chain {
        if pull.motor.is_some_and(|speed| speed != 0.0) {
            return self.step(body, What::Motor(Box::new(pull.clone())), &None);
        }
        let (route, mut chain) = self.route_to_driver(body, pull).unwrap_or_else(|| {
            // One that this same pull has only now set moving explains nothing.
            (vec![(body, pull)], self.was_moving(&pull.other).then(|| self.standing(&pull.other)).flatten())
        });
        for (body, pull) in route {
            chain = self.step(body, What::Pulled(Box::new(pull.clone()), None), &chain);
        }
        chain
    }

    /// What drives the nearest body beyond `pull` that anything drives, and each body and pull from there back to `body`.
    fn route_to_driver<'a>(
        &'a self,
        body: &'a SmolStr,
        pull: &'a Entry,
    ) -> Option<(Vec<(&'a SmolStr, &'a Entry)>, Chain)> {
        // Each with the place of the one before it.
        let (mut found, mut place) = (vec![(body, pull, None)], 0);
        let mut seen = HashSet::from([body, &pull.other]);
        while let Some(far) = found.get(place).map(|(_, pull, _)| &pull.other) {
            let account = self.account(far);
            let is_driven =
                |it: &Account| it.mass == 0.0 && it.moves() || it.main_push().is_some() || it.motor().is_some();
            let driver = self.deed(far).or_else(|| account.is_some_and(is_driven).then(|| self.standing(far))?);
            if driver.is_some() {
                let places = successors(Some(place), |place| found[*place].2);
                return Some((places.map(|place| (found[place].0, found[place].1)).collect(), driver));
            }
            let onward = account.into_iter().flat_map(Account::pulls).filter(|next| seen.insert(&next.other));
            found.extend(onward.take(WIDEST_SEARCH - found.len()).map(|next| (far, next, Some(place))));
            place += 1;
        }
        None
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
