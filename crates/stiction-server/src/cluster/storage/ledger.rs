//! One owner's [`Store`] for one world.
//!
//! What the world writes waits in memory, so that no frame waits for NATS. [`Ledger::flush`] sends all of that as one batch,
//! and comes before any answer.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde_json::value::RawValue;
use stiction::Snapshot;
use tokio_util::sync::CancellationToken;

use super::answers::{self, Answer, Answers, Key};
use super::checkpoints::{Object, delete_objects};
use super::journal::{self, Appender, Batch, Checkpoints, End, Fenced, Tempo};
use super::unreadable;
use crate::Error;
use crate::cluster::broker::{Broker, check_connected, no_room};
use crate::store::{Kept, Part, Store, Storing};

/// Bytes that may wait for NATS. A world's behaviours go on writing while that cannot be reached.
const MOST_WAITING: usize = 256 << 20;

pub(in crate::cluster) struct Ledger {
    broker: Arc<Broker>,
    id: Arc<str>,
    pub epoch: u64,
    /// A request with a key holds this until its answer is noted. No batch is cut meanwhile, so none has its effect without its answer.
    pub gate: tokio::sync::Mutex<()>,
    /// Nothing is stored once this is cancelled. It is, when another has fenced the journal.
    pub ended: CancellationToken,
    state: Mutex<State>,
    sender: tokio::sync::Mutex<Sender>,
}

#[derive(Default)]
struct State {
    /// It rises with each change that is to be stored.
    version: u64,
    /// All that follow the checkpoints, how many of them are in batches, and the bytes of the rest.
    records: Vec<Box<RawValue>>,
    sent: usize,
    waiting: usize,
    checkpoints: Option<Checkpoints>,
    /// The next batch is to name them.
    has_new_checkpoints: bool,
    /// The next checkpoint, once it has been written.
    written: Option<Object>,
    /// Objects that are of no use once the next batch with checkpoints is stored.
    superseded: Vec<Object>,
    tempo: Option<Tempo>,
    has_new_tempo: bool,
    answers: Answers,
    new_answers: Vec<Answer>,
    /// Since the last batch with checkpoints.
    batches: usize,
    litter: Litter,
}

/// What NATS has, and no longer needs.
#[derive(Default)]
struct Litter {
    objects: Vec<Object>,
    /// The journal has messages before the start that this end gives.
    journal: Option<End>,
    /// Earlier owners may have left objects that no batch names.
    has_strays: bool,
}

struct Sender {
    appender: Appender,
    /// The version that is stored, and that of the batch which is being sent.
    stored: u64,
    sending: u64,
    /// What that batch supersedes, if it has checkpoints.
    superseded: Option<Vec<Object>>,
    /// The answers that only the journal has.
    unarchived: Vec<Answer>,
}

fn moved() -> Error {
    Error::unavailable("the world has moved to another node")
}

async fn kept(broker: &Broker, id: &str, batch: &Batch) -> Result<Kept, Error> {
    let Checkpoints { first, latest } =
        batch.checkpoints.ok_or_else(|| unreadable(id, "its journal names no checkpoint"))?;
    let checkpoint = latest.read(broker, id).await?;
    let first = if first == latest { Ok(checkpoint.clone()) } else { first.read(broker, id).await };
    if let Some(error) = first.as_ref().err().filter(|error| error.is_passing()) {
        return Err(error.clone());
    }
    let records = batch.records.iter().map(|record| record.get().to_owned()).collect();
    Ok(Kept { first: first.map(Some), checkpoint: (Part::Latest, checkpoint), records })
}

/// A world as it now is, with no fence. It fails if its owner trims the journal meanwhile.
pub(in crate::cluster) async fn read_world(broker: &Broker, id: &str) -> Result<Option<Kept>, Error> {
    let end = End::find(broker, id).await?;
    if end.start.is_none() {
        return Ok(None);
    }
    kept(broker, id, &end.read(broker, id).await?.0).await.map(Some)
}

impl Ledger {
    /// Fences the journal. There is none if an owner of a later `epoch` has done so.
    pub async fn open(
        broker: Arc<Broker>,
        id: Arc<str>,
        epoch: u64,
        is_inherited: bool,
    ) -> Result<Option<Arc<Self>>, Error> {
        let Ok(appender) = Appender::fence(&broker, &id, epoch, is_inherited).await? else { return Ok(None) };
        let sender = Sender { appender, stored: 0, sending: 0, superseded: None, unarchived: Vec::new() }.into();
        let (gate, ended, state) = Default::default();
        Ok(Some(Arc::new(Self { broker, id, epoch, gate, ended, state, sender })))
    }

    pub async fn has_world(&self) -> bool {
        self.sender.lock().await.appender.end.start.is_some()
    }

