//! A glTF file's JSON and its buffers, checked so far that the `gltf` crate can be trusted with them.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use gltf::accessor::{DataType, Dimensions};
use gltf::binary::Header;
use gltf::{Accessor, Document, Glb};
use serde_json::Value;

use crate::error::InputError;
use crate::limits::{MAX_FILE_BYTES, MAX_MODEL_NODES, MAX_MODEL_TRIANGLES};
use crate::scene::model::reading::{Reading, in_named};
use crate::scene::shape::formats;
use crate::text::decode_text;

/// A tree of JSON takes some thirty bytes for each value, and far more for each table.
const MOST_VALUES: usize = 5_000_000;
const MOST_TABLES: usize = 1_000_000;

/// With these, no triangle can be read.
const PACKINGS: [&str; 4] =
    ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_mesh_quantization"];

pub(super) struct Container<'a> {
    pub document: Document,
    /// For what the crate has no types for.
    pub json: Value,
    buffers: Vec<Cow<'a, [u8]>>,
}

pub(super) fn invalid(cause: impl std::fmt::Display) -> InputError {
    InputError::new(format!("is not valid glTF: {cause}"))
}

/// The items under a `key`, of which there may be none.
pub(super) fn items<'a>(table: &'a Value, key: &str) -> &'a [Value] {
    table[key].as_array().map_or(&[], Vec::as_slice)
}

/// A file of text is all JSON.
fn chunks(bytes: &[u8]) -> Result<Glb<'_>, InputError> {
    if !bytes.starts_with(b"glTF") {
        return Ok(Glb { header: Header { magic: *b"glTF", version: 2, length: 0 }, json: bytes.into(), bin: None });
    }
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk).map_or(0, |word| u32::from_le_bytes(*word) as usize);
    let whole = bytes.get(..length).filter(|whole| whole.len() >= 20);
    let whole = whole
        .ok_or_else(|| InputError::new(format!("is cut short: it has {} of {} bytes", bytes.len(), length.max(20))))?;
    Glb::from_slice(whole).map_err(invalid)
}

fn tree(bytes: &[u8]) -> Result<Value, InputError> {
    let count = |wanted: u8| bytes.iter().filter(|byte| **byte == wanted).count();
    if count(b',') > MOST_VALUES || count(b'{') + count(b'[') > MOST_TABLES {
        return Err(InputError::new(format!(
            "has more than the limit of {MOST_VALUES} values or {MOST_TABLES} tables and lists"
        )));
    }
    let text = decode_text("", bytes).map_err(|error| InputError::new(error.message()))?;
    let json: Value = serde_json::from_str(text.trim_end_matches('\0')).map_err(|error| match error.is_eof() {
        true => InputError::new(format!("is cut short: {error}")),
        false => invalid(error),
    })?;
    match json["asset"]["version"].as_str() {
        _ if items(&json, "nodes").len() > MAX_MODEL_NODES => {
            Err(InputError::new(format!("has more than the limit of {MAX_MODEL_NODES} nodes")))
        }
        Some(version) if version.starts_with("2.") => Ok(json),
        Some(version) => Err(InputError::new(format!(
            "is glTF {:?}, and only version 2 is read",
            version.chars().take(20).collect::<String>()
        ))),
        None => Err(invalid("it has no asset.version")),
    }
}

fn document(json: &Value, reading: &mut Reading<'_>) -> Result<Document, InputError> {
    let required = items(json, "extensionsRequired").iter().filter_map(Value::as_str);
    if let Some(packing) = required.into_iter().find(|name| PACKINGS.contains(name)) {
        return Err(InputError::new(format!("has its meshes packed with {packing}; export it without compression")));
    }
    // The crate refuses what it does not know, and these are read from the JSON or not at all.
    let mut known = json.clone();
    for key in ["extensionsRequired", "extensions", "textures", "images", "samplers"] {
        known.as_object_mut().map(|table| table.remove(key));
    }
    known["materials"] = items(json, "materials").iter().map(|_| serde_json::json!({})).collect();
    for (index, animation) in
        known.get_mut("animations").and_then(Value::as_array_mut).into_iter().flatten().enumerate()
    {
        let Some(channels) = animation.get_mut("channels").and_then(Value::as_array_mut) else { continue };
        if channels.extract_if(.., |channel| channel["target"]["node"].is_null()).count() > 0 {
            reading.warn(format_args!("animation {index}"), "its channels that move no node are not played");
        }
    }
    let root: gltf::json::Root = serde_json::from_value(known).map_err(invalid)?;
    // The crate's own check looks these up unchecked.
    let attributes =
        root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|primitive| primitive.attributes.values());
    if let Some(index) = attributes.into_iter().find(|index| index.value() >= root.accessors.len()) {
        return Err(invalid(format_args!("a mesh names accessor {index}, and there are {}", root.accessors.len())));
    }
    let targets = root.animations.iter().flat_map(|animation| &animation.channels).map(|channel| &channel.target);
    if targets.into_iter().any(|target| {
        target.node.value() >= root.nodes.len() || target.path == gltf::json::validation::Checked::Invalid
    }) {
        return Err(invalid("an animation moves a node or a property that there is not"));
    }
    Document::from_json(root).map_err(|error| match error {
        gltf::Error::Validation(faults) if !faults.is_empty() => {
            invalid(format_args!("{}: {}", faults[0].0, faults[0].1))
        }
        error => invalid(error),
    })
}

