//! Three nodes on three NATS servers, all on loopback: a command's delay, a world's traffic, a failover and a handover.

use std::ffi::OsStr;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::json;
use stiction_benchmarks::Result;
use stiction_benchmarks::served::{PROGRAM, Served, knock, percentiles, room};

/// Commands that are timed in each way.
const COMMANDS: u32 = 2000;

/// Two intervals between checkpoints.
const SPELL: Duration = Duration::from_secs(20);

#[derive(Parser)]
struct Arguments {
    /// The stiction command, from a release build
    #[arg(default_value = PROGRAM)]
    program: PathBuf,
    #[arg(long, default_value_t = 300)]
    worlds: usize,
    /// Where NATS is to store. It must be on a real disk
    #[arg(long, default_value = ".")]
    folder: PathBuf,
    /// Have NATS sync before it answers, which needs 2.10 or later
    #[arg(long)]
    sync_always: bool,
}

/// They are killed when this is dropped.
struct Brokers {
    children: Vec<Child>,
    url: String,
}

impl Drop for Brokers {
    fn drop(&mut self) {
        self.children.iter_mut().for_each(|child| _ = (child.kill(), child.wait()));
    }
}

impl Brokers {
    fn start(folder: &Path, sync_always: bool) -> Result<Self> {
        let configuration = folder.join("nats.conf");
        std::fs::write(
            &configuration,
            format!("jetstream {{ {} }}", if sync_always { "sync_interval: always" } else { "" }),
        )?;
        let free: Vec<TcpListener> =
            (0..6).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<std::io::Result<_>>()?;
        let ports: Vec<u16> = free.into_iter().map(|one| Ok(one.local_addr()?.port())).collect::<Result<_>>()?;
        let urls = |ports: &[u16]| ports.iter().map(|port| format!("nats://127.0.0.1:{port}")).collect::<Vec<_>>();
        let (peers, mut brokers) = (urls(&ports[3..]), Self { children: Vec::new(), url: urls(&ports[..3]).join(",") });
        for (port, peer) in ports.iter().map(u16::to_string).zip(&peers) {
            let mut command = Command::new("nats-server");
            command.arg("--config").arg(&configuration);
            command.args(["--addr", "127.0.0.1", "--port", &port, "--name", &port, "--cluster_name", "benchmark"]);
            command
                .args(["--cluster", peer, "--routes", &peers.join(","), "--jetstream", "--store_dir"])
                .arg(folder.join(&port));
            brokers.children.push(
                command.stderr(Stdio::null()).spawn().map_err(|error| format!("cannot run nats-server: {error}"))?,
            );
        }
        sleep(Duration::from_secs(1));
        Ok(brokers)
    }
}

fn delay(label: &str, served: &Served, world: &str) -> Result<()> {
    let time = |turn: u32| {
        let start = Instant::now();
        served.ask(&format!("{world}/actions"), Some(knock(turn))).map(|_| start.elapsed().as_secs_f64() * 1e3)
    };
    let [median, p99] = percentiles((0..COMMANDS).map(time).collect::<Result<_>>()?);
    println!("| {label} | {median:.2} | {p99:.2} |");
    Ok(())
}

fn total(nodes: &[Served], key: &str) -> Result<f64> {
    nodes.iter().map(|node| Ok(node.ask("/statistics", None)?[key].as_f64().ok_or("a count is missing")?)).sum()
}

/// Has a client for each world `ask` at this `interval`, for as long as `work` takes. Gives the seconds that each answer took.
fn with_clients(
    worlds: &[String],
    interval: Duration,
    ask: impl Fn(usize, u32) -> Result<()> + Sync,
    work: impl FnOnce() -> Result<()>,
) -> Result<Vec<f64>> {
    let (is_over, first) = (AtomicBool::new(false), Instant::now());
    let client = |world: usize| {
        let time = |turn: u32| {
            let due = first + interval.mul_f64(f64::from(turn) + world as f64 / worlds.len() as f64);
            sleep(due.saturating_duration_since(Instant::now()));
            let start = Instant::now();
            ask(world, turn).ok().map(|()| start.elapsed().as_secs_f64())
        };
        (0..).take_while(|_| !is_over.load(Relaxed)).map(time).collect::<Option<Vec<f64>>>()
    };
    scope(|scope| {
        let clients: Vec<_> = (0..worlds.len()).map(|world| scope.spawn(move || client(world))).collect();
        let outcome = work();
        is_over.store(true, Relaxed);
        let times: Option<Vec<_>> = clients.into_iter().map(|client| client.join().ok().flatten()).collect();
        outcome.and(times.map(|times| times.concat()).ok_or_else(|| "a request was refused".into()))
    })
}

