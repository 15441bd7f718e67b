//! An edge in relaxation.

use glam::DVec3;

use super::{Edge, turned};
use crate::body::influence::Moment;
use crate::body::influence::link::relaxed::Stride;
use crate::mechanics::link::{End, Step};
use crate::mechanics::spatial::Spatial;

impl Edge {
    /// Returns the impulse on this body in one pass.
    pub fn relax(&mut self, own: &Stride, moment: &Moment<'_>) -> Spatial {
        let anchored;
        let partner = match &self.work.strides[own.parity()] {
            Some(stride) => stride,
            // It has failed.
            None if self.is_dynamic => return Spatial::ZERO,
            None => {
                anchored = Stride::of_anchor(self.anchored(moment));
                &anchored
            }
        };
        // The last pass leaves its rows for the next frame.
        let is_last = moment.elapsed + 1.5 * moment.seconds > moment.laws.seconds;
        if let Some((strand, sum)) = self.work.strand.as_mut().filter(|_| !is_last) {
            let (span, velocity) = (
                own.end.pose.position - partner.end.pose.position,
                own.end.velocity.linear - partner.end.velocity.linear,
            );
            let impulse = strand.impulse(span, velocity);
            *sum += impulse;
            return Spatial::along(impulse);
        }
        let both = turned([own, partner], self.is_second);
        self.relax_rows(both.map(|stride| stride.end), both.map(|stride| stride.change), moment)
    }

    /// `changes` are what the next substep would add to the velocities.
    fn relax_rows(&mut self, ends: [End; 2], changes: [Spatial; 2], moment: &Moment<'_>) -> Spatial {
        let last = (moment.elapsed > 0.0).then(|| self.work.system.loads());
        if last.is_none() {
            self.start_passes(ends, moment);
        } else if let Some((_, sum)) = self.work.strand.take() {
            self.links[0].impulse.linear += sum;
        }
        self.build_rows(ends, Step::relaxed(moment.seconds, moment.laws.seconds));
        let system = &mut self.work.system;
        let last = last.unwrap_or_else(|| system.loads());
        system.relax(&ends, changes, &last);
        self.work.heat += system.rows.iter().map(|row| row.heat(ends.map(|end| end.velocity))).sum::<f64>();
        self.gather()
    }

    fn start_passes(&mut self, ends: [End; 2], moment: &Moment<'_>) {
        for link in self.links.iter_mut().filter(|link| link.forces.is_empty()) {
            link.slack = link.joint.slack(&turned(ends, link.is_reversed), moment.laws.seconds);
        }
        self.clear();
        self.work.exact = None;
        if let [link] = &self.links[..] {
            let strand = link.slackened().strand(&ends, moment.seconds, moment.laws.seconds);
            self.work.strand = strand.map(|strand| (strand, DVec3::ZERO));
        } else if self.was_exact && self.is_jointed() {
            // Several rigid links may hold great loads against each other, which relaxation would let loose.
            self.links.iter_mut().for_each(|link| link.forces.clear());
        }
    }
}
