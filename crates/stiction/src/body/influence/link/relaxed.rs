//! Links in relaxation. Before each pass a body tells its partners where it is and how it is going. Both ends of an edge
//! then work out the same impulse from the same two messages, so it is equal and opposite with no reply.

use std::sync::Arc;

use super::{LinkNews, Links};
use crate::body::dynamic::Dynamic;
use crate::body::influence::Moment;
use crate::body::{Letter, Outbox, Stage};
use crate::mail::{Delivery, Id, Stamp};
use crate::mechanics::link::End;
use crate::mechanics::spatial::Spatial;

#[derive(Debug, Default)]
pub(crate) struct Stride {
    pass: u8,
    pub(super) end: End,
    /// What the substep adds to its velocity if every load stays as it is.
    pub(super) change: Spatial,
    /// The fewest frames for which any body of the assembly has been slow, as far as it knows.
    slow_frames: u32,
}

impl Stride {
    /// For a partner that is not dynamic, and sends none.
    pub(super) fn of_anchor(end: End) -> Self {
        Self { end, ..Self::default() }
    }

    pub(super) fn parity(&self) -> usize {
        usize::from(self.pass % 2)
    }
}

#[derive(Default)]
pub(super) struct Progress {
    /// The last that it sent.
    own: Option<Arc<Stride>>,
    /// How many partners have spoken, for an even pass and for an odd one.
    heard: [usize; 2],
    /// What the last substep added to its velocity.
    pub change: Spatial,
    /// The most substeps that a partner has asked for.
    substeps: u8,
}

impl Links {
    pub(super) fn take_stride(&mut self, place: usize, stride: &Arc<Stride>) {
        let parity = stride.parity();
        self.edges[place].work.strides[parity] = Some(stride.clone());
        self.relaxed.heard[parity] += 1;
    }

    pub(super) fn pass(&mut self, moment: &Moment<'_>) -> Spatial {
        let Some(own) = &self.relaxed.own else { return Spatial::ZERO };
        self.relaxed.heard[own.parity()] = 0;
        let sum = self.edges.iter_mut().fold(Spatial::ZERO, |sum, edge| sum + edge.relax(own, moment));
        Spatial::new(sum.linear, self.turned_twist(sum.angular, moment))
    }
}

impl Dynamic {
    /// The substeps that its links need.
    pub(in crate::body) fn link_substeps(&self) -> u8 {
        let Some(links) = self.links() else { return 0 };
        let own = End { pose: self.pose, mobility: self.trial.mobility, links: links.count, ..End::default() };
        let wanted = links
            .edges
            .iter()
            .map(|edge| edge.substeps(own, self.laws.seconds))
            .fold(self.turning_substeps(), f64::max);
        [4, 8, 12, 16, 24, 32, 48].into_iter().find(|&count| f64::from(count) >= wanted).unwrap_or(64)
    }

    /// Those that the assembly has asked for in this frame.
    pub(in crate::body) fn assembly_substeps(&self) -> u8 {
        self.links().map_or(0, |links| links.relaxed.substeps)
    }

    pub(in crate::body) fn spread_over_links(&self, post: &mut Outbox<'_>) {
        let Some(links) = self.links() else { return };
        let (substeps, patience, frame) = (self.relaxation.substeps, self.patience, post.turn().frame);
        let stamp = post.shared_stamp(u32::from(substeps));
        for edge in links.live() {
            post.forward(
                &edge.address,
                Delivery::NextRound,
                stamp,
                Letter::Link(LinkNews::GivesUp { substeps, patience }),
            );
        }
        post.book(Stage::Relax.during(frame));
        // In case a partner fails.
        post.book(Stage::Commit.during(frame));
    }

    pub(super) fn note_link_give_up(
        &mut self,
        from: Id,
        substeps: u8,
        patience: u8,
        stamp: Stamp,
        post: &mut Outbox<'_>,
    ) {
        self.met = post.turn().frame;
        self.rouse(post);
        self.patience = self.patience.max(patience);
        if self.relaxation.substeps >= substeps {
            return post.drop_duplicate(from, stamp);
        }
        post.follow_flood(from, stamp);
        self.links_mut().into_iter().for_each(|links| links.relaxed.substeps = substeps);
        self.join(glam::DVec3::ZERO, post);
    }

    /// Tells its partners how it starts its next pass, unless it has. Returns whether they have all done so too.
    pub(in crate::body) fn exchange_strides(&mut self, post: &mut Outbox<'_>) -> bool {
        let Some(links) = self.links() else { return true };
        let (state, parity) = (&self.relaxation, usize::from(self.relaxation.pass % 2));
        let is_ready = links.relaxed.heard[parity] >= links.partners;
        if links.relaxed.own.as_ref().is_none_or(|own| own.pass != state.pass) {
            let heard = links.edges.iter().filter_map(|edge| edge.work.strides[1 - parity].as_ref());
            let slow_frames = heard.map(|stride| stride.slow_frames).fold(self.slow_frames, u32::min);
            // Bodies that press on it move it in the same pass, and so take half of its mass.
            let end = End { links: links.count * if state.uppers.is_empty() { 1.0 } else { 2.0 }, ..self.end() };
            let stride = Arc::new(Stride { pass: state.pass, end, change: self.plan_substep(&end), slow_frames });
            for edge in self.links().into_iter().flat_map(Links::live) {
                post.send(&edge.address, Delivery::NextRound, Letter::Link(LinkNews::Relaxes(stride.clone())));
            }
            self.slow_frames = slow_frames;
            self.links_mut().into_iter().for_each(|links| links.relaxed.own = Some(stride.clone()));
        }
        is_ready
    }

    /// Whether a kinematic partner keeps it going, or a motor that has not stalled.
    pub(in crate::body) fn is_driven_by_links(&self) -> bool {
        let moves = self.relaxation.velocity.speed(self.profile.radius) > self.profile.scale.slip();
        let drives = |edge: &super::Edge| edge.is_dragged() || moves && edge.has_running_motor();
        self.links().is_some_and(|links| links.edges.iter().any(drives))
    }
}
