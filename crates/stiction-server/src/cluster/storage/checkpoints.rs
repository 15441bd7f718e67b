//! Snapshots in the object store. Each has a name of its own, and counts only once the journal names it.
//!
//! They are in the store's own format, but are not written by its `put`, whose chunks have random subjects. Here a chunk's
//! subject names its world, so that the next owner can find what a dead one left half written.

use std::sync::Arc;

use async_nats::jetstream::object_store::ObjectInfo;
use axum::body::Bytes;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stiction::Snapshot;
use uuid::Uuid;

use super::unreadable;
use crate::Error;
use crate::cluster::broker::Broker;
use crate::cluster::to_json;

/// One of a world's objects.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Object {
    /// That of the owner who wrote it.
    pub epoch: u64,
    number: u64,
}

impl Object {
    pub fn new(epoch: u64) -> Self {
        Self { epoch, number: Uuid::new_v4().as_u64_pair().1 }
    }

    pub fn name(self, id: &str) -> String {
        format!("{id}.{}.{}", self.epoch, self.number)
    }

    /// Those of its chunks and of its description.
    fn subjects(self, broker: &Broker, id: &str) -> [String; 2] {
        let (bucket, name) = (&broker.bucket, self.name(id));
        [format!("$O.{bucket}.C.{name}"), format!("$O.{bucket}.M.{}", URL_SAFE.encode(&name))]
    }

    pub async fn write(self, broker: &Broker, id: &str, snapshot: &Snapshot) -> Result<(), Error> {
        let ([chunks, description], bytes, piece) = (self.subjects(broker, id), snapshot.as_bytes(), broker.piece());
        for chunk in bytes.chunks(piece) {
            broker.objects.append(chunks.clone(), Bytes::copy_from_slice(chunk)).await?;
        }
        let hashed = snapshot.clone();
        let digest =
            tokio::task::spawn_blocking(move || ring::digest::digest(&ring::digest::SHA256, hashed.as_bytes()));
        let info = ObjectInfo {
            name: self.name(id),
            nuid: self.name(id),
            bucket: broker.bucket.clone(),
            size: bytes.len(),
            chunks: bytes.len().div_ceil(piece),
            digest: Some(format!("SHA-256={}", URL_SAFE.encode(digest.await.map_err(Error::internal)?))),
            modified: Some(async_nats::datetime::now()),
            description: None,
            metadata: Default::default(),
            headers: None,
            options: None,
            deleted: false,
        };
        broker.objects.append(description, to_json(&info).into()).await
    }

    /// A snapshot has a checksum of its own.
    pub async fn read(self, broker: &Broker, id: &str) -> Result<Snapshot, Error> {
        let ([chunks, _], mut bytes, mut sequence) = (self.subjects(broker, id), Vec::new(), 1);
        while let Some(chunk) = broker.objects.next(&chunks, sequence).await? {
            bytes.extend_from_slice(&chunk.payload);
            sequence = chunk.sequence + 1;
        }
        Snapshot::from_bytes(bytes).map_err(|cause| unreadable(id, format_args!("object {}: {cause}", self.name(id))))
    }

    /// Its chunks go last, since it is found by them.
    pub async fn delete(self, broker: &Broker, id: &str) -> Result<(), Error> {
        let [chunks, description] = self.subjects(broker, id);
        broker.objects.delete_before(&description, u64::MAX).await?;
        broker.objects.delete_before(&chunks, u64::MAX).await
    }

    pub async fn all_of(broker: &Broker, id: &str) -> Result<Vec<Self>, Error> {
        let names = broker.objects.subjects_under(&format!("$O.{}.C.{id}.", broker.bucket)).await?;
        let object = |name: &String| {
            let (epoch, number) = name.split_once('.')?;
            Some(Self { epoch: epoch.parse().ok()?, number: number.parse().ok()? })
        };
        Ok(names.iter().filter_map(object).collect())
    }
}

/// Deletes a world's objects, but for those of owners after this `epoch`.
pub(in crate::cluster) async fn delete_objects(broker: &Broker, id: &str, epoch: u64) -> Result<(), Error> {
    for object in Object::all_of(broker, id).await?.into_iter().filter(|object| object.epoch <= epoch) {
        object.delete(broker, id).await?;
    }
    Ok(())
}

/// Objects that no journal will ever name. They are the node's to delete, since their worlds may have left it.
#[derive(Default)]
pub(in crate::cluster) struct Scraps(Mutex<Vec<(Arc<str>, Object)>>);

impl Scraps {
    pub(super) fn add(&self, id: &Arc<str>, object: Object) {
        self.0.lock().push((id.clone(), object));
    }

    pub async fn clear(&self, broker: &Broker) -> Result<(), Error> {
        loop {
            let Some((id, object)) = self.0.lock().pop() else { return Ok(()) };
            object.delete(broker, &id).await.inspect_err(|_| self.add(&id, object))?;
        }
    }
}
