//! A light body that is pinched between much heavier ones, or between one and the ground or its own links.
//!
//! A pass moves the heavy body only as far as the light one's inertia can, so it would sink in for many. The light body
//! solves all such edges, and so it solves them together: the load then goes straight through it.
//!
//! So does a body that [trembles](super::tremor) on rough ground, where one pass over many nearly equal contacts can ring for ever.

use glam::Vec3A;
use smallvec::SmallVec;

use super::baton::Baton;
use super::edge::{Edge, Pass};
use super::pass::take;
use crate::body::Outbox;
use crate::body::message::Letter;
use crate::body::rigid::RigidBody;
use crate::mail::Batons;
use crate::mechanics::relay::{Front, Mover};
use crate::mechanics::single::SpatialF32;

/// The rigid contacts of one body with what is heavy, fixed or kinematic, which wait in a pass until it has met them all.
#[derive(Default)]
struct Jaws<'a>(SmallVec<[(&'a mut Edge, Jaw); 4]>);

enum Jaw {
    Anchor(Box<Mover>),
    Dynamic(Box<Baton>),
}

impl Jaw {
    fn mover(&mut self) -> &mut Mover {
        match self {
            Self::Anchor(mover) => mover,
            Self::Dynamic(baton) => &mut baton.mover,
        }
    }

    /// Ends the pass of its `edge`. If that is solved already, it had these loads `before`.
    fn finish(
        self,
        edge: &mut Edge,
        before: Option<[Vec3A; 2]>,
        pass: &mut Pass<'_>,
        body: &mut RigidBody,
        post: &mut Outbox<'_>,
    ) {
        match self {
            Self::Anchor(mut mover) => edge.finish_on_anchor(pass, body, &mut mover, before.is_none(), post),
            Self::Dynamic(theirs) => edge.finish_with(pass, body, theirs, before, post),
        }
    }
}

/// One pass over the `edges` of a body that may be pinched. Returns how many batons the next one needs, and whether it is.
///
/// One that `is_wary` solves them together in any case. It trembles, or still has the loads of a pinch, which would shoot it
/// out if they were undone one at a time.
#[inline(never)]
pub(super) fn solve(
    edges: &mut [Edge],
    is_wary: bool,
    pass: &mut Pass<'_>,
    body: &mut RigidBody,
    batons: &mut Batons<Letter>,
    post: &mut Outbox<'_>,
) -> (u32, bool) {
    let (mut jaws, mut others, mut partners) = (Jaws::default(), SmallVec::<[_; 8]>::new(), 0);
    let is_rigid = |edge: &mut Edge| edge.is_active() && edge.contact().is_some_and(|contact| contact.is_rigid());
    for edge in edges {
        if !edge.is_dynamic() && pass.baton.equations.is_some() {
            edge.solve_on_anchor(pass, body, post);
        } else if !edge.is_dynamic() {
            if let Some(mover) = edge.start_on_anchor(pass, body, post.turn().frame) {
                let jaw = Jaw::Anchor(Box::new(mover));
                if is_rigid(edge) { jaws.0.push((edge, jaw)) } else { others.push((edge, jaw)) }
            }
        } else if (pass.number == 0 || edge.is_active())
            && let Some(mut theirs) = take(batons, edge.partner())
        {
            edge.start_with(pass, body, &mut theirs);
            partners += u32::from(edge.is_active());
            let jaw = Jaw::Dynamic(theirs);
            if edge.is_heavy() && is_rigid(edge) { jaws.0.push((edge, jaw)) } else { others.push((edge, jaw)) }
        }
    }
    // These come first, since the least change in their loads throws the velocity that the others would see.
    let is_pinched = jaws.solve(is_wary, pass, body, post);
    others.into_iter().for_each(|(edge, other)| other.finish(edge, None, pass, body, post));
    (partners, is_pinched)
}

