//! What reading a model keeps track of: the files that it may open, its warnings, and how much more it may make.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::error::InputError;
use crate::limits::{MAX_BODIES, MAX_MODEL_ACTIONS, MAX_MODEL_TRIANGLES, MAX_SPLITS};

/// A small file can use one mesh many times over, so what it unfolds into is counted.
#[derive(Clone, Copy)]
pub(in crate::scene) struct Allowance {
    triangles: [usize; 2],
    splits: [usize; 2],
    actions: [usize; 2],
    bodies: [usize; 2],
}

/// `count` holds what has been spent, and the most.
fn spend(count: &mut [usize; 2], more: usize, what: &str) -> Result<(), InputError> {
    count[0] = count[0].saturating_add(more);
    if count[0] > count[1] {
        Err(InputError::new(format!("comes to more than the limit of {} {what}", count[1])))
    } else {
        Ok(())
    }
}

impl Allowance {
    pub fn spend_triangles(&mut self, count: usize) -> Result<(), InputError> {
        spend(&mut self.triangles, count, "triangles and animation keys")
    }

    pub fn spend_split(&mut self) -> Result<(), InputError> {
        spend(&mut self.splits, 1, "concave meshes that move")
    }

    pub fn spend_action(&mut self) -> Result<(), InputError> {
        spend(&mut self.actions, 1, "moves in its animations")
    }

    pub fn spend_body(&mut self) -> Result<(), InputError> {
        spend(&mut self.bodies, 1, "bodies")
    }
}

pub(super) struct Reading<'a> {
    /// None if it may name no other file.
    pub folder: Option<&'a Path>,
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
    pub allowance: Allowance,
}

impl<'a> Reading<'a> {
    pub fn new(folder: Option<&'a Path>) -> Self {
        let most = |limit: usize, share: usize| [0, if folder.is_some() { limit } else { limit / share }];
        let allowance = Allowance {
            triangles: most(MAX_MODEL_TRIANGLES, 4),
            splits: most(MAX_SPLITS, 16),
            actions: most(MAX_MODEL_ACTIONS, 4),
            bodies: [0, MAX_BODIES],
        };
        Self { folder, files: Vec::new(), warnings: Vec::new(), allowance }
    }

    /// `item` is such as `node "door"`.
    pub fn warn(&mut self, item: impl Display, message: impl Display) {
        self.warnings.push(format!("{item}: {message}"));
    }

    /// The folder from which it may read the file of this `name`.
    pub fn folder_for(&self, name: &str) -> Result<&'a Path, InputError> {
        let (shown, scheme) = (name.chars().take(200).collect::<String>(), name.split_once("://").map(|parts| parts.0));
        let is_address = scheme.is_some_and(|scheme| !["file", "package", "model"].contains(&scheme))
            || name.starts_with("//")
            || name.starts_with("\\\\");
        match self.folder {
            _ if is_address => {
                Err(InputError::new(format!("names the address {shown:?}, and nothing is fetched from the network")))
            }
            None => Err(InputError::new(format!("names the file {shown:?}, and here a model must hold all its data"))),
            Some(folder) => Ok(folder),
        }
    }
}

/// An `error` of the file at `path`, as one of what names that.
pub(super) fn in_named(path: &Path, error: &InputError) -> InputError {
    InputError::new(format!("{:?} {error}", path.display().to_string()))
}
