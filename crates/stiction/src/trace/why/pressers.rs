//! The pushes and motors that press on a body, whether or not they move it. A steady squeeze sends no mail, so they are found
//! by following its load.

use glam::DVec3;
use smol_str::SmolStr;

use super::Source;
use super::account::{Account, Entry};
use super::chain::{Chain, Step, What};
use super::store::Store;
use crate::LinkKind;

/// The share of a body's largest force that a presser must give, and of a load that the next force along must explain.
const PRESSING: f64 = 0.25;

/// A motor presses once it gives this share of its strength. With less it only carries what it moves.
const STALLED: f64 = 0.9;

/// The most bodies that a load is followed through.
const FURTHEST: usize = 32;

fn is_stalled(link: &Entry) -> bool {
    link.motor.is_some_and(|speed| speed != 0.0) && link.effort.length() >= STALLED * link.strength
}

/// The force that a stalled motor gives. A hinge's torque shows as all that its pin bears.
fn thrust(link: &Entry) -> DVec3 {
    if link.source == Source::Link(LinkKind::Hinge) { link.force } else { link.effort }
}

/// A chain for each that matters to `body`, the strongest first.
pub(super) fn of(store: &Store, body: &SmolStr, now: &Account) -> Vec<Chain> {
    let size = |entry: &Entry| entry.force.length().max(entry.torque / now.arm());
    // Friction may leave a push little to do, so pushes are also measured against each other.
    let most = now.pushes().map(size).fold(PRESSING * now.largest(), f64::max);
    let pushes = now.pushes().filter(|push| size(push) > PRESSING * most).map(|push| (size(push), push.action.clone()));
    let motors = now.pulls().filter(|link| is_stalled(link)).map(|link| (size(link), link.action.clone()));
    let least = PRESSING * now.largest();
    let touches = now.touches.iter().filter(|touch| touch.normal.length() > least).filter_map(|touch| {
        let behind = behind(store, now.frame, (&touch.other, body), touch.normal, FURTHEST)?;
        let what = What::Pressed(touch.other.clone(), touch.normal.length());
        Some((touch.normal.length(), Step::after(now.frame, body, what, &Some(behind))))
    });
    let mut all: Vec<_> = pushes.chain(motors.filter(|(force, _)| *force > least)).chain(touches).collect();
    all.sort_by(|left, right| right.0.total_cmp(&left.0));
    all.into_iter().map(|(_, chain)| chain).collect()
}

/// What makes `body` put this `load` on `pressed`, if that is a push or a motor within `steps` bodies.
fn behind(store: &Store, frame: u64, (body, pressed): (&SmolStr, &SmolStr), load: DVec3, steps: usize) -> Chain {
    let (account, way) = (store.at(body, frame).filter(|_| steps > 0)?, load.try_normalize()?);
    let onward = |other: &SmolStr, force: DVec3, what: What| {
        let earlier = behind(store, frame, (other, body), way * force.dot(way), steps - 1)?;
        Step::after(frame, body, what, &Some(earlier))
    };
    let along = |entry: &Entry| entry.force.dot(way);
    let entries = account.pushes().chain(account.pulls()).filter(|entry| entry.other != *pressed);
    let entry = entries.max_by(|left, right| along(left).total_cmp(&along(right)));
    let touches = account.touches.iter().filter(|touch| touch.other != *pressed);
    let touch = touches.max_by(|left, right| left.normal.dot(way).total_cmp(&right.normal.dot(way)));
    let least = PRESSING * load.length();
    let touch = touch.filter(|touch| touch.normal.dot(way) > entry.map_or(least, along).max(least));
    match (touch, entry.filter(|entry| along(entry) > least)) {
        (Some(touch), _) => {
            onward(&touch.other, touch.normal, What::Pressed(touch.other.clone(), touch.normal.length()))
        }
        (_, Some(push)) if push.source.is_push() => push.action.clone(),
        (_, Some(link)) if is_stalled(link) && thrust(link).dot(way) > least => link.action.clone(),
        (_, Some(link)) => onward(&link.other, link.force, What::Pulled(Box::new(link.clone()), None)),
        (None, None) => None,
    }
}
