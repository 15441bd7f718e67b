//! A scene as text, which can be varied before it is read.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::model::Format;
use super::shape::files::{self, Folder};
use super::tree::{Node, Value};
use super::{Scene, built_in, fields, read, survey};
use crate::error::{Error, InputError, hint};
use crate::limits::MAX_FILE_BYTES;
use crate::text::decode_text;

/// The text of a scene, in TOML or JSON. A glTF or URDF [model](crate::Model) stands for a scene that places it and has nothing else.
///
/// ```
/// # fn main() -> Result<(), stiction::Error> {
/// let mut file = stiction::SceneFile::built_in("2-slope")?;
/// file.set("angle", "35")?;
/// file.set("world.rate", "120")?;
/// assert_eq!(file.scene()?.frame_rate(), 120.0);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct SceneFile {
    name: String,
    text: String,
    root: Node,
    folder: Option<Arc<Folder>>,
    /// Its text was made for a model.
    is_model: bool,
}

impl SceneFile {
    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark. It may name other files, relative to itself.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let unreadable =
            |error: std::io::Error| InputError::new(format!("cannot be read: {error}")).in_file(&name, None);
        let (file, mut bytes) = (std::fs::File::open(&path).map_err(unreadable)?, Vec::new());
        check_size(&name, file.metadata().map_err(unreadable)?.len())?;
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(Self::from_bytes(name, bytes)?.in_folder(path.as_ref().parent().unwrap_or(Path::new(""))))
    }

    /// Lets it name the files of shapes and models, relative to `folder`. A name may lead anywhere, so the text must be trusted.
    /// One that is [set](Self::set) afterwards is refused.
    #[must_use]
    pub fn in_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(files::grant(&mut self.root, Folder::at(folder.into(), self.folder.as_deref())));
        self
    }

    /// The files of shapes and models that [`Self::scene`] has read.
    pub fn models(&self) -> Vec<PathBuf> {
        self.folder.iter().flat_map(|folder| folder.files()).collect()
    }

    /// What seems to be a slip in those, such as a size that suggests millimetres.
    pub fn hints(&self) -> Vec<String> {
        self.folder.iter().flat_map(|folder| folder.hints()).collect()
    }

    /// Takes the contents of such a file. Errors call it `name`.
    pub fn from_bytes(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self, Error> {
        let name = name.into();
        check_size(&name, bytes.len() as u64)?;
        if Format::of(&name, &bytes).is_some() {
            let own = Path::new(&name).file_name().map_or(name.clone(), |own| own.to_string_lossy().into_owned());
            let mut file = Self::parse(name, serde_json::json!({ "models": [{ "file": own }] }).to_string())?;
            file.folder = Some(files::grant(&mut file.root, Folder::holding(own, bytes)));
            return Ok(Self { is_model: true, ..file });
        }
        let text = decode_text(&name, &bytes)?.into_owned();
        drop(bytes);
        Self::parse(name, text)
    }

    /// Takes text that is JSON if it starts with `{`, and TOML if not. Errors call it `name`.
    pub fn parse(name: impl Into<String>, text: impl Into<String>) -> Result<Self, Error> {
        let (name, mut text) = (name.into(), text.into());
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        // A carriage return alone ends a line in old Mac files, and can stand nowhere else.
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        if text.trim().is_empty() {
            return Err(InputError::new("is empty").in_file(&name, None).into());
        }
        let is_json = text.trim_start().starts_with('{') || name.to_lowercase().ends_with(".json");
        survey::check(&text, is_json)
            .map_err(|(error, offset)| error.in_file(&name, Some(line_at(text.as_bytes(), offset))))?;
        match if is_json { Node::from_json(&text) } else { Node::from_toml(&text) } {
            Ok(root) if root.child("asset").is_some_and(|asset| asset.child("version").is_some()) => {
                Err(InputError::new("is glTF, which is read as a .glb, or from a file whose name ends in .gltf")
                    .in_file(&name, None)
                    .into())
            }
            Ok(root) => Ok(Self { name, text, root, folder: None, is_model: false }),
            Err((message, offset)) => {
                let note = offset.and_then(|offset| likely_slip(&text, offset, is_json)).unwrap_or_default();
                let message = format!("not valid {}: {message}{note}", if is_json { "JSON" } else { "TOML" });
                Err(InputError::new(message)
                    .in_file(&name, offset.map(|offset| line_at(text.as_bytes(), offset)))
                    .into())
            }
        }
    }

    /// One of the scenes that come with the engine.
    pub fn built_in(name: &str) -> Result<Self, Error> {
        match built_in::SCENES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            Some((name, text)) => Self::parse(*name, *text),
            None => Err(InputError::new(format!(
                "there is no built-in scene named {name:?}{}",
                hint(name, Self::built_in_names())
            ))
            .into()),
        }
    }

    /// The names that [`Self::built_in`] takes.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        built_in::SCENES.iter().map(|(name, _)| *name)
    }

    /// The text as it was given, without what [`Self::set`] has changed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Changes one value. `value` is written as in TOML, and a bare word is text.
    ///
    /// `key` is one of the scene's `parameters`, or a path such as `bodies.crate.mass` or `actions.0.force.x`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let parsed = Node::from_toml(&format!("value = {value}")).ok().and_then(|table| table.child("value").cloned());
        let mut new = parsed.unwrap_or(Node { value: Value::Text(value.to_owned()), offset: None });
        new.visit(&mut |node| node.offset = None);
        let parameters = self.root.child("parameters");
        let first = key.split('.').next().unwrap_or(key);
        let is_parameter = parameters.is_some_and(|parameters| parameters.child(first).is_some());
        let outcome = if is_parameter || key.contains('.') || self.root.child(key).is_some() {
            let steps: Vec<&str> = is_parameter.then_some("parameters").into_iter().chain(key.split('.')).collect();
            put(&mut self.root, &steps, new)
        } else {
            let known = parameters.map(names).unwrap_or_default();
            let listed = if known.is_empty() { String::new() } else { format!("one of {}, or ", known.join(", ")) };
            let near = Some(hint(key, known)).filter(|near| !near.is_empty());
            let advice = near.unwrap_or_else(|| format!("; give {listed}a path such as bodies.NAME.mass"));
            Err(format!("the scene has no such parameter{advice}"))
        };
        outcome.map_err(|message| {
            InputError::new(format!("cannot set {key:?}: {message}")).in_file(&self.name, None).into()
        })
    }

    /// Reads and checks the scene.
    pub fn scene(&self) -> Result<Scene, Error> {
        self.scene_with_progress(|_| {})
    }

    /// Likewise, and tells `progress` of each mesh that is about to be [split](crate::Mesh::split), which can take a second or two.
    pub fn scene_with_progress(&self, progress: impl Fn(&str)) -> Result<Scene, Error> {
        let filled = self.root.child("parameters").map(|parameters| fill(self.root.clone(), parameters));
        let root = filled.as_ref().unwrap_or(&self.root);
        let scene = read::scene(root, &progress).and_then(|scene| scene.validate().map(|()| scene));
        scene.map_err(|error| {
            if self.is_model {
                return error.in_file(&self.name, None).into();
            }
            let nearest = error.path().scan(root, |node, step| node.child(step).inspect(|child| *node = child)).last();
            let line = nearest.and_then(|node| node.offset).map(|offset| line_at(self.text.as_bytes(), offset));
            self.with_parameter_hint(error).in_file(&self.name, line).into()
        })
    }

    /// The reader sees only a `"$name"` that was left over, and not the names that it might have meant.
    fn with_parameter_hint(&self, error: InputError) -> InputError {
        let given = error.message().strip_suffix(fields::NO_PARAMETER).map(|given| given.trim_matches(['"', ' ']));
        let (Some(given), Some(item), Some(field)) = (given, error.item(), error.field()) else { return error };
        let known = self.root.child("parameters").map(names).unwrap_or_default();
        let known: Vec<String> = known.iter().map(|name| format!("${name}")).collect();
        let message = format!("{}{}", error.message(), hint(given, known.iter().map(String::as_str)));
        InputError::new(message).in_field(field).in_item(item, &[])
    }
}

