//! Rays, shape casts and overlaps, on the present frame.

use axum::body::Body;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stiction::{DVec3, Filter, Frame, Hit};

use super::Answer;
use crate::Error;
use crate::caller::{Caller, reply};
use crate::json::RotationForm;
use crate::shape::ShapeForm;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FilterForm {
    groups: Option<Vec<u32>>,
    without: Vec<String>,
    sensors: bool,
    ignore_start: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with an origin and a direction")]
struct Ray {
    origin: DVec3,
    direction: DVec3,
    max_distance: Option<f64>,
    #[serde(default)]
    all: bool,
    #[serde(default)]
    filter: FilterForm,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a shape, a position and a direction")]
struct Cast {
    shape: ShapeForm,
    position: DVec3,
    rotation: Option<RotationForm>,
    direction: DVec3,
    max_distance: Option<f64>,
    #[serde(default)]
    filter: FilterForm,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a shape and a position")]
struct Overlap {
    shape: ShapeForm,
    position: DVec3,
    rotation: Option<RotationForm>,
    #[serde(default)]
    filter: FilterForm,
}

impl FilterForm {
    fn filter(self) -> Result<Filter, Error> {
        let filter = Filter::new().sensors(self.sensors).ignore_start(self.ignore_start);
        let filter = self.without.into_iter().fold(filter, Filter::without);
        let Some(groups) = self.groups else { return Ok(filter) };
        let bits = groups.iter().try_fold(0, |bits, group| Some(bits | 1_u32.checked_shl(*group)?));
        Ok(filter.groups(bits.ok_or_else(|| Error::invalid("filter.groups: each must be from 0 to 31"))?))
    }
}

fn hits<'a>(frame: &Frame, hits: impl IntoIterator<Item = Hit<'a>>) -> Answer {
    let row = |hit: Hit<'_>| -> Value {
        let (body, number) = (hit.body().name(), hit.body().number());
        json!({ "body": body, "number": number, "distance": hit.distance(), "point": hit.point(), "normal": hit.normal() })
    };
    reply(json!({ "frame": frame.number(), "hits": hits.into_iter().map(row).collect::<Vec<_>>() }))
}

async fn ask<Query: DeserializeOwned + Send + 'static>(
    caller: Caller,
    body: Body,
    run: fn(&Frame, Query) -> Answer,
) -> Answer {
    let world = caller.world().await?;
    let (query, frame) = (caller.read_json(body).await?, world.frame().await?);
    caller.server.encoding.run(move || run(&frame, query)).await
}

pub async fn ray(caller: Caller, body: Body) -> Answer {
    ask(caller, body, |frame, Ray { origin, direction, max_distance, all, filter }| {
        let (reach, filter) = (max_distance.unwrap_or(f64::INFINITY), filter.filter()?);
        match all {
            true => hits(frame, frame.cast_ray_all(origin, direction, reach, &filter)?),
            false => hits(frame, frame.cast_ray(origin, direction, reach, &filter)?),
        }
    })
    .await
}

pub async fn shape(caller: Caller, body: Body) -> Answer {
    ask(caller, body, |frame, Cast { shape, position, rotation, direction, max_distance, filter }| {
        let (rotation, reach) =
            (rotation.map(RotationForm::rotation).transpose()?, max_distance.unwrap_or(f64::INFINITY));
        let (shape, filter) = (shape.shape()?, filter.filter()?);
        hits(frame, frame.cast_shape(&shape, position, rotation.unwrap_or_default(), direction, reach, &filter)?)
    })
    .await
}

pub async fn overlap(caller: Caller, body: Body) -> Answer {
    ask(caller, body, |frame, Overlap { shape, position, rotation, filter }| {
        let rotation = rotation.map(RotationForm::rotation).transpose()?.unwrap_or_default();
        let bodies = frame.overlapping(&shape.shape()?, position, rotation, &filter.filter()?)?;
        reply(json!({ "frame": frame.number(), "bodies": bodies.iter().map(|body| body.name()).collect::<Vec<_>>() }))
    })
    .await
}
