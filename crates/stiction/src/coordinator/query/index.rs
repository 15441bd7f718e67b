//! The search for the bodies near a query: a plain scan, and a tree for a frame that is asked often.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DMat3;
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use super::probe::Probe;
use crate::coordinator::BodyState;
use crate::coordinator::register::Register;
use crate::mail::Id;
use crate::mechanics::shape::solid::Solid;

/// Building the tree costs about as much as this many scans.
const SCANS_FOR_A_TREE: usize = 12;

/// Up to this many bodies a scan is as quick as a tree.
const FEW: usize = 16;

/// Metres. It is more than the rounding of the largest box, so that no box hides a hit on its body.
const MARGIN: f64 = 1e-6;

#[derive(Debug, Default)]
pub(in crate::coordinator) struct Index {
    scans: AtomicUsize,
    tree: OnceLock<Box<Tree>>,
}

/// A register is copied in order to change it, which would make the tree stale.
impl Clone for Index {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Debug)]
struct Tree {
    boxes: Bvh,
    /// By the number of the leaf.
    leaves: Vec<Id>,
    planes: Vec<Id>,
}

/// None for a plane.
fn bounds(body: &BodyState) -> Option<Aabb> {
    let solid = &body.template.solid;
    let half = (*solid != Solid::Plane).then(|| solid.extent(&DMat3::from_quat(body.rotation())))?;
    Some(Aabb::from_half_extents(body.centre(), half + MARGIN * (1.0 + 0.1 * solid.radius())))
}

impl Tree {
    fn new(register: &Register) -> Self {
        let (mut boxes, mut leaves, mut planes) = (Vec::new(), Vec::new(), Vec::new());
        for body in register.bodies() {
            let bounds = bounds(body);
            if bounds.is_some() { &mut leaves } else { &mut planes }.push(body.id);
            boxes.extend(bounds);
        }
        Self { boxes: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), leaves, planes }
    }
}

impl Index {
    /// The bodies whose boxes `probe` reaches, each with the distance at which it does, in no set order.
    pub(super) fn along<'a>(&self, register: &'a Register, probe: &Probe) -> Vec<(f64, &'a BodyState)> {
        let reached =
            |body: &'a BodyState| Some((bounds(body).map_or(Some(0.0), |bounds| probe.reaches(&bounds))?, body));
        let Some(tree) = self.tree(register) else { return register.bodies().filter_map(reached).collect() };
        let leaves = tree.boxes.leaves(|node| probe.reaches(&node.aabb()).is_some());
        let ids = leaves.map(|leaf| tree.leaves[leaf as usize]).chain(tree.planes.iter().copied());
        ids.filter_map(|id| reached(register.get(id)?)).collect()
    }

    /// One caller builds it. Others scan meanwhile, and so never wait.
    fn tree(&self, register: &Register) -> Option<&Tree> {
        let is_due = || register.len() > FEW && self.scans.fetch_add(1, Ordering::Relaxed) == SCANS_FOR_A_TREE;
        let build = || self.tree.get_or_init(|| Box::new(Tree::new(register)));
        self.tree.get().or_else(|| is_due().then(build)).map(Box::as_ref)
    }
}