fn check_size(name: &str, bytes: u64) -> Result<(), InputError> {
    let refusal = || InputError::new(format!("is over the limit of {} MiB", MAX_FILE_BYTES >> 20)).in_file(name, None);
    if bytes <= MAX_FILE_BYTES as u64 { Ok(()) } else { Err(refusal()) }
}

/// Names a common slip on the line of a syntax error, where the parser's own words would not.
fn likely_slip(text: &str, offset: usize, is_json: bool) -> Option<&'static str> {
    let line = text.lines().nth(line_at(text.as_bytes(), offset) - 1)?;
    let start = line.trim_start();
    let follows_comma = text.get(..offset)?.trim_end().ends_with(',');
    Some(match start {
        _ if start.starts_with("```") => "; remove the Markdown fence",
        _ if start.starts_with('<') => "; this is XML, and a robot is read from a file whose name ends in .urdf",
        _ if is_json && start.starts_with(['#', '/']) => "; JSON has no comments",
        _ if is_json && follows_comma && start.starts_with(['}', ']']) => "; remove the comma before this bracket",
        _ if line.contains('\u{a0}') => "; the line has a no-break space",
        _ if line.contains(['“', '”', '‘', '’']) => "; the line has curly quotes",
        _ if line.contains('\\') => "; a backslash in double quotes starts an escape, so write a Windows path with /",
        _ => return None,
    })
}

fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// Puts each parameter's number in place of `"$name"`.
fn fill(mut root: Node, parameters: &Node) -> Node {
    let Value::Table(entries) = &parameters.value else { return root };
    // Numbers only, so that a small file cannot unfold into a huge one.
    let numbers: HashMap<&str, &Node> = entries
        .iter()
        .filter(|(_, node)| matches!(node.value, Value::Number(_) | Value::Large(_)))
        .map(|(name, node)| (name.as_str(), node))
        .collect();
    root.visit(&mut |node| {
        if let Value::Text(text) = &node.value
            && let Some(number) = text.strip_prefix('$').and_then(|name| numbers.get(name))
        {
            *node = Node::clone(number);
        }
    });
    root
}

fn names(node: &Node) -> Vec<&str> {
    match &node.value {
        Value::Table(entries) => entries.iter().map(|(key, _)| key.as_str()).collect(),
        Value::List(items) => items.iter().filter_map(Node::name).collect(),
        _ => Vec::new(),
    }
}

/// Sets the value at the end of `steps`. Only the last key may be new, so that a mistyped name is an error.
fn put(node: &mut Node, steps: &[&str], new: Node) -> Result<(), String> {
    let Some(first) = steps.first() else {
        *node = new;
        return Ok(());
    };
    // A name may hold dots of its own.
    let found = (1..=steps.len().min(8))
        .rev()
        .find_map(|taken| Some((node.place_of(&steps[..taken].join("."))?, &steps[taken..])));
    let missing = format!("there is no {first:?}{}", hint(first, names(node)));
    match (&mut node.value, found) {
        (Value::Table(entries), Some((place, rest))) => put(&mut entries[place].1, rest, new),
        (Value::List(items), Some((place, rest))) => put(&mut items[place], rest, new),
        (Value::Table(entries), None) if steps.len() == 1 || steps.len() == 2 && *first == "world" => {
            let mut added = Node { value: Value::Table(Vec::new()), offset: None };
            put(&mut added, &steps[1..], new)?;
            entries.push(((*first).to_owned(), added));
            Ok(())
        }
        _ => Err(missing),
    }
}
