//! An answer as a page of text.

use std::fmt::{self, Display, Formatter};

use glam::DVec3;

use super::{Force, Grip, Method, Why, summary};
use crate::FrictionLaw;
use crate::trace::text::{Figure, Plain};

/// A figure under this share of the largest force is shown as zero.
const UNSEEN: f64 = 1e-7;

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
        if !self.causes.is_empty() {
            writeln!(formatter, "\nCauses, latest first")?;
        }
        for cause in &self.causes {
            write!(formatter, "  {:.3} s   {}", cause.time, cause.text)?;
            if let (Some(stamp), Some(round)) = (&cause.stamp, cause.round) {
                write!(formatter, " (round {round}, {})", Plain(stamp))?;
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

impl Why {
    fn largest(&self) -> f64 {
        self.forces.iter().map(|force| force.force.length()).fold(0.0, f64::max)
    }

    fn figure(&self, value: f64) -> String {
        Figure(if value.abs() > UNSEEN * self.largest() { value } else { 0.0 }).to_string()
    }

    fn write_ledger(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        if self.forces.is_empty() {
            return Ok(());
        }
        let row = |name: &str, force: DVec3| {
            let figures = [force.x, force.y, force.z, force.length()].map(|value| self.figure(value));
            [name.strip_prefix("the ").unwrap_or(name).to_owned()].into_iter().chain(figures).collect::<Vec<_>>()
        };
        let line = |force: &Force| {
            let mut row = row(&summary::name(force), force.force);
            row.extend(force.twist.map(|twist| self.figure(twist)));
            row
        };
        let mut rows: Vec<Vec<String>> = self.forces.iter().map(line).collect();
        rows.push(row("sum", self.forces.iter().map(|force| force.force).sum()));
        if let Some(mass) = self.mass {
            rows.push(row(&format!("mass × acceleration, at {} kg", Figure(mass)), self.acceleration * mass));
            rows.push(row("residual", self.residual));
        }
        let header = ["Forces (N)", "x", "y", "z", "size", "twist (N·m)"];
        let twists = self.forces.iter().filter_map(|force| force.twist).any(|twist| twist > UNSEEN * self.largest());
        table(formatter, &header[..header.len() - usize::from(!twists)], &rows)?;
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
