//! Health, and the counts of the server and of each world.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::json;
use stiction::Frame;

use super::Answer;
use crate::caller::{Caller, reply};
use crate::{Access, json};

/// It waits on no world, so it answers however busy they are.
pub async fn health(caller: Caller) -> Answer {
    caller.may(Access::Inspect).await?;
    reply(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") }))
}

pub async fn of_server(caller: Caller) -> Answer {
    caller.may(Access::Inspect).await?;
    let server = &caller.server;
    let worlds: Vec<_> = server.worlds.all().iter().map(|world| world.standing()).collect();
    let count = |state| worlds.iter().filter(|world| world.state == state).count();
    reply(json!({
        "uptime_seconds": server.started.elapsed().as_secs_f64(),
        "worlds": worlds.len(),
        "playing": count("playing"),
        "failed": count("failed"),
        "unreadable": server.worlds.unreadable().len(),
        "bodies": worlds.iter().map(|world| world.bodies).sum::<usize>(),
        "frames_behind": worlds.iter().map(|world| world.frames_behind).sum::<u64>(),
        "sockets": server.limits.sockets - server.sockets.available_permits(),
        "frames_encoded": server.traffic.encoded.load(Relaxed),
        "frames_sent": server.traffic.sent.load(Relaxed),
        "frames_missed": server.traffic.missed.load(Relaxed),
        "saves": server.worlds.saves.load(Relaxed),
        "failed_saves": server.worlds.failed_saves.load(Relaxed),
        "limits": server.limits,
    }))
}

pub async fn of_world(caller: Caller) -> Answer {
    let world = caller.world(Access::Read).await?;
    let (frame, has_history) = (world.frame().await?, world.is_recording().await);
    let describe = move |frame: &Frame| {
        let (statistics, milliseconds) = (frame.statistics(), |time: Duration| time.as_secs_f64() * 1e3);
        reply(json!({
            "frames": frame.number(),
            "bodies": frame.bodies().len(),
            "resting": frame.bodies().filter(|body| body.is_resting()).count(),
            "links": frame.links().len(),
            "contacts": frame.contacts().count(),
            "frame_ms": {
                "mean": milliseconds(statistics.mean_frame_time()),
                "p99": milliseconds(statistics.p99_frame_time()),
                "max": milliseconds(statistics.longest_frame_time()),
                "total": milliseconds(statistics.phase_times().map(|(_, time)| time).sum()),
            },
            "frames_behind": world.standing().frames_behind,
            "messages": {
                "friction": statistics.friction_messages(),
                "normal_load": statistics.normal_load_messages(),
                "state_change": statistics.state_change_messages(),
                "link": statistics.link_messages(),
                "magnet": statistics.magnet_messages(),
                "heat": statistics.heat_messages(),
                "total": statistics.messages(),
            },
            "duplicates_dropped": statistics.duplicates_dropped(),
            "wake_ups": statistics.wake_ups(),
            "rounds": statistics.rounds(),
            "friction_heat": frame.friction_heat(),
            "state_hash": json::hash(frame.state_hash()),
            "history": has_history,
        }))
    };
    caller.answer(frame, describe).await
}
