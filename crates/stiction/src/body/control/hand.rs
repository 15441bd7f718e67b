//! A hand: a push that is worked out in each frame to bring a point of the body to a target, within its strength.
//!
//! It asks for the velocity that closes half of the distance in a frame, but no more than it could stop from in time.
//! It knows the body's weight and not its contacts, so against a force F it falls short by 2 F dt² / m.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::body::Push;
use crate::body::rigid::RigidBody;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::spatial::{Spatial, Symmetric, invert};

/// The share of the distance that it closes in a frame. More would ring when targets come unevenly.
const CLOSING: f64 = 0.5;

/// The share of its strength that it counts on for braking.
const BRAKING: f64 = 0.5;

/// With no rotation to hold, it damps the spin at this rate a second, so that what dangles from it comes to rest.
const DAMPING: f64 = 4.0;

/// Gauss-Seidel passes over one body's hands.
const PASSES: usize = 24;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hand {
    pub name: String,
    pub force: f64,
    pub torque: f64,
    /// Where the point that it holds is to be, and how the body is to be turned.
    pub position: DVec3,
    pub rotation: Option<DQuat>,
}

/// The velocity with which to close `error`, for one that can brake at `deceleration`: v² ≤ 2 a d.
fn approach(error: DVec3, deceleration: f64, seconds: f64) -> DVec3 {
    (error * (CLOSING / seconds)).clamp_length_max((2.0 * BRAKING * deceleration * error.length()).sqrt())
}

/// One hand in one frame. Its impulse is a force at `arm`, and a torque.
struct Pull {
    arm: DVec3,
    velocity: DVec3,
    spin: Option<DVec3>,
    most: [f64; 2],
    impulse: Spatial,
}

impl Pull {
    /// Corrects the impulse, and the body's `velocity` with it.
    fn improve(&mut self, velocity: &mut Spatial, inertia: &Symmetric, mobility: &Mobility) {
        let [force, torque] = self.most;
        if let Some(spin) = self.spin {
            // With the spin given, the whole velocity is, and so is the impulse that makes it.
            let wanted = Spatial::new(self.velocity - spin.cross(self.arm), spin);
            let whole = self.impulse + inertia.apply(wanted - *velocity).about(self.arm);
            if whole.linear.length() <= force && whole.angular.length() <= torque {
                return self.set(whole, velocity, mobility);
            }
            let angular = (self.impulse.angular + inertia.angular * (spin - velocity.angular)).clamp_length_max(torque);
            self.set(Spatial::new(self.impulse.linear, angular), velocity, mobility);
        }
        let [x, y, z] = DVec3::AXES.map(|axis| mobility.apply(Spatial::along(axis).about(-self.arm)).at(self.arm));
        let (response, error) = (glam::DMat3::from_cols(x, y, z), self.velocity - velocity.at(self.arm));
        let mut linear = self.impulse.linear + invert(&response) * error;
        if linear.length() > force {
            // Cutting the exact answer short would pull askew. The best within the limit pulls along the error left.
            let free = -error - response * self.impulse.linear;
            linear =
                crate::mechanics::contact::friction::bounded(&response, free, force, 1e-9).0.clamp_length_max(force);
        }
        self.set(Spatial::new(linear, self.impulse.angular), velocity, mobility);
    }

    fn set(&mut self, impulse: Spatial, velocity: &mut Spatial, mobility: &Mobility) {
        *velocity += mobility.apply((impulse - self.impulse).about(-self.arm));
        self.impulse = impulse;
    }
}

impl RigidBody {
    /// Takes hold at `point`, in the body's axes, and keeps that where it is until told otherwise.
    pub fn grab(&mut self, mut hand: Hand, point: DVec3, frame: u64) {
        self.release(&hand.name);
        hand.position = self.boundary.position + self.boundary.rotation * point;
        let (initial, ramp, hand) = (Spatial::ZERO, Spatial::ZERO, Some(Box::new(hand)));
        self.pushes.push(Push {
            initial,
            ramp,
            point,
            first_frame: frame,
            frames: f64::INFINITY,
            hand,
            is_of_legs: false,
        });
    }

    pub fn move_hand(&mut self, name: &str, position: Option<DVec3>, rotation: Option<DQuat>) {
        for hand in self.pushes.iter_mut().filter_map(|push| push.hand.as_mut()).filter(|hand| hand.name == name) {
            (hand.position, hand.rotation) = (position.unwrap_or(hand.position), rotation.or(hand.rotation));
        }
    }

    pub fn release(&mut self, name: &str) {
        self.pushes.retain(|push| push.hand.as_ref().is_none_or(|hand| hand.name != name));
    }

    /// Sets each hand's push for this frame. `free` is the velocity with their last ones, and the new one is returned.
    pub fn pull_by_hands(&mut self, mut free: Spatial, mobility: &Mobility) -> Spatial {
        if self.pushes.iter().all(|push| push.hand.is_none()) {
            return free;
        }
        let (seconds, inertia) = (self.laws.seconds, self.inertia.matrix(self.pose.rotation));
        let hands = || self.pushes.iter().filter_map(|push| Some((push, push.hand.as_deref()?)));
        let strength = hands().map(|(_, hand)| hand.force).sum::<f64>() / self.inertia.mass;
        let deceleration = (strength - self.gravity().length()).max(strength / 4.0);
        let damping = inertia.angular * self.coming_spin * -(DAMPING * seconds).min(0.5) / hands().count() as f64;
        let pull = |(push, hand): (&Push, &Hand)| {
            let arm = self.pose.rotation * push.point;
            let turn = hand.rotation.map(|target| self.pose.turn_to(target));
            let moment = self.inertia.moments.max_element() + self.inertia.mass * arm.length_squared();
            let mut pull = Pull {
                arm,
                velocity: approach(hand.position - self.pose.position - arm, deceleration, seconds),
                spin: turn.map(|turn| approach(turn, hand.torque / moment, seconds)),
                most: [hand.force * seconds, hand.torque * seconds],
                impulse: push.initial * seconds,
            };
            if turn.is_none() {
                pull.set(
                    Spatial::new(pull.impulse.linear, damping.clamp_length_max(pull.most[1])),
                    &mut free,
                    mobility,
                );
            }
            pull
        };
        let mut pulls: Vec<Pull> = hands().map(pull).collect();
        for _ in 0..PASSES {
            pulls.iter_mut().for_each(|pull| pull.improve(&mut free, &inertia, mobility));
        }
        for (push, pull) in self.pushes.iter_mut().filter(|push| push.hand.is_some()).zip(pulls) {
            push.initial = pull.impulse * seconds.recip();
        }
        free
    }
}
