//! A scene's `artwork`: its looks, with what they share written once. Numbers are little-endian, in base64.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Figure, Look, Looks, Paint, Picture, Place, Pool, Skin, Texture};
use crate::error::InputError;
use crate::scene::fields::{Read, data};
use crate::scene::tree::Node;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Artwork {
    looks: BTreeMap<String, Vec<FigureForm>>,
    skins: Vec<SkinForm>,
    paints: Vec<PaintForm>,
    pictures: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FigureForm {
    skins: Vec<usize>,
    place: Place,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SkinForm {
    attributes: BTreeMap<String, String>,
    indices: String,
    paint: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PaintForm {
    material: Value,
    /// Each one's picture and sampler.
    textures: Vec<(usize, Option<Value>)>,
}

fn encode(words: impl Iterator<Item = [u8; 4]>) -> String {
    BASE64_STANDARD.encode(words.flatten().collect::<Vec<u8>>())
}

fn decode(text: &str) -> Read<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|error| InputError::new(format!("not valid base64: {error}")))
}

pub(in crate::scene) fn write(looks: &Looks) -> Value {
    let (mut skins, mut paints, mut pictures) = (Pool::default(), Pool::default(), Pool::default());
    let mut figure = |figure: &Figure| FigureForm {
        skins: figure.skins.iter().map(|skin| skins.place(skin)).collect(),
        place: figure.place,
    };
    let looks = looks.iter().map(|(name, look)| (name.clone(), look.0.iter().map(&mut figure).collect())).collect();
    let numbers =
        |(name, numbers): (&String, &Vec<f32>)| (name.clone(), encode(numbers.iter().map(|one| one.to_le_bytes())));
    let skin = |skin: &Arc<Skin>| SkinForm {
        attributes: skin.attributes.iter().map(numbers).collect(),
        indices: encode(skin.triangles.iter().flatten().map(|corner| corner.to_le_bytes())),
        paint: skin.paint.as_ref().map(|paint| paints.place(paint)),
    };
    let skins = skins.items.iter().map(skin).collect();
    let paint = |paint: &Arc<Paint>| PaintForm {
        material: paint.material.clone(),
        textures: paint
            .textures
            .iter()
            .map(|texture| (pictures.place(&texture.picture), texture.sampler.clone()))
            .collect(),
    };
    let paints = paints.items.iter().map(paint).collect();
    let pictures = pictures.items.iter().map(|picture| BASE64_STANDARD.encode(&picture.0)).collect();
    serde_json::json!(Artwork { looks, skins, paints, pictures })
}

fn pick<Item>(items: &[Arc<Item>], index: usize, what: &str) -> Read<Arc<Item>> {
    items.get(index).cloned().ok_or_else(|| InputError::new(format!("there is no {what} {index}")))
}

fn each<Form, Item>(forms: Vec<Form>, read: impl Fn(Form) -> Read<Item>) -> Read<Vec<Arc<Item>>> {
    forms.into_iter().map(|form| read(form).map(Arc::new)).collect()
}

pub(in crate::scene) fn read(node: &Node) -> Read<Looks> {
    let artwork: Artwork = serde_json::from_value(data(node)?).map_err(|error| InputError::new(error.to_string()))?;
    let pictures = each(artwork.pictures, |text| {
        let picture = Some(Picture(decode(&text)?)).filter(|picture| picture.media_type().is_some());
        picture.ok_or_else(|| InputError::new("a picture must be PNG or JPEG"))
    })?;
    let texture = |(picture, sampler): (usize, Option<Value>)| {
        Ok(Texture { picture: pick(&pictures, picture, "picture")?, sampler })
    };
    let paints = each(artwork.paints, |PaintForm { material, textures }| {
        Ok(Paint { material, textures: textures.into_iter().map(texture).collect::<Read<_>>()? })
    })?;
    let skins = each(artwork.skins, |SkinForm { attributes, indices, paint }| {
        let floats = |bytes: Vec<u8>| bytes.as_chunks().0.iter().map(|word| f32::from_le_bytes(*word)).collect();
        let indices: Vec<u32> = decode(&indices)?.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let skin = Skin {
            attributes: attributes
                .into_iter()
                .map(|(name, text)| Ok((name, floats(decode(&text)?))))
                .collect::<Read<_>>()?,
            triangles: indices.as_chunks().0.to_vec(),
            paint: paint.map(|paint| pick(&paints, paint, "paint")).transpose()?,
        };
        skin.flaw().map_or(Ok(skin), |flaw| Err(InputError::new(format!("a skin cannot be drawn: {flaw}"))))
    })?;
    let figure = |FigureForm { skins: own, place }: FigureForm| {
        Ok(Figure { skins: own.into_iter().map(|skin| pick(&skins, skin, "skin")).collect::<Read<_>>()?, place })
    };
    let look = |(name, figures): (String, Vec<FigureForm>)| {
        Ok((name, Look(figures.into_iter().map(figure).collect::<Read<_>>()?)))
    };
    artwork.looks.into_iter().map(look).collect()
}
