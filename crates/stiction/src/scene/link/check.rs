//! Checking a link, alone and among the others.

use std::collections::HashMap;

use glam::DVec3;

use super::drive::{check_limits, furthest};
use super::{Drive, DriveChange, Freedom, Link, Travel};
use crate::error::InputError;
use crate::limits::{MAX_BOUNDS, MAX_DISTANCE, MAX_FORCE, MAX_LINKS_ON_A_BODY, MAX_WINDING};
use crate::mechanics::link::LinkKind::{
    self, Apart, Ball, Distance, Fixed, Gear, Hinge, SixDof, Slider, Spring, Wheel,
};
use crate::scene::check::{self, fault};
use crate::scene::{Body, BodyKind};

const MOVING: &[LinkKind] = &[Hinge, Slider, Ball, Distance, Wheel];
const ANCHORED: &[LinkKind] = &[Spring, Fixed, Hinge, Slider, Ball, Distance, Wheel, SixDof];
const LOADED: &[LinkKind] = &[Spring, Fixed, Hinge, Slider, Ball, Distance, Wheel, SixDof, Gear];

/// What a link must know of a body to be checked.
#[derive(Clone, Copy)]
pub(crate) struct Nature {
    pub kind: BodyKind,
    pub is_point: bool,
    pub is_sensor: bool,
    pub is_character: bool,
}

impl Nature {
    pub fn of(body: &Body) -> Self {
        Self {
            kind: body.kind,
            is_point: body.solid.is_point(),
            is_sensor: body.is_sensor,
            is_character: body.character.is_some(),
        }
    }
}

/// Degrees that the middle one of three turns may make.
const MAX_TILT: f64 = 85.0;

impl Link {
    /// `find` gives each body by its name.
    pub(crate) fn check(&self, mut find: impl FnMut(&str) -> Result<Nature, InputError>) -> Result<(), InputError> {
        self.check_keys()?;
        self.check_values()?;
        let needs_two = matches!(self.kind, Gear | Apart);
        if !(1..=2).contains(&self.bodies.len()) || needs_two && self.bodies.len() == 1 {
            return fault("bodies", if needs_two { "must name 2 bodies" } else { "must name 1 or 2 bodies" });
        }
        let bodies = self.bodies.iter().map(|name| find(name)).collect::<Result<Vec<_>, _>>();
        let bodies = bodies.map_err(|error| error.in_field("bodies"))?;
        let has_arm = |side: usize| self.anchors.is_some_and(|anchors| anchors[side] != DVec3::ZERO);
        let is_dynamic_point = |body: &Nature| body.is_point && body.kind == BodyKind::Dynamic && self.kind != Apart;
        match bodies.iter().enumerate().find(|(side, body)| is_dynamic_point(body) && (!self.spans() || has_arm(*side)))
        {
            Some(_) if self.spans() => fault("anchors", "a point has no size, so its anchor must be zero"),
            Some(_) => fault("kind", "a point has no spin, so it takes only a spring or a distance link"),
            None if self.bodies.first() == self.bodies.get(1) => fault("bodies", "must be two different bodies"),
            None if bodies.iter().all(|body| body.kind != BodyKind::Dynamic) => fault("bodies", "one must be dynamic"),
            None if self.spans() && bodies.len() == 1 && self.anchors.is_none() && self.pivot.is_none() => {
                fault("pivot", "is missing; a link with one body needs the point in the world that it is tied to")
            }
            None if self.spans() && bodies.len() == 2 && self.pivot.is_some() => {
                fault("pivot", "is for a joint, or a link with one body; give anchors")
            }
            None => Ok(()),
        }
    }

