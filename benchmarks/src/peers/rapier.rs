//! A scene in Rapier.

use std::sync::Arc;

use rapier3d::prelude::*;
use rapier3d::rayon::ThreadPool;
use stiction_benchmarks::Result;

use super::{Description, Kind, Peer, Shape, single, state};
use crate::engine::State;

pub struct World {
    world: PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
    /// Rapier keeps a force until it is told otherwise, so only changes are passed on.
    forces: Vec<(usize, [f32; 3])>,
}

impl World {
    pub fn new(scene: &Description, threads: usize) -> Result<Self> {
        let mut world = PhysicsWorld::new();
        world.configure_thread_pool(threads)?;
        world.gravity = single(scene.world.gravity).into();
        let mut bodies = Vec::new();
        for body in &scene.bodies {
            let kind = match body.kind {
                Kind::Dynamic => RigidBodyType::Dynamic,
                Kind::Fixed => RigidBodyType::Fixed,
                Kind::Kinematic => RigidBodyType::KinematicVelocityBased,
            };
            let rotation = Rotation::from_array(single(body.rotation().to_array()));
            let motion = RigidBodyBuilder::new(kind)
                .pose(Pose::from_parts(single(body.position).into(), rotation))
                .linvel(single(body.velocity).into())
                .angvel(single(body.angular_velocity).into())
                .allow_fast_rotation(matches!(body.shape, Shape::Sphere(_)))
                .can_sleep(scene.world.rest);
            let shape = match body.shape {
                Shape::Box(edges) => {
                    let [x, y, z] = single(edges.map(|edge| edge / 2.0));
                    ColliderBuilder::cuboid(x, y, z)
                }
                Shape::Sphere(radius) => ColliderBuilder::ball(radius as f32),
            };
            let substance = scene.substance(body)?;
            let collider = shape
                .density(substance.density)
                .friction(substance.friction)
                .friction_combine_rule(CoefficientCombineRule::Min);
            bodies.push(world.insert(motion, collider).0);
        }
        Ok(Self { world, bodies, forces: Vec::new() })
    }

    pub fn thread_pool(&self) -> Result<Arc<ThreadPool>> {
        Ok(self.world.thread_pool().ok_or("Rapier has no thread pool")?)
    }
}

impl Peer for World {
    fn step(&mut self, seconds: f32, forces: &[(usize, [f32; 3])]) {
        if self.forces != forces {
            for (body, _) in std::mem::replace(&mut self.forces, forces.to_vec()) {
                self.world.bodies[self.bodies[body]].reset_forces(true);
            }
            for &(body, force) in forces {
                self.world.bodies[self.bodies[body]].add_force(force.into(), true);
            }
        }
        for &(body, _) in forces {
            if self.world.bodies[self.bodies[body]].is_sleeping() {
                self.world.wake_up(self.bodies[body], true);
            }
        }
        self.world.integration_parameters.dt = seconds;
        self.world.step();
    }

    fn state(&self, body: usize) -> State {
        let body = &self.world.bodies[self.bodies[body]];
        state(body.translation().into(), body.rotation().to_array(), body.linvel().into(), body.angvel().into())
    }
}
