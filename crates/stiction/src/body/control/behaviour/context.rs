//! What a behaviour can see and do.

use std::any::Any;
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::signal::{Reach, Signal};
use crate::body::Address;
use crate::body::dig::neighbour::Neighbour;
use crate::body::dynamic::Dynamic;
use crate::body::resident::Core;
use crate::error::{Error, InputError, hint};
use crate::limits::MAX_BEHAVIOUR_SENDS;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::scene::{Action, BodyKind};

/// What a behaviour has asked for in one call. It is dropped if the call panics.
pub(super) enum Deed {
    Act(Box<Action>),
    Send(Address, Arc<Signal>),
    Flood(Arc<Signal>),
}

/// A behaviour's body at the end of a frame.
pub struct Context<'a> {
    pub(super) core: &'a Core,
    pub(super) name: &'a Arc<str>,
    pub(super) kind: BodyKind,
    pub(super) frame: u64,
    pub(super) pose: Pose,
    pub(super) velocity: Spatial,
    pub(super) deeds: Vec<Deed>,
    pub(super) sends_left: usize,
    pub(super) waits: bool,
}

/// One of a body's neighbours, as the body knows it.
#[derive(Clone, Copy, Debug)]
pub struct Peer<'a> {
    pub(super) address: &'a Address,
    pub(super) is_touching: bool,
    normal_load: DVec3,
    friction: DVec3,
}

impl<'a> Peer<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.address.name
    }

    /// Whether the two touch or are linked. A body that is not dynamic knows only of those that press on it.
    pub fn is_touching(&self) -> bool {
        self.is_touching
    }

    /// Its push on the body, in newtons.
    pub fn normal_load(&self) -> DVec3 {
        self.normal_load
    }

    /// Its friction on the body, in newtons.
    pub fn friction(&self) -> DVec3 {
        self.friction
    }
}

/// The DIG list, once the physics of `frame` is done.
pub(super) fn peers(core: &Core, frame: u64) -> Vec<Peer<'_>> {
    let rate = core.laws().seconds.recip();
    let peer = |address, is_near: bool, normal: DVec3, friction: DVec3| Peer {
        address,
        is_touching: is_near || normal != DVec3::ZERO,
        normal_load: normal * rate,
        friction: friction * rate,
    };
    let mut peers: Vec<Peer<'_>> = match core {
        Core::Anchor(body) => body
            .neighbours
            .iter()
            .map(|visitor| peer(&visitor.address, false, visitor.normal, visitor.friction))
            .collect(),
        Core::Dynamic(Dynamic { body, .. }) => {
            // Only the upper body of a pair knows of a contact that bears nothing.
            let touches = |neighbour: &Neighbour| {
                let slop = body.profile.scale.smaller(neighbour.profile.scale).slop();
                neighbour.touch().is_some()
                    || !neighbour.is_loaded()
                        && !neighbour.relaxes()
                        && body.separation(neighbour, frame + 1).distance <= slop
            };
            let loads = body.neighbours.iter().map(|neighbour| (neighbour, neighbour.load()));
            loads
                .map(|(neighbour, load)| {
                    peer(&neighbour.address, touches(neighbour), load.normal.linear, load.friction.linear)
                })
                .collect()
        }
    };
    let partners: Vec<&Address> = match core {
        Core::Anchor(body) => body.tethers.values().map(|tether| &tether.address).collect(),
        Core::Dynamic(Dynamic { body, .. }) => body.partners().collect(),
    };
    for partner in partners {
        match peers.binary_search_by_key(&partner.id, |peer| peer.address.id) {
            Ok(place) => peers[place].is_touching = true,
            Err(place) => peers.insert(place, peer(partner, true, DVec3::ZERO, DVec3::ZERO)),
        }
    }
    peers
}

impl<'a> Context<'a> {
    /// The body's name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The number of the frame that is ending.
    pub fn frame(&self) -> u64 {
        self.frame + 1
    }

