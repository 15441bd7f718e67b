//! glTF and URDF files, and placing what they describe in a scene.
//!
//! Each format is read into a description of its own. A [`site::Site`] turns that into ordinary bodies and links, once for each placement.

mod collider;
#[cfg(feature = "gltf")]
mod gltf;
mod inertia;
mod placement;
mod reading;
mod site;
#[cfg(feature = "urdf")]
mod urdf;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use placement::Placement;
pub(super) use placement::read;

use super::shape::formats::{self, Soup};
use super::{Progress, Scene};
use crate::error::{Error, InputError};
use reading::{Allowance, Reading};
use site::Site;

/// A glTF file or a URDF robot, which a scene can [place](Scene::place) any number of times. It needs the feature `gltf` or `urdf`.
///
/// ```no_run
/// use stiction::{Body, Model, Placement, Scene};
///
/// let arm = Model::read("panda.urdf")?;
/// let scene = Scene::new()
///     .with(Body::ground())
///     .place(&arm, &Placement::new().prefix("left/").joint("panda_joint4", -90.0))?
///     .place(&arm, &Placement::new().prefix("right/").at([1.5, 0.0, 0.0]))?;
/// scene.warnings().iter().for_each(|warning| eprintln!("{warning}"));
/// # Ok::<(), stiction::Error>(())
/// ```
#[derive(Clone)]
pub struct Model(Arc<Contents>);

struct Contents {
    name: String,
    description: Box<dyn Description>,
    files: Vec<PathBuf>,
    warnings: Vec<String>,
    /// What reading it has left.
    allowance: Allowance,
}

trait Description: Send + Sync {
    fn build(&self, site: &mut Site<'_>) -> Result<(), InputError>;
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Gltf,
    Urdf,
}

impl Format {
    /// That of a file with this `name` and these `bytes`, if it is a model.
    pub fn of(name: &str, bytes: &[u8]) -> Option<Self> {
        match formats::ending(Path::new(name)).as_str() {
            _ if bytes.starts_with(b"glTF") => Some(Self::Gltf),
            "gltf" | "glb" => Some(Self::Gltf),
            "urdf" | "xacro" => Some(Self::Urdf),
            _ => None,
        }
    }

    #[cfg(not(all(feature = "gltf", feature = "urdf")))]
    fn left_out(self) -> InputError {
        InputError::new(format!("needs the cargo feature `{}`", if self == Self::Gltf { "gltf" } else { "urdf" }))
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Model({:?})", self.0.name)
    }
}

impl Model {
    /// Reads a `.gltf`, `.glb` or `.urdf` file, and those that it names. Nothing is fetched from the network.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::of_file(path.as_ref()).map_err(|error| error.in_file(&path.as_ref().display().to_string(), None))?)
    }

    /// Takes the contents of such a file, whose `name` tells its format. One that names another file or an address is refused.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::parse(name, bytes, None).map_err(|error| error.in_file(name, None))?)
    }

    pub(super) fn of_file(path: &Path) -> Result<Self, InputError> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self::parse(&name, &formats::bytes(path)?, Some(path.parent().unwrap_or(Path::new(""))))
    }

    pub(super) fn parse(name: &str, bytes: &[u8], folder: Option<&Path>) -> Result<Self, InputError> {
        let reading = &mut Reading::new(folder);
        let description: Result<Box<dyn Description>, InputError> = match Format::of(name, bytes) {
            #[cfg(feature = "gltf")]
            Some(Format::Gltf) => Ok(Box::new(gltf::Asset::read(bytes, reading)?)),
            #[cfg(feature = "urdf")]
            Some(Format::Urdf) => Ok(Box::new(urdf::Robot::read(bytes, reading)?)),
            #[cfg(not(all(feature = "gltf", feature = "urdf")))]
            Some(format) => Err(format.left_out()),
            None => Err(InputError::new("must be glTF or URDF, with a name that ends in .gltf, .glb or .urdf")),
        };
        let (files, warnings) = (std::mem::take(&mut reading.files), std::mem::take(&mut reading.warnings));
        Ok(Self(Arc::new(Contents {
            name: name.to_owned(),
            description: description?,
            files,
            warnings,
            allowance: reading.allowance,
        })))
    }

    /// Those that it names.
    pub(super) fn files(&self) -> &[PathBuf] {
        &self.0.files
    }

    /// `allowance` is shared by the models of one file.
    fn place(
        &self,
        scene: &mut Scene,
        placement: &Placement,
        allowance: &mut Allowance,
        progress: Progress<'_>,
    ) -> Result<(), InputError> {
        let mut site = Site::new(scene, placement, &self.0.name, allowance, progress)?;
        self.0.warnings.iter().for_each(|warning| site.warn(warning));
        self.0.description.build(&mut site)
    }
}

impl Scene {
    /// Adds the bodies, links and materials of a `model`, and what it cannot honour to its [warnings](Self::warnings).
    ///
    /// The first placement [splits](crate::Mesh::split) its concave moving meshes. An animation is taken at the scene's present rate.
    pub fn place(mut self, model: &Model, placement: &Placement) -> Result<Self, Error> {
        let placed = model.place(&mut self, placement, &mut { model.0.allowance }, &|_| {});
        placed.map_err(|error| error.in_file(&model.0.name, None))?;
        Ok(self)
    }
}

/// All the triangles of the glTF file at `path`, where its scene has them.
#[cfg(feature = "gltf")]
pub(super) fn soup_of_gltf(bytes: &[u8], path: &Path) -> Result<Soup, InputError> {
    gltf::Asset::read(bytes, &mut Reading::new(path.parent()))?.soup()
}

#[cfg(not(feature = "gltf"))]
pub(super) fn soup_of_gltf(_: &[u8], _: &Path) -> Result<Soup, InputError> {
    Err(Format::Gltf.left_out())
}
