//! From a robot's members to bodies, and from its joints to links.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use urdf_rs::JointType;

use super::{Joint, Member, Robot};
use crate::error::{InputError, hint};
use crate::limits::{MAX_DISTANCE, MAX_FORCE, MAX_SPEED, MAX_WINDING};
use crate::mechanics::collision::collide::{Placed, separate};
use crate::mechanics::pose::Pose;
use crate::scene::check::{self, fault};
use crate::scene::model::Description;
use crate::scene::model::collider::{self, Collider, ghost};
use crate::scene::model::inertia::{Given, dynamic_body};
use crate::scene::model::placement::JointSetup;
use crate::scene::model::site::Site;
use crate::scene::{Body, BodyKind, Freedom, Link, Servo, Shape, Travel};

/// The radians that a servo gives if it holds the whole robot out at its full reach, on Earth.
const DROOP: f64 = 1e-3;

/// The share of the lightest link's mass that a moving one has, if it has no mass and no shape.
const MASSLESS: f64 = 0.01;

/// Metres within which two bodies start in touch.
const TOUCHING: f64 = 2e-3;

/// Past this many, its pairs are too many to keep apart one by one.
const MOST_THAT_MEET: usize = 1000;

/// A member as it is placed.
pub(super) struct Standing {
    pub body: Body,
    /// In the world: its own, and that of its joint on its parent.
    pub pose: Pose,
    pub joint_pose: Pose,
    /// The first of the members that fixed joints join it to.
    pub weld: usize,
}

impl Joint {
    /// In degrees or metres.
    fn shown(&self, position: f64) -> f64 {
        if self.turns() {
            position.to_degrees().clamp(-MAX_WINDING, MAX_WINDING)
        } else {
            position.clamp(-MAX_DISTANCE, MAX_DISTANCE)
        }
    }

    /// Where it starts, in radians or metres.
    fn start(&self, setup: &JointSetup) -> Result<f64, InputError> {
        let [low, high] = self.limits().unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let Some(position) = setup.position else { return Ok(0.0_f64.max(low).min(high)) };
        // A limit that was typed in radians is seldom a whole number of degrees.
        let slack = if self.turns() { 0.01 } else { 1e-9 };
        check::within(&self.given.name, position, &(self.shown(low) - slack..=self.shown(high) + slack))
            .map_err(|error| error.in_field("joints"))?;
        Ok(if self.turns() { position.to_radians() } else { position }.max(low).min(high))
    }

    /// `holding` are the stiffnesses of a servo on a slide and on a turn.
    fn link(
        &self,
        bodies: [&str; 2],
        start: f64,
        setup: &JointSetup,
        is_held: bool,
        holding: [f64; 2],
    ) -> Option<Link> {
        let urdf_rs::JointLimit { effort, velocity, .. } = self.given.limit;
        let (damping, friction) =
            self.given.dynamics.as_ref().map_or((0.0, 0.0), |given| (given.damping, given.friction));
        let servo = |is_turn: bool| {
            let usual = Servo::to(self.shown(start)).stiffness(holding[usize::from(is_turn)]);
            let usual = if effort > 0.0 && effort < MAX_FORCE { usual.strength(effort) } else { usual };
            let usual = if velocity > 0.0 && velocity < MAX_SPEED { usual.top_speed(velocity) } else { usual };
            setup
                .servo
                .unwrap_or((is_held && setup.motor.is_none()).then(Servo::default))
                .map(|own| own.after(Some(usual)))
        };
        let travel = |is_turn: bool| {
            let limits = self.limits().map(|limits| limits.map(|limit| self.shown(limit)));
            let travel = Travel::free();
            let travel = if friction != 0.0 { travel.friction(friction) } else { travel };
            let travel =
                setup.motor.into_iter().fold(travel, |travel, (speed, strength)| travel.motor(speed, strength));
            servo(is_turn)
                .into_iter()
                .fold(limits.into_iter().fold(travel, |travel, [low, high]| travel.limits(low, high)), Travel::servo)
        };
        let mut link = match self.given.joint_type {
            JointType::Floating => return None,
            JointType::Fixed => return Some(Link::fixed(bodies)),
            JointType::Planar => {
                let damper = (damping > 0.0).then(|| Servo::default().stiffness(0.0).damping(damping));
                let damped = |travel: Travel| travel.servo.or(damper).into_iter().fold(travel, Travel::servo);
                let plane = Link::six_dof(bodies)
                    .allow(Freedom::Y, damped(travel(false)))
                    .allow(Freedom::Z, damped(travel(false)));
                return Some(plane.allow(Freedom::TurnX, damped(travel(true))));
            }
            JointType::Spherical => Link::ball(bodies),
            JointType::Prismatic => Link::slider(bodies, DVec3::X),
            JointType::Revolute | JointType::Continuous => Link::hinge(bodies, DVec3::X),
        };
        link.travel = travel(self.given.joint_type != JointType::Prismatic);
        link.turns = (self.turns() && start != 0.0).then(|| [start.to_degrees(), 0.0]);
        Some(if damping != 0.0 { link.damping(damping) } else { link })
    }
}

