//! What the engine accepts. Input past a limit is refused, and a body that moves past one is taken out.

use std::ops::RangeInclusive;

/// Metres from the origin, along any axis.
pub const MAX_DISTANCE: f64 = 1e7;

/// Metres, or radians, a second.
pub const MAX_SPEED: f64 = 1e5;

/// Frames a second.
pub const RATE: RangeInclusive<f64> = 1.0..=10_000.0;

/// Metres a second squared.
pub const MAX_GRAVITY: f64 = 1e5;

/// Times that gravity, for one body.
pub const MAX_GRAVITY_SCALE: f64 = 1e3;

/// Metres, for each dimension of a dynamic body.
pub const DYNAMIC_SIZE: RangeInclusive<f64> = 1e-4..=1e4;

/// Metres, for each dimension of a fixed or kinematic body.
pub const GROUND_SIZE: RangeInclusive<f64> = 1e-4..=1e9;

/// Kilograms.
pub const MASS: RangeInclusive<f64> = 1e-12..=1e18;

/// Any coefficient of friction.
pub const MAX_FRICTION: f64 = 1e3;

/// Facets of a friction pyramid.
pub const MAX_FACETS: u8 = 64;

/// Degrees Celsius.
pub const TEMPERATURE: RangeInclusive<f64> = -273.15..=1e6;

/// Any force, torque or impulse, in SI units.
pub const MAX_FORCE: f64 = 1e24;

/// Seconds of simulated time, for a run or an action.
pub const MAX_SECONDS: f64 = 1e9;

/// Seconds that a [`crate::Crowd`] is generated for. Its list of actions may grow with them.
pub const MAX_CROWD_SECONDS: f64 = 1e4;

/// Bodies in a world at once.
pub const MAX_BODIES: usize = 1_000_000;

/// Links in a world at once.
pub const MAX_LINKS: usize = 2_000_000;

/// Links on one dynamic body.
pub const MAX_LINKS_ON_A_BODY: usize = 128;

/// Bounds of one six-dof link.
pub const MAX_BOUNDS: usize = 8;
/// Degrees from zero, for a limit or a target of a joint that counts whole turns.
pub const MAX_WINDING: f64 = 36_000.0;

/// Points in one [`crate::SoftBody`], and in all those of one scene file.
pub const MAX_SOFT_POINTS: usize = 100_000;

/// Distinct points that a hull is made from.
pub const MAX_HULL_POINTS: usize = 20_000;

/// Those of a hull's points that prove to be its corners.
pub const MAX_HULL_CORNERS: usize = 1024;

/// Parts in a compound.
pub const MAX_PARTS: usize = 256;

/// Vertices in a mesh.
pub const MAX_VERTICES: usize = 1_000_000;

/// Triangles in a mesh or a height field, which has two for each cell.
pub const MAX_TRIANGLES: usize = 1_000_000;

/// Corners of one face in an OBJ file.
pub const MAX_FACE_CORNERS: usize = 1024;

/// Different meshes of a scene's dynamic bodies, and concave ones of its models. A model with no folder has a sixteenth.
pub const MAX_SPLITS: usize = 256;
/// Nodes of a glTF file, or links of a URDF file.
pub const MAX_MODEL_NODES: usize = 100_000;
/// Triangles that are read from or made for all of a scene's models. A file with no folder, such as a server is sent, has a quarter.
pub const MAX_MODEL_TRIANGLES: usize = 4_000_000;
/// Actions that the animations of a scene's models come to.
pub const MAX_MODEL_ACTIONS: usize = 200_000;
/// Bytes in an exported animation.
pub const MAX_ANIMATION_BYTES: usize = 1 << 30;
/// Bytes in an OBJ, STL or URDF file, or in one that a glTF file names.
pub const MAX_MESH_FILE_BYTES: usize = 128 << 20;

/// Bytes in a scene file.
pub const MAX_FILE_BYTES: usize = 256 << 20;

/// Events kept between two readings of a frame.
pub const MAX_EVENTS: usize = 100_000;

/// Commands that may wait for the next frame.
pub const MAX_COMMANDS: usize = 100_000;

/// Commands that may wait for later frames.
pub const MAX_LATER_COMMANDS: usize = 1_000_000;

/// Bodies of like size that commands may put inside one another.
pub const MAX_IN_ONE_PLACE: usize = 100;

/// Hands on one body.
pub const MAX_HANDS: usize = 16;

/// Materials and pairs in a world whose commands define any. Each definition works out all of them again.
pub const MAX_MATERIALS: usize = 256;

/// Bytes of JSON in a body's data.
pub const MAX_DATA_BYTES: usize = 64 << 10;

/// How deep a body's data may nest.
pub const MAX_DATA_DEPTH: usize = 8;

/// Signals and actions that one behaviour may start in a frame.
pub const MAX_BEHAVIOUR_SENDS: usize = 1024;

/// Bytes in a snapshot.
pub const MAX_SNAPSHOT_BYTES: usize = 2 << 30;

/// Bytes of commands and hashes in a log.
pub const MAX_LOG_BYTES: usize = 256 << 20;

/// Frames that a world keeps to be rewound to.
pub const MAX_KEPT_FRAMES: u64 = 3600;

/// Bytes of bodies' earlier states in those. Past that it keeps fewer.
pub const MAX_KEPT_BYTES: usize = 256 << 20;

/// Pairs of neighbours in a world of `bodies`. Past that, the newest bodies that do not fit are taken out.
pub const fn max_pairs(bodies: usize) -> usize {
    20_000 + 40 * bodies
}