impl Jaws<'_> {
    /// Solves the edges, and passes their batons on. Returns whether they pinch the body.
    fn solve(mut self, is_wary: bool, pass: &mut Pass<'_>, body: &mut RigidBody, post: &mut Outbox<'_>) -> bool {
        let before: SmallVec<[_; 4]> = self.0.iter_mut().map(|(_, jaw)| jaw.mover().loads()).collect();
        let is_pinched = self.pinch(pass);
        let is_solved = is_pinched || is_wary;
        if is_solved {
            self.solve_together(pass);
        }
        for ((edge, jaw), before) in self.0.into_iter().zip(before) {
            jaw.finish(edge, is_solved.then_some(before), pass, body, post);
        }
        is_pinched
    }

    /// Whether a heavy body presses it against another or its links, or is about to.
    fn pinch(&mut self, pass: &Pass<'_>) -> bool {
        let mut normals = SmallVec::<[_; 8]>::new();
        for (edge, jaw) in &mut self.0 {
            let Some(contact) = edge.contact() else { continue };
            let is_heavy = matches!(jaw, Jaw::Dynamic(_));
            let near = contact.near([&pass.baton.mover, jaw.mover()], pass.step);
            normals.extend(near.map(|(normal, presses)| (normal, is_heavy && presses)));
        }
        let is_linked = pass.baton.equations.is_some();
        normals.iter().any(|(normal, presses)| {
            *presses && (is_linked || normals.iter().any(|(other, _)| other.dot(*normal) < 0.0))
        })
    }

    fn solve_together(&mut self, pass: &mut Pass<'_>) {
        // Its links take part, and are solved again once the pass is over.
        let linked = pass.baton.equations.as_deref().map(|all| (all.rows.clone(), all.contacts, all.warm_start));
        let (mut rows, mut count, warm_start) = linked.unwrap_or_default();
        let (own_rows, mut fronts, mut is_struck) = (rows.len(), Vec::new(), false);
        // All read the velocities before any takes its last impulse out of them.
        let mut theirs = vec![Vec::new(); self.0.len()];
        for ((edge, jaw), theirs) in self.0.iter_mut().zip(&mut theirs) {
            let ends = (&mut rows, matches!(jaw, Jaw::Dynamic(_)).then_some(theirs));
            let Some(contact) = edge.contact() else { continue };
            is_struck |=
                contact.add_rows([&mut pass.baton.mover, jaw.mover()], (pass.baton.body, &mut count), ends, pass.step);
        }
        for ((edge, jaw), theirs) in self.0.iter_mut().zip(&theirs) {
            edge.contact().into_iter().for_each(|contact| contact.withdraw([&mut pass.baton.mover, jaw.mover()]));
            let (mut front, mover) = (Front::default(), jaw.mover());
            front.assemble(theirs, ([&mover.mobility.exact(); 2], mover.velocity.exact()), std::iter::empty());
            fronts.push(front);
        }
        let (mut front, own) = (Front::default(), &mut pass.baton.mover);
        let mobility = own.mobility.exact();
        let heavy = self.0.iter_mut().map(|(_, jaw)| jaw.mover().mobility.linear).filter(|mobility| *mobility > 0.0);
        let laden = own.mobility.scaled(heavy.fold(own.mobility.linear, f32::min) / own.mobility.linear).exact();
        let velocity = own.velocity.exact() - mobility.apply(warm_start.exact());
        front.assemble(&rows, ([&mobility, &laden], velocity), fronts.iter());
        front.eliminate();
        front.solve_left(0.0);
        front.substitute();
        let pulled = rows[..own_rows].iter().fold(velocity, |sum, row| sum + mobility.apply(front.impulse(row)));
        own.velocity = SpatialF32::of(pulled);
        for (edge, jaw) in &mut self.0 {
            let Some(contact) = edge.contact() else { continue };
            contact.take_answers(&rows, &front);
            // The next pass must not start from a blow.
            if let Some([own, theirs]) = contact.apply([&mut pass.baton.mover, jaw.mover()], is_struck) {
                pass.baton.note_bounce(own);
                if let Jaw::Dynamic(baton) = jaw {
                    baton.note_bounce(theirs);
                }
            }
        }
    }
}
