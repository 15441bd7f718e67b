//! glTF, with `KHR_physics_rigid_bodies` and `KHR_implicit_shapes` in any of their drafts.

mod bodies;
mod container;
mod joints;
mod meshes;
mod paints;
mod physics;
mod tracks;
mod tree;

use std::sync::Arc;

use glam::DAffine3;

use super::reading::Reading;
use crate::error::InputError;
use crate::scene::look::Skin;
use crate::scene::shape::formats::Soup;
use container::Container;
use physics::Library;
use tree::Node;

/// All that a placement needs of a file.
pub(super) struct Asset {
    nodes: Vec<Node>,
    /// Those in its scene, with parents first.
    order: Vec<usize>,
    meshes: Vec<Vec<Arc<Skin>>>,
    library: Library,
}

impl Asset {
    pub fn read(bytes: &[u8], reading: &mut Reading<'_>) -> Result<Self, InputError> {
        let container = Container::open(bytes, reading)?;
        let (mut nodes, order) = tree::read(&container, reading)?;
        let meshes = meshes::read(&container, &nodes, reading)?;
        tracks::read(&container, &mut nodes, reading)?;
        tree::place(&mut nodes, &order)?;
        let library = Library::read(&container, reading)?;
        let mut asset = Self { nodes, order, meshes, library };
        asset.read_physics(&container, reading)?;
        Ok(asset)
    }

    /// The triangles of its scene.
    pub fn soup(&self) -> Result<Soup, InputError> {
        let mut soup = Soup::default();
        self.order.iter().try_for_each(|node| self.add_faces(*node, self.nodes[*node].world, &mut soup))?;
        Ok(soup)
    }

    fn add_faces(&self, node: usize, transform: DAffine3, soup: &mut Soup) -> Result<(), InputError> {
        let skins = self.nodes[node].mesh.iter().flat_map(|mesh| &self.meshes[*mesh]);
        skins.into_iter().try_for_each(|skin| soup.extend(skin.corners(), transform))
    }
}
