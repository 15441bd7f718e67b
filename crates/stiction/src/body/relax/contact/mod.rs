//! What solves the [contact](crate::body::contact) of an edge, from when the two bodies come within reach until they part.

mod corners;
mod outcome;
mod rebound;
mod rows;

use glam::{DVec3, Quat, Vec3A};
use serde::{Deserialize, Serialize};

use super::edge::Pass;
use super::substeps::Sag;
use crate::body::dig::neighbour::Neighbour;
use crate::body::ledger::Meeting;
use crate::body::report::ContactState;
use crate::cache::{self, Extent};
use crate::mechanics::collision::manifold::ManifoldCache;
use crate::mechanics::relay::{ContactConstraint, Mover};
use crate::mechanics::single::{LoadF32, SpatialF32};
use crate::mechanics::tolerance::Scale;
pub(super) use corners::Found;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct ContactSolver {
    /// How far it sinks the upper body toward the ground, and the load with which it holds that up. The load is negative
    /// if that body is the second.
    sag: [f32; 2],
    constraints: Box<[ContactConstraint]>,
    /// The pass by which it may have rolled off its corners, on to one that was left out.
    rolled_off_in: u8,
    history: Box<History>,
}

/// What only the first pass and the last read.
#[derive(Default, Serialize, Deserialize)]
struct History {
    /// Where its corners were found: the two rotations, and the second body's centre from the first one's.
    rotations: [Quat; 2],
    offset: DVec3,
    /// None that then lay within this distance was left out. It is zero if they must be found again.
    range: f32,
    scale: Scale,
    /// On the first body over the frame, or over the passes before its corners were last found.
    load: LoadF32,
    heat: f32,
    /// The sag under the load that lasts, and the speed at which the two closed as this frame started.
    lasting_sag: f32,
    closing: f32,
    /// The whole sag of the last two frames.
    sags: [f32; 2],
    /// As the last frame left it.
    state: Option<ContactState>,
    overlap: f32,
    slip: f32,
    was_loaded: bool,
    /// A turn on each other would be a roll.
    is_round: bool,
    /// It has yet to take over the load that the two bore before they relaxed together.
    is_inherited: bool,
    /// The impulse that a fixed or kinematic partner has been told of.
    told: Vec3A,
    cache: ManifoldCache,
    compression: Option<Box<rebound::Compression>>,
    /// The number of its first constraint among the body's in this pass, if they are eliminated.
    #[serde(skip)]
    first_number: Option<u32>,
    /// They were in some pass of the last frame, so the light body adds nothing to its sag.
    was_eliminated: bool,
}

impl ContactSolver {
    /// For a neighbour that has only now become a partner, if the two already touch.
    pub fn inherited(neighbour: &Neighbour) -> Option<Self> {
        (neighbour.contact.is_some() || neighbour.is_loaded()).then(|| {
            let (state, told) = (neighbour.touch().map(|touch| touch.state), neighbour.agreed_load().linear.as_vec3a());
            let history =
                History { state, told, was_loaded: neighbour.is_loaded(), is_inherited: true, ..History::default() };
            Self { sag: [0.0; 2], constraints: Box::default(), rolled_off_in: 0, history: Box::new(history) }
        })
    }

    /// The memory that the next pass reads, and the most that any does.
    #[inline(always)]
    pub fn rows(&self) -> Extent {
        if let [only] = &*self.constraints { Extent::start_of(only, only.bytes_in_use()) } else { self.all_rows() }
    }

    #[inline(always)]
    pub fn all_rows(&self) -> Extent {
        Extent::of(&*self.constraints)
    }

    #[inline(always)]
    pub fn fetch_history(&self) {
        cache::fetch::<4>(&*self.history);
    }

    /// Where the two lay when its corners were found.
    pub fn met_at(&self) -> Meeting {
        Meeting {
            rotations: self.history.rotations.map(|rotation| rotation.as_dquat().normalize()),
            offset: self.history.offset,
        }
    }

    #[inline(always)]
    pub fn has_rolled_off(&self, pass: u8) -> bool {
        self.rolled_off_in == pass
    }

    pub fn was_loaded(&self) -> bool {
        self.history.was_loaded
    }

    /// The least gap that its contacts would have after `seconds` at these `velocities`, if it has any.
    pub fn gap_after(&self, velocities: [SpatialF32; 2], seconds: f32) -> Option<f32> {
        let gaps = self
            .constraints
            .iter()
            .map(|constraint| constraint.gap - constraint.closing(velocities).max(0.0) * seconds);
        gaps.reduce(f32::min)
    }

    /// The partner has been moved by a command, or has changed.
    pub fn forget_shape(&mut self) {
        self.history.range = 0.0;
    }

    /// The impulse of the last pass on the first body.
    pub fn last_load(&self) -> SpatialF32 {
        self.last_loads().total()
    }

    pub fn last_loads(&self) -> LoadF32 {
        let loaded = self.constraints.iter().filter(|constraint| constraint.is_loaded());
        loaded.fold(LoadF32::default(), |sum, constraint| sum + constraint.last_load())
    }

    /// The next pass starts from no load.
    pub fn unload(&mut self) {
        self.constraints.iter_mut().for_each(ContactConstraint::unload);
    }

    /// One pass. Returns whether it bears a load, and adds the impulse of any bounce on the partner to `bounce`. The partner
    /// has sunk by `sag`.
    #[inline(always)]
    pub fn solve(
        &mut self,
        pass: &mut Pass<'_>,
        (other, sag): (&mut Mover, f32),
        bounce: &mut Option<SpatialF32>,
    ) -> bool {
        let (own, mut is_loaded) = (&mut *pass.baton, false);
        for constraint in &mut self.constraints {
            let followed = if constraint.is_parting() {
                constraint.follow_through([&mut own.mover, other], [own.sag.get() > 0.0, sag > 0.0], pass.up, pass.step)
            } else {
                None
            };
            if let Some(load) = followed.or_else(|| constraint.solve([&mut own.mover, other], pass.step))
                && !load.is_zero()
            {
                own.note_bounce(load.total());
                *bounce = Some(bounce.unwrap_or_default() + load.reaction(self.history.offset.as_vec3a()).total());
                is_loaded = true;
            }
            is_loaded |= constraint.is_loaded();
        }
        is_loaded
    }

    /// For a body that nothing presses against the partner.
    pub fn allow_bounce(&mut self) {
        self.constraints.iter_mut().for_each(ContactConstraint::allow_bounce);
    }

    /// Its sag adds to that beneath the lower body, for the upper one.
    #[inline(always)]
    pub fn pass_sag(&self, own: &mut Sag, theirs: &mut Sag) {
        match self.sag {
            [more, lift] if lift > 0.0 => own.add(theirs, more, lift),
            [more, lift] if lift < 0.0 => theirs.add(own, more, -lift),
            _ => {}
        }
    }

    /// See [`ContactConstraint::keep_out`].
    pub fn keep_out(&self, own: &mut Mover, other: SpatialF32, deepest: f32) {
        self.constraints.iter().for_each(|constraint| constraint.keep_out(own, other, deepest));
    }
}
