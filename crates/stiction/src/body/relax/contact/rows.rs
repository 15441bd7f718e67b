//! A contact that is solved together with others, by an [elimination](crate::body::relax::elimination) or in a
//! [pinch](crate::body::relax::pinch).

use glam::Vec3A;

use super::ContactSolver;
use crate::mail::Id;
use crate::mechanics::relay::{ContactConstraint, Front, Mover, Owner, Pair, RowEnd, RowLists, Substep};
use crate::mechanics::single::SpatialF32;

impl ContactSolver {
    /// It is no soft material's, which a pass can follow.
    pub fn is_rigid(&self) -> bool {
        self.constraints.iter().all(ContactConstraint::is_rigid)
    }

    /// The normal of each constraint that could bear a load in this pass, and whether it is set to.
    pub fn near<'a>(&'a self, pair: [&'a Mover; 2], step: Substep) -> impl Iterator<Item = (Vec3A, bool)> + 'a {
        self.constraints
            .iter()
            .filter_map(move |constraint| Some((constraint.normal(), constraint.presses(pair, step)?)))
    }

    /// In place of [`Self::solve`]: adds its rows to the `ends` of the two bodies. They are named by the `body` that solves it,
    /// and the `count` of that one's constraints so far. Returns whether it is struck.
    #[inline(never)]
    pub fn add_rows(
        &mut self,
        [own, other]: Pair<'_>,
        (body, count): (Id, &mut u32),
        mut ends: RowLists<'_>,
        step: Substep,
    ) -> bool {
        (self.history.first_number, self.history.was_eliminated) = (Some(*count), true);
        let mut is_struck = false;
        for constraint in &mut self.constraints {
            let ends = (&mut *ends.0, ends.1.as_deref_mut());
            is_struck |= constraint.add_rows([own, other], Owner::Contact(body, *count), ends, step);
            *count += 1;
        }
        is_struck
    }

    /// Takes the impulse of the last pass out of the two bodies' velocities.
    pub fn withdraw(&self, mut pair: Pair<'_>) {
        self.constraints.iter().for_each(|constraint| constraint.withdraw(&mut pair));
    }

    /// Gives the two bodies the impulses that it has [taken](Self::take_answers). If that `is_a_blow`, it does not keep
    /// them, and returns them.
    pub fn apply(&mut self, mut pair: Pair<'_>, is_a_blow: bool) -> Option<[SpatialF32; 2]> {
        let before = [pair[0].load(), pair[1].load()];
        self.constraints.iter_mut().for_each(|constraint| constraint.apply_answer(&mut pair, is_a_blow));
        is_a_blow.then(|| [pair[0].load() - before[0], pair[1].load() - before[1]])
    }

    /// Takes what `front` has found for its own among the body's `rows`.
    pub fn take_answers(&mut self, rows: &[RowEnd], front: &Front) {
        let Some(first) = self.history.first_number.take() else { return };
        for (number, constraint) in (first..).zip(&mut self.constraints) {
            let own = rows.iter().filter(|row| matches!(row.name.0, Owner::Contact(_, own) if own == number));
            constraint.take_answers(own, front);
        }
    }
}
