//! Drag and wind.

use glam::DMat3;
use serde::{Deserialize, Serialize};

use crate::body::Profile;
use crate::body::effects::influence::{Entry, Influence, Lean, Moment};
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::words::Source;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Air {
    #[serde(skip)]
    lean: Option<Lean>,
    /// Over the last frame, or as much of this one as has been worked out.
    pub impulse: Spatial,
    /// Over the last frame.
    steady: Spatial,
    /// See [`crate::Drag::lag`]. This one is for a substep.
    #[serde(skip)]
    lag: [f64; 2],
}

/// The most that a unit impulse and a unit twist add to the velocity.
fn mobilities(profile: &Profile) -> [f64; 2] {
    profile.inertia.map_or([0.0; 2], |inertia| [inertia.mass.recip(), inertia.moments.min_element().recip()])
}

impl Air {
    /// Starts a relaxed frame with substeps of `seconds`, for a body that moves `through` the air.
    pub fn start_relaxing(&mut self, profile: &Profile, through: Spatial, seconds: f64) {
        self.lag = profile.drag.unwrap_or_default().lag(through.linear, mobilities(profile), seconds);
        self.impulse = self.lagging(through);
    }

    /// The inertia that the body shows in a substep. A load that speeds it meets more drag at once.
    pub fn laden(&self, inertia: &Inertia) -> Inertia {
        inertia.with_more(self.lag)
    }

    /// The drag of one substep of `seconds`, at the speed that it starts with.
    pub fn relax(&mut self, profile: &Profile, through: Spatial, seconds: f64) -> Spatial {
        let impulse = profile.drag.unwrap_or_default().force(through) * seconds;
        self.impulse += impulse;
        impulse
    }

    /// Ends that frame. The lag has taken its share of each change in the speed.
    pub fn finish_relaxing(&mut self, through: Spatial) -> Spatial {
        self.impulse -= self.lagging(through);
        self.steady = self.impulse;
        self.impulse
    }

    fn lagging(&self, through: Spatial) -> Spatial {
        Spatial::new(through.linear * self.lag[0], through.angular * self.lag[1])
    }
}

impl Influence for Air {
    fn start(&mut self, moment: &Moment<'_>) {
        let (drag, mobilities) = (moment.profile.drag.unwrap_or_default(), mobilities(moment.profile));
        let through = moment.body.velocity - Spatial::along(moment.laws.wind);
        let [mass, moment_of_inertia] = drag.lag(through.linear, mobilities, moment.seconds);
        let inertia = Symmetric::blocks(mass, DMat3::IDENTITY * moment_of_inertia);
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
        visit(Entry { source: Source::Air, other: None, link: None, impulse: self.impulse });
    }
}
