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
use crate::scene::Model;
use crate::scene::check::fault;
use crate::scene::fields::{Fields, Read, number, text};
use crate::scene::tree::{Node, Value, is_keyword};

const NO_FOLDER: &str = "only a scene that is read from a file can name another";

#[derive(Debug, Default)]
pub(in crate::scene) struct Folder {
    /// None if the only file is the one that is `given`.
    path: Option<PathBuf>,
    /// The name and the contents of a model that is the whole scene.
    given: Option<(String, Arc<[u8]>)>,
    /// By key, name and scale, so that a file that many bodies name is read once.
    known: Mutex<HashMap<(&'static str, String, u64), Shape>>,
    models: Mutex<HashMap<String, Model>>,
    /// Advice about those that were read.
    hints: Mutex<BTreeSet<String>>,
}

/// Metres. STL files and single objects are mostly drawn in millimetres, and are seldom larger than the first of these. Ground is
/// seldom larger than the second.
const LIKELY_SIZES: [f64; 2] = [10.0, 2000.0];

impl Folder {
    /// One that has a model and nothing else.
    pub fn holding(name: String, bytes: Vec<u8>) -> Self {
        Self { given: Some((name, bytes.into())), ..Self::default() }
    }

    /// One at `path`, with the model that an `earlier` one was given.
    pub fn at(path: PathBuf, earlier: Option<&Self>) -> Self {
        Self { path: Some(path), given: earlier.and_then(|earlier| earlier.given.clone()), ..Self::default() }
    }

    pub fn files(&self) -> BTreeSet<PathBuf> {
        let Some(path) = &self.path else { return BTreeSet::new() };
        let mut files: BTreeSet<PathBuf> = self.known.lock().keys().map(|(_, name, _)| path.join(name)).collect();
        for (name, model) in &*self.models.lock() {
            files.extend(model.files().iter().cloned().chain([path.join(name)]));
        }
        files
    }

    pub fn model(&self, name: &str) -> Read<Model> {
        if let Some(model) = self.models.lock().get(name) {
            return Ok(model.clone());
        }
        let model = match (self.given.as_ref().filter(|given| given.0 == name), &self.path) {
            (Some((_, bytes)), path) => Model::parse(name, bytes, path.as_deref())?,
            (None, Some(path)) => {
                Model::of_file(&path.join(name)).map_err(|error| about(&path.join(name), name, &error))?
            }
            (None, None) => return fault("file", NO_FOLDER),
        };
        self.models.lock().insert(name.to_owned(), model.clone());
        Ok(model)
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

/// An `error` in the file at `path`, which a scene calls `name`.
fn about(path: &Path, name: &str, error: &InputError) -> InputError {
    let hint = if path.exists() { "" } else { path_hint(name) };
    let joint = if error.item().or(error.field()).is_some() { ":" } else { "" };
    InputError::new(format!("{:?}{joint} {error}{hint}", path.display().to_string())).in_field("file")
}

/// Lets the shapes and the models that are now under `root` name files from `folder`.
pub(in crate::scene) fn grant(root: &mut Node, folder: Folder) -> Arc<Folder> {
    let folder = Arc::new(folder);
    let allow = |table: &mut Node| {
        let Value::Table(fields) = &mut table.value else { return };
        for (_, file) in fields.iter_mut().filter(|(key, _)| is_keyword(key, "file")) {
            if let Value::Text(name) | Value::File(name, _) = &mut file.value {
                file.value = Value::File(std::mem::take(name), folder.clone());
            }
        }
    };
    root.visit(&mut |node| {
        let Value::Table(entries) = &mut node.value else { return };
        for (key, node) in entries {
            match &mut node.value {
                Value::List(models) if is_keyword(key, "models") => models.iter_mut().for_each(allow),
                _ if is_keyword(key, "mesh") || is_keyword(key, "hull") => allow(node),
                _ => {}
            }
        }
    });
    folder
}

/// The name under `file`, and where it is looked for.
pub(in crate::scene) fn named<'a>(fields: &Fields<'a>, advice: &str) -> Read<(&'a str, &'a Folder)> {
    match &fields.need("file", Ok)?.value {
        Value::File(name, folder) => Ok((name, folder)),
        _ => fields.need("file", text).and_then(|_| fault("file", format!("{NO_FOLDER}; {advice}"))),
    }
}

/// The shape that `load` makes of the table `{ file, scale }` under `key`.
pub(super) fn read(node: &Node, key: &'static str, load: impl FnOnce(&Path, f64) -> Read<Shape>) -> Read<Shape> {
    let fields = Fields::of(node, &["file", "scale"])?;
    let scale = fields.get("scale", number)?.unwrap_or(1.0);
    let (name, folder) = named(&fields, "give the vertices in place")?;
    let (mut known, entry) = (folder.known.lock(), (key, name.to_owned(), scale.to_bits()));
    if let Some(shape) = known.get(&entry) {
        return Ok(shape.clone());
    }
    let path = folder.path.as_ref().map_or_else(|| fault("file", NO_FOLDER), |path| Ok(path.join(name)))?;
    let shape = load(&path, scale).map_err(|error| match error.field() {
        Some("scale") => error,
        _ if error.item().is_some() => about(&path, name, &error),
        _ => about(&path, name, &InputError::new(error.message())),
    })?;
    folder.hints.lock().extend(size_hint(name, &shape).filter(|_| node.child("scale").is_none()));
    known.insert(entry, shape.clone());
    Ok(shape)
}
