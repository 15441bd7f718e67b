//! From a glTF file's nodes to bodies.
//!
//! A node with `motion` is one body with all under it. Any other collider is a body by itself, and so is a mesh that belongs to none.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::{DAffine3, DQuat, DVec3};

use super::Asset;
use super::physics::{Motion, Volume};
use super::tree::HALF_TURNS;
use crate::error::InputError;
use crate::mechanics::pose::Pose;
use crate::mechanics::shape::compound::Finish;
use crate::scene::check::fault;
use crate::scene::look::Figure;
use crate::scene::model::Description;
use crate::scene::model::collider::{self, Collider, ghost};
use crate::scene::model::inertia::{Given, dynamic_body};
use crate::scene::model::placement::RobotSetup;
use crate::scene::model::site::{Names, Site};
use crate::scene::{Action, Body, BodyKind, CommandKind, Link, Shape};

/// The share of its carrier's mass that a trigger on a dynamic body has.
const CARRIED: f64 = 1e-4;

/// An infinite moment that no lock can stand for is this many times the largest finite one.
const IMMOVABLE: f64 = 1e6;

const ALWAYS: [f64; 2] = [0.0, f64::INFINITY];

/// What a node has from itself and from those above it.
#[derive(Clone, Copy, Default)]
struct Lineage {
    /// The node whose body it is part of.
    owner: Option<usize>,
    /// None unless an animation moves it. Then, the seconds between which it is there.
    shown: Option<[f64; 2]>,
}

/// The bodies that have been placed, by their nodes.
pub(super) struct Built {
    lineages: Vec<Lineage>,
    bodies: HashMap<usize, Body>,
    body_names: Names,
    pub link_names: Names,
}

impl Built {
    /// The node whose body holds this one, and that body.
    pub fn holder(&self, node: usize) -> Option<(usize, &Body)> {
        let owner = self.lineages[node].owner?;
        Some((owner, self.bodies.get(&owner)?))
    }
}

fn axes_of(pose: Pose) -> DAffine3 {
    DAffine3::from_rotation_translation(pose.rotation, pose.position)
}

impl Description for Asset {
    fn build(&self, site: &mut Site<'_>) -> Result<(), InputError> {
        if site.placement.robot != RobotSetup::default() {
            return fault("file", "base, servos, self_collision and joints are for a URDF robot");
        }
        let mut built = Built {
            lineages: self.lineages(site),
            bodies: HashMap::new(),
            body_names: Names::default(),
            link_names: Names::default(),
        };
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for &node in &self.order {
            built.body_names.claim(&self.nodes[node].name, node);
            built.lineages[node].owner.into_iter().for_each(|owner| members.entry(owner).or_default().push(node));
        }
        let at = |node: usize| {
            move |error: InputError| {
                if error.item().is_some() { error } else { error.in_item(self.nodes[node].item(), &[]) }
            }
        };
        let parts: HashSet<usize> = self
            .nodes
            .iter()
            .filter_map(|node| node.physics.trigger.as_ref())
            .flat_map(|trigger| trigger.nodes.clone())
            .collect();
        for (&owner, members) in &members {
            self.add_body(owner, members, &mut built, site).map_err(at(owner))?;
        }
        for &node in self.order.iter().filter(|node| !parts.contains(node)) {
            self.add_trigger(node, &mut built, site).map_err(at(node))?;
        }
        self.order.iter().try_for_each(|&node| self.add_joint(node, &mut built, site).map_err(at(node)))
    }
}