    /// Before anything is written: the world as the last owner left it.
    pub async fn read(&self) -> Result<(Kept, Option<Tempo>), Error> {
        let (broker, id, mut sender) = (&*self.broker, &*self.id, self.sender.lock().await);
        let (batch, batches) = sender.appender.end.read(broker, id).await?;
        let archived = async {
            let Some(Checkpoints { first, .. }) = batch.checkpoints else { return Ok(Vec::new()) };
            answers::archived(broker, id, first).await
        };
        let (kept, archived) = tokio::try_join!(kept(broker, id, &batch), archived)?;
        let Batch { checkpoints, tempo, records, answers } = batch;
        let litter = Litter { objects: Vec::new(), journal: Some(sender.appender.end), has_strays: true };
        let mut state = State { sent: records.len(), records, checkpoints, tempo, batches, litter, ..State::default() };
        archived.into_iter().chain(answers.iter().cloned()).for_each(|answer| state.answers.remember(answer));
        (*self.state.lock(), sender.unarchived) = (state, answers);
        Ok((kept, tempo))
    }

    /// It is read under the lock, so that an old one cannot overtake a new one.
    pub fn note_tempo(&self, read: impl FnOnce() -> Tempo) {
        let mut state = self.state.lock();
        let tempo = Some(read());
        if std::mem::replace(&mut state.tempo, tempo) != tempo {
            (state.has_new_tempo, state.version) = (true, state.version + 1);
        }
    }

    pub fn answer_to(&self, key: Key) -> Result<Option<(u16, Bytes)>, Error> {
        self.state.lock().answers.find(key)
    }

    pub fn note_answer(&self, key: Key, status: u16, body: &[u8]) {
        let (answer, mut state) = (Answer::new(key, status, body), self.state.lock());
        state.answers.remember(answer.clone());
        state.new_answers.push(answer);
        state.version += 1;
    }

    pub fn age_answers(&self, time: Duration) {
        self.state.lock().answers.age(time);
    }

    /// How many the next owner would have to read.
    pub fn batches(&self) -> usize {
        self.state.lock().batches
    }

    /// Ends once all that has been written so far is stored. It may be dropped, and the next call goes on.
    pub async fn flush(&self) -> Result<(), Error> {
        let needed = self.state.lock().version;
        let flush = async {
            let mut sender = self.sender.lock().await;
            while sender.stored < needed {
                if sender.sending == sender.stored {
                    self.cut_batch(&mut sender).await?;
                }
                self.send(&mut sender).await?;
            }
            Ok(())
        };
        self.ended
            .run_until_cancelled(flush)
            .await
            .filter(|_| !self.ended.is_cancelled())
            .unwrap_or_else(|| Err(moved()))
    }

    async fn cut_batch(&self, sender: &mut Sender) -> Result<(), Error> {
        loop {
            let replacing =
                Some(self.state.lock()).filter(|state| state.has_new_checkpoints).and_then(|state| state.checkpoints);
            if let Some(Checkpoints { first, .. }) = replacing {
                answers::archive(&self.broker, &self.id, first, &sender.unarchived).await?;
                sender.unarchived.clear();
            }
            let _gate = self.gate.lock().await;
            // A request that was cut short has let go of the gate with no answer.
            if self.ended.is_cancelled() {
                return Err(moved());
            }
            let state = &mut *self.state.lock();
            if state.has_new_checkpoints && !sender.unarchived.is_empty() {
                continue;
            }
            let replaces = std::mem::take(&mut state.has_new_checkpoints);
            let batch = Batch {
                checkpoints: state.checkpoints.filter(|_| replaces),
                tempo: state.tempo.filter(|_| std::mem::take(&mut state.has_new_tempo) | replaces),
                records: state.records[if replaces { 0 } else { state.sent }..].to_vec(),
                answers: std::mem::take(&mut state.new_answers),
            };
            sender.appender.queue(&batch, self.broker.piece());
            sender.unarchived.extend(batch.answers);
            (sender.sending, sender.superseded) =
                (state.version, replaces.then(|| std::mem::take(&mut state.superseded)));
            (state.sent, state.waiting, state.batches) =
                (state.records.len(), 0, if replaces { 1 } else { state.batches + 1 });
            return Ok(());
        }
    }

    async fn send(&self, sender: &mut Sender) -> Result<(), Error> {
        if let Err(Fenced) = sender.appender.send(&self.broker, &self.id).await? {
            self.ended.cancel();
            return Err(moved());
        }
        sender.stored = sender.sending;
        if let Some(superseded) = sender.superseded.take() {
            let litter = &mut self.state.lock().litter;
            litter.objects.extend(superseded);
            litter.journal = Some(sender.appender.end);
        }
        Ok(())
    }

