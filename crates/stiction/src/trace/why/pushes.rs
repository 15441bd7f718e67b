//! The step with which each of a body's pushes and motors began, its walk, and the wind on it.

use glam::DVec3;
use smol_str::SmolStr;

use super::Source;
use super::account::{Account, Entry};
use super::chain::{Acted, Step, What};
use crate::words::Deed;

/// Gives each push in `now` its action: one of this frame's, or the one that it had `before`.
pub(super) fn attribute(body: &SmolStr, now: &mut Account, before: Option<&Account>, actions: &[Acted]) {
    let (frame, wind) = (now.frame, now.wind);
    if now.walk > 0.0 {
        let is_told = actions.iter().any(|action| action.deed == Deed::Walk);
        let told = Acted { deed: Deed::Walk, loss: None, vector: DVec3::X * now.walk, unit: "m/s".into() };
        let known = before.filter(|_| !is_told).and_then(|before| before.walking.clone());
        now.walking = known.or_else(|| Step::after(frame, body, What::Action(told), &None));
    }
    for entry in now.entries.iter_mut().filter(|entry| entry.drive().is_some() || entry.source == Source::Air) {
        let is_the_same =
            |old: &&Entry| (old.source, &old.link, old.drive()) == (entry.source, &entry.link, entry.drive());
        let before = before.filter(|before| entry.drive().is_some() || before.wind == wind);
        let known = before.and_then(|before| before.entries.iter().find(is_the_same)?.action.clone());
        let what = || if entry.drive().is_some() { What::Motor(Box::new(entry.clone())) } else { What::Wind(wind) };
        entry.action = known.or_else(|| Step::after(frame, body, what(), &None));
    }
    for push in now.entries.iter_mut().filter(|entry| entry.source.is_push()) {
        // Pushes that began together are told apart by their sizes.
        let size = push.size();
        let nearer = |left: f64, right: f64| (left - size).abs().total_cmp(&(right - size).abs());
        let given = match push.source {
            Source::Hand => actions.iter().rfind(|action| matches!(action.deed, Deed::Grab | Deed::MoveHand)),
            _ => actions
                .iter()
                .filter(|action| action.is_push() && push.since == frame)
                .min_by(|left, right| nearer(left.vector.length(), right.vector.length())),
        };
        let alike = || before.into_iter().flat_map(Account::pushes).filter(|old| old.other == push.other);
        let nearest = |old: &mut dyn Iterator<Item = &Entry>| {
            old.min_by(|left, right| nearer(left.size(), right.size()))?.action.clone()
        };
        // Freezing puts off a push's first frame.
        push.action = match given {
            Some(action) => Step::after(frame, body, What::Action(action.clone()), &None),
            None => nearest(&mut alike().filter(|old| old.since == push.since)).or_else(|| nearest(&mut alike())),
        };
    }
}
