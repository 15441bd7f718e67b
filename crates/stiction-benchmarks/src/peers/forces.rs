//! The forces that a scene's actions put on its bodies in each frame.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use stiction::DVec3;
use stiction_benchmarks::Result;

use super::{Description, single};

pub struct Forces {
    pushes: Vec<(Range<u64>, usize, DVec3)>,
    /// The frames in which a push starts or ends. Summing in the others would only chill the peer's cache.
    changes: HashSet<u64>,
    totals: Vec<(usize, [f32; 3])>,
}

impl Forces {
    pub fn new(scene: &Description) -> Result<Self> {
        let numbers: HashMap<&str, usize> = scene.bodies.iter().map(|body| body.name.as_str()).zip(0..).collect();
        let frame = |seconds: f64| {
            let frame = seconds * scene.world.rate;
            let is_whole = (frame - frame.round()).abs() < 1e-6;
            is_whole.then_some(frame.round() as u64).ok_or("the peers' forces start and end on whole frames")
        };
        let mut pushes = Vec::new();
        for push in &scene.actions {
            let frames = frame(push.at)?..push.until.map_or(Ok(u64::MAX), frame)?;
            pushes.push((frames, numbers[push.body.as_str()], DVec3::from(push.force)));
        }
        let changes = pushes.iter().flat_map(|(frames, ..)| [frames.start, frames.end]).collect();
        Ok(Self { pushes, changes, totals: Vec::new() })
    }

    /// The total on each body that is pushed, by rising number. Every frame must be asked for, in order.
    pub fn during(&mut self, frame: u64) -> &[(usize, [f32; 3])] {
        if self.changes.contains(&frame) {
            let mut totals = BTreeMap::<usize, DVec3>::new();
            for (_, body, force) in self.pushes.iter().filter(|(frames, ..)| frames.contains(&frame)) {
                *totals.entry(*body).or_default() += *force;
            }
            self.totals = totals.into_iter().map(|(body, force)| (body, single(force.to_array()))).collect();
        }
        &self.totals
    }
}
