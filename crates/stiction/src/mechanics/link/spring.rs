//! Springs in relaxation, which takes their force as each substep starts.

use glam::DVec3;

use super::{End, Joint, LinkKind, crowded_response};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::surface::Softness;

/// A substep is stable while `k h² w + 2 c h w < 4`. These bound the two terms, so a spring that is stiffer than its
/// substeps can follow acts as a softer, damped one.
pub(super) const STIFFEST: f64 = 2.0;
pub(super) const MOST_DAMPED: f64 = 0.75;

/// From this ω dt to twice as much, it comes to be half critically damped. No frame could show it ring.
const FASTEST_RINGING: f64 = 12.0;

impl Softness {
    /// As substeps of `seconds` can follow it, in a `frame` of that length.
    pub(super) fn relaxed(self, ends: &[End; 2], pulls: [Spatial; 2], seconds: f64, frame: f64) -> Self {
        let (crowded, own) = (crowded_response(ends, pulls), ends[0].response(pulls[0]) + ends[1].response(pulls[1]));
        let stiffness = self.stiffness.min(STIFFEST / (seconds * seconds * crowded));
        let ringing = ((stiffness * own).sqrt() * frame / FASTEST_RINGING - 1.0).clamp(0.0, 1.0);
        let added = (self.stiffness - stiffness) * seconds + ringing * (stiffness / own).sqrt();
        Self { stiffness, damping: (self.damping + added).min(MOST_DAMPED / (seconds * crowded)) }
    }
}

/// A spring between two centres, as those of cloth are. Its terms hold for a whole frame, so it needs no rows.
#[derive(Clone, Copy)]
pub(crate) struct Strand {
    spring: Softness,
    length: f64,
    seconds: f64,
}

impl Strand {
    /// The impulse of one substep on the first body, which lies `span` from the second and moves at `velocity` against it.
    pub fn impulse(&self, span: DVec3, velocity: DVec3) -> DVec3 {
        let (distance, earlier) = (span.length(), (span - velocity * self.seconds).length());
        let (stretch, rate) = (distance - self.length, (distance - earlier) / self.seconds);
        let tension = self.spring.stiffness * stretch + self.spring.damping * rate;
        if distance > 1e-100 { span * (-tension * self.seconds / distance) } else { DVec3::ZERO }
    }
}

impl Joint {
    /// For substeps of `seconds`, if it is one.
    pub fn strand(&self, ends: &[End; 2], seconds: f64, frame: f64) -> Option<Strand> {
        let spring = || self.spring.relaxed(ends, [Spatial::along(DVec3::X); 2], seconds, frame);
        (self.kind == LinkKind::Spring && self.length > 0.0 && self.anchors == [DVec3::ZERO; 2]).then(|| Strand {
            spring: spring(),
            length: self.length,
            seconds,
        })
    }

    /// Whether it is a spring that answers within `seconds`. To drift unchecked for that long would wind it up, or slip its damper.
    pub fn is_stiff(&self, ends: &[End; 2], seconds: f64) -> bool {
        let response = ends.iter().map(|end| end.mobility.linear * end.links).sum::<f64>();
        let Softness { stiffness, damping } = self.spring;
        self.kind == LinkKind::Spring && (stiffness * seconds).max(damping) * response * seconds > 4.0
    }

    /// What a stiff spring has stretched in the half step before it first acts. It is let in slowly, or it would ring.
    pub fn slack(&self, ends: &[End; 2], seconds: f64) -> f64 {
        let rate = || self.length_gauge(ends.map(|end| end.pose)).rate(ends.map(|end| end.velocity));
        if self.length > 0.0 && self.is_stiff(ends, seconds) {
            (rate() * seconds / 2.0).max(-self.length / 2.0)
        } else {
            0.0
        }
    }
}
