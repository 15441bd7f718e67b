//! The flags that name a cluster, and `stiction import` and `stiction export`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use stiction_server::Nats;

use crate::Failure;
use crate::serve::{failure, runtime};

#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct Flags {
    /// The cluster's NATS, such as nats://host:4222 or tls://user:password@host. Several have commas between
    #[arg(long, value_name = "URL", env = "STICTION_NATS", hide_env_values = true)]
    nats: Option<String>,
    /// The cluster's name, so that several can share one NATS [default: default]
    #[arg(long, value_name = "NAME", requires = "nats")]
    cluster: Option<String>,
    /// Sign in to NATS with this .creds file
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_credentials: Option<PathBuf>,
    /// Sign in to NATS with the NKey seed in this file
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_nkey: Option<PathBuf>,
    /// Insist on TLS, and trust the authority in this PEM file
    #[arg(long, value_name = "FILE", requires = "nats")]
    nats_ca: Option<PathBuf>,
    /// Show NATS the certificate in this PEM file
    #[arg(long, value_name = "FILE", requires_all = ["nats", "nats_key"])]
    nats_certificate: Option<PathBuf>,
    /// That certificate's key
    #[arg(long, value_name = "FILE", requires = "nats_certificate")]
    nats_key: Option<PathBuf>,
    /// The copies that NATS keeps of a new cluster's data [default: 3 if NATS is a cluster, or else 1]
    #[arg(long, value_name = "N", requires = "nats")]
    nats_replicas: Option<usize>,
}

impl Flags {
    pub fn nats(&self) -> Option<Nats> {
        let nats = self.cluster.iter().fold(Nats::new(self.nats.as_ref()?), Nats::cluster);
        let nats = self.nats_credentials.iter().fold(nats, Nats::credentials);
        let nats = self.nats_nkey.iter().fold(nats, Nats::nkey);
        let nats = self.nats_ca.iter().fold(nats, Nats::root_certificate);
        let identity = self.nats_certificate.iter().zip(&self.nats_key);
        let nats = identity.fold(nats, |nats, (certificate, key)| nats.client_certificate(certificate, key));
        Some(self.nats_replicas.into_iter().fold(nats, Nats::replicas))
    }
}

#[derive(Args)]
pub struct Transfer {
    /// The state directory
    #[arg(value_name = "DIR")]
    state_dir: PathBuf,
    #[command(flatten)]
    cluster: Flags,
}

pub enum Direction {
    Import,
    Export,
}

pub fn transfer(Transfer { state_dir, cluster }: &Transfer, direction: Direction) -> Result<(), Failure> {
    let nats = cluster.nats().ok_or_else(|| Failure::Usage("--nats URL must name the cluster's NATS".to_owned()))?;
    let (runtime, mut output) = (runtime("stiction", 1)?, io::stdout());
    let outcomes = match direction {
        Direction::Import => runtime.block_on(nats.import(state_dir)),
        Direction::Export => runtime.block_on(nats.export(state_dir)),
    };
    let outcomes = outcomes.map_err(failure)?;
    let errors: Vec<_> =
        outcomes.iter().filter_map(|(id, outcome)| Some(format!("\n  {id}: {}", outcome.as_ref().err()?))).collect();
    writeln!(output, "Copied {} of {} worlds", outcomes.len() - errors.len(), outcomes.len())?;
    if errors.is_empty() { Ok(()) } else { Err(Failure::System(format!("these were not copied:{}", errors.concat()))) }
}
