//! Making, reading and removing whole worlds.

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use futures_util::future::join_all;
use serde::Serialize;
use serde_json::json;
use stiction::{Frame, SceneFile, Snapshot};

use super::{Answer, reply_verbatim};
use crate::caller::{Caller, reply};
use crate::json::{self, ContactRow, EventRow, LinkRow, Motion, Object};
use crate::link::PullRow;
use crate::work::Work;
use crate::worlds::Beginning;

#[derive(Serialize)]
struct WholeFrame<'a> {
    frame: u64,
    time: f64,
    bodies: Object<'a, Motion>,
    contacts: Vec<ContactRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<LinkRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pulls: Vec<PullRow<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<Vec<EventRow<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events_missed: Option<u64>,
    state_hash: String,
}

/// With the events after frame `since`, if that is given.
pub fn whole_frame(frame: &Frame, since: Option<u64>) -> Answer {
    let events = |since| frame.events().iter().filter(|event| event.frame() > since).map(EventRow::of).collect();
    reply(WholeFrame {
        frame: frame.number(),
        time: frame.time(),
        bodies: Object(frame.bodies().map(|body| (body.name(), Motion::of(body))).collect()),
        contacts: frame.contacts().map(ContactRow::of).collect(),
        links: frame.links().map(LinkRow::of).collect(),
        pulls: PullRow::all(frame).collect(),
        events: since.map(events),
        events_missed: Some(frame.events_missed()).filter(|missed| *missed > 0),
        state_hash: json::hash(frame.state_hash()),
    })
}

pub async fn created(caller: &Caller, read: impl Work<Beginning>) -> Answer {
    let (tell, mut told) = tokio::sync::oneshot::channel();
    let note = move |beginning: &Beginning| {
        if let Beginning::Scene(scene) = beginning {
            tell.send(scene.warnings().to_vec()).ok();
        }
    };
    let mut answer =
        json!({ "id": caller.server.worlds.create(caller.birthplace(), move || read().inspect(note)).await? });
    if let Some(warnings) = told.try_recv().ok().filter(|warnings| !warnings.is_empty()) {
        answer["warnings"] = warnings.into();
    }
    Ok((StatusCode::CREATED, Json(answer)).into_response())
}

pub async fn create(caller: Caller, body: Body) -> Answer {
    caller.server.worlds.check_room()?;
    let upload = caller.read_scene_or_snapshot(body).await?;
    let read = move || {
        let mut upload = upload;
        if Snapshot::is_start_of_one(&upload.bytes) {
            return Ok(Beginning::Snapshot(Snapshot::from_bytes(std::mem::take(&mut upload.bytes))?));
        }
        Ok(Beginning::Scene(Box::new(SceneFile::from_bytes("scene", std::mem::take(&mut upload.bytes))?.scene()?)))
    };
    created(&caller, read).await
}

pub async fn list(caller: Caller) -> Answer {
    let worlds = caller.server.worlds.clone();
    let restoring = worlds.restoring();
    let standings = join_all(worlds.all().iter().map(|world| world.stored_standing())).await;
    let count = standings.len();
    let describe = move || {
        let unreadable =
            worlds.unreadable().into_iter().map(|(id, error)| json!({ "id": id, "error": error.to_string() }));
        let mut list = json!({ "worlds": standings, "unreadable": unreadable.collect::<Vec<_>>() });
        if !restoring.is_empty() {
            list["restoring"] = json!(restoring);
        }
        reply(list)
    };
    caller.server.encoding.for_bodies(count, describe).await
}

pub async fn frame(caller: Caller) -> Answer {
    let frame = caller.world().await?.frame().await?;
    caller.answer(frame, |frame| whole_frame(frame, None)).await
}

pub async fn remove(caller: Caller) -> Answer {
    caller.server.worlds.remove(caller.world().await?).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// Lends a snapshot's bytes to a response.
struct Lent(Snapshot);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

pub async fn snapshot(caller: Caller) -> Answer {
    let snapshot = caller.world().await?.snapshot().await?;
    Ok(([(header::CONTENT_TYPE, "application/octet-stream")], Bytes::from_owner(Lent(snapshot))).into_response())
}

pub async fn rules(caller: Caller) -> Answer {
    let rules = caller.world().await?.coordinator().rules().await?;
    caller.server.encoding.run(move || reply_verbatim(rules.without_looks().to_json()?)).await
}

pub async fn looks(caller: Caller) -> Answer {
    let rules = caller.world().await?.coordinator().rules().await?;
    caller.server.encoding.run(move || reply(stiction::json::Looks::of(&rules))).await
}
