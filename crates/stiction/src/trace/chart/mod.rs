//! Line charts as SVG, for [`super::Plot`] and for a host's own figures.

mod axis;

use std::fmt::{self, Display, Formatter};

pub use axis::Axis;

use super::label::plain;

const LEFT: f64 = 80.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 80.0;

/// Each panel's height, and the room under it for its ticks and the next one's heading.
const HEIGHT: f64 = 180.0;
const GAP: f64 = 60.0;

/// A run of no more points than this has a dot on each.
const FEW: usize = 16;

/// Okabe and Ito's palette, which colour-blind readers can tell apart: blue, green, red, orange, sky and pink.
pub const COLOURS: [&str; 6] = ["#0072b2", "#009e73", "#d55e00", "#e69f00", "#56b4e9", "#cc79a7"];

/// One line, and its entry in the key.
#[derive(Clone, Debug)]
pub struct Curve {
    name: String,
    remark: String,
    colour: &'static str,
    /// None for a bold line.
    dashes: Option<&'static str>,
    runs: Vec<Vec<[f64; 2]>>,
}

/// Some curves on two axes.
#[derive(Clone, Debug)]
pub struct Panel {
    /// What it shows, with the unit.
    pub heading: String,
    /// Its values, from the bottom up.
    pub up: Axis,
    /// The first is drawn on top.
    pub curves: Vec<Curve>,
}

/// Panels one under another. It is displayed as an SVG file, in which all text stays text.
#[derive(Clone, Debug)]
pub struct Chart {
    /// Its title.
    pub title: String,
    /// What the axis that all panels share is, with the unit.
    pub caption: String,
    /// That axis.
    pub across: Axis,
    /// From the top down.
    pub panels: Vec<Panel>,
}

impl Curve {
    /// A bold line through each of the `runs` of points.
    pub fn new(name: impl Into<String>, colour: &'static str, runs: impl IntoIterator<Item = Vec<[f64; 2]>>) -> Self {
        Self { name: name.into(), remark: String::new(), colour, dashes: None, runs: runs.into_iter().collect() }
    }

    /// Makes it thin, with SVG's pattern of `dashes`, such as `7 4` or `none`.
    #[must_use]
    pub fn thin(self, dashes: &'static str) -> Self {
        Self { dashes: Some(dashes), ..self }
    }

    /// Adds words after its name in the key.
    #[must_use]
    pub fn remark(self, remark: impl Into<String>) -> Self {
        Self { remark: remark.into(), ..self }
    }

    fn draw(&self, output: &mut Formatter<'_>, key: f64, place: impl Fn([f64; 2]) -> [f64; 2]) -> fmt::Result {
        let ((width, dashes), colour) = (self.dashes.map_or((2.5, "none"), |dashes| (1.3, dashes)), self.colour);
        let stroke = format!(r#"fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}""#);
        write!(output, r#"<path aria-label="{}" {stroke} stroke-linejoin="round" d=""#, escaped(&self.name))?;
        for (count, [x, y]) in self.runs.iter().flat_map(|run| run.iter().copied().map(&place).enumerate()) {
            write!(output, "{}{x:.2},{y:.2}", if count == 0 { "M" } else { " " })?;
        }
        writeln!(output, r#""/>"#)?;
        let dotted = self.runs.iter().filter(|run| run.len() <= if self.dashes.is_none() { FEW } else { 1 });
        for [x, y] in dotted.flatten().copied().map(&place) {
            writeln!(output, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{}" fill="{colour}"/>"#, 1.4 * width)?;
        }
        writeln!(output, r#"<path d="M{} {key}h24" {stroke}/>"#, RIGHT + 16.0)?;
        text(output, [RIGHT + 46.0, key + 4.0], "start", &format!("{}{}", self.name, self.remark))
    }
}

fn escaped(words: &str) -> String {
    plain(words).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn text(output: &mut Formatter<'_>, [x, y]: [f64; 2], anchor: &str, words: &str) -> fmt::Result {
    writeln!(output, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escaped(words))
}

impl Panel {
    fn draw(&self, output: &mut Formatter<'_>, across: &Axis, top: f64) -> fmt::Result {
        let (bottom, heading) = (top + HEIGHT, escaped(&self.heading));
        let (x, y) = (|share: f64| LEFT + (RIGHT - LEFT) * share, |share: f64| bottom - HEIGHT * share);
        writeln!(output, r#"<text x="{LEFT}" y="{}" font-size="14" font-weight="bold">{heading}</text>"#, top - 12.0)?;
        for (share, label) in across.ticks(10.0) {
            writeln!(output, r##"<path d="M{:.1} {top}V{bottom}" stroke="#e4e4e4"/>"##, x(share))?;
            text(output, [x(share), bottom + 17.0], "middle", &label)?;
        }
        for (share, label) in self.up.ticks(8.0) {
            writeln!(output, r##"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="#e4e4e4"/>"##, y(share))?;
            text(output, [LEFT - 8.0, y(share) + 4.0], "end", &label)?;
        }
        writeln!(output, r##"<path d="M{LEFT} {top}V{bottom}H{RIGHT}" fill="none" stroke="#888"/>"##)?;
        let place = |point: [f64; 2]| [x(across.share(point[0])), y(self.up.share(point[1]))];
        self.curves
            .iter()
            .enumerate()
            .rev()
            .try_for_each(|(row, curve)| curve.draw(output, top + 8.0 + 18.0 * row as f64, place))
    }
}

impl Display for Chart {
    fn fmt(&self, output: &mut Formatter<'_>) -> fmt::Result {
        let top = |row: usize| TOP + (HEIGHT + GAP) * row as f64;
        let (title, height) = (escaped(&self.title), top(self.panels.len()) - 10.0);
        writeln!(
            output,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="960" height="{height}" viewBox="0 0 960 {height}""#
        )?;
        writeln!(output, r##"font-family="Helvetica, Arial, DejaVu Sans, sans-serif" font-size="12" fill="#333">"##)?;
        writeln!(output, r#"<title>{title}</title><rect width="960" height="{height}" fill="white"/>"#)?;
        writeln!(output, r#"<text x="{LEFT}" y="34" font-size="18">{title}</text>"#)?;
        self.panels.iter().enumerate().try_for_each(|(row, panel)| panel.draw(output, &self.across, top(row)))?;
        text(output, [(LEFT + RIGHT) / 2.0, height - 12.0], "middle", &self.caption)?;
        writeln!(output, "</svg>")
    }
}