    /// Drops from NATS what the stored journal has no use for. One call runs at a time.
    pub async fn tidy(&self) -> Result<(), Error> {
        let (broker, id) = (&*self.broker, &*self.id);
        if self.state.lock().litter.has_strays {
            let all = Object::all_of(broker, id).await?;
            let (sender, state) = (self.sender.lock().await, &mut *self.state.lock());
            let named = state.checkpoints.iter().flat_map(|named| [named.first, named.latest]);
            let needed: Vec<_> =
                named.chain(state.superseded.iter().chain(sender.superseded.iter().flatten()).copied()).collect();
            state
                .litter
                .objects
                .extend(all.into_iter().filter(|object| object.epoch < self.epoch && !needed.contains(object)));
            state.litter.has_strays = false;
        }
        let (objects, end) = {
            let litter = &self.state.lock().litter;
            (litter.objects.clone(), litter.journal)
        };
        for object in objects {
            object.delete(broker, id).await?;
            self.state.lock().litter.objects.retain(|other| *other != object);
        }
        if let Some(end) = end {
            journal::trim(broker, id, end).await?;
            self.state.lock().litter.journal.take_if(|now| now.start == end.start);
        }
        Ok(())
    }

    async fn write_object(&self, snapshot: &Snapshot) -> Result<Object, Error> {
        let (broker, id, object) = (&*self.broker, &self.id, Object::new(self.epoch));
        check_connected(&broker.client)?;
        let written = async {
            object.write(broker, id, snapshot).await?;
            // The next owner looks for strays once, after its fence, so one that came later is ours to delete.
            let end = End::find(broker, id).await?;
            if end.is_of(self.epoch) { Ok(object) } else { Err(moved()) }
        };
        let written = written.await;
        if written.is_err() && object.delete(broker, id).await.is_err() {
            broker.scraps.add(id, object);
        }
        written
    }

    /// The world is gone once the journal says so. If the rest fails, whoever next takes its deed clears that.
    async fn remove_world(&self) -> Result<(), Error> {
        let (broker, id, mut sender) = (&*self.broker, &*self.id, self.sender.lock().await);
        if self.ended.is_cancelled() {
            return Err(moved());
        }
        let _ended = self.ended.clone().drop_guard();
        self.send(&mut sender).await?;
        sender.appender.queue_removal();
        self.send(&mut sender).await?;
        delete_objects(broker, id, self.epoch).await?;
        journal::trim(broker, id, sender.appender.end).await
    }

    fn add(&self, records: Vec<String>) -> Result<(), Error> {
        let bytes: usize = records.iter().map(String::len).sum();
        let records: Result<Vec<_>, _> = records.into_iter().map(RawValue::from_string).collect();
        let (records, mut state) = (records.map_err(Error::internal)?, self.state.lock());
        if state.waiting > MOST_WAITING {
            return Err(Error::unstored(format!("more than {MOST_WAITING} bytes are waiting for NATS")));
        }
        state.records.extend(records);
        (state.waiting, state.version) = (state.waiting + bytes, state.version + 1);
        Ok(())
    }
}

impl State {
    fn name(&mut self, checkpoints: Checkpoints) {
        let old = self.checkpoints.replace(checkpoints);
        let is_dropped = |old: &Object| ![checkpoints.first, checkpoints.latest].contains(old);
        self.superseded.extend(old.map(|old| old.latest).filter(is_dropped));
        (self.has_new_checkpoints, self.version) = (true, self.version + 1);
    }
}

impl Store for Ledger {
    fn unreadable(&self, _: Part, cause: &dyn std::fmt::Display) -> Error {
        unreadable(&self.id, cause)
    }

    fn create(&self, snapshot: Snapshot) -> Storing<'_> {
        Box::pin(async move {
            let refusal = |error: Error| if error == no_room() { Error::unstored(error.to_string()) } else { error };
            let first = self.write_object(&snapshot).await.map_err(refusal)?;
            self.state.lock().name(Checkpoints { first, latest: first });
            Ok(())
        })
    }

    fn remove(&self, _: bool) -> Storing<'_> {
        self.remove_world().boxed()
    }

    fn write_checkpoint(&self, snapshot: Snapshot) -> Storing<'_> {
        Box::pin(async move {
            let object = self.write_object(&snapshot).await?;
            self.state.lock().written = Some(object);
            Ok(())
        })
    }

    fn append(&self, records: Vec<String>) -> Storing<'_> {
        std::future::ready(self.add(records)).boxed()
    }

    fn check_room(&self) -> Storing<'_> {
        std::future::ready(Ok(())).boxed()
    }

    /// The request that calls this may hold the gate. Its answer waits for [`Self::flush`] instead.
    fn sync(&self) -> Storing<'_> {
        std::future::ready(Ok(())).boxed()
    }

    fn trim(&self, kept: usize) -> Storing<'_> {
        let state = &mut *self.state.lock();
        if let Some((named, latest)) = state.checkpoints.zip(state.written.take()) {
            state.records.drain(..state.records.len().saturating_sub(kept));
            state.name(Checkpoints { latest, ..named });
        }
        std::future::ready(Ok(())).boxed()
    }
}
