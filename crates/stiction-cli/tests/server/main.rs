//! The server over real sockets on loopback: in this process, and as `stiction serve`.

mod client;
#[cfg(unix)]
mod cluster;
mod crashes;
mod fixture;
mod guards;
mod hosting;
mod journal;
mod limits;
mod links;
mod load;
mod machines;
mod models;
mod process;
mod rollback;
mod routes;
mod saving;
mod shapes;
mod socket;
mod sockets;
mod standards;
mod steps;

#[global_allocator]
static ALLOCATOR: cap::Cap<mimalloc::MiMalloc> = cap::Cap::new(mimalloc::MiMalloc, usize::MAX);
