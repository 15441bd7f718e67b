//! The exact solve of an assembly with no loop: Gaussian elimination, leaves first, with no order agreed beforehand.
//!
//! A flood first stirs the assembly. A body then tells a partner how it yields once it has heard that from all its other
//! partners, so the word runs in from the leaves and back out, twice across each edge. Each answer takes in the body's
//! contacts as they then hold. A body whose answer has since proved wrong starts all this again in the next sweep, and
//! silence means that all hold. In a loop no one can speak first, and the bodies give up.

use super::{LinkNews, Links};
use crate::body::dynamic::Dynamic;
use crate::body::influence::Moment;
use crate::body::stage::SWEEPS_PER_TRIAL;
use crate::body::sweep::PASSES_IN_COMPANY;
use crate::body::{Letter, Outbox, Stage};
use crate::mail::{Delivery, Id, Stamp, Turn};
use crate::mechanics::link::{Base, End, MOST_REFINEMENTS, Step};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::AGREEMENT;

/// The [misfit](crate::mechanics::link::Joint::misfit) that is worth a refinement: for an assembly, and for a body that
/// needs no mail to make one.
const MISFIT: f64 = 2e-4;
const MISFIT_ALONE: f64 = 1e-6;

#[derive(Default)]
pub(super) struct Progress {
    /// The last sweep in which the assembly was stirred.
    sweep: Option<u16>,
    refinements: u8,
    /// The body as the frame started, with its size and the frame's length.
    end: End,
    size: f64,
    seconds: f64,
    /// The last answer, with no rounding to rest.
    pub velocity: Spatial,
    /// That answer breaks the law of a limit, a motor or friction.
    pub is_unsettled: bool,
}

impl Progress {
    pub fn starting(moment: &Moment<'_>) -> Self {
        let (end, size, seconds) = (moment.body, moment.profile.scale.size, moment.seconds);
        Self { end, size, seconds, velocity: end.velocity, ..Self::default() }
    }
}

impl Links {
    fn unheard(&self) -> usize {
        self.live().filter(|edge| !edge.work.has_heard).count()
    }

    fn needs_refining(&self, misfit: f64) -> bool {
        self.exact.refinements < MOST_REFINEMENTS && self.edges.iter().any(|edge| edge.misfit(self.exact.size) > misfit)
    }

    fn refine(&mut self, refinements: u8) {
        (self.exact.refinements, self.exact.end.guess) = (refinements, self.exact.velocity);
        self.edges.iter_mut().for_each(|edge| edge.refine(self.exact.end, refinements));
    }

    /// For a body with no dynamic partner. Returns whether it did.
    pub(super) fn refine_alone(&mut self) -> bool {
        let is_needed = self.live().next().is_none() && self.needs_refining(MISFIT_ALONE);
        if is_needed {
            self.refine(self.exact.refinements + 1);
        }
        is_needed
    }
}

/// The turn of a sweep's stage in which bodies tell how they yield. The stirring comes before.
fn yielding_turn(sweep: u16, frame: u64) -> Turn {
    Turn { place: 1, ..Stage::Link(sweep).during(frame) }
}

impl Dynamic {
    pub(super) fn note_stir(&mut self, from: Id, sweep: u16, refinements: u8, stamp: Stamp, post: &mut Outbox<'_>) {
        self.rouse(post);
        if self.stir_assembly(Some(from), sweep, refinements, post) {
            post.follow_flood(from, stamp);
        } else {
            post.drop_duplicate(from, stamp);
        }
    }

    /// Returns false if it has been stirred in this sweep, with as many refinements.
    fn stir_assembly(&mut self, from: Option<Id>, sweep: u16, refinements: u8, post: &mut Outbox<'_>) -> bool {
        let (frame, check) = (post.turn().frame, self.turn(Stage::Down(sweep), post.turn().frame));
        let Some(links) = self.links_mut() else { return false };
        if links.exact.sweep.replace(sweep) == Some(sweep) && refinements <= links.exact.refinements {
            return false;
        }
        if refinements > links.exact.refinements {
            links.refine(refinements);
        }
        // Those of one sweep merge. The numbers lie past those of give-ups, which are counts of substeps.
        let stamp = post.shared_stamp(100 * (1 + u32::from(sweep)) + u32::from(refinements));
        for edge in links.edges.iter_mut().filter(|edge| edge.is_dynamic()) {
            (edge.work.has_heard, edge.work.has_told) = (false, false);
            if Some(edge.partner) != from && (sweep > 0 || !edge.is_awake) {
                post.forward(&edge.address, Delivery::NextRound, stamp, Letter::Link(LinkNews::Stirs(refinements)));
            }
        }
        if links.unheard() == 1 {
            post.book(yielding_turn(sweep, frame));
        }
        post.book(check);
        true
    }

