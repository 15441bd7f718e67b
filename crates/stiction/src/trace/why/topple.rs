//! Bodies that turn as one about an edge, and where their centre of mass lies from that.

use std::collections::HashMap;
use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::Source;
use super::account::{Account, Touch};
use super::news::News;
use crate::ContactState;

/// A body belongs to a group that gives it this share of its support, as a group does to its edge.
const BORNE: f64 = 0.8;
const MOST_MEMBERS: usize = 128;

/// A centre of pressure within this share of the size from an edge is on it. Relaxation takes only four corners of an area.
const ON_EDGE: f64 = 0.02;

/// The share of its speed that its turn about the edge must explain. With less it mainly slides.
const TURNING: f64 = 0.3;

#[derive(Debug)]
pub(super) struct Topple {
    /// The one on the edge first, and then all that it carries.
    pub members: Vec<SmolStr>,
    pub support: SmolStr,
    /// Metres from the edge to their centre of mass, level and in the direction of the turn.
    pub overhang: f64,
    /// What does most to turn them, if gravity does not: its source, its body, and its moment about the edge.
    pub driver: Option<(Source, SmolStr, f64)>,
}

fn lift(touch: &Touch, up: DVec3) -> f64 {
    (touch.normal + touch.friction).dot(up).max(0.0)
}

impl News<'_> {
    /// For each body that takes part in any, the topple about the nearest edge beneath it.
    pub fn topples(&self) -> HashMap<SmolStr, Arc<Topple>> {
        let mut all: Vec<Topple> = self.accounts.iter().filter_map(|(body, now)| self.topple_of(body, now)).collect();
        all.sort_by_key(|topple| std::cmp::Reverse(topple.members.len()));
        let shared =
            |topple: Arc<Topple>| topple.members.clone().into_iter().map(move |member| (member, topple.clone()));
        all.into_iter().map(Arc::new).flat_map(shared).collect()
    }

    fn topple_of(&self, body: &SmolStr, now: &Account) -> Option<Topple> {
        let up = -now.weight.try_normalize().filter(|_| now.moves())?;
        let whole: f64 = now.touches.iter().map(|touch| lift(touch, up)).sum();
        let touch = now.touches.iter().find(|touch| lift(touch, up) > BORNE * whole)?;
        let support = self.account(&touch.other)?;
        let (solver, known) = if touch.state.is_some() { (now, touch) } else { (support, support.touch(body)?) };
        let edge = solver.centre_in(self.frame, self.rate) + known.arm?;
        let is_on_edge = known.state == Some(ContactState::Tipping) || known.margin? <= ON_EDGE * now.size;

        let spin = (now.angular_velocity - support.angular_velocity).reject_from_normalized(up);
        let carried =
            support.end + support.angular_velocity.cross(now.centre - support.centre_in(self.frame, self.rate));
        let turns =
            spin.cross(now.centre - edge).length() > TURNING * now.end.distance(carried).max(now.jitter() / 4.0);
        if !is_on_edge || !turns || known.state == Some(ContactState::Rolling) {
            return None;
        }
        let (members, axis) = (self.carried_by(body, up)?, spin.try_normalize()?);
        let accounts = || members.iter().filter_map(|member| self.account(member));
        let mass: f64 = accounts().map(|member| member.mass).sum();
        let overhang: f64 =
            accounts().map(|member| (member.centre - edge).dot(axis.cross(up)) * member.mass / mass).sum();

        let mut driver = None;
        let mut most = (now.weight.length() / now.mass * mass * overhang).max(0.0);
        for member in accounts() {
            let entries = member
                .entries
                .iter()
                .filter(|entry| !matches!(entry.source, Source::Bounce | Source::Overlap | Source::Rest));
            let entries = entries.map(|entry| (entry.source, &entry.other, entry.force, entry.moment));
            let touches = member.touches.iter().filter(|other| !std::ptr::eq(*other, touch)).flat_map(|touch| {
                [
                    (Source::NormalLoad, &touch.other, touch.normal, touch.moments[0]),
                    (Source::Friction, &touch.other, touch.friction, touch.moments[1]),
                ]
            });
            for (source, other, force, moment) in entries.chain(touches).filter(|line| !members.contains(line.1)) {
                let turning = (moment + (member.centre - edge).cross(force)).dot(axis);
                if turning > most {
                    (most, driver) = (turning, Some((source, other.clone(), turning)));
                }
            }
        }
        Some(Topple { members, support: touch.other.clone(), overhang, driver })
    }

    /// `body`, with all that lies on it or is joined to it. None if a joint holds them to the ground, or they are too many.
    fn carried_by(&self, body: &SmolStr, up: DVec3) -> Option<Vec<SmolStr>> {
        let (mut members, mut place) = (vec![body.clone()], 0);
        while let Some(member) = members.get(place).and_then(|member| self.account(member)) {
            for link in member.pulls().filter(|pull| matches!(pull.source, Source::Link(kind) if kind.is_rigid())) {
                self.account(&link.other).filter(|other| other.mass > 0.0)?;
                if !members.contains(&link.other) {
                    members.push(link.other.clone());
                }
            }
            for other in member.touches.iter().map(|touch| &touch.other) {
                let touches = || self.account(other).into_iter().flat_map(|account| &account.touches);
                let borne: f64 =
                    touches().filter(|touch| members.contains(&touch.other)).map(|touch| lift(touch, up)).sum();
                if borne > BORNE * touches().map(|touch| lift(touch, up)).sum::<f64>() && !members.contains(other) {
                    members.push(other.clone());
                }
            }
            if members.len() > MOST_MEMBERS {
                return None;
            }
            place += 1;
        }
        // A linked group may stand on other feet too.
        let touches = members.iter().filter_map(|member| self.account(member)).flat_map(|member| &member.touches);
        let lifts = touches.filter(|touch| !members.contains(&touch.other)).map(|touch| lift(touch, up));
        let own = self.account(body)?.touches.iter().map(|touch| lift(touch, up)).fold(0.0, f64::max);
        (own > BORNE * lifts.sum::<f64>()).then_some(members)
    }
}
