//! What each frame's answer means for a contact's heat, its state and its events.

use super::{Blows, Touching};
use crate::body::dig::neighbour::Neighbour;
use crate::body::message::Letter;
use crate::body::report::{ContactState, EventKind, Report};
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Profile, Stage};
use crate::mail::{Delivery, Id};
use crate::mechanics::collision::collide::{Placed, Separation, separate};
use crate::mechanics::contact::patch::Load;
use crate::mechanics::pose::Pose;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;
use glam::DVec3;

/// What one frame did at a patch, or at all those on one neighbour.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub touches: bool,
    pub slides: bool,
    pub turns: bool,
    /// Its turning is on a round surface, and not about an edge.
    pub rolls: bool,
    /// The sizes of the impulses.
    pub normal: f64,
    pub friction: f64,
    pub overlap: f32,
    /// Joules of friction's work.
    pub heat: f64,
    /// The speed of the slip at the frame's end.
    pub slip: f64,
    /// The joules with which the two met, if they did so in this frame and the world has sound.
    pub clash: f64,
    /// If they have only now met: see [`blow_to_come`].
    pub to_come: f64,
}

/// An outcome, for heat and sound to read at the frame's end.
pub(crate) struct Rub {
    pub lower: Id,
    pub outcome: Outcome,
    /// The contact stuck in the frame before.
    pub stuck: bool,
}

impl Outcome {
    pub fn state(&self) -> Option<ContactState> {
        self.touches.then_some(match () {
            () if self.slides => ContactState::Sliding,
            () if self.turns && self.rolls => ContactState::Rolling,
            () if self.turns => ContactState::Tipping,
            () => ContactState::Sticking,
        })
    }

    pub fn add(&mut self, other: Self) {
        self.touches |= other.touches;
        // A patch that only brushes says nothing of those that bear.
        self.slides = match (self.normal > 0.0, other.normal > 0.0) {
            (true, false) => self.slides,
            (false, true) => other.slides,
            _ => self.slides || other.slides,
        };
        (self.turns, self.rolls) = (self.turns || other.turns, self.rolls || other.rolls);
        (self.normal, self.friction) = (self.normal + other.normal, self.friction + other.friction);
        (self.heat, self.clash) = (self.heat + other.heat, self.clash + other.clash);
        self.to_come = self.to_come.max(other.to_come);
        (self.overlap, self.slip) = (self.overlap.max(other.overlap), self.slip.max(other.slip));
    }
}

/// The energy with which a pair closes, if an `impulse` slows it from `closing` to `left`. It is zero if that is too slow to
/// call an impact.
pub(crate) fn clash(impulse: f64, [closing, left]: [f64; 2], scale: Scale) -> f64 {
    let stopped = (1.0 - left / closing).clamp(0.01, 1.0);
    if closing > 2.0 * scale.bounce() { impulse / stopped * closing / 2.0 } else { 0.0 }
}

/// What is left of a blow, if an `impulse` has slowed a pair from `closing` to `left`. The frame in which two meet only closes their
/// gap. `mass` is that of the heavier one that can move, which is all stopped if the other is held up.
pub(crate) fn blow_to_come(impulse: f64, [closing, left]: [f64; 2], mass: f64) -> f64 {
    if impulse > 0.0 && left > 0.0 {
        left * if closing > left { mass.min(impulse / (closing - left)) } else { mass }
    } else {
        0.0
    }
}

impl RigidBody {
    /// From a neighbour where it last said it was, with the normal pointing at this body.
    pub fn separation(&self, neighbour: &Neighbour, frame: u64) -> Separation {
        let Pose { position, rotation } = neighbour.motion.pose_at(frame, &self.laws);
        let own = Placed::new(&self.profile.solid, DVec3::ZERO, self.pose.rotation);
        let other = Placed::new(&neighbour.profile.solid, position - self.pose.position, rotation);
        separate(&own, &other, self.profile.scale.skin())
    }

