//! Seeded ranges in an action that repeats: `{ between = [low, high] }` and `{ one_of = [...] }`.

use super::fields::{Read, list, mismatch, number, two};
use super::tree::{Node, Value, is_keyword};
use crate::crowd::Random;

/// Gives a share from 0 to 1 for each range.
pub(super) enum Dice {
    Fair(Random),
    Loaded(f64),
}

impl Dice {
    /// For the draw that has `count` before it. It needs no state, so a world can go on from any.
    pub fn seeded(seed: u64, count: u64) -> Self {
        Self::Fair(Random::new(seed.rotate_left(32) ^ count))
    }

    fn roll(&mut self) -> f64 {
        match self {
            Self::Fair(random) => random.between(0.0, 1.0),
            Self::Loaded(share) => *share,
        }
    }
}

/// What stands under `key`, in a table that has nothing else.
fn range<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let Value::Table(entries) = &node.value else { return None };
    let [(given, inner)] = &entries[..] else { return None };
    is_keyword(given, key).then_some(inner)
}

pub(super) fn has_ranges(table: &mut Node) -> bool {
    let mut has_any = false;
    table.visit(&mut |node| has_any |= range(node, "between").or(range(node, "one_of")).is_some());
    has_any
}

/// With a value in place of each range.
pub(super) fn fill(table: &Node, mut dice: Dice) -> Read<Node> {
    filled(table, &mut dice)
}

fn filled(node: &Node, dice: &mut Dice) -> Read<Node> {
    if let Some(choices) = range(node, "one_of") {
        return match list(choices) {
            Ok(all @ [_, ..]) => filled(&all[((dice.roll() * all.len() as f64) as usize).min(all.len() - 1)], dice),
            _ => mismatch(choices, "a list of one or more").map_err(|error| error.in_field("one_of")),
        };
    }
    let value = match (range(node, "between"), &node.value) {
        (Some(ends), _) => {
            let [low, high] = two(ends, number, "numbers").map_err(|error| error.in_field("between"))?;
            Value::Number(low + (high - low) * dice.roll())
        }
        (_, Value::List(items)) => Value::List(items.iter().map(|item| filled(item, dice)).collect::<Read<_>>()?),
        (_, Value::Table(entries)) => {
            let entry = |(key, item): &(String, Node)| {
                Ok((key.clone(), filled(item, dice).map_err(|error| error.in_field(key))?))
            };
            Value::Table(entries.iter().map(entry).collect::<Read<_>>()?)
        }
        (_, value) => value.clone(),
    };
    Ok(Node { value, offset: None })
}