    fn check_keys(&self) -> Result<(), InputError> {
        let keys: [(&str, bool, &[LinkKind]); 21] = [
            ("anchors", self.anchors.is_some(), ANCHORED),
            ("pivot", self.pivot.is_some(), ANCHORED),
            ("axis", self.axis.is_some(), &[Hinge, Slider, Ball, Gear, Wheel, SixDof]),
            ("up", self.up.is_some(), &[Wheel, SixDof]),
            ("frames", self.frames.is_some(), &[Fixed, Hinge, Slider, Ball, Gear, Wheel, SixDof]),
            ("stiffness", self.stiffness.is_some(), &[Spring, Wheel]),
            ("damping", self.damping.is_some(), &[Spring, Wheel, Hinge, Slider, Ball]),
            (self.length_key(), self.length.is_some(), &[Spring, Distance]),
            ("ratio", self.ratio.is_some(), &[Gear]),
            ("limits", self.travel.limits.is_some(), MOVING),
            ("motor", self.travel.motor.is_some(), MOVING),
            ("servo", self.travel.servo.is_some(), MOVING),
            ("friction", self.travel.friction.is_some(), MOVING),
            ("twist_limits", self.twist_limits.is_some(), &[Ball]),
            ("freedoms", self.freedoms.is_some(), &[SixDof]),
            ("bounds", !self.bounds.is_empty(), &[SixDof]),
            ("pitch", self.pitch.is_some(), &[SixDof]),
            ("turns", self.turns.is_some(), &[Hinge, Wheel, SixDof]),
            ("break_force", self.strength[0].is_some(), ANCHORED),
            ("break_torque", self.strength[1].is_some(), LOADED),
            ("collide", self.collides.is_some(), LOADED),
        ];
        if let Some((key, ..)) = keys.into_iter().find(|(_, is_given, kinds)| *is_given && !kinds.contains(&self.kind))
        {
            return fault(
                key,
                format!("{} {} link has none", if self.kind == Apart { "an" } else { "a" }, self.kind.as_str()),
            );
        }

        match self.kind {
            _ if self.name.as_deref() == Some("") => fault("name", "must not be empty"),
            _ if self.anchors.and(self.pivot).is_some() => fault("pivot", "give either this or anchors"),
            _ if self.frames.and(self.axis).is_some() => fault("axis", "give either this or frames"),
            _ if self.frames.and(self.up).is_some() => fault("up", "give either this or frames"),
            Wheel if self.stiffness.is_none() && self.damping.is_some() => fault("stiffness", "is missing"),
            Spring if self.stiffness.is_none() => fault("stiffness", "is missing"),
            Spring if self.stiffness == Some(0.0) && self.damping.unwrap_or(0.0) == 0.0 => {
                fault("stiffness", "must be above zero, unless there is damping")
            }
            Hinge | Slider | Wheel if self.axis.is_none() && self.frames.is_none() => fault("axis", "is missing"),
            Distance if !self.is_rod() && self.length.is_some() => {
                fault("length", "is for a rod; with limits, a motor, a servo or friction the length is free")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn length_key(&self) -> &'static str {
        if self.kind == Spring { "rest_length" } else { "length" }
    }

    fn check_values(&self) -> Result<(), InputError> {
        for (key, value, range) in [
            ("stiffness", self.stiffness, 0.0..=MAX_FORCE),
            ("damping", self.damping, 0.0..=MAX_FORCE),
            (self.length_key(), self.length, 0.0..=4.0 * MAX_DISTANCE),
            ("ratio", self.ratio, -1e6..=1e6),
            ("pitch", self.pitch, -1e6..=1e6),
            ("break_force", self.strength[0], 0.0..=MAX_FORCE),
            ("break_torque", self.strength[1], 0.0..=MAX_FORCE),
        ] {
            value.map(|value| check::within(key, value, &range)).transpose()?;
        }
        self.anchors.iter().flatten().try_for_each(|anchor| check::vector("anchors", *anchor, 4.0 * MAX_DISTANCE))?;
        self.frames
            .iter()
            .flatten()
            .try_for_each(|frame| frame.resolve().map(drop).map_err(|error| error.in_field("frames")))?;
        check::vector("pivot", self.pivot.unwrap_or_default(), MAX_DISTANCE)?;
        check::vector("axis", self.axis.unwrap_or_default(), 1e100)?;
        check::vector("up", self.up.unwrap_or_default(), 1e100)?;
        self.turns.iter().flatten().try_for_each(|turn| check::within("turns", *turn, &(-1e18..=1e18)).map(drop))?;
        match self.kind {
            Hinge | Wheel => self.travel.check(MAX_WINDING, true),
            Ball => self.travel.check(180.0, false),
            kind => self.travel.check(MAX_DISTANCE, kind != Distance),
        }?;
        check_limits("twist_limits", self.twist_limits, -179.0, 179.0)?;
        for (freedom, travel) in self.allowed() {
            let is_roll = freedom.coordinate().is_angle() && self.rolls();
            let checked = travel.check(if is_roll { 180.0 } else { furthest(freedom.coordinate()) }, true);
            checked.map_err(|error| error.in_field(freedom.as_str()).in_field("freedoms"))?;
        }
        self.check_bounds()?;
        let across = |up: DVec3| up.normalize_or_zero().cross(self.axis.unwrap_or(DVec3::X).normalize_or_zero());
        match () {
            () if self.axis.is_some_and(|axis| axis.length() < 1e-100) => fault("axis", "must not be zero"),
            () if self.up.is_some_and(|up| across(up).length() < 1e-6) => fault("up", "must lie across the axis"),
            () if self.ratio == Some(0.0) => fault("ratio", "must not be zero"),
            () => Ok(()),
        }
    }

    fn check_bounds(&self) -> Result<(), InputError> {
        let is_locked = |wanted: &Freedom| self.allowed().all(|(freedom, _)| freedom != *wanted);
        for bound in &self.bounds {
            bound.check().map_err(|error| error.in_field("bounds"))?;
            if let Some(freedom) = bound.freedoms().next().filter(|_| bound.freedoms().all(|one| is_locked(&one))) {
                return fault("bounds", format!("{} is locked; allow it under freedoms", freedom.as_str()));
            }
        }
        match self.pitch {
            _ if self.bounds.len() > MAX_BOUNDS => fault("bounds", format!("a link has at most {MAX_BOUNDS}")),
            Some(pitch) if pitch.abs() < 1e-9 => fault("pitch", "must not be zero"),
            Some(_) if [Freedom::X, Freedom::TurnX].iter().any(is_locked) => {
                fault("pitch", "needs x and turn_x to be allowed")
            }
            _ => Ok(()),
        }
    }

    /// Whether no turn is locked and that about z may reach a right angle, where the other two would lose their meaning.
    pub(super) fn rolls(&self) -> bool {
        let turns: Vec<_> = self.allowed().filter(|(freedom, _)| freedom.coordinate().is_angle()).collect();
        let is_short = |limits: [f64; 2]| limits.iter().all(|limit| limit.abs() <= MAX_TILT);
        turns.len() == 3 && !turns[2].1.limits.is_some_and(is_short)
    }

    /// The freedoms of a six-dof joint that are not locked.
    pub(super) fn allowed(&self) -> impl Iterator<Item = (Freedom, Travel)> {
        let all = self.freedoms.iter().flat_map(|freedoms| Freedom::ALL.into_iter().zip(**freedoms));
        all.filter_map(|(freedom, travel)| Some((freedom, travel?)))
    }

    /// With another motor or servo.
    pub(crate) fn driven(&self, &Drive { freedom, change, .. }: &Drive) -> Result<Self, InputError> {
        if self.is_rod() {
            return fault("link", "a rod has no motor and no servo; give it limits or one of those when it is added");
        }
        let mut link = self.clone();
        let travel = match (freedom, self.kind) {
            (None, SixDof) => return fault("freedom", "is missing, and a six-dof link has several"),
            (None, _) => &mut link.travel,
            (Some(freedom), SixDof) => match link.freedoms.as_mut().and_then(|all| all[freedom as usize].as_mut()) {
                Some(travel) => travel,
                None => return fault("freedom", format!("{} is locked", freedom.as_str())),
            },
            (Some(_), _) => return fault("freedom", "is for a six-dof link"),
        };
        *travel = match change {
            DriveChange::Motor(speed, strength) => travel.motor(speed, strength),
            DriveChange::Servo(servo) => travel.servo(servo.after(travel.servo)),
        };
        link.check_keys().and(link.check_values()).map(|()| link)
    }
}

pub(crate) fn too_many_on(body: &str) -> InputError {
    InputError::new(format!("a dynamic body takes at most {MAX_LINKS_ON_A_BODY} links, and {body:?} has them"))
        .in_field("bodies")
}

/// The links that some commands add, counted against the limits.
#[derive(Default)]
pub(crate) struct Tally {
    count: usize,
    on_body: HashMap<String, usize>,
}

impl Tally {
    /// `before` is how many the world has and `most` how many it may have, and `held` how many a dynamic body has, or None for any other.
    pub fn add(
        &mut self,
        link: &Link,
        [before, most]: [usize; 2],
        held: impl Fn(&str) -> Option<usize>,
    ) -> Result<(), InputError> {
        self.count += 1;
        if before + self.count > most {
            return Err(InputError::new(format!("this world holds at most {most} links")));
        }
        for (name, held) in link.bodies.iter().filter_map(|name| Some((name, held(name)?))) {
            let added = self.on_body.entry(name.clone()).or_default();
            *added += 1;
            if held + *added > MAX_LINKS_ON_A_BODY {
                return Err(too_many_on(name));
            }
        }
        Ok(())
    }

    /// Takes back one that it has counted.
    pub fn remove(&mut self, link: &Link) {
        self.count = self.count.saturating_sub(1);
        for name in &link.bodies {
            self.on_body.entry(name.clone()).and_modify(|added| *added = added.saturating_sub(1));
        }
    }
}
