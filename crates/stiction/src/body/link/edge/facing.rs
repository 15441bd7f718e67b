//! An edge in an exact solve: this body faces a partner that has said how it yields.

use smallvec::SmallVec;

use super::{Edge, Link, Work, sum, turned};
use crate::body::effects::influence::{Lean, Moment};
use crate::mechanics::link::{Attempt, Base, End, Means, Row, Step};
use crate::mechanics::spatial::{Spatial, Symmetric};

pub(crate) struct Exact {
    ends: [End; 2],
    attempt: Attempt,
    /// Of the two ends, as last solved.
    pub velocities: [Spatial; 2],
    base: Base,
    lean: Lean,
}

impl Edge {
    pub fn start(&mut self, moment: &Moment<'_>) {
        self.work = Work { system: std::mem::take(&mut self.work.system), ..Work::default() };

        if !self.is_dynamic() {
            let partner = self.anchored(moment);
            let step = Step { seconds: moment.seconds, attempt: Attempt::default() };
            self.face(moment.body, partner, Base { velocity: partner.velocity, mobility: Symmetric::ZERO }, step);
        }
    }

    /// For a partner that is not dynamic: works the rows out again from a better guess.
    pub fn refine(&mut self, own: End, attempt: Attempt) {
        if let Some(exact) = self.work.exact.as_deref().filter(|_| !self.is_dynamic()) {
            let step = Step { seconds: self.work.seconds, attempt };
            self.face(own, exact.ends[usize::from(!self.is_second)], exact.base.clone(), step);
        }
    }

    /// See [`Joint::misfit`].
    pub fn misfit(&self, size: f64, is_standing: bool) -> f64 {
        let Some(exact) = &self.work.exact else { return 0.0 };
        let misfit = |link: &Link| {
            let (ends, velocities) = (turned(exact.ends, link.is_reversed), turned(exact.velocities, link.is_reversed));
            link.joint.misfit(&ends, (!is_standing).then_some(velocities), size, self.work.seconds)
        };
        self.links.iter().map(misfit).fold(0.0, f64::max)
    }

    /// See [`Joint::whirl`].
    pub fn whirl(&self, size: f64) -> f64 {
        let Some(exact) = &self.work.exact else { return 0.0 };
        let whirl = |link: &Link| {
            let (ends, velocities) = (turned(exact.ends, link.is_reversed), turned(exact.velocities, link.is_reversed));
            link.joint.whirl(ends.map(|end| end.pose), velocities, size, self.work.seconds)
        };
        self.links.iter().map(whirl).fold(0.0, f64::max)
    }

    /// Notes where the step that has been solved leaves each link's turns at the frame's end.
    pub(super) fn keep_turns(&mut self) {
        let (Some(exact), half) = (&self.work.exact, self.work.seconds / 2.0) else { return };
        for Link { joint, is_reversed, .. } in self.links.iter_mut().filter(|link| link.joint.winds()) {
            let (ends, velocities) = (turned(exact.ends, *is_reversed), turned(exact.velocities, *is_reversed));
            let poses = ends.map(|end| end.pose);
            let near = joint.turns_after(poses, ends.map(|end| end.velocity), half);
            let [turns, rates] = joint.winding(poses, velocities, near);
            joint.turns = turns + rates * half;
        }
    }

    pub fn rows(&self) -> &[Row] {
        if self.work.exact.is_some() { &self.work.system.rows } else { &[] }
    }

    /// See [`Means::is_overdrawn`]. `energy` is this body's as solved.
    pub fn is_overdrawn(&self, means: &Means, energy: f64, speed: f64) -> bool {
        let (Some(exact), far) = (&self.work.exact, usize::from(!self.is_second)) else { return false };
        let theirs =
            self.inertia.map_or(0.0, |inertia| inertia.energy(exact.ends[far].pose.rotation, exact.velocities[far]));
        let last: f64 = self.links.iter().map(|link| link.steady.linear.length()).sum();
        means.is_overdrawn(self.rows(), energy + theirs, last * self.work.seconds, speed)
    }

    /// Takes in how the partner yields, for an exact solve.
    pub fn face(&mut self, own: End, partner: End, base: Base, step: Step) {
        let (mut ends, near) = (turned([own, partner], self.is_second), usize::from(self.is_second));
        match self.work.exact.as_deref() {
            Some(exact) if exact.attempt == step.attempt => ends = exact.ends,
            _ => {
                let kept = self.links.iter().map(|link| link.forces.clone()).collect::<SmallVec<[_; 1]>>();
                // An answer that was not believed is no guide.
                let is_guide = step.attempt.refinements > 0;
                if is_guide {
                    self.keep_forces();
                }
                for link in &mut self.links {
                    let pull = link.impulse.linear / step.seconds;
                    let is_larger = pull.length_squared() > link.pull.length_squared();
                    link.pull = if !is_guide {
                        link.steady.linear
                    } else if is_larger {
                        pull
                    } else {
                        link.pull
                    };
                }
                self.build_rows(ends, step);
                // Both ends share these, and the next attempt starts from them.
                self.links.iter_mut().zip(kept).for_each(|(link, forces)| link.forces = forces);
            }
        }
        self.work.system.against(&ends, near, &base);
        let ((momentum, inertia), velocities) = (self.work.system.lean(near), ends.map(|end| end.guess));
        let lean = Lean { momentum, inertia };
        self.work.exact = Some(Box::new(Exact { ends, attempt: step.attempt, velocities, base, lean }));
    }

    /// Until the partner has spoken, it is taken to pull as it did.
    pub fn lean(&self) -> Lean {
        self.work.exact.as_ref().map_or_else(|| Lean::steady(self.impulse()), |exact| exact.lean)
    }

    /// Takes in this body's solved velocity. Returns true if it now leans otherwise.
    pub fn solve(&mut self, velocity: Spatial) -> bool {
        let (near, Work { system, exact: Some(exact), .. }) = (usize::from(self.is_second), &mut self.work) else {
            return false;
        };
        let has_changed = system.solve(near, velocity);
        if has_changed {
            (exact.lean.momentum, exact.lean.inertia) = system.lean(near);
        }
        let reaction = sum(system.rows.iter(), 1 - near);
        exact.velocities =
            turned([velocity, exact.base.velocity + exact.base.mobility.apply(reaction)], self.is_second);
        let heat = system.rows.iter().map(|row| row.heat(exact.velocities)).sum();
        self.clear();
        self.gather();
        self.work.heat = heat;
        has_changed
    }
}
