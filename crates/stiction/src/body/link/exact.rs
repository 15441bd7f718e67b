//! The exact solve of an assembly with no loop: Gaussian elimination, leaves first, with no order agreed beforehand.
//!
//! A flood first stirs the assembly. A body then tells a partner how it yields once it has heard that from all its other
//! partners, so the word runs in from the leaves and back out, twice across each edge. Each answer takes in the body's
//! contacts as they then hold. A body whose answer has since proved wrong starts all this again in the next sweep, and
//! silence means that all hold. In a loop no one can speak first, and the bodies give up.

use super::{Edge, LinkNews, Links};
use crate::body::effects::influence::Moment;
use crate::body::exact::ExactBody;

use crate::body::exact::sweep::PASSES_IN_COMPANY;
use crate::body::{Letter, Outbox, Stage};
use crate::mail::{Delivery, Id, Stamp, Turn};
use crate::mechanics::link::{Attempt, Base, End, Means, Step};
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;

#[derive(Default)]
pub(crate) struct Progress {
    /// The last sweep in which the assembly was stirred.
    pub sweep: Option<u16>,
    pub attempt: Attempt,
    /// The body as the frame started, with its own means and its tolerances.
    pub end: End,
    pub means: Means,
    pub body: Option<(Inertia, Scale)>,
    pub seconds: f64,
    /// The last answer, with no rounding to rest.
    pub velocity: Spatial,
    /// That answer breaks the law of a limit, a motor or friction.
    pub is_unsettled: bool,
}

impl Progress {
    pub fn starting(moment: &Moment<'_>) -> Self {
        let (end, inertia) = (moment.body, moment.profile.inertia);
        let means = inertia.map(|inertia| Means::of(&inertia, &end, moment.free)).unwrap_or_default();
        let body = inertia.map(|inertia| (inertia, moment.profile.scale));
        Self { end, means, body, seconds: moment.seconds, velocity: end.velocity, ..Self::default() }
    }
}

impl Links {
    pub fn unheard(&self) -> usize {
        self.live().filter(|edge| !edge.work.has_heard).count()
    }

    pub fn try_again(&mut self, attempt: Attempt) {
        let guess = if attempt.refinements > 0 { self.exact.velocity } else { self.exact.end.velocity };
        let corrects = attempt.refinements > 0 && !self.is_too_fast();
        self.spin.correction = if corrects { self.wanted_correction() } else { glam::DVec3::ZERO };
        (self.exact.attempt, self.exact.end.guess) = (attempt, guess);
        self.edges.iter_mut().for_each(|edge| edge.refine(self.exact.end, attempt));
    }

    /// Those of the body and of all that lies beyond its edges, but for the one to `partner`.
    pub fn means(&self, partner: Option<Id>) -> Means {
        let edges = self.edges.iter().filter(|edge| Some(edge.partner) != partner);
        edges.fold(self.exact.means, |sum, edge| (sum + edge.work.means).with_rows(edge.rows()))
    }
}

/// The turn of a sweep's stage in which bodies tell how they yield. The stirring comes before.
fn yielding_turn(sweep: u16, frame: u64) -> Turn {
    Turn { place: 1, ..Stage::Link(sweep).during(frame) }
}

