//! A body's locked axes. A link to the world holds its velocity along them in either solver.
//!
//! That link holds no place. So what moves the body with no solve, as a command or the way out of an overlap does, is kept from
//! those axes here.

use glam::{DMat3, DQuat, DVec3};

use crate::body::rigid::RigidBody;
use crate::mechanics::mass::locks::Locks;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::{Spatial, invert};

impl RigidBody {
    /// What the locks leave of a `velocity` that it is given at this `rotation`: it keeps its momentum on the free axes.
    pub fn unlocked(&self, rotation: DQuat, velocity: Spatial) -> Spatial {
        let locks = self.profile.locks;
        if locks == Locks::NONE || locks.free_part(velocity) == velocity {
            return velocity;
        }
        let free = DMat3::from_diagonal(locks.free_part(Spatial::new(DVec3::ZERO, DVec3::ONE)).angular);
        let moments = self.inertia.matrix(rotation).angular;
        let spin = invert(&(free * moments * free + DMat3::IDENTITY - free)) * (free * (moments * velocity.angular));
        locks.free_part(Spatial::new(velocity.linear, spin))
    }

    /// Undoes what a step from `start` has done on its locked axes.
    #[cold]
    pub fn keep_locks(&mut self, start: Pose) {
        let locks = self.profile.locks;
        for pose in [&mut self.boundary, &mut self.pose] {
            pose.position = DVec3::select(locks.shifts(), start.position, pose.position);
            if locks.turns().any() {
                let turn = DVec3::select(locks.turns(), DVec3::ZERO, start.turn_to(pose.rotation));
                pose.rotation = Pose::turned(start.rotation, turn);
            }
        }
        self.velocity = locks.free_part(self.velocity);
        self.coming_spin = DVec3::select(locks.turns(), DVec3::ZERO, self.coming_spin);
        self.velocity_to_come.iter_mut().for_each(|late| **late = locks.free_part(**late));
    }
}
