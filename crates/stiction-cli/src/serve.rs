//! `stiction serve`.

use std::io::{self, IsTerminal, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use stiction_server::{Builder, Limits, Nats, Server};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tracing::Level;

use crate::signals::stop_signal;
use crate::simulate::Threads;
use crate::{Failure, cluster};

/// Threads that answer requests. Worlds, parsing and large answers all have others.
pub const ANSWERING_THREADS: usize = 2;

/// Each has the threads that one world simulates on. Spare threads in one runtime would halve the speed of a large world.
const RUNTIMES: usize = 16;
const MOST_THREADS: usize = 512;

/// How long the server waits for its worlds' journals before it listens.
const REPLAY_PATIENCE: Duration = Duration::from_secs(1);

/// Connections that the system holds until they are accepted. With the usual 128, a burst has to try again.
const ACCEPT_QUEUE: u32 = 4096;

#[derive(Args)]
#[command(group = ArgGroup::new("store").args(["state_dir", "nats"]))]
pub struct Options {
    /// The port, or 0 for any that is free
    #[arg(long, value_name = "N", default_value_t = 7878)]
    port: u16,
    /// The address to listen on. Any but loopback needs --token
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// A secret that every request must show
    #[arg(long, env = "STICTION_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Let pages from this origin use the server, such as https://example.com
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Answer to this host name too
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Keep worlds in this directory, and bring them back on start
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Seconds between a world's checkpoints, which bounds what a restart replays [default: 10]
    #[arg(long, value_name = "N", requires = "store", allow_negative_numbers = true, value_parser = interval)]
    checkpoint_seconds: Option<Duration>,
    /// The most worlds at once [default: 2048]
    #[arg(long, value_name = "N")]
    max_worlds: Option<usize>,
    /// The most bodies in a world [default: 20000]
    #[arg(long, value_name = "N")]
    max_bodies: Option<usize>,
    /// The most links in a world [default: 200000]
    #[arg(long, value_name = "N")]
    max_links: Option<usize>,
    /// The most triangles in a world's hulls, compounds, meshes and height fields [default: 1000000]
    #[arg(long, value_name = "N")]
    max_triangles: Option<usize>,
    /// The most bytes in a request, unless it is a snapshot [default: 8388608]
    #[arg(long, value_name = "N")]
    max_request_bytes: Option<usize>,
    #[command(flatten)]
    threads: Threads,
    /// This node's name in the cluster's list
    #[arg(long, value_name = "NAME", requires = "nats", help_heading = "Cluster")]
    node: Option<String>,
    #[command(flatten)]
    cluster: cluster::Flags,
}

fn address(text: &str) -> Result<IpAddr, String> {
    if text.eq_ignore_ascii_case("localhost") {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_matches(['[', ']']).parse().map_err(|_| "must be an IP address, such as 127.0.0.1 or ::1".to_owned())
}

fn interval(text: &str) -> Result<Duration, String> {
    let valid = text.parse().ok().filter(|seconds| (1e-3..=1e6).contains(seconds));
    valid.map(Duration::from_secs_f64).ok_or_else(|| "must be a number from 0.001 to 1e6".to_owned())
}

impl Options {
    fn builder(&self) -> Builder {
        let limits = self.max_worlds.into_iter().fold(Limits::default(), Limits::worlds);
        let limits = self.max_bodies.into_iter().fold(limits, Limits::bodies);
        let limits = self.max_links.into_iter().fold(limits, Limits::links);
        let limits = self.max_triangles.into_iter().fold(limits, Limits::triangles);
        let limits = self.max_request_bytes.into_iter().fold(limits, Limits::request_bytes);
        let builder = self.token.iter().fold(Server::builder().limits(limits), Builder::token);
        let builder = self.allow_origin.iter().fold(builder, Builder::allow_origin);
        let builder = self.allow_host.iter().fold(builder, Builder::allow_host);
        let builder = self.state_dir.iter().fold(builder, Builder::state_dir);
        let nats = self.cluster.nats().map(|nats| self.node.iter().fold(nats, Nats::node));
        let builder = nats.into_iter().fold(builder, Builder::nats);
        self.checkpoint_seconds.into_iter().fold(builder, Builder::checkpoint_interval)
    }
}

pub fn run(options: &Options) -> Result<(), Failure> {
    if options.token.is_none() && !options.host.to_canonical().is_loopback() {
        return Err(Failure::Usage(format!("--host {} is not a loopback address, so it needs --token", options.host)));
    }
    // Unreadable files and failed saves are told this way. It fails only if RUST_LOG has set a logger already.
    let logger = tracing_subscriber::fmt().with_max_level(Level::WARN).with_writer(io::stderr).with_target(false);
    let _ = logger.with_ansi(io::stderr().is_terminal()).log_internal_errors(false).try_init();
    // The usual 1,024 descriptors are fewer than the connections, and would leave none to save with.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
    let threads = options.threads.count();
    let worlds = (0..(MOST_THREADS / threads).clamp(1, RUNTIMES)).map(|_| runtime("stiction", threads));
    let (worlds, answering) = (worlds.collect::<Result<Vec<_>, _>>()?, runtime("http", ANSWERING_THREADS)?);
    let builder = options.builder().runtimes(worlds.iter().map(|runtime| runtime.handle().clone()));
    let outcome = answering.block_on(serve(options, builder.replay_patience(REPLAY_PATIENCE)));
    // All is saved, and a scene that is still being parsed is not worth waiting for.
    answering.shutdown_background();
    worlds.into_iter().for_each(Runtime::shutdown_background);
    outcome
}

pub fn runtime(name: &str, threads: usize) -> Result<Runtime, Failure> {
    let built =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).thread_name(name).enable_all().build();
    built.map_err(|error| Failure::System(format!("cannot start {threads} threads: {error}")))
}

pub fn failure(error: stiction_server::Error) -> Failure {
    match error.code() {
        "invalid" => Failure::Usage(error.to_string()),
        _ => Failure::System(error.to_string()),
    }
}

async fn serve(options: &Options, builder: Builder) -> Result<(), Failure> {
    // Before the address is printed, so that a signal sent on seeing it is caught.
    let stop = stop_signal()?;
    // Before it joins any cluster, or a port that is taken would leave it with worlds.
    let wanted = SocketAddr::new(options.host, options.port);
    let (address, listener) =
        listen(wanted).map_err(|error| Failure::System(format!("cannot listen on {wanted}: {error}")))?;
    let server = builder.build().await.map_err(failure)?;
    // It serves all the same if no one reads this.
    let _ = writeln!(io::stdout(), "Listening on http://{address}");
    server.serve(listener, stop).await.map_err(failure)
}

pub fn listen(address: SocketAddr) -> io::Result<(SocketAddr, TcpListener)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    // So that a restart can have the port at once. On Windows this would let two servers share it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok((socket.local_addr()?, socket.listen(ACCEPT_QUEUE)?))
}
