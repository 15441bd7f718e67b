//! Health, and the counts of the server and of each world.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::http::header;
use axum::response::IntoResponse;
use serde_json::json;
use stiction::Frame;

use super::Answer;
use crate::caller::{Caller, reply};
use crate::server::Shared;
use crate::{Error, json};

/// It waits on no world, so it answers however busy they are.
pub async fn health(_caller: Caller) -> Answer {
    #[cfg(feature = "nats")]
    _caller.node.iter().try_for_each(|node| node.check_health())?;
    reply(json!({ "status": "ok", "version": env!("CARGO_PKG_VERSION") }))
}

pub async fn nodes(_caller: Caller) -> Answer {
    #[cfg(feature = "nats")]
    if let Some(node) = &_caller.node {
        return reply(node.nodes());
    }
    Err(Error::not_found("this server is in no cluster"))
}

/// One of the server's counts: its key in JSON, what it is, its value, and whether it only ever rises.
pub(crate) struct Figure(&'static str, &'static str, f64, bool);

impl Figure {
    pub fn gauge(key: &'static str, help: &'static str, value: usize) -> Self {
        Self(key, help, value as f64, false)
    }

    pub fn counter(key: &'static str, help: &'static str, value: u64) -> Self {
        Self(key, help, value as f64, true)
    }
}

fn figures(caller: &Caller) -> impl Iterator<Item = Figure> + use<> {
    let own = own_figures(&caller.server).into_iter();
    #[cfg(feature = "nats")]
    let own = own.chain(caller.node.as_ref().map(|node| node.figures()).unwrap_or_default());
    own
}

fn own_figures(server: &Shared) -> [Figure; 16] {
    let (worlds, gauge) = (server.worlds.all().iter().map(|world| world.standing()).collect::<Vec<_>>(), Figure::gauge);
    let counter = |key, help, value: &AtomicU64| Figure::counter(key, help, value.load(Relaxed));
    let count = |state| worlds.iter().filter(|world| world.state == state).count();
    let (traffic, counts) = (&server.traffic, &server.worlds.counts);
    [
        Figure("uptime_seconds", "Seconds since the server started", server.started.elapsed().as_secs_f64(), false),
        gauge("worlds", "Worlds", worlds.len()),
        gauge("playing", "Worlds that play", count("playing")),
        gauge("failed", "Worlds that have failed", count("failed")),
        gauge("unreadable", "Worlds with a file that cannot be read", server.worlds.unreadable().len()),
        gauge("bodies", "Bodies in all worlds", worlds.iter().map(|world| world.bodies).sum()),
        gauge(
            "frames_behind",
            "Frames of lag that the worlds have written off",
            worlds.iter().map(|world| world.frames_behind as usize).sum(),
        ),
        gauge("sockets", "Open WebSockets", server.limits.sockets - server.sockets.available_permits()),
        counter("frames_encoded", "Frames encoded for WebSockets", &traffic.encoded),
        counter("frames_sent", "Frames sent on WebSockets", &traffic.sent),
        counter("frames_missed", "Frames that WebSockets have passed over", &traffic.missed),
        counter("saves", "Checkpoints stored", &counts.saves),
        counter("failed_saves", "Checkpoints that could not be stored", &counts.failed_saves),
        counter("journal_records", "Records written to journals", &counts.records),
        counter("journal_syncs", "Syncs of journals", &counts.syncs),
        counter("journal_refusals", "Writes that journals could not take", &counts.refusals),
    ]
}

pub async fn of_server(caller: Caller) -> Answer {
    let mut answer = json!({ "limits": caller.server.limits });
    for Figure(key, _, value, _) in figures(&caller) {
        answer[key] = if value.fract() == 0.0 { (value as u64).into() } else { value.into() };
    }
    reply(answer)
}

/// In Prometheus's text format. No world is named, since its id may be a secret.
pub async fn metrics(caller: Caller) -> Answer {
    let lines = figures(&caller).map(|Figure(key, help, value, rises)| {
        let (name, kind) =
            if rises { (format!("stiction_{key}_total"), "counter") } else { (format!("stiction_{key}"), "gauge") };
        format!("# HELP {name} {help}.\n# TYPE {name} {kind}\n{name} {value}\n")
    });
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], lines.collect::<String>())
        .into_response())
}

pub async fn of_world(caller: Caller) -> Answer {
    let world = caller.world().await?;
    let (frame, has_history) = (world.frame().await?, world.is_recording());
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
