//! The handle that a host keeps.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use stiction::Coordinator;
use tokio::sync::Semaphore;

use crate::builder::Authorise;
use crate::guard::Guard;
use crate::socket::Traffic;
use crate::upload::Uploads;
use crate::work::Pool;
use crate::worlds::Worlds;
use crate::{Builder, Error, Limits, routes};

pub(crate) struct Shared {
    pub limits: Limits,
    pub guard: Guard,
    pub authorise: Option<Authorise>,
    pub worlds: Arc<Worlds>,
    pub uploads: Uploads,
    /// Apart from the pool that loads worlds, so that a large scene does not hold up frames.
    pub encoding: Pool,
    pub sockets: Arc<Semaphore>,
    pub traffic: Traffic,
    pub started: Instant,
}

/// A set of worlds, and the routes to them. Clones share it.
#[derive(Clone)]
pub struct Server {
    pub(crate) shared: Arc<Shared>,
    #[cfg(feature = "nats")]
    pub(crate) member: Option<Arc<crate::cluster::Member>>,
}

impl std::fmt::Debug for Server {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Server").field("limits", &self.shared.limits).finish_non_exhaustive()
    }
}

impl Server {
    /// Starts its settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(crate) fn new(limits: Limits, guard: Guard, authorise: Option<Authorise>, worlds: Arc<Worlds>) -> Self {
        Self::alone(Arc::new(Shared {
            limits,
            guard,
            authorise,
            worlds,
            uploads: Uploads::new(limits),
            encoding: Pool::new(),
            sockets: Arc::new(Semaphore::new(limits.sockets)),
            traffic: Traffic::default(),
            started: Instant::now(),
        }))
    }

    pub(crate) fn alone(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            #[cfg(feature = "nats")]
            member: None,
        }
    }

    #[cfg(feature = "nats")]
    pub(crate) fn node(&self) -> Option<&Arc<crate::cluster::Node>> {
        self.member.as_ref().map(|member| &member.node)
    }

    /// Its routes, to nest at any path. It answers for every path below that, with a JSON 404 if it has no such route.
    pub fn router<State: Clone + Send + Sync + 'static>(&self) -> Router<State> {
        routes::router(self).with_state(self.clone())
    }

    /// Serves a world of the host's under `id`: up to 64 of `a-z`, `0-9`, `-` and `_`.
    ///
    /// Its present state is the one that a reset returns to. It keeps its own runtime and limits until then.
    pub async fn insert(&self, id: &str, world: Coordinator) -> Result<(), Error> {
        #[cfg(feature = "nats")]
        if let Some(node) = self.node() {
            return node.insert(id, world).await;
        }
        self.shared.worlds.insert(self.shared.worlds.birthplace(id), world).await
    }

    /// A world's handle. A reset shuts that down and puts another in its place. In a cluster, only the node that has the world gives it.
    pub fn get(&self, id: &str) -> Option<Coordinator> {
        self.shared.worlds.find(id).ok().map(|world| Coordinator::clone(&world.coordinator()))
    }

    /// Removes a world's files, and shuts it down.
    pub async fn remove(&self, id: &str) -> Result<(), Error> {
        #[cfg(feature = "nats")]
        if let Some(node) = self.node() {
            return node.remove(id).await;
        }
        self.shared.worlds.remove(self.shared.worlds.wait_for(id).await?).await
    }

    /// The ids of this server's own worlds, in order.
    pub fn list(&self) -> Vec<String> {
        self.shared.worlds.all().iter().map(|world| world.id.to_string()).collect()
    }

    /// An error for each file in the state directory that could not be restored. Those files are left as they are.
    pub fn unreadable(&self) -> Vec<Error> {
        self.shared.worlds.unreadable().into_iter().map(|(_, error)| error).collect()
    }

    /// Makes a checkpoint of each world that has changed, if worlds are kept. It tries all, and gives the first error.
    pub async fn save(&self) -> Result<(), Error> {
        #[cfg(feature = "nats")]
        if let Some(node) = self.node() {
            return self.shared.worlds.save_all().await.and(node.flush().await);
        }
        self.shared.worlds.save_all().await
    }

    /// Refuses further requests, closes the WebSockets, saves and ends every world, and frees the state directory. A node
    /// of a cluster first hands its worlds to the others.
    pub async fn shutdown(&self) -> Result<(), Error> {
        #[cfg(feature = "nats")]
        if let Some(node) = self.node() {
            let left = node.leave().await;
            return self.shared.worlds.close().await.and(left);
        }
        self.shared.worlds.close().await
    }
}
