//! The rule for a group's substeps: the fewest that keep every error within its tolerance.
//!
//! - A load `F` sinks a contact by `F h² / (κ m)`, and opens a joint likewise. These errors *last*, and may be [`SAG`] of
//!   a body's size. They add up along a load's path, so a body's [`Sag`] counts too. They are kept as `e n²`, which no
//!   change in the substeps `n` alters.
//! - A sudden change of speed `u` opens a joint by `u h` before its other body follows, or more where a joint is
//!   [soft](softness). That error *passes*, and may be [`PASSING`] times as much. It is foreseen a frame ahead, and also
//!   measured.
//! - A heavy body sinks into the pile that it lands on, until its blow has reached the ground. That is foreseen too.
//!
//! A body that needs more floods that at once, and a group that has needed fewer for a while takes fewer.

use serde::{Deserialize, Serialize};

use super::Relaxing;
use super::baton::Baton;
use super::partners::Linkage;
use super::pass::FURTHEST_TURN;
use crate::body::contact::closing;
use crate::body::dig::neighbour::Neighbour;
use crate::body::dig::rank::HEAVY;
use crate::body::exact::Before;
use crate::body::rigid::RigidBody;
use crate::mechanics::collision::collide::Separation;
use crate::mechanics::link::LinkKind;
use crate::mechanics::relay::FIRMNESS;
use crate::mechanics::tolerance::{SAG, Scale};

/// The substeps that a group may take. They are few, since each level floods it separately.
pub(super) const LEVELS: [u8; 17] = [4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 48, MANY, 96, 128, 176, MOST];
pub(crate) const MOST: u8 = 240;
/// The most that links and turning call for. Joints that these cannot follow are damped, and give way.
pub(super) const MANY: u8 = 64;
/// A group takes fewer only in every such frame, so that all its bodies do so together. It keeps those of which it needs
/// this share, so that it does not go back and forth.
const REVIEW: u64 = 4;
const SPARE: f32 = 0.9;
const PASSING: f32 = 4.0;
/// Sag cannot be seen beside sliding and tumbling at a speed `v`, so it may be `2 v² / g` more, up to this many times as
/// much. One edge's error may be as much as a passing one.
const MOST_CHURNING: f32 = 16.0;
/// Radians that a linked body may turn in a substep. A joint follows an arc by chords. Past a radian in a frame
/// it takes more, since the errors of the chords add up.
const TURN_IN_A_SUBSTEP: f32 = 0.2;
/// The most that [`crate::mechanics::relay::JointConstraint::swing`] may be.
const CALM_SWING: f32 = 0.25;
/// The share of its travel while a blow crosses a joint that a body is left out by, as measured on random assemblies.
const UNCLOSED: f32 = 0.1;
/// A body that lands at a speed `u` on one with `1 / r` of its mass sinks into a pile by this times `(√r − 1) u h`.
const SINKING: f32 = 6.0;
/// The cosine within which what lies behind a struck body is in the blow's way.
const IN_LINE: f64 = 0.8;
/// The share of its size by which a grip may sink as it closes. What it holds is falling until then.
const GRIPPING: f32 = SAG / 32.0;
/// A group is calm while its churning allows it no more than this many times its sag.
const CALM: f32 = 1.5;
/// An error counts as lasting only as far as it could have grown by this factor, and by a weight, in each frame.
const ERROR_GROWTH: f32 = 1.25;

/// The largest errors of the edges that a body solves, in this frame.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Needs {
    /// Lasting ones, of its contacts and of its links.
    contacts: f32,
    links: f32,
    /// The substeps that passing ones call for, and a heavy body that is about to land on it or on a partner.
    passing: f32,
    landing: [f32; 2],
    /// The fastest that a loaded contact slides or rolls.
    churn: f32,
}

impl Needs {
    pub fn note_contact(&mut self, sag: f32) {
        self.contacts = self.contacts.max(sag);
    }

    pub fn note_churn(&mut self, speed: f32) {
        self.churn = self.churn.max(speed);
    }

