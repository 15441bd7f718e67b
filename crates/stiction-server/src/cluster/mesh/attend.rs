//! The owner's side of a request. No answer leaves before what it shows is stored.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{Request, StatusCode, header};
use futures_util::future::join_all;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::time::timeout;

use super::forward::Listing;
use super::parcel::{Call, Label, Parcel, Pipe, Purpose};
use crate::Error;
use crate::cluster::node::Node;
use crate::cluster::storage::{note_removal, was_removed};
use crate::cluster::tenancy::{PATIENCE, Reply, Tenancy};
use crate::cluster::to_json;
use crate::store::Store;
use crate::work::to_the_end;
use crate::worlds::Birthplace;

/// None if this node does not serve the world now.
type Outcome = Result<Option<Reply>, Error>;

impl Node {
    pub(in crate::cluster) async fn attend(self: Arc<Self>, mut pipe: Pipe) {
        let Some(Parcel { label, bytes }) = pipe.receiver.recv().await else { return };
        if let Label::Watch { world, view, window } = label {
            return self.host(&world, view, window, pipe).await;
        }
        let outcome = async {
            match label {
                Label::Request(call) if call.purpose == Purpose::Create => to_the_end(self.create(call, bytes)).await,
                Label::Request(call) if call.purpose == Purpose::Remove => to_the_end(self.destroy(call)).await,
                // Its answer must be noted, even if its client has gone.
                Label::Request(call) if call.key.is_some() => to_the_end(self.serve(call, bytes)).await,
                Label::Request(call) => self.serve(call, bytes).await,
                Label::Await(id) => Ok(self
                    .tenancy(&id)
                    .await
                    .filter(|tenancy| tenancy.visit().is_some())
                    .map(|_| Reply::json(204, Bytes::new()))),
                _ => Ok(Some(Reply::json(200, to_json(&self.list_own().await).into()))),
            }
        };
        let parcel = tokio::select! {
            outcome = outcome => outcome.unwrap_or_else(|error| Some(error.into())).map_or(Label::Elsewhere.into(), Parcel::from),
            () = pipe.sender.closed() => return,
        };
        pipe.send(parcel).await;
    }

    /// Runs a request through the routes, as on a single node.
    async fn route(&self, call: &Call, body: Bytes, place: Option<Birthplace>) -> Result<Reply, Error> {
        let mut request =
            Request::builder().method(&*call.method).uri(&call.uri).body(Body::from(body)).map_err(Error::internal)?;
        place.into_iter().for_each(|place| drop(request.extensions_mut().insert(place)));
        let Ok(response) = TowerToHyperService::new(self.routes.clone()).call(request).await;
        let (head, body) = response.into_parts();
        Ok(Reply {
            status: head.status.as_u16(),
            content_type: head.headers.get(header::CONTENT_TYPE).and_then(|kind| Some(kind.to_str().ok()?.to_owned())),
            is_repeat: false,
            body: to_bytes(body, usize::MAX).await.map_err(Error::internal)?,
        })
    }

    async fn serve(self: Arc<Self>, call: Call, body: Bytes) -> Outcome {
        let Some(tenancy) = self.tenancy(&call.world).await else { return Ok(None) };
        let Some(_visit) = tenancy.visit() else { return Ok(None) };
        let request = self.route(&call, body, None);
        let reply = match call.key {
            Some(key) => tenancy.ledger.ended.run_until_cancelled(tenancy.once(key, request)).await,
            None => tenancy.ledger.ended.run_until_cancelled(request).await,
        };
        let settled = tenancy.settle().await;
        // What has been stored is true whoever answers. A read that stored nothing may have come after a pause of this node.
        let is_stale = tenancy.ledger.ended.is_cancelled() && settled.is_err()
            || call.purpose == Purpose::Read && !self.serves(&tenancy);
        if is_stale && (call.purpose == Purpose::Read || call.key.is_some()) {
            return Ok(None);
        }
        let reply = settled.and(reply.transpose())?;
        self.counts.repeats.fetch_add(reply.as_ref().is_some_and(|reply| reply.is_repeat).into(), Relaxed);
        Ok(reply)
    }

    async fn create(self: Arc<Self>, call: Call, body: Bytes) -> Outcome {
        let answer = to_json(&json!({ "id": call.world })).into();
        let repeat = Ok(Some(Reply { is_repeat: true, ..Reply::json(StatusCode::CREATED.as_u16(), answer) }));
        if let Some(tenancy) = self.tenancy(&call.world).await {
            let Some(_visit) = tenancy.visit() else { return Ok(None) };
            return tenancy.settle().await.and(repeat);
        }
        match was_removed(&self.broker, &call.world).await {
            Ok(false) => {}
            Ok(true) => return repeat,
            Err(_) => return Ok(None),
        }
        if self.leaving.is_cancelled() || self.server.worlds.check_room().is_err() {
            return Ok(None);
        }
        let (node, id) = (self.clone(), call.world.clone());
        match self.found(&id, async move |place| node.route(&call, body, Some(place)).await).await {
            // Its id lets the caller try again, and find whatever this try has left.
            Err(error) if error.is_passing() => Ok(None),
            outcome => outcome,
        }
    }

    async fn destroy(self: Arc<Self>, call: Call) -> Outcome {
        let Some(tenancy) = self.tenancy(&call.world).await else { return Ok(None) };
        let Some(_visit) = tenancy.visit() else { return Ok(None) };
        if note_removal(&self.broker, &call.world).await.is_err() {
            return Ok(None);
        }
        tenancy.closed.cancel();
        let removed = match tenancy.world() {
            Ok(world) => self.server.worlds.remove(world).await,
            // There are no files to move away, so one that cannot be read can be deleted.
            Err(_) => tenancy.ledger.remove(false).await,
        };
        let removed = if removed.is_ok() { self.drop_deed(&tenancy).await } else { removed };
        self.vacate(&tenancy);
        removed.map(|()| Some(Reply::json(204, Bytes::new()))).map_err(Error::in_doubt)
    }

    async fn list_own(&self) -> Listing {
        let standing = async |tenancy: &Arc<Tenancy>| {
            let (_visit, world) = (tenancy.visit()?, tenancy.world().ok()?);
            let standing = world.stored_standing().await;
            timeout(PATIENCE / 2, tenancy.settle())
                .await
                .ok()?
                .ok()
                .filter(|()| self.serves(tenancy))
                .map(|()| json!(standing))
        };
        let (tenancies, unreadable) = (self.tenancies(), self.server.worlds.unreadable().into_iter());
        Listing {
            worlds: join_all(tenancies.iter().map(standing)).await.into_iter().flatten().collect(),
            unreadable: unreadable.map(|(id, error)| json!({ "id": id, "error": error.to_string() })).collect(),
            restoring: Vec::new(),
        }
    }
}
