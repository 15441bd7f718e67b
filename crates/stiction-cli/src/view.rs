//! `stiction view`.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use clap::Args;
use stiction::limits::{MAX_BODIES, MAX_LINKS};
use stiction_server::{Limits, Server};

use crate::Failure;
use crate::serve::{ANSWERING_THREADS, listen, runtime};
use crate::signals::stop_signal;
use crate::simulate::Threads;
use crate::source::Source;

/// The longest id that a world may have.
const ID_LETTERS: usize = 64;

#[derive(Args)]
#[command(mut_arg("seconds", |seconds| seconds.hide(true).value_parser(endless)))]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// The port on loopback [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Print the address, and start no browser
    #[arg(long)]
    no_open: bool,
    /// Show the first frame and wait, in place of playing once the page has loaded
    #[arg(long)]
    paused: bool,
    #[command(flatten)]
    threads: Threads,
}

fn endless(_: &str) -> Result<f64, &'static str> {
    Err("a world on view runs until it is paused")
}

/// The scene's name, as far as an id can hold it.
fn id(scene: &Path) -> String {
    let name = scene.file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let id: String = name
        .chars()
        .filter(|letter| letter.is_ascii_alphanumeric() || "-_".contains(*letter))
        .take(ID_LETTERS)
        .collect();
    if id.is_empty() { "scene".to_owned() } else { id }
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let (worlds, answering) = (runtime("stiction", options.threads.count())?, runtime("http", ANSWERING_THREADS)?);
    let world = worlds.block_on(options.source.load(&worlds)?.into_world())?;
    let outcome = answering.block_on(async {
        let failure = |error: stiction_server::Error| Failure::System(error.to_string());
        let stop = stop_signal()?;
        let builder = Server::builder()
            .limits(Limits::default().bodies(MAX_BODIES).links(MAX_LINKS).triangles(usize::MAX))
            .runtime(worlds.handle().clone());
        let (server, id) = (builder.build().await.map_err(failure)?, id(options.source.path()));
        server.insert(&id, world).await.map_err(failure)?;
        let wanted = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), options.port.unwrap_or(0));
        let (address, listener) =
            listen(wanted).map_err(|error| Failure::System(format!("cannot listen on {wanted}: {error}")))?;
        let page = format!("http://{address}/viewer/#world={id}{}", if options.paused { "" } else { "&play" });
        // It serves all the same if no one reads this.
        let _ = writeln!(io::stdout(), "Showing {page}\nPress Ctrl-C to stop.");
        if !options.no_open && open::that_detached(&page).is_err() {
            let _ = writeln!(io::stderr(), "warning: no browser could be started, so open that address yourself");
        }
        server.serve(listener, stop).await.map_err(failure)
    });
    answering.shutdown_background();
    worlds.shutdown_background();
    outcome
}
