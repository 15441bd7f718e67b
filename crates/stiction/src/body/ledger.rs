//! A body's own account of the forces on it, as tracing events. `docs/tracing.md` lists their fields.
//!
//! An account stands until the body gives another, so one that rests or glides says nothing.

use glam::DVec3;
use tracing::{Span, debug, debug_span};

use crate::body::Outbox;
use crate::body::dig::neighbour::Neighbour;
use crate::body::effects::influence::Entry;
use crate::body::rigid::RigidBody;
use crate::mechanics::contact::patch::Load;
use crate::mechanics::contact::surface::FrictionLaw;
use crate::mechanics::spatial::Spatial;

pub(crate) const TARGET: &str = "stiction::ledger";

/// The last line of an account.
#[derive(Default)]
pub(crate) struct Balance {
    pub method: &'static str,
    pub mass: Option<f64>,
    pub gravity: DVec3,
    pub wind: DVec3,
    /// Velocities at the frame's start, after any action, and at its end.
    pub start: DVec3,
    pub end: Spatial,
    /// The size of its spin at the start, if that is not the one that it ends with.
    pub start_spin: Option<f64>,
    /// The speed of a belt's surface.
    pub belt: f64,
}

/// World, frame and body.
fn heading<'a>(post: &'a Outbox<'_>) -> (u64, u64, &'a str) {
    (post.tracer().world, post.turn().frame + 1, &post.address().name)
}

fn span() -> Span {
    debug_span!(target: TARGET, "ledger")
}

/// Whether any subscriber reads accounts.
#[inline]
pub(crate) fn is_kept(post: &Outbox<'_>) -> bool {
    !span().is_disabled() || post.tracer().with_own(|| !span().is_disabled()) == Some(true)
}

fn write_force(source: &'static str, other: Option<&str>, impulse: DVec3, post: &Outbox<'_>) {
    let ((world, frame, body), DVec3 { x, y, z }) = (heading(post), impulse * post.tracer().rate);
    debug!(name: "force", target: TARGET, { body, source, other, x, y, z, world, frame }, "force");
}

/// Enters an `impulse` that acts in this frame alone.
pub(crate) fn enter(source: &'static str, other: Option<&str>, impulse: DVec3, post: &Outbox<'_>) {
    post.tracer().emit(|| write_force(source, other, impulse, post));
}

/// What `law` multiplies its coefficients by to give ratios to the `normal` load, along this `friction`.
fn reach(law: FrictionLaw, normal: DVec3, friction: DVec3) -> f64 {
    let reach = match (law, normal.try_normalize()) {
        (FrictionLaw::ConstantLimit, Some(_)) => normal.length().recip(),
        (FrictionLaw::ConstantLimit, None) => 0.0,
        (FrictionLaw::Pyramid(_), Some(normal)) => {
            // As `Patch::face_the_world` turns it.
            let first = if normal.x.abs() < 0.999 { DVec3::X } else { DVec3::Z }.reject_from(normal).normalize();
            let flat = DVec3::new(friction.dot(first), friction.dot(normal.cross(first)), 0.0);
            flat.length() / law.size(flat)
        }
        _ => 1.0,
    };
    if reach.is_finite() { reach } else { 1.0 }
}

impl Balance {
    fn write(&self, post: &Outbox<'_>) {
        let ((world, frame, body), Self { method, mass, gravity, wind, start, start_spin, end, belt }) =
            (heading(post), self);
        debug!(name: "balance", target: TARGET, {
            body, method, mass, x = end.linear.x, y = end.linear.y, z = end.linear.z, spin = end.angular.length(), belt,
            wind = (*wind != DVec3::ZERO).then(|| wind.length()),
            start_spin = start_spin.unwrap_or(end.angular.length()), start_x = start.x, start_y = start.y, start_z = start.z,
            gravity_x = gravity.x, gravity_y = gravity.y, gravity_z = gravity.z, world, frame, round = post.round()
        }, "balance");
    }

    /// The whole account of a body that no force moves.
    pub fn give(&self, post: &Outbox<'_>) {
        post.tracer().emit(|| self.write(post));
    }
}

