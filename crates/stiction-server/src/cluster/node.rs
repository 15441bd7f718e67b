//! One node of a cluster, and the tasks that keep it there.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, RwLock, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Nats;
use super::broker::{Broker, unreachable};
use super::counts::Counts;
use super::lease::{Holding, RENEWAL, Renewals};
use super::mesh::Post;
use super::roster::Roster;
use super::tenancy::Tenancy;
use crate::server::Shared;
use crate::{Error, routes};

/// How long a new node waits for its first lease and its copy of the others'.
const JOINING: Duration = Duration::from_secs(20);

/// Worlds that are read from NATS and replayed at once, which bounds the memory for that.
const TAKEOVERS: usize = 32;

/// A world's place on its node. It is empty while the world is being made or taken over, and stays so if that fails.
#[derive(Default)]
pub(super) struct Berth {
    pub tenancy: OnceCell<Arc<Tenancy>>,
    pub is_settled: CancellationToken,
}

pub(crate) struct Node {
    pub(super) server: Arc<Shared>,
    /// The routes with no guard and no hook, for requests that the node which took them has let in.
    pub(super) routes: Router,
    pub(super) name: Option<String>,
    pub(super) broker: Arc<Broker>,
    pub(super) roster: Roster,
    pub(super) post: Arc<Post>,
    pub(super) holding: Mutex<Holding>,
    pub(super) renewals: tokio::sync::Mutex<Renewals>,
    pub(super) berths: Mutex<HashMap<Arc<str>, Arc<Berth>>>,
    pub(super) takeovers: Semaphore,
    pub(super) counts: Counts,
    /// It takes no more worlds.
    pub(super) leaving: CancellationToken,
    /// It takes no more requests.
    pub(super) refusing: CancellationToken,
    /// Each request that it has taken reads this, and leaving writes it, and so waits for them.
    pub(super) requests: RwLock<()>,
    pub(super) left: OnceCell<Result<(), Error>>,
    /// Ends its tasks.
    pub(super) stopped: CancellationToken,
}

/// A server's hold on its node. Once that is dropped the node falls silent, and the others take its worlds.
pub(crate) struct Member {
    pub node: Arc<Node>,
    _stop: DropGuard,
}

impl Node {
    pub async fn join(settings: &Nats, server: Arc<Shared>) -> Result<Member, Error> {
        let broker = Arc::new(Broker::open(settings, true).await?);
        let (post, mail) = Post::open(broker.clone()).await?;
        let node = Arc::new(Self {
            routes: routes::unguarded(server.clone()),
            name: settings.node.clone(),
            roster: Roster::new(broker.clone()),
            holding: Holding::new(&post.address, 0).into(),
            renewals: Renewals::new().into(),
            berths: Mutex::default(),
            takeovers: Semaphore::new(TAKEOVERS),
            counts: Counts::default(),
            leaving: CancellationToken::new(),
            refusing: CancellationToken::new(),
            requests: RwLock::default(),
            left: OnceCell::new(),
            stopped: server.worlds.closing.child_token(),
            server,
            broker,
            post,
        });
        let (member, running) = (Member { _stop: node.stopped.clone().drop_guard(), node: node.clone() }, node.clone());
        node.spawn(async move {
            let attend = |pipe| running.spawn(running.clone().attend(pipe));
            tokio::join!(
                running.keep_lease(),
                running.roster.follow(),
                running.post.deliver(mail, attend),
                running.keep_order(),
                running.keep_worlds(),
                running.keep_balance(),
                running.clear_scraps()
            );
        });
        let joined = async {
            node.roster.loaded.cancelled().await;
            while node.lease().is_none() {
                sleep(RENEWAL / 100).await;
            }
        };
        let late = |_| {
            node.failure().unwrap_or_else(|| unreachable("it is slow")).about(format_args!("no lease in {JOINING:?}"))
        };
        timeout(JOINING, joined).await.map_err(late)?;
        Ok(member)
    }

    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stopped.clone().run_until_cancelled_owned(task));
    }

    /// What fails here is tried again in the next round.
    async fn keep_order(&self) {
        loop {
            sleep(RENEWAL / 10).await;
            let _ = self.revoke_lapsed().await;
            let first = self.roster.known().leases.keys().next().cloned();
            let _ = self.roster.drop_markers(first.is_some() && first == self.lease()).await;
        }
    }

    async fn clear_scraps(&self) {
        loop {
            sleep(RENEWAL).await;
            let _ = self.broker.scraps.clear(&self.broker).await;
        }
    }

    /// A world of its own, once it has been made or taken over.
    pub(super) async fn tenancy(&self, id: &str) -> Option<Arc<Tenancy>> {
        let berth = self.berths.lock().get(id)?.clone();
        berth.is_settled.cancelled().await;
        berth.tenancy.get().filter(|tenancy| self.serves(tenancy)).cloned()
    }

    pub(super) fn serves(&self, tenancy: &Tenancy) -> bool {
        self.lease().is_some_and(|lease| lease == tenancy.lease)
    }

    pub(super) fn tenancies(&self) -> Vec<Arc<Tenancy>> {
        self.berths.lock().values().filter_map(|berth| berth.tenancy.get().cloned()).collect()
    }

    /// Stores what its worlds have written.
    pub async fn flush(&self) -> Result<(), Error> {
        let tenancies = self.tenancies();
        futures_util::future::join_all(tenancies.iter().map(|tenancy| tenancy.settle())).await.into_iter().collect()
    }
}