impl ExactBody<'_> {
    pub fn note_stir(&mut self, from: Id, sweep: u16, attempt: Attempt, stamp: Stamp, post: &mut Outbox<'_>) {
        self.rouse(post);
        if self.stir_assembly(Some(from), sweep, attempt, post) {
            post.follow_flood(from, stamp);
        } else {
            post.drop_duplicate(from, stamp);
        }
    }

    /// Returns false if it has been stirred in this sweep, in as late a way.
    fn stir_assembly(&mut self, from: Option<Id>, sweep: u16, attempt: Attempt, post: &mut Outbox<'_>) -> bool {
        let (frame, check) = (post.turn().frame, self.turn(Stage::Down(sweep), post.turn().frame));
        let Some(links) = self.body.links_mut() else { return false };
        if links.exact.sweep.replace(sweep) == Some(sweep) && attempt <= links.exact.attempt {
            return false;
        }
        if attempt > links.exact.attempt {
            links.try_again(attempt);
        }
        // Those of one sweep merge. The numbers lie past those of give-ups, which are counts of substeps.
        let stamp = post.shared_stamp(
            100 * (1 + u32::from(sweep)) + 10 * u32::from(attempt.is_plain) + u32::from(attempt.refinements),
        );
        for edge in links.edges.iter_mut().filter(|edge| edge.is_dynamic()) {
            (edge.work.has_heard, edge.work.has_told) = (false, false);
            if Some(edge.partner) != from && (sweep > 0 || !edge.is_awake) {
                post.forward(&edge.address, Delivery::NextRound, stamp, Letter::Link(LinkNews::Stirs(attempt)));
            }
        }
        if links.unheard() == 1 {
            post.book(yielding_turn(sweep, frame));
        }
        post.book(check);
        true
    }

    pub fn note_yielding(&mut self, place: usize, sweep: u16, answer: &(End, Base, Means), post: &mut Outbox<'_>) {
        self.rouse(post);
        self.stir_assembly(None, sweep, self.body.links().map(|links| links.exact.attempt).unwrap_or_default(), post);
        let Some(links) = self.body.links_mut() else { return };
        let Progress { end, seconds, attempt, .. } = links.exact;
        links.edges[place].face(end, answer.0, answer.1.clone(), Step { seconds, attempt });
        (links.edges[place].work.has_heard, links.edges[place].work.means) = (true, answer.2);
    }

    /// Stirs the assembly if it has cause to, and then tells each partner that can be told.
    pub fn solve_links(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        let Some(links) = self.body.links().filter(|_| self.exact.trial.frame == Some(frame)) else { return };
        let (is_stirred, unheard) = (links.exact.sweep == Some(sweep), links.unheard());
        if post.turn() < yielding_turn(sweep, frame) {
            let better = links.exact.sweep.filter(|_| !is_stirred).and_then(|_| links.better_attempt());
            if better.is_some() || !is_stirred && self.misleads_partners(sweep.saturating_sub(1)) {
                self.stir_assembly(None, sweep, better.unwrap_or(links.exact.attempt), post);
            }
        } else if is_stirred && (unheard == 0 || unheard == 1 && links.live().all(|edge| !edge.work.has_told)) {
            self.solve(PASSES_IN_COMPANY);
            // With no answer it stays silent, and the assembly gives up as it does in a loop.
            let has_answer = self.exact.trial.velocity.is_finite();
            self.body.changes.loads = !self.exact.supports.is_empty() || !has_answer;
            if has_answer {
                self.tell_yielding(unheard, post);
            }
        }
    }

    fn tell_yielding(&mut self, unheard: usize, post: &mut Outbox<'_>) {
        let (Some(laden), Some(mut all)) = (self.laden_inertia(), self.body.influences.take()) else { return };
        for links in all.links.iter_mut() {
            for place in 0..links.edges.len() {
                let Edge { partner, ref work, .. } = links.edges[place];
                if !links.edges[place].is_dynamic() || work.has_told || work.has_heard != (unheard == 0) {
                    continue;
                }
                let (means, edge) = (links.means(Some(partner)), &mut links.edges[place]);
                let mut others = laden;
                others.add_scaled(&edge.lean().inertia, -1.0);
                let mobility = self.restrained(&others.inverse());
                let base = Base { velocity: links.exact.velocity - mobility.apply(edge.impulse()), mobility };
                let news = LinkNews::Yields(Box::new((links.exact.end, base.clone(), means)));
                post.send(&edge.address, Delivery::NextRound, Letter::Link(news));
                (edge.work.told, edge.work.has_told) = (Some(Box::new(base)), true);
            }
        }
        self.body.influences = Some(all);
    }
}