impl Asset {
    fn lineages(&self, site: &mut Site<'_>) -> Vec<Lineage> {
        let mut lineages = vec![Lineage::default(); self.nodes.len()];
        let ends: HashSet<usize> =
            self.nodes.iter().filter_map(|node| Some(node.physics.joint.as_ref()?.connected_node)).collect();
        for &index in &self.order {
            let (node, physics) = (&self.nodes[index], &self.nodes[index].physics);
            let above = node.parent.map(|parent| lineages[parent]).unwrap_or_default();
            let carrier = above.owner.and_then(|owner| self.nodes[owner].physics.motion.as_ref());
            let is_animated = node.tracks.is_some();
            if is_animated
                && physics.motion.is_none()
                && carrier.is_some_and(|motion| !motion.is_kinematic)
                && above.shown.is_none()
            {
                site.warn(format_args!(
                    "{}: its animation is not played, as it is part of a dynamic body",
                    node.item()
                ));
                lineages[index] = above;
                continue;
            }
            if is_animated && physics.motion.as_ref().is_some_and(|motion| !motion.is_kinematic) {
                site.warn(format_args!("{}: it follows its animation, and so is not dynamic", node.item()));
            }
            let own = node.tracks.as_ref().map(|tracks| tracks.shown);
            let shown =
                own.into_iter().chain(above.shown).reduce(|own, above| [own[0].max(above[0]), own[1].min(above[1])]);
            let inherited = above.owner.filter(|_| {
                !is_animated && physics.motion.is_none() && (carrier.is_some() || physics.collider.is_none())
            });
            let is_needed = physics.motion.is_some()
                || physics.collider.is_some()
                || physics.joint.is_some()
                || ends.contains(&index);
            let carries_mesh = is_animated && node.children.iter().any(|child| self.nodes[*child].mesh.is_some());
            let is_drawn = node.mesh.is_some() && physics.trigger.is_none() || carries_mesh;
            let is_free = physics.motion.as_ref().is_some_and(|motion| !motion.is_kinematic) && !is_animated;
            lineages[index] = Lineage {
                owner: inherited.or((is_needed || is_drawn).then_some(index)),
                shown: shown.filter(|_| !is_free),
            };
        }
        lineages
    }

    fn finish(&self, volume: &Volume, item: &str, site: &mut Site<'_>) -> Finish {
        let material = volume
            .physics_material
            .map(|index| &self.library.materials[index])
            .map(|(name, values)| site.material(name, *values));
        let Some(filter) = volume.collision_filter.map(|index| &self.library.filters[index]) else {
            return Finish { material, ..Finish::default() };
        };
        let mut bits = |systems: &[String]| {
            let bit = |system: &String| {
                site.group(system).or_else(|| {
                    site.warn(format_args!(
                        "{item}: the collision system {system:?} has no effect, as a scene has at most 31"
                    ));
                    None
                })
            };
            systems.iter().filter_map(bit).fold(0, |all, bit| all | bit)
        };
        // What is in no system is in group 0, which every filter meets.
        let met = filter.collide_with_systems.as_deref().map_or(u32::MAX, &mut bits)
            & !bits(&filter.not_collide_with_systems);
        Finish { material, groups: Some(bits(&filter.collision_systems).max(1)), collides_with: Some(met | 1) }
    }

    /// That of a `node`'s `volume`, on a body at this `pose` in the model.
    fn collider(&self, node: usize, volume: Option<&Volume>, pose: Pose, site: &mut Site<'_>) -> Option<Collider> {
        let (node, volume) = (&self.nodes[node], volume?);
        let (form, mut transform) = (volume.form.clone()?, axes_of(pose).inverse() * node.world);
        transform.translation = pose.rotation.conjugate() * (node.world.translation - pose.position);
        Some(Collider { finish: self.finish(volume, &node.item(), site), item: node.item(), form, transform })
            .filter(|one| !one.is_void())
    }

    fn figures(&self, members: &[usize], pose: Pose, site: &mut Site<'_>) -> Result<Vec<Figure>, InputError> {
        let mut figures = Vec::new();
        for (node, mesh) in
            members.iter().filter_map(|member| Some((&self.nodes[*member], &self.meshes[self.nodes[*member].mesh?])))
        {
            let transform = axes_of(pose).inverse() * node.world;
            site.allowance.spend_triangles(Figure::cost(mesh, transform))?;
            figures.extend((!mesh.is_empty()).then(|| Figure::new(mesh.clone(), transform)));
        }
        Ok(figures)
    }

