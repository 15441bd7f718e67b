//! Relaxation: Gauss-Seidel carried by messages, for whatever the sweeps cannot settle.
//!
//! Bodies that relax and are neighbours, or are linked, make a *group*. Each such pair is an [`edge`], which one end
//! solves. In each [`pass`], a body's [`Baton`] goes to all that solve an edge on it, its *holders*, in order of priority
//! and back. It wakes when it holds its own baton and those of all whose edges it solves, so the answer is that of a
//! solver that goes through the bodies in that order, on any number of threads. An edge that is out of reach in the
//! first pass is *idle*, and is left out of the others. After the last pass a body [`finish`]es its frame.
//!
//! A pass is slow where masses differ much. So joints are left to an [`elimination`] after it, and a light body in a [`pinch`]
//! solves its edges together.
//!
//! Only news makes a body [`gather`] before the relay. The batons carry the group's [`outlook`] and its [`substeps`].

mod baton;
mod contact;
mod edge;
mod elimination;
mod finish;
mod gather;
mod joint;
mod outlook;
mod partners;
mod pass;
mod pinch;
mod substeps;
mod tremor;

use glam::{DVec3, Quat, Vec3A};
use serde::{Deserialize, Serialize};

use super::dig::neighbour::{Neighbour, Range};
use super::exact::Before;
use super::rigid::RigidBody;
use super::saving::no_address;
use super::{Address, Outbox, Stage};
use crate::cache::Extent;
use crate::mail::{Awaited, Footprint, Id};
use crate::mechanics::relay::Substep;
use crate::mechanics::single::SpatialF32;
use crate::mechanics::spatial::Spatial;
pub(crate) use baton::Baton;
use contact::ContactSolver;
use edge::Edge;
use elimination::Member;
use outlook::Watch;
use partners::Linkage;
pub(crate) use substeps::MOST as MOST_SUBSTEPS;

/// What every pass reads comes first.
#[derive(Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Relaxing {
    /// Its velocity under the loads that it has committed, and what gravity and actions add in a substep.
    velocity: SpatialF32,
    gain: SpatialF32,
    /// The loads of the last pass, which the next starts from.
    warm_start: SpatialF32,
    up: Vec3A,
    /// None while its holders have it.
    baton: Option<Box<Baton>>,
    member: Option<Box<Member>>,
    /// Those that it solves. As many at the start are active in this frame, and the rest idle.
    edges: Vec<Edge>,
    active: usize,
    /// The first holder of its baton in this frame's later passes, and how many there are with no link and with one.
    #[serde(skip, default = "no_address")]
    first_holder: Address,
    holders: [u32; 2],
    /// How many of its edges have a baton, and how many batons its next wake-up needs after the first pass.
    partners: u32,
    awaited: u32,
    /// How many of its edges lead to bodies that could [`pinch`] it.
    heavy_partners: u32,
    step: Substep,
    /// How far a point of it may go, how far it may turn, and how far its velocity may stray from its `course`, before its edges
    /// are prepared again.
    leash: [f32; 3],
    course: Vec3A,
    /// See [`edge::Pass`]. The second says so of any pass since its stance.
    has_only_bounced: bool,
    has_bounced_freely: bool,
    /// The square of the fastest that it may spin.
    fastest_spin: f32,
    /// The square of the change of speed in a substep past which it has been struck.
    least_blow: f32,
    substeps: u8,
    /// Passes made so far in this frame.
    pass: u8,
    /// As many had been made when it took its stance.
    stance_pass: u8,
    /// The substeps that its impulses are scaled for, or zero before its first pass.
    last_substeps: u8,
    has_air: bool,
    /// See [`tremor::Tremor::rings`].
    rings: bool,
    /// It was in a [`pinch`] in the last pass.
    is_pinched: bool,
    /// It spins so fast on its links that its gyroscopic torque is worked out for each substep.
    is_gyroscope: bool,
    /// The frame that `free` is for.
    frame: Option<u64>,
    /// The velocity that it would end the frame with, but for its contacts, its links and the air.
    free: Spatial,
    /// How far it may stray from its course in the frame, or its neighbour may fall. The second is for a later pass.
    leeways: [f32; 2],
    /// Its heat and its pose as the frame started.
    heat: f64,
    position: DVec3,
    rotation: Quat,
    /// The fixed or kinematic neighbour that bore it in the last frame, and the normal there.
    floor: Option<(Id, Vec3A)>,
    linkage: Linkage,
    watch: Watch,
    /// It has neighbours that it must look at in each frame: some that do not relax, or that are fast.
    is_watchful: bool,
    /// Its neighbours have yet to be told of its substeps.
    is_raised: bool,
    /// The last frame's loads have yet to be written into its lists of neighbours and links.
    has_new_loads: bool,
}