    /// Simulated seconds at its end.
    pub fn time(&self) -> f64 {
        self.frame() as f64 * self.core.laws().seconds
    }

    /// In kilograms, if the body is dynamic and not frozen.
    pub fn mass(&self) -> Option<f64> {
        self.core.profile().inertia.map(|inertia| inertia.mass)
    }

    /// The position of its shape's origin.
    pub fn position(&self) -> DVec3 {
        self.pose.shifted(-self.core.profile().solid.centre()).position
    }

    /// Its rotation.
    pub fn rotation(&self) -> DQuat {
        self.pose.rotation
    }

    /// The velocity of its centre.
    pub fn velocity(&self) -> DVec3 {
        self.velocity.linear
    }

    /// Its spin, in rad/s about the world's axes.
    pub fn angular_velocity(&self) -> DVec3 {
        self.velocity.angular
    }

    /// Its DIG list, in the order in which the bodies were added.
    pub fn neighbours(&self) -> impl Iterator<Item = Peer<'a>> + use<'a> {
        peers(self.core, self.frame).into_iter()
    }

    /// The sum of the sizes of all normal loads on it, in newtons.
    pub fn normal_load(&self) -> f64 {
        self.neighbours().fold(0.0, |sum, peer| sum + peer.normal_load.length())
    }

    /// Pushes at its centre with this many newtons during the next frame.
    pub fn force(&mut self, force: impl Into<DVec3>) -> Result<(), Error> {
        self.apply(Action { duration: Some(self.core.laws().seconds), ..Action::force(force) })
    }

    /// Does anything that an [`Action`] can to the body, at the start of the next frame.
    pub fn apply(&mut self, action: Action) -> Result<(), Error> {
        action.check_values(self.kind, self.time())?;
        self.queue(Deed::Act(Box::new(action)))
    }

    /// Sends `value` to the behaviours of one neighbour, which get it within this frame.
    pub fn send(&mut self, neighbour: &str, value: impl Any + Send + Sync) -> Result<(), Error> {
        let Some(peer) = self.neighbours().find(|peer| peer.name() == neighbour) else {
            let near = hint(neighbour, self.neighbours().map(|peer| peer.name()));
            return Err(InputError::new(format!("{:?} has no neighbour named {neighbour:?}{near}", self.name)).into());
        };
        self.queue(Deed::Send(peer.address.clone(), Signal::new(self.name.clone(), Reach::Neighbour, value)))
    }

    /// Floods `value` through the DIG within this frame. It reaches bodies that are not dynamic, and stops there.
    pub fn flood(&mut self, value: impl Any + Send + Sync) -> Result<(), Error> {
        self.queue(Deed::Flood(Signal::new(self.name.clone(), Reach::Near, value)))
    }

    /// As [`Self::flood`], but only from each body to those that it touches.
    pub fn flood_by_touch(&mut self, value: impl Any + Send + Sync) -> Result<(), Error> {
        self.queue(Deed::Flood(Signal::new(self.name.clone(), Reach::Touching, value)))
    }

    /// Leaves out [`super::Behaviour::on_frame`] until a frame in which the body is woken: by motion, a changed load,
    /// a neighbour or a command. A behaviour that waits on a body at rest costs nothing.
    pub fn wait(&mut self) {
        self.waits = true;
    }

    /// Ends a [`Self::wait`], so that the next frame calls [`super::Behaviour::on_frame`].
    pub fn stop_waiting(&mut self) {
        self.waits = false;
    }

    /// The limit ends a frame in which two behaviours answer each other.
    fn queue(&mut self, deed: Deed) -> Result<(), Error> {
        self.sends_left = self.sends_left.checked_sub(1).ok_or(Error::QueueFull { limit: MAX_BEHAVIOUR_SENDS })?;
        self.deeds.push(deed);
        Ok(())
    }
}
