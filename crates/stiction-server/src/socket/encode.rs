//! A frame's messages, as JSON or in the binary layout that `docs/server.md` gives.

use axum::extract::ws::Message;
use serde::Serialize;
use stiction::{BodyState, ContactState};

use super::difference::{Difference, Sight, age};
use super::view::Format;
use crate::Error;
use crate::json::{ContactRow, Description, EventRow, Motion, Object};
use crate::link::{LinkDescription, PullRow};

const LAYOUT: u16 = 1;

#[derive(Serialize)]
struct Details<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    frame: u64,
    appeared: Vec<Description<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unlinked: &'a [&'a str],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    linked: Vec<LinkDescription>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pulls: Option<&'a [PullRow<'a>]>,
    events: Vec<EventRow<'a>>,
    events_missed: u64,
}

#[derive(Serialize)]
struct JsonFrame<'a> {
    #[serde(flatten)]
    details: Details<'a>,
    time: f64,
    full: bool,
    missed_frames: u64,
    gone: Vec<&'a str>,
    bodies: Object<'a, Motion>,
    contacts: Vec<ContactRow<'a>>,
    parted: Vec<[&'a str; 2]>,
}

pub(super) fn text(value: &impl Serialize) -> Result<Message, Error> {
    Ok(Message::text(serde_json::to_string(value).map_err(Error::internal)?))
}

/// No message, if there is nothing to tell.
pub(super) fn encode(before: Option<&Sight>, now: &Sight, missed_frames: u64) -> Result<Vec<Message>, Error> {
    let before = before.filter(|before| before.agrees_with(now));
    let (difference, Sight { frame, view, .. }) = (Difference::between(before, now), now);
    let details = Details {
        kind: if view.format == Format::Json { "frame" } else { "details" },
        frame: frame.number(),
        appeared: difference.appeared.iter().map(|body| Description::of(body)).collect(),
        unlinked: &difference.unlinked,
        linked: difference.linked.iter().map(LinkDescription::of).collect(),
        pulls: difference.pulls.as_deref(),
        events: frame.events().iter().filter(|event| view.tells_of(event)).map(EventRow::of).collect(),
        events_missed: if view.events { frame.events_missed() } else { 0 },
    };
    let has_links = !details.linked.is_empty() || !details.unlinked.is_empty() || details.pulls.is_some();
    let has_details =
        has_links || !details.appeared.is_empty() || !details.events.is_empty() || details.events_missed > 0;
    let shows_time = before.is_none_or(|before| view.bodies && age(&before.frame) != age(frame));
    if !has_details && !shows_time && difference.is_empty() {
        return Ok(Vec::new());
    }
    if view.format == Format::Binary {
        let poses = Message::binary(binary(&difference, now, before.is_none(), missed_frames));
        return Ok(if has_details { vec![text(&details)?, poses] } else { vec![poses] });
    }
    Ok(vec![text(&JsonFrame {
        details,
        time: frame.time(),
        full: before.is_none(),
        missed_frames,
        gone: difference.gone.iter().map(|body| body.name()).collect(),
        bodies: Object(difference.changed.iter().map(|body| (body.name(), Motion::of(body))).collect()),
        contacts: difference.contacts.iter().map(|(_, row)| *row).collect(),
        parted: difference.parted.iter().map(|(_, row)| row.bodies).collect(),
    })?])
}

/// After the head every field has four bytes, so that typed arrays can read them in place.
fn binary(difference: &Difference<'_>, now: &Sight, is_full: bool, missed_frames: u64) -> Vec<u8> {
    let Difference { changed, gone, contacts, parted, .. } = difference;
    let mut bytes =
        Vec::with_capacity(40 + 40 * changed.len() + 4 * gone.len() + 20 * contacts.len() + 8 * parted.len());
    let has_temperatures = changed.iter().any(|body| body.temperature().is_some());
    bytes.extend([LAYOUT, u16::from(is_full) | u16::from(has_temperatures) << 1].map(u16::to_le_bytes).as_flattened());
    bytes.extend(u32::try_from(missed_frames).unwrap_or(u32::MAX).to_le_bytes());
    bytes.extend(now.frame.number().to_le_bytes());
    bytes.extend(now.frame.time().to_le_bytes());
    let mut put = |words: &[u32]| words.iter().for_each(|word| bytes.extend(word.to_le_bytes()));
    let single = |value: f64| (value as f32).to_bits();
    put(&[changed.len(), gone.len(), contacts.len(), parted.len()].map(|count| count as u32));
    for body in changed {
        put(&[body.number(), u32::from(body.is_resting()) | u32::from(body.is_frozen()) << 1]);
        put(&body.position().to_array().map(single));
        put(&body.rotation().to_array().map(single));
        put(&[single(body.friction_heat())]);
    }
    gone.iter().for_each(|body| put(&[body.number()]));
    for ([upper, lower], row) in contacts {
        let state = match row.state {
            ContactState::Sliding => 1,
            ContactState::Rolling => 2,
            ContactState::Tipping => 3,
            _ => 0,
        };
        put(&[*upper, *lower, state, single(row.normal_load), single(row.friction)]);
    }
    parted.iter().for_each(|(numbers, _)| put(numbers));
    if has_temperatures {
        // A body has none until its first frame.
        changed.iter().copied().map(BodyState::temperature).for_each(|known| put(&[single(known.unwrap_or(f64::NAN))]));
    }
    bytes
}
