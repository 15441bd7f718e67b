//! The answer in one sentence.

use glam::DVec3;

use super::account::{Account, Entry, Touch};
use super::judge::most;
use super::topple::Topple;
use super::{Force, Grip, Method, Source};
use crate::mechanics::tolerance::BALANCE;
use crate::trace::text::{Figure, Plain};
use crate::{ContactState, LinkKind};

/// A force under this share of the largest is not worth a word.
const SLIGHT: f64 = 1e-4;

/// More bodies than this are only counted.
const MOST_NAMED: usize = 6;

/// The newtons that are not worth a word. A body that rests from relaxation is left with more.
fn slight(account: &Account) -> f64 {
    account.largest() * if account.method == Method::Wedged { BALANCE } else { SLIGHT }
}

pub(super) fn sentence(body: &str, account: &Account, forces: &[Force], contacts: &[Grip], rate: f64) -> String {
    match account.method {
        Method::Removed => "It has left the world.".to_owned(),
        Method::Anchored if account.moves() => "It is kinematic: it keeps its velocity whatever it meets.".to_owned(),
        Method::Anchored => "It is not dynamic, so no force moves it.".to_owned(),
        _ if !account.moves() && account.start.length() <= account.tremor => {
            let reason = rubbed(account, forces, contacts)
                .or_else(|| held_by_friction(account, forces))
                .or_else(|| blocked(account, forces))
                .or_else(|| stalled(account))
                .or_else(|| hung(account, forces))
                .unwrap_or_else(|| borne(account));
            format!(
                "It does not move: {reason}{}.",
                torque(account).map(|torque| format!(", against {torque}")).unwrap_or_default()
            )
        }
        _ => account.topple.as_ref().map_or_else(|| in_motion(account, forces, rate), |topple| toppling(topple, body)),
    }
}

/// An applied torque, unless a force beside it already tells of the push.
fn torque(account: &Account) -> Option<String> {
    let torque: f64 = account.pushes().filter(|push| push.force == DVec3::ZERO).map(|push| push.torque).sum();
    (torque > 0.0).then(|| format!("an applied torque of {} N·m", Figure(torque)))
}

/// Such as `spring "coil" to puller`.
pub(super) fn link_name(source: Source, name: &str, other: Option<&str>) -> String {
    let kind = match source {
        Source::Link(LinkKind::Lock) => return "the lock on its axes".to_owned(),
        Source::Link(LinkKind::SixDof) => "six-dof joint",
        Source::Link(LinkKind::Fixed) => "fixed joint",
        Source::Link(LinkKind::Ball) => "ball joint",
        Source::Link(LinkKind::Distance) => "distance link",
        Source::Link(kind) => kind.as_str(),
        _ => "link",
    };
    let end = other.map(|other| format!(" to {}", Plain(other))).unwrap_or_default();
    format!("{kind} \"{}\"{end}", Plain(name))
}

/// What a force is called.
pub(super) fn name(force: &Force) -> String {
    name_of(force.source, force.other.as_deref(), force.link.as_deref())
}

fn name_of(source: Source, from: Option<&str>, link: Option<&str>) -> String {
    let other = Plain(from.unwrap_or_default());
    match source {
        Source::Gravity => "gravity".to_owned(),
        Source::Push => "the push".to_owned(),
        Source::Legs => "the stride".to_owned(),
        Source::Hand => format!("the pull of {other}"),
        Source::Action => "the action".to_owned(),
        Source::NormalLoad => format!("the normal load from {other}"),
        Source::Friction => format!("friction from {other}"),
        Source::Impact => format!("the impact with {other}"),
        Source::Bounce => "a bounce across the frame's edge".to_owned(),
        Source::Rest => "coming to rest".to_owned(),
        Source::Overlap => "leaving an overlap".to_owned(),
        Source::Magnet => format!("the magnetic force from {other}"),
        Source::Air => "the air".to_owned(),
        Source::Link(_) => link.map_or_else(|| format!("a {}", source.as_str()), |link| link_name(source, link, from)),
    }
}

fn largest_along<'a>(forces: impl Iterator<Item = &'a Force>, direction: DVec3) -> Option<&'a Force> {
    forces.max_by(|left, right| left.force.dot(direction).total_cmp(&right.force.dot(direction)))
}

