//! An answer as a page of text.

use std::fmt::{self, Display, Formatter};

use glam::DVec3;

use super::{Cause, CauseKind, Force, Grip, Method, Why, summary};
use crate::FrictionLaw;
use crate::trace::text::{Figure, Plain};

/// A figure under this share of the largest force is shown as zero.
const UNSEEN: f64 = 1e-7;

/// Moments are shown once one is this share of the largest force times half the body's size.
const SLIGHT: f64 = 1e-4;

/// The steps at each end of a chain that are always shown. Between them, runs of messages and contacts are only counted.
const ENDS: usize = 4;

impl Display for Why {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let [start, end] = self.time;
        writeln!(formatter, "{} in frame {}, from {start:.3} s to {end:.3} s", Plain(&self.body), self.frame)?;
        writeln!(formatter, "{}", self.summary)?;
        if let Some(temperature) = self.temperature {
            writeln!(formatter, "Its temperature is {temperature:.2} °C.")?;
        }
        self.write_ledger(formatter)?;
        self.write_contacts(formatter)?;
        write_causes(formatter, "Causes, latest first", &self.causes)?;
        self.other_causes.iter().try_for_each(|causes| write_causes(formatter, "Also", causes))
    }
}

fn write_causes(formatter: &mut Formatter<'_>, heading: &str, causes: &[Cause]) -> fmt::Result {
    if !causes.is_empty() {
        writeln!(formatter, "\n{heading}")?;
    }
    let is_told = |place: usize| {
        let is_minor = matches!(causes[place].kind, CauseKind::Message | CauseKind::Contact | CauseKind::Pull);
        !is_minor || place < ENDS || place + ENDS >= causes.len()
    };
    let mut places = 0..causes.len();
    while let Some(place) = places.next() {
        let (cause, untold) = (&causes[place], (place..causes.len()).take_while(|place| !is_told(*place)).count());
        if untold > 2 {
            writeln!(formatter, "  {:.3} s   {untold} steps pass it on", cause.time)?;
            places.nth(untold - 2);
            continue;
        }
        write!(formatter, "  {:.3} s   {}", cause.time, cause.text)?;
        if let (Some(stamp), Some(round)) = (&cause.stamp, cause.round) {
            write!(formatter, " (round {round}, {})", Plain(stamp))?;
        }
        writeln!(formatter)?;
    }
    Ok(())
}

impl Why {
    fn largest(&self) -> f64 {
        self.forces.iter().map(|force| force.force.length().max(force.moment.length() / self.size)).fold(0.0, f64::max)
    }

    fn figure(&self, value: f64) -> String {
        self.figure_at(value, 1.0)
    }

    /// For the moment of a force at this `arm`.
    fn figure_at(&self, value: f64, arm: f64) -> String {
        Figure(if value.abs() > UNSEEN * self.largest() * arm { value } else { 0.0 }).to_string()
    }

    fn write_ledger(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if self.forces.is_empty() {
            return Ok(());
        }
        let row = |name: &str, vector: DVec3, arm: f64| {
            let figures = [vector.x, vector.y, vector.z, vector.length()].map(|value| self.figure_at(value, arm));
            [name.strip_prefix("the ").unwrap_or(name).to_owned()].into_iter().chain(figures).collect::<Vec<_>>()
        };
        let rows = |part: fn(&Force) -> DVec3, arm: f64, is_shown: &dyn Fn(&&Force) -> bool| {
            let lines = self.forces.iter().filter(is_shown).map(|force| row(&summary::name(force), part(force), arm));
            lines.chain([row("sum", self.forces.iter().map(part).sum(), arm)]).collect::<Vec<_>>()
        };
        let is_seen = |size: f64| size > UNSEEN * self.largest();
        let mut forces = rows(|force| force.force, 1.0, &|force| is_seen(force.force.length()) || force.link.is_some());
        if let Some(mass) = self.mass {
            forces.push(row(&format!("mass × acceleration, at {} kg", Figure(mass)), self.acceleration * mass, 1.0));
            forces.push(row("residual", self.residual, 1.0));
        }
        table(formatter, &["Forces (N)", "x", "y", "z", "size"], &forces)?;
        let turns = |force: &&Force| force.moment.length() > SLIGHT * self.largest() * self.size;
        if self.forces.iter().any(|force| turns(&force)) {
            let mut moments =
                rows(|force| force.moment, self.size, &|force| is_seen(force.moment.length() / self.size));
            moments.push(row("change of angular momentum", self.turning, self.size));
            moments.push(row("residual", self.moment_residual, self.size));
            table(formatter, &["Moments about its centre (N·m)", "x", "y", "z", "size"], &moments)?;
        }
        let reason = match self.method {
            Method::Relaxed => "It was relaxed in this frame, so its loads are approximate",
            Method::Wedged => "It rests as relaxation left it, so its loads balance only roughly",
            Method::Held => "It holds still in a pile, whose loads balance only to rounding",
            Method::Exact | Method::Anchored | Method::Removed => return Ok(()),
        };
        writeln!(
            formatter,
            "{reason}: the residual is {:.2}% of the largest force.",
            100.0 * self.residual.length() / self.largest()
        )
    }

