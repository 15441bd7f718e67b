//! What each edge settled on in a frame, less what has hardly changed since it was last shown.

use std::collections::HashMap;

use glam::DVec3;
use smol_str::SmolStr;

use super::Kind;
use super::page::Line;
use crate::words::Subject;

/// The share of a value by which it must change to be shown again. Friction is measured against its normal load too.
const NOTABLE: f64 = 0.1;

/// An edge that has been silent for this many frames is forgotten, which bounds what is held.
const MEMORY: u64 = 600;

/// The sender, the recipient, the kind and the subject.
type Topic = (SmolStr, SmolStr, Kind, Subject);

/// One world's: each topic's value as it was last shown, and the last frame that had it.
#[derive(Default)]
pub(super) struct Fold(HashMap<Topic, (DVec3, u64)>);

/// None for a line that no later one replaces.
fn topic(Line { kind, record, .. }: &Line) -> Option<Topic> {
    let subject = match record.subject()? {
        Subject::Impact => return None,
        // A pass and a sweep tell of the same load.
        Subject::Pass => Subject::Load,
        subject => subject,
    };
    // A body tells all its neighbours the same of how it moves.
    let recipient = if subject == Subject::Moves { SmolStr::default() } else { record.other.clone() };
    Some((record.body.clone(), recipient, *kind, subject))
}

impl Fold {
    pub fn settle(&mut self, frame: u64, lines: Vec<Line>) -> Vec<Line> {
        if frame.is_multiple_of(MEMORY) {
            self.0.retain(|_, (_, heard)| *heard + MEMORY > frame);
        }
        let last: HashMap<Topic, usize> =
            lines.iter().enumerate().filter_map(|(place, line)| Some((topic(line)?, place))).collect();
        let is_shown = |(place, line): &(usize, Line)| {
            // These two only try out a velocity on the way to a load.
            let is_trial = matches!(line.record.subject(), Some(Subject::Relaxes | Subject::Yields));
            topic(line).is_none_or(|topic| !is_trial && last[&topic] == *place && self.is_news(topic, line, frame))
        };
        lines.into_iter().enumerate().filter(is_shown).map(|(_, line)| line).collect()
    }

    fn is_news(&mut self, topic: Topic, Line { record, .. }: &Line, frame: u64) -> bool {
        if record.unit.is_empty() {
            return true;
        }
        let load = (topic.0.clone(), topic.1.clone(), Kind::NormalLoad, topic.3);
        let load = self.0.get(&load).filter(|_| topic.2 == Kind::Friction).map_or(0.0, |(load, _)| load.length());
        let is_near = |shown: &DVec3| shown.distance(record.vector) <= NOTABLE * shown.length().max(load);
        let kept = self.0.get(&topic).map(|(shown, _)| *shown).filter(is_near);
        self.0.insert(topic, (kept.unwrap_or(record.vector), frame));
        kept.is_none()
    }
}