    pub(super) fn note_yielding(&mut self, place: usize, sweep: u16, answer: &(End, Base), post: &mut Outbox<'_>) {
        self.rouse(post);
        self.stir_assembly(None, sweep, self.links().map_or(0, |links| links.exact.refinements), post);
        let Some(links) = self.links_mut() else { return };
        let Progress { end, seconds, refinements, .. } = links.exact;
        links.edges[place].face(end, answer.0, answer.1.clone(), Step { seconds, is_relaxed: false, refinements });
        links.edges[place].work.has_heard = true;
    }

    /// Stirs the assembly if it has cause to, and then tells each partner that can be told.
    pub(in crate::body) fn solve_links(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        let Some(links) = self.links().filter(|_| self.trial.frame == Some(frame)) else { return };
        let (is_stirred, unheard) = (links.exact.sweep == Some(sweep), links.unheard());
        if post.turn() < yielding_turn(sweep, frame) {
            let is_rough = links.exact.sweep.is_some() && !is_stirred && links.needs_refining(MISFIT);
            if is_rough || !is_stirred && self.misleads_partners(sweep.saturating_sub(1)) {
                self.stir_assembly(None, sweep, links.exact.refinements + u8::from(is_rough), post);
            }
        } else if is_stirred && (unheard == 0 || unheard == 1 && links.live().all(|edge| !edge.work.has_told)) {
            self.solve(PASSES_IN_COMPANY, true);
            self.is_unbalanced = !self.supports.is_empty();
            self.tell_yielding(unheard, post);
        }
    }

    fn tell_yielding(&mut self, unheard: usize, post: &mut Outbox<'_>) {
        let (Some(laden), Some(mut all)) = (self.laden_inertia(), self.influences.take()) else { return };
        for links in all.links.iter_mut() {
            let is_next = |edge: &&mut super::Edge| {
                edge.is_dynamic() && !edge.work.has_told && edge.work.has_heard == (unheard == 0)
            };
            for edge in links.edges.iter_mut().filter(is_next) {
                let mut others = laden;
                others.add_scaled(&edge.lean().inertia, -1.0);
                let mobility = self.restrained(&others.inverse());
                let base = Base { velocity: links.exact.velocity - mobility.apply(edge.impulse()), mobility };
                let news = LinkNews::Yields(Box::new((links.exact.end, base.clone())));
                post.send(&edge.address, Delivery::NextRound, Letter::Link(news));
                (edge.work.told, edge.work.has_told) = (Some(Box::new(base)), true);
            }
        }
        self.influences = Some(all);
    }

    /// Whether a partner takes it to move otherwise than it does, or has heard nothing in this frame.
    fn misleads_partners(&self, sweep: u16) -> bool {
        let Some(links) = self.links() else { return false };
        let (Progress { velocity, end, is_unsettled, .. }, radius) = (&links.exact, self.profile.radius);
        // Where several supports share a load, a wrong guess shows only in the joints' slight give. That is looked for at
        // first, and then let go, since it moves nothing.
        let is_early = sweep % SWEEPS_PER_TRIAL < 4;
        let noise = 1e-8 * velocity.speed(radius) + self.profile.scale.stillness() * if is_early { 0.01 } else { 1.0 };
        let tolerance =
            noise + AGREEMENT * (*velocity - end.velocity).speed(radius) * if is_early { 1.0 } else { 100.0 };
        let is_true = |told: &Base, impulse: Spatial| {
            (*velocity - told.velocity - told.mobility.apply(impulse)).speed(radius) <= tolerance
        };
        links
            .live()
            .any(|edge| *is_unsettled || !edge.work.told.as_deref().is_some_and(|told| is_true(told, edge.impulse())))
    }

    /// After a solve in `sweep`: has the assembly solved again if need be. Returns false if it has given up instead.
    pub(in crate::body) fn check_links(&mut self, sweep: u16, post: &mut Outbox<'_>) -> bool {
        let is_in_loop = self.links().is_some_and(|links| links.exact.sweep.is_some() && links.unheard() > 0);
        let is_last = (sweep + 1).is_multiple_of(SWEEPS_PER_TRIAL);
        let is_rough = || !is_last && self.links().is_some_and(|links| links.needs_refining(MISFIT));
        if !is_in_loop && !(self.trial.is_solved && (self.misleads_partners(sweep) || is_rough())) {
            return true;
        }
        let has_run_out = is_in_loop || is_last;
        if has_run_out {
            self.patience = if is_in_loop { u8::MAX / 2 } else { self.patience };
            self.give_up(post);
        } else {
            post.book(Stage::Link(sweep + 1).during(post.turn().frame));
        }
        !has_run_out
    }
}
