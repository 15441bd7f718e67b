//! The DIG as Graphviz `dot`, with the loads on its edges.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use smol_str::SmolStr;

use super::page::Stretch;
use crate::trace::accounts::{Accounts, Load, Pull};
use crate::trace::label::label;
use crate::trace::output::{Output, Writer};
use crate::trace::record::Record;
use crate::trace::selection::Bodies;
use crate::trace::text::Figure;
use crate::words::{Name, Source};
use crate::{ContactState, Frame, LinkKind};

#[derive(Default)]
struct World {
    accounts: Accounts,
    frame: u64,
    rate: f64,
    /// Pairs of neighbours at `frame`, each in the order of their names.
    neighbours: BTreeSet<[SmolStr; 2]>,
}

/// One graph for each world.
pub(super) struct Graphs {
    bodies: Bodies,
    worlds: BTreeMap<u64, World>,
}

/// Graphviz reads entities and backslashes even in a quoted label.
fn escaped(name: &str) -> String {
    label(name).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}

fn pair<'a>(first: &'a str, second: &'a str) -> [&'a str; 2] {
    [first.min(second), first.max(second)]
}

impl Graphs {
    pub fn new(bodies: Bodies) -> Self {
        Self { bodies, worlds: BTreeMap::new() }
    }

    pub fn read(&mut self, record: Record) {
        // A world's graph outlasts it, since the host may give its neighbours after it has ended.
        if record.what == Name::End {
            return;
        }
        let world = self.worlds.entry(record.world).or_default();
        if record.what == Name::Barrier {
            (world.frame, world.rate) = (record.frame, record.rate);
            world.neighbours.clear();
        }
        world.accounts.read(record);
    }

    pub fn add_neighbours(&mut self, frame: &Frame) {
        let is_its_own = |world: &&mut World| {
            let known = &world.accounts.standing;
            world.frame == frame.number() && frame.bodies().all(|body| known.contains_key(body.name()))
        };
        for world in self.worlds.values_mut().filter(is_its_own) {
            for body in frame.bodies().filter(|body| self.bodies.has(body.name())) {
                world.neighbours.extend(frame.neighbours(body).map(|other| pair(body.name(), other).map(SmolStr::new)));
            }
        }
    }

    pub fn end(&mut self, output: &mut Output) {
        let is_shared = self.worlds.len() > 1;
        if self.worlds.is_empty() {
            output.with(|writer| writeln!(writer, "digraph DIG {{}}"));
        }
        for (identity, world) in std::mem::take(&mut self.worlds) {
            let frame = Stretch {
                world: identity,
                is_shared,
                first: world.frame,
                last: world.frame,
                rate: world.rate,
                folded: 0,
            };
            output.with(|writer| world.draw(writer, &frame, &self.bodies));
        }
    }
}

impl World {
    /// Each touching pair, as its upper body knows it.
    fn loads(&self) -> BTreeMap<[&str; 2], (&str, &Load)> {
        let (known, mut loads) = (&self.accounts.standing, BTreeMap::new());
        let all = known.iter().flat_map(|(name, account)| account.loads.iter().map(move |load| (&**name, load)));
        for (name, load) in all.filter(|(_, load)| load.state.is_some() && known.contains_key(&load.other)) {
            loads.insert(pair(name, &load.other), (name, load));
        }
        loads
    }

    /// Each link and each magnet's pull once, by the pair and the link's name.
    fn pulls(&self) -> BTreeMap<([&str; 2], &str), &Pull> {
        let known = &self.accounts.standing;
        let all = known.iter().flat_map(|(name, account)| account.pulls.iter().map(move |pull| (name, pull)));
        let all = all.filter(|(_, pull)| known.contains_key(&pull.other));
        all.map(|(name, pull)| ((pair(name, &pull.other), &*pull.link), pull)).collect()
    }

    fn draw(&self, output: &mut Writer, frame: &Stretch, chosen: &Bodies) -> io::Result<()> {
        let (known, loads, pulls) = (&self.accounts.standing, self.loads(), self.pulls());
        let pulled: BTreeSet<[&str; 2]> = pulls.keys().map(|(pair, _)| *pair).collect();
        let near = self.neighbours.iter().map(|[first, second]| [&**first, &**second]);
        let near: Vec<_> = near.filter(|pair| !loads.contains_key(pair) && !pulled.contains(pair)).collect();
        let linked: BTreeSet<&str> = loads.keys().chain(&near).chain(&pulled).flatten().copied().collect();
        writeln!(output, "digraph DIG {{\n  label=\"{}\"; labelloc=t; fontname=Helvetica;", frame.heading())?;
        writeln!(output, "  node [shape=box, fontname=Helvetica]; edge [fontname=Helvetica, fontsize=10];")?;
        // Numbers identify the nodes, so a name is only ever a label.
        let mut nodes = BTreeMap::new();
        for (name, account) in known.iter().filter(|(name, _)| chosen.has(name) || linked.contains(name.as_str())) {
            let (node, label) = (nodes.len(), escaped(name));
            nodes.insert(name.as_str(), node);
            if account.mass > 0.0 {
                writeln!(output, "  b{node} [label=\"{label}\\n{} kg\"];", Figure(account.mass))?;
            } else {
                writeln!(output, "  b{node} [label=\"{label}\", style=filled, fillcolor=gray85];")?;
            }
        }
        for (upper, load) in loads.values() {
            let (upper, lower, state) = (nodes[upper], nodes[&*load.other], load.state);
            let mut label = format!(" {} N", Figure(load.normal));
            if load.friction > 1e-3 * load.normal {
                label += &format!("\\l friction {} N", Figure(load.friction));
            }
            if let Some(state) = state.filter(|state| *state != ContactState::Sticking) {
                label += &format!("\\l {}", state.as_str());
            }
            let colour = if state == Some(ContactState::Sliding) { ", color=\"#d55e00\"" } else { "" };
            writeln!(output, "  b{upper} -> b{lower} [label=\"{label}\\l\"{colour}];")?;
        }
        for ((pair, name), pull) in pulls {
            let [first, second] = pair.map(|name| nodes[name]);
            let load = if pull.source == Source::Link(LinkKind::Gear) {
                format!("{} N·m", Figure(pull.twist))
            } else {
                format!("{} N", Figure(pull.force))
            };
            let label = format!(" {} {}\\l {load}\\l", pull.source.as_str(), escaped(name));
            writeln!(output, "  b{first} -> b{second} [dir=none, color=\"#0072b2\", label=\"{label}\"];")?;
        }
        for pair in near {
            if let [Some(first), Some(second)] = pair.map(|name| nodes.get(name)) {
                writeln!(output, "  b{first} -> b{second} [dir=none, style=dashed, color=gray80, constraint=false];")?;
            }
        }
        writeln!(output, "}}")
    }
}