/// For a body that a link holds while another slides past it, as a brake's pad is.
fn rubbed(account: &Account, forces: &[Force], contacts: &[Grip]) -> Option<String> {
    let grip = contacts.iter().max_by(|left, right| left.friction.total_cmp(&right.friction))?;
    let drag = account.touch(&grip.other).filter(|_| grip.state == ContactState::Sliding)?.friction.try_normalize()?;
    let holder = largest_along(forces.iter(), -drag).filter(|force| force.source.is_pull())?;
    let (other, friction) = (Plain(&grip.other), Figure(grip.friction));
    Some(format!("{other} slides past it with {friction} N of friction, and it is held by {}", name(holder)))
}

fn held_by_friction(account: &Account, forces: &[Force]) -> Option<String> {
    let least = slight(account);
    let rubbing = || account.touches.iter().filter(|touch| touch.friction.length() > least);
    // What it stands on holds it, and what stands on it drags it.
    let solved =
        || most(&account.touches, |touch| if touch.state.is_some() { touch.friction.length() - least } else { 0.0 });
    let pushed = account.pushes().map(|push| push.force).sum::<DVec3>().normalize_or_zero();
    let opposed = most(&account.touches, |touch| -touch.friction.dot(pushed) - least);
    let strongest = opposed.or_else(solved).or_else(|| rubbing().next())?;
    let is_alike = |touch: &&Touch| touch.friction.normalize().dot(strongest.friction.normalize()) > 0.95;
    let holders: Vec<&Touch> = rubbing().filter(is_alike).collect();
    let held: DVec3 = holders.iter().map(|touch| touch.friction).sum();
    let limit: f64 = holders.iter().map(|touch| touch.static_friction * touch.normal.length()).sum();
    // What a body lies on only answers a load, as when a grip presses it down.
    let lifts = |force: &&Force| force.source == Source::NormalLoad && force.force.angle_between(-account.weight) < 0.1;
    let driver = largest_along(forces.iter(), -held).filter(|driver| !lifts(driver))?;
    let (along, need) = (-held.normalize(), held.length());
    let (pull, other) = (driver.force.dot(along), Plain(driver.other.as_deref().unwrap_or_default()));
    // A joint bears whatever is left over, so it drives friction only if that is all that resists it.
    let is_joint = matches!(driver.source, Source::Link(kind) if kind != LinkKind::Spring);
    if is_joint && (pull / need - 1.0).abs() > 0.01 {
        return None;
    }
    let (size, surface) = (Figure(pull), Plain(&strongest.other));
    let drive = match driver.source {
        Source::Gravity => format!("gravity pulls it along {surface} with {size} N"),
        Source::Friction => format!("{other} drags it with {size} N"),
        Source::NormalLoad => format!("{other} pushes it with {size} N"),
        Source::Hand => format!("{other} pulls it along {surface} with {size} N"),
        Source::Link(_) | Source::Magnet => format!("it is pulled by {} with {size} N", name(driver)),
        Source::Air => format!("the wind pushes it with {size} N"),
        _ if pull > 0.99 * driver.force.length() => format!("it is pushed with {size} N"),
        _ => format!("it is pushed along {surface} with {size} N"),
    };
    let is_holder = |force: &Force| {
        force.source == Source::Friction && holders.iter().any(|touch| Some(&*touch.other) == force.other.as_deref())
    };
    let rest = forces.iter().filter(|force| !std::ptr::eq(*force, driver) && !is_holder(force));
    let into = -strongest.normal.normalize_or_zero();
    let presser =
        largest_along(forces.iter(), into).filter(|force| force.source.is_pull() && !std::ptr::eq(*force, driver));
    let pressed =
        presser.map(|force| format!(", as {} presses it on with {} N", name(force), Figure(force.force.dot(into))));
    let [need_text, limit] = [need, limit].map(Figure);
    let held = match largest_along(rest, along * (need - pull)).filter(|_| (pull / need - 1.0).abs() > 0.01).map(name) {
        None => format!("{drive}, and static friction holds up to {limit} N"),
        Some(rest) if pull > need => {
            format!("{drive}; static friction takes {need_text} N of its {limit} N, and {rest} the rest")
        }
        Some(rest) => {
            format!("{drive}, {rest} brings that to {need_text} N, and static friction holds up to {limit} N")
        }
    };
    Some(held + &pressed.unwrap_or_default())
}

