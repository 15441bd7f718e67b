//! A scene in Box3D. This is the safe wrapper around its C interface, and holds all of the crate's `unsafe`.
//!
//! The calls are sound because of these invariants:
//!
//! 1. Box3D keeps its worlds in a global table with no lock. A `World` holds `TABLE` for as long as it lives, and the
//!    guard also keeps it on one thread.
//! 2. `World::id` names a live world from `new` until `drop`. No body is ever destroyed, and no id leaves this file.
//! 3. Box3D copies every definition and shape during the call that is given it, so those need only outlive the call.
//!    The exception is a mesh, which `World::meshes` keeps until the world has been destroyed.
//! 4. Its assertions are compiled out. A `Description` comes from a scene that Stiction has checked, so its numbers
//!    are finite, its sizes positive and its meshes' indices in range.
#![allow(unsafe_code)]

use std::sync::{Mutex, MutexGuard};

use boxddd_sys::ffi::*;
use stiction::DVec3;
use stiction_benchmarks::Result;

use super::description::Substance;
use super::{Body, Description, Frame, Joint, Kind, LinkKind, Peer, Shape, single, state};
use crate::engine::State;

/// The number that Box3D's header calls usual, and Rapier's default too.
const SUBSTEPS: i32 = 4;

/// Box3D has no cylinders. A prism of this many sides is within 0.5% of the radius, and is the most that it makes.
const CYLINDER_SIDES: i32 = 32;

/// Box3D would simplify a hull with more corners than it is told to keep, and its own limit is not far above this.
const MOST_HULL_CORNERS: usize = 40;

static TABLE: Mutex<()> = Mutex::new(());

