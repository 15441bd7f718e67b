//! Bodies that turn as one about an edge, and where their centre of mass lies from that.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::account::{Account, Touch};
use super::judge::most;
use super::news::News;
use super::{Method, Source};
use crate::ContactState;

/// A body belongs to a group that gives it this share of its support.
const BORNE: f64 = 0.8;
const MOST_MEMBERS: usize = 128;

/// A centre of pressure within this share of the size from an edge is on it. Relaxation takes only four corners of an area.
const ON_EDGE: f64 = 0.02;

/// The share of its speed that its turn about the edge must explain. With less it mainly slides.
const TURNING: f64 = 0.3;

/// A group that is borne with this many times its weight is being struck, and its weight says little.
const STRUCK: f64 = 3.0;

#[derive(Debug)]
pub(super) struct Topple {
    /// One that is on the edge first, and then all that turn with it.
    pub members: Vec<SmolStr>,
    pub support: SmolStr,
    /// The level direction across the edge, away from what they stood on, and whether they turn that way.
    outward: DVec3,
    pub turns_outward: bool,
    /// Metres from the edge to their centre of mass, in that direction.
    pub overhang: f64,
    /// What does most to turn them, if gravity does not: its source, its body, and its moment about the edge.
    pub driver: Option<(Source, SmolStr, f64)>,
}

impl Topple {
    pub fn has_begun(&self) -> bool {
        self.turns_outward && self.overhang > 0.0
    }
}

/// A contact whose load lies on an edge of its area.
struct Edge {
    point: DVec3,
    margin: f64,
    /// From there to the middle of the faces that meet.
    inward: DVec3,
}

fn lift(touch: &Touch, up: DVec3) -> f64 {
    (touch.normal + touch.friction).dot(up).max(0.0)
}

