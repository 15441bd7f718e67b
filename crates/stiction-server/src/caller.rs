//! The one extractor of every route: who calls, and what they may reach.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, Query, RawPathParams};
use axum::http::request::Parts;
use axum::response::Response;
use serde::Serialize;
use serde::de::DeserializeOwned;
use stiction::Frame;
use uuid::Uuid;

use crate::server::Shared;
use crate::upload::Upload;
use crate::worlds::{Birthplace, World};
use crate::{Access, Attempt, Error, Server, json};

pub(crate) struct Caller {
    pub server: Arc<Shared>,
    #[cfg(feature = "nats")]
    pub node: Option<Arc<crate::cluster::Node>>,
    request: Arc<Parts>,
    path: RawPathParams,
}

impl FromRequestParts<Server> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, Error> {
        let path = RawPathParams::from_request_parts(parts, server).await;
        let path = path.map_err(|rejection| Error::invalid(rejection.body_text()))?;
        Ok(Self {
            server: server.shared.clone(),
            #[cfg(feature = "nats")]
            node: server.node().cloned(),
            request: Arc::new(parts.clone()),
            path,
        })
    }
}

impl Caller {
    /// The last part of the path with this name, since the host's own path may have one too.
    pub fn part(&self, name: &str) -> &str {
        self.path.iter().filter(|(key, _)| *key == name).last().map_or("", |(_, value)| value)
    }

    pub fn query<Options: DeserializeOwned>(&self) -> Result<Options, Error> {
        let query = Query::try_from_uri(&self.request.uri);
        query.map(|Query(options)| options).map_err(|rejection| Error::invalid(rejection.body_text()))
    }

    pub async fn may(&self, access: Access) -> Result<(), Error> {
        let Some(authorise) = &self.server.authorise else { return Ok(()) };
        let names_world = !matches!(access, Access::Inspect | Access::List | Access::Create);
        let world = names_world.then(|| self.part("world").into());
        authorise(Attempt { request: self.request.clone(), world, access }).await
    }

    pub async fn world(&self) -> Result<Arc<World>, Error> {
        self.server.worlds.wait_for(self.part("world")).await
    }

    /// That of the world which it is to make. A cluster has chosen that already.
    pub fn birthplace(&self) -> Birthplace {
        let chosen = self.request.extensions.get::<Birthplace>().cloned();
        chosen.unwrap_or_else(|| self.server.worlds.birthplace(&Uuid::new_v4().simple().to_string()))
    }

    pub async fn read(&self, body: Body) -> Result<Upload, Error> {
        self.server.uploads.read(&self.request.headers, body, false).await
    }

    pub async fn read_scene_or_snapshot(&self, body: Body) -> Result<Upload, Error> {
        self.server.uploads.read(&self.request.headers, body, true).await
    }

    /// Takes the body as JSON, whatever its content type. An empty one is `{}`.
    pub async fn read_json<Input: DeserializeOwned + Send + 'static>(&self, body: Body) -> Result<Input, Error> {
        let upload = self.read(body).await?;
        let size = upload.bytes.len();
        let parse = move || json::read(Some(&*upload.text()?).filter(|text| !text.trim().is_empty()).unwrap_or("{}"));
        self.server.worlds.loading.for_bytes(size, parse).await
    }

    /// Answers with what `describe` makes of `frame`, off the workers if that is large.
    pub async fn answer(
        &self,
        frame: Frame,
        describe: impl FnOnce(&Frame) -> Result<Response, Error> + Send + 'static,
    ) -> Result<Response, Error> {
        let bodies = frame.bodies().len() + frame.links().len();
        self.server.encoding.for_bodies(bodies, move || describe(&frame)).await
    }
}

pub(crate) fn reply(value: impl Serialize) -> Result<Response, Error> {
    Ok(axum::response::IntoResponse::into_response(axum::Json(value)))
}