    /// A link has this lasting `error`, and was seen to stand open by `gap` with these `substeps`.
    pub fn note_link(&mut self, error: f32, gap: f32, substeps: u8) {
        self.links = self.links.max(error);
        self.passing = self.passing.max(f32::from(substeps) * (gap / (PASSING * SAG)).sqrt());
    }

    /// See [`for_landing`]. The light body is at this `end` of the edge.
    pub fn note_landing(&mut self, end: usize, speed: f32, ratio: f32, seconds: f64, scale: Scale) {
        self.landing[end] = self.landing[end].max(for_landing(speed, ratio, seconds, scale));
    }

    /// A linked body's speed is about to change at once by `speed`, in a group with this [`softness`].
    pub fn note_blow(&mut self, speed: f32, seconds: f64, scale: Scale, softness: f32) {
        self.passing = self.passing.max(for_blow(speed, seconds, scale, softness));
    }
}

/// How far a body has sunk toward the ground: the mean over its supports, by their loads, of how far each has sunk and
/// it into that.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sag {
    /// As of the last pass, and the sums that this one has made so far.
    last: f32,
    weighted: f32,
    weight: f32,
}

impl Sag {
    /// The body lies on one that has sunk by `beneath`, with this `weight`, and sinks into it by `more`.
    #[inline(always)]
    pub fn add(&mut self, beneath: &Self, more: f32, weight: f32) {
        (self.weighted, self.weight) = (self.weighted + (beneath.last + more) * weight, self.weight + weight);
    }

    /// Ends a pass.
    #[inline(always)]
    pub fn settle(&mut self) {
        *self = Self { last: self.weighted / self.weight.max(f32::MIN_POSITIVE), ..Self::default() };
    }

    pub fn get(&self) -> f32 {
        self.last
    }
}

pub(super) fn level(substeps: f32) -> u8 {
    LEVELS.into_iter().find(|level| f32::from(*level) >= substeps).unwrap_or(MOST)
}

fn up_to_many(needed: f32) -> f32 {
    needed.min(f32::from(MANY))
}

/// For the frame after `frame`, in which a group has these `substeps` and has lately `needed` these.
pub(super) fn next(frame: u64, substeps: u8, needed: f32) -> u8 {
    if frame.is_multiple_of(REVIEW) { level(needed / SPARE).min(substeps) } else { substeps }
}

pub(super) fn is_a_level(substeps: u8) -> bool {
    LEVELS.contains(&substeps)
}

/// `g dt² / size`: the scale of the sag that a body's own weight causes.
fn fall_over_size(body: &RigidBody) -> f32 {
    body.laws.fall / body.profile.scale.size as f32
}

/// The part of the error `now` that lasts, given that of the `last` frame. A blow passes, and calls for no substeps.
#[inline]
pub(super) fn lasting(now: f32, last: f32, body: &RigidBody) -> f32 {
    now.min(most_lasting(last, body))
}

/// The same for a contact, which keeps the errors of the two frames `before`. In a calm group, what has been there for
/// three frames is no blow, however suddenly it came.
#[inline]
pub(super) fn lasting_sag(now: f32, last: f32, before: &mut [f32; 2], baton: &Baton, body: &RigidBody) -> f32 {
    let [first, second] = std::mem::replace(before, [now, before[0]]);
    lasting(now, last, body).max(if churning(baton) <= CALM { now.min(first).min(second) } else { 0.0 })
}

/// The most that can count as lasting in the frame after one with this `last` error.
#[inline]
pub(super) fn most_lasting(last: f32, body: &RigidBody) -> f32 {
    ERROR_GROWTH * last + fall_over_size(body).max(SAG)
}

/// A joint's `gap` and `swing` with these `substeps`, as one error.
pub(super) fn joint_error(gap: f32, swing: f32, substeps: u8) -> f32 {
    gap.max(swing * (SAG / CALM_SWING)) * f32::from(substeps).powi(2)
}

fn for_blow(speed: f32, seconds: f64, scale: Scale, softness: f32) -> f32 {
    speed * seconds as f32 * softness.max(scale.size.recip() as f32) / (PASSING * SAG)
}

/// For a body that lies on others, as one with `ratio` times its mass lands on it. The pile must stand that as it would a
/// lasting load.
fn for_landing(speed: f32, ratio: f32, seconds: f64, scale: Scale) -> f32 {
    SINKING * (ratio.sqrt() - 1.0).max(0.0) * speed * (seconds / scale.size) as f32 / SAG
}

