//! Nodes on real NATS servers, all on loopback. These need `nats-server`, and so run only with `--ignored`.

mod chaos;
mod failover;
mod nats;
mod nodes;
mod routing;
mod storage;