impl Relaxing {
    /// Joins this frame's relay with at least `substeps`, and floods the news.
    pub fn new(body: &mut RigidBody, before: Before, substeps: u8, post: &mut Outbox<'_>) -> Self {
        body.velocity = body.shown_velocity();
        (body.velocity_to_come, body.changes.links) = (None, true);
        let (seconds, frame) = (body.laws.seconds, post.turn().frame);
        // A load that has gone a frame with no change is no blow.
        if body.last_step.frame.is_some_and(|last| last + 1 == frame) {
            body.neighbours.iter_mut().for_each(Neighbour::forget_blow);
        }
        body.links_mut().into_iter().flat_map(|links| &mut links.edges).for_each(|edge| edge.abandon(seconds));
        let (linkage, mut baton) = (Linkage::of(body), Baton::new(body, post.address()));
        let needed = substeps::foreseen(body, &linkage, before);
        let substeps = needed.into_iter().map(substeps::level).fold(substeps, u8::max);
        baton.outlook.note_need(needed);
        baton.outlook.note_softness(linkage.softness);
        for neighbour in &mut body.neighbours {
            (neighbour.range, neighbour.has_started_together) = (Range::UNKNOWN, false);
            if neighbour.is_dynamic {
                neighbour.bond = None;
            }
            neighbour.bond.iter_mut().for_each(|bond| bond.blows = None);
        }
        let links = body.link_loads().fold(Spatial::ZERO, |sum, (_, impulse)| sum + impulse);
        let loads = body.neighbours.iter().map(|neighbour| neighbour.steady().unpacked().total());
        let mut relaxing = Self {
            velocity: SpatialF32::default(),
            gain: SpatialF32::default(),
            warm_start: loads.fold(SpatialF32::of(links), |sum, load| sum + load),
            up: body.laws.up,
            baton: Some(baton),
            member: None,
            edges: Vec::new(),
            active: 0,
            first_holder: no_address(),
            holders: [0; 2],
            partners: 0,
            awaited: 0,
            heavy_partners: 0,
            step: Substep::default(),
            leash: [0.0; 3],
            course: Vec3A::ZERO,
            has_only_bounced: false,
            has_bounced_freely: false,
            fastest_spin: f32::MAX,
            least_blow: f32::MAX,
            substeps,
            pass: 0,
            stance_pass: 0,
            last_substeps: 0,
            has_air: body.profile.drag.is_some(),
            rings: false,
            is_pinched: false,
            is_gyroscope: false,
            frame: None,
            free: body.velocity,
            leeways: [0.0; 2],
            heat: body.heat,
            position: body.boundary.position,
            rotation: body.boundary.rotation.as_quat(),
            floor: None,
            linkage,
            watch: Watch::new(body),
            is_watchful: true,
            is_raised: true,
            has_new_loads: false,
        };
        post.book(Stage::Relay.during(frame));
        relaxing.gather(body, post);
        relaxing
    }

    #[inline]
    pub fn awaited(&self) -> Awaited {
        match self.member.as_ref().and_then(|member| member.awaited(self.baton.is_none())) {
            Some(count) => Awaited::Aside(count),
            None => Awaited::InTray(if self.pass == 0 { 1 + self.partners } else { self.awaited }),
        }
    }

    /// The memory that its next wake-up in the relay reads, given that of the `whole` body. None leaves it as it was.
    #[inline]
    pub fn footprint(&self, whole: Extent, body: &RigidBody) -> Option<Footprint> {
        (self.pass <= 1 || self.pass == self.substeps).then(|| self.new_footprint(whole, body))
    }

    #[inline(never)]
    fn new_footprint(&self, whole: Extent, body: &RigidBody) -> Footprint {
        let (mut footprint, mut count, active) = (Footprint::default(), 0, &self.edges[..self.active]);
        let mut add = |extent: Extent| {
            if let Some(place) = footprint.get_mut(count).filter(|_| !extent.is_empty()) {
                (*place, count) = (extent, count + 1);
            }
        };
        if self.pass == 1 {
            add(Extent::of(active));
            active.iter().for_each(|edge| edge.name(ContactSolver::rows, &mut add));
            return footprint;
        }
        add(whole);
        if let Some(baton) = self.baton.as_deref().filter(|_| self.pass == 0) {
            add(Extent::of(baton));
            add(Extent::of(&self.edges[..]));
            active.iter().for_each(|edge| edge.name(ContactSolver::all_rows, &mut add));
            if active.iter().any(|edge| !edge.is_dynamic()) {
                add(Extent::start_of(&body.ids[..], 1));
                add(Extent::start_of(&body.neighbours[..], 1));
            }
        }
        footprint
    }

    /// The memory that news of a neighbour changes.
    pub fn lists(&self) -> [Extent; 3] {
        let baton = self.baton.as_deref();
        let holders = baton.map(|baton| Extent::of(&baton.route.holders[..])).unwrap_or_default();
        [baton.map(|baton| Extent::of(&baton.route)).unwrap_or_default(), holders, Extent::of(&self.edges[..])]
    }

    /// Gives a decoded body what it shares with others.
    pub fn find_partners(&mut self, body: &RigidBody, find: impl Fn(Id) -> Option<Address>) -> Option<()> {
        let baton = self.baton.as_mut()?;
        (baton.route.home, baton.stance.profile) = (find(body.id)?, body.profile.clone());
        for holder in &mut baton.route.holders {
            holder.address = find(holder.id)?;
        }
        substeps::is_a_level(self.substeps).then_some(())
    }
}
