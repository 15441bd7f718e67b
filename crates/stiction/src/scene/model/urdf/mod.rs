//! URDF robots.

mod build;
mod geometry;
mod mimic;
mod remarks;

use std::collections::HashMap;

use glam::{DMat3, DQuat, DVec3};
use urdf_rs::JointType;

use super::collider::Collider;
use super::inertia::Given;
use super::reading::Reading;
use crate::error::InputError;
use crate::limits::MAX_MODEL_NODES;
use crate::mechanics::mass::distribution::principal;
use crate::mechanics::pose::Pose;
use crate::scene::Material;
use crate::scene::look::Figure;
use crate::text::decode;
use geometry::{Geometries, pose_of};

/// Its bodies, with each parent before its children.
pub(super) struct Robot {
    members: Vec<Member>,
}

/// A link, with the massless ones that are fixed to it.
struct Member {
    name: String,
    /// Each with the name and the values of its material, if its link gives any.
    colliders: Vec<(Collider, Option<(String, Material)>)>,
    figures: Vec<Figure>,
    given: Given,
    /// Its frame in the one that its joint moves, or in the robot's.
    offset: Pose,
    joint: Option<Joint>,
}

struct Joint {
    parent: usize,
    /// In its parent's frame.
    origin: Pose,
    axis: DVec3,
    given: urdf_rs::Joint,
}

/// For each link by its name: its member, and its frame in the one that the member's joint moves.
type Frames<'a> = HashMap<&'a String, (usize, Pose)>;

fn invalid(cause: impl std::fmt::Display) -> InputError {
    InputError::new(format!("is not valid URDF: {cause}"))
}

/// `urdf-rs` does not say where a fault lies, so this finds the element of the robot that has that `cause` by itself.
fn located(cause: &str, robot: &str) -> InputError {
    let item = |document: roxmltree::Document<'_>| {
        let has_it = |node: &roxmltree::Node<'_, '_>| {
            let alone = format!("<robot name=\"alone\">{}</robot>", &robot[node.range()]);
            node.is_element() && urdf_rs::read_from_string(&alone).is_err_and(|error| error.to_string() == cause)
        };
        let node = document.root_element().children().find(has_it)?;
        Some(format!("{} {:?}", node.tag_name().name(), node.attribute("name")?))
    };
    let error = invalid(cause.trim_start_matches("custom: "));
    roxmltree::Document::parse(robot)
        .ok()
        .and_then(item)
        .into_iter()
        .fold(error, |error, item| error.in_item(item, &[]))
}

impl Member {
    fn item(&self) -> String {
        format!("link {:?}", self.name)
    }
}

impl Joint {
    fn item(&self) -> String {
        format!("joint {:?}", self.given.name)
    }

    fn turns(&self) -> bool {
        matches!(self.given.joint_type, JointType::Revolute | JointType::Continuous)
    }

    /// Whether one number tells where it stands.
    fn is_simple(&self) -> bool {
        self.turns() || self.given.joint_type == JointType::Prismatic
    }

    fn is_limited(&self) -> bool {
        matches!(self.given.joint_type, JointType::Revolute | JointType::Prismatic)
    }

    /// In radians or metres. Exporters write zeros throughout for a joint that has none, or a lower one above the upper.
    fn limits(&self) -> Option<[f64; 2]> {
        if let Some(mimic) = self.given.mimic.as_ref().filter(|mimic| mimic.multiplier == Some(0.0)) {
            return Some([mimic.offset.unwrap_or(0.0); 2]);
        }
        let urdf_rs::JointLimit { lower, upper, effort, .. } = self.given.limit;
        (self.is_limited() && lower <= upper && [lower, upper, effort] != [0.0; 3]).then_some([lower, upper])
    }

    fn warn_of_limits(&self, reading: &mut Reading<'_>) {
        match self.limits().filter(|_| self.is_limited()) {
            Some([0.0, 0.0]) => reading.warn(self.item(), "both its limits are zero, so it is locked"),
            None if self.is_limited() => reading.warn(self.item(), "its limits are blank or reversed, so it has none"),
            _ => {}
        }
    }
}

fn given(inertial: &urdf_rs::Inertial) -> Given {
    let (urdf_rs::Inertia { ixx, ixy, ixz, iyy, iyz, izz }, frame) = (&inertial.inertia, pose_of(&inertial.origin));
    let tensor = DMat3::from_cols_array(&[*ixx, *ixy, *ixz, *ixy, *iyy, *iyz, *ixz, *iyz, *izz]);
    let moments =
        (tensor != DMat3::ZERO).then(|| principal(tensor)).map(|(moments, axes)| (moments, frame.rotation * axes));
    if inertial.mass.value == 0.0 {
        Given::default()
    } else {
        Given { mass: Some(inertial.mass.value), centre: Some(frame.position), moments }
    }
}

