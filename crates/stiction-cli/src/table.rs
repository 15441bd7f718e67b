//! A run as one table of CSV: its bodies' trajectories, its contacts, its links or its events.

use std::io::{self, Write};

use clap::ValueEnum;
use stiction::{BodyKind, Frame};

use crate::Failure;
use crate::destination::Destination;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Rows {
    /// Each body that can move, in each frame
    #[default]
    Bodies,
    /// Each contact, in each frame
    Contacts,
    /// Each link, in each frame
    Links,
    /// Each event, whatever --every is
    Events,
}

impl Rows {
    fn header(self) -> &'static str {
        match self {
            Self::Bodies => "frame,time,body,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz",
            Self::Contacts => "frame,time,body,other,state,normal_load,friction,x,y,z,nx,ny,nz,slip",
            Self::Links => "frame,time,link,kind,body,other,fx,fy,fz,tx,ty,tz,extent,speed",
            Self::Events => "frame,time,kind,body,other,detail,impulse",
        }
    }
}

pub struct Table<'a> {
    writer: csv::Writer<Box<dyn Write>>,
    rows: Rows,
    /// Only rows that name one of these are written. With none, all are.
    bodies: &'a [String],
}

impl<'a> Table<'a> {
    /// With no destination, it goes to standard output.
    pub fn create(destination: Option<&Destination>, rows: Rows, bodies: &'a [String]) -> Result<Self, Failure> {
        let output: Box<dyn Write> = match destination {
            Some(destination) => Box::new(destination.create()?),
            None => Box::new(io::stdout()),
        };
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(output);
        writer.write_record(rows.header().split(',')).map_err(cause)?;
        Ok(Self { writer, rows, bodies })
    }

    fn write_row(&mut self, names: [&str; 2], row: impl serde::Serialize) -> io::Result<()> {
        let is_kept = self.bodies.is_empty() || self.bodies.iter().any(|body| names.contains(&body.as_str()));
        if is_kept { self.writer.serialize(row).map_err(cause) } else { Ok(()) }
    }

    /// For every frame that is read, since each has the events since the last.
    pub fn write_events(&mut self, frame: &Frame) -> io::Result<()> {
        let events = if self.rows == Rows::Events { frame.events() } else { &[] };
        events.iter().try_for_each(|event| {
            let (names, detail) = ([event.body(), event.other().unwrap_or_default()], event.detail().map(as_text));
            self.write_row(
                names,
                (event.frame(), event.time(), event.kind().as_str(), names.map(as_text), detail, event.impulse()),
            )
        })
    }

    pub fn write(&mut self, frame: &Frame) -> io::Result<()> {
        let when = (frame.number(), frame.time());
        match self.rows {
            Rows::Bodies => frame.bodies().try_for_each(|body| {
                if body.kind() == BodyKind::Fixed && self.bodies.is_empty() {
                    return Ok(());
                }
                let pose = (body.position().to_array(), body.rotation().to_array());
                let motion = (body.velocity().to_array(), body.angular_velocity().to_array());
                self.write_row([body.name(); 2], (when, as_text(body.name()), pose, motion))
            }),
            Rows::Contacts => frame.contacts().try_for_each(|contact| {
                let (names, loads) = (contact.bodies(), (contact.normal_load(), contact.friction()));
                let place = (contact.point().to_array(), contact.normal().to_array(), contact.slip());
                self.write_row(names, (when, names.map(as_text), contact.state().as_str(), loads, place))
            }),
            Rows::Links => frame.links().try_for_each(|link| {
                let names = [link.bodies().0, link.bodies().1.unwrap_or_default()];
                let loads = (link.force().to_array(), link.torque().to_array(), link.extent(), link.speed());
                self.write_row(names, (when, as_text(link.name()), link.kind().as_str(), names.map(as_text), loads))
            }),
            Rows::Events => Ok(()),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// An apostrophe keeps a spreadsheet from running a cell as a formula. One that splits lines at semicolons or tabs, and so
/// does not see the quotes, starts a cell after each of those too.
pub fn as_text(name: &str) -> String {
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
