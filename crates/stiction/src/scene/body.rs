//! The description of one body.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use serde_json::Value;

use super::check::{self, Rotation, fault};
use super::materials::DEFAULT;
use super::{Character, Materials, Rules};
use crate::body::Gait;
use crate::error::{InputError, hint};
use crate::limits::{
    DYNAMIC_SIZE, MASS, MAX_DATA_BYTES, MAX_DATA_DEPTH, MAX_DISTANCE, MAX_FORCE, MAX_SPEED, TEMPERATURE,
};
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::contact::surface::Surface;
use crate::mechanics::effects::drag::Drag;
use crate::mechanics::effects::magnet::Magnet;
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::mass::locks::Locks;
use crate::mechanics::pose::Pose;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::spatial::Spatial;

/// What moves a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BodyKind {
    /// Gravity, contacts and actions.
    Dynamic,
    /// Nothing.
    Fixed,
    /// Its own velocities, which it keeps whatever it meets.
    Kinematic,
}

/// A body as it starts. It is dynamic, at the origin and of the `default` material until told otherwise.
///
/// Its values are checked when it enters a world.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub(crate) name: Option<String>,
    pub(crate) kind: BodyKind,
    pub(crate) solid: Solid,
    pub(crate) material: Option<String>,
    pub(super) mass: Option<f64>,
    /// `solid` lies about it already.
    pub(super) centre_of_mass: Option<DVec3>,
    /// The tensor's diagonal, and its xy, xz and yz.
    pub(super) inertia: Option<[DVec3; 2]>,
    pub(super) locks: Locks,
    pub(super) gravity_scale: f64,
    pub(crate) character: Option<Character>,
    pub(super) position: DVec3,
    pub(super) rotation: Rotation,
    pub(super) velocity: Spatial,
    pub(crate) surface_velocity: DVec3,
    pub(crate) is_sensor: bool,
    /// Sets of groups, a bit for each.
    pub(crate) groups: u32,
    pub(crate) collides_with: u32,
    pub(crate) family: Option<String>,
    pub(crate) look: Option<String>,
    pub(crate) data: Option<Arc<Value>>,
    pub(crate) drag: Option<Drag>,
    pub(crate) magnet: Option<Magnet>,
    pub(crate) temperature: Option<f64>,
}

/// A body's checked values.
pub(crate) struct Blueprint {
    pub solid: Solid,
    pub surface: Surface,
    /// Those of the materials that its parts name.
    pub coats: Box<[Surface]>,
    pub masks: Masks,
    pub inertia: Option<Inertia>,
    pub locks: Locks,
    pub gravity_scale: f32,
    pub gait: Option<Gait>,
    pub belt: DVec3,
    pub drag: Option<Drag>,
    pub magnet: Option<Magnet>,
    /// The mass that holds its heat, and its temperature, if the world has heat.
    pub thermal: Option<(f64, f64)>,
    pub pose: Pose,
    pub velocity: Spatial,
}

impl Body {
    pub(super) fn of(solid: Solid) -> Self {
        Self {
            name: None,
            kind: BodyKind::Dynamic,
            solid,
            material: None,
            mass: None,
            centre_of_mass: None,
            inertia: None,
            locks: Locks::NONE,
            gravity_scale: 1.0,
            character: None,
            position: DVec3::ZERO,
            rotation: Rotation::Quaternion(DQuat::IDENTITY),
            velocity: Spatial::ZERO,
            surface_velocity: DVec3::ZERO,
            is_sensor: false,
            groups: 1,
            collides_with: u32::MAX,
            family: None,
            look: None,
            data: None,
            drag: None,
            magnet: None,
            temperature: None,
        }
    }

    /// A box with these full edge lengths.
    pub fn cuboid(edges: impl Into<DVec3>) -> Self {
        Self::of(Solid::Cuboid { half: edges.into() / 2.0 })
    }

    /// A ball.
    pub fn sphere(radius: f64) -> Self {
        Self::of(Solid::Sphere { radius })
    }

    /// A capsule along its own y axis. `height` is that of the straight part.
    pub fn capsule(radius: f64, height: f64) -> Self {
        Self::of(Solid::Capsule { radius, half_height: height / 2.0 })
    }

