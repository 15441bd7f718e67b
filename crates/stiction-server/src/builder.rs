//! A server's settings.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use stiction::Coordinator;
use tokio::runtime::Handle;

use crate::guard::Guard;
use crate::limits::usable;
use crate::store::Directory;
use crate::worlds::{Prepare, Worlds};
use crate::{Attempt, Error, Limits, Server};

pub(crate) type Authorise = Arc<dyn Fn(Attempt) -> BoxFuture<'static, Result<(), Error>> + Send + Sync>;

/// Makes a [`Server`]. With no settings, it keeps worlds in memory and answers only to loopback names.
#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    limits: Limits,
    token: Option<String>,
    origins: Vec<String>,
    hosts: Vec<String>,
    state_dir: Option<PathBuf>,
    #[cfg(feature = "nats")]
    nats: Option<crate::Nats>,
    checkpoint_interval: Option<Duration>,
    runtimes: Vec<Handle>,
    replay_patience: Option<Duration>,
    authorise: Option<Authorise>,
    prepare: Option<Prepare>,
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Builder").field("limits", &self.limits).finish_non_exhaustive()
    }
}

impl Builder {
    /// Sets the limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Makes every request show this secret, as `Authorization: Bearer …`, or on a WebSocket as `?token=…`.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Lets pages from this origin use it, such as `https://example.com:8443`.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }

    /// Answers to this name too, such as `physics.example.com`, on any port.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Keeps worlds in this directory, and brings back those that it has. It is made if need be.
    pub fn state_dir(self, directory: impl Into<PathBuf>) -> Self {
        Self { state_dir: Some(directory.into()), ..self }
    }

    /// Makes it a node of a cluster, whose worlds are kept on NATS and move between its nodes. It takes a URL or a [`Nats`](crate::Nats).
    #[cfg(feature = "nats")]
    pub fn nats(self, nats: impl Into<crate::Nats>) -> Self {
        Self { nats: Some(nats.into()), ..self }
    }

    /// The time between a world's checkpoints, which bounds what a restart replays. It is 10 s unless set.
    pub fn checkpoint_interval(self, interval: Duration) -> Self {
        Self { checkpoint_interval: Some(usable(interval)), ..self }
    }

    /// Runs worlds on this runtime, which needs timers, so that a busy one does not slow the answers.
    pub fn runtime(self, runtime: Handle) -> Self {
        self.runtimes([runtime])
    }

    /// Likewise, with each world on the one of these that has the fewest bodies. A long frame then holds up no other's worlds.
    pub fn runtimes(self, runtimes: impl IntoIterator<Item = Handle>) -> Self {
        Self { runtimes: runtimes.into_iter().collect(), ..self }
    }

    /// Makes [`Self::build`] wait only this long for the state directory's worlds. A request for one that is not yet back
    /// then waits for it, and [`Server::get`] does not give it.
    pub fn replay_patience(self, patience: Duration) -> Self {
        Self { replay_patience: Some(patience), ..self }
    }

    /// Asks `hook` about each request before its body is read, and about each command on a WebSocket.
    pub fn authorise<Verdict>(self, hook: impl Fn(Attempt) -> Verdict + Send + Sync + 'static) -> Self
    where
        Verdict: Future<Output = Result<(), Error>> + Send + 'static,
    {
        Self { authorise: Some(Arc::new(move |attempt| Box::pin(hook(attempt)))), ..self }
    }

    /// Gives `hook` the id and the handle of each world that the server creates, restores or resets, before its first
    /// frame and before any client sees it. This is where to attach behaviours. An error refuses the world.
    pub fn prepare<Outcome>(self, hook: impl Fn(String, Coordinator) -> Outcome + Send + Sync + 'static) -> Self
    where
        Outcome: Future<Output = Result<(), stiction::Error>> + Send + 'static,
    {
        Self { prepare: Some(Arc::new(move |id, world| Box::pin(hook(id, world)))), ..self }
    }

    /// Checks the settings, and restores the state directory's worlds. See [`Server::unreadable`] for those it cannot.
    ///
    /// It must be awaited on a tokio runtime with timers.
    pub async fn build(self) -> Result<Server, Error> {
        let guard = Guard::new(self.token, &self.origins, &self.hosts, self.authorise.is_some())?;
        let present = Handle::try_current().map_err(|_| stiction::Error::NoRuntime)?;
        #[cfg(feature = "nats")]
        if self.nats.is_some() && self.state_dir.is_some() {
            return Err(Error::invalid("a cluster keeps its worlds on NATS; import the state directory instead"));
        }
        let directory = match self.state_dir {
            Some(path) => Some(Directory::open(path).await?),
            None => None,
        };
        let interval = self.checkpoint_interval.unwrap_or(Duration::from_secs(10));
        let runtimes = if self.runtimes.is_empty() { vec![present] } else { self.runtimes };
        let worlds = Arc::new(Worlds::new(self.limits, runtimes, self.prepare, directory, interval));
        worlds.restore_all(self.replay_patience.unwrap_or(Duration::MAX)).await?;
        let server = Server::new(self.limits, guard, self.authorise, worlds);
        #[cfg(feature = "nats")]
        if let Some(nats) = &self.nats {
            let member = crate::cluster::Node::join(nats, server.shared.clone()).await?;
            return Ok(Server { member: Some(Arc::new(member)), ..server });
        }
        Ok(server)
    }
}