/// For each link, with parents first: its place in the file, and that of the joint that it hangs from.
fn in_order(robot: &urdf_rs::Robot) -> Result<Vec<(usize, Option<usize>)>, InputError> {
    let (mut places, mut names) = (HashMap::new(), HashMap::new());
    if let Some((_, link)) =
        robot.links.iter().enumerate().find(|(place, link)| places.insert(&link.name, *place).is_some())
    {
        return Err(invalid(format_args!("two links are named {:?}", link.name)));
    }
    let (mut children, mut has_parent) = (vec![Vec::new(); robot.links.len()], vec![false; robot.links.len()]);
    for (place, joint) in robot.joints.iter().enumerate() {
        let find = |name: &String| {
            places.get(name).copied().ok_or_else(|| {
                invalid(format_args!("joint {:?} names the link {name:?}, which there is not", joint.name))
            })
        };
        let (parent, child) = (find(&joint.parent.link)?, find(&joint.child.link)?);
        if names.insert(&joint.name, place).is_some() {
            return Err(invalid(format_args!("two joints are named {:?}", joint.name)));
        }
        if std::mem::replace(&mut has_parent[child], true) {
            return Err(invalid(format_args!(
                "link {:?} is the child of two joints, so its joints have a cycle",
                joint.child.link
            )));
        }
        children[parent].push((child, Some(place)));
    }
    let (mut order, mut next) = (
        Vec::new(),
        (0..robot.links.len()).rev().filter(|link| !has_parent[*link]).map(|link| (link, None)).collect::<Vec<_>>(),
    );
    while let Some((link, joint)) = next.pop() {
        order.push((link, joint));
        has_parent[link] = false;
        next.extend(children[link].iter().rev());
    }
    match has_parent.iter().position(|is_unreached| *is_unreached) {
        Some(link) => {
            Err(invalid(format_args!("link {:?} is in a cycle of joints, or under one", robot.links[link].name)))
        }
        None if order.is_empty() => Err(invalid("it has no links")),
        None => Ok(order),
    }
}

impl Robot {
    pub fn read(bytes: &[u8], reading: &mut Reading<'_>) -> Result<Self, InputError> {
        let text = decode(bytes).0;
        let (materials, plain) = remarks::read(text.trim_start(), reading)?;
        let robot = urdf_rs::read_from_string(&plain).map_err(|error| located(&error.to_string(), &plain))?;
        if robot.links.len() > MAX_MODEL_NODES {
            return Err(InputError::new(format!("has more than the limit of {MAX_MODEL_NODES} links")));
        }
        let order = in_order(&robot)?;
        let (mut members, frames) = Self::merged(&robot, &order)?;
        members.iter().filter_map(|member| member.joint.as_ref()).for_each(|joint| joint.warn_of_limits(reading));
        let mut geometries = Geometries::new(&robot);
        for &(link, _) in &order {
            let (link, (member, frame)) = (&robot.links[link], frames[&robot.links[link].name]);
            let (member, item) = (&mut members[member], format!("link {:?}", link.name));
            let (frame, material) =
                (member.offset.to(frame), materials.get(&link.name).map(|values| (link.name.clone(), *values)));
            let (colliders, figures) =
                geometries.of(link, frame, &item, reading).map_err(|error| error.in_item(&item, &[]))?;
            member.colliders.extend(colliders.into_iter().map(|collider| (collider, material.clone())));
            member.figures.extend(figures);
        }
        Ok(Self { members })
    }

    /// The members, with no geometry yet.
    fn merged<'a>(
        robot: &'a urdf_rs::Robot,
        order: &[(usize, Option<usize>)],
    ) -> Result<(Vec<Member>, Frames<'a>), InputError> {
        let (mut members, mut frames) = (Vec::<Member>::new(), Frames::new());
        for &(link, joint) in order {
            let (link, mut joint) =
                (&robot.links[link], joint.map(|joint| Joint::of(&robot.joints[joint], &frames)).transpose()?);
            let given = given(&link.inertial);
            let is_merged = |joint: &mut Joint| {
                joint.given.joint_type == JointType::Fixed && given.mass.and(members[joint.parent].given.mass).is_none()
            };
            match joint.take_if(is_merged) {
                Some(Joint { parent, origin, .. }) => {
                    if given.mass.is_some() {
                        (members[parent].name, members[parent].given, members[parent].offset) =
                            (link.name.clone(), given, origin);
                    }
                    frames.insert(&link.name, (parent, origin));
                }
                None => {
                    frames.insert(&link.name, (members.len(), Pose::default()));
                    members.push(Member {
                        name: link.name.clone(),
                        colliders: Vec::new(),
                        figures: Vec::new(),
                        given,
                        offset: Pose::default(),
                        joint,
                    });
                }
            }
        }
        let offsets: Vec<Pose> = members.iter().map(|member| member.offset).collect();
        for joint in members.iter_mut().filter_map(|member| member.joint.as_mut()) {
            joint.origin = offsets[joint.parent].to(joint.origin);
        }
        Ok((members, frames))
    }
}

impl Joint {
    fn of(given: &urdf_rs::Joint, frames: &Frames<'_>) -> Result<Self, InputError> {
        let ((parent, frame), axis) = (frames[&given.parent.link], DVec3::from(given.axis.xyz.0).try_normalize());
        let joint = Self {
            parent,
            origin: frame.then(pose_of(&given.origin)),
            axis: axis.unwrap_or(DVec3::X),
            given: given.clone(),
        };
        let cause = match () {
            () if !joint.origin.position.is_finite() || !joint.origin.rotation.is_finite() => {
                "its origin is not finite"
            }
            () if axis.is_none() && (joint.is_simple() || given.joint_type == JointType::Planar) => "its axis is zero",
            () => return Ok(joint),
        };
        Err(invalid(cause).in_item(joint.item(), &[]))
    }

    /// How its child's frame stands in its own, at this `position` in radians or metres.
    fn moved(&self, position: f64) -> Pose {
        match self.turns() {
            true => Pose { position: DVec3::ZERO, rotation: DQuat::from_axis_angle(self.axis, position) },
            false => Pose { position: self.axis * position, rotation: DQuat::IDENTITY },
        }
    }
}