    /// A cylinder along its own y axis.
    pub fn cylinder(radius: f64, height: f64) -> Self {
        Self::of(Solid::Cylinder { radius, half_height: height / 2.0 })
    }

    /// The fixed, endless solid below its own y = 0.
    pub fn plane() -> Self {
        Self::of(Solid::Plane).kind(BodyKind::Fixed)
    }

    /// A [`Self::plane`] named `ground`.
    pub fn ground() -> Self {
        Self::plane().name("ground")
    }

    /// Sets its name, which no other body may have. One without is named `body-N`.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets what moves it.
    #[must_use]
    pub fn kind(self, kind: BodyKind) -> Self {
        Self { kind, ..self }
    }

    /// Makes it [`BodyKind::Fixed`].
    #[must_use]
    pub fn fixed(self) -> Self {
        self.kind(BodyKind::Fixed)
    }

    /// Makes it [`BodyKind::Kinematic`].
    #[must_use]
    pub fn kinematic(self) -> Self {
        self.kind(BodyKind::Kinematic)
    }

    /// Names one of the scene's materials, or a built-in one such as `steel`.
    #[must_use]
    pub fn material(self, name: impl Into<String>) -> Self {
        Self { material: Some(name.into()), ..self }
    }

    /// Sets its mass, in place of what its density gives. Its inertia follows, unless that is set too.
    #[must_use]
    pub fn mass(self, kilograms: f64) -> Self {
        Self { mass: Some(kilograms), ..self }
    }

    /// Sets the position of its shape's origin, which for a box, a ball or a tube is its centre.
    #[must_use]
    pub fn at(self, position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Sets its rotation as a turn about an axis.
    #[must_use]
    pub fn turned(self, axis: impl Into<DVec3>, degrees: f64) -> Self {
        Self { rotation: Rotation::About { axis: axis.into(), degrees }, ..self }
    }

    /// Sets its rotation.
    #[must_use]
    pub fn rotation(self, rotation: DQuat) -> Self {
        Self { rotation: Rotation::Quaternion(rotation), ..self }
    }

    /// Sets its velocity.
    #[must_use]
    pub fn velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.velocity.linear = velocity.into();
        self
    }

    /// Sets its spin, in rad/s about the world's axes.
    #[must_use]
    pub fn angular_velocity(mut self, spin: impl Into<DVec3>) -> Self {
        self.velocity.angular = spin.into();
        self
    }

    /// Makes a fixed or kinematic body a belt, whose surface runs at this velocity in the body's own axes.
    #[must_use]
    pub fn surface_velocity(self, velocity: impl Into<DVec3>) -> Self {
        Self { surface_velocity: velocity.into(), ..self }
    }

    /// Makes it a sensor, and fixed unless it is kinematic. It stops nothing, and gives an event when a dynamic or
    /// kinematic body enters or leaves it. One that is then [made](Self::kind) dynamic can be carried by a link.
    #[must_use]
    pub fn sensor(self) -> Self {
        let kind = if self.kind == BodyKind::Dynamic { BodyKind::Fixed } else { self.kind };
        Self { is_sensor: true, kind, ..self }
    }

    /// Sets the groups that it belongs to, with bit N for group N. Unless set, it is in group 0.
    #[must_use]
    pub fn groups(self, bits: u32) -> Self {
        Self { groups: bits, ..self }
    }

    /// Sets the groups that it meets, which are all unless set. Two bodies meet if each is in a group that the other meets.
    #[must_use]
    pub fn collides_with(self, bits: u32) -> Self {
        Self { collides_with: bits, ..self }
    }

    /// Keeps it from meeting the other bodies that have this family, such as the rest of one robot.
    #[must_use]
    pub fn family(self, name: impl Into<String>) -> Self {
        Self { family: Some(name.into()), ..self }
    }

    /// Has it drawn and exported like the body of this name in a [model](crate::Model) that its scene has placed.
    #[must_use]
    pub fn look(self, name: impl Into<String>) -> Self {
        Self { look: Some(name.into()), ..self }
    }

