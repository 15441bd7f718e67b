//! A blow on a body of an assembly that is [eliminated](crate::body::relax::elimination), through a contact that is not.
//!
//! The contact cannot tell how much of the assembly is behind the body that is struck. So it starts to stop the two as it would
//! with no bounce. The speed that its impulse has taken then shows what would stop them, and it gives `1 + e` times that (Poisson).

use glam::Vec3A;
use serde::{Deserialize, Serialize};

use super::ContactSolver;
use crate::body::relax::edge::Pass;
use crate::body::relax::elimination::Equations;
use crate::mechanics::relay::{ContactConstraint, Mover, Substep, kick};
use crate::mechanics::single::{LoadF32, SpatialF32};

/// The share of their speed that the two must have lost. With less, any other push on them would mislead it.
const TELLING: f32 = 0.5;
/// The share of their speed that they must have had before this pass. With less they are being pressed together, as by a motor.
const BROUGHT: f32 = 0.8;

#[derive(Serialize, Deserialize)]
pub(super) struct Compression {
    restitution: f32,
    /// The speed at which the two met, what gravity adds to that in a pass, and the passes so far.
    speed: f32,
    fall: f32,
    passes: u8,
    /// The impulse so far, on the body that solves it, and how the two moved before any.
    impulse: LoadF32,
    velocities: [SpatialF32; 2],
}

impl Compression {
    /// How many times its impulse would stop the two, once that can be told. They would be `closing` so with one more pass of it.
    fn stopping(&self, closing: f32) -> Option<f32> {
        let taken = self.speed - closing + self.fall * f32::from(self.passes);
        (closing <= (1.0 - TELLING) * self.speed).then(|| (self.speed - self.fall) / taken)
    }

    /// How many times an `impulse` would leave the two as much energy as they had, if once leaves them these `velocities`.
    fn harmless(&self, impulse: LoadF32, velocities: [SpatialF32; 2], offset: Vec3A) -> f32 {
        let work =
            |[own, other]: [SpatialF32; 2]| impulse.total().dot(own) + impulse.reaction(offset).total().dot(other);
        let (before, after) = (work(self.velocities), work(velocities));
        if before < 0.0 && after > before { 2.0 * before / (before - after) } else { f32::INFINITY }
    }
}

/// The least speed that an `impulse` gives the place where it falls, if nothing but its links holds the body.
fn least_speed(impulse: SpatialF32, mover: &Mover, equations: Option<&Equations>) -> f32 {
    let size = impulse.linear.length();
    equations.map_or_else(|| mover.mobility.apply(impulse).dot(impulse) / size, |all| size / all.mass)
}

