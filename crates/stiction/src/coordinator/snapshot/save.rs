//! Saving a world. Each body encodes itself in its own task, and the rest is put together off the workers.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::Snapshot;
use super::description::{BodyEntry, Description, Force, Solver, Whole};
use crate::body::{Arrival, LinkReading, Order, Saved, SavedBehaviour};
use crate::coordinator::BodyState;
use crate::coordinator::world::World;
use crate::error::Error;
use crate::limits::TEMPERATURE;
use crate::mail::Id;
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::spatial::Spatial;
use crate::scene::{Action, Body, BodyKind, Command, CommandKind, Target};

/// All that is known of one body.
struct Gathered {
    entry: BodyState,
    /// None if its task has failed.
    saved: Option<Saved>,
    is_fresh: bool,
    is_frozen: bool,
    is_departing: bool,
    hands: Vec<(String, bool)>,
    dormant: Vec<SavedBehaviour>,
    bounds: Option<Bounds>,
    near: Vec<Id>,
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::System(format!("the snapshot could not be made: {error}"))
}

fn raw(json: String) -> Result<Box<RawValue>, Error> {
    RawValue::from_string(json).map_err(failed)
}

impl World {
    pub async fn snapshot(&mut self) -> Result<Snapshot, Error> {
        let mut ids: Vec<Id> = self.slots.keys().copied().collect();
        ids.sort_unstable();
        // Each reads its mail first, so none is left in flight.
        self.order_between_frames(ids.iter().map(|id| (*id, Order::Save))).await;
        let mut saved = std::mem::take(&mut self.reports.saved);
        let mut bodies: Vec<Gathered> = ids.iter().filter_map(|id| self.gather(*id, saved.remove(id))).collect();
        let (frame, rate, next_id, departed_heat) = (self.frame, self.rate, self.next_id, self.departed_heat);
        let (rules, pending, bookings) = (self.rules.scene.clone(), self.pending.clone(), self.scheduler.bookings());
        let (timeline_numbers, timeline): (Vec<u64>, Vec<(f64, CommandKind)>) =
            self.timeline.iter().map(|(number, timed)| (number, (timed.at, timed.kind.clone()))).unzip();
        let last_command = self.timeline.last;
        let (links, next_link) = (self.register.links.clone(), self.links.next);
        let readings = bodies.iter().flat_map(|body| &body.saved).flat_map(|saved| &saved.links);
        let readings: HashMap<u32, LinkReading> = readings.map(|read| (read.number, *read)).collect();
        let relinked = self.links.stale.iter().copied().collect();
        let encode = move || {
            let command = |at: f64, kind: CommandKind| raw(Command::of(kind).at(at).to_json());
            let description = Description {
                rules: raw(rules.to_json()?)?,
                next_id,
                departed_heat,
                links: links
                    .iter()
                    .map(|(number, entry)| Ok((*number, raw(entry.as_it_stands(readings.get(number)).to_json())?)))
                    .collect::<Result<_, Error>>()?,
                next_link,
                relinked,
                timeline_numbers,
                last_command,
                bodies: bodies.iter_mut().map(|body| body.describe(frame, rate)).collect::<Result<_, _>>()?,
                pending: pending
                    .into_iter()
                    .map(|held| Ok((held.body, command(held.at, held.kind)?)))
                    .collect::<Result<_, Error>>()?,
                timeline: timeline.into_iter().map(|(at, kind)| command(at, kind)).collect::<Result<_, _>>()?,
            };
            let solver = Solver { bodies: bodies.iter().map(Gathered::whole).collect(), bookings };
            Snapshot::of(
                frame,
                &serde_json::to_vec(&description).map_err(failed)?,
                &postcard::to_stdvec(&solver).map_err(failed)?,
            )
        };
        tokio::task::spawn_blocking(encode).await.map_err(failed)?
    }

    fn gather(&self, id: Id, saved: Option<Saved>) -> Option<Gathered> {
        let entry = self.register.get(id).or(self.departing.get(&id))?.clone();
        let (bounds, near) = self.proximity.entry(*self.slots.get(&id)?);
        let hands = self.hands.get(&id).into_iter().flatten();
        Some(Gathered {
            saved,
            is_fresh: self.fresh.binary_search(&id).is_ok(),
            is_frozen: entry.kind() == BodyKind::Dynamic && !self.member(id)?.is_dynamic,
            is_departing: self.departing.contains_key(&id),
            hands: hands.map(|(name, owner)| (name.clone(), owner.is_some())).collect(),
            dormant: self.behaviours.dormant.get(&id).cloned().unwrap_or_default(),
            bounds,
            near: {
                let mut near: Vec<Id> = self.addresses(near).iter().map(|address| address.id).collect();
                near.sort_unstable();
                near
            },
            entry,
        })
    }
}

impl Gathered {
    fn describe(&mut self, frame: u64, rate: f64) -> Result<BodyEntry, Error> {
        let mut body = self.entry.to_body();
        let data = body.data.take().map(Arc::unwrap_or_clone).into_iter().collect();
        let (mut heat, mut forces, mut target, mut behaviours) =
            (0.0, Vec::new(), None, std::mem::take(&mut self.dormant));
        let (warmth, fading) = self.saved.as_ref().map_or((None, 0.0), |saved| (saved.warmth, saved.fading));
        let warmth = warmth.filter(|warmth| (warmth.temperature + warmth.gained + warmth.leaked).is_finite());
        body.temperature = warmth.map(|warmth| warmth.temperature.clamp(*TEMPERATURE.start(), *TEMPERATURE.end()));
        let warmth = warmth.map_or([0.0; 2], |warmth| [warmth.gained, warmth.leaked]);
        let body: Body = match &mut self.saved {
            // One that was lost may be past the limits that a description is checked against.
            saved if self.is_departing => {
                heat = saved.as_ref().map(|saved| saved.heat).filter(|heat| heat.is_finite()).unwrap_or(0.0);
                body.placed(Pose::default(), Spatial::ZERO)
            }
            Some(saved) => {
                heat = saved.heat;
                forces.extend(saved.pushes.drain(..).map(|push| Force::of(push, frame, rate)));
                let command = |Arrival { target, frame: arrives, eases, .. }| {
                    let target = Pose::shifted(target, -self.entry.template.solid.centre());
                    let duration = Some(arrives.saturating_sub(frame) as f64 / rate);
                    let action =
                        Action { duration, eases, ..Action::move_to(Target::pose(target.position, target.rotation)) };
                    raw(Command::act(self.entry.name(), action).to_json())
                };
                target = saved.arrival.map(command).transpose()?;
                behaviours.append(&mut saved.behaviours);
                body.placed(saved.pose, saved.velocity)
            }
            None => body,
        };
        let Self { is_fresh, is_frozen, is_departing, .. } = *self;
        let (id, first_frame, body, hands) =
            (self.entry.id, self.entry.first_frame, raw(body.to_json())?, std::mem::take(&mut self.hands));
        Ok(BodyEntry {
            id,
            first_frame,
            body,
            data,
            heat,
            warmth,
            fading,
            is_fresh,
            is_frozen,
            is_departing,
            forces,
            target,
            hands,
            behaviours,
        })
    }

    fn whole(&self) -> Whole<'_> {
        let state = self.saved.as_ref().map_or(&[][..], |saved| &saved.whole);
        Whole { state, bounds: self.bounds, near: self.near.clone() }
    }
}
