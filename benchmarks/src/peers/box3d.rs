//! A scene in Box3D. This is the safe wrapper around its C interface, and holds all of the crate's `unsafe`.
//!
//! The calls are sound because of these invariants:
//!
//! 1. Box3D keeps its worlds in a global table with no lock. A `World` holds `TABLE` for as long as it lives, and the
//!    guard also keeps it on one thread.
//! 2. `World::id` names a live world from `new` until `drop`. No body is ever destroyed, and no id leaves this file.
//! 3. Box3D copies every definition and shape during the call that is given it, so those need only outlive the call.
//! 4. Its assertions are compiled out. A `Description` comes from a scene that Stiction has checked, so its numbers
//!    are finite and its sizes positive.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard};

use boxddd_sys::ffi::*;
use stiction_benchmarks::Result;

use super::description::Substance;
use super::{Body, Description, Kind, Peer, Shape, single, state};
use crate::engine::State;

/// The number that Box3D's header calls usual, and Rapier's default too.
const SUBSTEPS: i32 = 4;

static TABLE: Mutex<()> = Mutex::new(());

pub struct World {
    id: b3WorldId,
    bodies: Vec<b3BodyId>,
    _table: MutexGuard<'static, ()>,
}

impl World {
    pub fn new(scene: &Description, threads: usize) -> Result<Self> {
        let table = TABLE.try_lock().map_err(|_| "only one Box3D world can run at a time")?;
        // SAFETY: invariants 1, 3 and 4. The table is empty, so there is room. The callback has no state.
        let id = unsafe {
            let mut definition = b3DefaultWorldDef();
            definition.gravity = vector(single(scene.world.gravity));
            definition.enableSleep = scene.world.rest;
            definition.frictionCallback = Some(smaller_friction);
            definition.workerCount = threads as u32;
            b3CreateWorld(&definition)
        };
        let mut world = Self { id, bodies: Vec::new(), _table: table };
        for body in &scene.bodies {
            world.add(body, scene.substance(body)?);
        }
        Ok(world)
    }

    fn add(&mut self, body: &Body, substance: Substance) {
        // SAFETY: these two only return values.
        let (mut motion, mut surface) = unsafe { (b3DefaultBodyDef(), b3DefaultShapeDef()) };
        motion.type_ = match body.kind {
            Kind::Dynamic => b3BodyType_b3_dynamicBody,
            Kind::Fixed => b3BodyType_b3_staticBody,
            Kind::Kinematic => b3BodyType_b3_kinematicBody,
        };
        let [x, y, z, s] = single(body.rotation().to_array());
        motion.rotation = b3Quat { v: vector([x, y, z]), s };
        motion.position = vector(single(body.position));
        motion.linearVelocity = vector(single(body.velocity));
        motion.angularVelocity = vector(single(body.angular_velocity));
        motion.allowFastRotation = matches!(body.shape, Shape::Sphere(_));
        surface.density = substance.density;
        surface.baseMaterial.friction = substance.friction;
        // SAFETY: invariants 2 to 4. A box hull starts with its header, whose offsets reach into the rest, so the
        // pointer is made from the whole.
        unsafe {
            let id = b3CreateBody(self.id, &motion);
            match body.shape {
                Shape::Box(edges) => {
                    let [x, y, z] = single(edges.map(|edge| edge / 2.0));
                    let hull = b3MakeBoxHull(x, y, z);
                    b3CreateHullShape(id, &surface, std::ptr::from_ref(&hull).cast())
                }
                Shape::Sphere(radius) => {
                    b3CreateSphereShape(id, &surface, &b3Sphere { center: vector([0.0; 3]), radius: radius as f32 })
                }
            };
            self.bodies.push(id);
        }
    }
}

impl Peer for World {
    fn step(&mut self, seconds: f32, forces: &[(usize, [f32; 3])]) {
        // SAFETY: invariants 1 and 2. Box3D's workers have left the world when the step returns.
        unsafe {
            for &(body, force) in forces {
                b3Body_ApplyForceToCenter(self.bodies[body], vector(force), true);
            }
            b3World_Step(self.id, seconds, SUBSTEPS);
        }
    }

    fn state(&self, body: usize) -> State {
        let (id, array) = (self.bodies[body], |vector: b3Vec3| [vector.x, vector.y, vector.z]);
        // SAFETY: invariant 2.
        unsafe {
            let rotation = b3Body_GetRotation(id);
            state(
                array(b3Body_GetPosition(id)),
                [rotation.v.x, rotation.v.y, rotation.v.z, rotation.s],
                array(b3Body_GetLinearVelocity(id)),
                array(b3Body_GetAngularVelocity(id)),
            )
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // SAFETY: invariants 1 and 2. The guard is a field, so it is released after this.
        unsafe { b3DestroyWorld(self.id) }
    }
}

extern "C" fn smaller_friction(first: f32, _: u64, second: f32, _: u64) -> f32 {
    first.min(second)
}

fn vector([x, y, z]: [f32; 3]) -> b3Vec3 {
    b3Vec3 { x, y, z }
}
