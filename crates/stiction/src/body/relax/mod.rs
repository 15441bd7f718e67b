//! Relaxation: Gauss-Seidel carried by messages, for whatever the sweeps cannot settle.
//!
//! Bodies that relax and touch, or are linked, make a *group*. Each contact or link in it is an [`edge`], which one end
//! solves. A body first [`gather`]s its edges. Then, in each [`pass`], its [`Baton`] goes to all that solve an edge on
//! it, its *holders*, in order of priority and back. It wakes when it holds its own baton and those of all whose edges
//! it solves, so the answer is that of a solver that goes through the bodies in that order, on any number of threads.
//! After the last pass it [`finish`]es its frame. The batons also carry the group's [`outlook`].

mod edge;
mod finish;
mod gather;
mod outlook;
mod pass;
mod touch;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::dig::neighbour::Range;
use super::exact::Before;
use super::rigid::RigidBody;
use super::{Address, Outbox};
use crate::cache::Extent;
use crate::mail::{FOOTPRINT, Id};
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{Mover, Substep};
use crate::mechanics::single::{MobilityF32, Packed, PackedLoad, SpatialF32};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;
use edge::Edge;
use outlook::{Outlook, Watch};

/// A `StateChange` that says how its body would move under the loads so far, and gathers those loads as `NormalLoad` and
/// `Friction`. Only the body commits them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baton {
    pub mover: Mover,
    outlook: Outlook,
    body: Id,
    /// See [`outlook`]: the sag beneath the body as of the last pass, and as this one has found it so far.
    sag: [f32; 2],
    /// The largest error of any one edge that the body solves, in this frame.
    error: f32,
}

/// What travels with the batons.
#[derive(Clone, Debug)]
pub(crate) enum Slip {
    /// To a holder, before the first pass and after any other that has taken the sender far: where its baton's
    /// displacement is taken from, and who gets the baton next.
    Stance(Id, Arc<Stance>, Address),
    /// From a holder: the impulse of a bounce in this pass.
    Bounce(Id, Packed),
    /// From a holder: the whole load of their contact over the frame, and that of one link.
    Load(Id, PackedLoad),
    LinkLoad(Id, u32, Packed),
    /// From a holder: their contact is no edge after this frame.
    Parts(Id),
}

#[derive(Clone, Debug)]
pub(crate) struct Stance {
    pose: Pose,
    mobility: MobilityF32,
    scale: Scale,
    links: f32,
}

/// The fields that every pass reads come first.
#[derive(Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Relaxing {
    /// None while its holders have it.
    baton: Option<Box<Baton>>,
    mobility: MobilityF32,
    /// Its velocity under the loads that it has committed, and what gravity and actions add in a substep.
    velocity: SpatialF32,
    gain: SpatialF32,
    /// The loads of the last pass, which the next starts from.
    warm_start: SpatialF32,
    /// Those that it solves, by partner.
    edges: Vec<Edge>,
    /// In the order in which they get its baton.
    #[serde(skip)]
    holders: Vec<Holder>,
    /// The first of them, and how many there are of each kind, so that a pass need not read the list.
    #[serde(skip)]
    route: Option<(Address, [u32; 2])>,
    has_air: bool,
    /// It spins so fast on its links that its gyroscopic torque is worked out for each substep.
    is_gyroscope: bool,
    step: Substep,
    substeps: u8,
    /// Passes made so far in this frame.
    pass: u8,
    /// The substeps that its impulses are scaled for, or zero before its first pass.
    last_substeps: u8,
    /// How far a point of it may go, and how far it may turn, before its edges are prepared again.
    leash: [f32; 2],
    /// The frame that it is gathering or passing for.
    frame: Option<u64>,
    /// The pose that its baton's displacement is taken from.
    base: Pose,
    /// The velocity that it would end the frame with, but for its contacts, its links and the air.
    free: Spatial,
    /// Its heat as the frame started.
    heat: f64,
    watch: Watch,
}

impl Baton {
    fn new(body: &RigidBody) -> Box<Self> {
        Box::new(Self { body: body.id, outlook: Outlook::new(body), ..Self::default() })
    }
}

struct Holder {
    address: Address,
    is_linked: bool,
}

impl Relaxing {
    /// Joins this frame's relay with at least `substeps`, and floods the news.
    pub fn new(body: &mut RigidBody, before: Before, substeps: u8, post: &mut Outbox<'_>) -> Self {
        body.velocity = body.shown_velocity();
        (body.velocity_to_come, body.changes.edges) = (None, true);
        for neighbour in &mut body.neighbours {
            (neighbour.range, neighbour.is_paired) = (Range::UNKNOWN, false);
            if neighbour.is_dynamic {
                neighbour.bond = None;
            }
            neighbour.bond.iter_mut().for_each(|bond| bond.blows = None);
        }
        let seconds = body.laws.seconds;
        body.links_mut().into_iter().flat_map(|links| &mut links.edges).for_each(|edge| edge.abandon(seconds));
        let substeps = substeps.max(outlook::foreseen_substeps(body, before));
        let mut relaxing = Self {
            baton: Some(Baton::new(body)),
            mobility: MobilityF32::ZERO,
            velocity: SpatialF32::default(),
            gain: SpatialF32::default(),
            warm_start: SpatialF32::default(),
            edges: Vec::new(),
            holders: Vec::new(),
            route: None,
            is_gyroscope: false,
            has_air: body.profile.drag.is_some(),
            step: Substep::default(),
            substeps,
            pass: 0,
            last_substeps: 0,
            leash: [0.0; 2],
            frame: None,
            base: body.boundary,
            free: body.velocity,
            heat: body.heat,
            watch: Watch::new(body),
        };
        relaxing.gather(body, post);
        relaxing
    }

    /// `extents` starts with the body and its two lists of neighbours. None leaves those of the last pass.
    pub fn footprint(&self, mut extents: [Extent; FOOTPRINT - 1]) -> Option<[Extent; FOOTPRINT - 1]> {
        let is_between_passes = self.pass > 0 && self.pass + 1 < self.substeps;
        if is_between_passes && self.pass > 1 {
            return None;
        }
        if is_between_passes {
            extents[..2]
                .copy_from_slice(&[Extent::start_of(self, std::mem::offset_of!(Self, base)), Extent::default()]);
        }
        extents[2] = Extent::of(&self.edges[..]);
        if self.pass < self.substeps {
            extents[3..]
                .iter_mut()
                .zip(&self.edges)
                .for_each(|(extent, edge)| *extent = edge.extent(is_between_passes));
        }
        Some(extents)
    }

    /// Gives a decoded body its partners' addresses.
    pub fn find_partners(&mut self, find: impl Fn(Id) -> Option<Address>) -> Option<()> {
        self.edges.iter_mut().try_for_each(|edge| edge.find_partner(&find))?;
        outlook::is_a_level(self.substeps).then_some(())
    }
}