/// For a push that no friction resists.
fn blocked(account: &Account, forces: &[Force]) -> Option<String> {
    let pushed: DVec3 = account.pushes().map(|push| push.force).sum();
    let obstacle = largest_along(forces.iter(), -pushed).filter(|_| pushed.length() > slight(account))?;
    let (size, opposed) = (Figure(pushed.length()), Figure(-obstacle.force.dot(pushed.normalize())));
    Some(format!("it is pushed with {size} N, and {} opposes that with {opposed} N", name(obstacle)))
}

fn called(link: &Entry) -> String {
    link_name(link.source, &link.link, Some(&*link.other).filter(|other| !other.is_empty()))
}

/// For a motor that gears hold still.
fn stalled(account: &Account) -> Option<String> {
    let gears = account.pulls().filter(|pull| pull.source == Source::Link(LinkKind::Gear));
    let gear = gears.max_by(|left, right| left.torque.total_cmp(&right.torque))?;
    let motor = called(account.motor()?);
    Some(format!("the motor of {motor} has stalled, and {} resists with {} N·m", called(gear), Figure(gear.torque)))
}

/// For a body that a link, a magnet or the air bears on more than any contact does.
fn hung(account: &Account, forces: &[Force]) -> Option<String> {
    let up = -account.weight.normalize_or_zero();
    let lift = |force: &Force| if up == DVec3::ZERO { force.force.length() } else { force.force.dot(up) };
    let holder = forces.iter().max_by(|left, right| lift(left).total_cmp(&lift(right)))?;
    let is_hung = (holder.source.is_pull() || holder.source == Source::Air) && lift(holder) > 0.0;
    is_hung.then(|| format!("it is held by {} with {} N", name(holder), Figure(holder.force.length())))
}

/// Why a body whose forces balance keeps its motion, where a motor, a link or the air has a part in that.
fn kept_going(account: &Account, forces: &[Force]) -> Option<String> {
    if let Some(link) = account.motor() {
        return Some(format!("the {} of {} drives it", link.driver(), called(link)));
    }
    if let Some(gear) = account.pulls().find(|pull| pull.source == Source::Link(LinkKind::Gear)) {
        return Some(format!("{} keeps it in step", called(gear)));
    }
    let (way, least) = (account.end.normalize_or_zero(), slight(account));
    let along = |force: &&Force| force.force.dot(way) > least;
    let driver = largest_along(forces.iter(), way).filter(along);
    let air = account.total(Source::Air).dot(way);
    match driver {
        Some(driver) if air < -least => {
            Some(format!("{} drives it, and air resists with {} N", name(driver), Figure(-air)))
        }
        Some(driver) if driver.source == Source::Air => Some(format!("the wind drives it with {} N", Figure(air))),
        Some(driver) if driver.source.is_pull() => Some(format!(
            "it is pulled by {} with {} N, and the forces on it balance",
            name(driver),
            Figure(driver.force.dot(way))
        )),
        _ => hung(account, forces),
    }
}

/// For a body whose spin changes, unless a motor does that.
fn turned(account: &Account, forces: &[Force]) -> Option<String> {
    let changes = account.turning.length() > slight(account) * account.arm() && account.motor().is_none();
    let way = account.turning.try_normalize().filter(|_| changes)?;
    let driver = forces.iter().max_by(|left, right| left.moment.dot(way).total_cmp(&right.moment.dot(way)))?;
    Some(format!("{} does most to change its spin, with {} N·m", name(driver), Figure(driver.moment.dot(way))))
}

