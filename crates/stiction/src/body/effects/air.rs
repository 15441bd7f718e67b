//! Drag and wind.

use serde::{Deserialize, Serialize};

use crate::body::Profile;
use crate::body::effects::influence::{Entry, Influence, Lean, Moment};
use crate::mechanics::spatial::Spatial;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Air {
    #[serde(skip)]
    lean: Option<Lean>,
    /// Over the last frame, or as much of this one as has been worked out.
    pub impulse: Spatial,
    /// Over the last frame.
    steady: Spatial,
}

/// The most that a unit impulse and a unit twist add to the velocity.
fn mobilities(profile: &Profile) -> [f64; 2] {
    profile.inertia.map_or([0.0; 2], |inertia| [inertia.mass.recip(), inertia.moments.min_element().recip()])
}

impl Air {
    /// Its impulse in one substep of `seconds`, on a body that moves `through` the air. `is_first` starts a frame.
    pub fn relax(&mut self, profile: &Profile, through: Spatial, seconds: f64, is_first: bool) -> Spatial {
        let (drag, mobilities) = (profile.drag.unwrap_or_default(), mobilities(profile));
        let (force, slopes) = (drag.force(through), drag.slopes(through.linear));
        // No substep may take away more than the speed that there is.
        let [linear, angular] = [0, 1].map(|part| seconds.min((slopes[part] * mobilities[part]).recip()));
        let impulse = Spatial::new(force.linear * linear, force.angular * angular);
        self.impulse = if is_first { impulse } else { self.impulse + impulse };
        self.steady = self.impulse;
        impulse
    }
}

impl Influence for Air {
    fn start(&mut self, moment: &Moment<'_>) {
        let (drag, mobilities) = (moment.profile.drag.unwrap_or_default(), mobilities(moment.profile));
        let through = moment.body.velocity - Spatial::along(moment.laws.wind);
        let inertia = drag.lag(through.linear, mobilities, moment.seconds);
        let momentum = drag.force(through) * moment.seconds + inertia.apply(moment.body.velocity);
        self.lean = Some(Lean { momentum, inertia });
    }

    fn lean(&self, sum: &mut Lean) {
        self.lean.iter().for_each(|lean| sum.add(lean));
    }

    fn solved(&mut self, velocity: Spatial) -> bool {
        self.impulse = self.lean.map_or(Spatial::ZERO, |lean| lean.at(velocity));
        false
    }

    fn steady(&self, _seconds: f64) -> Spatial {
        self.steady
    }

    fn commit(&mut self) -> f64 {
        self.steady = self.impulse;
        0.0
    }

    fn account<'a>(&'a self, visit: &mut dyn FnMut(Entry<'a>)) {
        visit(Entry { source: "air", other: None, link: None, motor: None, impulse: self.impulse });
    }
}
