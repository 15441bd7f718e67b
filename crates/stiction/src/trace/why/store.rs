//! One world's accounts over its latest frames.

use std::collections::{HashMap, VecDeque};

use smol_str::SmolStr;

use super::Method;
use super::account::Account;
use super::chain::{Sent, Step};
use super::warmth::Temperatures;

/// What an account's new causes are taken to cost.
const CAUSE_BYTES: usize = 2 * (size_of::<Step>() + size_of::<Sent>());

/// Bodies that left before the first frame are remembered up to this many.
const MOST_DEPARTED: usize = 4096;

#[derive(Default)]
pub(super) struct Store {
    /// Oldest first. The oldest may be from before the first frame, since an account stands until the next.
    accounts: HashMap<SmolStr, VecDeque<Account>>,
    /// The frames that can be asked about, each with the bodies that gave an account in it and what those cost.
    frames: VecDeque<(u64, Vec<SmolStr>, usize)>,
    departed: VecDeque<SmolStr>,
    bytes: usize,
    pub rate: f64,
    pub temperatures: Temperatures,
}

impl Store {
    pub fn latest(&self, body: &str) -> Option<&Account> {
        self.accounts.get(body)?.back()
    }

    /// The account that stands in `frame`.
    pub fn at(&self, body: &str, frame: u64) -> Option<&Account> {
        let accounts = self.accounts.get(body)?;
        accounts.get(accounts.partition_point(|account| account.frame <= frame).checked_sub(1)?)
    }

    pub fn names(&self) -> impl Iterator<Item = &SmolStr> {
        self.accounts.keys()
    }

    /// The first frame and the last.
    pub fn span(&self) -> Option<(u64, u64)> {
        Some((self.frames.front()?.0, self.frames.back()?.0))
    }

    /// How a body stood before the first frame.
    pub fn start_with(&mut self, body: SmolStr, account: Account) {
        self.accounts.entry(body).or_insert_with(|| VecDeque::from([account]));
    }

    pub fn add_frame(&mut self, frame: u64, accounts: impl IntoIterator<Item = (SmolStr, Account)>) {
        let (mut bodies, mut bytes) = (Vec::new(), size_of::<(u64, Vec<SmolStr>, usize)>());
        for (body, account) in accounts {
            bytes += account.bytes() + CAUSE_BYTES;
            self.accounts.entry(body.clone()).or_insert_with(|| VecDeque::with_capacity(1)).push_back(account);
            bodies.push(body);
        }
        self.bytes += bytes;
        self.frames.push_back((frame, bodies, bytes));
    }

    /// Drops the frames after this one. If it has none as early, it knows nothing of how that stood.
    pub fn rewind(&mut self, frame: u64) {
        if self.span().is_none_or(|(first, _)| first > frame + 1) {
            return *self = Self::default();
        }
        for (_, bodies, bytes) in self.frames.drain(self.frames.partition_point(|kept| kept.0 <= frame)..) {
            self.bytes -= bytes;
            for body in bodies {
                if self
                    .accounts
                    .get_mut(&body)
                    .is_some_and(|accounts| accounts.pop_back().is_some() && accounts.is_empty())
                {
                    self.accounts.remove(&body);
                }
            }
        }
        self.temperatures.rewind(frame);
    }

    /// Drops the oldest frames until the rest are within both limits, but never the latest.
    pub fn trim(&mut self, most_frames: usize, most_bytes: usize) {
        while self.frames.len() > 1 && (self.frames.len() > most_frames || self.bytes > most_bytes) {
            let Some((frame, bodies, bytes)) = self.frames.pop_front() else { return };
            self.bytes -= bytes;
            for body in bodies {
                let Some(accounts) = self.accounts.get_mut(&body) else { continue };
                while accounts.front().is_some_and(|oldest| oldest.frame < frame) {
                    accounts.pop_front();
                }
                if accounts.capacity() > 4 * accounts.len() {
                    accounts.shrink_to(2 * accounts.len());
                }
                if accounts.iter().all(has_left) {
                    self.departed.push_back(body);
                }
            }
        }
        for body in self.departed.drain(..self.departed.len().saturating_sub(MOST_DEPARTED)) {
            // Another body may have taken its name since.
            if self.accounts.get(&body).is_some_and(|accounts| accounts.iter().all(has_left)) {
                self.accounts.remove(&body);
                self.temperatures.forget(&body);
            }
        }
    }
}

fn has_left(account: &Account) -> bool {
    account.method == Method::Removed
}
