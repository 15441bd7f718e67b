//! At each barrier, debug builds check that both ends of an edge agree on who solves it and on its load.

use std::collections::BTreeMap;

use crate::body::Claim;
use crate::mail::Id;

/// The claims of all that relaxed in this frame.
#[derive(Default)]
pub(super) struct Validator(BTreeMap<Id, Box<[Claim]>>);

impl Validator {
    pub fn note(&mut self, body: Id, claims: Box<[Claim]>) {
        self.0.insert(body, claims);
    }

    /// The first edge whose ends disagree, if any. It then forgets the frame.
    pub fn take_disagreement(&mut self) -> Option<String> {
        let all = std::mem::take(&mut self.0);
        let mut claims = all.iter().flat_map(|(body, claims)| claims.iter().map(move |claim| (*body, claim)));
        claims.find_map(|(body, claim)| {
            let mirror = all.get(&claim.partner).and_then(|theirs| theirs.iter().find(|mirror| mirror.partner == body));
            let agrees =
                mirror.is_some_and(|mirror| mirror.solves_it != claim.solves_it && mirror.impulse == -claim.impulse);
            (!agrees).then(|| format!("body {body} has {claim:?}, and its partner has {mirror:?}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    #[test]
    fn only_one_solver_and_opposite_loads_agree() {
        for (solves_it, impulse, partner, agrees) in [
            (false, DVec3::NEG_Y, 0, true),
            (true, DVec3::NEG_Y, 0, false),
            (false, DVec3::Y, 0, false),
            (false, DVec3::NEG_Y, 2, false),
        ] {
            let mut validator = Validator::default();
            validator.note(0, [Claim { partner: 1, solves_it: true, impulse: DVec3::Y }].into());
            validator.note(1, [Claim { partner, solves_it, impulse }].into());
            assert_eq!(validator.take_disagreement().is_none(), agrees);
        }
    }
}
