//! Gathers one world's events, and at each barrier turns them into accounts with reasons.

use std::collections::{BTreeMap, HashMap};

use smol_str::SmolStr;

use super::Method;
use super::account::{Account, Draft, Reasons};
use super::chain::{Acted, Sent, Step, What};
use super::judge::Case;
use super::news::News;
use super::store::Store;
use crate::trace::record::Record;

#[derive(Default)]
pub(super) struct Recorder {
    pub store: Store,
    drafts: HashMap<SmolStr, Draft>,
    actions: HashMap<SmolStr, Vec<Acted>>,
    messages: Vec<Sent>,
}

impl Recorder {
    pub fn read(&mut self, record: Record) {
        match record.what {
            "send" => {
                let Record { round, id: from_id, body: from, other: to, kind, says, stamp, vector, unit, .. } = record;
                self.messages.push(Sent { round, from_id, from, to, kind, says, stamp, vector, unit });
            }
            "action" => {
                let Record { body, says, vector, unit, .. } = record;
                self.actions.entry(body).or_default().push(Acted { says, vector, unit });
            }
            "balance" if record.round == 0 => self.start_with(record),
            "force" | "contact" | "balance" => self.drafts.entry(record.body.clone()).or_default().read(record),
            "barrier" => self.close_frame(record.frame, record.rate),
            _ => {}
        }
    }

    /// Takes an account that was given between frames, when the history was turned on.
    fn start_with(&mut self, balance: Record) {
        let (body, frame) = (balance.body.clone(), balance.frame - 1);
        let mut draft = self.drafts.remove(&body).unwrap_or_default();
        draft.read(balance);
        let Some(account) = draft.finish(1.0) else { return };
        let earlier = Step::link(frame + 1, &body, What::Earlier, &None);
        let reasons = Reasons { latest: earlier.clone(), origin: earlier.clone(), push: earlier, shaken: None };
        self.store.start_with(body, Account { frame, reasons, ..account });
    }

    fn close_frame(&mut self, frame: u64, rate: f64) {
        if self.store.span().is_some_and(|(_, last)| last + 1 != frame) {
            // Tracing was off for a while, so what stood then says nothing of now.
            self.store = Store::default();
        }
        let finished = self.drafts.drain().filter_map(|(body, draft)| Some((body, draft.finish(rate)?)));
        let mut accounts: BTreeMap<SmolStr, Account> = finished.collect();
        take_mean_loads(&mut accounts);
        let (mut messages, actions) = (std::mem::take(&mut self.messages), std::mem::take(&mut self.actions));
        messages.sort_by_key(|message| (message.round, message.from_id));

        let news = News { frame, rate, past: &self.store, accounts: &accounts, actions: &actions };
        let heard = news.reasons(&messages);
        let judge = |(body, now)| Case { news: &news, body, now, reason: &heard[body] }.judge();
        let judged: Vec<Reasons> = accounts.iter().map(judge).collect();
        let removed = actions.iter().filter(|(_, all)| all.last().is_some_and(|action| action.says == "remove"));
        let tombstone = |(body, _): (&SmolStr, _)| {
            let reasons = Reasons { latest: heard[body].link.clone(), ..Reasons::default() };
            (body.clone(), Account { frame, method: Method::Removed, reasons, ..Account::default() })
        };
        let removed: Vec<_> = removed.map(tombstone).collect();
        accounts.values_mut().zip(judged).for_each(|(account, reasons)| account.reasons = reasons);
        accounts.extend(removed);
        self.store.rate = rate;
        self.store.add_frame(frame, accounts);
    }
}

/// A relaxed body knows only the last pass's loads from above. The body that solved each knows the mean.
fn take_mean_loads(accounts: &mut BTreeMap<SmolStr, Account>) {
    let is_relaxed = |body: &str| accounts.get(body).is_some_and(|account| account.method == Method::Relaxed);
    let solved = accounts.iter().filter(|(upper, _)| is_relaxed(upper)).flat_map(|(upper, account)| {
        let touches = account.touches.iter().filter(|touch| touch.state.is_some() && is_relaxed(&touch.other));
        touches.map(move |touch| (upper.clone(), touch.other.clone(), touch.normal, touch.friction))
    });
    for (upper, lower, normal, friction) in solved.collect::<Vec<_>>() {
        let mut touches = accounts.get_mut(&lower).into_iter().flat_map(|account| &mut account.touches);
        if let Some(touch) = touches.find(|touch| touch.other == upper) {
            (touch.normal, touch.friction) = (-normal, -friction);
        }
    }
}
