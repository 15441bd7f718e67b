//! Where and how a model stands in a scene.

use glam::{DQuat, DVec3};

use super::reading::Allowance;
use crate::scene::check::Rotation;
use crate::scene::fields::{Fields, Read, entries, flag, keyword, number, rotation, text, vector};
use crate::scene::link::{read_motor, read_servo};
use crate::scene::shape::files;
use crate::scene::tree::{Node, Value};
use crate::scene::{Progress, Scene, Servo};

/// How a [`crate::Model`] is placed. Unless told otherwise it stands at the origin, and a robot has a fixed base and a servo on each joint.
#[derive(Clone, Debug)]
pub struct Placement {
    pub(super) prefix: String,
    pub(super) position: DVec3,
    pub(super) rotation: Rotation,
    pub(super) robot: RobotSetup,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RobotSetup {
    pub is_free: bool,
    pub is_limp: bool,
    pub meets_itself: bool,
    pub joints: Vec<(String, JointSetup)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct JointSetup {
    /// In degrees or metres.
    pub position: Option<f64>,
    /// What its servo has in place of the usual, or that it has none.
    pub servo: Option<Option<Servo>>,
    pub motor: Option<(f64, f64)>,
}

impl Default for Placement {
    fn default() -> Self {
        Self::new()
    }
}

impl Placement {
    /// At the origin, and with the model's own names.
    pub fn new() -> Self {
        let rotation = Rotation::Quaternion(DQuat::IDENTITY);
        Self { prefix: String::new(), position: DVec3::ZERO, rotation, robot: RobotSetup::default() }
    }

    /// Puts this in front of the name of each of its bodies and links.
    #[must_use]
    pub fn prefix(self, prefix: impl Into<String>) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// Sets the position of the model's origin.
    #[must_use]
    pub fn at(self, position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Turns it about an axis of the world. A robot has been stood upright before that.
    #[must_use]
    pub fn turned(self, axis: impl Into<DVec3>, degrees: f64) -> Self {
        Self { rotation: Rotation::About { axis: axis.into(), degrees }, ..self }
    }

    /// Likewise, by a quaternion.
    #[must_use]
    pub fn rotation(self, rotation: DQuat) -> Self {
        Self { rotation: Rotation::Quaternion(rotation), ..self }
    }

    /// Makes a robot's base dynamic.
    #[must_use]
    pub fn free_base(mut self) -> Self {
        self.robot.is_free = true;
        self
    }

    /// With false, only the joints that are [given one](Self::servo) have a servo.
    #[must_use]
    pub fn servos(mut self, hold: bool) -> Self {
        self.robot.is_limp = !hold;
        self
    }

    /// With true, a robot's bodies meet each other, but for those that a joint joins or that start in touch.
    #[must_use]
    pub fn self_collision(mut self, collides: bool) -> Self {
        self.robot.meets_itself = collides;
        self
    }

    fn with_joint(mut self, name: impl Into<String>, change: impl FnOnce(&mut JointSetup)) -> Self {
        let (name, joints) = (name.into(), &mut self.robot.joints);
        let place = joints.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
            joints.push((name, JointSetup::default()));
            joints.len() - 1
        });
        change(&mut joints[place].1);
        self
    }

    /// Starts a robot's joint at this many degrees or metres. Its `name` has no prefix.
    #[must_use]
    pub fn joint(self, name: impl Into<String>, position: f64) -> Self {
        self.with_joint(name, |joint| joint.position = Some(position))
    }

    /// Gives a joint a servo with the values that this one sets, or with None leaves it free.
    #[must_use]
    pub fn servo(self, name: impl Into<String>, servo: Option<Servo>) -> Self {
        self.with_joint(name, |joint| joint.servo = Some(servo))
    }

    /// Gives a joint a [motor](crate::Link::motor) in place of its servo.
    #[must_use]
    pub fn motor(self, name: impl Into<String>, speed: f64, strength: f64) -> Self {
        self.with_joint(name, |joint| joint.motor = Some((speed, strength)))
    }
}

fn joint(node: &Node) -> Read<JointSetup> {
    let Value::Table(_) = node.value else {
        return Ok(JointSetup { position: Some(number(node)?), ..JointSetup::default() });
    };
    let fields = Fields::of(node, &["position", "servo", "motor"])?;
    let servo =
        |node: &Node| flag(node).map(|holds| holds.then(Servo::default)).or_else(|_| read_servo(node).map(Some));
    Ok(JointSetup {
        position: fields.get("position", number)?,
        servo: fields.get("servo", servo)?,
        motor: fields.get("motor", read_motor)?,
    })
}

/// Places the model that an entry of a scene's `models` names.
pub(in crate::scene) fn read(
    node: &Node,
    scene: &mut Scene,
    allowance: &mut Option<Allowance>,
    progress: Progress<'_>,
) -> Read<()> {
    let fields =
        Fields::of(node, &["file", "prefix", "position", "rotation", "base", "servos", "self_collision", "joints"])?;
    let named = |(name, node): &(String, Node)| Ok((name.clone(), joint(node).map_err(|error| error.in_field(name))?));
    let placement = Placement {
        prefix: fields.get("prefix", text)?.unwrap_or_default(),
        position: fields.get("position", vector)?.unwrap_or_default(),
        rotation: fields.get("rotation", rotation)?.unwrap_or(Placement::new().rotation),
        robot: RobotSetup {
            is_free: fields.get("base", |node| keyword(node, &[("fixed", false), ("free", true)]))?.unwrap_or(false),
            is_limp: fields.get("servos", flag)? == Some(false),
            meets_itself: fields.get("self_collision", flag)?.unwrap_or(false),
            joints: fields.get("joints", |node| entries(node)?.iter().map(named).collect())?.unwrap_or_default(),
        },
    };
    let (name, folder) = files::named(&fields, "`stiction convert` writes one that names none")?;
    let model = folder.model(name)?;
    model.place(scene, &placement, allowance.get_or_insert(model.0.allowance), progress)
}
