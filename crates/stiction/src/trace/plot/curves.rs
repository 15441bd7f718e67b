//! One body's speed and forces, sampled at each barrier from the accounts that stand.

use smol_str::SmolStr;

use super::series::Series;
use crate::trace::accounts::{Accounts, Load};
use crate::trace::record::Record;
use crate::words::{Name, Source};

/// The most neighbours whose loads are drawn apart.
pub(super) const MOST_NEIGHBOURS: usize = 4;

/// Forces are sums of sizes over the body's contacts.
#[derive(Default)]
pub(super) struct Curves {
    pub speed: Series,
    pub spin: Series,
    pub normal_load: Series,
    pub impact: Series,
    pub friction: Series,
    pub static_limit: Series,
    pub kinetic_limit: Series,
    pub push: Series,
    /// The normal load of each that has borne any, up to one more than are drawn.
    pub neighbours: Vec<(SmolStr, Series)>,
    /// The first and last frames of the run, and the frames in a second.
    pub frames: Option<[u64; 2]>,
    pub rate: f64,
}

/// What is known of the body in one world.
#[derive(Default)]
pub(super) struct Watch {
    pub curves: Curves,
    accounts: Accounts,
    /// Newtons of elastic impact in this frame, by who entered them: the body, and its neighbours.
    impacts: [f64; 2],
    /// The body has given an account.
    pub has_met: bool,
}

impl Watch {
    pub fn read(&mut self, body: &SmolStr, record: Record) {
        match (record.what, record.source()) {
            (Name::Barrier, _) => {
                let (frame, rate) = (record.frame, record.rate);
                self.accounts.read(record);
                self.sample(body, frame, rate);
            }
            (_, Some(Source::Impact)) => self.impacts[usize::from(record.body != *body)] += record.vector.length(),
            (Name::Balance, _) if record.body != *body => {
                let other = record.body.clone();
                self.accounts.read(record);
                if self.accounts.standing.get(&other).is_some_and(|account| account.loads.is_empty()) {
                    self.accounts.standing.remove(&other);
                }
            }
            _ => self.accounts.read(record),
        }
    }

    fn sample(&mut self, body: &SmolStr, frame: u64, rate: f64) {
        let (curves, impacts) = (&mut self.curves, std::mem::take(&mut self.impacts));
        (curves.frames, curves.rate) = (Some([curves.frames.map_or(frame, |[first, _]| first), frame]), rate);
        let Some(own) = self.accounts.standing.get(body) else { return };
        self.has_met = true;
        // A fixed or kinematic body lists no loads, so those that press on it are asked.
        let is_anchored = own.mass == 0.0;
        let loads: Vec<(&SmolStr, &Load)> = if is_anchored {
            let all = self.accounts.standing.iter();
            all.flat_map(|(name, account)| account.loads.iter().map(move |load| (name, load))).collect()
        } else {
            own.loads.iter().map(|load| (&load.other, load)).collect()
        };
        let sum = |part: fn(&Load) -> f64| loads.iter().map(|(_, load)| part(load)).sum();
        curves.speed.add(frame, own.speed);
        curves.spin.add(frame, own.spin);
        curves.push.add(frame, own.push.length());
        curves.impact.add(frame, impacts[usize::from(is_anchored)]);
        curves.normal_load.add(frame, sum(|load| load.normal));
        curves.friction.add(frame, sum(|load| load.friction));
        curves.static_limit.add(frame, sum(|load| load.static_friction * load.normal));
        curves.kinetic_limit.add(frame, sum(|load| load.kinetic_friction * load.normal));
        for (name, _) in loads.iter().filter(|(_, load)| load.normal > 0.0) {
            if curves.neighbours.len() <= MOST_NEIGHBOURS && curves.neighbours.iter().all(|(known, _)| known != *name) {
                curves.neighbours.push(((*name).clone(), Series::default()));
            }
        }
        for (name, series) in &mut curves.neighbours {
            series.add(frame, loads.iter().find(|(other, _)| *other == name).map_or(0.0, |(_, load)| load.normal));
        }
    }
}