/// Prints what each world sends to NATS in a second during `work`.
fn traffic(label: &str, nodes: &[Served], worlds: usize, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let counts = || -> Result<[f64; 2]> { Ok([total(nodes, "nats_sent_messages")?, total(nodes, "nats_sent_bytes")?]) };
    let (before, start) = (counts()?, Instant::now());
    work()?;
    let (after, share) = (counts()?, start.elapsed().as_secs_f64() * worlds as f64);
    println!("| {label} | {:.2} | {:.0} |", (after[0] - before[0]) / share, (after[1] - before[1]) / share);
    Ok(())
}

fn stored_bytes(folder: &Path) -> std::io::Result<u64> {
    let size = |entry: std::fs::DirEntry| {
        if entry.path().is_dir() { stored_bytes(&entry.path()) } else { Ok(entry.metadata()?.len()) }
    };
    std::fs::read_dir(folder)?.map(|entry| Ok(size(entry?).unwrap_or(0))).sum()
}

fn wait(time: Duration) -> Result<()> {
    sleep(time);
    Ok(())
}

fn main() -> Result<()> {
    let Arguments { program, worlds: count, folder, sync_always } = Arguments::parse();
    let [folder, state_dir] = [tempfile::tempdir_in(&folder)?, tempfile::tempdir_in(&folder)?];
    let brokers = Brokers::start(folder.path(), sync_always)?;
    let join = || Served::start(&program, &[OsStr::new("--nats"), OsStr::new(&brokers.url)]);

    println!("| One command at a time | Median ms | p99 ms |\n| --- | --- | --- |");
    for (label, flags) in [
        ("One server, in memory", &[][..]),
        ("With a state directory", &[OsStr::new("--state-dir"), state_dir.path().as_os_str()]),
    ] {
        let served = Served::start(&program, flags)?;
        delay(label, &served, &served.create(room())?)?;
    }
    let mut nodes = vec![join()?];
    let first = nodes[0].create(room())?;
    nodes.extend([join()?, join()?]);
    delay("A cluster, at the world's node", &nodes[0], &first)?;
    delay("Through another node", &nodes[1], &first)?;

    let worlds: Vec<String> = (1..count).map(|_| nodes[0].create(room())).chain([Ok(first)]).collect::<Result<_>>()?;
    let command = |node: &Served, world: usize, turn: u32| {
        node.ask(&format!("{}/actions", worlds[world]), Some(knock(turn))).map(drop)
    };
    println!("\n| Each of {count} worlds, in a second | Messages to NATS | Bytes |\n| --- | --- | --- |");
    sleep(SPELL / 2);
    traffic("Paused", &nodes, count, || wait(SPELL / 2))?;
    worlds.iter().try_for_each(|world| nodes[0].ask(&format!("{world}/play"), Some(json!({}))).map(drop))?;
    traffic("Playing", &nodes, count, || wait(SPELL))?;
    let anywhere = |world: usize, turn: u32| command(&nodes[turn as usize % nodes.len()], world, turn);
    traffic("With 2 commands, through any node", &nodes, count, || {
        with_clients(&worlds, Duration::from_millis(500), anywhere, || wait(SPELL)).map(drop)
    })?;
    println!(
        "\nEach NATS server's files take {} bytes for each world.",
        stored_bytes(folder.path())? / (3 * count as u64)
    );
    let (start, most) =
        (Instant::now(), with_clients(&worlds[..count.min(32)], Duration::ZERO, anywhere, || wait(SPELL / 4))?.len());
    println!(
        "32 clients that never wait have {:.0} commands a second answered.",
        most as f64 / start.elapsed().as_secs_f64()
    );

    let (lost, start) = (total(&nodes[2..], "playing")?, Instant::now());
    nodes.truncate(2);
    while total(&nodes, "playing")? < count as f64 {
        sleep(Duration::from_millis(20));
    }
    println!("After a kill, a node's {lost} worlds play again in {:.2} s.", start.elapsed().as_secs_f64());

    nodes.insert(0, join()?);
    // The others first pass it its share.
    sleep(SPELL);
    let (moved, mut leaving, mut seconds) = (total(&nodes[2..], "playing")?, nodes.remove(2), 0.0);
    let leave = || {
        let start = Instant::now();
        leaving.terminate().map(|()| seconds = start.elapsed().as_secs_f64())
    };
    let times =
        with_clients(&worlds, Duration::from_millis(500), |world, turn| command(&nodes[0], world, turn), leave)?;
    let longest = times.iter().copied().fold(0.0, f64::max);
    println!(
        "On SIGTERM, a node hands over {moved} worlds in {seconds:.2} s. The slowest of {} commands meanwhile takes {longest:.2} s.",
        times.len()
    );
    Ok(())
}
