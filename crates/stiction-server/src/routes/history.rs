//! Why a body moved, and the messages that led to it.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde::Deserialize;

use super::{Answer, reply_verbatim};
use crate::Error;
use crate::caller::{Caller, reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct When {
    time: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Span {
    frames: Option<usize>,
}

pub async fn turn_on(caller: Caller) -> Answer {
    caller.server.worlds.record(caller.world().await?).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub async fn turn_off(caller: Caller) -> Answer {
    caller.world().await?.stop_recording().await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub async fn why(caller: Caller) -> Answer {
    let world = caller.world().await?;
    let (When { time }, name) = (caller.query()?, caller.part("body").to_owned());
    let recording = caller.server.worlds.record(world.clone()).await?;
    let explain = move || {
        let why = match time {
            Some(seconds) => recording.history.why(&recording.coordinator, &name, seconds),
            None => recording.history.why_now(&recording.coordinator, &name),
        };
        // The request is sound, and may succeed once frames have run.
        reply(why.map_err(|error| match error {
            stiction::Error::Input(_) => Error::new(StatusCode::CONFLICT, "no_history", error.to_string()),
            _ => error.into(),
        })?)
    };
    let answer = caller.server.encoding.run(explain).await?;
    world.reach_present().await.map(|()| answer)
}

pub async fn messages(caller: Caller) -> Answer {
    let world = caller.world().await?;
    let Span { frames } = caller.query()?;
    let recording = caller.server.worlds.record(world.clone()).await?;
    let answer =
        caller.server.encoding.run(move || reply_verbatim(recording.messages.last(frames.unwrap_or(1)))).await?;
    world.reach_present().await.map(|()| answer)
}