    /// Makes the air resist it.
    #[must_use]
    pub fn drag(self, drag: Drag) -> Self {
        Self { drag: Some(drag), ..self }
    }

    /// Makes it a magnet.
    #[must_use]
    pub fn magnet(self, magnet: Magnet) -> Self {
        Self { magnet: Some(magnet), ..self }
    }

    /// Sets the temperature that it starts at, in °C, in a world with [heat](crate::Scene::heat).
    #[must_use]
    pub fn temperature(self, degrees: f64) -> Self {
        Self { temperature: Some(degrees), ..self }
    }

    /// Gives it data of the host's own, such as a model's name. Frames and snapshots carry it, and the engine ignores it.
    #[must_use]
    pub fn data(self, data: impl Into<Value>) -> Self {
        Self { data: Some(Arc::new(data.into())), ..self }
    }

    /// As JSON, in the form of a scene's body.
    pub fn to_json(&self) -> String {
        super::write::body(self).to_string()
    }

    /// Reads one in the form of a scene's body. Its values are checked when it enters a world.
    pub fn from_json(text: &str) -> Result<Self, crate::Error> {
        let node = super::tree::Node::from_json(text);
        let node = node.map_err(|(message, _)| InputError::new(format!("not valid JSON: {message}")))?;
        Ok(super::read::body(&node, &mut Default::default())?)
    }

    /// What does not change as it moves, and which bodies that are alike can share.
    pub(crate) fn template(&self) -> Self {
        // A fixed body's own mass holds its heat.
        let mass = self.mass.filter(|_| self.kind != BodyKind::Dynamic);
        Self { name: None, mass, temperature: None, ..self.clone() }.placed(Pose::default(), Spatial::ZERO)
    }

    /// `pose` is that of its centre of mass.
    pub(crate) fn placed(self, pose: Pose, velocity: Spatial) -> Self {
        let Pose { position, rotation } = pose.shifted(-self.solid.centre());
        let velocity = if self.solid.is_point() { Spatial::along(velocity.linear) } else { velocity };
        Self { velocity, ..self.at(position).rotation(rotation) }
    }

    /// What errors call it. `index` is its place in its list.
    pub(crate) fn label(&self, index: usize) -> String {
        self.name.as_ref().map_or_else(|| format!("body {}", index + 1), |name| format!("body {name:?}"))
    }

    pub(crate) fn masks(&self) -> Masks {
        Masks { groups: self.groups, collides_with: self.collides_with }
    }

    /// The surfaces of the materials that its parts name.
    pub(crate) fn coats(&self, materials: &Materials) -> Result<Box<[Surface]>, InputError> {
        let find = |name: &String| materials.find(name).map_err(|error| error.in_field("shape.compound.material"));
        self.solid.materials().iter().map(find).collect()
    }

    pub(crate) fn blueprint(&self, rules: &Rules) -> Result<Blueprint, InputError> {
        self.weighed(&rules.materials)?.as_blueprint(rules)
    }

