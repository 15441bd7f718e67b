//! A world's journal, as one subject of a stream.
//!
//! Each message is appended with the sequence of the one before as its expected one. A new owner begins with a *fence*, an
//! empty message, so that the last owner's next append fails. A *batch* is stored whole or not at all: it may take several
//! messages, and counts only if its last is there.

use std::collections::VecDeque;

use async_nats::jetstream::message::PublishMessage;
use axum::body::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::answers::Answer;
use super::checkpoints::Object;
use super::unreadable;
use crate::Error;
use crate::cluster::broker::{Broker, unreachable};
use crate::cluster::{behead, headed, to_json};
use crate::worlds::Speed;

/// Where reading begins: at the last whole batch that has checkpoints.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Start {
    /// The world has been removed, or has yet to be made.
    Nowhere,
    Here,
    At(u64),
}

#[derive(Serialize, Deserialize)]
struct Head {
    /// The revision of its writer's deed, which rises with each owner.
    epoch: u64,
    previous: u64,
    start: Start,
    /// Its batch goes on in the next message.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    more: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::cluster) struct Tempo {
    pub is_playing: bool,
    pub speed: Speed,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Checkpoints {
    pub first: Object,
    pub latest: Object,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Batch {
    /// A batch that has these stands in place of all before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoints: Option<Checkpoints>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tempo: Option<Tempo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<Box<RawValue>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
}

fn subject(broker: &Broker, id: &str) -> String {
    format!("{}.journal.{id}", broker.prefix)
}

pub(in crate::cluster) async fn world_ids(broker: &Broker) -> Result<Vec<String>, Error> {
    broker.journals.subjects_under(&subject(broker, "")).await
}

/// The end of a journal.
#[derive(Clone, Copy, Default)]
pub(super) struct End {
    epoch: u64,
    sequence: u64,
    previous: u64,
    pub start: Option<u64>,
}

impl End {
    fn of(head: &Head, sequence: u64) -> Self {
        let start = match head.start {
            Start::Nowhere => None,
            Start::Here => Some(sequence),
            Start::At(start) => Some(start),
        };
        Self { epoch: head.epoch, sequence, previous: head.previous, start }
    }

    pub fn is_of(self, epoch: u64) -> bool {
        self.sequence > 0 && self.epoch == epoch
    }

    pub async fn find(broker: &Broker, id: &str) -> Result<Self, Error> {
        let Some(last) = broker.journals.last(&subject(broker, id)).await? else { return Ok(Self::default()) };
        let (head, _) = behead(&last.payload).ok_or_else(|| unreadable(id, "its journal's last message is corrupt"))?;
        Ok(Self::of(&head, last.sequence))
    }

    /// All the whole batches from the start as one, and the count of their messages.
    pub async fn read(self, broker: &Broker, id: &str) -> Result<(Batch, usize), Error> {
        let (mut whole, mut count, subject) = (Batch::default(), 0, subject(broker, id));
        let (Some(start), mut last, mut text) = (self.start, None::<Self>, Vec::new()) else { return Ok((whole, 0)) };
        while last.is_none_or(|last| last.sequence < self.sequence) {
            let wanted = last.map_or(start, |last| last.sequence + 1);
            let message = broker.journals.next(&subject, wanted).await?;
            let found = message.and_then(|message| Some((message.sequence, behead::<Head>(&message.payload)?)));
            let follows = |(sequence, (head, _)): &(u64, (Head, Bytes))| {
                last.map_or(*sequence == start, |last| head.previous == last.sequence)
            };
            let lost = || unreadable(id, format_args!("its journal has lost a message at or after {wanted}"));
            let (sequence, (head, body)) = found.filter(follows).ok_or_else(lost)?;
            if last.is_some_and(|last| last.epoch != head.epoch) {
                text.clear();
            }
            text.extend_from_slice(&body);
            if !head.more && !text.is_empty() {
                let batch: Batch = serde_json::from_slice(&std::mem::take(&mut text))
                    .map_err(|cause| unreadable(id, format_args!("message {sequence} of its journal: {cause}")))?;
                (whole.checkpoints, whole.tempo) =
                    (batch.checkpoints.or(whole.checkpoints), batch.tempo.or(whole.tempo));
                whole.records.extend(batch.records);
                whole.answers.extend(batch.answers);
            }
            (last, count) = (Some(Self::of(&head, sequence)), count + 1);
        }
        Ok((whole, count))
    }
}

/// What a batch does to the start.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Extends,
    Replaces,
    Removes,
}

/// The one writer of a journal. Any call may be dropped or may fail, and [`Self::send`] then goes on from where it was.
pub(super) struct Appender {
    epoch: u64,
    pub end: End,
    /// What is left of the batch that is being sent, and the sequence of its first message once that is stored.
    pieces: VecDeque<Bytes>,
    effect: Effect,
    first: Option<u64>,
    /// The first of the pieces may or may not have been stored.
    is_in_doubt: bool,
}

/// Another has written to the journal, and so owns the world.
pub(super) struct Fenced;

impl Appender {
    /// Makes the owner of this `epoch` the only one who can write. A world that `is_inherited` has had a deed.
    pub async fn fence(
        broker: &Broker,
        id: &str,
        epoch: u64,
        is_inherited: bool,
    ) -> Result<Result<Self, Fenced>, Error> {
        loop {
            let mut end = End::find(broker, id).await?;
            if end.epoch > epoch {
                return Ok(Err(Fenced));
            }
            // Objects come after a journal's first message, and go before its last. So NATS has lost this one, and its fence
            // must not say that there is no world.
            if is_inherited && end.sequence == 0 && !Object::all_of(broker, id).await?.is_empty() {
                end.start = Some(1);
            }
            let pieces = [Bytes::new()].into();
            let mut appender = Self { epoch, end, pieces, effect: Effect::Extends, first: None, is_in_doubt: false };
            // The last owner may have got one more in.
            if appender.send(broker, id).await?.is_ok() {
                return Ok(Ok(appender));
            }
        }
    }