    fn add_body(
        &self,
        owner: usize,
        members: &[usize],
        built: &mut Built,
        site: &mut Site<'_>,
    ) -> Result<(), InputError> {
        let (node, pose, shown) = (&self.nodes[owner], self.nodes[owner].pose(), built.lineages[owner].shown);
        let collider =
            |member: &usize| self.collider(*member, self.nodes[*member].physics.collider.as_deref(), pose, site);
        let colliders: Vec<Collider> = members.iter().filter_map(collider).collect();
        let motion = node.physics.motion.as_deref().filter(|_| shown.is_none());
        let is_immovable = |motion: &Motion| {
            motion.is_kinematic || motion.mass == Some(0.0) && motion.inertia_diagonal == Some(DVec3::ZERO)
        };
        let centre = motion
            .and_then(|motion| motion.center_of_mass)
            .map(|centre| (axes_of(pose).inverse() * node.world).transform_point3(centre));
        let rotation = site.pose.rotation * pose.rotation;
        // A mirror takes a spin as a half turn about its normal would, and a velocity the opposite way.
        let (sign, turn) = if node.is_mirrored() { (-1.0, HALF_TURNS[2]) } else { (1.0, DQuat::IDENTITY) };
        let body = match motion {
            Some(motion) if !is_immovable(motion) => {
                dynamic(motion, centre, &colliders, [rotation, turn], &node.item(), site)?
            }
            _ => {
                let kind = if motion.is_some() || shown.is_some() { BodyKind::Kinematic } else { BodyKind::Fixed };
                let centre = centre.filter(|_| motion.is_some_and(|motion| motion.angular_velocity != DVec3::ZERO));
                let body = match &colliders[..] {
                    [] => ghost(if kind == BodyKind::Fixed { Shape::Point } else { Shape::Sphere(0.01) }, kind),
                    _ => collider::body(&colliders, kind, centre.is_some_and(|centre| centre != DVec3::ZERO), site)?.0,
                };
                centre.filter(|centre| *centre != body.solid.centre()).into_iter().fold(body, Body::centre_of_mass)
            }
        };
        let moving = |body: Body, motion: &Motion| {
            let axes = rotation * turn;
            body.velocity(axes * motion.linear_velocity * sign).angular_velocity(axes * motion.angular_velocity)
        };
        let figures = self.figures(members, pose, site)?;
        let body = self.enter(motion.into_iter().fold(body, moving), owner, &node.name, shown, figures, site)?;
        built.bodies.extend(body.filter(|_| shown.is_none_or(|shown| shown[0] == 0.0)).map(|body| (owner, body)));
        Ok(())
    }

    /// Adds a `body` where a `node` is, for as long as that is `shown`.
    fn enter(
        &self,
        body: Body,
        node: usize,
        name: &str,
        shown: Option<[f64; 2]>,
        figures: Vec<Figure>,
        site: &mut Site<'_>,
    ) -> Result<Option<Body>, InputError> {
        let rate = site.scene.rate;
        // A command takes effect in the frame that starts at its time, so it must be a frame early.
        let [from, until] =
            shown.unwrap_or(ALWAYS).map(|seconds| ((seconds * rate - 1e-3).ceil() - 1.0).max(0.0) / rate);
        if from >= until {
            return Ok(None);
        }
        let pose = site.pose.then(if from > 0.0 { self.pose_at(node, from) } else { self.nodes[node].pose() });
        // A fixed collider under a mesh stands for that, and would be drawn through it.
        let is_covered = body.kind == BodyKind::Fixed
            && !body.is_sensor
            && self.nodes[node].parent.is_some_and(|parent| self.nodes[parent].mesh.is_some());
        let figures = Some(figures).filter(|figures| !figures.is_empty() || body.groups == 0 || is_covered);
        let body = site.finished(body, name, pose, figures)?;
        if from > 0.0 {
            site.at(from, CommandKind::Add(Box::new(body.clone())))?;
        } else {
            site.scene.bodies.push(body.clone());
        }
        if shown.is_some() {
            self.follow(node, name, body.solid.centre(), [from, until], site)?;
        }
        if until.is_finite() {
            site.at(until, CommandKind::Act(site.name(name), Box::new(Action::remove())))?;
        }
        Ok(Some(body))
    }

    /// This node, those that its trigger lists, and theirs in turn.
    fn trigger_parts(&self, index: usize) -> Vec<usize> {
        let (mut parts, mut seen, mut next) = (Vec::new(), HashSet::from([index]), vec![index]);
        while let Some(part) = next.pop() {
            parts.push(part);
            let listed = self.nodes[part].physics.trigger.iter().flat_map(|trigger| trigger.nodes.iter().rev());
            next.extend(listed.filter(|node| seen.insert(**node)));
        }
        parts
    }

