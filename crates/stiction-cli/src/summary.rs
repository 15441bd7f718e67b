//! The totals of a run, under the keys that JSON gives them.

use serde::{Deserialize, Serialize};
use stiction::{BodyState, Frame};

use crate::text::milliseconds;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub frames: u64,
    pub bodies: usize,
    pub frame_ms: FrameTimes,
    pub messages: Messages,
    pub duplicates_dropped: u64,
    pub friction_heat: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heat: Option<Heat>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub magnet: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heat: Option<u64>,
    pub total: u64,
}

/// In joules, over the bodies that are still in the world.
#[derive(Serialize, Deserialize)]
pub struct Heat {
    pub gained: f64,
    pub leaked: f64,
}

impl Heat {
    /// None for a world without heat.
    pub fn of(last: &Frame) -> Option<Self> {
        last.bodies().find_map(BodyState::temperature)?;
        let [gained, leaked] =
            [BodyState::heat_gained, BodyState::heat_leaked].map(|part| last.bodies().map(part).sum());
        Some(Self { gained, leaked })
    }
}

impl Summary {
    pub fn of(last: &Frame) -> Self {
        let (statistics, unless_zero) = (last.statistics(), |count: u64| (count > 0).then_some(count));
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
                signal: unless_zero(statistics.signal_messages()),
                link: unless_zero(statistics.link_messages()),
                magnet: unless_zero(statistics.magnet_messages()),
                heat: unless_zero(statistics.heat_messages()),
                total: statistics.messages(),
            },
            duplicates_dropped: statistics.duplicates_dropped(),
            friction_heat: last.friction_heat(),
            heat: Heat::of(last),
            state_hash: stiction::json::hash(last.state_hash()),
            wake_ups: statistics.wake_ups(),
            rounds: statistics.rounds(),
        }
    }
}
