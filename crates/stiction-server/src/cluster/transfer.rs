//! Copying worlds from a state directory into a cluster, and out again.

use std::path::PathBuf;
use std::sync::Arc;

use super::Nats;
use super::broker::Broker;
use super::roster::{Roster, deed_key};
use super::storage::{Ledger, read_world, world_ids};
use super::takeover::NOBODY;
use crate::Error;
use crate::store::Directory;
use crate::worlds::check_id;

/// A world's owner may trim its journal while that is being read.
const READINGS: usize = 5;

/// Each world's id, and whether it was copied.
type Outcomes = Vec<(String, Result<(), Error>)>;

impl Nats {
    /// Copies each world of a state directory into the cluster, where the nodes take it up, paused. An id that the cluster has is refused.
    ///
    /// It gives each id, and whether that world was copied.
    pub async fn import(&self, state_dir: impl Into<PathBuf>) -> Result<Outcomes, Error> {
        let path = state_dir.into();
        if !path.is_dir() {
            return Err(Error::invalid(format!("there is no state directory {}", path.display())));
        }
        let (directory, mut outcomes) = (Directory::open(path).await?, Outcomes::new());
        let broker = Arc::new(Broker::open(self, true).await?);
        for id in directory.survey().await? {
            outcomes.push((id.clone(), import(&broker, &directory, &id).await));
        }
        Ok(outcomes)
    }

    /// Copies each world of the cluster into a state directory, as far as it has been stored. The cluster may be running.
    ///
    /// It gives each id, and whether that world was copied. An id that the directory has is refused.
    pub async fn export(&self, state_dir: impl Into<PathBuf>) -> Result<Outcomes, Error> {
        let broker = Broker::open(self, false).await?;
        let (directory, mut outcomes) = (Directory::open(state_dir.into()).await?, Outcomes::new());
        let (present, mut ids) = (directory.survey().await?, world_ids(&broker).await?);
        ids.sort();
        for id in ids {
            let outcome = match present.contains(&id) {
                true => Err(Error::conflict(format!("the directory already has a world {id:?}"))),
                false => export(&broker, &directory, &id).await,
            };
            outcomes.extend(outcome.transpose().map(|outcome| (id, outcome)));
        }
        Ok(outcomes)
    }
}

/// The deed comes last, so that no node takes up half a world. Epoch 0 is before any node's.
async fn import(broker: &Arc<Broker>, directory: &Directory, id: &str) -> Result<(), Error> {
    check_id(id)?;
    let (kept, roster, key) = (directory.read(id).await?, Roster::new(broker.clone()), deed_key(id));
    let taken = || Error::conflict(format!("the cluster already has a world {id:?}"));
    let (revision, false) = roster.refresh(&key).await? else { return Err(taken()) };
    let ledger = Ledger::open(broker.clone(), id.into(), 0, false).await?.ok_or_else(taken)?;
    kept.copy_to(&*ledger).await?;
    ledger.flush().await?;
    roster.update(&key, NOBODY.into(), revision).await?.map(drop).ok_or_else(taken)
}

/// None if it has been removed.
async fn export(broker: &Broker, directory: &Directory, id: &str) -> Result<Option<()>, Error> {
    check_id(id)?;
    let mut read = read_world(broker, id).await;
    for _ in 1..READINGS {
        if read.is_err() {
            read = read_world(broker, id).await;
        }
    }
    let (Some(kept), store) = (read?, directory.store(id)) else { return Ok(None) };
    let copied = kept.copy_to(&*store).await;
    if copied.is_err() {
        store.remove(false).await?;
    }
    copied.map(Some)
}
