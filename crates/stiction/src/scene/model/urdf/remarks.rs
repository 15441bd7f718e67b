//! What a URDF file has beyond what `urdf-rs` reads: the friction that Bullet's and Gazebo's tags give, and what is not honoured.

use std::collections::HashMap;

use roxmltree::{Document, Node};

use super::invalid;
use crate::error::InputError;
use crate::scene::Material;
use crate::scene::model::reading::Reading;

/// The parsers recurse, and no robot nests a tenth as deep.
const DEEPEST: usize = 100;

/// The parsers take some hundred times a file's size.
const MOST_BYTES: usize = 8 << 20;

/// Those that bear on no motion.
const INERT: [&str; 6] = ["transmission", "ros2_control", "calibration", "material", "sensor", "visual"];

fn depth(text: &str) -> usize {
    let step = |depth: &mut usize, tag: &str| {
        let is_open =
            !tag.starts_with(['/', '!', '?']) && !tag.split('>').next().is_some_and(|inside| inside.ends_with('/'));
        *depth = (*depth + usize::from(is_open)).saturating_sub(usize::from(tag.starts_with('/')));
        Some(*depth)
    };
    text.split('<').skip(1).scan(0, step).max().unwrap_or(0)
}

fn elements<'a, 'text>(node: Node<'a, 'text>) -> impl Iterator<Item = Node<'a, 'text>> {
    node.children().filter(|child| child.is_element() && !INERT.contains(&child.tag_name().name()))
}

/// What is not read within the children of a link or a joint.
fn unread_within<'a>(node: Node<'a, '_>) -> Vec<&'a str> {
    let unread = |child: Node<'a, '_>| {
        let known: &[&str] = match child.tag_name().name() {
            "inertial" => &["origin", "mass", "inertia"],
            "collision" => &["origin", "geometry", "name"],
            "dynamics" => &["damping", "friction"],
            "limit" => &["lower", "upper", "effort", "velocity"],
            _ => return Vec::new(),
        };
        let names =
            elements(child).map(|inner| inner.tag_name().name()).chain(child.attributes().map(|one| one.name()));
        names.filter(|name| !known.contains(name)).collect()
    };
    elements(node).flat_map(unread).collect()
}

/// Takes in what the children of a `contact` or a `gazebo` element say, and returns the names of the rest.
fn read_contact<'a>(node: Node<'a, '_>, material: &mut Material) -> Vec<&'a str> {
    let mut rest = Vec::new();
    for child in elements(node) {
        let value = child.attribute("value").or(child.text()).and_then(|text| text.trim().parse::<f64>().ok());
        match (child.tag_name().name(), value) {
            ("lateral_friction" | "mu1" | "mu", Some(value)) => *material = material.friction(value, value),
            ("mu2", Some(value)) if material.static_friction == Some(value) => {}
            ("restitution", Some(value)) => *material = material.restitution(value),
            (name, _) => rest.push(name),
        }
    }
    rest
}

/// The material of each link that gives one, and the text of the robot alone.
pub(super) fn read(text: &str, reading: &mut Reading<'_>) -> Result<(HashMap<String, Material>, String), InputError> {
    if text.len() > MOST_BYTES || depth(text) > DEEPEST {
        return Err(InputError::new(format!(
            "is over the limit of {} MiB, or nests more than {DEEPEST} deep",
            MOST_BYTES >> 20
        )));
    }
    let xacro = || InputError::new("has xacro macros; run xacro on it first");
    let document = Document::parse(text).map_err(|error| match error {
        roxmltree::Error::UnknownNamespace(prefix, _) if prefix == "xacro" => xacro(),
        roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => InputError::new("is cut short"),
        error => invalid(error),
    })?;
    let (robot, mut materials) = (document.root_element(), HashMap::<String, Material>::new());
    if robot.tag_name().name() != "robot" {
        return Err(invalid("its root element is not <robot>"));
    }
    let is_macro = |node: Node<'_, '_>| {
        node.tag_name().namespace().is_some_and(|space| space.contains("xacro"))
            || node.attributes().any(|one| one.value().contains("${"))
    };
    if elements(robot)
        .any(|node| is_macro(node) || node.tag_name().name() != "gazebo" && node.descendants().any(is_macro))
    {
        return Err(xacro());
    }
    for node in elements(robot) {
        let (kind, name) = (node.tag_name().name(), node.attribute("name").or(node.attribute("reference")));
        let mut material = name.and_then(|name| materials.get(name)).copied().unwrap_or_default();
        let tags = || elements(node).map(|child| child.tag_name().name());
        let mut rest: Vec<&str> = match kind {
            "link" => {
                let contacts = elements(node)
                    .filter(|child| child.has_tag_name("contact"))
                    .flat_map(|child| read_contact(child, &mut material));
                tags().filter(|tag| !["inertial", "collision", "contact"].contains(tag)).chain(contacts).collect()
            }
            "joint" => tags()
                .filter(|tag| !["origin", "parent", "child", "axis", "limit", "dynamics", "mimic"].contains(tag))
                .collect(),
            "gazebo" => read_contact(node, &mut material),
            _ => vec![kind],
        };
        rest.extend(unread_within(node));
        rest.dedup();
        materials.extend(name.filter(|_| material != Material::new()).map(|name| (name.to_owned(), material)));
        if !rest.is_empty() {
            let item = name.map_or_else(|| "the robot".to_owned(), |name| format!("{kind} {name:?}"));
            reading.warn(
                item,
                format_args!("<{}> {} no effect", rest.join(">, <"), if rest.len() > 1 { "have" } else { "has" }),
            );
        }
    }
    Ok((materials, text[robot.range()].to_owned()))
}
