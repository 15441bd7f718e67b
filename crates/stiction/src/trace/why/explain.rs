//! Puts one body's answer together from the stored accounts.

use glam::DVec3;
use smol_str::SmolStr;

use super::account::{Account, Entry, Touch};
use super::chain::{Chain, Step, What};
use super::store::Store;
use super::{Force, Grip, Method, Source, Why, causes, pressers, summary};
use crate::body::ContactState;
use crate::error::{Error, InputError, hint};

/// A force under this share of the largest is rounding.
const ROUNDING: f64 = 1e-9;

const MOST_OTHER_CAUSES: usize = 4;

pub(super) fn explain(store: &Store, body: &str, frame: u64) -> Result<Why, Error> {
    let Some(account) = store.at(body, frame) else {
        return Err(match store.latest(body) {
            Some(_) => InputError::new(format!("{body:?} was added only after frame {frame}")).into(),
            None => Error::UnknownBody { name: body.to_owned(), hint: hint(body, store.names().map(SmolStr::as_str)) },
        });
    };
    let mut account = account.carried_to(frame, store.rate);
    if account.method == Method::Anchored {
        account.touches = loads_on_anchor(store, body, frame);
        account.entries = pulls_on_anchor(store, body, frame);
    }
    let their_state = |touch: &Touch| store.at(&touch.other, frame)?.touch(body)?.state;
    account.touches.retain(|touch| touch.normal != DVec3::ZERO || touch.state.or_else(|| their_state(touch)).is_some());
    account.touches.sort_by(|left, right| left.other.cmp(&right.other));

    let grip = |touch: &Touch| {
        let state = touch.state.or_else(|| their_state(touch)).unwrap_or(ContactState::Sticking);
        let normal_load = touch.normal.length();
        let (static_limit, kinetic_limit) = (touch.static_friction * normal_load, touch.kinetic_friction * normal_load);
        // A relaxed contact that breaks loose keeps its static friction for that frame.
        let is_kinetic = state == ContactState::Sliding && touch.friction.length() <= 1.001 * kinetic_limit;
        let limit = if is_kinetic { kinetic_limit } else { static_limit };
        let (other, friction, twist) = (touch.other.to_string(), touch.friction.length(), touch.twist);
        let [stiffness, fading] = [touch.stiffness, touch.fading].map(|value| (value > 0.0).then_some(value));
        let own = (touch.arm.map(|arm| account.centre + arm), touch.margin);
        let theirs = || {
            let solver = store.at(&touch.other, frame)?;
            let known = solver.touch(body)?;
            Some((Some(solver.centre_in(frame, store.rate) + known.arm?), known.margin))
        };
        let (centre_of_pressure, tipping_margin) = if own.0.is_some() { own } else { theirs().unwrap_or_default() };
        Grip {
            other,
            state,
            normal_load,
            friction,
            limit,
            static_limit,
            kinetic_limit,
            twist,
            centre_of_pressure,
            tipping_margin,
            law: touch.law,
            stiffness,
            fading,
        }
    };
    let (forces, acceleration) = (forces(&account), (account.end - account.start) * store.rate);
    let contacts: Vec<Grip> = account.touches.iter().map(grip).collect();
    let mass = (account.mass > 0.0).then_some(account.mass);
    let sum: DVec3 = forces.iter().map(|force| force.force).sum();
    let moments: DVec3 = forces.iter().map(|force| force.moment).sum();
    Ok(Why {
        body: body.to_owned(),
        frame,
        time: [frame - 1, frame].map(|frame| frame as f64 / store.rate),
        summary: summary::sentence(body, &account, &forces, &contacts, store.rate),
        method: account.method,
        mass,
        temperature: store.temperatures.at(body, frame, store.rate).filter(|_| account.method != Method::Removed),
        velocity: account.end,
        acceleration,
        residual: mass.map_or(DVec3::ZERO, |mass| acceleration * mass - sum),
        angular_velocity: account.angular_velocity,
        turning: account.turning,
        moment_residual: account.turning - moments,
        forces,
        contacts,
        causes: causes::of(&account.reasons.latest, store.rate),
        other_causes: other_causes(store, body, &account).iter().map(|chain| causes::of(chain, store.rate)).collect(),
        size: account.arm(),
    })
}

