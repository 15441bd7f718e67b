//! The JSON forms of a frame's parts, as the command prints them and the server sends them.

use std::collections::BTreeMap;

use glam::DVec3;
use serde::Serialize;

use crate::scene::look::{Place, Pool};
use crate::{BodyState, Contact, ContactState, Event, Freedom, LinkState, Scene};

/// A state hash, as 16 hex digits.
pub fn hash(hash: u64) -> String {
    format!("{hash:016x}")
}

/// How a body stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Motion {
    position: DVec3,
    rotation: [f64; 4],
    velocity: DVec3,
    angular_velocity: DVec3,
    resting: bool,
    frozen: bool,
    heat: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    grounded: Option<bool>,
}

impl Motion {
    /// That of `body`.
    pub fn of(body: &BodyState) -> Self {
        Self {
            position: body.position(),
            rotation: body.rotation().to_array(),
            velocity: body.velocity(),
            angular_velocity: body.angular_velocity(),
            resting: body.is_resting(),
            frozen: body.is_frozen(),
            heat: body.friction_heat(),
            temperature: body.temperature(),
            grounded: body.character().map(|_| body.is_grounded()),
        }
    }
}

/// A contact and its loads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ContactRow<'a> {
    /// See [`Contact::bodies`].
    pub bodies: [&'a str; 2],
    /// See [`Contact::normal_load`].
    pub normal_load: f64,
    /// See [`Contact::friction`].
    pub friction: f64,
    /// See [`Contact::state`].
    pub state: ContactState,
    /// See [`Contact::point`].
    pub point: DVec3,
    /// See [`Contact::normal`].
    pub normal: DVec3,
    /// See [`Contact::slip`].
    pub slip: f64,
}

impl<'a> ContactRow<'a> {
    /// That of `contact`.
    pub fn of(contact: Contact<'a>) -> Self {
        let (normal_load, friction) = (contact.normal_load(), contact.friction());
        let (point, normal, slip) = (contact.point(), contact.normal(), contact.slip());
        Self { bodies: contact.bodies(), normal_load, friction, state: contact.state(), point, normal, slip }
    }
}

/// How a link stands.
#[derive(Clone, Debug, Serialize)]
pub struct LinkRow<'a> {
    name: &'a str,
    kind: &'static str,
    bodies: Vec<&'a str>,
    force: DVec3,
    torque: DVec3,
    extent: f64,
    speed: f64,
    /// The extent and the speed of each, by name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    freedoms: BTreeMap<&'static str, (f64, f64)>,
}

impl<'a> LinkRow<'a> {
    /// That of `link`.
    pub fn of(link: LinkState<'a>) -> Self {
        let bodies = [link.bodies().0].into_iter().chain(link.bodies().1).collect();
        let (name, kind) = (link.name(), link.kind().as_str());
        let freedoms = Freedom::ALL.into_iter().filter_map(|one| Some((one.as_str(), link.freedom(one)?))).collect();
        Self {
            name,
            kind,
            bodies,
            force: link.force(),
            torque: link.torque(),
            extent: link.extent(),
            speed: link.speed(),
            freedoms,
        }
    }
}

/// An event.
#[derive(Clone, Debug, Serialize)]
pub struct EventRow<'a> {
    frame: u64,
    time: f64,
    kind: &'static str,
    bodies: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    impulse: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<SoundRow>,
}

#[derive(Clone, Debug, Serialize)]
struct SoundRow {
    kind: &'static str,
    loudness: f64,
    pitch: f64,
    position: DVec3,
}

impl<'a> EventRow<'a> {
    /// That of `event`.
    pub fn of(event: &'a Event) -> Self {
        let bodies = [event.body()].into_iter().chain(event.other()).filter(|name| !name.is_empty()).collect();
        let sound = event.sound().map(|sound| SoundRow {
            kind: sound.kind().as_str(),
            loudness: sound.loudness(),
            pitch: sound.pitch(),
            position: sound.position(),
        });
        let (frame, time, kind) = (event.frame(), event.time(), event.kind().as_str());
        Self { frame, time, kind, bodies, detail: event.detail(), impulse: event.impulse(), sound }
    }
}

/// How the bodies of a scene's models are drawn, in their base colours.
#[derive(Debug, Serialize)]
pub struct Looks {
    looks: BTreeMap<String, Vec<FigureRow>>,
    skins: Vec<SkinRow>,
}

#[derive(Debug, Serialize)]
struct FigureRow {
    skins: Vec<usize>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Debug, Serialize)]
struct SkinRow {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    /// Linear, with its opacity.
    colour: Option<[f64; 4]>,
}

impl Looks {
    /// Those of `scene`, which may be a world's [rules](crate::Coordinator::rules).
    pub fn of(scene: &Scene) -> Self {
        let (mut pool, mut looks) = (Pool::default(), BTreeMap::new());
        for (name, look) in scene.looks.iter() {
            let figures = look.0.iter().map(|figure| FigureRow {
                skins: figure.skins.iter().map(|skin| pool.place(skin)).collect(),
                place: figure.place,
            });
            looks.insert(name.clone(), figures.collect());
        }
        let skins = pool.items.iter().map(|skin| SkinRow {
            vertices: skin.positions().to_vec(),
            triangles: skin.triangles.clone(),
            colour: skin.paint.as_ref().map(|paint| paint.base_colour()),
        });
        Self { looks, skins: skins.collect() }
    }
}
