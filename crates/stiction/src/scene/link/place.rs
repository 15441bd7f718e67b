//! Fixing a link to its bodies as they lie.

use glam::{DMat3, DQuat, DVec2, DVec3};

use super::{Bound, Freedom, Link, Servo, Travel};
use crate::mechanics::contact::surface::Softness;
use crate::mechanics::link::{Coordinate, Joint, LinkKind, Restraint};
use crate::mechanics::pose::Pose;
use crate::mechanics::shape::solid::Solid;
use crate::scene::check::Rotation;

/// A body as a link is added. The world is the default one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Standing {
    /// That of its shape's origin.
    pose: Pose,
    centre: DVec3,
    radius: Option<f64>,
    /// What it turns about, in its own axes.
    axle: Option<DVec3>,
}

impl Standing {
    /// `pose` is that of its centre of mass.
    pub fn of(solid: &Solid, pose: Pose, axle: Option<DVec3>) -> Self {
        Self { pose: pose.shifted(-solid.centre()), centre: solid.centre(), radius: solid.rolling_radius(), axle }
    }

    fn own(&self, point: DVec3) -> DVec3 {
        self.pose.rotation.conjugate() * (point - self.pose.position)
    }
}

impl Link {
    /// The same checked link, with all that it left to the bodies' poses filled in. It no longer depends on them.
    pub(crate) fn placed(mut self, bodies: [Standing; 2]) -> Self {
        if self.kind == LinkKind::Apart {
            return Self { handles: Vec::new(), ..self };
        }
        let centre = bodies[0].pose.shifted(bodies[0].centre).position;
        let anchors = self.anchors.unwrap_or_else(|| match (self.spans(), self.pivot) {
            (true, pivot) => [bodies[0].centre, pivot.unwrap_or(bodies[1].centre)],
            (false, pivot) => bodies.map(|body| body.own(pivot.unwrap_or(centre))),
        });
        let points = [0, 1].map(|side| bodies[side].pose.shifted(anchors[side]).position);

        if self.kind == LinkKind::Spring || self.is_rod() {
            self.length.get_or_insert(points[0].distance(points[1]));
        }
        let (has_up, up) = (matches!(self.kind, LinkKind::Wheel | LinkKind::SixDof), self.up.unwrap_or(DVec3::Y));
        let toward = |axis: DVec3| {
            let axis = axis.normalize_or(DVec3::X);
            match Some(axis.cross(up.normalize())).filter(|side| has_up && side.length() >= 1e-6).map(DVec3::normalize)
            {
                Some(side) => DQuat::from_mat3(&DMat3::from_cols(axis, side.cross(axis), side)),
                None => DQuat::from_rotation_arc(DVec3::X, axis),
            }
        };
        let mut axes = [self.axis.unwrap_or(if has_up { DVec3::X } else { centre - points[0] }); 2];
        if self.kind == LinkKind::Gear {
            let radii = bodies[0].radius.zip(bodies[1].radius);
            self.ratio.get_or_insert(radii.map_or(1.0, |(first, second)| (first / second).clamp(1e-6, 1e6)));
            let [first, second] =
                bodies.map(|body| self.axis.unwrap_or(body.pose.rotation * body.axle.unwrap_or(DVec3::Y)));
            axes = [first, if first.dot(second) < -1e-9 { -second } else { second }];
        } else {
            self.anchors = Some(anchors);
        }
        if !self.spans() {
            let frame = |side: usize| Rotation::Quaternion(bodies[side].pose.rotation.conjugate() * toward(axes[side]));
            self.frames.get_or_insert([0, 1].map(frame));
        }
        Self { pivot: None, axis: None, up: None, handles: Vec::new(), ..self }
    }