fn is_its_action(push: &Entry, chain: &Step) -> bool {
    match (push.action.as_deref().map(|step| (step.frame, &step.what)), chain.root()) {
        (Some((frame, What::Action(own))), root @ Step { what: What::Action(other), .. }) => {
            frame == root.frame && own.vector == other.vector
        }
        _ => false,
    }
}

/// What else has let it go, given it motion, or presses on it.
fn other_causes(store: &Store, body: &str, account: &Account) -> Vec<Chain> {
    let roots = account.reasons.roots.notable().filter(|root| root.earlier.is_some() || !root.is_background()).cloned();
    let pressers = if account.mass > 0.0 { pressers::of(store, &body.into(), account) } else { Vec::new() };
    let mut told = vec![account.reasons.latest.clone()];
    for chain in account.reasons.trigger.clone().into_iter().chain(roots).chain(pressers.into_iter().flatten()) {
        // Pushes that act together are several causes, however alike.
        let is_another = |known: &Step| {
            account.pushes().filter(|push| [known, &*chain].iter().any(|step| is_its_action(push, step))).count() > 1
        };
        if !told.iter().flatten().any(|known| known.shares_root(&chain) && !is_another(known))
            && told.len() <= MOST_OTHER_CAUSES
        {
            told.push(Some(chain));
        }
    }
    told.split_off(1)
}

/// A fixed or kinematic body solves nothing, so its loads are those that others give in their accounts.
fn loads_on_anchor(store: &Store, anchor: &str, frame: u64) -> Vec<Touch> {
    let reaction = |other: &SmolStr| {
        let touch = store.at(other, frame)?.touch(anchor)?;
        let (other, moments) = (other.clone(), [DVec3::ZERO; 2]);
        Some(Touch { other, normal: -touch.normal, friction: -touch.friction, moments, arm: None, ..touch.clone() })
    };
    store.names().filter_map(reaction).collect()
}

/// Without their moments, which others know only about their own centres.
fn pulls_on_anchor(store: &Store, anchor: &str, frame: u64) -> Vec<Entry> {
    let mut reactions = Vec::new();
    for (other, account) in store.names().filter_map(|other| Some((other, store.at(other, frame)?))) {
        let reaction = |pull: &Entry| Entry {
            other: other.clone(),
            force: -pull.force,
            moment: DVec3::ZERO,
            torque: 0.0,
            ..pull.clone()
        };
        reactions.extend(account.pulls().filter(|pull| pull.other == anchor).map(reaction));
    }
    reactions.sort_by(|left, right| left.other.cmp(&right.other));
    reactions
}

fn forces(account: &Account) -> Vec<Force> {
    let line = |source: Source, other: &str, force: DVec3, moment: DVec3| Force {
        source,
        other: (!other.is_empty()).then(|| other.to_owned()),
        link: None,
        force: force + 0.0,
        moment: moment + 0.0,
        twist: None,
    };
    let entries = account.entries.iter().map(|entry| {
        let (link, twist) = (!entry.link.is_empty()).then(|| (entry.link.to_string(), entry.torque)).unzip();
        Force { link, twist, ..line(entry.source, &entry.other, entry.force, entry.moment) }
    });
    let touches = account.touches.iter().flat_map(|touch| {
        [
            line(Source::NormalLoad, &touch.other, touch.normal, touch.moments[0]),
            line(Source::Friction, &touch.other, touch.friction, touch.moments[1]),
        ]
    });
    let least = ROUNDING * account.largest();
    let all = [line(Source::Gravity, "", account.weight, DVec3::ZERO)].into_iter().chain(entries).chain(touches);
    all.filter(|line| line.force.length() + line.moment.length() / account.arm() > least || line.link.is_some())
        .collect()
}