/// The [`softness`] of a body that cannot make way for a dynamic one that has `ratio` times its mass.
pub(super) fn softness_under(ratio: f32, scale: Scale) -> f32 {
    if ratio.is_finite() { ratio * UNCLOSED / scale.size as f32 } else { 0.0 }
}

/// The gap that a blow opens at the body's joints, as a share of its size, for each metre that it travels in a substep.
pub(super) fn softness(body: &RigidBody) -> f32 {
    let passes = body.links().into_iter().flat_map(|links| &links.edges).flat_map(|edge| {
        let partner = edge.inertia.map_or(0.0, |partner| partner.mass);
        edge.links.iter().map(move |link| link.joint.passes_to_cross(link.is_on_second(), &body.inertia, partner))
    });
    softness_under(passes.fold(0.0, f32::max), body.profile.scale)
}

/// For a body's own turn in a frame. Contacts take a corner's path as straight, so a long body that turns too far in a
/// substep gets their last moment about its own length, where it has little inertia, and gains energy.
fn for_turning(body: &RigidBody, linkage: &Linkage, may_touch: bool) -> f32 {
    let turn = (body.velocity.angular.length() * body.laws.seconds) as f32;
    match () {
        // A pass carries a turn across one gear, and no gap shows that it has yet to reach the next.
        () if linkage.is_in_gear_train => f32::INFINITY,
        () if linkage.count > 0.0 => turn * turn.max(1.0) / TURN_IN_A_SUBSTEP,
        () if may_touch && body.profile.swing > 0.0 => turn / FURTHEST_TURN,
        () => 0.0,
    }
}

/// For a body that begins to relax. One that stood under `n` of its weights may lie under `n` layers. One that moves
/// counts only the sag of its own supports, which is that of `√(2 n)` layers. One that has settled takes no
/// fewer, since a load may have come to it in the sweeps.
pub(super) fn foreseen(body: &RigidBody, linkage: &Linkage, before: Before) -> [f32; 3] {
    let weight = body.gravity() * (body.inertia.mass * body.laws.seconds);
    let lift: f64 =
        body.neighbours.iter().map(|other| (-other.steady().normal.linear.as_dvec3().dot(weight)).max(0.0)).sum();
    let weights = (lift / weight.length_squared()).max(1.0);
    let under = |layers: f64| (fall_over_size(body) / FIRMNESS * (layers * (layers + 1.0) / 2.0) as f32 / SAG).sqrt();
    let for_own = under((2.0 * weights).sqrt()) / PASSING.sqrt();
    let for_loads = match before {
        Before::Relaxed(substeps) => f32::from(substeps) * SPARE,
        Before::Settled(substeps) => (f32::from(substeps) * SPARE).max(for_own),
        Before::Stood | Before::Glided => under(weights),
        Before::Moved => for_own,
    };
    // A grip that has only just left the relay is closed already, and stiffening it at once would shake it.
    let squeeze = if matches!(before, Before::Relaxed(_)) { 0.0 } else { for_squeeze(body, coming_frame(body)) };
    [for_loads.max(squeeze), 0.0, for_what_passes(body, linkage)]
}

fn coming_frame(body: &RigidBody) -> u64 {
    body.announced.frame.max(body.last_step.frame.map_or(0, |frame| frame + 1))
}

