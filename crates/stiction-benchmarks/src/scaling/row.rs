//! One measurement.

use std::io;

use serde::{Deserialize, Serialize};

use super::Figure;
use crate::markdown::{self, number};

#[derive(Serialize, Deserialize)]
pub struct Row {
    what: String,
    measured: String,
}

impl Row {
    /// `unit` follows a number directly, so it brings its own space.
    pub fn new(what: impl Into<String>, value: f64, unit: &str) -> Self {
        Self { what: what.into(), measured: format!("{}{unit}", number(value)) }
    }

    /// Adds the readings that the value came from.
    pub fn with(self, readings: String) -> Self {
        Self { measured: format!("{} ({readings})", self.measured), ..self }
    }

    pub fn print(self, figure: Figure) -> io::Result<()> {
        markdown::row([format!("`{figure}`"), self.what, self.measured])
    }
}
