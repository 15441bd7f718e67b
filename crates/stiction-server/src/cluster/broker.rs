//! A cluster's streams on NATS, and the few things that are asked of them.
//!
//! Every read goes to a stream's leader. A bucket's usual reads may be answered by a follower, which can be behind.

use std::fmt::Display;
use std::time::Duration;

use async_nats::Client;
use async_nats::connection::State;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::stream::{self, DiscardPolicy, LastRawMessageError, LastRawMessageErrorKind};
use async_nats::jetstream::{self, Context, kv};
use axum::body::Bytes;
use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::storage::REMEMBERED;
use super::{Nats, to_json};
use crate::Error;

/// Of all that a cluster keeps on NATS. Every later release must read it.
const FORMAT: u32 = 1;

/// For any one answer from JetStream.
const PATIENCE: Duration = Duration::from_secs(2);

/// A NATS that has just started has yet to elect its leaders.
const STARTING: Duration = Duration::from_secs(20);

/// Room for a message's head, in bytes.
const HEAD: usize = 1024;

pub(super) struct Broker {
    pub client: Client,
    /// The first two tokens of the cluster's subjects, and the name of its buckets.
    pub prefix: String,
    pub bucket: String,
    pub keys: kv::Store,
    pub leases: Stream,
    pub journals: Stream,
    pub answers: Stream,
    pub objects: Stream,
    /// So that no one can work out a world's id from the key of the request that made it.
    pub secret: String,
}

/// What the first node writes, under the key `cluster`.
#[derive(Serialize, Deserialize)]
struct Charter {
    format: u32,
    secret: String,
}

pub(super) fn unreachable(cause: impl Display) -> Error {
    Error::unavailable(format!("NATS: {cause}"))
}

/// The streams of the key-value bucket, the object store, the journals and the answers. The client's own way to make a
/// bucket fails on NATS 2.9, and lets followers answer.
fn layout(prefix: &str, bucket: &str) -> [stream::Config; 4] {
    let plain = |name: String, subjects: &[String]| stream::Config {
        name,
        subjects: subjects.to_vec(),
        discard: DiscardPolicy::New,
        ..Default::default()
    };
    let keys = plain(format!("KV_{bucket}"), &[format!("$KV.{bucket}.>")]);
    let objects = plain(format!("OBJ_{bucket}"), &["C", "M"].map(|kind| format!("$O.{bucket}.{kind}.>")));
    [
        stream::Config { max_messages_per_subject: 1, allow_rollup: true, deny_delete: true, ..keys },
        stream::Config { allow_rollup: true, ..objects },
        plain(format!("{bucket}_journal"), &[format!("{prefix}.journal.>")]),
        stream::Config { max_age: REMEMBERED, ..plain(format!("{bucket}_answers"), &[format!("{prefix}.answers.>")]) },
    ]
}

impl Broker {
    /// Its streams are made if need be, if it `may_found` a cluster.
    pub async fn open(settings: &Nats, may_found: bool) -> Result<Self, Error> {
        let (client, deadline) = (settings.connect().await?, Instant::now() + STARTING);
        let mut context = jetstream::new(client.clone());
        context.set_timeout(PATIENCE);
        let info = client.server_info();
        if !info.jetstream && info.cluster.is_none() {
            return Err(unreachable("JetStream is off; start nats-server with --jetstream"));
        }
        let replicas = may_found.then(|| settings.replicas.unwrap_or(if info.cluster.is_some() { 3 } else { 1 }));
        loop {
            match Self::find(&client, &context, &settings.cluster, replicas).await {
                Err(error) if error.is_passing() && Instant::now() < deadline => sleep(PATIENCE / 10).await,
                outcome => return outcome,
            }
        }
    }

    async fn find(client: &Client, context: &Context, name: &str, replicas: Option<usize>) -> Result<Self, Error> {
        let (prefix, bucket) = (format!("stiction.{name}"), format!("stiction_{name}"));
        let layout = layout(&prefix, &bucket);
        let names = layout.each_ref().map(|config| config.name.clone());
        let present: Vec<String> = context.stream_names().try_collect().await.map_err(unreachable)?;
        for config in layout.into_iter().filter(|config| !present.contains(&config.name)) {
            let num_replicas = replicas.ok_or_else(|| Error::not_found(format!("NATS has no cluster {name:?}")))?;
            let failed = format!("cannot make the stream {} with {num_replicas} replicas", config.name);
            let made = context.create_stream(stream::Config { num_replicas, ..config }).await;
            made.map_err(|error| unreachable(format_args!("{failed}: {error}")))?;
        }
        let open = async |place: usize| {
            let stream = context.get_stream_no_info(&names[place]).await.map_err(unreachable)?;
            Ok::<_, Error>(Stream { client: client.clone(), context: context.clone(), stream })
        };
        let mut broker = Self {
            client: client.clone(),
            keys: context.get_key_value(&bucket).await.map_err(unreachable)?,
            leases: open(0).await?,
            objects: open(1).await?,
            journals: open(2).await?,
            answers: open(3).await?,
            prefix,
            bucket,
            secret: String::new(),
        };
        broker.secret = broker.charter().await?.secret;
        Ok(broker)
    }

