//! A chain of causes in words.

use glam::DVec3;

use super::account::Entry;
use super::chain::{Acted, Chain, Sent, Step, What, steps};
use super::summary::{link_name, overhang, with_others};
use super::{Cause, CauseKind, Source};
use crate::trace::text::{Figure, Plain};
use crate::words::{Deed, MessageKind, Subject};
use crate::{EventKind, LinkKind};

pub(super) fn of(chain: &Chain, rate: f64) -> Vec<Cause> {
    let mut causes = Vec::new();
    for step in steps(chain) {
        let (kind, other, text) = describe(step);
        let message = match &step.what {
            What::Message(message, _) | What::Pulled(_, Some(message)) => Some(message),
            _ => None,
        };
        let cause = Cause {
            frame: step.frame,
            time: (step.frame - 1) as f64 / rate,
            kind,
            body: step.body.to_string(),
            other: other.map(str::to_owned),
            text,
            stamp: message.map(|message| message.stamp.to_string()),
            round: message.map(|message| message.round),
        };
        let gap = (step.skipped > 0).then(|| {
            let text = format!("{} steps are left out here", step.skipped);
            Cause { kind: CauseKind::Gap, other: None, text, stamp: None, round: None, ..cause.clone() }
        });
        causes.extend([cause].into_iter().chain(gap));
    }
    causes
}

fn describe(step: &Step) -> (CauseKind, Option<&str>, String) {
    let body = Plain(&step.body);
    let contact = |other, text| (CauseKind::Contact, Some(other), text);
    match &step.what {
        What::Action(action) => (CauseKind::Action, None, format!("{body} {}", acted(action))),
        What::Started(speeds) => (CauseKind::Action, None, format!("the scene starts {body} {}", started(*speeds))),
        What::PushEnded => (CauseKind::Action, None, format!("the push on {body} ended")),
        What::Gravity(weight) => (CauseKind::Gravity, None, format!("gravity pulls {body} with {} N", Figure(*weight))),
        What::Earlier => (CauseKind::Gap, None, format!("{body} was already so when the history began")),
        What::Message(message, spin) => (CauseKind::Message, Some(&message.from), told(message, *spin)),
        What::Impact(other, speed) => {
            (CauseKind::Impact, Some(other), format!("{body} struck {} at about {} m/s", Plain(other), Figure(*speed)))
        }
        What::Slipped(other, limit) => {
            let limit = Figure(*limit);
            contact(
                &**other,
                format!("{body} slipped on {}, where static friction holds up to {limit} N", Plain(other)),
            )
        }
        What::Stuck(other) => contact(other, format!("{body} stopped sliding on {}", Plain(other))),
        What::Stopped(other) => contact(other, format!("{} brought {body} to a stop", Plain(other))),
        What::Met(other) => contact(other, format!("{body} came to bear on {}", Plain(other))),
        What::Parted(other) => contact(other, format!("{body} lost touch with {}", Plain(other))),
        What::Driven(other, force) => {
            contact(other, format!("{} drove {body} with {} N", Plain(other), Figure(*force)))
        }
        What::Eased(other, force) => {
            contact(other, format!("the force of {} on {body} fell to {} N", Plain(other), Figure(*force)))
        }
        What::Pressed(other, force) => {
            contact(other, format!("{} presses on {body} with {} N", Plain(other), Figure(*force)))
        }
        What::Toppled(topple) => {
            let text = format!("{body} began to topple{}: {}", with_others(topple, &step.body), overhang(topple));
            (CauseKind::Topple, Some(&topple.support), text)
        }
        What::Pulled(pull, message) => {
            let kind = if message.is_some() { CauseKind::Message } else { CauseKind::Pull };
            (kind, far_end(pull), pulled(&step.body, pull))
        }
        What::Motor(link) => (CauseKind::Drive, far_end(link), driven(&step.body, link)),
        What::Linked(link) => (CauseKind::Action, far_end(link), format!("{body} was given {}", named(link))),
        What::Unlinked(link) => (CauseKind::Action, far_end(link), format!("{body} lost {}", named(link))),
        What::Broke(link) => {
            let (force, link_name) = (Figure(link.force.length()), named(link));
            (CauseKind::Pull, far_end(link), format!("{link_name} broke, as it pulled {body} with {force} N"))
        }
        What::Wind(0.0) => (CauseKind::Drive, None, format!("the wind on {body} dropped")),
        What::Wind(speed) => (CauseKind::Drive, None, format!("the wind blows on {body} at {} m/s", Figure(*speed))),
    }
}

fn far_end(pull: &Entry) -> Option<&str> {
    (!pull.other.is_empty()).then_some(&pull.other)
}

fn named(link: &Entry) -> String {
    link_name(link.source, &link.link, far_end(link))
}

fn pulled(body: &str, pull: &Entry) -> String {
    let (body, force) = (Plain(body), Figure(pull.force.length()));
    let load = match pull.force.length() < 1e-6 * pull.torque {
        true => format!("turned {body} with {} N·m", Figure(pull.torque)),
        false => format!("pulled {body} with {force} N"),
    };
    match far_end(pull).map(Plain) {
        Some(other) if pull.source == Source::Magnet => format!("{other} acted on {body} by magnet, with {force} N"),
        Some(other) => format!("{other} {load}, through {}", link_name(pull.source, &pull.link, None)),
        None => format!("{} {load}", named(pull)),
    }
}

