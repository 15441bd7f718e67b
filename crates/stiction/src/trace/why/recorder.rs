//! Gathers one world's events, and at each barrier turns them into accounts with reasons.

use std::collections::{BTreeMap, HashMap};

use smol_str::SmolStr;

use super::Method;
use super::account::{Account, Draft, Reasons};
use super::chain::{Acted, Sent, Step, What};
use super::judge::Case;
use super::news::News;
use super::pushes::attribute;
use super::roots::Roots;
use super::store::Store;
use crate::EventKind;
use crate::trace::record::Record;
use crate::words::{Deed, MessageKind, Name};

#[derive(Default)]
pub(super) struct Recorder {
    pub store: Store,
    drafts: HashMap<SmolStr, Draft>,
    actions: HashMap<SmolStr, Vec<Acted>>,
    messages: Vec<Sent>,
    /// The bodies that were lost in the last frame and in this one, or whose links broke, each with how.
    lost: [HashMap<SmolStr, EventKind>; 2],
}

impl Recorder {
    pub fn read(&mut self, record: Record) {
        match record.what {
            Name::Send => {
                // Heat and signals explain no motion.
                let kind = record.message().filter(|kind| *kind != MessageKind::Heat);
                let Some((kind, subject)) = kind.zip(record.subject()) else { return };
                let Record { round, id: from_id, body: from, other: to, stamp, vector, unit, .. } = record;
                self.messages.push(Sent { round, from_id, from, to, kind, subject, stamp, vector, unit });
            }
            Name::Action => {
                let (Some(deed), Record { body, vector, unit, .. }) = (record.deed(), record) else { return };
                let deed_of = |loss: &EventKind| if loss.takes_out() { Deed::Remove } else { Deed::Links };
                let loss = self.lost[0].get(&body).filter(|loss| deed == deed_of(loss)).copied();
                self.actions.entry(body).or_default().push(Acted { deed, loss, vector, unit });
            }
            Name::Event => match record.loss() {
                Some(loss) if loss.takes_out() => _ = self.lost[1].insert(record.body, loss),
                Some(loss) => {
                    [record.body, record.other].into_iter().for_each(|end| _ = self.lost[1].entry(end).or_insert(loss))
                }
                None => {}
            },
            Name::Balance if record.round == 0 => self.start_with(record),
            Name::Force | Name::Contact | Name::Balance => {
                self.drafts.entry(record.body.clone()).or_default().read(record)
            }
            Name::Warmth => {
                self.forget_unless_at(record.frame - 1);
                let first = self.store.span().map_or(0, |(first, _)| first);
                self.store.temperatures.add(record, first);
            }
            Name::Barrier => self.close_frame(record.frame, record.rate),
            Name::Rewind => {
                self.store.rewind(record.frame);
                self.lost = Default::default();
            }
            _ => {}
        }
    }

    /// Takes an account that was given between frames, when the history was turned on.
    fn start_with(&mut self, balance: Record) {
        let (body, frame) = (balance.body.clone(), balance.frame - 1);
        let mut draft = self.drafts.remove(&body).unwrap_or_default();
        draft.read(balance);
        self.forget_unless_at(frame);
        let Some(account) = draft.finish(f64::INFINITY) else { return };
        let earlier = Step::after(frame + 1, &body, What::Earlier, &None);
        let mut roots = Roots::default();
        roots.add_chain(earlier.clone(), account.paces()[1] * if account.mass > 0.0 { account.mass } else { 1.0 });
        let reasons = Reasons { latest: earlier, roots, ..Reasons::default() };
        self.store.start_with(body, Account { frame, reasons, ..account });
    }

    /// If tracing was off for a while, what stood then says nothing of now.
    fn forget_unless_at(&mut self, frame: u64) {
        if self.store.span().is_some_and(|(_, last)| last != frame) {
            self.store = Store::default();
        }
    }

    fn close_frame(&mut self, frame: u64, rate: f64) {
        self.forget_unless_at(frame - 1);
        self.lost = [std::mem::take(&mut self.lost[1]), HashMap::new()];
        let finished = self.drafts.drain().filter_map(|(body, draft)| Some((body, draft.finish(rate)?)));
        let mut accounts: BTreeMap<SmolStr, Account> = finished.collect();
        let (mut messages, actions) = (std::mem::take(&mut self.messages), std::mem::take(&mut self.actions));
        messages.sort_by_key(|message| (message.round, message.from_id));

        for (body, account) in &mut accounts {
            attribute(body, account, self.store.latest(body), actions.get(body).map_or(&[], Vec::as_slice));
        }
        let news =
            News { frame, rate, past: &self.store, accounts: &accounts, actions: &actions, roots: &HashMap::new() };
        let (roots, mut topples) = (news.spread(), news.topples());
        accounts.iter_mut().for_each(|(body, account)| account.topple = topples.remove(body));
        let news = News { frame, rate, past: &self.store, accounts: &accounts, actions: &actions, roots: &roots };
        let heard = news.reasons(&messages);
        let judge = |(body, now)| Case { news: &news, body, now, reason: &heard[body] }.judge();
        let judged: Vec<Reasons> = accounts.iter().map(judge).collect();
        // A new body may take the name in the same frame.
        let is_replaced = |body: &SmolStr, all: &[Acted]| {
            self.store.latest(body).is_some_and(|old| old.method != Method::Removed)
                && all.iter().any(|action| action.deed == Deed::Add)
        };
        let removed = actions.iter().filter(|(body, all)| all.iter().any(Acted::is_removal) && !is_replaced(body, all));
        let tombstone = |(body, _): (&SmolStr, _)| {
            let reasons = Reasons { latest: news.action(body, Acted::is_removal), ..Reasons::default() };
            (body.clone(), Account { frame, method: Method::Removed, reasons, ..Account::default() })
        };
        let removed: Vec<_> = removed.map(tombstone).collect();
        accounts.values_mut().zip(judged).for_each(|(account, reasons)| account.reasons = reasons);
        accounts.extend(removed);
        self.store.rate = rate;
        self.store.add_frame(frame, accounts);
    }
}
