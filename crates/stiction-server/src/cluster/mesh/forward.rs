//! The node that a client has called: it finds a world's owner, and tries again for as long as that is safe.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::Response;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};
use uuid::Uuid;

use super::parcel::{Call, Label, Parcel, Pipe, Purpose};
use crate::caller::{Caller, reply};
use crate::cluster::broker::no_room;
use crate::cluster::digest;
use crate::cluster::lease::address_of;
use crate::cluster::node::Node;
use crate::cluster::roster::deed_key;
use crate::cluster::storage::{Key, delete_objects};
use crate::cluster::tenancy::{PATIENCE, Reply};
use crate::worlds::{is_id, no_such_world};
use crate::{Access, Error};

const LONGEST_KEY: usize = 255;

/// The waits between tries, at first and at most.
const PAUSES: [Duration; 2] = [Duration::from_millis(5), Duration::from_millis(200)];

/// The worlds of one node, or of all, as `GET /worlds` gives them.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Listing {
    pub worlds: Vec<Value>,
    pub unreadable: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restoring: Vec<Arc<str>>,
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<&[u8]>, Error> {
    let keys: Vec<_> = headers.get_all("idempotency-key").iter().map(HeaderValue::as_bytes).collect();
    match keys[..] {
        [] => Ok(None),
        [key] if (1..=LONGEST_KEY).contains(&key.len()) => Ok(Some(key)),
        _ => Err(Error::invalid(format!("a request has one Idempotency-Key, of 1 to {LONGEST_KEY} bytes"))),
    }
}

impl Reply {
    pub(super) fn into_response(self) -> Response {
        let mut response = Response::new(Body::from(self.body));
        *response.status_mut() = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_GATEWAY);
        let headers = response.headers_mut();
        headers.extend(self.content_type.and_then(|kind| Some((header::CONTENT_TYPE, kind.parse().ok()?))));
        if self.is_repeat {
            headers.insert("idempotent-replayed", HeaderValue::from_static("true"));
        }
        response
    }
}

impl Node {
    /// For a request that the guard and the hook have let in.
    pub async fn answer(
        self: &Arc<Self>,
        access: Access,
        caller: &Caller,
        request: Request,
    ) -> Result<Response, Error> {
        let _request =
            self.requests.try_read().ok().filter(|_| !self.refusing.is_cancelled()).ok_or_else(Error::closing)?;
        let (head, body) = request.into_parts();
        let purpose = match access {
            Access::List => return reply(self.list().await),
            Access::Create => Purpose::Create,
            Access::Delete => Purpose::Remove,
            _ if access == Access::Read || head.method.is_safe() => Purpose::Read,
            _ => Purpose::Change,
        };
        let key = idempotency_key(&head.headers)?;
        let upload = if purpose == Purpose::Create {
            caller.read_scene_or_snapshot(body).await?
        } else {
            caller.read(body).await?
        };
        // The router at this end drops the body of an answer to HEAD.
        let method = if head.method == Method::HEAD { Method::GET } else { head.method }.to_string();
        let (uri, bytes) =
            (head.uri.path_and_query().map_or("/", |path| path.as_str()).to_owned(), Bytes::from_owner(upload));
        let asked = [method.as_bytes(), uri.as_bytes(), &bytes];
        let world = match (purpose, key) {
            (Purpose::Create, None) => Uuid::new_v4().simple().to_string(),
            // A retry then finds the world that its first try made, on whichever node that is.
            (Purpose::Create, Some(key)) => {
                let who = head.headers.get(header::AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes);
                format!("{:032x}", digest(&[&[self.broker.secret.as_bytes(), key, who], &asked[..]].concat()))
            }
            _ => caller.part("world").to_owned(),
        };
        let key = key.filter(|_| purpose == Purpose::Change).map(|key| Key::new(key, &asked));
        let call = Call { world: world.into(), purpose, method, uri, key };
        Ok(self.reach(&call.world.clone(), Parcel { label: Label::Request(call), bytes }).await?.0.into_response())
    }

    pub async fn remove(self: &Arc<Self>, id: &str) -> Result<(), Error> {
        let (method, uri) = (Method::DELETE.to_string(), format!("/worlds/{id}"));
        let call = Call { world: id.into(), purpose: Purpose::Remove, method, uri, key: None };
        match self.reach(id, Label::Request(call).into()).await?.0 {
            reply if reply.is_success() => Ok(()),
            reply => Err(Error::from_answer(reply.status, &reply.body)),
        }
    }

    pub(in crate::cluster) async fn await_owner(self: &Arc<Self>, id: &Arc<str>) -> Result<(), Error> {
        self.reach(id, Label::Await(id.clone()).into()).await.map(drop)
    }