fn driven(body: &str, link: &Entry) -> String {
    let is_straight = matches!(link.source, Source::Link(LinkKind::Slider | LinkKind::Distance));
    let (body, name, unit) =
        (Plain(body), link_name(link.source, &link.link, None), if is_straight { "m/s" } else { "rad/s" });
    if let Some(target) = link.servo.filter(|_| link.driver() == "servo") {
        let unit = match link.source {
            Source::Link(LinkKind::SixDof) => "",
            _ if is_straight => " m",
            _ => "°",
        };
        let is_spent = |most: &f64| {
            (is_straight || link.source == Source::Link(LinkKind::Hinge))
                && (link.effort.length() / most - 1.0).abs() < 0.01
        };
        let spent = |most: f64| format!(" with all of its {} {}", Figure(most), if is_straight { "N" } else { "N·m" });
        let spent = link.servo_strength.filter(is_spent).map(spent).unwrap_or_default();
        return format!("the servo of {name} drives {body}{spent}, and seeks {}{unit}", Figure(target));
    }
    match link.motor {
        None => format!("the motor of {name} lets {body} run free"),
        Some(0.0) => format!("the motor of {name} brakes {body}"),
        Some(speed) => format!("the motor of {name} drives {body}, and seeks {} {unit}", Figure(speed)),
    }
}

fn vector(value: DVec3) -> String {
    let [x, y, z] = value.to_array().map(Figure);
    format!("({x}, {y}, {z})")
}

fn acted(Acted { deed, loss, vector: value, unit }: &Acted) -> String {
    let size = Figure(value.length());
    match deed {
        Deed::Add => "was added".to_owned(),
        Deed::Remove => match loss {
            None => "was removed",
            Some(EventKind::CrowdedOut) => "was taken out, as it was near too many others",
            Some(EventKind::OutOfBounds) => "was taken out, as it went past the limits on position or speed",
            Some(_) => "was taken out, as its state was no longer finite or its task failed",
        }
        .to_owned(),
        Deed::Velocity | Deed::AngularVelocity if *value == DVec3::ZERO => {
            format!("had its {} set to zero", deed.into_str().replace('_', " "))
        }
        Deed::Impulse => format!("was given an impulse of {size} {unit}"),
        Deed::AngularImpulse => format!("was given a twist of {size} {unit}"),
        Deed::Force => format!("was pushed with {size} {unit}"),
        Deed::Torque => format!("was turned with {size} {unit}"),
        Deed::ForceRamp => format!("was given a push that grows by {size} {unit}"),
        Deed::TorqueRamp => format!("was given a torque that grows by {size} {unit}"),
        Deed::ClearForces => "had its pushes ended".to_owned(),
        Deed::Velocity | Deed::AngularVelocity => format!("was set moving at {size} {unit}"),
        Deed::Position => format!("was put at {}", vector(*value)),
        Deed::SurfaceVelocity => format!("had its belt set to {size} {unit}"),
        Deed::Walk if *value == DVec3::ZERO => "was told to stand".to_owned(),
        Deed::Walk => format!("was told to walk at {size} {unit}"),
        Deed::Jump => format!("was told to jump at {size} {unit}"),
        Deed::Grab => "was grabbed".to_owned(),
        Deed::MoveHand => "was moved by a hand".to_owned(),
        Deed::Release => "was let go".to_owned(),
        Deed::Target => "was given a target".to_owned(),
        Deed::Freeze => "was frozen".to_owned(),
        Deed::Thaw => "was thawed".to_owned(),
        Deed::Links => "had its links changed".to_owned(),
        Deed::Rotation | Deed::Material => format!("was given another {}", deed.into_str()),
    }
}

fn started([speed, spin, belt]: [f64; 3]) -> String {
    match () {
        () if belt > 0.0 => format!("as a belt that runs at {} m/s", Figure(belt)),
        () if speed > 0.0 => format!("at {} m/s", Figure(speed)),
        () => format!("turning at {} rad/s", Figure(spin)),
    }
}

fn told(Sent { from, to, kind, subject, vector, unit, .. }: &Sent, spin: f64) -> String {
    let (from, to, size) = (Plain(from), Plain(to), Figure(vector.length()));
    let news = match (kind, subject) {
        (MessageKind::NormalLoad, Subject::Impact) => return format!("{from} sent {to} an impact of {size} {unit}"),
        (MessageKind::NormalLoad, _) => return format!("{from} sent {to} a normal load of {size} {unit}"),
        (MessageKind::Friction, _) => return format!("{from} sent {to} friction of {size} {unit}"),
        (_, Subject::Gone) => "is gone".to_owned(),
        (_, Subject::Unsettled) => "has lost its support".to_owned(),
        (_, Subject::Struck) => format!("moves at {size} {unit} after an impact"),
        (_, Subject::GivesUp) => "gives way, and relaxes".to_owned(),
        (_, Subject::Introduction) => "has changed".to_owned(),
        _ if *vector == DVec3::ZERO && spin > 0.0 => format!("turns at {} rad/s", Figure(spin)),
        _ if *vector == DVec3::ZERO => "stands still".to_owned(),
        _ => format!("moves at {size} {unit}"),
    };
    format!("{from} told {to} that it {news}")
}
