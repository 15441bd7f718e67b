//! A world that tests drive without `await`, and the scenes and checks that they share.

use stiction::{
    Action, Body, BodyHandle, BodyState, Command, Coordinator, DQuat, DVec3, Error, EventKind, Frame, Material, Scene,
    SceneFile, Snapshot,
};
use tokio::runtime::{Builder, Runtime};

pub const GRAVITY: f64 = 9.81;

/// The default length of a frame, in seconds.
pub const FRAME: f64 = 1.0 / 60.0;

/// The friction of the `default` material.
pub const STATIC: f64 = 0.6;
pub const KINETIC: f64 = 0.5;

/// The mass of [`block`], and its weight.
pub const MASS: f64 = 2.0;
pub const WEIGHT: f64 = MASS * GRAVITY;

pub struct World {
    pub coordinator: Coordinator,
    pub runtime: Runtime,
    rate: f64,
}

impl World {
    pub fn new(scene: Scene) -> Self {
        Self::on_threads(scene, 1)
    }

    pub fn on_threads(scene: Scene, threads: usize) -> Self {
        Self::made(threads, || Coordinator::start(scene))
    }

    /// Through its bytes.
    pub fn restored(snapshot: &Snapshot, threads: usize) -> Self {
        Self::made(threads, || Coordinator::restore(&Snapshot::from_bytes(snapshot.as_bytes())?))
    }

    pub fn snapshot(&self) -> Snapshot {
        self.wait(self.coordinator.snapshot())
    }

    fn made(threads: usize, make: impl FnOnce() -> Result<Coordinator, Error>) -> Self {
        let runtime = match threads {
            1 => Builder::new_current_thread().build(),
            _ => Builder::new_multi_thread().worker_threads(threads).build(),
        };
        let runtime = runtime.unwrap();
        let coordinator = runtime.block_on(async { make() }).unwrap();
        Self { rate: coordinator.status().rate, coordinator, runtime }
    }

    pub fn step(&self, frames: u64) -> Frame {
        self.runtime.block_on(self.coordinator.step(frames)).unwrap()
    }

    pub fn run(&self, seconds: f64) -> Frame {
        self.step((seconds * self.rate).round() as u64)
    }

    /// Every frame of the next `seconds`.
    pub fn watch(&self, seconds: f64) -> impl Iterator<Item = Frame> {
        (0..(seconds * self.rate).round() as u64).map(|_| self.step(1))
    }

    pub fn act(&self, name: &str, action: Action) {
        self.runtime.block_on(async { self.coordinator.body(name).await?.apply(action).await }).unwrap();
    }

    pub fn wait<Value>(&self, call: impl Future<Output = Result<Value, Error>>) -> Value {
        self.runtime.block_on(call).unwrap()
    }

    pub fn body(&self, name: &str) -> BodyHandle {
        self.wait(self.coordinator.body(name))
    }

    pub fn send(&self, command: Command) {
        self.wait(self.coordinator.send([command]));
    }

    pub fn add(&self, body: Body) {
        self.runtime.block_on(self.coordinator.add(body)).unwrap();
    }
}

pub fn run(scene: Scene, seconds: f64) -> Frame {
    World::new(scene).run(seconds)
}

/// Look-ups that fail the test if there is nothing to find.
pub trait Read {
    fn get(&self, name: &str) -> &BodyState;
    fn load(&self, first: &str, second: &str) -> f64;
    /// The times of the events of this kind that name the body.
    fn times(&self, kind: EventKind, name: &str) -> Vec<f64>;
}

impl Read for Frame {
    #[track_caller]
    fn get(&self, name: &str) -> &BodyState {
        self.body(name).unwrap()
    }

    #[track_caller]
    fn load(&self, first: &str, second: &str) -> f64 {
        self.contact(first, second).expect("they should touch").normal_load()
    }

    fn times(&self, kind: EventKind, name: &str) -> Vec<f64> {
        let named = self.events().iter().filter(|event| event.body() == name || event.other() == Some(name));
        named.filter(|event| event.kind() == kind).map(|event| event.time()).collect()
    }
}

pub fn ground() -> Scene {
    Scene::new().with(Body::ground())
}

pub fn space() -> Scene {
    Scene::new().gravity(DVec3::ZERO)
}

/// Makes `material` that of every body that names none.
pub fn made_of(scene: Scene, material: Material) -> Scene {
    scene.material("default", material)
}

/// On the ground at the origin, and too flat to tip.
pub fn block() -> Body {
    Body::cuboid([1.0, 0.2, 1.0]).name("block").mass(MASS).at([0.0, 0.1, 0.0])
}

/// Of 1 kg and radius 0.5 m, on the ground at the origin.
pub fn ball() -> Body {
    Body::sphere(0.5).name("ball").mass(1.0).at([0.0, 0.5, 0.0])
}

