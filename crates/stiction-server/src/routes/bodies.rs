//! Bodies, and their links and materials.

use std::collections::BTreeSet;

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde::Serialize;
use serde_json::json;
use stiction::{Action, BodyHandle, BodyState, Command, DVec3, Material};

use super::Answer;
use crate::caller::{Caller, reply};
use crate::json::{ContactRow, Description, LinkRow, Motion, Object};
use crate::link::{LinkDescription, PullRow, ends};

/// The pairs of more materials than this would make the answer too large.
const MOST_PAIRED: usize = 64;

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    description: Description<'a>,
    #[serde(flatten)]
    motion: Motion,
}

impl<'a> Row<'a> {
    fn of(body: &'a BodyState) -> Self {
        Self { description: Description::of(body), motion: Motion::of(body) }
    }
}

#[derive(Serialize)]
struct List<'a> {
    frame: u64,
    bodies: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Detail<'a> {
    frame: u64,
    #[serde(flatten)]
    row: Row<'a>,
    contact_force: DVec3,
    neighbours: Vec<&'a str>,
    contacts: Vec<ContactRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<LinkRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pulls: Vec<PullRow<'a>>,
}

#[derive(Serialize)]
struct Pair<'a> {
    materials: &'a [String; 2],
    #[serde(flatten)]
    values: &'a Material,
}

pub async fn list(caller: Caller) -> Answer {
    let frame = caller.world().await?.frame().await?;
    caller
        .answer(frame, |frame| reply(List { frame: frame.number(), bodies: frame.bodies().map(Row::of).collect() }))
        .await
}

pub async fn one(caller: Caller) -> Answer {
    let (frame, name) = (caller.world().await?.frame().await?, caller.part("body").to_owned());
    let describe = move |frame: &stiction::Frame| {
        let body = frame.body(&name)?;
        reply(Detail {
            frame: frame.number(),
            row: Row::of(body),
            contact_force: body.contact_force(),
            neighbours: frame.neighbours(body).collect(),
            contacts: frame.contacts_of(body).map(ContactRow::of).collect(),
            links: frame.links().filter(|link| ends(link).any(|end| end == name)).map(LinkRow::of).collect(),
            pulls: PullRow::on(frame, body).collect(),
        })
    };
    caller.answer(frame, describe).await
}

pub async fn add(caller: Caller, body: Body) -> Answer {
    let world = caller.world().await?;
    let (upload, loading) = (caller.read(body).await?, &caller.server.worlds.loading);
    let size = upload.bytes.len();
    let read = move || Ok(vec![Command::add(stiction::Body::from_json(&upload.text()?)?)]);
    let receipt = world.send(loading.for_bytes(size, read).await?).await?;
    let answer = json!({ "frame": receipt.frame(), "name": receipt.added().first().map(BodyHandle::name) });
    Ok((StatusCode::CREATED, reply(answer)?).into_response())
}

pub async fn remove(caller: Caller) -> Answer {
    let world = caller.world().await?;
    let batch = vec![Command::act(caller.part("body"), Action::remove())];
    reply(json!({ "frame": world.send(batch).await?.frame() }))
}

pub async fn links(caller: Caller) -> Answer {
    let frame = caller.world().await?.frame().await?;
    let describe = |frame: &stiction::Frame| {
        let links: Vec<_> = frame.links().map(|link| LinkDescription::of(&link)).collect();
        reply(json!({ "frame": frame.number(), "links": links }))
    };
    caller.answer(frame, describe).await
}

pub async fn materials(caller: Caller) -> Answer {
    let world = caller.world().await?;
    // The frame first, so that the rules have every material that it names.
    let (frame, rules) = (world.frame().await?, world.coordinator().rules().await?);
    let describe = move || {
        let in_use: Vec<_> = frame.bodies().map(BodyState::material).collect::<BTreeSet<_>>().into_iter().collect();
        let materials = rules.effective_materials()?;
        let pairs = rules.effective_pairs(&in_use[..in_use.len().min(MOST_PAIRED)])?;
        reply(json!({
            "materials": Object(materials.iter().map(|(name, values)| (name.as_str(), values)).collect()),
            "in_use": in_use,
            "pairs": pairs.iter().map(|(materials, values)| Pair { materials, values }).collect::<Vec<_>>(),
        }))
    };
    caller.server.encoding.run(describe).await
}
