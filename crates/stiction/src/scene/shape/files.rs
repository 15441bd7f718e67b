//! Which text may name a file of vertices, and where that file is looked for.
//!
//! Text from a server's clients goes through the same reader as a scene on disk. So a name is read only if the caller has
//! [granted](grant) it a folder.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;
use parking_lot::Mutex;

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
    /// Advice about those that were read.
    hints: Mutex<BTreeSet<String>>,
}

/// Metres. STL files and single objects are mostly drawn in millimetres, and are seldom larger than the first of these. Ground is
/// seldom larger than the second.
const LIKELY_SIZES: [f64; 2] = [10.0, 2000.0];

impl Folder {
    pub fn files(&self) -> BTreeSet<PathBuf> {
        self.known.lock().keys().map(|(_, name, _)| self.path.join(name)).collect()
    }

    pub fn hints(&self) -> Vec<String> {
        self.hints.lock().iter().cloned().collect()
    }
}

/// For a `shape` that was read with no scale.
fn size_hint(name: &str, shape: &Shape) -> Option<String> {
    let (points, likely) = match shape {
        Shape::Hull(hull) => (hull.vertices(), LIKELY_SIZES[0]),
        Shape::Mesh(mesh) => (mesh.vertices(), LIKELY_SIZES[usize::from(!name.to_lowercase().ends_with(".stl"))]),
        _ => return None,
    };
    let [low, high] = [DVec3::min, DVec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap_or_default());
    let size = (high - low).max_element();
    let advice = "If it is drawn in millimetres, give it scale = 0.001, and if not, scale = 1";
    (size > likely).then(|| format!("{name:?} is {size:.0} m across. {advice}"))
}

/// For a file that could not be read.
fn path_hint(name: &str) -> &'static str {
    match name {
        _ if name.contains(char::is_control) => {
            "; a backslash in double quotes starts an escape, so write the path with /"
        }
        _ if name.contains('\\') && !cfg!(windows) => {
            "; this is a Windows path, so write it with /, from the scene's folder"
        }
        _ => "",
    }
}

/// Lets the shapes that are now under `root` name files from `path`.
pub(in crate::scene) fn grant(root: &mut Node, path: PathBuf) -> Arc<Folder> {
    let folder = Arc::new(Folder { path, known: Mutex::default(), hints: Mutex::default() });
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
    folder
}

/// The shape that `load` makes of the table `{ file, scale }` under `key`.
pub(super) fn read(node: &Node, key: &'static str, load: impl FnOnce(&Path, f64) -> Read<Shape>) -> Read<Shape> {
    let fields = Fields::of(node, &["file", "scale"])?;
    let scale = fields.get("scale", number)?.unwrap_or(1.0);
    let Value::File(name, folder) = &fields.need("file", Ok)?.value else {
        fields.need("file", text)?;
        return fault("file", "only a scene that is read from a file can name another; give the vertices in place");
    };
    let (mut known, entry) = (folder.known.lock(), (key, name.clone(), scale.to_bits()));
    if let Some(shape) = known.get(&entry) {
        return Ok(shape.clone());
    }
    let path = folder.path.join(name);
    let shape = load(&path, scale).map_err(|error| match error.field() {
        Some("scale") => error,
        _ => {
            let hint = if path.exists() { "" } else { path_hint(name) };
            InputError::new(format!("{:?} {}{hint}", path.display().to_string(), error.message())).in_field("file")
        }
    })?;
    folder.hints.lock().extend(size_hint(name, &shape).filter(|_| node.child("scale").is_none()));
    known.insert(entry, shape.clone());
    Ok(shape)
}
