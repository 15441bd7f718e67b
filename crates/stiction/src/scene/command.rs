//! Anything that can be done to a running world, whether by its scene or from outside.

use glam::DVec3;

use super::tree::Node;
use super::{
    Action, Body, Drive, DriveChange, Freedom, Link, Material, Region, Routine, Servo, check, read_command, write,
};
use crate::error::{Error, InputError};
use crate::limits::MAX_SECONDS;

#[derive(Clone, Debug)]
pub(crate) enum CommandKind {
    Add(Box<Body>),
    Act(String, Box<Action>),
    Freeze(Box<Region>),
    Thaw(Box<Region>),
    DefineMaterial(String, Box<Material>),
    DefinePair(Box<([String; 2], Material)>),
    Wind(DVec3),
    Link(Box<Link>),
    Unlink(String),
    Drive(Box<Drive>),
    Routine(Box<Routine>),
    /// The number of a command that waits.
    Cancel(u64),
}

impl CommandKind {
    /// The name of the body that it is about, if it has one.
    pub fn subject(&self) -> &str {
        match self {
            Self::Act(name, _) => name,
            Self::Add(body) => body.name.as_deref().unwrap_or_default(),
            _ => "",
        }
    }

    pub fn places_a_body(&self) -> bool {
        match self {
            Self::Add(_) => true,
            Self::Act(_, action) => action.position.is_some(),
            _ => false,
        }
    }
}

/// One change to a world, for [`crate::Coordinator::send`]. It is checked when it is sent.
#[derive(Clone, Debug)]
pub struct Command {
    pub(crate) at: Option<f64>,
    pub(crate) kind: CommandKind,
    /// The world and the body of the handle that it was made from.
    pub(crate) handle: Option<(u64, crate::coordinator::Identity)>,
}

impl Command {
    pub(crate) fn of(kind: CommandKind) -> Self {
        Self { at: None, kind, handle: None }
    }

    /// Adds a body.
    #[allow(clippy::should_implement_trait, reason = "the scene's word for it")]
    pub fn add(body: Body) -> Self {
        Self::of(CommandKind::Add(Box::new(body)))
    }

    /// Acts on the body that has this name. It thaws a frozen one.
    pub fn act(body: impl Into<String>, action: Action) -> Self {
        Self::of(CommandKind::Act(body.into(), Box::new(action)))
    }

    /// Stops each dynamic body whose centre is in `region`, unless a hand holds it or an action reaches it in that frame.
    ///
    /// A frozen body costs nothing, and is a fixed obstacle to others.
    pub fn freeze(region: Region) -> Self {
        Self::of(CommandKind::Freeze(Box::new(region)))
    }

    /// Lets each frozen body whose centre is in `region` go on, with the velocity and the forces that it had.
    pub fn thaw(region: Region) -> Self {
        Self::of(CommandKind::Thaw(Box::new(region)))
    }

    /// Defines a material, or changes what `values` sets of one, for all its bodies. They keep their masses.
    pub fn define_material(name: impl Into<String>, values: Material) -> Self {
        Self::of(CommandKind::DefineMaterial(name.into(), Box::new(values)))
    }

    /// Sets or changes values for the contact of two materials, as [`crate::Scene::pair`] does.
    pub fn define_pair(first: impl Into<String>, second: impl Into<String>, values: Material) -> Self {
        Self::of(CommandKind::DefinePair(Box::new(([first.into(), second.into()], values))))
    }

    /// Changes the wind.
    pub fn wind(wind: impl Into<DVec3>) -> Self {
        Self::of(CommandKind::Wind(wind.into()))
    }

    /// Adds a spring, a joint or a gear, to its bodies as they then lie. It ends when either of them leaves.
    pub fn link(link: Link) -> Self {
        Self::of(CommandKind::Link(Box::new(link)))
    }

    /// Removes the link of this name.
    pub fn unlink(name: impl Into<String>) -> Self {
        Self::of(CommandKind::Unlink(name.into()))
    }

    /// Gives the link of this name a new [motor](Link::motor). With no strength it runs free.
    pub fn set_motor(link: impl Into<String>, speed: f64, strength: f64) -> Self {
        Self::drive(link.into(), None, DriveChange::Motor(speed, strength))
    }

    /// Gives the link of this name a [servo](Link::servo), or changes what `servo` sets of the one that it has.
    pub fn set_servo(link: impl Into<String>, servo: Servo) -> Self {
        Self::drive(link.into(), None, DriveChange::Servo(servo))
    }

    /// As [`Self::set_motor`], for one freedom of a six-dof joint.
    pub fn set_motor_of(link: impl Into<String>, freedom: Freedom, speed: f64, strength: f64) -> Self {
        Self::drive(link.into(), Some(freedom), DriveChange::Motor(speed, strength))
    }

    /// As [`Self::set_servo`], for one freedom of a six-dof joint.
    pub fn set_servo_of(link: impl Into<String>, freedom: Freedom, servo: Servo) -> Self {
        Self::drive(link.into(), Some(freedom), DriveChange::Servo(servo))
    }

    fn drive(link: String, freedom: Option<Freedom>, change: DriveChange) -> Self {
        Self::of(CommandKind::Drive(Box::new(Drive { link, freedom, change })))
    }

    /// Takes back the command that [waits](crate::Coordinator::waiting) under this number.
    pub fn cancel(number: u64) -> Self {
        Self::of(CommandKind::Cancel(number))
    }

    /// Holds it for the first frame that begins at or after this time. Without it, it applies to the next frame.
    #[must_use]
    pub fn at(self, seconds: f64) -> Self {
        Self { at: Some(seconds), ..self }
    }

    /// Reads one in the form of a scene's action, such as `{"body": "crate", "impulse": [4, 0, 0]}`.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let node = Node::from_json(text.trim_start_matches('\u{feff}'));
        let node = node.map_err(|(message, _)| InputError::new(format!("not valid JSON: {message}")))?;
        let (at, kind) = read_command::command(&node, &mut Default::default())?;
        Ok(Self { at, ..Self::of(kind) })
    }

    /// The form that [`Self::from_json`] reads.
    pub fn to_json(&self) -> String {
        write::command(self.at, &self.kind).to_string()
    }

    pub(crate) fn check_time(&self) -> Result<(), InputError> {
        check::within("at", self.at.unwrap_or(0.0), &(0.0..=MAX_SECONDS)).map(drop)
    }
}
