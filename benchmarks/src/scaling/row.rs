//! A measurement beside its target.

use std::io;

use serde::{Deserialize, Serialize};

use super::Figure;
use crate::markdown::{self, number, verdict};

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    Above(f64),
    AtMost(f64),
    Under(f64),
    Zero,
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    what: String,
    measured: String,
    target: String,
    is_met: bool,
}

impl Row {
    /// `unit` follows a number directly, so it brings its own space.
    pub fn new(what: impl Into<String>, value: f64, unit: &str, target: Target) -> Self {
        let (is_met, target) = match target {
            Target::AtLeast(limit) => (value >= limit, format!("at least {limit}{unit}")),
            Target::Above(limit) => (value > limit, format!("above {limit}{unit}")),
            Target::AtMost(limit) => (value <= limit, format!("at most {limit}{unit}")),
            Target::Under(limit) => (value < limit, format!("under {limit}{unit}")),
            Target::Zero => (value == 0.0, "0".to_owned()),
        };
        Self { what: what.into(), measured: format!("{}{unit}", number(value)), target, is_met }
    }

    /// Adds the readings that the value came from.
    pub fn with(self, readings: String) -> Self {
        Self { measured: format!("{} ({readings})", self.measured), ..self }
    }

    pub fn print(self, figure: Figure) -> io::Result<()> {
        markdown::row([format!("`{figure}`"), self.what, self.measured, self.target, verdict(self.is_met).to_owned()])
    }
}