impl ContactSolver {
    /// As [`Self::solve`].
    #[inline(never)]
    pub fn solve_on_assembly(
        &mut self,
        pass: &mut Pass<'_>,
        (other, theirs): (&mut Mover, Option<&Equations>),
        bounce: &mut Option<SpatialF32>,
    ) -> bool {
        if theirs.is_some() && pass.baton.equations.is_some() {
            self.constraints.iter_mut().for_each(ContactConstraint::forgo_spring_back);
        }
        let pair = [&pass.baton.mover, &*other];
        let closings = self.constraints.iter().filter_map(|constraint| constraint.loaded_closing(pair));
        // One that has let go, or has pressed for so long, is no blow.
        let mut blow = self.history.compression.take().filter(|blow| blow.passes < u8::MAX);
        match (closings.reduce(f32::max), &blow) {
            (Some(closing), Some(blow)) => {
                let stopping = blow.stopping(closing);
                let so_far =
                    stopping.map_or(blow.impulse.normal, |times| (blow.impulse + self.last_loads()).normal * times);
                let reaction = so_far.acting_at(-self.history.offset.as_vec3a());
                let speeds = [
                    least_speed(so_far, pair[0], pass.baton.equations.as_deref()),
                    least_speed(reaction, pair[1], theirs),
                ];
                // The lighter could not take that unless something held it, and that may let go.
                if speeds[0].max(speeds[1]) > blow.speed {
                    self.press_on(blow, usize::from(speeds[0] > speeds[1]), pass.step);
                    return self.solve(pass, (other, 0.0), bounce);
                } else if let Some(stopping) = stopping {
                    *bounce = Some(self.rebound(blow, stopping, pass, (other, theirs.is_some())));
                    return true;
                }
            }
            (Some(_), None) => {}
            (None, _) => blow = None,
        }
        // After a blow, the warm start can make a light body seem to rush in. To strike on that would feed the next such blow.
        let velocities = [(pass.baton.equations.as_deref(), pair[0]), (theirs, pair[1])]
            .map(|(equations, mover)| equations.map_or(mover.velocity, |equations| equations.velocity));
        let mut strike = || {
            self.constraints.iter_mut().find_map(|constraint| {
                let [restitution, speed, fall] = constraint.strike(pair, pass.step)?;
                constraint.forgo_bounce();
                (constraint.closing(velocities) + fall >= BROUGHT * speed).then_some([restitution, speed, fall])
            })
        };
        let begin = |[restitution, speed, fall]: [f32; 3]| Compression {
            restitution,
            speed,
            fall,
            passes: 0,
            impulse: LoadF32::default(),
            velocities: pair.map(|mover| mover.velocity),
        };
        let Some(mut blow) = blow.or_else(|| strike().map(begin).map(Box::new)) else {
            return self.solve(pass, (other, 0.0), bounce);
        };
        self.constraints
            .iter_mut()
            .for_each(|constraint| constraint.compress([&mut pass.baton.mover, other], pass.step));
        (blow.passes, blow.impulse) = (blow.passes + 1, blow.impulse + self.last_loads());
        self.history.compression = Some(blow);
        self.constraints.iter().any(ContactConstraint::is_loaded)
    }

    /// Has the constraint that bears most follow through, for a blow from the `striker` end.
    fn press_on(&mut self, blow: &Compression, striker: usize, step: Substep) {
        let constraints = self.constraints.iter_mut().filter(|_| blow.restitution > 0.0);
        if let Some(bearer) = constraints.max_by(|left, right| left.press().total_cmp(&right.press())) {
            bearer.press_on(striker, blow.restitution, blow.speed, blow.impulse.press(), step);
        }
    }

    /// Gives the rest of `1 + e` times the impulse that would stop them, which is `stopping` times that so far. Friction grows with it,
    /// since that may be what holds the struck body. Returns the part of the partner's that the next pass must not start from.
    fn rebound(
        &mut self,
        blow: &Compression,
        stopping: f32,
        pass: &mut Pass<'_>,
        (other, is_member): (&mut Mover, bool),
    ) -> SpatialF32 {
        let (last, offset) = (self.last_loads(), self.history.offset.as_vec3a());
        let so_far = blow.impulse + last;
        let harmless = blow.harmless(so_far, [pass.baton.mover.velocity, other.velocity], offset);
        let times = (stopping * (1.0 + blow.restitution)).min(harmless);
        let rest = LoadF32 {
            normal: so_far.normal * times - blow.impulse.normal,
            friction: so_far.friction * times - blow.impulse.friction,
        };
        let rest = if rest.normal.linear.dot(last.normal.linear) > 0.0 { rest } else { LoadF32::default() };
        let (own, press) = (rest.total(), last.total());
        let reaction = |impulse: SpatialF32| impulse.acting_at(-offset) * -1.0;
        kick(&mut [&mut pass.baton.mover, other], own - press, [Vec3A::ZERO, -offset]);
        // The last press stays in the warm start of an assembly's body, where its links' answer to it is.
        let dropped = |is_member: bool| if is_member { own - press } else { own };
        pass.baton.note_bounce(dropped(pass.baton.equations.is_some()));
        for (mover, load) in [(&mut pass.baton.mover, rest), (other, rest.reaction(offset))] {
            (mover.normal, mover.friction) = (mover.normal + load.normal.linear, mover.friction + load.friction.linear);
            mover.moment += load.total().angular;
        }
        self.history.load = self.history.load + rest;
        self.unload();
        reaction(dropped(is_member))
    }
}