    fn call(self: &Arc<Self>, lease: &str) -> Result<Pipe, Error> {
        if address_of(lease) == self.post.address {
            let [own, attended] = Pipe::pair();
            self.spawn(self.clone().attend(attended));
            return Ok(own);
        }
        let gone = self.roster.known().leases.get(lease).map(|lease| lease.gone.clone());
        let gone = gone.ok_or_else(|| Error::unavailable("its node has gone, and no other has taken it yet"))?;
        self.counts.forwarded.fetch_add(1, Relaxed);
        self.post.call(address_of(lease), gone)
    }

    /// The node that has the world, or the one that is to make it if it `is_new`. The copy is checked if it is `in_doubt`.
    async fn find_node(&self, id: &str, is_new: bool, in_doubt: bool) -> Result<Arc<str>, Error> {
        let owner = || self.roster.known().deeds.get(id).map(|deed| deed.owner.clone());
        if in_doubt || !is_new && owner().is_none() {
            self.roster.refresh(&deed_key(id)).await?;
        }
        if !is_new {
            return owner().ok_or_else(|| no_such_world(id));
        }
        let (owner, known) = (owner(), self.roster.known());
        owner.or_else(|| known.least_loaded()).ok_or_else(|| {
            match known.leases.values().any(|lease| !lease.report.leaving) {
                true => Error::full("every node has its limit of worlds"),
                false => Error::unavailable("no node is taking worlds"),
            }
        })
    }

    /// Opens a pipe to a world's owner with this `parcel`, and gives the reply.
    pub(super) async fn reach(self: &Arc<Self>, id: &str, parcel: Parcel) -> Result<(Reply, Pipe), Error> {
        if !is_id(id) {
            return Err(no_such_world(id));
        }
        let (is_new, may_repeat) = match &parcel.label {
            Label::Request(call) => (
                call.purpose == Purpose::Create,
                matches!(call.purpose, Purpose::Create | Purpose::Read) || call.key.is_some(),
            ),
            _ => (false, true),
        };
        // A removal needs a lease and a write, and neither can be had until it has made room.
        if matches!(&parcel.label, Label::Request(call) if call.purpose == Purpose::Remove)
            && self.failure() == Some(no_room())
        {
            delete_objects(&self.broker, id, u64::MAX).await?;
        }
        let (deadline, mut pause, mut may_have_run) = (Instant::now() + PATIENCE, PAUSES[0], false);
        loop {
            let called = self.find_node(id, is_new, pause > PAUSES[0]).await.and_then(|node| self.call(&node));
            let failure = match called {
                Ok(mut pipe) => {
                    pipe.send(parcel.clone()).await;
                    match pipe.receiver.recv().await.map(Parcel::reply) {
                        Some(Some(reply)) => return Ok((reply, pipe)),
                        Some(None) => Error::unavailable("its node is not serving it now"),
                        None => {
                            may_have_run = true;
                            Error::unavailable("its node did not answer")
                        }
                    }
                }
                Err(error) if error.is_passing() => error,
                Err(error) => return Err(error),
            };
            if Instant::now() >= deadline || may_have_run && !may_repeat {
                let failure = self.failure().unwrap_or(failure).about("the world cannot be reached");
                return Err(if may_have_run { failure.in_doubt() } else { failure });
            }
            sleep(pause).await;
            pause = (2 * pause).min(PAUSES[1]);
        }
    }

    /// A world whose node does not answer counts as being restored.
    async fn list(self: &Arc<Self>) -> Listing {
        let nodes: Vec<_> = self.roster.known().leases.keys().cloned().collect();
        let ask = async |node: &Arc<str>| {
            let mut pipe = self.call(node).ok()?;
            pipe.send(Label::List).await;
            serde_json::from_slice::<Listing>(&timeout(PATIENCE, pipe.receiver.recv()).await.ok()??.bytes).ok()
        };
        let mut all = Listing::default();
        for one in join_all(nodes.iter().map(ask)).await.into_iter().flatten() {
            all.worlds.extend(one.worlds);
            all.unreadable.extend(one.unreadable);
        }
        // One that moved meanwhile may be in two lists.
        for rows in [&mut all.worlds, &mut all.unreadable] {
            rows.sort_by(|left, right| left["id"].as_str().cmp(&right["id"].as_str()));
            rows.dedup_by(|left, right| left["id"] == right["id"]);
        }
        let listed: BTreeSet<_> =
            all.worlds.iter().chain(&all.unreadable).filter_map(|row| row["id"].as_str()).collect();
        let mut restoring: Vec<_> =
            self.roster.known().deeds.keys().filter(|id| !listed.contains(&***id)).cloned().collect();
        restoring.sort();
        Listing { restoring, ..all }
    }
}
