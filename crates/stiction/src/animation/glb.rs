//! A binary glTF file as it is being written. What several nodes share is written once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use glam::Vec3;
use serde_json::{Value, json};

use super::channel::Channel;
use crate::error::Error;
use crate::scene::look::{Figure, Paint, Place, Pool, Skin, visit_tables};

/// glTF's numbers for two types of component, and for two uses of a view.
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTICES: u32 = 34962;
const INDICES: u32 = 34963;

#[derive(Default)]
pub(super) struct Glb {
    lists: BTreeMap<&'static str, Vec<Value>>,
    binary: Vec<u8>,
    skins: Pool<Skin>,
    /// One for each of the skins.
    primitives: Vec<Value>,
    /// By the places of their skins.
    meshes: HashMap<Vec<usize>, usize>,
    paints: Pool<Paint>,
    channels: Vec<Value>,
    samplers: Vec<Value>,
}

impl Glb {
    pub fn len(&self) -> usize {
        self.binary.len()
    }

    /// Returns its index.
    pub fn push(&mut self, list: &'static str, item: Value) -> usize {
        let list = self.lists.entry(list).or_default();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: impl IntoIterator<Item = u8>, target: Option<u32>) -> usize {
        let start = self.binary.len();
        self.binary.extend(bytes);
        let mut view = json!({ "buffer": 0, "byteOffset": start, "byteLength": self.binary.len() - start });
        target.into_iter().for_each(|target| view["target"] = target.into());
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    /// `bounds` are the least and the greatest on each axis, where glTF asks for those.
    fn floats(&mut self, numbers: &[f32], width: usize, target: Option<u32>, bounds: Option<[&[f32]; 2]>) -> usize {
        let view = self.view(numbers.iter().flat_map(|number| number.to_le_bytes()), target);
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1];
        let mut accessor =
            json!({ "bufferView": view, "componentType": FLOAT, "count": numbers.len() / width, "type": shape });
        bounds.into_iter().for_each(|[least, most]| (accessor["min"], accessor["max"]) = (least.into(), most.into()));
        self.push("accessors", accessor)
    }

    fn primitive(&mut self, skin: &Skin) -> Value {
        let corners = || skin.positions().iter().map(|position| Vec3::from(*position));
        let [least, most] = [Vec3::min, Vec3::max].map(|pick| corners().reduce(pick).unwrap_or_default().to_array());
        let mut primitive = json!({ "attributes": {} });
        for (name, numbers, width) in
            skin.attributes.iter().filter_map(|(name, numbers)| Some((name, numbers, Skin::width(name)?)))
        {
            let bounds = (name == "POSITION").then_some([&least[..], &most[..]]);
            primitive["attributes"][name] = self.floats(numbers, width, Some(VERTICES), bounds).into();
        }
        let view = self.view(skin.triangles.iter().flatten().flat_map(|corner| corner.to_le_bytes()), Some(INDICES));
        let indices = json!({ "bufferView": view, "componentType": UNSIGNED_INT, "count": 3 * skin.triangles.len(), "type": "SCALAR" });
        primitive["indices"] = self.push("accessors", indices).into();
        skin.paint.iter().for_each(|paint| primitive["material"] = self.paints.place(paint).into());
        primitive
    }

    pub fn mesh(&mut self, skins: &[Arc<Skin>]) -> usize {
        let mut places = Vec::new();
        for skin in skins {
            places.push(self.skins.place(skin));
            if self.skins.items.len() > self.primitives.len() {
                let primitive = self.primitive(skin);
                self.primitives.push(primitive);
            }
        }
        if !self.meshes.contains_key(&places) {
            let primitives: Vec<&Value> = places.iter().map(|place| &self.primitives[*place]).collect();
            let index = self.push("meshes", json!({ "primitives": primitives }));
            self.meshes.insert(places.clone(), index);
        }
        self.meshes[&places]
    }

    /// Returns the index of its node.
    pub fn figure(&mut self, figure: &Figure, name: &str) -> usize {
        let (Place { position, rotation, scale }, mesh) = (figure.place, self.mesh(&figure.skins));
        self.push(
            "nodes",
            json!({ "name": name, "mesh": mesh, "translation": position, "rotation": rotation, "scale": scale }),
        )
    }

    /// One that never changes is left out.
    pub fn channel<const WIDTH: usize>(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        Channel { times, values }: &Channel<WIDTH>,
    ) {
        if let [first, .., last] = times[..] {
            let input = self.floats(times, 1, None, Some([&[first], &[last]]));
            let output = self.floats(values.as_flattened(), WIDTH, None, None);
            self.channels.push(json!({ "sampler": self.samplers.len(), "target": { "node": node, "path": path } }));
            self.samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
        }
    }

    /// Returns the extensions that they use.
    fn write_materials(&mut self) -> BTreeSet<String> {
        let (mut pictures, mut extensions) = (Pool::default(), BTreeSet::new());
        for paint in std::mem::take(&mut self.paints.items) {
            let (first, mut material) = (self.lists.get("textures").map_or(0, Vec::len), paint.material.clone());
            for texture in &paint.textures {
                let mut table = json!({ "source": pictures.place(&texture.picture) });
                texture
                    .sampler
                    .iter()
                    .for_each(|sampler| table["sampler"] = self.push("samplers", sampler.clone()).into());
                self.push("textures", table);
            }
            visit_tables(&mut material, &mut |key, table| match table["index"].as_u64() {
                Some(index) if key.ends_with("Texture") => table["index"] = index.saturating_add(first as u64).into(),
                _ if key == "extensions" => {
                    extensions.extend(table.as_object().into_iter().flat_map(|all| all.keys().cloned()))
                }
                _ => {}
            });
            self.push("materials", material);
        }
        for picture in pictures.items {
            let view = self.view(picture.0.iter().copied(), None);
            self.push("images", json!({ "bufferView": view, "mimeType": picture.media_type() }));
        }
        extensions
    }

    pub fn finish(mut self, roots: Vec<Value>) -> Result<Vec<u8>, Error> {
        let extensions = self.write_materials();
        extensions.into_iter().for_each(|name| _ = self.push("extensionsUsed", name.into()));
        self.push("scenes", if roots.is_empty() { json!({}) } else { json!({ "nodes": roots }) });
        if !self.channels.is_empty() {
            self.push("animations", json!({ "name": "run", "channels": self.channels, "samplers": self.samplers }));
        }
        if !self.binary.is_empty() {
            self.push("buffers", json!({ "byteLength": self.binary.len() }));
        }
        let mut root: Value = self.lists.into_iter().collect();
        (root["asset"], root["scene"]) = (json!({ "version": "2.0", "generator": "Stiction" }), 0.into());
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = gltf::Glb {
            header,
            json: root.to_string().into_bytes().into(),
            bin: Some(self.binary.into()).filter(|bin: &std::borrow::Cow<'_, [u8]>| !bin.is_empty()),
        };
        glb.to_vec().map_err(|error| Error::System(format!("the animation could not be written: {error}")))
    }
}