impl News<'_> {
    /// For each body that takes part in any, the topple about the nearest edge beneath it.
    pub fn topples(&self) -> HashMap<SmolStr, Arc<Topple>> {
        let (mut all, mut joined) = (Vec::new(), HashSet::new());
        for (body, now) in self.accounts {
            // Each foot of a welded table would give the same one.
            let Some(topple) = (!joined.contains(body)).then(|| self.topple_of(body, now)).flatten() else { continue };
            joined.extend(topple.members.iter().filter(|_| now.pulls().next().is_some()).cloned());
            all.push(topple);
        }
        all.sort_by_key(|topple| std::cmp::Reverse(topple.members.len()));
        let shared =
            |topple: Arc<Topple>| topple.members.clone().into_iter().map(move |member| (member, topple.clone()));
        all.into_iter().map(Arc::new).flat_map(shared).collect()
    }

    fn edge(&self, body: &str, now: &Account, touch: &Touch) -> Option<Edge> {
        let support = self.account(&touch.other)?;
        let (solver, known) = if touch.state.is_some() { (now, touch) } else { (support, support.touch(body)?) };
        let (point, margin) = (solver.centre_in(self.frame, self.rate) + known.arm?, known.margin?);
        let is_on_edge = known.state == Some(ContactState::Tipping) || margin <= ON_EDGE * now.size;
        (is_on_edge && known.state != Some(ContactState::Rolling)).then_some(Edge {
            point,
            margin,
            inward: known.inward,
        })
    }

    fn topple_of(&self, body: &SmolStr, now: &Account) -> Option<Topple> {
        let up = -now.weight.try_normalize().filter(|_| now.moves())?;
        let touch = most(&now.touches, |touch| lift(touch, up))?;
        let (edge, support) = (self.edge(body, now, touch)?, self.account(&touch.other)?);
        let spin = (now.angular_velocity - support.angular_velocity).reject_from_normalized(up);
        let carried =
            support.end + support.angular_velocity.cross(now.centre - support.centre_in(self.frame, self.rate));
        let least = if now.method == Method::Relaxed { now.jitter() / 4.0 } else { 0.0 };
        if spin.cross(now.centre - edge.point).length() <= TURNING * now.end.distance(carried).max(least) {
            return None;
        }
        let (members, axis) = (self.turning_with(body, now, spin.length(), up)?, spin.try_normalize()?);
        let accounts = || members.iter().filter_map(|member| Some((member, self.account(member)?)));
        let (mass, forward) = (accounts().map(|(_, member)| member.mass).sum::<f64>(), axis.cross(up));
        let weight = now.weight.length() / now.mass * mass;

        // The edge may be that of several contacts in a line, as with two legs of a table.
        let is_in_line =
            |other: Edge| (other.point - edge.point).dot(forward).abs() <= other.margin + edge.margin + now.arm() / 4.0;
        let (mut lifts, mut others) = ([0.0; 2], Vec::new());
        for (name, member) in accounts() {
            let entries = member
                .entries
                .iter()
                .filter(|entry| !matches!(entry.source, Source::Bounce | Source::Overlap | Source::Rest));
            others.extend(entries.map(|entry| (member, entry.source, &entry.other, entry.force, entry.moment)));
            for touch in member.touches.iter().filter(|touch| !members.contains(&touch.other)) {
                let is_the_edge = lift(touch, up) > 0.0 && self.edge(name, member, touch).is_some_and(is_in_line);
                lifts[usize::from(is_the_edge)] += lift(touch, up);
                let parts = [(Source::NormalLoad, touch.normal), (Source::Friction, touch.friction)]
                    .into_iter()
                    .zip(touch.moments);
                others.extend(
                    parts
                        .filter(|_| !is_the_edge)
                        .map(|((source, force), moment)| (member, source, &touch.other, force, moment)),
                );
            }
        }
        if lifts[1] <= lifts[0] || lifts[1] > STRUCK * weight {
            return None;
        }

        // Half way over, the next face is the nearer, so a topple keeps the side that it began with.
        let before = self.before(body).and_then(|before| before.topple.as_deref());
        let before = before.filter(|before| before.support == touch.other && before.has_begun());
        let turns_outward = before.map_or(-edge.inward, |before| before.outward).dot(forward) >= -ON_EDGE * now.size;
        let outward = if turns_outward { forward } else { -forward };
        let point = edge.point + outward * edge.margin;
        let centre = accounts().map(|(_, member)| member.centre * (member.mass / mass)).sum::<DVec3>();
        let moments = others.into_iter().filter(|line| !members.contains(line.2)).map(
            |(member, source, other, force, moment)| {
                (source, other.clone(), (moment + (member.centre - point).cross(force)).dot(axis))
            },
        );
        let driver = moments.max_by(|left, right| left.2.total_cmp(&right.2));
        let driver = driver.filter(|driver| driver.2 > (weight * (centre - point).dot(forward)).max(0.0));
        let (support, overhang) = (touch.other.clone(), (centre - point).dot(outward));
        Some(Topple { members, support, outward, turns_outward, overhang, driver })
    }

    /// `body`, with all that lies on it or is joined to it and shares its `spin`. None if a joint holds them to what does not, or
    /// they are too many.
    fn turning_with(&self, body: &SmolStr, now: &Account, spin: f64, up: DVec3) -> Option<Vec<SmolStr>> {
        let turns_alike =
            |other: &&Account| other.mass > 0.0 && other.angular_velocity.distance(now.angular_velocity) < spin / 2.0;
        let (mut members, mut place) = (vec![body.clone()], 0);
        while let Some(member) = members.get(place).and_then(|member| self.account(member)) {
            for link in member.pulls().filter(|pull| matches!(pull.source, Source::Link(kind) if kind.is_rigid())) {
                self.account(&link.other).filter(turns_alike)?;
                if !members.contains(&link.other) {
                    members.push(link.other.clone());
                }
            }
            for other in member.touches.iter().map(|touch| &touch.other) {
                let touches =
                    || self.account(other).filter(turns_alike).into_iter().flat_map(|account| &account.touches);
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
        Some(members)
    }
}
