//! Trajectories as CSV: a row for each body that can move, in each frame.

use std::io::{self, Write};

use stiction::{BodyKind, Frame};

use crate::Failure;
use crate::destination::Destination;

const HEADER: [&str; 16] =
    ["frame", "time", "body", "x", "y", "z", "qx", "qy", "qz", "qw", "vx", "vy", "vz", "wx", "wy", "wz"];

pub struct Trajectory(csv::Writer<Box<dyn Write>>);

impl Trajectory {
    /// With no destination, it goes to standard output.
    pub fn create(destination: Option<&Destination>) -> Result<Self, Failure> {
        let output: Box<dyn Write> = match destination {
            Some(destination) => Box::new(destination.create()?),
            None => Box::new(io::stdout()),
        };
        let mut writer = csv::Writer::from_writer(output);
        writer.write_record(HEADER).map_err(cause)?;
        Ok(Self(writer))
    }

    pub fn write(&mut self, frame: &Frame) -> io::Result<()> {
        for body in frame.bodies().filter(|body| body.kind() != BodyKind::Fixed) {
            let pose = (body.position().to_array(), body.rotation().to_array());
            let motion = (body.velocity().to_array(), body.angular_velocity().to_array());
            self.0.serialize((frame.number(), frame.time(), as_text(body.name()), pose, motion)).map_err(cause)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// An apostrophe keeps a spreadsheet from running a cell as a formula. One that splits lines at semicolons or tabs, and so
/// does not see the quotes, starts a cell after each of those too.
fn as_text(name: &str) -> String {
    let mut text = String::new();
    for cell in name.split_inclusive([';', '\t', '\r', '\n']) {
        let start = cell.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@']) || text.is_empty() && cell.starts_with(['\t', '\r']);
        text.extend([if is_formula { "'" } else { "" }, cell]);
    }
    text
}

/// Keeps the kind of an error, so that a closed pipe is seen as one.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
