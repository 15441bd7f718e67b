//! The totals of a run, under the keys that JSON gives them.

use serde::{Deserialize, Serialize};
use stiction::Frame;

use crate::text::milliseconds;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub frames: u64,
    pub bodies: usize,
    pub frame_ms: FrameTimes,
    pub messages: Messages,
    pub duplicates_dropped: u64,
    pub friction_heat: f64,
    pub state_hash: String,
    pub wake_ups: u64,
    pub rounds: u64,
}

#[derive(Serialize, Deserialize)]
pub struct FrameTimes {
    pub mean: f64,
    pub p99: f64,
    pub max: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Messages {
    pub friction: u64,
    pub normal_load: u64,
    pub state_change: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<u64>,
    pub total: u64,
}

impl Summary {
    pub fn of(last: &Frame) -> Self {
        let statistics = last.statistics();
        Self {
            frames: last.number(),
            bodies: last.bodies().len(),
            frame_ms: FrameTimes {
                mean: milliseconds(statistics.mean_frame_time()),
                p99: milliseconds(statistics.p99_frame_time()),
                max: milliseconds(statistics.longest_frame_time()),
            },
            messages: Messages {
                friction: statistics.friction_messages(),
                normal_load: statistics.normal_load_messages(),
                state_change: statistics.state_change_messages(),
                signal: Some(statistics.signal_messages()).filter(|count| *count > 0),
                total: statistics.messages(),
            },
            duplicates_dropped: statistics.duplicates_dropped(),
            friction_heat: last.friction_heat(),
            state_hash: format!("{:016x}", last.state_hash()),
            wake_ups: statistics.wake_ups(),
            rounds: statistics.rounds(),
        }
    }
}
