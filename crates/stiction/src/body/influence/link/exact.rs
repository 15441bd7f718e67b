//! The exact solve of an assembly with no loop: Gaussian elimination, leaves first, with no order agreed beforehand.
//!
//! A body tells a partner how it yields once it has heard that from all its other partners. So the word runs in from the
//! leaves and back out, twice across each edge. Each answer takes in the body's contacts as they then hold. A body whose
//! answer has since proved wrong starts all this again in the next sweep, and silence means that all hold. In a loop no
//! one can speak first, and the bodies give up.

use super::{LinkNews, Links};
use crate::body::dynamic::Dynamic;
use crate::body::stage::SWEEPS_PER_TRIAL;
use crate::body::sweep::PASSES_IN_COMPANY;
use crate::body::{Letter, Outbox, Stage};
use crate::mail::{Delivery, Stamp};
use crate::mechanics::link::{Base, End};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::AGREEMENT;

/// Stirs of one sweep share a stamp. Its number lies past those of give-ups, which are counts of substeps.
const FIRST_STIR: u32 = 100;

#[derive(Default)]
pub(super) struct Progress {
    /// The last sweep in which the assembly was stirred.
    sweep: Option<u16>,
    /// The body as the frame started.
    end: End,
    /// The last answer, with no rounding to rest.
    pub velocity: Spatial,
    /// That answer breaks the law of a limit, a motor or friction.
    pub is_unsettled: bool,
}

impl Progress {
    pub fn starting(end: End) -> Self {
        Self { end, ..Self::default() }
    }
}

impl Links {
    /// Returns false if it had been stirred in this sweep.
    fn stir(&mut self, sweep: u16) -> bool {
        let is_new = self.exact.sweep.replace(sweep) != Some(sweep);
        for work in self.edges.iter_mut().filter(|_| is_new).map(|edge| &mut edge.work) {
            (work.has_stirred, work.has_heard, work.has_told) = (false, false, false);
        }
        is_new
    }

    fn unheard(&self) -> usize {
        self.live().filter(|edge| !edge.work.has_heard).count()
    }
}

impl Dynamic {
    pub(super) fn note_stir(
        &mut self,
        place: usize,
        sweep: u16,
        answer: Option<&(End, Base)>,
        stamp: Stamp,
        post: &mut Outbox<'_>,
    ) {
        self.rouse(post);
        let seconds = self.laws.seconds;
        let Some(links) = self.links_mut() else { return };
        let (is_new, edge) = (links.stir(sweep), &mut links.edges[place]);
        edge.work.has_stirred = true;
        match answer {
            Some((partner, base)) => {
                edge.face(links.exact.end, *partner, base.clone(), seconds);
                edge.work.has_heard = true;
            }
            None if is_new => post.follow_flood(edge.partner, stamp),
            None => post.drop_duplicate(edge.partner, stamp),
        }
        if is_new {
            post.book(self.turn(Stage::Down(sweep), post.turn().frame));
        }
    }

    /// Tells each partner that can now be told, and stirs the rest.
    pub(in crate::body) fn solve_links(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        let (frame, is_due) = (post.turn().frame, self.misleads_partners(sweep.saturating_sub(1)));
        if self.trial.frame != Some(frame) {
            return;
        }
        if is_due && self.links_mut().is_some_and(|links| links.stir(sweep)) {
            post.book(self.turn(Stage::Down(sweep), frame));
        }
        let Some(unheard) = self.links().filter(|links| links.exact.sweep == Some(sweep)).map(Links::unheard) else {
            return;
        };
        if unheard == 0
            || unheard == 1 && self.links().is_some_and(|links| links.live().all(|edge| !edge.work.has_told))
        {
            self.solve(PASSES_IN_COMPANY, true);
            self.is_unbalanced = !self.supports.is_empty();
            self.tell_yielding(unheard, post);
        }
        let stamp = post.shared_stamp(FIRST_STIR + u32::from(sweep));
        for edge in self.links_mut().into_iter().flat_map(|links| &mut links.edges).filter(|edge| edge.is_dynamic()) {
            if !std::mem::replace(&mut edge.work.has_stirred, true) {
                post.forward(&edge.address, Delivery::NextRound, stamp, Letter::Link(LinkNews::Stirs));
            }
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
                (edge.work.told, edge.work.has_told, edge.work.has_stirred) = (Some(Box::new(base)), true, true);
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
        if !is_in_loop && (!self.trial.is_solved || !self.misleads_partners(sweep)) {
            return true;
        }
        let has_run_out = is_in_loop || (sweep + 1).is_multiple_of(SWEEPS_PER_TRIAL);
        if has_run_out {
            self.patience = if is_in_loop { u8::MAX / 2 } else { self.patience };
            self.give_up(post);
        } else {
            post.book(Stage::Link(sweep + 1).during(post.turn().frame));
        }
        !has_run_out
    }
}