impl Member {
    /// `lightest` is the least mass that any link gives.
    fn body(&self, is_fixed: bool, lightest: f64, site: &mut Site<'_>) -> Result<Body, InputError> {
        let finished = |(collider, material): &(Collider, Option<(String, crate::Material)>)| {
            let mut collider = collider.clone();
            collider.finish.material = material.as_ref().map(|(name, values)| site.material(name, *values));
            collider
        };
        let (colliders, item): (Vec<Collider>, _) = (self.colliders.iter().map(finished).collect(), self.item());
        match (self.given.mass, colliders.is_empty()) {
            (_, true) if is_fixed => Ok(ghost(Shape::Point, BodyKind::Fixed)),
            _ if is_fixed => Ok(collider::body(&colliders, BodyKind::Fixed, false, site)?.0),
            (None, true) => {
                let given = Given { mass: Some(MASSLESS * lightest), ..Given::default() };
                site.warn(format_args!(
                    "{item}: it moves and has no mass, so it takes {} kg and no weight",
                    (MASSLESS * lightest) as f32
                ));
                Ok(dynamic_body(&[], given, &item, site)?.gravity_scale(0.0))
            }
            (mass, _) => {
                if mass.is_none() || self.given.moments.is_none() {
                    let what = if mass.is_none() { "mass" } else { "inertia" };
                    site.warn(format_args!("{item}: it moves and has no {what}, so it takes that of its shape"));
                }
                dynamic_body(&colliders, self.given, &item, site)
            }
        }
    }
}

impl Robot {
    pub(super) fn joints(&self) -> impl Iterator<Item = (usize, &Joint)> + Clone {
        self.members.iter().enumerate().filter_map(|(index, member)| Some((index, member.joint.as_ref()?)))
    }

    /// What the placement asks of each member's joint.
    fn setups(&self, site: &Site<'_>) -> Result<Vec<JointSetup>, InputError> {
        let mut setups = vec![JointSetup::default(); self.members.len()];
        let moving = self
            .joints()
            .filter(|(_, joint)| !matches!(joint.given.joint_type, JointType::Fixed | JointType::Floating));
        for (name, setup) in &site.placement.robot.joints {
            let Some((index, joint)) = moving.clone().find(|(_, joint)| joint.given.name == *name) else {
                let near = hint(name, moving.map(|(_, joint)| joint.given.name.as_str()));
                return fault("joints", format!("the robot has no moving joint named {name:?}{near}"));
            };
            setups[index] = match &joint.given.mimic {
                Some(mimic) => return fault("joints", format!("{name:?} mimics {:?}, so set that one", mimic.joint)),
                None if setup.position.is_some() && !joint.is_simple() => {
                    return fault("joints", format!("{name:?} has no one position"));
                }
                None => *setup,
            };
        }
        Ok(setups)
    }

    fn stand(&self, starts: &[f64], site: &mut Site<'_>) -> Result<Vec<Standing>, InputError> {
        // URDF has z up.
        let base = site.pose.then(Pose { position: DVec3::ZERO, rotation: DQuat::from_rotation_x(-FRAC_PI_2) });
        let lightest = self.members.iter().filter_map(|member| member.given.mass).reduce(f64::min).unwrap_or(1.0);
        let mut all = Vec::<Standing>::new();
        for (index, member) in self.members.iter().enumerate() {
            let (joint_pose, moved) = match &member.joint {
                Some(joint) => (all[joint.parent].pose.then(joint.origin), joint.moved(starts[index])),
                None => (base, Pose::default()),
            };
            let fixed = member.joint.as_ref().filter(|joint| joint.given.joint_type == JointType::Fixed);
            let weld = fixed.map_or(index, |joint| all[joint.parent].weld);
            let is_fixed = self.members[weld].joint.is_none() && !site.placement.robot.is_free;
            let located =
                |error: InputError| if error.item().is_some() { error } else { error.in_item(member.item(), &[]) };
            let body = member.body(is_fixed, lightest, site).map_err(located)?;
            all.push(Standing { body, pose: joint_pose.then(moved).then(member.offset), joint_pose, weld });
        }
        Ok(all)
    }

