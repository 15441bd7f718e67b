//! The answer in one sentence.

use glam::DVec3;

use super::account::{Account, Touch};
use super::judge::most;
use super::{Force, Method, Source};
use crate::trace::text::{Figure, Plain};

/// A force under this share of the largest is not worth a word.
const SLIGHT: f64 = 1e-4;

pub(super) fn sentence(account: &Account, forces: &[Force], rate: f64) -> String {
    match account.method {
        Method::Removed => "It has left the world.".to_owned(),
        Method::Anchored if account.moves() => "It is kinematic: it keeps its velocity whatever it meets.".to_owned(),
        Method::Anchored => "It is not dynamic, so no force moves it.".to_owned(),
        _ if !account.moves() && account.start == DVec3::ZERO => {
            let reason = held_by_friction(account, forces).unwrap_or_else(|| borne(account));
            format!("It does not move: {reason}.")
        }
        _ => in_motion(account, forces, rate),
    }
}

/// What a force is called.
pub(super) fn name(force: &Force) -> String {
    let other = Plain(force.other.as_deref().unwrap_or_default());
    match force.source {
        Source::Gravity => "gravity".to_owned(),
        Source::Push => "the push".to_owned(),
        Source::Hand => format!("the pull of {other}"),
        Source::Action => "the action".to_owned(),
        Source::NormalLoad => format!("the normal load from {other}"),
        Source::Friction => format!("friction from {other}"),
        Source::Impact => format!("the impact with {other}"),
        Source::Bounce => "a bounce across the frame's edge".to_owned(),
        Source::Rest => "coming to rest".to_owned(),
        Source::Overlap => "leaving an overlap".to_owned(),
    }
}

fn largest_along<'a>(forces: impl Iterator<Item = &'a Force>, direction: DVec3) -> Option<&'a Force> {
    forces.max_by(|left, right| left.force.dot(direction).total_cmp(&right.force.dot(direction)))
}

fn held_by_friction(account: &Account, forces: &[Force]) -> Option<String> {
    let least = SLIGHT * account.largest();
    let rubbing = || account.touches.iter().filter(|touch| touch.friction.length() > least);
    // What it stands on holds it, and what stands on it drags it.
    let strongest = most(&account.touches, |touch| if touch.state.is_some() { touch.friction.length() } else { 0.0 });
    let strongest = strongest.filter(|touch| touch.friction.length() > least).or_else(|| rubbing().next())?;
    let holders: Vec<&Touch> = rubbing().filter(|touch| touch.friction.dot(strongest.friction) > 0.0).collect();
    let held: DVec3 = holders.iter().map(|touch| touch.friction).sum();
    let limit: f64 = holders.iter().map(|touch| touch.static_friction * touch.normal.length()).sum();
    let driver = largest_along(forces.iter(), -held)?;
    let (need, other) = (Figure(held.length()), Plain(driver.other.as_deref().unwrap_or_default()));
    let is_alone = (driver.force.dot(-held.normalize()) / held.length() - 1.0).abs() < 0.01;
    let is_straight = (driver.force.length() / held.length() - 1.0).abs() < 0.01;
    let surface = Plain(&strongest.other);
    let drive = match driver.source {
        _ if !is_alone => format!("the other forces come to {need} N along {surface}"),
        Source::Gravity => format!("gravity pulls it along {surface} with {need} N"),
        Source::Friction => format!("{other} drags it with {need} N"),
        Source::NormalLoad => format!("{other} pushes it with {need} N"),
        _ if is_straight => format!("it is pushed with {need} N"),
        _ => format!("it is pushed along {surface} with {need} N"),
    };
    Some(format!("{drive}, and static friction holds up to {} N", Figure(limit)))
}

fn borne(account: &Account) -> String {
    let up = -account.weight.normalize_or_zero();
    let lift = |touch: &Touch| touch.normal.dot(up);
    let least = SLIGHT * account.largest();
    if let Some(touch) = most(&account.touches, |touch| touch.twist - SLIGHT * touch.normal.length()) {
        return format!("static friction from {} resists a twist of {} N·m", Plain(&touch.other), Figure(touch.twist));
    }
    let supports: Vec<&Touch> = account.touches.iter().filter(|touch| lift(touch) > least).collect();
    let bearer = match supports[..] {
        [] if account.largest() == 0.0 => return "no force acts on it".to_owned(),
        [] => return "the forces on it balance".to_owned(),
        [only] => format!("{} bears", Plain(&only.other)),
        [first, second] => format!("{} and {} bear", Plain(&first.other), Plain(&second.other)),
        _ => format!("{} supports bear", supports.len()),
    };
    let (weight, borne) = (account.weight.length(), supports.iter().map(|touch| lift(touch)).sum::<f64>());
    match borne - weight {
        more if more > 10.0 * least => {
            format!("{bearer} its weight of {} N and {} N more", Figure(weight), Figure(more))
        }
        less if less < -10.0 * least => format!("{bearer} {} N of its weight of {} N", Figure(borne), Figure(weight)),
        _ => format!("{bearer} its weight of {} N", Figure(weight)),
    }
}

fn in_motion(account: &Account, forces: &[Force], rate: f64) -> String {
    let (before, after) = (account.start.length(), account.end.length());
    let acceleration = (account.end - account.start) * rate;
    let is_balanced = acceleration.length() * account.mass <= SLIGHT * account.largest();
    let driver = largest_along(forces.iter(), acceleration).filter(|_| !is_balanced);
    let Some(driver) = driver else {
        // Its centre goes less than a micrometre for each radian.
        let turns_in_place = after <= 1e-6 * account.spin;
        let motion = if turns_in_place {
            format!("turns at {} rad/s", Figure(account.spin))
        } else {
            format!("keeps a steady {} m/s", Figure(after))
        };
        return format!(
            "It {motion}: {}.",
            if forces.is_empty() { "no force acts on it" } else { "the forces on it balance" }
        );
    };
    let size = Figure(acceleration.length());
    let motion = match () {
        () if !account.moves() => format!("stops from {} m/s", Figure(before)),
        () if forces.len() == 1 && driver.source == Source::Gravity => {
            let verb = if before == 0.0 {
                "starts to fall".to_owned()
            } else {
                format!("falls freely at {} m/s", Figure(after))
            };
            return format!("It {verb}: only gravity acts on it, with {} N.", Figure(driver.force.length()));
        }
        () if before == 0.0 => format!("starts to move, and reaches {} m/s", Figure(after)),
        () if account.start.dot(account.end) < 0.0 => {
            format!("turns back, from {} to {} m/s", Figure(before), Figure(after))
        }
        () if (after - before).abs() < account.start.distance(account.end) / 2.0 => {
            format!("moves at {} m/s and swerves at {size} m/s²", Figure(after))
        }
        () if after > before => format!("moves at {} m/s and speeds up at {size} m/s²", Figure(after)),
        () => format!("moves at {} m/s and slows at {size} m/s²", Figure(after)),
    };
    if driver.source == Source::Action {
        return format!("It {motion}: an action gave it an impulse of {} N·s.", Figure(driver.force.length() / rate));
    }
    let share = Figure(driver.force.dot(acceleration.normalize()));
    format!("It {motion}: {} does most, with {share} N that way.", name(driver))
}