    fn write_contacts(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let twists = self.contacts.iter().any(|grip| grip.twist > 1e-4 * grip.normal_load);
        let header = ["Contacts (N)", "state", "normal load", "friction", "limit", "used", "twist (N·m)"];
        let row = |grip: &Grip| {
            let used =
                if grip.limit > 0.0 { format!("{:.0}%", 100.0 * grip.friction / grip.limit) } else { "-".to_owned() };
            let [load, friction, limit, twist] =
                [grip.normal_load, grip.friction, grip.limit, grip.twist].map(|value| self.figure(value));
            vec![Plain(&grip.other).to_string(), grip.state.as_str().to_owned(), load, friction, limit, used, twist]
        };
        table(
            formatter,
            &header[..header.len() - usize::from(!twists)],
            &self.contacts.iter().map(row).collect::<Vec<_>>(),
        )?;
        let pressure = |grip: &Grip| {
            // To a hundredth of a millimetre, since they are places.
            let metres = |value: f64| format!("{:.5}", (value * 1e5).round() / 1e5 + 0.0);
            let place = grip.centre_of_pressure?.to_array().map(metres);
            let margin = grip.tipping_margin.map_or("-".to_owned(), metres);
            Some([Plain(&grip.other).to_string()].into_iter().chain(place).chain([margin]).collect())
        };
        let rows: Vec<Vec<String>> = self.contacts.iter().filter_map(pressure).collect();
        table(formatter, &["Centres of pressure (m)", "x", "y", "z", "margin against tipping"], &rows)?;
        self.contacts.iter().try_for_each(|grip| write_remarks(formatter, grip))
    }
}

/// How a contact differs from a rigid one with Coulomb's cone.
fn write_remarks(formatter: &mut Formatter<'_>, grip: &Grip) -> fmt::Result {
    let other = Plain(&grip.other);
    if let Some(stiffness) = grip.stiffness {
        let (depth, stiffness) = (Figure(grip.normal_load / stiffness), Figure(stiffness));
        writeln!(
            formatter,
            "The contact with {other} is soft: at {stiffness} N/m, this load sinks it {depth} m at rest."
        )?;
    }
    match grip.law {
        FrictionLaw::Cone => {}
        FrictionLaw::Pyramid(facets) => writeln!(
            formatter,
            "Friction with {other} lies within a pyramid of {facets} facets, so its limit depends on its direction."
        )?,
        FrictionLaw::ConstantLimit => {
            writeln!(formatter, "Friction with {other} has a constant limit, whatever the load.")?
        }
    }
    let faded =
        |fading: f64| writeln!(formatter, "Heat has taken {:.1}% of the friction with {other}.", 100.0 * fading);
    grip.fading.map_or(Ok(()), faded)
}

/// Words in the first column and figures in the others, with as many columns as `header` has.
fn table(formatter: &mut Formatter<'_>, header: &[&str], rows: &[Vec<String>]) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let width = |column: usize| {
        let cells = rows
            .iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count() + if column == 0 { 2 } else { 0 });
        cells.fold(header[column].chars().count(), usize::max).min(80)
    };
    let widths: Vec<usize> = (0..header.len()).map(width).collect();
    let mut write_row = |indent: &str, cells: &mut dyn Iterator<Item = &str>| {
        for (column, (cell, &width)) in cells.zip(&widths).enumerate() {
            match column {
                0 => write!(formatter, "\n{indent}{cell:<0$}", width - indent.len())?,
                _ => write!(formatter, "   {cell:>width$}")?,
            }
        }
        Ok(())
    };
    write_row("", &mut header.iter().copied())?;
    rows.iter().try_for_each(|row| write_row("  ", &mut row.iter().map(String::as_str)))?;
    writeln!(formatter)
}
