//! A light body that is pinched between much heavier ones, or between one and the ground or its own links.
//!
//! A pass moves the heavy body only as far as the light one's inertia can, so it would sink in for many. The light body
//! solves all such edges, and so it solves them together: the load then goes straight through it, at any ratio of masses.
//!
//! So does a body that trembles on rough ground, where one pass over many nearly equal contacts can ring for ever.

use smallvec::SmallVec;

use super::baton::Baton;
use super::edge::{Edge, Pass};
use crate::body::Outbox;
use crate::body::rigid::RigidBody;
use crate::mechanics::relay::{Front, Mover};
use crate::mechanics::single::SpatialF32;

/// The edges of one body to what is heavy, fixed or kinematic, which wait in a pass until it has met them all.
#[derive(Default)]
pub(super) struct Jaws<'a>(SmallVec<[(&'a mut Edge, Jaw); 4]>);

pub(super) enum Jaw {
    Anchor(Box<Mover>),
    Heavy(Box<Baton>),
}

impl Jaw {
    fn mover(&mut self) -> &mut Mover {
        match self {
            Self::Anchor(mover) => mover,
            Self::Heavy(baton) => &mut baton.mover,
        }
    }
}

impl<'a> Jaws<'a> {
    pub fn add(&mut self, edge: &'a mut Edge, jaw: Jaw) {
        self.0.push((edge, jaw));
    }

    /// Solves the edges, and passes their batons on.
    pub fn solve(mut self, trembles: bool, pass: &mut Pass<'_>, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let before: SmallVec<[_; 4]> = self.0.iter_mut().map(|(_, jaw)| jaw.mover().loads()).collect();
        let is_pinched = self.pinch(trembles, pass);
        if is_pinched {
            self.solve_together(pass);
        }
        for ((edge, jaw), before) in self.0.into_iter().zip(before) {
            match jaw {
                Jaw::Anchor(mut mover) => edge.finish_on_anchor(pass, body, &mut mover, !is_pinched, post),
                Jaw::Heavy(theirs) => edge.finish_with(pass, body, theirs, is_pinched.then_some(before), post),
            }
        }
    }

    /// Whether a heavy body presses it against another or its links, or is about to, or it `trembles` on any.
    fn pinch(&mut self, trembles: bool, pass: &Pass<'_>) -> bool {
        let mut normals = SmallVec::<[_; 8]>::new();
        for (edge, jaw) in &mut self.0 {
            let Some(contact) = edge.contact().filter(|contact| contact.is_rigid()) else { return false };
            let is_heavy = matches!(jaw, Jaw::Heavy(_));
            let near = contact.near([&pass.baton.mover, jaw.mover()], pass.step);
            normals.extend(near.map(|(normal, presses)| (normal, is_heavy && presses)));
        }
        let is_linked = pass.baton.equations.is_some();
        trembles && !normals.is_empty()
            || normals.iter().any(|(normal, presses)| {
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
            let ends = (&mut rows, matches!(jaw, Jaw::Heavy(_)).then_some(theirs));
            let Some(contact) = edge.contact() else { continue };
            is_struck |=
                contact.add_rows([&mut pass.baton.mover, jaw.mover()], (pass.baton.body, &mut count), ends, pass.step);
        }
        for ((edge, jaw), theirs) in self.0.iter_mut().zip(&theirs) {
            edge.contact().into_iter().for_each(|contact| contact.withdraw([&mut pass.baton.mover, jaw.mover()]));
            let (mut front, mover) = (Front::default(), jaw.mover());
            front.assemble(theirs, (&mover.mobility.exact(), mover.velocity.exact()), std::iter::empty());
            fronts.push(front);
        }
        let (mut front, own) = (Front::default(), &mut pass.baton.mover);
        let mobility = own.mobility.exact();
        let velocity = own.velocity.exact() - mobility.apply(warm_start.exact());
        front.assemble(&rows, (&mobility, velocity), fronts.iter());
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
                if let Jaw::Heavy(baton) = jaw {
                    baton.note_bounce(theirs);
                }
            }
        }
    }
}