fn borne(account: &Account) -> String {
    let up = -account.weight.normalize_or_zero();
    let lift = |touch: &Touch| touch.normal.dot(up);
    let least = slight(account);
    if let Some(touch) = most(&account.touches, |touch| touch.twist - least * account.arm()) {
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
    let least = least.max(10.0 * SLIGHT * account.largest());
    let (weight, borne) = (account.weight.length(), supports.iter().map(|touch| lift(touch)).sum::<f64>());
    match borne - weight {
        more if more > least => {
            format!("{bearer} its weight of {} N and {} N more", Figure(weight), Figure(more))
        }
        less if less < -least => format!("{bearer} {} N of its weight of {} N", Figure(borne), Figure(weight)),
        _ => format!("{bearer} its weight of {} N", Figure(weight)),
    }
}

/// Such as ` with b3, b4 and b5`, for those that topple with `body`.
pub(super) fn with_others(topple: &Topple, body: &str) -> String {
    let others: Vec<String> =
        topple.members.iter().filter(|member| *member != body).map(|member| Plain(member).to_string()).collect();
    match &others[..] {
        [] => String::new(),
        [only] => format!(" with {only}"),
        [rest @ .., last] if rest.len() < MOST_NAMED => format!(" with {} and {last}", rest.join(", ")),
        _ => format!(" with {} others", others.len()),
    }
}

pub(super) fn overhang(Topple { members, support, overhang, .. }: &Topple) -> String {
    let (whose, borne) = if members.len() > 1 { ("their", Plain(&members[0])) } else { ("its", Plain("it")) };
    let (distance, side) = (Figure(1e3 * overhang.abs()), if *overhang > 0.0 { "past" } else { "short of" });
    format!("{whose} centre of mass is {distance} mm {side} the edge where {} bears {borne}", Plain(support))
}

fn toppling(topple: &Topple, body: &str) -> String {
    let is_downhill = topple.turns_outward == (topple.overhang > 0.0);
    let verb = match (topple.turns_outward, is_downhill) {
        (true, true) => "topples",
        (true, false) => "tips up",
        (false, true) => "falls flat",
        (false, false) => "swings back",
    };
    let driver = match &topple.driver {
        Some((source, other, moment)) => {
            format!(
                ", and {} does most to turn it, with {} N·m about that edge",
                name_of(*source, Some(other), None),
                Figure(*moment)
            )
        }
        None if is_downhill => String::new(),
        None => ", so gravity slows it".to_owned(),
    };
    format!("It {verb}{}: {}{driver}.", with_others(topple, body), overhang(topple))
}

fn in_motion(account: &Account, forces: &[Force], rate: f64) -> String {
    let (before, after) = (account.start.length(), account.end.length());
    let acceleration = (account.end - account.start) * rate;
    let is_balanced = acceleration.length() * account.mass <= slight(account);
    // Pushes count together.
    let pushes = forces.iter().filter(|force| force.source == Source::Push);
    let pushed =
        pushes.clone().next().map(|first| Force { force: pushes.map(|push| push.force).sum(), ..first.clone() });
    let driver = largest_along(forces.iter().filter(|force| force.source != Source::Push).chain(&pushed), acceleration)
        .filter(|_| !is_balanced);
    let Some(driver) = driver else {
        // Its centre goes less than a micrometre for each radian.
        let turns_in_place = after <= 1e-6 * account.spin;
        let motion = if turns_in_place {
            format!("turns at {} rad/s", Figure(account.spin))
        } else {
            format!("keeps a steady {} m/s", Figure(after))
        };
        let balance = if forces.is_empty() { "no force acts on it" } else { "the forces on it balance" };
        let reason = torque(account).map(|torque| format!("{torque} acts on it"));
        let reason = reason.or_else(|| turned(account, forces)).or_else(|| kept_going(account, forces));
        return format!("It {motion}: {}.", reason.as_deref().unwrap_or(balance));
    };
    let size = Figure(acceleration.length());
    let motion = match () {
        () if !account.moves() => format!("stops from {} m/s", Figure(before)),
        () if forces.iter().filter(|force| force.force != DVec3::ZERO).count() == 1
            && driver.source == Source::Gravity =>
        {
            let verb = if before == 0.0 {
                "starts to fall".to_owned()
            } else {
                format!(
                    "{} freely at {} m/s",
                    if account.end.dot(account.weight) < 0.0 { "rises" } else { "falls" },
                    Figure(after)
                )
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
    let (air, has_most) = (account.total(Source::Air), format!("{} does most, with {share} N that way", name(driver)));
    let resists = air.dot(account.end) < 0.0 && air.length() > slight(account);
    match (driver.source, resists) {
        (Source::Air, true) => format!("It {motion}: air resists with {} N.", Figure(air.length())),
        (Source::Air, false) => format!("It {motion}: the wind does most, with {share} N that way."),
        (_, true) => format!("It {motion}: {has_most}, and air resists with {} N.", Figure(air.length())),
        (_, false) => format!("It {motion}: {has_most}."),
    }
}
