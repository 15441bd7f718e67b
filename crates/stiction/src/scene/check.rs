//! Tests of single values.

use std::ops::RangeInclusive;

use glam::{DQuat, DVec3};

use crate::error::InputError;
use crate::limits::MAX_KEPT_FRAMES;

pub(crate) fn fault<Value>(field: &str, message: impl Into<String>) -> Result<Value, InputError> {
    Err(InputError::new(message).in_field(field))
}

/// A number as a person would write it.
fn short(value: f64) -> String {
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) { value.to_string() } else { format!("{value:e}") }
}

pub(crate) fn within(field: &str, value: f64, range: &RangeInclusive<f64>) -> Result<f64, InputError> {
    match value {
        _ if range.contains(&value) => Ok(value),
        _ if !value.is_finite() => fault(field, format!("must be a finite number, not {value}")),
        _ if value <= 0.0 && *range.start() > 0.0 => fault(field, format!("must be above zero, not {}", short(value))),
        _ => fault(
            field,
            format!("must be from {} to {}, not {}", short(*range.start()), short(*range.end()), short(value)),
        ),
    }
}

pub(crate) fn vector(field: &str, value: DVec3, largest: f64) -> Result<(), InputError> {
    value.to_array().into_iter().try_for_each(|element| within(field, element, &(-largest..=largest)).map(drop))
}

pub(crate) fn kept_frames(frames: u64) -> Result<(), InputError> {
    within("keep_frames", frames as f64, &(0.0..=MAX_KEPT_FRAMES as f64)).map(drop)
}

/// A turn as it was given, so that a zero axis can be named as such.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rotation {
    About { axis: DVec3, degrees: f64 },
    Quaternion(DQuat),
}

impl Rotation {
    pub fn resolve(self) -> Result<DQuat, InputError> {
        match self {
            Self::About { axis, degrees } => {
                vector("rotation.axis", axis, 1e100)?;
                within("rotation.degrees", degrees, &(-1e9..=1e9))?;
                if axis.length() < 1e-100 {
                    return fault("rotation.axis", "must not be zero");
                }
                Ok(DQuat::from_axis_angle(axis.normalize(), degrees.to_radians()))
            }
            Self::Quaternion(turn) if turn.length().is_finite() && turn.length() > 1e-100 => Ok(turn.normalize()),
            Self::Quaternion(_) => fault("rotation", "a quaternion must be finite and not zero"),
        }
    }
}