    /// For a robot that meets itself. Its bodies overlap where they are joined, and a file does not say where else.
    fn keep_apart(&self, all: &[Standing], site: &mut Site<'_>) -> Result<(), InputError> {
        if all.len() > MOST_THAT_MEET {
            return fault("self_collision", format!("is for a robot of at most {MOST_THAT_MEET} links"));
        }
        let parent = |member: usize| self.members[member].joint.as_ref().map(|joint| joint.parent);
        let placed = |member: usize| {
            let Standing { body, pose, .. } = &all[member];
            Placed::new(&body.solid, pose.shifted(body.solid.centre()).position, pose.rotation)
        };
        let solid: Vec<usize> = (0..all.len()).filter(|member| all[*member].body.groups != 0).collect();
        for (later, earlier) in solid
            .iter()
            .enumerate()
            .flat_map(|(count, later)| solid[..count].iter().map(move |earlier| (*later, *earlier)))
        {
            let (welds, moves) = (
                [later, earlier].map(|member| all[member].weld),
                all[later].body.mass.or(all[earlier].body.mass).is_some(),
            );
            let are_joined = welds[0] == welds[1]
                || [0, 1]
                    .into_iter()
                    .any(|side| parent(welds[side]).is_some_and(|parent| all[parent].weld == welds[1 - side]));
            let [upper, lower] = if all[later].body.mass.is_some() { [later, earlier] } else { [earlier, later] };
            if moves
                && parent(later) != Some(earlier)
                && (are_joined || separate(&placed(upper), &placed(lower), 0.0).distance < TOUCHING)
            {
                let names = [later, earlier].map(|member| &self.members[member].name);
                site.link(Link::apart(names), &format!("{}/apart/{}", names[0], names[1]));
            }
        }
        Ok(())
    }
}

impl Description for Robot {
    fn build(&self, site: &mut Site<'_>) -> Result<(), InputError> {
        let (setups, leaders, setup) = (self.setups(site)?, self.leaders()?, &site.placement.robot);
        let mut starts = vec![0.0; self.members.len()];
        for (index, joint) in self.joints().filter(|(_, joint)| joint.is_simple()) {
            starts[index] = joint.start(&setups[index])?;
        }
        leaders.iter().for_each(|(follower, leader)| {
            starts[*follower] = leader.multiplier * starts[leader.member] + leader.offset
        });
        let all = self.stand(&starts, site)?;
        let family = site.name(&self.members[0].name);
        for (member, Standing { body, pose, .. }) in self.members.iter().zip(&all) {
            let body = if setup.meets_itself { body.clone() } else { body.clone().family(&family) };
            site.add(body, &member.name, *pose, Some(member.figures.clone()))?;
        }
        let moving = || all.iter().filter(|one| one.body.mass.is_some());
        let reach = moving()
            .map(|one| one.pose.position.distance(all[0].pose.position) + one.body.solid.radius())
            .fold(0.0, f64::max);
        let weight = 9.81 * moving().filter_map(|one| one.body.mass).sum::<f64>();
        let holding =
            [weight / reach, weight * reach].map(|load| format!("{:.1e}", load / DROOP).parse().unwrap_or(0.0));
        let coupled = self.couple(&leaders, &all, site)?;
        for (index, joint) in self.joints().filter(|(index, _)| all[*index].body.mass.is_some()) {
            let (member, is_held) = (&self.members[index], !setup.is_limp && !coupled.contains(&index));
            let bodies = [&member.name, &self.members[joint.parent].name].map(String::as_str);
            let Some(link) = joint.link(bodies, starts[index], &setups[index], is_held, holding) else { continue };
            let (on_child, toward) =
                (member.offset.to(Pose::default()), DQuat::from_rotation_arc(DVec3::X, joint.axis));
            let link = link
                .anchors(on_child.position, joint.origin.position)
                .frames(on_child.rotation * toward, joint.origin.rotation * toward);
            site.link(link, &joint.given.name);
        }
        if setup.meets_itself { self.keep_apart(&all, site) } else { Ok(()) }
    }
}
