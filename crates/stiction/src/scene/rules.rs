//! A running world's laws and materials, which commands can change.

use super::{CommandKind, Materials, Scene, check};
use crate::error::InputError;
use crate::limits::{MAX_MATERIALS, MAX_SPEED};

#[derive(Clone, Debug)]
pub(crate) struct Rules {
    /// With no bodies and no actions.
    pub scene: Scene,
    pub materials: Materials,
}

impl Rules {
    /// As they are after `kind`, if it defines something.
    pub fn after(&self, kind: &CommandKind) -> Result<Option<Self>, InputError> {
        let proper = |name: &str| self.materials.proper_name(name).unwrap_or(name).to_owned();
        let mut scene = match kind {
            CommandKind::DefineMaterial(..) | CommandKind::DefinePair(_) => self.scene.clone(),
            CommandKind::Wind(wind) => {
                check::vector("wind", *wind, MAX_SPEED)?;
                return Ok(Some(Self { scene: self.scene.clone().wind(*wind), materials: self.materials.clone() }));
            }
            _ => return Ok(None),
        };
        if let CommandKind::DefineMaterial(name, values) = kind {
            let (name, friction) = (proper(name), self.materials.friction_of(name));
            match scene.materials.iter_mut().find(|(known, _)| *known == name) {
                Some((_, old)) => *old = friction.changed(old).changed(values),
                None => scene.materials.push((name, friction.changed(values))),
            }
        }
        if let CommandKind::DefinePair(pair) = kind {
            let ([first, second], values) = (pair.0.each_ref().map(|name| proper(name)), &pair.1);
            let is_the_same = |names: &[String; 2]| {
                let names = names.each_ref().map(|name| proper(name));
                names == [&*first, &*second] || names == [&*second, &*first]
            };
            match scene.pairs.iter_mut().find(|(names, _)| is_the_same(names)) {
                Some((_, old)) => *old = old.changed(values),
                None => scene.pairs.push(([first, second], *values)),
            }
        }
        if scene.materials.len() + scene.pairs.len() > MAX_MATERIALS {
            let limit =
                format!("a command can define one only in a world of at most {MAX_MATERIALS} materials and pairs");
            return Err(InputError::new(limit));
        }
        Ok(Some(Self { materials: Materials::new(&scene.materials, &scene.pairs, scene.combine)?, scene }))
    }
}

impl Scene {
    /// The rules that it starts with.
    pub(crate) fn rules(&self) -> Result<Rules, InputError> {
        let scene = Self {
            materials: self.materials.clone(),
            pairs: self.pairs.clone(),
            bodies: Vec::new(),
            links: Vec::new(),
            timeline: Vec::new(),
            description: self.description.clone(),
            parameters: Vec::new(),
            looks: self.looks.clone(),
            systems: Vec::new(),
            warnings: Vec::new(),
            imported: [0; 3],
            ..*self
        };
        Ok(Rules { materials: Materials::new(&self.materials, &self.pairs, self.combine)?, scene })
    }
}