/// The bytes that a `uri` holds or names.
pub(super) fn fetch(uri: &str, reading: &mut Reading<'_>) -> Result<Vec<u8>, InputError> {
    if let Some(data) = uri.strip_prefix("data:") {
        let (_, text) =
            data.split_once(";base64,").ok_or_else(|| InputError::new("has a data URI that is not in base64"))?;
        return BASE64_STANDARD
            .decode(text)
            .map_err(|error| InputError::new(format!("has a data URI that is cut short or corrupt: {error}")));
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    let path = reading.folder_for(&name)?.join(name.strip_prefix("file://").unwrap_or(&name));
    let bytes = formats::bytes(&path).map_err(|error| in_named(&path, &error))?;
    reading.files.push(path);
    Ok(bytes)
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8], reading: &mut Reading<'_>) -> Result<Self, InputError> {
        let Glb { json: text, bin: mut binary, .. } = chunks(bytes)?;
        let json = tree(&text)?;
        let uris =
            ["buffers", "images"].into_iter().flat_map(|key| items(&json, key)).filter_map(|item| item["uri"].as_str());
        for uri in uris.filter(|uri| reading.folder.is_none() && !uri.starts_with("data:")) {
            reading.folder_for(uri)?;
        }
        let (document, mut buffers, mut total) = (document(&json, reading)?, Vec::new(), 0);
        for buffer in document.buffers() {
            let locate = |error: InputError| error.in_item(format!("buffer {}", buffer.index()), &[]);
            let bytes = match buffer.source() {
                gltf::buffer::Source::Uri(uri) => fetch(uri, reading).map_err(locate)?.into(),
                gltf::buffer::Source::Bin => binary.take().unwrap_or_default(),
            };
            total += bytes.len();
            if total > 2 * MAX_FILE_BYTES {
                return Err(InputError::new(format!(
                    "has more than the limit of {} MiB in its buffers",
                    MAX_FILE_BYTES >> 19
                )));
            }
            // One with no data at all stands in for a packed one.
            if !bytes.is_empty() && bytes.len() < buffer.length() {
                return Err(locate(InputError::new(format!(
                    "is cut short: it has {} of {} bytes",
                    bytes.len(),
                    buffer.length()
                ))));
            }
            buffers.push(bytes);
        }
        Ok(Self { document, json, buffers })
    }

    pub fn buffer(&self, buffer: &gltf::Buffer<'_>) -> Option<&[u8]> {
        self.buffers.get(buffer.index()).map(AsRef::as_ref)
    }

    pub fn view(&self, view: &gltf::buffer::View<'_>) -> Option<&[u8]> {
        self.buffer(&view.buffer())?.get(view.offset()..)?.get(..view.length())
    }

    /// Refuses an `accessor` that has none of these `shapes` and `types`, or that does not lie within its data.
    pub fn check(&self, accessor: &Accessor<'_>, shapes: &[Dimensions], types: &[DataType]) -> Result<(), InputError> {
        let holds = |view: gltf::buffer::View<'_>, offset: usize, count: usize, size: usize| {
            let stride = view.stride().unwrap_or(size);
            let end = (1..=3 * MAX_MODEL_TRIANGLES)
                .contains(&count)
                .then(|| offset.saturating_add(stride * (count - 1) + size));
            stride >= size && self.view(&view).zip(end).is_some_and(|(bytes, end)| end <= bytes.len())
        };
        let (count, size) = (accessor.count(), accessor.size());
        let has_base =
            accessor.view().map_or(accessor.sparse().is_some() && (1..=MAX_MODEL_TRIANGLES).contains(&count), |view| {
                holds(view, accessor.offset(), count, size)
            });
        let has_changes = accessor.sparse().is_none_or(|sparse| {
            let (indices, values) = (sparse.indices(), sparse.values());
            holds(indices.view(), indices.offset(), sparse.count(), indices.index_type().size())
                && holds(values.view(), values.offset(), sparse.count(), size)
        });
        match () {
            () if !shapes.contains(&accessor.dimensions()) || !types.contains(&accessor.data_type()) => {
                Err(invalid(format_args!("accessor {} has the wrong type for its use", accessor.index())))
            }
            () if has_base && has_changes => Ok(()),
            () => {
                Err(invalid(format_args!("accessor {} is empty, too long, or reaches past its data", accessor.index())))
            }
        }
    }
}
