//! A glTF file's materials for drawing, kept whole so that an export can give them back.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::container::{Container, fetch, items};
use crate::error::InputError;
use crate::limits::{MAX_DATA_DEPTH, MAX_FILE_BYTES};
use crate::scene::look::{Paint, Picture, Texture, visit_tables};
use crate::scene::model::reading::Reading;
use crate::scene::nests_within;

#[derive(Default)]
pub(super) struct Paints {
    paints: HashMap<usize, Arc<Paint>>,
    pictures: HashMap<usize, Result<Arc<Picture>, InputError>>,
    picture_bytes: usize,
}

fn item<'a>(container: &'a Container<'_>, key: &str, index: &Value) -> Option<(usize, &'a Value)> {
    let index = usize::try_from(index.as_u64()?).ok()?;
    Some((index, items(&container.json, key).get(index)?))
}

impl Paints {
    pub fn get(&mut self, index: usize, container: &Container<'_>, reading: &mut Reading<'_>) -> Arc<Paint> {
        if let Some(paint) = self.paints.get(&index) {
            return paint.clone();
        }
        let (mut material, mut textures) = (container.json["materials"][index].clone(), Vec::new());
        let name =
            material["name"].as_str().map_or_else(|| format!("material {index}"), |name| format!("material {name:?}"));
        let mut relink = |_: &str, table: &mut Value| {
            let Some(table) = table.as_object_mut() else { return };
            table.remove("extras");
            table.retain(|key, slot| {
                let Some(index) = slot.get_mut("index").filter(|_| key.ends_with("Texture")) else { return true };
                let texture = self.texture(index, container, reading);
                *index = textures.len().into();
                let left_out = |error: InputError| {
                    reading.warn(&name, format_args!("its {} is left out: {error}", key.escape_debug()))
                };
                texture.map(|texture| textures.push(texture)).map_err(left_out).is_ok()
            });
        };
        relink("", &mut material);
        visit_tables(&mut material, &mut relink);
        if !material.is_object() || !nests_within(&material, MAX_DATA_DEPTH) {
            reading.warn(&name, "is left out, as it is no table or nests too deep");
            (material, textures) = (serde_json::json!({}), Vec::new());
        }
        self.paints.entry(index).or_insert(Arc::new(Paint { material, textures })).clone()
    }

    fn texture(
        &mut self,
        index: &Value,
        container: &Container<'_>,
        reading: &mut Reading<'_>,
    ) -> Result<Texture, InputError> {
        let found = item(container, "textures", index)
            .and_then(|(_, texture)| Some((texture, item(container, "images", &texture["source"])?)));
        let (texture, (index, image)) = found.ok_or_else(|| InputError::new("it has no PNG or JPEG image"))?;
        let setting = |sampler: &Value, key: &'static str| Some((key, sampler[key].as_u64()?));
        let sampler = item(container, "samplers", &texture["sampler"]).map(|(_, sampler)| {
            ["magFilter", "minFilter", "wrapS", "wrapT"].into_iter().filter_map(|key| setting(sampler, key)).collect()
        });
        let load = || {
            if self.picture_bytes > MAX_FILE_BYTES / 2 {
                return Err(InputError::new(format!(
                    "the pictures are over the limit of {} MiB",
                    MAX_FILE_BYTES >> 21
                )));
            }
            let view = || container.view(&container.document.views().nth(image["bufferView"].as_u64()? as usize)?);
            let bytes = image["uri"]
                .as_str()
                .map_or_else(|| Ok(view().unwrap_or_default().to_vec()), |uri| fetch(uri, reading))?;
            self.picture_bytes += bytes.len();
            let picture = Some(Picture(bytes)).filter(|picture| picture.media_type().is_some());
            picture.map(Arc::new).ok_or_else(|| InputError::new("its image is not PNG or JPEG"))
        };
        Ok(Texture { picture: self.pictures.entry(index).or_insert_with(load).clone()?, sampler })
    }
}