/// For a body that a motor or a force presses on a dynamic one, and that moves with it. With fewer, its grip would build up too slowly to hold.
fn for_squeeze(body: &RigidBody, frame: u64) -> f32 {
    let (seconds, profile) = (body.laws.seconds, &*body.profile);
    if body.influences.is_none() && body.pushes.is_empty() {
        return 0.0;
    }
    let links = body.links().into_iter().flat_map(|links| &links.edges).flat_map(|edge| &edge.links);
    let motors = links.flat_map(|link| link.joint.motors());
    let motors: f64 = motors.map(|(turns, (_, strength))| strength / if turns { profile.radius } else { 1.0 }).sum();
    let force = motors + body.pushed(frame).linear.length() / seconds;
    let error = |other: &Neighbour| {
        let mobility = body.inertia.mass.recip() + other.profile.mass().recip();
        (force * mobility * seconds * seconds / profile.scale.smaller(other.profile.scale).size) as f32 / FIRMNESS
    };
    let is_gripped = |other: &&Neighbour| {
        let slip = body.velocity - other.motion.velocity_at(frame, &body.laws);
        let touches = || other.is_loaded() || body.separation(other, frame).distance < profile.scale.margin();
        force > 0.0 && other.is_dynamic && slip.speed(profile.radius) < profile.scale.speed / 4.0 && touches()
    };
    up_to_many((body.neighbours.iter().filter(is_gripped).map(error).fold(0.0, f32::max) / GRIPPING).sqrt())
}

/// For the blows, motors and turning of a body that begins to relax, or that a command has jolted.
pub(super) fn for_what_passes(body: &RigidBody, linkage: &Linkage) -> f32 {
    let frame = coming_frame(body);
    let blows = body.neighbours.iter().map(|other| for_first_blow(body, linkage, other, frame)).fold(0.0, f32::max);
    up_to_many(for_motors(body).max(for_turning(body, linkage, true))).max(blows)
}

/// For a free body that a blow may throw at others. A pass stops it short only of the last that it meets, so it must not cross one in a substep.
pub(super) fn for_throw(body: &RigidBody, frame: u64) -> f32 {
    (2.0 * body.thrown_in(frame) / body.profile.scale.size) as f32
}

/// For the blow that `other` may give a body in the `frame` in which it begins to relax.
fn for_first_blow(body: &RigidBody, linkage: &Linkage, other: &Neighbour, frame: u64) -> f32 {
    let theirs = other.motion.velocity_at(frame, &body.laws);
    let (ratio, scale) = (other.profile.mass() / body.inertia.mass, body.profile.scale);
    let is_crushed = other.is_dynamic && (!linkage.is_in_assembly || ratio >= HEAVY);
    let landing = if is_crushed { for_first_landing(body, other, frame) } else { 0.0 };
    if !linkage.is_in_assembly {
        return landing;
    }
    let (speed, ratio) = (closing(&body.profile, body.velocity, &other.profile, theirs) as f32, ratio as f32);
    let is_exact = linkage.eliminates_contacts && !other.is_dynamic;
    let softness = if is_exact { 0.0 } else { linkage.softness.max(softness_under(ratio, scale)) };
    up_to_many(for_blow(speed / (1.0 + ratio.recip()), body.laws.seconds, scale, softness).max(landing))
}

/// The same, for a heavier one that catches the body against something.
fn for_first_landing(body: &RigidBody, other: &Neighbour, frame: u64) -> f32 {
    let (ratio, scale, seconds) =
        ((other.profile.mass() / body.inertia.mass) as f32, body.profile.scale, body.laws.seconds);
    // A heavy body that only lies on it is a blow too, until its weight has reached the ground.
    let theirs = other.motion.velocity_at(frame, &body.laws).linear + body.laws.gravity * seconds;
    if for_landing(theirs.length() as f32, ratio, seconds, scale) <= f32::from(LEVELS[0]) {
        return 0.0;
    }
    let Separation { normal, distance, .. } = body.separation(other, frame);
    // Once the sweeps have loaded the two, its own speed is no relief: the far end of its row may be about to stop.
    let relief = if other.bond.is_some() { 0.0 } else { body.velocity.linear.dot(normal).max(0.0) };
    let speed = theirs.dot(normal) - relief;
    // It makes way, unless something is behind it.
    let is_behind = |behind: &Neighbour| {
        let Separation { normal: back, distance, .. } = body.separation(behind, frame);
        // Between two that are heavy it is pinched, and solved exactly.
        let is_light = other.profile.mass().min(behind.profile.mass()) < HEAVY * body.inertia.mass;
        (is_light || body.is_linked()) && back.dot(normal) < -IN_LINE && distance < speed * seconds
    };
    let is_caught = distance < 2.0 * speed * seconds && body.neighbours.iter().any(is_behind);
    if is_caught { for_landing(speed as f32, ratio, seconds, scale) } else { 0.0 }
}

