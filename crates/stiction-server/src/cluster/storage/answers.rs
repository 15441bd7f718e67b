//! The answers to a world's requests that had an `Idempotency-Key`.
//!
//! An answer goes in the same batch as its request's records. Before the journal is trimmed, those in it are copied to a
//! second stream, from which NATS drops them by their age.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::checkpoints::Object;
use crate::Error;
use crate::cluster::broker::Broker;
use crate::cluster::{digest, to_json};

pub(in crate::cluster) const REMEMBERED: Duration = Duration::from_secs(300);

/// Of a longer answer, only the short fields are kept.
const LONGEST: usize = 1024;
const SHORT_FIELD: usize = 64;

/// The memory of a world's answers, and what each takes beside its body.
const MOST_BYTES: usize = 16 << 20;
const OVERHEAD: usize = 128;

/// Digests of a request's key, and of all that it asks.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::cluster) struct Key([u64; 2], u32);

impl Key {
    pub fn new(key: &[u8], request: &[&[u8]]) -> Self {
        let name = digest(&[key]);
        Self([(name >> 64) as u64, name as u64], digest(request) as u32)
    }
}

/// A key, a status and a body.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Answer(Key, u16, Option<Box<RawValue>>);

impl Answer {
    pub fn new(key: Key, status: u16, body: &[u8]) -> Self {
        let shortened = || {
            let mut fields: BTreeMap<&str, &RawValue> = serde_json::from_slice(body).ok()?;
            fields.retain(|_, value| value.get().len() <= SHORT_FIELD);
            serde_json::value::to_raw_value(&fields).ok()
        };
        Self(key, status, if body.len() <= LONGEST { serde_json::from_slice(body).ok() } else { shortened() })
    }

    fn body(&self) -> &str {
        self.2.as_deref().map_or("", RawValue::get)
    }
}

#[derive(Default)]
pub(super) struct Answers {
    by_key: HashMap<[u64; 2], Answer>,
    /// Each one's key, and the `clock` at which it is forgotten.
    order: VecDeque<([u64; 2], Duration)>,
    /// It stands still while NATS cannot be reached, since clients are then still trying.
    clock: Duration,
    bytes: usize,
}

impl Answers {
    /// The answer that this key has had. It is an error if it has had none and there is no room for one.
    pub fn find(&self, key: Key) -> Result<Option<(u16, Bytes)>, Error> {
        match self.by_key.get(&key.0) {
            Some(answer) if answer.0.1 == key.1 => Ok(Some((answer.1, answer.body().to_owned().into()))),
            Some(_) => Err(Error::new(
                StatusCode::UNPROCESSABLE_ENTITY,
                "key_reused",
                "this Idempotency-Key was given with another request",
            )),
            None if self.bytes > MOST_BYTES => {
                Err(Error::full(format!("the world remembers its limit of {MOST_BYTES} bytes of answers")))
            }
            None => Ok(None),
        }
    }

    pub fn remember(&mut self, answer: Answer) {
        if !self.by_key.contains_key(&answer.0.0) {
            self.bytes += OVERHEAD + answer.body().len();
            self.order.push_back((answer.0.0, self.clock + REMEMBERED));
            self.by_key.insert(answer.0.0, answer);
        }
    }

    pub fn age(&mut self, time: Duration) {
        self.clock += time;
        while let Some((key, _)) = self.order.front().filter(|(_, end)| *end <= self.clock) {
            self.bytes -= self.by_key.remove(key).map_or(0, |answer| OVERHEAD + answer.body().len());
            self.order.pop_front();
        }
    }
}

/// A world's `first` object tells it from an earlier one with the same id.
fn subject(broker: &Broker, id: &str, first: Object) -> String {
    format!("{}.answers.{}", broker.prefix, first.name(id))
}

pub(super) async fn archive(broker: &Broker, id: &str, first: Object, answers: &[Answer]) -> Result<(), Error> {
    for some in answers.chunks((broker.piece() / (LONGEST + OVERHEAD)).max(1)) {
        broker.answers.append(subject(broker, id, first), to_json(&some).into()).await?;
    }
    Ok(())
}

pub(super) async fn archived(broker: &Broker, id: &str, first: Object) -> Result<Vec<Answer>, Error> {
    let (subject, mut answers, mut sequence) = (subject(broker, id, first), Vec::new(), 1);
    while let Some(message) = broker.answers.next(&subject, sequence).await? {
        let some: Vec<Answer> =
            serde_json::from_slice(&message.payload).map_err(|cause| super::unreadable(id, cause))?;
        answers.extend(some);
        sequence = message.sequence + 1;
    }
    Ok(answers)
}

fn removal(broker: &Broker, id: &str) -> String {
    format!("{}.answers.{id}.removed", broker.prefix)
}

/// So that a late retry of a world's creation does not make it again.
pub(in crate::cluster) async fn note_removal(broker: &Broker, id: &str) -> Result<(), Error> {
    broker.answers.append(removal(broker, id), Bytes::new()).await
}

pub(in crate::cluster) async fn was_removed(broker: &Broker, id: &str) -> Result<bool, Error> {
    Ok(broker.answers.last(&removal(broker, id)).await?.is_some())
}
