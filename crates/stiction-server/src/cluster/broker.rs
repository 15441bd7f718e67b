//! A cluster's streams on NATS, and the few things that are asked of them.
//!
//! Every read goes to a stream's leader. A bucket's usual reads may be answered by a follower, which can be behind.
//!
//! Nothing is purged. After a crash, NATS 2.9 replays the purge of one subject as that of the whole stream.

use std::fmt::Display;
use std::time::Duration;

use async_nats::Client;
use async_nats::connection::State;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::response::Response;
use async_nats::jetstream::stream::{self, DiscardPolicy, LastRawMessageError, LastRawMessageErrorKind};
use async_nats::jetstream::{self, Context, ErrorCode, kv};
use axum::body::Bytes;
use futures_util::TryStreamExt;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{Instant, sleep};
use uuid::Uuid;

use super::storage::{REMEMBERED, Scraps};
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
    pub scraps: Scraps,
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

/// NATS then takes no write at all, not even a lease's renewal, until something is deleted.
pub(super) fn no_room() -> Error {
    unreachable("its storage is full")
}

/// The error for a write that failed.
pub(super) fn unwritten(failure: impl std::error::Error + 'static) -> Error {
    let mut causes = std::iter::successors(failure.source(), |cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref::<jetstream::Error>()).map(jetstream::Error::error_code) {
        Some(ErrorCode::INSUFFICIENT_RESOURCES | ErrorCode::ACCOUNT_RESOURCES_EXCEEDED) => no_room(),
        _ => unreachable(failure),
    }
}

/// The streams of the key-value bucket, the object store, the journals and the answers. The client's own way to make a
/// bucket fails on NATS 2.9, and lets followers answer.
fn layout(prefix: &str, bucket: &str) -> [stream::Config; 4] {
    let plain = |name: String, subjects: &[String]| stream::Config {
        name,
        subjects: subjects.to_vec(),
        discard: DiscardPolicy::New,
        allow_rollup: true,
        ..Default::default()
    };
    let keys = plain(format!("KV_{bucket}"), &[format!("$KV.{bucket}.>")]);
    let objects = plain(format!("OBJ_{bucket}"), &["C", "M"].map(|kind| format!("$O.{bucket}.{kind}.>")));
    [
        stream::Config { max_messages_per_subject: 1, ..keys },
        objects,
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
            if num_replicas > 1 && client.server_info().cluster.is_none() {
                return Err(Error::invalid(format!("a lone NATS server cannot keep {num_replicas} replicas")));
            }
            let failed = format!("cannot make the stream {} with {num_replicas} replicas", config.name);
            let made = context.create_stream(stream::Config { num_replicas, ..config }).await;
            made.map_err(|error| unreachable(format_args!("{failed}: {error}")))?;
        }
        let open = async |place: usize| {
            let stream = context.get_stream_no_info(&names[place]).await.map_err(unreachable)?;
            Ok::<_, Error>(Stream {
                client: client.clone(),
                context: context.clone(),
                name: names[place].clone(),
                stream,
            })
        };
        let mut broker = Self {
            client: client.clone(),
            keys: context.get_key_value(&bucket).await.map_err(unreachable)?,
            leases: open(0).await?,
            objects: open(1).await?,
            journals: open(2).await?,
            answers: open(3).await?,
            scraps: Scraps::default(),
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
            let message = PublishMessage::build().payload(to_json(&charter).into()).expected_last_subject_sequence(0);
            let written = self.leases.publish(subject, message).await?;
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
    name: String,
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
            Err(error) => Err(unwritten(error)),
        }
    }

    pub async fn append(&self, subject: String, payload: Bytes) -> Result<(), Error> {
        self.publish(subject, PublishMessage::build().payload(payload)).await.map(drop)
    }

    /// What follows `prefix` in each subject that has a message.
    pub async fn subjects_under(&self, prefix: &str) -> Result<Vec<String>, Error> {
        check_connected(&self.client)?;
        let subjects = self.stream.info_with_subjects(format!("{prefix}>")).await.map_err(unreachable)?;
        subjects.map_ok(|(subject, _)| subject[prefix.len()..].to_owned()).try_collect().await.map_err(unreachable)
    }

    /// Drops the subject's messages before `end`, oldest first.
    pub async fn delete_before(&self, subject: &str, end: u64) -> Result<(), Error> {
        let mut from = 1;
        while let Some(message) = self.next(subject, from).await?.filter(|message| message.sequence < end) {
            // The client's own call has NATS overwrite the message on the disk as well.
            let (route, request) =
                (format!("STREAM.MSG.DELETE.{}", self.name), json!({"seq": message.sequence, "no_erase": true}));
            let answer: Response<IgnoredAny> = self.context.request(route, &request).await.map_err(unreachable)?;
            match answer {
                Response::Err { error } if error.error_code() != ErrorCode::SEQUENCE_NOT_FOUND => {
                    return Err(unreachable(error));
                }
                _ => from = message.sequence + 1,
            }
        }
        Ok(())
    }
}