    /// A sensor that moves as its node does.
    fn add_trigger(&self, index: usize, built: &mut Built, site: &mut Site<'_>) -> Result<(), InputError> {
        let (node, pose, Lineage { owner, shown }) =
            (&self.nodes[index], self.nodes[index].pose(), built.lineages[index]);
        let Some(trigger) = node.physics.trigger.as_deref() else { return Ok(()) };
        let members = self.trigger_parts(index);
        site.allowance.spend_triangles(members.len())?;
        let part = |part: &usize| {
            let own = self.nodes[*part].physics.trigger.as_deref();
            let filtered = if own.is_some_and(|own| own.collision_filter.is_some()) { own? } else { trigger };
            Some(Collider {
                finish: self.finish(filtered, &node.item(), site),
                ..self.collider(*part, own, pose, site)?
            })
        };
        let colliders: Vec<Collider> = members.iter().filter_map(part).collect();
        if colliders.is_empty() {
            return Ok(());
        }
        let carrier = built.holder(index).filter(|_| shown.is_none()).map(|(holder, body)| (holder, body.clone()));
        let kind = carrier
            .as_ref()
            .map_or(if shown.is_some() { BodyKind::Kinematic } else { BodyKind::Fixed }, |carrier| carrier.1.kind);
        let mut body = collider::body(&colliders, kind, true, site)?.0.sensor().kind(kind);
        let name = if owner == Some(index) {
            built.body_names.claim(&format!("{}/trigger", node.name), index)
        } else {
            node.name.clone()
        };
        if let Some((holder, carrier)) = carrier.filter(|_| kind != BodyKind::Fixed) {
            // About one centre, the two have one velocity.
            let centre = pose.to(self.nodes[holder].pose()).shifted(carrier.solid.centre()).position;
            body = Body { velocity: carrier.velocity, ..body.centre_of_mass(centre) };
            if let Some(mass) = carrier.mass {
                let moment = carrier
                    .inertia_of(mass)
                    .moments
                    .min_element()
                    .max(mass * body.solid.described().moments().min_element() * 1e-2);
                body = body
                    .mass(CARRIED * mass)
                    .inertia(DVec3::splat(CARRIED * moment))
                    .gravity_scale(carrier.gravity_scale);
                site.link(Link::fixed([&name, &self.nodes[holder].name]), &built.link_names.claim(&name, index));
            }
        }
        let drawn: Vec<usize> = members.into_iter().filter(|node| built.lineages[*node].owner.is_none()).collect();
        let figures = self.figures(&drawn, pose, site)?;
        self.enter(body, index, &name, shown, figures, site).map(drop)
    }
}

/// A mass or a moment of zero is infinite. `rotation` is the body's in the world, and `turn` takes spins from its node's axes to its own.
fn dynamic(
    motion: &Motion,
    centre: Option<DVec3>,
    colliders: &[Collider],
    [rotation, turn]: [DQuat; 2],
    item: &str,
    site: &mut Site<'_>,
) -> Result<Body, InputError> {
    let axes = turn * crate::scene::check::Rotation::Quaternion(motion.inertia_orientation).resolve()?;
    let infinite = motion.inertia_diagonal.map_or(glam::BVec3::FALSE, |moments| moments.cmpeq(DVec3::ZERO));
    let directions =
        (0..3).filter(|axis| !infinite.test(*axis)).map(|axis| (rotation * axes * DVec3::AXES[axis]).abs());
    let locked = directions.sum::<DVec3>().cmplt(DVec3::splat(1e-4));
    let [count, locks] = [infinite, locked].map(|axes| axes.bitmask().count_ones());
    let is_locked = count > 0 && locks == count;
    if count == 1 {
        let instead = if is_locked { "is locked about that axis of the world" } else { "takes the other two together" };
        site.warn(format_args!("{item}: no body has just one infinite moment of inertia, so it {instead}"));
    }
    let finite = |moments: DVec3| {
        let stand_in = if count == 2 && !is_locked { moments.max_element() * IMMOVABLE } else { moments.element_sum() };
        (DVec3::select(infinite, DVec3::splat(stand_in), moments), axes)
    };
    let given = Given {
        mass: motion.mass.filter(|mass| *mass != 0.0),
        centre,
        moments: motion.inertia_diagonal.filter(|_| count < 3).map(finite),
    };
    let body = dynamic_body(colliders, given, item, site)?.gravity_scale(motion.gravity_factor.unwrap_or(1.0));
    let spin = if is_locked {
        DVec3::select(locked, rotation * turn * motion.angular_velocity, DVec3::ZERO)
    } else {
        DVec3::ZERO
    };
    if motion.mass == Some(0.0) && motion.linear_velocity != DVec3::ZERO || spin.length() > 1e-6 {
        site.warn(format_args!(
            "{item}: it has no velocity along or about an axis on which its mass or moment is infinite"
        ));
    }
    Ok(body
        .lock_rotation(if is_locked { locked.into() } else { [false; 3] })
        .lock_translation([motion.mass == Some(0.0); 3]))
}
