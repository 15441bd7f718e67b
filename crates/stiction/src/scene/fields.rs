//! Reading single values and tables from a file's tree.

use glam::{DQuat, DVec3};

use super::check::{Rotation, fault};
use super::tree::{Node, Value, is_keyword};
use crate::error::{InputError, hint};

pub(super) type Read<Output> = Result<Output, InputError>;

/// How the error ends for a `"$name"` that was not filled in.
pub(super) const NO_PARAMETER: &str = "names none of the scene's parameters";

/// A table whose keys are all known, and each given once.
pub(super) struct Fields<'a>(pub &'a [(String, Node)]);

impl<'a> Fields<'a> {
    pub fn of(node: &'a Node, known: &[&str]) -> Read<Self> {
        let entries = entries(node)?;
        for (index, (key, _)) in entries.iter().enumerate() {
            if !known.iter().any(|keyword| is_keyword(key, keyword)) {
                return fault(key, format!("unknown key{}", choices(key, known.iter().copied())));
            }
            if entries[..index].iter().any(|(earlier, _)| is_keyword(earlier, key)) {
                return fault(key, "is given twice");
            }
        }
        Ok(Self(entries))
    }

    pub fn get<Output>(&self, key: &str, read: impl FnOnce(&'a Node) -> Read<Output>) -> Read<Option<Output>> {
        let node = self.0.iter().find(|(given, _)| is_keyword(given, key)).map(|(_, node)| node);
        node.map(read).transpose().map_err(|error| error.in_field(key))
    }

    pub fn need<Output>(&self, key: &str, read: impl FnOnce(&'a Node) -> Read<Output>) -> Read<Output> {
        self.get(key, read)?.map_or_else(|| fault(key, "is missing"), Ok)
    }
}

/// A near miss if there is one, and otherwise all that is allowed.
fn choices<'a>(given: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let near = hint(given, known.clone());
    if near.is_empty() { format!("; use one of {}", known.collect::<Vec<_>>().join(", ")) } else { near }
}

pub(super) fn mismatch<Output>(node: &Node, wanted: &str) -> Read<Output> {
    Err(InputError::new(format!("must be {wanted}, not {}", node.describe())))
}

pub(super) fn entries(node: &Node) -> Read<&[(String, Node)]> {
    if let Value::Table(entries) = &node.value { Ok(entries) } else { mismatch(node, "a table") }
}

pub(super) fn list(node: &Node) -> Read<&[Node]> {
    if let Value::List(items) = &node.value { Ok(items) } else { mismatch(node, "a list") }
}

pub(super) fn number(node: &Node) -> Read<f64> {
    match &node.value {
        Value::Number(number) => Ok(*number),
        Value::Large(whole) => Ok(*whole as f64),
        Value::Text(text) if text.starts_with('$') => Err(InputError::new(format!("{text:?} {NO_PARAMETER}"))),
        _ => mismatch(node, "a number"),
    }
}

/// One that is not negative. Errors say that it must be `what`.
pub(super) fn whole(node: &Node, what: &str) -> Read<u64> {
    match number(node)? {
        whole if whole == (whole as u64) as f64 => Ok(whole as u64),
        _ => mismatch(node, what),
    }
}

pub(super) fn flag(node: &Node) -> Read<bool> {
    if let Value::Flag(flag) = node.value { Ok(flag) } else { mismatch(node, "true or false") }
}

pub(super) fn text(node: &Node) -> Read<String> {
    if let Value::Text(text) = &node.value { Ok(text.clone()) } else { mismatch(node, "text in quotes") }
}

pub(super) fn vector(node: &Node) -> Read<DVec3> {
    match list(node) {
        Ok([x, y, z]) => Ok(DVec3::new(number(x)?, number(y)?, number(z)?)),
        _ => mismatch(node, "a list of 3 numbers"),
    }
}

pub(super) fn keyword<Output: Copy>(node: &Node, known: &[(&str, Output)]) -> Read<Output> {
    let given = text(node)?;
    let found = known.iter().find(|(keyword, _)| is_keyword(&given, keyword));
    let unknown =
        || InputError::new(format!("{given:?} is unknown{}", choices(&given, known.iter().map(|entry| entry.0))));
    found.map(|entry| entry.1).ok_or_else(unknown)
}

pub(super) fn rotation(node: &Node) -> Read<Rotation> {
    match (&node.value, list(node)) {
        (Value::Table(_), _) => {
            let fields = Fields::of(node, &["axis", "degrees"])?;
            Ok(Rotation::About { axis: fields.need("axis", vector)?, degrees: fields.need("degrees", number)? })
        }
        (_, Ok([x, y, z, w])) => {
            Ok(Rotation::Quaternion(DQuat::from_xyzw(number(x)?, number(y)?, number(z)?, number(w)?)))
        }
        _ => mismatch(node, "an axis with degrees, or a quaternion [x, y, z, w]"),
    }
}

/// A set of groups, as a list of their numbers.
pub(super) fn groups(node: &Node) -> Read<u32> {
    list(node)?.iter().try_fold(0, |bits, item| match number(item)? {
        group if (0.0..32.0).contains(&group) && group.fract() == 0.0 => Ok(bits | 1 << group as u32),
        _ => mismatch(item, "a whole number from 0 to 31"),
    })
}

/// Any value, as JSON.
pub(super) fn data(node: &Node) -> Read<serde_json::Value> {
    Ok(match &node.value {
        Value::Number(number) if !number.is_finite() => return mismatch(node, "finite"),
        Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e16 => (*number as i64).into(),
        Value::Number(number) => (*number).into(),
        Value::Large(whole) => serde_json::Number::from_i128(*whole).map_or((*whole as f64).into(), Into::into),
        Value::Text(text) | Value::File(text, _) => text.as_str().into(),
        Value::Flag(flag) => (*flag).into(),
        Value::List(items) => items.iter().map(data).collect::<Read<_>>()?,
        Value::Table(entries) => entries.iter().map(|(key, item)| Ok((key, data(item)?))).collect::<Read<_>>()?,
        Value::Other("null") => serde_json::Value::Null,
        Value::Other(_) => return mismatch(node, "a value that JSON has"),
    })
}

/// A list of two, which errors call `what`.
pub(super) fn two<Output>(node: &Node, read: impl Fn(&Node) -> Read<Output>, what: &str) -> Read<[Output; 2]> {
    match list(node) {
        Ok([first, second]) => Ok([read(first)?, read(second)?]),
        _ => mismatch(node, &format!("a list of 2 {what}")),
    }
}