    /// The mechanics of one that has been [placed](Self::placed), for bodies with these centres of mass.
    pub(crate) fn joint(&self, centres: [DVec3; 2]) -> Joint {
        let own = match self.kind {
            LinkKind::Wheel => Restraint::free(Coordinate::Twist),
            LinkKind::Hinge | LinkKind::Ball => self.travel.restraint(Coordinate::Twist),
            _ => self.travel.restraint(Coordinate::Length),
        };
        // A hinge that is not known to have wound stands within its limits, if that tells.
        let middle =
            own.limits.filter(|[low, high]| self.kind == LinkKind::Hinge && high - low < std::f64::consts::TAU);
        let middle = DVec2::X * middle.map_or(0.0, |[low, high]| low.midpoint(high));
        Joint {
            kind: self.kind,
            anchors: self.anchors.map_or([DVec3::ZERO; 2], |anchors| [0, 1].map(|side| anchors[side] - centres[side])),
            frames: self
                .frames
                .map_or([DQuat::IDENTITY; 2], |frames| frames.map(|frame| frame.resolve().unwrap_or_default())),
            spring: Softness { stiffness: self.stiffness.unwrap_or(0.0), damping: self.damping.unwrap_or(0.0) },
            length: self.length.unwrap_or(0.0),
            ratio: self.ratio.or(self.pitch.map(|pitch| pitch / std::f64::consts::TAU)).unwrap_or(1.0),
            limits: own.limits,
            motor: own.motor,
            friction: own.friction,
            collides: self.collides(),
            restraints: self.restraints().into(),
            turns: self.turns.map_or(middle, |turns| turns.map(f64::to_radians).into()),
            strength: self.strength.map(|most| most.unwrap_or(f64::INFINITY)),
        }
    }

    fn restraints(&self) -> Vec<Restraint> {
        let Travel { limits, motor, servo, friction } = self.travel;
        let given = |travel: Travel| (travel != Travel::free()).then_some(travel);
        let seek = |coordinate: Coordinate, limits: Option<[f64; 2]>, servo: Option<Servo>| {
            given(Travel { limits, servo, ..Travel::free() }).map(|travel| travel.restraint(coordinate))
        };
        let all = match self.kind {
            LinkKind::Hinge => [seek(Coordinate::Twist, None, servo), None, None],
            LinkKind::Slider => [seek(Coordinate::Shift(0), None, servo), None, None],
            LinkKind::Distance => [seek(Coordinate::Length, None, servo), None, None],
            LinkKind::Ball => {
                let straight =
                    |axis: u8| seek(Coordinate::Swing(axis), None, servo.map(|servo| Servo { target: None, ..servo }));
                [seek(Coordinate::Twist, self.twist_limits, servo), straight(1), straight(2)]
            }
            LinkKind::Wheel => {
                let spring = self
                    .stiffness
                    .map(|stiffness| Servo { damping: self.damping, ..Servo::default().stiffness(stiffness) });
                let sprung = given(Travel { limits, servo: spring, ..Travel::free() });
                let (spun, steered) =
                    (Travel { motor, friction, ..Travel::free() }, servo.map(|one| Travel::free().servo(one)));
                return of_six([None, sprung, None, Some(spun), steered, None]);
            }
            LinkKind::SixDof => return self.six_dof_restraints(),
            _ => [None; 3],
        };
        let damped: &[Coordinate] = match self.kind {
            LinkKind::Hinge => &[Coordinate::Twist],
            LinkKind::Slider => &[Coordinate::Shift(0)],
            LinkKind::Ball => &[Coordinate::Twist, Coordinate::Swing(1), Coordinate::Swing(2)],
            _ => &[],
        };
        let damper = self
            .damping
            .filter(|damping| *damping > 0.0)
            .map(|damping| Servo::default().stiffness(0.0).damping(damping));
        all.into_iter().chain(damped.iter().map(|coordinate| seek(*coordinate, None, damper))).flatten().collect()
    }

    fn six_dof_restraints(&self) -> Vec<Restraint> {
        let mut all = of_six(self.freedoms.as_deref().copied().unwrap_or_default());
        if self.rolls() {
            (0..).zip(&mut all[3..]).for_each(|(axis, turn)| turn.coordinate = Coordinate::Roll(axis));
            all.retain(|one| !one.coordinate.is_angle() || *one != Restraint::free(one.coordinate));
        }
        all.extend(self.pitch.map(|_| Restraint::locked(Coordinate::Screw)));
        all.extend(self.bounds.iter().filter_map(Bound::restraint));
        all
    }
}

/// For each freedom's travel, or None if it is locked.
fn of_six(travels: [Option<Travel>; 6]) -> Vec<Restraint> {
    let restraint = |(freedom, travel): (Freedom, Option<Travel>)| {
        travel.map_or(Restraint::locked(freedom.coordinate()), |travel| travel.restraint(freedom.coordinate()))
    };
    Freedom::ALL.into_iter().zip(travels).map(restraint).collect()
}