pub struct World {
    id: b3WorldId,
    bodies: Vec<b3BodyId>,
    meshes: Vec<*mut b3MeshData>,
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
        let mut world = Self { id, bodies: Vec::new(), meshes: Vec::new(), _table: table };
        for body in &scene.bodies {
            world.add(body, scene.substance(body)?)?;
        }
        let mut anchor = None;
        scene.joints().for_each(|joint| world.add_joint(&joint, &mut anchor));
        Ok(world)
    }

    fn add(&mut self, body: &Body, substance: Substance) -> Result<()> {
        // SAFETY: these two only return values.
        let (mut motion, mut surface) = unsafe { (b3DefaultBodyDef(), b3DefaultShapeDef()) };
        motion.type_ = match body.kind {
            Kind::Dynamic => b3BodyType_b3_dynamicBody,
            Kind::Fixed => b3BodyType_b3_staticBody,
            Kind::Kinematic => b3BodyType_b3_kinematicBody,
        };
        b3Transform { p: motion.position, q: motion.rotation } = transform(body.frame());
        motion.linearVelocity = vector(single(body.velocity));
        motion.angularVelocity = vector(single(body.angular_velocity));
        motion.allowFastRotation = body.shape.is_round();
        surface.density = substance.density;
        surface.baseMaterial.friction = substance.friction;
        (surface.filter.categoryBits, surface.filter.maskBits) = (body.groups().into(), body.collides_with().into());
        // SAFETY: invariants 2 to 4.
        let id = unsafe { b3CreateBody(self.id, &motion) };
        self.bodies.push(id);
        body.shape.parts().into_iter().try_for_each(|(frame, part)| self.add_shape(id, &surface, frame, part))
    }

    fn add_shape(&mut self, body: b3BodyId, surface: &b3ShapeDef, frame: Frame, shape: &Shape) -> Result<()> {
        let points = |points: &[[f64; 3]]| points.iter().map(|point| vector(single(*point))).collect::<Vec<_>>();
        let on_axis = |y: f64| vector(single((frame.position + frame.rotation * (y * DVec3::Y)).to_array()));
        let unscaled = vector([1.0; 3]);
        // SAFETY: invariants 2 to 4. A box hull starts with its header, whose offsets reach into the rest, so the
        // pointer is made from the whole. Each list outlives the call that is given it, with its true length. What
        // Box3D allocates is checked for null, and freed once.
        unsafe {
            let add_hull = |hull: *mut b3HullData| -> Result<b3ShapeId> {
                if hull.is_null() {
                    return Err("Box3D refuses a hull".into());
                }
                let id = b3CreateTransformedHullShape(body, surface, hull, transform(frame), unscaled);
                b3DestroyHull(hull);
                Ok(id)
            };
            match *shape {
                Shape::Box(edges) => {
                    let [x, y, z] = single(edges.map(|edge| edge / 2.0));
                    let hull = b3MakeTransformedBoxHull(x, y, z, transform(frame));
                    b3CreateHullShape(body, surface, std::ptr::from_ref(&hull).cast())
                }
                Shape::Sphere(radius) => {
                    b3CreateSphereShape(body, surface, &b3Sphere { center: on_axis(0.0), radius: radius as f32 })
                }
                Shape::Capsule { radius, height } => {
                    let [center1, center2] = [-height / 2.0, height / 2.0].map(on_axis);
                    b3CreateCapsuleShape(body, surface, &b3Capsule { center1, center2, radius: radius as f32 })
                }
                Shape::Cylinder { radius, height } => {
                    let [radius, height] = single([radius, height]);
                    add_hull(b3CreateCylinder(height, radius, -height / 2.0, CYLINDER_SIDES))?
                }
                Shape::Hull(ref corners) if corners.len() <= MOST_HULL_CORNERS => {
                    add_hull(b3CreateHull(points(corners).as_ptr(), corners.len() as i32, MOST_HULL_CORNERS as i32))?
                }
                Shape::Mesh { ref vertices, ref triangles } => {
                    let mut vertices = points(vertices);
                    let mut indices: Vec<i32> = triangles.as_flattened().iter().map(|index| *index as i32).collect();
                    let definition = b3MeshDef {
                        vertices: vertices.as_mut_ptr(),
                        indices: indices.as_mut_ptr(),
                        materialIndices: std::ptr::null_mut(),
                        weldTolerance: 0.0,
                        vertexCount: vertices.len() as i32,
                        triangleCount: triangles.len() as i32,
                        weldVertices: false,
                        useMedianSplit: false,
                        // Without it, bodies catch on the edges between triangles.
                        identifyEdges: true,
                    };
                    let mesh = b3CreateMesh(&definition, std::ptr::null_mut(), 0);
                    if mesh.is_null() {
                        return Err("Box3D refuses a mesh".into());
                    }
                    self.meshes.push(mesh);
                    b3CreateMeshShape(body, surface, mesh, unscaled)
                }
                Shape::Hull(_) => {
                    return Err(format!("Box3D is given hulls of up to {MOST_HULL_CORNERS} points").into());
                }
                Shape::Compound(_) => return Err("a part cannot be a compound".into()),
            };
        }
        Ok(())
    }

    /// `anchor` is the fixed body that stands for the world, once one is needed.
    fn add_joint(&mut self, joint: &Joint<'_>, anchor: &mut Option<b3BodyId>) {
        let (limits, motor) = (joint.link.limits(), joint.link.motor);
        // SAFETY: invariants 2 to 4. A joint's two bodies differ, since Stiction has checked the link.
        unsafe {
            let [first, second] = joint.ends(DVec3::Z).map(|(body, frame)| {
                let anchor = || *anchor.get_or_insert_with(|| b3CreateBody(self.id, &b3DefaultBodyDef()));
                (body.map_or_else(anchor, |body| self.bodies[body]), transform(frame))
            });
            let join = |base: &mut b3JointDef| {
                ((base.bodyIdA, base.localFrameA), (base.bodyIdB, base.localFrameB)) = (first, second)
            };
            match joint.link.kind {
                LinkKind::Hinge => {
                    let mut hinge = b3DefaultRevoluteJointDef();
                    join(&mut hinge.base);
                    if let Some([least, most]) = limits {
                        (hinge.enableLimit, hinge.lowerAngle, hinge.upperAngle) = (true, least, most);
                    }
                    if let Some(motor) = motor {
                        (hinge.enableMotor, hinge.motorSpeed, hinge.maxMotorTorque) =
                            (true, motor.speed, motor.strength);
                    }
                    b3CreateRevoluteJoint(self.id, &hinge)
                }
                LinkKind::Ball => {
                    let mut ball = b3DefaultSphericalJointDef();
                    join(&mut ball.base);
                    if let Some([_, most]) = limits {
                        (ball.enableConeLimit, ball.coneAngle) = (true, most);
                    }
                    b3CreateSphericalJoint(self.id, &ball)
                }
            };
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
        // SAFETY: invariants 1 to 3. The guard is a field, so it is released after this.
        unsafe {
            b3DestroyWorld(self.id);
            self.meshes.iter().for_each(|mesh| b3DestroyMesh(*mesh));
        }
    }
}

extern "C" fn smaller_friction(first: f32, _: u64, second: f32, _: u64) -> f32 {
    first.min(second)
}

fn transform(frame: Frame) -> b3Transform {
    let [x, y, z, s] = single(frame.rotation.to_array());
    b3Transform { p: vector(single(frame.position.to_array())), q: b3Quat { v: vector([x, y, z]), s } }
}

fn vector([x, y, z]: [f32; 3]) -> b3Vec3 {
    b3Vec3 { x, y, z }
}
