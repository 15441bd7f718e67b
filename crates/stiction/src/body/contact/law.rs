//! The law of a contact, which may differ from part to part, and with its slope under a character.

use glam::DVec3;

use crate::body::dig::neighbour::Neighbour;
use crate::body::rigid::RigidBody;
use crate::body::{Laws, Profile};
use crate::mechanics::contact::surface::{Coefficients, FrictionLaw};

impl Laws {
    /// That of a patch between pieces with these `coats`, whose `normal` points at the first body. It comes with the velocity
    /// at which walking makes the first pass over the second.
    #[inline]
    pub fn law_at(&self, profiles: [&Profile; 2], coats: [u16; 2], normal: DVec3) -> (Coefficients, DVec3) {
        let [own, other] = profiles;
        if own.is_uniform() && other.is_uniform() {
            return (self.pairing.between(&own.surface, &other.surface), DVec3::ZERO);
        }
        let law = self.pairing.between(&own.surface_of(coats[0]), &other.surface_of(coats[1]));
        if own.gait.is_none() && other.gait.is_none() {
            return (law, DVec3::ZERO);
        }
        let theirs = || other.foothold(-normal, self).map(|(footing, walk)| (footing, -walk));
        let (footing, walk) = own.foothold(normal, self).or_else(theirs).unwrap_or_default();
        (Coefficients { softness: law.softness, ..footing }, walk)
    }
}

impl RigidBody {
    /// As it last bore on `neighbour`, by pieces with these `coats`.
    pub fn law(&self, neighbour: &Neighbour, coats: [u16; 2]) -> Coefficients {
        let (normal, load) = neighbour.load().normal.linear.normalize_and_length();
        let normal = if load > 0.0 { normal } else { DVec3::ZERO };
        self.laws.law_at([&self.profile, &neighbour.profile], coats, normal).0.under(load / self.laws.seconds)
    }

    /// That of the `coats` with the largest share of the load. Its friction is the mean, by their shares, of all under that law.
    pub fn mean_law(&self, neighbour: &Neighbour, coats: &[([u16; 2], f64)]) -> Coefficients {
        let largest = coats.iter().max_by(|left, right| left.1.total_cmp(&right.1));
        let main = self.law(neighbour, largest.map_or([0; 2], |(coats, _)| *coats));
        let laws = coats.iter().map(|(coats, share)| (self.law(neighbour, *coats), share));
        laws.filter(|(law, _)| law.friction_law == main.friction_law).fold(main, |mean, (law, share)| Coefficients {
            static_friction: mean.static_friction + share * (law.static_friction - main.static_friction),
            kinetic_friction: mean.kinetic_friction + share * (law.kinetic_friction - main.kinetic_friction),
            ..mean
        })
    }

    /// The most that any two of their parts have.
    pub fn restitution(&self, neighbour: &Neighbour) -> f64 {
        let [own, other] = [&self.profile, &neighbour.profile].map(|profile| 0..=profile.coats.len() as u16);
        let pairs = own.flat_map(|own| other.clone().map(move |other| [own, other]));
        pairs.map(|coats| self.law(neighbour, coats).restitution).fold(0.0, f64::max)
    }

    /// As ratios to the load that the contact last bore, for a law whose coefficients are not.
    pub fn traction(&self, neighbour: &Neighbour) -> Coefficients {
        let mut law = self.law(neighbour, [0; 2]);
        if law.friction_law == FrictionLaw::ConstantLimit {
            let load = neighbour.load().normal.linear.length() / self.laws.seconds;
            let ratio = |force: f64| if load > 0.0 { force / load } else { 0.0 };
            (law.static_friction, law.kinetic_friction) = (ratio(law.static_friction), ratio(law.kinetic_friction));
        }
        law
    }
}
