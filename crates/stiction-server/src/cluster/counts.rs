//! What a node reports of the cluster and of its own part in it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde_json::{Value, json};

use super::node::Node;
use super::roster::Report;
use crate::Error;
use crate::routes::Figure;

#[derive(Default)]
pub(super) struct Counts {
    pub renewals: AtomicU64,
    pub failed_renewals: AtomicU64,
    pub leases_lost: AtomicU64,
    pub leases_revoked: AtomicU64,
    pub takeovers: AtomicU64,
    pub handovers: AtomicU64,
    pub evictions: AtomicU64,
    pub forwarded: AtomicU64,
    pub repeats: AtomicU64,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    worlds: usize,
    #[serde(flatten)]
    report: &'a Report,
}

impl Node {
    pub fn check_health(&self) -> Result<(), Error> {
        self.lease().map(drop).ok_or_else(|| Error::unavailable("this node cannot renew its lease on NATS"))
    }

    pub fn nodes(&self) -> Value {
        let (own, known) = (self.holding.lock().id.clone(), self.roster.known());
        let nodes =
            known.leases.iter().map(|(id, lease)| Row { id, worlds: known.worlds_of(id), report: &lease.report });
        json!({ "node": own, "nodes": nodes.collect::<Vec<_>>() })
    }

    pub fn figures(&self) -> Vec<Figure> {
        let (counts, traffic, has_lease) = (&self.counts, self.broker.client.statistics(), self.lease().is_some());
        let known = self.roster.known();
        let owned: usize = known.leases.keys().map(|id| known.worlds_of(id)).sum();
        let counter = |key, help, value: &AtomicU64| Figure::counter(key, help, value.load(Relaxed));
        vec![
            Figure::gauge("nodes", "Nodes that hold a lease", known.leases.len()),
            Figure::gauge("cluster_worlds", "Worlds on all nodes", known.deeds.len()),
            Figure::gauge("unowned_worlds", "Worlds that wait for a node", known.deeds.len() - owned),
            Figure::gauge("lease_held", "1 while this node's lease is valid", has_lease.into()),
            counter("lease_renewals", "Renewals of this node's lease", &counts.renewals),
            counter("failed_lease_renewals", "Renewals that failed", &counts.failed_renewals),
            counter("leases_lost", "Leases of this node that others have revoked", &counts.leases_lost),
            counter("leases_revoked", "Leases of others that this node has revoked", &counts.leases_revoked),
            counter("takeovers", "Worlds that this node has taken over", &counts.takeovers),
            counter("handovers", "Worlds that this node has handed over", &counts.handovers),
            counter("evictions", "Worlds that this node has lost with no handover", &counts.evictions),
            counter("forwarded", "Requests and sockets passed to other nodes", &counts.forwarded),
            counter("repeats", "Requests answered from their Idempotency-Key", &counts.repeats),
            Figure::counter("nats_sent_bytes", "Bytes sent to NATS", traffic.out_bytes.load(Relaxed)),
            Figure::counter("nats_received_bytes", "Bytes received from NATS", traffic.in_bytes.load(Relaxed)),
            Figure::counter("nats_sent_messages", "Messages sent to NATS", traffic.out_messages.load(Relaxed)),
        ]
    }
}