/// Adds `count` slabs of 1 kg and height 0.5 m at `x`, from `{name}-0` on the ground upwards.
pub fn with_stack(scene: Scene, name: &str, count: u32, x: f64) -> Scene {
    (0..count).fold(scene, |scene, level| {
        let position = [x, 0.25 + 0.5 * f64::from(level), 0.0];
        scene.with(Body::cuboid([1.0, 0.5, 1.0]).name(format!("{name}-{level}")).mass(1.0).at(position))
    })
}

/// Ground through the origin that rises along x.
pub struct Slope {
    pub angle: f64,
    pub rotation: DQuat,
    pub uphill: DVec3,
    pub normal: DVec3,
}

impl Slope {
    pub fn new(angle: f64) -> Self {
        let rotation = DQuat::from_rotation_z(angle);
        Self { angle, rotation, uphill: rotation * DVec3::X, normal: rotation * DVec3::Y }
    }

    pub fn scene(&self) -> Scene {
        Scene::new().with(Body::ground().rotation(self.rotation))
    }

    pub fn block(&self) -> Body {
        block().rotation(self.rotation).at(self.normal * 0.1)
    }
}

/// The distance in which friction stops a sliding body: v² / 2μg.
pub fn stopping_distance(speed: f64, friction: f64) -> f64 {
    speed * speed / (2.0 * friction * GRAVITY)
}

/// The mean time from one downward crossing of zero to the next, for a value in each frame.
pub fn period(values: &[f64], frame: f64) -> f64 {
    let crossing = |(index, pair): (usize, &[f64])| {
        (pair[0] > 0.0 && pair[1] <= 0.0).then(|| (index as f64 + pair[0] / (pair[0] - pair[1])) * frame)
    };
    let times: Vec<f64> = values.windows(2).enumerate().filter_map(crossing).collect();
    assert!(times.len() > 2, "it should swing");
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f64
}

pub fn built_in(name: &str) -> Scene {
    stiction::SceneFile::built_in(name).unwrap().scene().unwrap()
}

/// The error that a scene in TOML gets.
pub fn refusal(text: &str) -> String {
    stiction::SceneFile::parse("scene", text)
        .and_then(|file| file.scene())
        .expect_err("it should be refused")
        .to_string()
}

pub fn momentum(frame: &Frame) -> DVec3 {
    frame.bodies().map(|body| body.velocity() * body.mass().unwrap_or(0.0)).sum()
}

pub trait Distance: Copy + std::fmt::Debug {
    fn distance_to(self, other: Self) -> f64;
}

impl Distance for f64 {
    fn distance_to(self, other: Self) -> f64 {
        (self - other).abs()
    }
}

impl Distance for DVec3 {
    fn distance_to(self, other: Self) -> f64 {
        self.distance(other)
    }
}

/// Asserts that a number or vector is within an absolute tolerance of another. A description of the case may follow.
macro_rules! assert_near {
    ($actual:expr, $expected:expr, $tolerance:expr $(, $($case:tt)+)?) => {{
        let (actual, expected, tolerance) = ($actual, $expected, $tolerance);
        assert!(
            $crate::fixture::Distance::distance_to(actual, expected) <= tolerance,
            "{} is {actual:?}, not {expected:?} ± {tolerance:e} {}",
            stringify!($actual),
            String::new() $(+ &format!($($case)+))?
        );
    }};
}
pub(crate) use assert_near;

/// About its own axes, for each kilogram.
pub fn cylinder_moments(radius: f64, length: f64) -> DVec3 {
    DVec3::splat((3.0 * radius * radius + length * length) / 12.0).with_y(radius * radius / 2.0)
}

pub fn box_moments(size: DVec3) -> DVec3 {
    (size.length_squared() - size * size) / 12.0
}

/// For each kilogram.
pub fn specific_energy(body: &stiction::BodyState, moments: DVec3) -> f64 {
    let spin = body.rotation().conjugate() * body.angular_velocity();
    GRAVITY * body.position().y + (body.velocity().length_squared() + spin.dot(moments * spin)) / 2.0
}

pub fn scene_of(text: &str) -> Scene {
    SceneFile::from_bytes("test.toml".to_owned(), text.as_bytes().to_vec()).unwrap().scene().unwrap()
}

/// A world that is restored after `seconds` goes on as the one that was saved.
pub fn assert_resumes(scene: Scene, seconds: f64) {
    let world = World::new(scene);
    world.run(seconds);
    let restored = World::restored(&world.snapshot(), 2);
    let [own, other] = [world, restored].map(|world| world.run(1.0));
    assert_eq!(own.bodies().len(), other.bodies().len());
    assert!(own.bodies().all(|body| body.position() == other.get(body.name()).position()));
}
