//! Mimic joints, as mechanisms.
//!
//! A link is between two bodies, and a mimic joint ties three: the one that carries both joints, and the two that they move. So a
//! light bar slides on the carrier. It drives a slide as a wedge does and a turn as a screw does, and takes their loads back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::f64::consts::TAU;

use glam::DVec3;

use super::build::Standing;
use super::{Joint, Robot, invalid};
use crate::error::InputError;
use crate::mechanics::pose::Pose;
use crate::scene::model::collider::ghost;
use crate::scene::model::site::Site;
use crate::scene::{BodyKind, Freedom, Link, Shape, Travel};

/// The bar's share of the mass of the lighter body that it moves. It has no weight.
const BAR: f64 = 0.02;

/// The joint at the end of a chain of mimics, by its member.
#[derive(Clone, Copy)]
pub(super) struct Leader {
    pub member: usize,
    pub multiplier: f64,
    pub offset: f64,
}

/// A joint as its carrier sees it.
struct Side<'a> {
    joint: &'a Joint,
    carrier: usize,
    moved: usize,
    pivot: DVec3,
    /// In the world, and such that the moved body goes along or about it as the joint's position grows.
    axis: DVec3,
    /// Its radians or metres for each of the leader's.
    rate: f64,
}

impl Side<'_> {
    /// How squarely a bar that slides along `direction` bears on it, from 0 to 1.
    fn purchase(&self, direction: DVec3) -> f64 {
        if self.joint.turns() { self.axis.dot(direction).abs() } else { self.axis.cross(direction).length() }
    }

    /// For a bar that makes this `stroke` as the leader moves by one.
    fn link(&self, bodies: [&str; 2], stroke: DVec3) -> Link {
        let free = |link: Link, freedom: Freedom| link.allow(freedom, Travel::free());
        let link = Freedom::ALL.into_iter().skip(1).fold(Link::six_dof(bodies).pivot(self.pivot), free);
        match self.joint.turns() {
            true => free(link, Freedom::X).axis(self.axis).pitch(-TAU * stroke.dot(self.axis) / self.rate),
            false => link.axis((stroke - self.axis * self.rate).cross(stroke.cross(self.axis))),
        }
    }
}

impl Robot {
    /// Those of the members whose joints mimic another.
    pub(super) fn leaders(&self) -> Result<BTreeMap<usize, Leader>, InputError> {
        let named: HashMap<&String, (usize, &Joint)> =
            self.joints().filter(|(_, joint)| joint.is_simple()).map(|one| (&one.1.given.name, one)).collect();
        let mut leaders = BTreeMap::new();
        for (index, joint) in self.joints().filter(|(_, joint)| joint.is_simple() && joint.given.mimic.is_some()) {
            let (mut leader, mut next, mut seen) =
                (Leader { member: index, multiplier: 1.0, offset: 0.0 }, joint, HashSet::new());
            while let Some(mimic) = &next.given.mimic {
                let refusal = |cause: &str| {
                    invalid(format_args!("it mimics {:?}, {cause}", mimic.joint)).in_item(joint.item(), &[])
                };
                (leader.member, next) = *named
                    .get(&mimic.joint)
                    .ok_or_else(|| refusal("which is no revolute, continuous or prismatic joint"))?;
                if !seen.insert(leader.member) || seen.len() > 100 {
                    return Err(refusal("in a cycle"));
                }
                leader.offset += leader.multiplier * mimic.offset.unwrap_or(0.0);
                leader.multiplier *= mimic.multiplier.unwrap_or(1.0);
            }
            leaders.insert(index, leader);
        }
        Ok(leaders)
    }

    /// The joint of a `member` as its parent sees it, and as the member does.
    fn sides<'a>(&'a self, member: usize, rate: f64, all: &'a [Standing]) -> impl Iterator<Item = Side<'a>> {
        self.members[member].joint.iter().flat_map(move |joint| {
            let Pose { position: pivot, rotation } = all[member].joint_pose;
            let side = |carrier: usize, moved: usize, sign: f64| Side {
                joint,
                carrier,
                moved,
                pivot,
                axis: rotation * joint.axis * sign,
                rate,
            };
            [side(joint.parent, member, 1.0), side(member, joint.parent, -1.0)]
        })
    }

