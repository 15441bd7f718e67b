//! A run as a glTF animation.

mod channel;
mod glb;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::DVec3;
use serde_json::{Value, json};

use crate::error::{Error, InputError};
use crate::limits::MAX_ANIMATION_BYTES;
use crate::scene::look::{Figure, Looks, Paint, Place, Skin};
use crate::scene::shape::tessellate;
use crate::{BodyKind, BodyState, Frame, Scene, Shape};
use channel::Channel;
use glb::Glb;

/// Metres that a plane reaches beyond the furthest that any body goes.
const BEYOND: f64 = 10.0;

/// How many of the last shapes are looked through for one that is the same.
const RECENT: usize = 64;

/// The bodies of a world and their motion, gathered frame by frame for Blender, three.js or any reader of glTF. It needs the feature `gltf`.
///
/// ```
/// use stiction::{Animation, Body, Coordinator, Scene};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), stiction::Error> {
/// let scene = Scene::new().with(Body::ground()).with(Body::sphere(0.1).at([0.0, 1.0, 0.0]));
/// let (mut animation, world) = (Animation::new(&scene), Coordinator::start(scene)?);
/// animation.record(&world.frame().await?)?;
/// for _ in 0..60 {
///     animation.record(&world.step(1).await?)?;
/// }
/// assert!(animation.to_glb()?.starts_with(b"glTF"));
/// # Ok(())
/// # }
/// ```
pub struct Animation {
    looks: Arc<Looks>,
    /// By their numbers.
    actors: BTreeMap<u32, Actor>,
    /// The times of the first frame and of the last.
    span: Option<[f64; 2]>,
    key_bytes: usize,
    reach: f64,
}

struct Actor {
    first: BodyState,
    positions: Channel<3>,
    rotations: Channel<4>,
    /// The seconds at which it is first there, and first gone.
    came: f32,
    went: Option<f32>,
    last_seen: f32,
}

fn too_large() -> Error {
    InputError::new(format!("the animation is over the limit of {} MiB", MAX_ANIMATION_BYTES >> 20)).into()
}

impl Animation {
    /// For a world of this `scene`, or with these [rules](crate::Coordinator::rules).
    pub fn new(scene: &Scene) -> Self {
        Self { looks: scene.looks.clone(), actors: BTreeMap::new(), span: None, key_bytes: 0, reach: 0.0 }
    }

    /// Takes in the next frame. The animation starts with the first that it is given, and one that is no later than the last is ignored.
    pub fn record(&mut self, frame: &Frame) -> Result<(), Error> {
        let [start, last] = self.span.unwrap_or([frame.time(), f64::NEG_INFINITY]);
        let (time, before) = ((frame.time() - start) as f32, (last - start) as f32);
        if time <= before {
            return Ok(());
        }
        if self.key_bytes > MAX_ANIMATION_BYTES / 2 {
            return Err(too_large());
        }
        self.span = Some([start, frame.time()]);
        for body in frame.bodies() {
            let (position, rotation) = (body.position().as_vec3(), body.rotation().as_quat().normalize());
            let actor = self.actors.entry(body.number()).or_insert_with(|| Actor {
                first: body.clone(),
                positions: Channel::new(time, position.to_array()),
                rotations: Channel::new(time, rotation.to_array()),
                came: time,
                went: None,
                last_seen: time,
            });
            // A reader takes the shorter way between two keys only if their signs agree.
            let rotation =
                if rotation.dot(glam::Quat::from_array(actor.rotations.last())) < 0.0 { -rotation } else { rotation };
            self.key_bytes += actor.positions.add(before, time, position.to_array())
                + actor.rotations.add(before, time, rotation.to_array());
            (actor.last_seen, self.reach) = (time, self.reach.max(body.position().with_y(0.0).length()));
        }
        self.actors
            .values_mut()
            .filter(|actor| actor.last_seen < time)
            .for_each(|actor| _ = actor.went.get_or_insert(time));
        Ok(())
    }

    /// The bytes of a `.glb` file, with a named node for each body. One that is not there has a scale of zero.
    pub fn to_glb(&self) -> Result<Vec<u8>, Error> {
        let (mut glb, mut stand_ins, mut roots) = (Glb::default(), StandIns::default(), Vec::new());
        for actor in self.actors.values() {
            let body = &actor.first;
            let figures = match body.look().and_then(|name| self.looks.get(name)) {
                Some(look) => look.0.clone(),
                None => stand_ins.figure(body, self.reach.min(1e4) + BEYOND).into_iter().collect(),
            };
            let mut node = json!({ "name": body.name(), "translation": actor.positions.first(), "rotation": actor.rotations.first() });
            match &figures[..] {
                [] => {}
                [only] if only.place == Place::ORIGIN => node["mesh"] = glb.mesh(&only.skins).into(),
                _ => {
                    node["children"] = (1..)
                        .zip(&figures)
                        .map(|(count, figure)| glb.figure(figure, &format!("{}/{count}", body.name())))
                        .collect()
                }
            }
            if actor.came > 0.0 {
                node["scale"] = json!([0, 0, 0]);
            }
            let index = glb.push("nodes", node);
            glb.channel(index, "translation", "LINEAR", &actor.positions);
            glb.channel(index, "rotation", "LINEAR", &actor.rotations);
            glb.channel(index, "scale", "STEP", &Channel::of_presence(actor.came, actor.went));
            roots.push(Value::from(index));
            if glb.len() > MAX_ANIMATION_BYTES {
                return Err(too_large());
            }
        }
        glb.finish(roots)
    }
}

/// What is drawn for the bodies that have no look.
#[derive(Default)]
struct StandIns {
    paints: HashMap<String, Arc<Paint>>,
    recent: Vec<(Shape, String, Option<Arc<Skin>>)>,
}

impl StandIns {
    fn figure(&mut self, body: &BodyState, horizon: f64) -> Option<Figure> {
        let (name, colour) = match body.kind() {
            _ if body.is_sensor() => ("sensor".to_owned(), [0.2, 0.7, 0.4, 0.2]),
            BodyKind::Dynamic => (body.material().to_owned(), [0.75, 0.42, 0.15, 1.0]),
            _ => (format!("{} ground", body.material()), [0.35, 0.37, 0.4, 1.0]),
        };
        let shape =
            Some(body.shape()).filter(|shape| *shape != Shape::Point).unwrap_or(Shape::Cuboid(DVec3::splat(0.02)));
        let known = self.recent.iter().rev().take(RECENT).find(|known| (&known.0, &known.1) == (&shape, &name));
        let skin = known.map(|known| known.2.clone()).unwrap_or_else(|| {
            let paint = self.paints.entry(name.clone()).or_insert_with(|| Arc::new(Paint::plain(&name, colour)));
            let skin = Skin::of(&tessellate::shape(&shape, horizon), Some(paint.clone())).map(Arc::new);
            self.recent.push((shape, name, skin.clone()));
            skin
        });
        Some(Figure { skins: vec![skin?], place: Place::ORIGIN })
    }
}