    async fn charter(&self) -> Result<Charter, Error> {
        let subject = format!("{}cluster", self.keys.prefix);
        let Some(message) = self.leases.last(&subject).await? else {
            let charter = Charter { format: FORMAT, secret: Uuid::new_v4().simple().to_string() };
            let written = self.leases.append_after(subject, to_json(&charter).into(), 0).await?;
            return written.map(|_| charter).ok_or_else(|| unreachable("another node is founding the cluster"));
        };
        let charter =
            serde_json::from_slice(&message.payload).ok().filter(|charter: &Charter| charter.format <= FORMAT);
        charter.ok_or_else(|| Error::conflict("the cluster on NATS is from a newer release"))
    }

    /// The most bytes after a message's head. Larger messages would hold up the small ones behind them.
    pub fn piece(&self) -> usize {
        self.client.max_payload().saturating_sub(HEAD).clamp(1, 128 << 10)
    }
}

/// The client would keep what is sent meanwhile, and deliver it long after it was given up.
pub(super) fn check_connected(client: &Client) -> Result<(), Error> {
    if client.connection_state() == State::Connected { Ok(()) } else { Err(unreachable("it cannot be reached")) }
}

pub(super) struct Stream {
    client: Client,
    context: Context,
    stream: stream::Stream<()>,
}

fn if_found(read: Result<StreamMessage, LastRawMessageError>) -> Result<Option<StreamMessage>, Error> {
    match read {
        Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
        read => read.map(Some).map_err(unreachable),
    }
}

impl Stream {
    pub async fn last(&self, subject: &str) -> Result<Option<StreamMessage>, Error> {
        check_connected(&self.client)?;
        if_found(self.stream.get_last_raw_message_by_subject(subject).await)
    }

    /// The subject's first message at or after `sequence`.
    pub async fn next(&self, subject: &str, sequence: u64) -> Result<Option<StreamMessage>, Error> {
        check_connected(&self.client)?;
        if_found(self.stream.get_first_raw_message_by_subject(subject, sequence).await)
    }

    /// Gives its sequence, or none if it was refused for its expected one. After an error it may yet be stored.
    pub async fn publish(&self, subject: String, message: PublishMessage) -> Result<Option<u64>, Error> {
        check_connected(&self.client)?;
        match async { self.context.send_publish(subject, message).await?.await }.await {
            Ok(receipt) => Ok(Some(receipt.sequence)),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(None),
            Err(error) => Err(unreachable(error)),
        }
    }

    pub async fn append(&self, subject: String, payload: Bytes) -> Result<(), Error> {
        self.publish(subject, PublishMessage::build().payload(payload)).await.map(drop)
    }

    /// Appends only if the subject's last message has this sequence, which is zero for none.
    pub async fn append_after(&self, subject: String, payload: Bytes, last: u64) -> Result<Option<u64>, Error> {
        self.publish(subject, PublishMessage::build().payload(payload).expected_last_subject_sequence(last)).await
    }

    /// What follows `prefix` in each subject that has a message.
    pub async fn subjects_under(&self, prefix: &str) -> Result<Vec<String>, Error> {
        check_connected(&self.client)?;
        let subjects = self.stream.info_with_subjects(format!("{prefix}>")).await.map_err(unreachable)?;
        subjects.map_ok(|(subject, _)| subject[prefix.len()..].to_owned()).try_collect().await.map_err(unreachable)
    }

    /// Drops the subject's messages before `sequence`.
    pub async fn purge_before(&self, subject: &str, sequence: u64) -> Result<(), Error> {
        check_connected(&self.client)?;
        // NATS takes a sequence under 2 to mean all.
        if sequence > 1 {
            self.stream.purge().filter(subject).sequence(sequence).await.map_err(unreachable)?;
        }
        Ok(())
    }

    /// For a subject that is never used again.
    pub async fn purge(&self, subject: &str) -> Result<(), Error> {
        check_connected(&self.client)?;
        self.stream.purge().filter(subject).await.map(drop).map_err(unreachable)
    }
}
