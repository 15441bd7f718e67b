//! Drag and wind.

use serde::{Deserialize, Serialize};

use super::{Entry, Influence, Lean, Moment};
use crate::mechanics::drag::Drag;
use crate::mechanics::spatial::Spatial;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Air {
    #[serde(skip)]
    lean: Option<Lean>,
    /// Over the last frame, or as much of this one as has been worked out.
    impulse: Spatial,
    /// Over the last frame.
    steady: Spatial,
}

impl Moment<'_> {
    /// Its drag, its velocity through the air, and the most that a unit impulse and a unit twist add to that.
    fn in_air(&self) -> (Drag, Spatial, [f64; 2]) {
        let turning = self.profile.inertia.map_or(0.0, |inertia| inertia.moments.min_element().recip());
        let through = self.body.velocity - Spatial::along(self.laws.wind);
        (self.profile.drag.unwrap_or_default(), through, [self.body.mobility.linear, turning])
    }
}

impl Influence for Air {
    fn start(&mut self, moment: &Moment<'_>) {
        let (drag, through, mobilities) = moment.in_air();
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

    fn relax(&mut self, moment: &Moment<'_>) -> Spatial {
        let (drag, through, mobilities) = moment.in_air();
        let (force, slopes) = (drag.force(through), drag.slopes(through.linear));
        // No substep may take away more than the speed that there is.
        let [linear, angular] = [0, 1].map(|part| moment.seconds.min((slopes[part] * mobilities[part]).recip()));
        let impulse = Spatial::new(force.linear * linear, force.angular * angular);
        self.impulse = if moment.elapsed == 0.0 { impulse } else { self.impulse + impulse };
        impulse
    }

    fn account<'a>(&'a self, visit: &mut dyn FnMut(Entry<'a>)) {
        visit(Entry { source: "air", other: None, link: None, motor: None, impulse: self.impulse });
    }
}