    fn as_blueprint(&self, Rules { scene, materials }: &Rules) -> Result<Blueprint, InputError> {
        let is_dynamic = self.kind == BodyKind::Dynamic;
        if self.name.as_deref() == Some("") {
            return fault("name", "must not be empty");
        }
        self.check_shape(is_dynamic)?;
        if self.is_sensor && self.character.is_some() {
            return fault("sensor", "a character cannot be one");
        }
        if let Some(name) = self.look.as_ref().filter(|name| !scene.looks.contains_key(*name)) {
            return fault(
                "look",
                format!("there is none named {name:?}{}", hint(name, scene.looks.keys().map(String::as_str))),
            );
        }
        self.data.as_deref().map(check_data).transpose()?;
        let surface =
            materials.find(self.material.as_deref().unwrap_or(DEFAULT)).map_err(|error| error.in_field("material"))?;
        check::vector("position", self.position, MAX_DISTANCE)?;
        for (field, value, is_allowed, reason) in [
            (
                "velocity",
                self.velocity.linear,
                self.kind != BodyKind::Fixed,
                "a fixed body does not move; make it kinematic",
            ),
            (
                "angular_velocity",
                self.velocity.angular,
                self.kind != BodyKind::Fixed,
                "a fixed body does not turn; make it kinematic",
            ),
            ("surface_velocity", self.surface_velocity, !is_dynamic, "only a fixed or kinematic body can be a belt"),
        ] {
            check::vector(field, value, MAX_SPEED)?;
            if value != DVec3::ZERO && !is_allowed {
                return fault(field, reason);
            }
        }
        if self.solid.is_point() && is_dynamic && self.mass.is_none() {
            return fault("mass", "is missing, and a point has no volume to work it out from");
        }
        if self.solid.is_point() && self.velocity.angular != DVec3::ZERO {
            return fault("angular_velocity", "a point has no spin");
        }
        let given = self.mass.map(|mass| check::within("mass", mass, &MASS)).transpose()?;
        let mass = is_dynamic
            .then(|| check::within("mass", given.unwrap_or(surface.substance.density * self.solid.volume()), &MASS))
            .transpose()?;
        self.check_mass(mass)?;
        self.check_influences(scene.climate.is_some())?;
        let bulk = Some(surface.substance.density * self.solid.volume()).filter(|bulk| *bulk > 0.0);
        let thermal = scene
            .climate
            .map(|air| (given.or(bulk).unwrap_or(f64::INFINITY), self.temperature.unwrap_or(air.temperature)));
        Ok(Blueprint {
            drag: self.drag,
            magnet: self.magnet,
            thermal,
            solid: self.solid.clone(),
            surface,
            coats: self.coats(materials)?,
            masks: self.masks(),
            inertia: mass.map(|mass| self.inertia_of(mass)),
            locks: self.locks(),
            gravity_scale: self.gravity_scale as f32,
            gait: self.character.map(|character| character.gait(self, mass)).transpose()?,
            belt: self.surface_velocity,
            pose: Pose { position: self.position, rotation: self.rotation.resolve()? }.shifted(self.solid.centre()),
            velocity: self.velocity,
        })
    }

    fn check_influences(&self, has_heat: bool) -> Result<(), InputError> {
        let Drag { linear, quadratic, angular } = self.drag.unwrap_or_default();
        for (field, value) in [("drag.linear", linear), ("drag.quadratic", quadratic), ("drag.angular", angular)] {
            check::within(field, value, &(0.0..=MAX_FORCE))?;
        }
        self.temperature.map(|degrees| check::within("temperature", degrees, &TEMPERATURE)).transpose()?;
        if let Some(Magnet { pull, range, .. }) = self.magnet {
            check::within("magnet.pull", pull, &(0.0..=MAX_FORCE))?;
            if self.is_sensor || !self.solid.radius().is_finite() {
                return fault("magnet", "a plane or a sensor cannot be one");
            }
            if check::within("magnet.range", range, &DYNAMIC_SIZE)? <= self.solid.radius() {
                let radius = self.solid.radius();
                return fault("magnet.range", format!("is measured from the centre, so it must be above {radius:.4}"));
            }
        }
        match () {
            () if self.drag.is_some() && self.kind != BodyKind::Dynamic => {
                fault("drag", "only a dynamic body feels it")
            }
            () if self.temperature.is_some() && !has_heat => fault("temperature", "needs a world with heat = true"),
            () => Ok(()),
        }
    }
}

/// Whether `data` nests no more than `depth` deep.
pub(crate) fn nests_within(data: &Value, depth: usize) -> bool {
    match data {
        Value::Array(items) => depth > 0 && items.iter().all(|item| nests_within(item, depth - 1)),
        Value::Object(entries) => depth > 0 && entries.values().all(|item| nests_within(item, depth - 1)),
        _ => true,
    }
}

fn check_data(data: &Value) -> Result<(), InputError> {
    match () {
        () if !nests_within(data, MAX_DATA_DEPTH) => fault("data", format!("nests more than {MAX_DATA_DEPTH} deep")),
        () if data.to_string().len() > MAX_DATA_BYTES => fault("data", format!("is over {MAX_DATA_BYTES} bytes")),
        () => Ok(()),
    }
}
