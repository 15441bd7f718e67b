//! TOML and JSON as one tree, in which each value knows where in the text it stands.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::shape::files::Folder;

/// No scene nests half as deep, and deeper text must not exhaust the stack.
const DEEPEST: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub value: Value,
    /// Bytes from the start of the text. None for a value that was set afterwards.
    pub offset: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Number(f64),
    /// A whole number that an `f64` would round, such as a host's own id.
    Large(i128),
    Text(String),
    /// Text that may name a file in this folder.
    File(String, Arc<Folder>),
    Flag(bool),
    List(Vec<Node>),
    Table(Vec<(String, Node)>),
    /// JSON's null, or a TOML date.
    Other(&'static str),
}

/// A syntax error's message and offset.
pub(super) type Malformed = (String, Option<usize>);

/// Keywords match in any letter case, and with `-` or `_`.
pub(super) fn is_keyword(given: &str, keyword: &str) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    given.bytes().map(plain).eq(keyword.bytes().map(plain))
}

impl Node {
    pub fn from_toml(text: &str) -> Result<Self, Malformed> {
        let table =
            DeTable::parse(text).map_err(|error| (error.message().to_owned(), error.span().map(|span| span.start)))?;
        from_toml(&Spanned::new(0..0, DeValue::Table(table.into_inner())), 0)
    }

    pub fn from_json(text: &str) -> Result<Self, Malformed> {
        let masked = mask_non_finite(text);
        let whole: &RawValue = serde_json::from_str(&masked).map_err(|error| {
            let start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            (error.to_string(), Some(start))
        })?;
        from_json(whole, &masked, text, 0)
    }

    /// What it is, for an error.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Number(number) => format!("the number {number}"),
            Value::Large(whole) => format!("the number {whole}"),
            Value::Text(text) | Value::File(text, _) => {
                format!("the text {:?}", text.chars().take(40).collect::<String>())
            }
            Value::Flag(flag) => flag.to_string(),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".to_owned(),
            Value::Other(what) => (*what).to_owned(),
        }
    }

    /// The place among its children of the one that `step` names: a key, an index, an axis or a body's name.
    pub fn place_of(&self, step: &str) -> Option<usize> {
        match &self.value {
            Value::Table(entries) => {
                let exact = entries.iter().position(|(key, _)| key == step);
                exact.or_else(|| entries.iter().position(|(key, _)| is_keyword(key, step)))
            }
            Value::List(items) => {
                let index = step.parse().ok().or_else(|| ["x", "y", "z", "w"].iter().position(|axis| *axis == step));
                let named = || items.iter().position(|item| item.name() == Some(step));
                if step.parse::<usize>().is_ok() {
                    index.filter(|index| *index < items.len()).or_else(named)
                } else {
                    named().or(index.filter(|index| *index < items.len()))
                }
            }
            _ => None,
        }
    }

    pub fn child(&self, step: &str) -> Option<&Self> {
        match (&self.value, self.place_of(step)?) {
            (Value::Table(entries), place) => Some(&entries[place].1),
            (Value::List(items), place) => Some(&items[place]),
            _ => None,
        }
    }

    /// The text under its `name` key.
    pub fn name(&self) -> Option<&str> {
        let Value::Table(_) = self.value else { return None };
        match &self.child("name")?.value {
            Value::Text(name) => Some(name),
            _ => None,
        }
    }

    /// Calls `visit` on it and on all inside it.
    pub fn visit(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match &mut self.value {
            Value::List(items) => items.iter_mut().for_each(|item| item.visit(visit)),
            Value::Table(entries) => entries.iter_mut().for_each(|(_, item)| item.visit(visit)),
            _ => {}
        }
        visit(self);
    }
}

fn large(whole: i128) -> Option<Value> {
    (whole.unsigned_abs() > 1 << 53).then_some(Value::Large(whole))
}

fn too_deep(offset: usize) -> Malformed {
    (format!("values are nested more than {DEEPEST} deep"), Some(offset))
}

fn from_toml(spanned: &Spanned<DeValue<'_>>, depth: usize) -> Result<Node, Malformed> {
    let offset = spanned.span().start;
    let unreadable = || ("this number cannot be read".to_owned(), Some(offset));
    let value = match spanned.get_ref() {
        _ if depth > DEEPEST => return Err(too_deep(offset)),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Integer(digits) => {
            let whole = i128::from_str_radix(digits.as_str(), digits.radix()).map_err(|_| unreadable())?;
            large(whole).unwrap_or(Value::Number(whole as f64))
        }
        DeValue::Float(digits) => Value::Number(digits.as_str().parse().map_err(|_| unreadable())?),
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::Datetime(_) => Value::Other("a date"),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| from_toml(item, depth + 1)).collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => {
            let entries = table.iter().map(|(key, item)| Ok((key.get_ref().to_string(), from_toml(item, depth + 1)?)));
            let mut entries = entries.collect::<Result<Vec<_>, Malformed>>()?;
            entries.sort_by_key(|(_, item)| item.offset);
            Value::Table(entries)
        }
    };
    Ok(Node { value, offset: Some(offset) })
}

/// Puts as many digits in place of each bare `NaN` and `Infinity`.
///
/// They are not JSON, but Python writes them, and a syntax error could not name the body and field.
fn mask_non_finite(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    let (mut is_quoted, mut is_escaped) = (false, false);
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_quoted = !is_quoted,
            b'N' | b'I' if !is_quoted => {
                if let Some(word) = ["NaN", "Infinity"].into_iter().find(|word| text[offset..].starts_with(word)) {
                    masked.to_mut().replace_range(offset..offset + word.len(), &"1".repeat(word.len()));
                }
            }
            _ => {}
        }
    }
    masked
}

/// serde_json gives no positions, but a raw value is a slice of `masked`, and so has one. Numbers come from `text`.
fn from_json(raw: &RawValue, masked: &str, text: &str, depth: usize) -> Result<Node, Malformed> {
    let part = raw.get();
    let offset = part.as_ptr().addr() - masked.as_ptr().addr();
    let malformed = |error: serde_json::Error| (error.to_string(), Some(offset));
    let value = match part.as_bytes().first() {
        _ if depth > DEEPEST => return Err(too_deep(offset)),
        Some(b'{') => {
            let Entries(entries) = serde_json::from_str(part).map_err(malformed)?;
            let entries = entries.into_iter().map(|(key, item)| Ok((key, from_json(item, masked, text, depth + 1)?)));
            Value::Table(entries.collect::<Result<_, Malformed>>()?)
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(part).map_err(malformed)?;
            Value::List(
                items.into_iter().map(|item| from_json(item, masked, text, depth + 1)).collect::<Result<_, _>>()?,
            )
        }
        Some(b'"') => Value::Text(serde_json::from_str(part).map_err(malformed)?),
        Some(b't' | b'f') => Value::Flag(part == "true"),
        Some(b'n') => Value::Other("null"),
        _ => {
            let digits = &text[offset..offset + part.len()];
            let number = || digits.parse().map_or(Value::Other("a malformed number"), Value::Number);
            digits.parse().ok().and_then(large).unwrap_or_else(number)
        }
    };
    Ok(Node { value, offset: Some(offset) })
}

/// An object's entries in order. A map would hide a repeated key.
struct Entries<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Entries<'a> {
    fn deserialize<Source: Deserializer<'a>>(source: Source) -> Result<Self, Source::Error> {
        source.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<Access: MapAccess<'a>>(mut self, mut access: Access) -> Result<Self, Access::Error> {
        while let Some(entry) = access.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
