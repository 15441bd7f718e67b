//! How to reach NATS, and which cluster to join there.

use std::path::PathBuf;
use std::time::Duration;

use async_nats::{Client, ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;

use crate::Error;

const LONGEST_NAME: usize = 32;

/// A connection that has gone dead is given up after three of these, which is within a lease.
const PING: Duration = Duration::from_secs(1);

/// Where a cluster is. See [`crate::Builder::nats`].
#[derive(Clone)]
#[must_use]
pub struct Nats {
    urls: String,
    pub(super) cluster: String,
    pub(super) node: Option<String>,
    pub(super) replicas: Option<usize>,
    credentials: Option<PathBuf>,
    nkey: Option<PathBuf>,
    root_certificate: Option<PathBuf>,
    client_certificate: Option<(PathBuf, PathBuf)>,
}

/// A URL may hold a password.
impl std::fmt::Debug for Nats {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Nats").field("cluster", &self.cluster).finish_non_exhaustive()
    }
}

impl<Urls: Into<String>> From<Urls> for Nats {
    fn from(urls: Urls) -> Self {
        Self::new(urls)
    }
}

impl Nats {
    /// One URL, or several with commas between: `nats://host:4222`, `tls://…`, `nats://user:password@…` or `nats://token@…`.
    pub fn new(urls: impl Into<String>) -> Self {
        let (node, replicas, credentials, nkey, root_certificate, client_certificate) = Default::default();
        let (urls, cluster) = (urls.into(), "default".to_owned());
        Self { urls, cluster, node, replicas, credentials, nkey, root_certificate, client_certificate }
    }

    /// Names the cluster, so that several can share one NATS: up to 32 of `a-z`, `0-9` and `-`. It is `default` unless set.
    pub fn cluster(self, name: impl Into<String>) -> Self {
        Self { cluster: name.into(), ..self }
    }

    /// Gives this node a name to be listed by.
    pub fn node(self, name: impl Into<String>) -> Self {
        Self { node: Some(name.into()), ..self }
    }

    /// The copies that NATS keeps of a new cluster's data. It is 3 if NATS is itself a cluster, and otherwise 1.
    pub fn replicas(self, count: usize) -> Self {
        Self { replicas: Some(count), ..self }
    }

    /// Signs in with a `.creds` file.
    pub fn credentials(self, file: impl Into<PathBuf>) -> Self {
        Self { credentials: Some(file.into()), ..self }
    }

    /// Signs in with the NKey seed in this file.
    pub fn nkey(self, file: impl Into<PathBuf>) -> Self {
        Self { nkey: Some(file.into()), ..self }
    }

    /// Insists on TLS, and trusts the authority in this PEM file.
    pub fn root_certificate(self, file: impl Into<PathBuf>) -> Self {
        Self { root_certificate: Some(file.into()), ..self }
    }

    /// Insists on TLS, and shows the certificate and key in these PEM files.
    pub fn client_certificate(self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { client_certificate: Some((certificate.into(), key.into())), ..self }
    }

    fn check(&self) -> Result<(), Error> {
        let (name, is_allowed) = (&self.cluster, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        if !(1..=LONGEST_NAME).contains(&name.len()) || !name.bytes().all(is_allowed) {
            return Err(Error::invalid(format!(
                "a cluster's name is 1 to {LONGEST_NAME} of a-z, 0-9 and -, and not {name:?}"
            )));
        }
        match self.replicas {
            Some(count @ (0 | 6..)) => Err(Error::invalid(format!("NATS keeps 1 to 5 replicas, and not {count}"))),
            _ => Ok(()),
        }
    }

    pub(super) async fn connect(&self) -> Result<Client, Error> {
        self.check()?;
        let servers: Result<Vec<ServerAddr>, _> = self.urls.split(',').map(|url| url.trim().parse()).collect();
        let servers = servers.map_err(|error| Error::invalid(error.to_string()))?;
        if servers.iter().any(|server| !matches!(server.scheme(), "nats" | "tls") || server.host().is_empty()) {
            return Err(Error::invalid("a URL of NATS is nats://HOST:PORT or tls://HOST:PORT"));
        }
        let options = self.options(&servers).await?.connect(&servers[..]).await;
        options.map_err(|error| {
            let places: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
            Error::unavailable(format!("cannot connect to NATS at {}: {error}", places.join(", ")))
        })
    }

    async fn options(&self, servers: &[ServerAddr]) -> Result<ConnectOptions, Error> {
        let unread = |file: &PathBuf, error| Error::invalid(format!("cannot read {}: {error}", file.display()));
        let options = ConnectOptions::new()
            .name(format!("stiction {}", self.node.as_ref().unwrap_or(&self.cluster)))
            .ping_interval(PING)
            .connection_timeout(2 * PING)
            .reconnect_delay_callback(|tries| Duration::from_millis(25 * tries.min(20) as u64))
            .event_callback(async |event| {
                if matches!(event, Event::Disconnected | Event::SlowConsumer(_) | Event::ServerError(_)) {
                    tracing::warn!("NATS: {event}");
                }
            });
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut options = match servers.iter().find_map(|server| Some((server.username()?, server.password()))) {
            Some((user, Some(password))) => options.user_and_password(decoded(user), decoded(password)),
            Some((token, None)) => options.token(decoded(token)),
            None => options,
        };
        if let Some(file) = &self.credentials {
            options = options.credentials_file(file).await.map_err(|error| unread(file, error))?;
        }
        if let Some(file) = &self.nkey {
            let seed = tokio::fs::read_to_string(file).await.map_err(|error| unread(file, error))?;
            options = options.nkey(seed.trim().to_owned());
        }
        // The client reads these later, and its error does not say which.
        let client_files = self.client_certificate.iter().flat_map(|(certificate, key)| [certificate, key]);
        for file in self.root_certificate.iter().chain(client_files) {
            std::fs::File::open(file).map_err(|error| unread(file, error))?;
        }
        if let Some(file) = &self.root_certificate {
            options = options.add_root_certificates(file.clone()).require_tls(true);
        }
        if let Some((certificate, key)) = &self.client_certificate {
            options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
        }
        // The servers that NATS names later have no scheme of their own.
        Ok(if servers.iter().any(ServerAddr::tls_required) { options.require_tls(true) } else { options })
    }
}
