//! Which text may name a file of vertices, and where that file is looked for.
//!
//! Text from a server's clients goes through the same reader as a scene on disk. So a name is read only if the caller has
//! [granted](grant) it a folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::Shape;
use crate::error::InputError;
use crate::scene::check::fault;
use crate::scene::fields::{Fields, Read, number, text};
use crate::scene::tree::{Node, Value, is_keyword};

#[derive(Debug)]
pub(in crate::scene) struct Folder {
    path: PathBuf,
    /// By key, name and scale, so that a file that many bodies name is read once.
    known: Mutex<HashMap<(&'static str, String, u64), Shape>>,
}

/// Lets the shapes that are now under `root` name files from `path`.
pub(in crate::scene) fn grant(root: &mut Node, path: PathBuf) {
    let folder = Arc::new(Folder { path, known: Mutex::default() });
    root.visit(&mut |node| {
        let Value::Table(entries) = &mut node.value else { return };
        for (_, shape) in entries.iter_mut().filter(|(key, _)| is_keyword(key, "mesh") || is_keyword(key, "hull")) {
            let Value::Table(fields) = &mut shape.value else { continue };
            for (_, file) in fields.iter_mut().filter(|(key, _)| is_keyword(key, "file")) {
                if let Value::Text(name) | Value::File(name, _) = &mut file.value {
                    file.value = Value::File(std::mem::take(name), folder.clone());
                }
            }
        }
    });
}

/// The shape that `load` makes of the table `{ file, scale }` under `key`.
pub(super) fn read(node: &Node, key: &'static str, load: impl FnOnce(&Path, f64) -> Read<Shape>) -> Read<Shape> {
    let fields = Fields::of(node, &["file", "scale"])?;
    let scale = fields.get("scale", number)?.unwrap_or(1.0);
    let Value::File(name, folder) = &fields.need("file", Ok)?.value else {
        fields.need("file", text)?;
        return fault("file", "only a scene that is read from a file can name another; give the vertices in place");
    };
    let (mut known, entry) =
        (folder.known.lock().unwrap_or_else(PoisonError::into_inner), (key, name.clone(), scale.to_bits()));
    if let Some(shape) = known.get(&entry) {
        return Ok(shape.clone());
    }
    let path = folder.path.join(name);
    let shape = load(&path, scale).map_err(|error| match error.field() {
        Some("scale") => error,
        _ => InputError::new(format!("{:?} {}", path.display().to_string(), error.message())).in_field("file"),
    })?;
    known.insert(entry, shape.clone());
    Ok(shape)
}
