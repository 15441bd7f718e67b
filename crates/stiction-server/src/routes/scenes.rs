//! The built-in scenes and the generated crowds. A name here is never taken as a file's.

use std::collections::BTreeMap;

use axum::body::Body;
use serde::Deserialize;
use serde_json::json;
use stiction::{Crowd, CrowdKind, SceneFile};

use super::Answer;
use super::worlds::created;
use crate::Error;
use crate::caller::{Caller, reply};
use crate::worlds::Beginning;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"parameters\": {\"angle\": 35}}")]
struct Variation {
    #[serde(default)]
    parameters: BTreeMap<String, f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"bodies\": 1000}")]
struct Recipe {
    bodies: usize,
    seed: Option<u64>,
}

pub async fn list(caller: Caller) -> Answer {
    let scene = |name| {
        let scene = SceneFile::built_in(name)?.scene()?;
        let parameters: BTreeMap<_, _> = scene.parameters().collect();
        Ok(
            json!({ "name": name, "description": scene.description(), "seconds": scene.seconds(), "parameters": parameters }),
        )
    };
    let describe = move || {
        let scenes = SceneFile::built_in_names().map(scene).collect::<Result<Vec<_>, Error>>()?;
        let crowds = CrowdKind::all().map(|kind| json!({ "name": kind.as_str(), "description": kind.description() }));
        reply(json!({ "scenes": scenes, "crowds": crowds.collect::<Vec<_>>() }))
    };
    caller.server.encoding.run(describe).await
}

pub async fn create(caller: Caller, body: Body) -> Answer {
    let mut file = SceneFile::built_in(caller.part("scene")).map_err(|error| Error::not_found(error.to_string()))?;
    let Variation { parameters } = caller.read_json(body).await?;
    let read = move || {
        let usual = file.scene()?;
        let known: Vec<_> = usual.parameters().map(|(name, _)| name).collect();
        for (name, value) in parameters {
            if !known.contains(&name.as_str()) {
                return Err(Error::invalid(format!("the scene has no parameter {name:?}; it has {known:?}")));
            }
            file.set(&name, &format!("{value:?}"))?;
        }
        Ok(Beginning::Scene(Box::new(file.scene()?)))
    };
    created(&caller, read).await
}

pub async fn create_crowd(caller: Caller, body: Body) -> Answer {
    let (name, most) = (caller.part("crowd"), caller.server.limits.bodies);
    let kind = CrowdKind::all().find(|kind| kind.as_str() == name);
    let kind = kind.ok_or_else(|| Error::not_found(format!("there is no crowd named {name:?}")))?;
    let Recipe { bodies, seed } = caller.read_json(body).await?;
    if bodies > most {
        return Err(Error::invalid(format!("bodies: a world holds at most {most}, not {bodies}")));
    }
    let crowd = seed.into_iter().fold(Crowd::new(kind, bodies), Crowd::seed);
    created(&caller, move || Ok(Beginning::Scene(Box::new(crowd.scene()?)))).await
}
