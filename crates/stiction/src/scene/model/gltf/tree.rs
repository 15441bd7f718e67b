//! A glTF file's nodes, and where each stands.

use glam::{DAffine3, DQuat, DVec3, Mat4, Quat};

use super::container::{Container, invalid};
use super::physics::Physics;
use super::tracks::Tracks;
use crate::error::InputError;
use crate::mechanics::pose::Pose;
use crate::scene::look::Place;
use crate::scene::model::reading::Reading;
use crate::scene::model::site::Names;

/// About x, y and z.
pub(super) const HALF_TURNS: [DQuat; 3] =
    [DQuat::from_xyzw(1.0, 0.0, 0.0, 0.0), DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0), DQuat::from_xyzw(0.0, 0.0, 1.0, 0.0)];

pub(super) struct Node {
    /// No other has it.
    pub name: String,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub mesh: Option<usize>,
    pub local: Place,
    /// To the model's axes, as it starts.
    pub world: DAffine3,
    pub tracks: Option<Box<Tracks>>,
    pub physics: Physics,
}

impl Node {
    pub fn item(&self) -> String {
        format!("node {:?}", self.name)
    }

    /// If so, its z axis is the opposite of its pose's.
    pub fn is_mirrored(&self) -> bool {
        self.world.matrix3.determinant() < 0.0
    }

    /// Without its scale.
    pub fn pose(&self) -> Pose {
        pose_of(self.world)
    }
}

pub(super) fn pose_of(transform: DAffine3) -> Pose {
    let Place { position, rotation, .. } = Place::of(transform);
    Pose { position, rotation }
}

/// The number that was written, where single precision has rounded it.
fn widened(vector: [f32; 3]) -> DVec3 {
    vector.map(|part| part.to_string().parse().unwrap_or(f64::NAN)).into()
}

fn local(node: &gltf::Node<'_>) -> Place {
    match node.transform() {
        gltf::scene::Transform::Matrix { matrix } => {
            Place::of(DAffine3::from_mat4(Mat4::from_cols_array_2d(&matrix).as_dmat4()))
        }
        gltf::scene::Transform::Decomposed { translation, rotation, scale } => {
            let rotation = glam::DVec4::from(Quat::from_array(rotation).as_dquat())
                .try_normalize()
                .map_or(DQuat::IDENTITY, DQuat::from_vec4);
            Place { position: widened(translation), rotation, scale: widened(scale) }
        }
    }
}

/// All the nodes, and those of its scene with parents first.
pub(super) fn read(
    container: &Container<'_>,
    reading: &mut Reading<'_>,
) -> Result<(Vec<Node>, Vec<usize>), InputError> {
    let (document, mut names) = (&container.document, Names::default());
    let node = |node: gltf::Node<'_>| {
        let own = node.name().filter(|name| !name.is_empty());
        let name = names.claim(&own.map_or_else(|| format!("node-{}", node.index()), str::to_owned), node.index());
        let (children, mesh) =
            (node.children().map(|child| child.index()).collect(), node.mesh().map(|mesh| mesh.index()));
        Node {
            name,
            parent: None,
            children,
            mesh,
            local: local(&node),
            world: DAffine3::IDENTITY,
            tracks: None,
            physics: Physics::default(),
        }
    };
    let mut nodes: Vec<Node> = document.nodes().map(node).collect();
    for parent in 0..nodes.len() {
        for child in nodes[parent].children.clone() {
            if nodes[child].parent.replace(parent).is_some() {
                return Err(invalid(format_args!(
                    "{} is a child twice, so its nodes have a cycle or are no tree",
                    nodes[child].item()
                )));
            }
        }
    }
    let roots: Vec<usize> = (0..nodes.len()).filter(|node| nodes[*node].parent.is_none()).collect();
    let mut is_reached = vec![false; nodes.len()];
    descendants(&nodes, &roots).into_iter().for_each(|node| is_reached[node] = true);
    if let Some(node) = is_reached.iter().position(|is_reached| !is_reached) {
        return Err(invalid(format_args!("{} is in a cycle of nodes, or under one", nodes[node].item())));
    }
    let scene = document.default_scene().or_else(|| document.scenes().next());
    for other in document.scenes().filter(|other| Some(other.index()) != scene.as_ref().map(gltf::Scene::index)) {
        reading
            .warn(format_args!("scene {}", other.index()), "is left out, as only the file's default scene is placed");
    }
    let mut shown: Vec<usize> = scene.map_or(roots, |scene| scene.nodes().map(|node| node.index()).collect());
    shown.sort_unstable();
    shown.dedup();
    if let Some(node) = shown.iter().find(|node| nodes[**node].parent.is_some()) {
        return Err(invalid(format_args!("{} is both a root of its scene and a child", nodes[*node].item())));
    }
    let order = descendants(&nodes, &shown);
    Ok((nodes, order))
}

/// These `roots` and all under them, each before its children.
pub(super) fn descendants(nodes: &[Node], roots: &[usize]) -> Vec<usize> {
    let (mut order, mut next) = (Vec::new(), roots.iter().rev().copied().collect::<Vec<_>>());
    while let Some(node) = next.pop() {
        order.push(node);
        next.extend(nodes[node].children.iter().rev());
    }
    order
}

/// Works out where those in this `order` start.
pub(super) fn place(nodes: &mut [Node], order: &[usize]) -> Result<(), InputError> {
    for &index in order {
        let above = nodes[index].parent.map_or(DAffine3::IDENTITY, |parent| nodes[parent].world);
        let node = &mut nodes[index];
        node.world = above * node.local_at(0.0).transform();
        if !node.world.to_cols_array().iter().all(|part| part.abs() < 1e12) {
            return Err(
                InputError::new("has a transform that is not finite, or is over 1e12").in_item(node.item(), &[])
            );
        }
    }
    Ok(())
}