/// A motor may change its body's speed in one pass, and the body's other links open for a substep before they follow.
fn for_motors(body: &RigidBody) -> f32 {
    let Some(links) = body.links().filter(|links| links.edges.len() > 1 && links.branch.is_none()) else { return 0.0 };
    let (seconds, radius) = (body.laws.seconds, body.profile.radius);
    let turning = body.inertia.mobility(body.boundary.rotation).angular.diagonal().min_element();
    let jolts = links.edges.iter().flat_map(|edge| &edge.links).filter_map(|link| {
        let (speed, strength) = link.joint.motor?;
        let (mobility, arm) =
            if link.joint.kind == LinkKind::Slider { (body.inertia.mass.recip(), 1.0) } else { (turning, radius) };
        Some(speed.abs().min(strength * seconds * mobility) * arm)
    });
    (jolts.fold(0.0, f64::max) * seconds / body.profile.scale.size) as f32 / SAG
}

/// How many times its tolerance a group may sag.
fn churning(baton: &Baton) -> f32 {
    (1.0 + 2.0 * baton.outlook.churn().powi(2) / SAG).min(MOST_CHURNING)
}

impl Relaxing {
    /// Takes the substeps for a blow from `other`, which it is drawing in.
    pub(super) fn expect_landing(&mut self, body: &RigidBody, other: &Neighbour, frame: u64) {
        // An assembly that stands on the ground gives as one body of all its mass.
        let whole = self.member.as_ref().map(|member| member.branch.mass);
        let lies = |baton: &&mut Baton| baton.sag.get() > 0.0 || whole.is_some() && baton.outlook.is_held();
        let Some(baton) = self.baton.as_deref_mut().filter(lies) else { return };
        let falling = other.motion.velocity_at(frame, &body.laws).linear.as_vec3a();
        let speed = body.velocity.linear.as_vec3a().dot(body.laws.up).min(0.0) - falling.dot(body.laws.up);
        let ratio = (other.profile.mass() / whole.unwrap_or(body.inertia.mass)) as f32;
        if whole.is_none() && self.floor.is_some() && f64::from(ratio) >= HEAVY {
            return;
        }
        let needed = for_landing(speed, ratio, body.laws.seconds, body.profile.scale) / churning(baton);
        baton.outlook.note_need([0.0, 0.0, needed]);
        self.raise(level(needed));
    }

    /// Sets the next frame's substeps, for a body that has just ended one.
    pub(super) fn choose_substeps(&mut self, baton: &mut Baton, body: &RigidBody) {
        let Needs { contacts, links, passing, landing, churn } = std::mem::take(&mut self.watch.needs);
        baton.outlook.note_churn(churn / body.profile.scale.speed as f32);
        let churning = churning(baton);
        let eased = churning.min(PASSING);
        let [contacts, links] =
            [(baton.sag.get() / churning).max(contacts / eased), links / eased].map(|error| (error / SAG).sqrt());
        // No churning hides how slowly a light part of an assembly takes a landing: it would give the blow back frames later.
        let crushed = if self.member.is_some() { landing[0] } else { 0.0 };
        let passing = up_to_many(passing.max(crushed).max(for_turning(body, &self.linkage, self.active > 0)));
        // A body that has only hopped off another is no pile to land on.
        let landing = if baton.sag.get() > 0.0 { landing[0].max(landing[1]) } else { landing[1] };
        let is_alone_in_trembling = self.watch.tremor.trembles && baton.outlook.churn() == 0.0;
        let contacts = if is_alone_in_trembling { contacts.max(self.watch.tremor.substeps()) } else { contacts };
        let needed = [contacts, up_to_many(links), passing.max(landing / churning)];
        baton.outlook.note_softness(self.linkage.softness);
        baton.outlook.note_need(needed);
        self.watch.needed = level(needed.into_iter().fold(0.0, f32::max));
        // Its neighbours have seen what it meant to take, so only more than that is news.
        let meant = baton.stance.next_substeps;
        self.substeps = meant.max(baton.totals.next_substeps).max(self.watch.needed);
        self.is_raised = self.substeps > meant;
    }
}
