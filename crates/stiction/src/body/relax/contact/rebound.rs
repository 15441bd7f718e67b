//! A blow on a body of an assembly that is [eliminated](crate::body::relax::elimination), through a contact that is not.
//!
//! The contact cannot tell how much of the assembly is behind the body that is struck. So it starts to stop the two as it would
//! with no bounce. The speed that its impulse has taken then shows what would stop them, and it gives `1 + e` times that (Poisson).

use glam::Vec3A;
use serde::{Deserialize, Serialize};

use super::ContactSolver;
use crate::body::relax::edge::Pass;
use crate::body::relax::elimination::Equations;
use crate::mechanics::relay::{ContactConstraint, Mover, kick};
use crate::mechanics::single::{LoadF32, SpatialF32};

/// The share of their speed that the two must have lost. With less, any other push on them would mislead it.
const TELLING: f32 = 0.5;

#[derive(Serialize, Deserialize)]
pub(super) struct Compression {
    restitution: f32,
    /// The speed at which the two met, what gravity adds to that in a pass, and the passes so far.
    speed: f32,
    fall: f32,
    passes: u8,
    /// The normal impulse so far, on the body that solves it.
    impulse: SpatialF32,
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
        let pair = [&pass.baton.mover, &*other];
        let closings = self.constraints.iter().filter_map(|constraint| constraint.loaded_closing(pair));
        // One that has let go, or has pressed for so long, is no blow.
        let mut blow = self.history.compression.take().filter(|blow| blow.passes < u8::MAX);
        let masses = [pass.baton.equations.as_deref(), theirs].map(|all| all.map_or(f32::INFINITY, |all| all.mass));
        match (closings.reduce(f32::max), &blow) {
            // The lighter assembly could not have taken that unless something held it, and that may let go.
            (Some(_), Some(blow)) if blow.impulse.linear.length() > blow.speed * masses[0].min(masses[1]) => {
                let constraints = self.constraints.iter_mut().filter(|_| blow.restitution > 0.0);
                if let Some(bearer) = constraints.max_by(|left, right| left.press().total_cmp(&right.press())) {
                    let striker = usize::from(masses[0] < masses[1]);
                    bearer.press_on(striker, blow.restitution, blow.speed, blow.impulse.linear.length(), pass.step);
                }
                return self.solve(pass, (other, 0.0), bounce);
            }
            (Some(closing), Some(blow)) if closing <= (1.0 - TELLING) * blow.speed => {
                *bounce = Some(self.rebound(blow, closing, pass, (other, theirs.is_some())));
                return true;
            }
            (Some(_), _) => {}
            (None, _) => blow = None,
        }
        // After a blow, the warm start can make a light body seem to rush in. To strike on that would feed the next such blow.
        let velocities = [(pass.baton.equations.as_deref(), pair[0]), (theirs, pair[1])]
            .map(|(equations, mover)| equations.map_or(mover.velocity, |equations| equations.velocity));
        let mut strike = || {
            self.constraints.iter_mut().find_map(|constraint| {
                let [restitution, speed, fall] = constraint.strike(pair, pass.step)?;
                constraint.forgo_bounce();
                (constraint.closing(velocities) + fall >= TELLING * speed).then_some([restitution, speed, fall])
            })
        };
        let begin = |[restitution, speed, fall]: [f32; 3]| Compression {
            restitution,
            speed,
            fall,
            passes: 0,
            impulse: SpatialF32::default(),
        };
        let Some(mut blow) = blow.or_else(|| strike().map(begin).map(Box::new)) else {
            return self.solve(pass, (other, 0.0), bounce);
        };
        self.constraints
            .iter_mut()
            .for_each(|constraint| constraint.compress([&mut pass.baton.mover, other], pass.step));
        (blow.passes, blow.impulse) = (blow.passes + 1, blow.impulse + self.last_press());
        self.history.compression = Some(blow);
        self.constraints.iter().any(ContactConstraint::is_loaded)
    }

    fn last_press(&self) -> SpatialF32 {
        self.constraints.iter().fold(SpatialF32::default(), |sum, constraint| sum + constraint.last_load().normal)
    }

    /// Gives the rest of the impulse, to two that would be `closing` so if it pressed as it last did. Returns the part of the
    /// partner's that the next pass must not start from.
    fn rebound(
        &mut self,
        blow: &Compression,
        closing: f32,
        pass: &mut Pass<'_>,
        (other, is_member): (&mut Mover, bool),
    ) -> SpatialF32 {
        let (press, offset) = (self.last_press(), self.history.offset.as_vec3a());
        let taken = blow.speed - closing + blow.fall * f32::from(blow.passes);
        let whole = (blow.impulse + press) * ((1.0 + blow.restitution) * (blow.speed - blow.fall) / taken);
        let rest = whole - blow.impulse;
        let own = if rest.linear.dot(press.linear) > 0.0 { rest } else { SpatialF32::default() };
        let reaction = |impulse: SpatialF32| impulse.acting_at(-offset) * -1.0;
        kick(&mut [&mut pass.baton.mover, other], own - press, [Vec3A::ZERO, -offset]);
        // The last press stays in the warm start of an assembly's body, where its links' answer to it is.
        let dropped = |is_member: bool| if is_member { own - press } else { own };
        pass.baton.note_bounce(dropped(pass.baton.equations.is_some()));
        for (mover, impulse) in [(&mut pass.baton.mover, own), (other, reaction(own))] {
            (mover.normal, mover.moment) = (mover.normal + impulse.linear, mover.moment + impulse.angular);
        }
        self.history.load = self.history.load + LoadF32 { normal: own, ..LoadF32::default() };
        self.constraints.iter_mut().for_each(ContactConstraint::unload);
        reaction(dropped(is_member))
    }
}