    /// Ties each follower to a joint on the same body that is its leader, or is tied to that already. Returns those that it has tied.
    pub(super) fn couple(
        &self,
        leaders: &BTreeMap<usize, Leader>,
        all: &[Standing],
        site: &mut Site<'_>,
    ) -> Result<HashSet<usize>, InputError> {
        leaders.iter().for_each(|(follower, leader)| self.warn_of_jam(*follower, leader, site));
        let (mut coupled, mut waiting) = (HashSet::new(), leaders.clone());
        waiting.retain(|_, leader| leader.multiplier != 0.0);
        let mut next: Vec<(usize, Leader)> =
            waiting.values().map(|leader| (leader.member, Leader { multiplier: 1.0, ..*leader })).collect();
        next.dedup_by_key(|one| one.0);
        while let Some((partner, family)) = next.pop() {
            site.allowance.spend_triangles(waiting.len())?;
            for (follower, leader) in waiting.clone().into_iter().filter(|(_, leader)| leader.member == family.member) {
                let beside = |own: Side<'_>| {
                    let other = self
                        .sides(partner, family.multiplier, all)
                        .find(|other| all[other.carrier].weld == all[own.carrier].weld)?;
                    Some(self.add_bar([own, other], all, site))
                };
                if self.sides(follower, leader.multiplier, all).find_map(beside).transpose()?.is_some() {
                    waiting.remove(&follower);
                    coupled.insert(follower);
                    next.push((follower, leader));
                }
            }
        }
        for joint in waiting.keys().filter_map(|follower| self.members[*follower].joint.as_ref()) {
            site.warn(format_args!(
                "{}: it shares no body with the joint that it mimics, so it moves by itself",
                joint.item()
            ));
        }
        Ok(coupled)
    }

    fn warn_of_jam(&self, follower: usize, leader: &Leader, site: &mut Site<'_>) {
        let [Some(own), Some(theirs)] = [follower, leader.member].map(|member| self.members[member].joint.as_ref())
        else {
            return;
        };
        let Some(([low, high], ends)) = own.limits().zip(theirs.limits()) else { return };
        let [first, second] = ends.map(|end| leader.multiplier * end + leader.offset);
        if first != second && first.max(second).min(high) <= first.min(second).max(low) {
            site.warn(format_args!(
                "{}: its limits leave no room to mimic {}, so both are stuck",
                own.item(),
                theirs.item()
            ));
        }
    }

    fn add_bar(&self, sides: [Side<'_>; 2], all: &[Standing], site: &mut Site<'_>) -> Result<(), InputError> {
        let [first, second] = sides.each_ref().map(|side| side.axis);
        let across = first.any_orthonormal_vector();
        let ways = [
            first,
            first + second,
            first - second,
            second,
            first.cross(second),
            across,
            across + first,
            across + second,
        ];
        let purchase = |way: &DVec3| sides[0].purchase(*way).min(sides[1].purchase(*way));
        let direction = ways
            .into_iter()
            .filter(|way| way.length() > 1e-6)
            .map(DVec3::normalize)
            .max_by(|left, right| purchase(left).total_cmp(&purchase(right)));
        let moved = || sides.iter().map(|side| &all[side.moved].body).filter(|body| body.mass.is_some());
        let size = moved().map(|body| body.solid.radius()).fold(1.0, f64::min);
        let stroke = sides
            .iter()
            .map(|side| side.rate.abs() * if side.joint.turns() { size } else { 1.0 })
            .fold(f64::INFINITY, f64::min);
        let (mass, direction) =
            (BAR * moved().filter_map(|body| body.mass).fold(f64::INFINITY, f64::min), direction.unwrap_or(first));
        let (name, pose) =
            (format!("{}/mimic", sides[0].joint.given.name), Pose { position: sides[0].pivot, ..Pose::default() });
        site.add(
            ghost(Shape::Sphere(size / 2.0), BodyKind::Dynamic).mass(mass).gravity_scale(0.0),
            &name,
            pose,
            Some(Vec::new()),
        )?;
        site.link(Link::slider([&name, &self.members[sides[0].carrier].name], direction), &name);
        for side in &sides {
            let moved = &self.members[side.moved].name;
            site.link(side.link([&name, moved], direction * stroke), &format!("{name}/{moved}"));
        }
        Ok(())
    }
}
