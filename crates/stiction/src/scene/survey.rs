//! A first look at a large scene's text, to refuse one that is past a limit. Its tree would take some thirty times its size.
//!
//! It only follows brackets, which TOML and JSON write alike. What it cannot follow is left to the parsers.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::fields::list;
use super::tree::{Node, Value, is_keyword};
use crate::error::InputError;
use crate::limits::{MAX_BODIES, MAX_LINKS, MAX_LINKS_ON_A_BODY, MAX_TRIANGLES, MAX_VERTICES};

/// A smaller text costs little to read whole.
const LARGE: usize = 1 << 20;

/// The parsers refuse what nests half as deep.
const DEEPEST: usize = 64;

/// The most items in a list under each of these keys. Those of `heights` are counted in all its rows.
const LISTS: [(&str, usize); 6] = [
    ("bodies", MAX_BODIES),
    ("links", MAX_LINKS),
    ("vertices", MAX_VERTICES),
    ("triangles", MAX_TRIANGLES),
    ("hull", MAX_VERTICES),
    ("heights", MAX_TRIANGLES + 2),
];

/// An error, and its offset in the text.
pub(super) type Refusal = (InputError, usize);

/// A bracket that is open, the key before it, and the commas directly inside.
struct Open<'a> {
    key: &'a str,
    start: usize,
    commas: usize,
}

struct Survey<'a> {
    text: &'a str,
    is_json: bool,
    /// Where each body and each link is written.
    items: [Vec<Range<usize>>; 2],
}

pub(super) fn check(text: &str, is_json: bool) -> Result<(), Refusal> {
    let mut survey = Survey { text, is_json, items: Default::default() };
    if text.len() > LARGE { survey.scan().and_then(|()| survey.count_links()) } else { Ok(()) }
}

fn check_count(key: &str, count: usize, offset: usize) -> Result<(), Refusal> {
    match LISTS.iter().find(|(known, most)| count > *most && is_keyword(key, known)) {
        Some((key, most)) => Err((InputError::new(format!("has more than the limit of {most}")).in_field(key), offset)),
        None => Ok(()),
    }
}

/// The length of the string that `rest` starts with.
fn string(rest: &[u8]) -> usize {
    let quote = if rest.starts_with(&[rest[0]; 3]) { &rest[..3] } else { &rest[..1] };
    let mut end = quote.len();
    while end < rest.len() && !rest[end..].starts_with(quote) {
        end += if rest[end] == b'\\' && quote[0] == b'"' { 2 } else { 1 };
    }
    (end + quote.len()).min(rest.len())
}

impl Survey<'_> {
    fn note(&mut self, key: &str, item: Range<usize>) -> Result<(), Refusal> {
        let Some(kind) = LISTS[..2].iter().position(|(known, _)| is_keyword(key, known)) else { return Ok(()) };
        self.items[kind].push(item.clone());
        check_count(key, self.items[kind].len(), item.start)
    }

    fn scan(&mut self) -> Result<(), Refusal> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let (mut open, mut section) = (Vec::<Open<'_>>::new(), None::<(&str, usize)>);
        let (mut offset, mut word, mut key) = (0, "", "");
        while offset < bytes.len() && open.len() < DEEPEST {
            let rest = &bytes[offset..];
            let until = |ends: &[u8]| rest.iter().position(|byte| ends.contains(byte)).unwrap_or(rest.len());
            let mut length = 1;
            match rest[0] {
                b'#' => length = until(b"\n"),
                b'=' | b':' => key = word,
                b'\n' if open.is_empty() => key = "",
                b'[' if open.is_empty() && key.is_empty() => {
                    length = until(b"]");
                    let name = text[offset..][..length].trim_matches(['[', ' ', '\t', '"', '\'']);
                    // A dotted header is part of the item before it.
                    if !name.contains('.') {
                        section
                            .replace((name, offset))
                            .map_or(Ok(()), |(name, start)| self.note(name, start..offset))?;
                    }
                }
                b'[' | b'{' => open.push(Open { key: std::mem::take(&mut key), start: offset, commas: 0 }),
                b']' | b'}' => match (open.pop(), &mut open[..]) {
                    (Some(row), [.., rows]) if is_keyword(rows.key, "heights") => rows.commas += row.commas,
                    (Some(item), outer @ [.., _])
                        if outer.len() == 1 + usize::from(self.is_json) && section.is_none() =>
                    {
                        self.note(outer[outer.len() - 1].key, item.start..offset + 1)?;
                    }
                    _ => {}
                },
                b',' => {
                    if let Some(inner) = open.last_mut() {
                        (inner.commas, key) = (inner.commas + 1, "");
                        check_count(inner.key, inner.commas, inner.start)?;
                    }
                }
                b' ' | b'\t' | b'\n' | b'.' => {}
                first => {
                    length = if b"\"'".contains(&first) { string(rest) } else { until(b" \t\n.,:=#[]{}\"'") };
                    word = text.get(offset..offset + length).unwrap_or_default().trim_matches(['"', '\'']);
                }
            }
            offset += length;
        }
        section.map_or(Ok(()), |(name, start)| self.note(name, start..bytes.len()))
    }

    /// One body or link by itself.
    fn read(&self, item: &Range<usize>) -> Option<Node> {
        let text = &self.text[item.clone()];
        if self.is_json {
            return Node::from_json(text).ok();
        }
        let root =
            if text.starts_with('[') { Node::from_toml(text) } else { Node::from_toml(&format!("items = [{text}]")) };
        let Value::Table(entries) = root.ok()?.value else { return None };
        entries.first()?.1.child("0").cloned()
    }

    fn dynamic_bodies(&self) -> HashSet<String> {
        let is = |node: Option<&Node>, word: &str| matches!(node, Some(Node { value: Value::Text(text), .. }) if is_keyword(text, word));
        let is_ground =
            |shape: &Node| is(Some(shape), "plane") || shape.child("mesh").or(shape.child("height_field")).is_some();
        let is_dynamic = |body: &Node| match body.child("kind") {
            None => !body.child("shape").is_some_and(is_ground),
            kind => is(kind, "dynamic"),
        };
        let bodies = self.items[0].iter().filter_map(|item| self.read(item));
        bodies.filter(is_dynamic).filter_map(|body| body.name().map(str::to_owned)).collect()
    }

    fn count_links(&self) -> Result<(), Refusal> {
        let (mut counts, mut dynamic) = (HashMap::<String, usize>::new(), None);
        for (number, item) in (1..).zip(&self.items[1]) {
            let link = self.read(item);
            for end in link.iter().filter_map(|link| list(link.child("bodies")?).ok()).flatten() {
                let Value::Text(name) = &end.value else { continue };
                let count = *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
                if count > MAX_LINKS_ON_A_BODY && dynamic.get_or_insert_with(|| self.dynamic_bodies()).contains(name) {
                    return Err((super::link::too_many_on(name).in_item(format!("link {number}"), &[]), item.start));
                }
            }
        }
        Ok(())
    }
}