impl RigidBody {
    /// Accounts for the frame just stepped. `start` is the velocity that was shown before the step, and `changes` are those
    /// that the solver made and no force did.
    pub fn account_for_step(
        &self,
        method: &'static str,
        start: Spatial,
        changes: [(&'static str, DVec3); 2],
        post: &Outbox<'_>,
    ) {
        post.tracer().emit_within(span, || {
            for (source, change) in changes.into_iter().filter(|(_, change)| *change != DVec3::ZERO) {
                write_force(source, None, change * self.inertia.mass, post);
            }
            for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.blows().impulse != DVec3::ZERO) {
                write_force("impact", Some(&neighbour.address.name), neighbour.blows().impulse, post);
            }
            self.write_account(method, start, post);
        });
    }

    /// Accounts for a frame in which it makes no step.
    pub fn account_as_it_stands(&self, method: &'static str, post: &Outbox<'_>) {
        post.tracer().emit_within(span, || self.write_account(method, self.shown_velocity(), post));
    }

    fn write_account(&self, method: &'static str, start: Spatial, post: &Outbox<'_>) {
        let (laws, frame) = (&*self.laws, post.turn().frame);
        for push in self.pushes.iter().filter(|push| !push.is_over(frame)) {
            let ((world, _, body), since) = (heading(post), push.first_frame + 1);
            let (other, mean) = (
                push.hand.as_ref().map(|hand| &*hand.name),
                push.impulse(frame, laws.seconds, self.pose.rotation) * post.tracer().rate,
            );
            let (source, DVec3 { x, y, z }, twist) =
                (if other.is_some() { "hand" } else { "push" }, mean.linear, mean.angular.length());
            debug!(name: "force", target: TARGET, { body, source, other, x, y, z, twist, since, world, frame = frame + 1 }, "force");
        }
        if let Some(influences) = &self.influences {
            influences.account(|Entry { source, other, link, impulse, motor }| {
                let (motor, strength) = motor.unzip();
                let ((world, frame, body), mean) = (heading(post), impulse * post.tracer().rate);
                let (DVec3 { x, y, z }, twist) = (mean.linear, mean.angular.length());
                debug!(name: "force", target: TARGET, { body, source, other, link, motor, strength, x, y, z, twist, world, frame }, "force");
            });
        }
        for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.touch().is_some() || neighbour.is_loaded())
        {
            self.write_contact(neighbour, neighbour.load(), post);
        }
        let (mass, end) = (Some(self.inertia.mass), self.shown_velocity());
        let (start, start_spin) = (start.linear, Some(start.angular.length()));
        Balance { method, mass, gravity: laws.gravity, wind: laws.wind, start, end, start_spin, belt: 0.0 }.write(post);
    }

    fn write_contact(&self, neighbour: &Neighbour, load: Load, post: &Outbox<'_>) {
        let ((world, frame, body), rate, law) = (heading(post), post.tracer().rate, self.law(neighbour));
        let (normal, friction) = (load.normal.linear * rate, load.friction.linear * rate);
        let twist = (load.friction.angular.dot(normal.normalize_or_zero()) * rate).abs();
        let reach = reach(law.friction_law, normal, friction);
        let fading = f64::from(self.profile.surface.fading.max(neighbour.profile.surface.fading));
        debug!(name: "contact", target: TARGET, {
            body, other = &*neighbour.address.name, state = neighbour.touch().map(|touch| touch.state.as_str()),
            normal_x = normal.x, normal_y = normal.y, normal_z = normal.z,
            friction_x = friction.x, friction_y = friction.y, friction_z = friction.z, twist,
            static_friction = law.static_friction * reach, kinetic_friction = law.kinetic_friction * reach,
            law = (law.friction_law != FrictionLaw::Cone).then(|| law.friction_law.as_str()),
            facets = if let FrictionLaw::Pyramid(facets) = law.friction_law { Some(u64::from(facets)) } else { None },
            stiffness = law.softness().map(|softness| softness.stiffness), fading = (fading > 0.0).then_some(fading),
            world, frame
        }, "contact");
    }
}
