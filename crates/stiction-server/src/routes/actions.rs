//! Actions: sending them, those that wait for their time, and the hands that they have made.

use axum::body::Body;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use stiction::{Command, Waiting};

use super::Answer;
use crate::caller::{Caller, reply};
use crate::{Error, json};

/// The most actions in one answer.
const PAGE: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    #[serde(default)]
    after: u64,
}

#[derive(Deserialize)]
pub struct Lateness {
    pub as_of: Option<u64>,
}

#[derive(Serialize)]
struct Row {
    number: u64,
    frame: u64,
    action: Box<RawValue>,
}

#[derive(Serialize)]
struct Page {
    waiting: Vec<Row>,
    more: bool,
}

pub async fn send(caller: Caller, body: Body) -> Answer {
    let (world, Lateness { as_of }) = (caller.world().await?, caller.query()?);
    let (upload, most) = (caller.read(body).await?, caller.server.limits.batch);
    let loading = &caller.server.worlds.loading;
    let batch = loading.for_bytes(upload.bytes.len(), move || json::read_actions(&upload.text()?, most)).await?;
    reply(json::receipt(&world.send_as_of(as_of, batch).await?))
}

pub async fn waiting(caller: Caller) -> Answer {
    let (world, Start { after }) = (caller.world().await?, caller.query()?);
    let all = world.coordinator().waiting(after, PAGE + 1).await?;
    world.sync().await?;
    let row = |Waiting { number, frame, command, .. }: &Waiting| {
        Ok(Row {
            number: *number,
            frame: *frame,
            action: RawValue::from_string(command.to_json()).map_err(Error::internal)?,
        })
    };
    let describe = move || {
        reply(Page { waiting: all.iter().take(PAGE).map(row).collect::<Result<_, Error>>()?, more: all.len() > PAGE })
    };
    caller.server.encoding.run(describe).await
}

pub async fn cancel(caller: Caller) -> Answer {
    let (world, given) = (caller.world().await?, caller.part("number"));
    let number = given
        .parse()
        .map_err(|_| Error::invalid(format!("an action is known by a whole number, and not by {given:?}")))?;
    reply(json!({ "frame": world.send(vec![Command::cancel(number)]).await?.frame() }))
}

pub async fn hands(caller: Caller) -> Answer {
    let world = caller.world().await?;
    let hands = world.coordinator().hands().await?;
    world.sync().await?;
    reply(json!({ "hands": hands }))
}
