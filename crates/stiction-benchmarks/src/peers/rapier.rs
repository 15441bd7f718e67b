//! A scene in Rapier.

use std::sync::Arc;

use rapier3d::prelude::*;
use rapier3d::rayon::ThreadPool;
use stiction::DVec3;
use stiction_benchmarks::Result;

use super::{Description, Frame, Kind, Link, LinkKind, Peer, Shape, single, state};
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
        let (mut bodies, mut last_shape) = (Vec::new(), None);
        for body in &scene.bodies {
            let kind = match body.kind {
                Kind::Dynamic => RigidBodyType::Dynamic,
                Kind::Fixed => RigidBodyType::Fixed,
                Kind::Kinematic => RigidBodyType::KinematicVelocityBased,
            };
            let motion = RigidBodyBuilder::new(kind)
                .pose(pose(body.frame()))
                .linvel(single(body.velocity).into())
                .angvel(single(body.angular_velocity).into())
                .allow_fast_rotation(body.shape.is_round())
                .can_sleep(scene.world.rest);
            let (handle, substance) = (world.insert_body(motion), scene.substance(body)?);
            let [groups, others] = [body.groups(), body.collides_with()].map(Group::from_bits_retain);
            for (frame, part) in body.shape.parts() {
                // Bodies that are alike share one shape, as they do in the other engines.
                let shared = last_shape.take().filter(|(last, _)| *last == part);
                let (_, shape) =
                    last_shape.insert(shared.map_or_else(|| geometry(part).map(|shape| (part, shape)), Ok)?);
                let collider = ColliderBuilder::new(shape.clone())
                    .position(pose(frame))
                    .collision_groups(InteractionGroups::new(groups, others, InteractionTestMode::And))
                    .density(substance.density)
                    .friction(substance.friction)
                    .friction_combine_rule(CoefficientCombineRule::Min);
                world.insert_collider(collider, Some(handle));
            }
            bodies.push(handle);
        }
        let mut anchor = None;
        for joint in scene.joints() {
            let [(first, first_frame), (second, second_frame)] = joint.ends(DVec3::X).map(|(body, frame)| {
                let anchor = || *anchor.get_or_insert_with(|| world.insert_body(RigidBodyBuilder::fixed()));
                (body.map_or_else(anchor, |body| bodies[body]), pose(frame))
            });
            let constraint = constraint(joint.link).local_frame1(first_frame).local_frame2(second_frame);
            world.insert_impulse_joint(first, second, constraint);
        }
        Ok(Self { world, bodies, forces: Vec::new() })
    }

    pub fn thread_pool(&self) -> Result<Arc<ThreadPool>> {
        Ok(self.world.thread_pool().ok_or("Rapier has no thread pool")?)
    }
}

fn pose(frame: Frame) -> Pose {
    Pose::from_parts(single(frame.position.to_array()).into(), Rotation::from_array(single(frame.rotation.to_array())))
}

fn geometry(shape: &Shape) -> Result<SharedShape> {
    let points = |points: &[[f64; 3]]| points.iter().map(|point| single(*point).into()).collect::<Vec<Vector>>();
    Ok(match *shape {
        Shape::Box(edges) => {
            let [x, y, z] = single(edges.map(|edge| edge / 2.0));
            SharedShape::cuboid(x, y, z)
        }
        Shape::Sphere(radius) => SharedShape::ball(radius as f32),
        Shape::Capsule { radius, height } => SharedShape::capsule_y(height as f32 / 2.0, radius as f32),
        Shape::Cylinder { radius, height } => SharedShape::cylinder(height as f32 / 2.0, radius as f32),
        Shape::Hull(ref corners) => SharedShape::convex_hull(&points(corners)).ok_or("Rapier refuses a hull")?,
        // Without the flag, bodies catch on the edges between triangles.
        Shape::Mesh { ref vertices, ref triangles } => {
            SharedShape::trimesh_with_flags(points(vertices), triangles.clone(), TriMeshFlags::FIX_INTERNAL_EDGES)?
        }
        Shape::Compound(_) => return Err("a part cannot be a compound".into()),
    })
}

/// For frames whose x is the link's axis.
fn constraint(link: &Link) -> GenericJointBuilder {
    /// So high that a motor's strength is its only limit.
    const MOTOR_GAIN: f32 = 1e6;
    let (mut joint, free) = match link.kind {
        LinkKind::Hinge => (GenericJointBuilder::new(JointAxesMask::LOCKED_REVOLUTE_AXES), JointAxis::AngX),
        LinkKind::Ball => (GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES), JointAxis::AngY),
    };
    if let Some(limits) = link.limits() {
        joint = joint.limits(free, limits);
        if link.kind == LinkKind::Ball {
            // A limit on one of two coupled axes is a cone.
            joint = joint.coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z);
        }
    }
    if let Some(motor) = link.motor {
        joint = joint.motor_velocity(free, motor.speed, MOTOR_GAIN).motor_max_force(free, motor.strength);
    }
    joint.contacts_enabled(false)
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