    /// For one that has sent all.
    pub fn queue(&mut self, batch: &Batch, piece: usize) {
        let text = Bytes::from(to_json(batch));
        self.pieces = text.chunks(piece).map(|chunk| text.slice_ref(chunk)).collect();
        (self.effect, self.first) =
            (if batch.checkpoints.is_some() { Effect::Replaces } else { Effect::Extends }, None);
    }

    /// Likewise.
    pub fn queue_removal(&mut self) {
        (self.pieces, self.effect, self.first) = ([Bytes::new()].into(), Effect::Removes, None);
    }

    pub async fn send(&mut self, broker: &Broker, id: &str) -> Result<Result<(), Fenced>, Error> {
        while let Some(piece) = self.pieces.front() {
            let more = self.pieces.len() > 1;
            let start = match self.effect {
                Effect::Removes => Start::Nowhere,
                Effect::Replaces if !more => self.first.map_or(Start::Here, Start::At),
                _ => self.end.start.map_or(Start::Nowhere, Start::At),
            };
            let head = Head { epoch: self.epoch, previous: self.end.sequence, start, more };
            let (mut stored, was_in_doubt) = (None, std::mem::replace(&mut self.is_in_doubt, true));
            if !was_in_doubt {
                let mut message =
                    PublishMessage::build().payload(headed(&head, piece)).expected_last_subject_sequence(head.previous);
                if start == Start::Here || self.effect == Effect::Removes {
                    // NATS drops all before it, and so spares a trim most of its work.
                    message = message.header("Nats-Rollup", "sub");
                }
                stored = broker.journals.publish(subject(broker, id), message).await?;
            }
            let sequence = match stored {
                Some(sequence) => sequence,
                None => match End::find(broker, id).await? {
                    end if end.epoch == self.epoch && end.previous == head.previous && end.sequence > head.previous => {
                        end.sequence
                    }
                    end if end.sequence == head.previous && was_in_doubt => {
                        self.is_in_doubt = false;
                        continue;
                    }
                    end if end.sequence == head.previous || (1..head.previous).contains(&end.sequence) => {
                        return Err(unreachable("its leader is behind"));
                    }
                    _ => return Ok(Err(Fenced)),
                },
            };
            self.pieces.pop_front();
            (self.end, self.first, self.is_in_doubt) = (End::of(&head, sequence), self.first.or(Some(sequence)), false);
        }
        Ok(Ok(()))
    }
}

/// Drops the messages that a journal with this `end` has no more use for, which is all if its world has gone.
pub(super) async fn trim(broker: &Broker, id: &str, end: End) -> Result<(), Error> {
    broker.journals.delete_before(&subject(broker, id), end.start.unwrap_or(end.sequence + 1)).await
}