    /// Takes in what its patches on lower neighbour `index` came to, with any elastic impacts.
    pub fn conclude(&mut self, index: usize, mut outcome: Outcome) {
        let (lower, seconds) = (&self.neighbours[index], self.laws.seconds);
        let Blows { normal, friction, heat, clash, .. } = lower.blows();
        outcome.add(Outcome {
            touches: normal > 0.0,
            slides: outcome.slides,
            normal,
            friction,
            heat,
            clash,
            ..Outcome::default()
        });
        self.heat += outcome.heat;
        if outcome.touches && self.laws.hears_rubs() {
            let stuck = lower.touch().is_some_and(|touch| touch.state != ContactState::Sliding);
            self.last_step.rubs.push(Rub { lower: self.ids[index], outcome, stuck });
        }
        let touch = outcome.state().map(|state| Touching {
            state,
            normal_load: outcome.normal / seconds,
            friction: outcome.friction / seconds,
            overlap: outcome.overlap,
            slip: outcome.slip as f32,
        });
        self.note_touch(index, touch, outcome.normal + outcome.to_come);
    }

    /// `blow` is the impulse that it begins with, if it does so now.
    pub fn note_touch(&mut self, index: usize, touch: Option<Touching>, blow: f64) {
        let neighbour = &mut self.neighbours[index];
        let slides = |touch: Option<Touching>| touch.map(|touch| touch.state == ContactState::Sliding);
        let kind = match (slides(neighbour.touch()), slides(touch)) {
            (None, None) if neighbour.is_inherited => Some(EventKind::ContactEnded),
            (None, Some(_)) if !neighbour.is_inherited => Some(EventKind::ContactBegan),
            (Some(_), None) => Some(EventKind::ContactEnded),
            (Some(false), Some(true)) => Some(EventKind::Slipped),
            (Some(true), Some(false)) => Some(EventKind::Stuck),
            _ => None,
        };
        neighbour.set_touch(touch);
        neighbour.is_inherited = false;
        match kind {
            Some(EventKind::ContactBegan) => self.laws.report(Report::Met(self.id, self.ids[index], blow as f32)),
            Some(kind) => self.laws.report(Report::Event(self.id, kind, Some(self.ids[index]))),
            None => {}
        }
    }

    /// A floor may bear thousands, so it hears only of a change in the force of over `share`, and after all else is done.
    pub fn tell_anchor(&mut self, index: usize, load: Load, offset: DVec3, share: f64, post: &mut Outbox<'_>) {
        let anchor = &mut self.neighbours[index];
        let (total, bond) = (load.total(), anchor.bond());
        let told = bond.agreed_load();
        let is_news = total.linear.distance(told.linear) > share * told.linear.length();
        bond.load = load;
        bond.agree(None, Some(if is_news { total } else { told }));
        if is_news {
            let load = load.without_rounding(self.profile.radius);
            post.send(
                &anchor.address,
                Delivery::At(Stage::End.during(post.turn().frame)),
                Letter::load(load.reaction(offset)),
            );
        }
    }
}

/// The fastest that the two surfaces can approach.
pub(crate) fn closing(own: &Profile, velocity: Spatial, other: &Profile, theirs: Spatial) -> f64 {
    let swing = |profile: &Profile, spin: DVec3| if spin == DVec3::ZERO { 0.0 } else { spin.length() * profile.swing };
    velocity.linear.distance(theirs.linear) + swing(own, velocity.angular) + swing(other, theirs.angular)
}

/// The smaller radius of the two that roll, and zero if neither does. A dynamic hull or compound rolls on the height of its
/// centre over the contact, which lies at `point` from the first one's. The second is at `offset`.
pub(crate) fn rolling_radius([own, other]: [&Profile; 2], normal: DVec3, point: DVec3, offset: DVec3) -> f64 {
    let radius = |profile: &Profile, arm: DVec3| match profile.solid {
        Solid::Hull(_) | Solid::Compound(_) => profile.inertia.map(|_| arm.dot(normal).abs()),
        _ => profile.solid.rolling_radius(),
    };
    match (radius(own, point), radius(other, point - offset)) {
        _ if own.solid.is_point() || other.solid.is_point() => 0.0,
        (Some(first), Some(second)) => first.min(second),
        (first, second) => first.or(second).unwrap_or(0.0),
    }
}
