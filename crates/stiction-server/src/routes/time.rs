//! Stepping, playing, pausing, rewinding and resetting.

use axum::body::Body;
use serde::Deserialize;

use super::Answer;
use super::worlds::whole_frame;
use crate::caller::{Caller, reply};
use crate::json;
use crate::worlds::Speed;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"frames\": 60}")]
struct Frames {
    frames: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"speed\": 0.5}")]
struct Play {
    speed: Option<Speed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"frame\": 60}")]
struct Rewind {
    frame: u64,
}

pub async fn status(caller: Caller) -> Answer {
    reply(caller.world().await?.stored_standing().await)
}

pub async fn step(caller: Caller, body: Body) -> Answer {
    let world = caller.world().await?;
    let Frames { frames } = caller.read_json(body).await?;
    let frame = world.step(frames, &caller.server.limits).await?;
    caller.answer(frame, move |frame| whole_frame(frame, Some(frame.number().saturating_sub(frames)))).await
}

pub async fn play(caller: Caller, body: Body) -> Answer {
    let world = caller.world().await?;
    let Play { speed } = caller.read_json(body).await?;
    reply(world.play(speed).await?)
}

pub async fn pause(caller: Caller) -> Answer {
    reply(caller.world().await?.pause().await?)
}

pub async fn reset(caller: Caller) -> Answer {
    let world = caller.world().await?;
    caller.server.worlds.reset(world.clone()).await?;
    reply(world.stored_standing().await)
}

pub async fn keep(caller: Caller, body: Body) -> Answer {
    let world = caller.world().await?;
    let Frames { frames } = caller.read_json(body).await?;
    world.coordinator().keep_frames(frames).await?;
    reply(world.stored_standing().await)
}

pub async fn rewind(caller: Caller, body: Body) -> Answer {
    let world = caller.world().await?;
    let Rewind { frame } = caller.read_json(body).await?;
    let undone = world.rewind(frame).await?;
    caller.server.encoding.run(move || reply(json::rewound(frame, &undone)?)).await
}
