//! The blows that an edge sees coming a frame ahead, so that its group has the substeps for them in time.

use glam::Vec3A;

use super::{Edge, Partner, Pass};
use crate::body::Profile;
use crate::body::dig::rank::HEAVY;
use crate::body::relax::substeps::softness_under;
use crate::body::rigid::RigidBody;

/// A body that comes down by less than this slope has passed over another before it can sink far into it.
const GLANCING: f32 = 0.25;

impl Edge {
    /// For two that bear nothing of each other, and may meet in the next frame.
    #[inline]
    pub(super) fn foresee(
        &self,
        pass: &mut Pass<'_>,
        body: &RigidBody,
        partner: &Partner<'_>,
        profiles: [&Profile; 2],
    ) {
        let is_linked = pass.baton.stance.links + partner.links > 0.0;
        if !is_linked && pass.landing(partner, body.laws.up).is_none() || self.skims(pass, partner, profiles) {
            return;
        }
        pass.foresee_blow(partner, profiles, body.laws.seconds);
        pass.foresee_landing(partner, profiles, body);
    }

    /// Whether the two are known to stay apart in the next frame too, as a fast car's body and the road do.
    fn skims(&self, pass: &Pass<'_>, partner: &Partner<'_>, [own, other]: [&Profile; 2]) -> bool {
        let (velocities, seconds) = ([pass.baton.mover.velocity, partner.mover.velocity], 2.0 * pass.seconds_left());
        let along_axis = || {
            let closing = self.axis.direction(partner.pose.rotation)?.dot(velocities[1].linear - velocities[0].linear);
            Some(self.clearance - closing * seconds)
        };
        let gap = self.contact.as_ref().map_or_else(along_axis, |contact| contact.gap_after(velocities, seconds));
        gap.is_some_and(|gap| gap > 4.0 * pass.leeway + own.scale.smaller(other.scale).margin() as f32)
    }
}

impl Pass<'_> {
    pub(super) fn foresee_landing(&mut self, partner: &Partner<'_>, profiles: [&Profile; 2], body: &RigidBody) {
        if let Some((speed, ratio, end)) = self.landing(partner, body.laws.up) {
            self.needs.note_landing(end, speed, ratio, body.laws.seconds, profiles[end].scale);
        }
    }

    /// The two may meet in the next frame and one of them is linked.
    fn foresee_blow(&mut self, partner: &Partner<'_>, profiles: [&Profile; 2], seconds: f64) {
        let movers = [&self.baton.mover, &*partner.mover];
        let closing = movers[0].velocity.linear.distance(movers[1].velocity.linear);
        if partner.mover.mobility.linear == 0.0 && self.eliminates_contacts() {
            // No joint lags, but each follows the spin of the substep before.
            return self.needs.note_blow(closing, seconds, profiles[0].scale, 0.0);
        }
        let ends = [(self.baton.stance.links, self.baton.outlook), (partner.links, partner.outlook)];
        for (end, (_, outlook)) in ends.into_iter().enumerate().filter(|(_, (links, _))| *links > 0.0) {
            let (other, scale) = (movers[1 - end], profiles[end].scale);
            let ratio = movers[end].mobility.linear / other.mobility.linear;
            self.needs.note_blow(closing / (1.0 + ratio.recip()), seconds, scale, outlook.softness());
            // It cannot make way.
            if outlook.is_tethered() || end == 0 && self.floor.is_some() && self.eliminates_contacts() {
                let speed = closing.min(other.velocity.linear.length());
                self.needs.note_blow(speed / (1.0 + ratio.recip()), seconds, scale, softness_under(ratio, scale));
            }
        }
    }

    /// The speed at which one of the two falls on the other, if that is lighter and lies on something, with
    /// the ratio of their masses and the place of the lighter one.
    #[inline]
    fn landing(&self, partner: &Partner<'_>, up: Vec3A) -> Option<(f32, f32, usize)> {
        let movers = [&self.baton.mover, &*partner.mover];
        let end = usize::from(movers[1].mobility.linear > movers[0].mobility.linear);
        let (light, heavy) = (movers[end], movers[1 - end]);
        let (sag, links) = [(self.baton.sag.get(), self.baton.stance.links), (partner.sag, partner.links)][end];
        let across = (heavy.velocity.linear - light.velocity.linear).reject_from_normalized(up).length();
        let speed = light.velocity.linear.dot(up).min(0.0) - heavy.velocity.linear.dot(up) - GLANCING * across;
        let is_heavier = heavy.mobility.linear > 0.0 && light.mobility.linear > heavy.mobility.linear;
        // Against the ground it is pinched and solved exactly, unless it is part of an assembly.
        let is_on_ground = self.floor.is_some() && light.mobility.linear >= HEAVY as f32 * heavy.mobility.linear;
        let is_caught = if links == 0.0 { sag > 0.0 && !is_on_ground } else { is_on_ground && end == 0 };
        (is_heavier && is_caught && speed > 0.0).then(|| (speed, light.mobility.linear / heavy.mobility.linear, end))
    }
}
