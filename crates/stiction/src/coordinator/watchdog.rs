//! Fails a world whose behaviour does not return. It has a thread of its own, since the behaviour may hold the only worker.

use std::sync::{Arc, Weak};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError};

use super::board::Board;
use crate::body::Probe;
use crate::error::Error;

/// The thread ends when this is dropped, once no behaviour is running.
pub(super) struct Watchdog {
    probes: Sender<Weak<Probe>>,
    thread: std::thread::Thread,
}

impl Watchdog {
    pub fn start(patience: Duration, board: Arc<Board>) -> Result<Self, Error> {
        let (probes, news) = crossbeam_channel::unbounded();
        let thread = std::thread::Builder::new().name("stiction-watchdog".into()).spawn(move || {
            if let Some(probe) = first_stuck(patience, &news) {
                let (body, behaviour) = (probe.body.to_string(), probe.behaviour.clone());
                board.end(Error::Stuck { body, behaviour, seconds: patience.as_secs_f64() });
            }
        });
        let thread = thread.map_err(|error| Error::System(format!("cannot start the watchdog's thread: {error}")))?;
        Ok(Self { probes, thread: thread.thread().clone() })
    }

    pub fn watch(&self, probe: &Arc<Probe>) {
        // The thread is gone only if the world has failed.
        let _ = self.probes.send(Arc::downgrade(probe));
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.probes = crossbeam_channel::bounded(0).0;
        self.thread.unpark();
    }
}

fn first_stuck(patience: Duration, news: &Receiver<Weak<Probe>>) -> Option<Arc<Probe>> {
    let mut probes: Vec<Weak<Probe>> = Vec::new();
    loop {
        std::thread::park_timeout((patience / 4).clamp(Duration::from_millis(1), Duration::from_millis(500)));
        let has_ended = loop {
            match news.try_recv() {
                Ok(probe) => probes.push(probe),
                Err(error) => break error == TryRecvError::Disconnected,
            }
        };
        probes.retain(|probe| probe.strong_count() > 0);
        let started = |probe: Arc<Probe>| Some(({ *probe.since.lock() }?, probe.clone()));
        match probes.iter().filter_map(Weak::upgrade).filter_map(started).min_by_key(|(since, _)| *since) {
            Some((since, probe)) if since.elapsed() > patience => return Some(probe),
            None if has_ended => return None,
            _ => {}
        }
    }
}
