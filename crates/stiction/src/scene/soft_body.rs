//! Ropes, cloth and soft blocks: points on a grid, joined by springs.

use glam::{DQuat, DVec3, IVec3, UVec3};

use super::check::{self, Rotation, fault};
use super::fields::{Fields, Read, list, mismatch, number, rotation, text, vector};
use super::read::drag;
use super::tree::{Node, Value};
use super::{Body, Command, Link, Scene};
use crate::error::{Error, InputError};
use crate::limits::{MASS, MAX_DISTANCE, MAX_FORCE, MAX_SOFT_POINTS, MAX_SPEED};
use crate::mechanics::effects::drag::Drag;

/// Half of the ways to a point's neighbours: along the grid, and across its faces, which keeps it from shearing.
const WAYS: [[i32; 3]; 9] =
    [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, -1, 0], [1, 0, 1], [1, 0, -1], [0, 1, 1], [0, 1, -1]];

/// A rope, a cloth or a soft block. It becomes plain points and springs, and has no other life.
///
/// A rope's points are named `name-0`, `name-1` and on. Those of a grid are `name-x-y-z`, by their places in it.
#[derive(Clone, Debug)]
pub struct SoftBody {
    name: String,
    from: DVec3,
    to: DVec3,
    points: UVec3,
    is_rope: bool,
    mass: f64,
    stiffness: f64,
    damping: f64,
    rotation: Rotation,
    velocity: DVec3,
    material: Option<String>,
    drag: Option<Drag>,
    pinned: Vec<UVec3>,
}

impl SoftBody {
    /// A grid in the box between two corners, with so many `points` along x, y and z. With 1 along one, it is a cloth.
    pub fn grid(name: impl Into<String>, from: impl Into<DVec3>, to: impl Into<DVec3>, points: [u32; 3]) -> Self {
        Self {
            name: name.into(),
            from: from.into(),
            to: to.into(),
            points: points.into(),
            is_rope: false,
            mass: 1.0,
            stiffness: 1000.0,
            damping: 0.0,
            rotation: Rotation::Quaternion(DQuat::IDENTITY),
            velocity: DVec3::ZERO,
            material: None,
            drag: None,
            pinned: Vec::new(),
        }
    }

    /// A line of so many `points`.
    pub fn rope(name: impl Into<String>, from: impl Into<DVec3>, to: impl Into<DVec3>, points: u32) -> Self {
        Self { is_rope: true, ..Self::grid(name, from, to, [points, 1, 1]) }
    }

    /// Sets the mass that its points share, which is 1 kg unless set.
    #[must_use]
    pub fn mass(self, mass: f64) -> Self {
        Self { mass, ..self }
    }

    /// Sets each spring's stiffness and damping, which are 1000 N/m and none unless set.
    #[must_use]
    pub fn springs(self, stiffness: f64, damping: f64) -> Self {
        Self { stiffness, damping, ..self }
    }

    /// Turns it about its middle.
    #[must_use]
    pub fn rotation(self, rotation: DQuat) -> Self {
        Self { rotation: Rotation::Quaternion(rotation), ..self }
    }

    /// Sets the velocity of the points that are not pinned.
    #[must_use]
    pub fn velocity(self, velocity: impl Into<DVec3>) -> Self {
        Self { velocity: velocity.into(), ..self }
    }

    /// Names its points' material.
    #[must_use]
    pub fn material(self, name: impl Into<String>) -> Self {
        Self { material: Some(name.into()), ..self }
    }

    /// Sets the drag that its points share.
    #[must_use]
    pub fn drag(self, drag: Drag) -> Self {
        Self { drag: Some(drag), ..self }
    }

    /// Makes the point at this place in the grid fixed. A rope's point `n` is at `[n, 0, 0]`.
    #[must_use]
    pub fn pin(mut self, place: [u32; 3]) -> Self {
        self.pinned.push(place.into());
        self
    }

    /// The commands that add it to a running world.
    pub fn commands(&self) -> Result<Vec<Command>, Error> {
        let (bodies, links) = self.parts().map_err(|error| error.in_item(self.label(), &[]))?;
        Ok(bodies.into_iter().map(Command::add).chain(links.into_iter().map(Command::link)).collect())
    }

    pub(super) fn label(&self) -> String {
        format!("soft body {:?}", self.name)
    }

    /// Returns how many points it has.
    fn check(&self) -> Result<f64, InputError> {
        let count = self.points.as_dvec3().element_product();
        check::vector("from", self.from, MAX_DISTANCE).and(check::vector("to", self.to, MAX_DISTANCE))?;
        check::vector("velocity", self.velocity, MAX_SPEED)?;
        check::within("stiffness", self.stiffness, &(f64::MIN_POSITIVE..=MAX_FORCE))?;
        check::within("damping", self.damping, &(0.0..=MAX_FORCE))?;
        let is_flat = if self.is_rope {
            self.from == self.to
        } else {
            (self.from.cmpeq(self.to) & self.points.cmpgt(UVec3::ONE)).any()
        };
        match self.pinned.iter().find(|place| place.cmpge(self.points).any()) {
            _ if self.name.is_empty() => fault("name", "must not be empty"),
            _ if !(2.0..=MAX_SOFT_POINTS as f64).contains(&count) => {
                fault("points", format!("must make from 2 to {MAX_SOFT_POINTS} in all, not {count}"))
            }
            _ if is_flat => fault("to", "must differ from `from` in each direction that has several points"),
            Some(place) => fault("pinned", format!("there is no point at {place}; places count from 0")),
            None => check::within("mass", self.mass, &(MASS.start() * count..=*MASS.end())).map(|_| count),
        }
    }

    pub(super) fn parts(&self) -> Result<(Vec<Body>, Vec<Link>), InputError> {
        let (count, turn, middle) = (self.check()?, self.rotation.resolve()?, (self.from + self.to) / 2.0);
        let name = |UVec3 { x, y, z }: UVec3| {
            if self.is_rope { format!("{}-{x}", self.name) } else { format!("{}-{x}-{y}-{z}", self.name) }
        };
        let pinned: std::collections::HashSet<UVec3> = self.pinned.iter().copied().collect();
        let (mut bodies, mut links, [columns, rows, layers]) = (Vec::new(), Vec::new(), self.points.to_array());
        for index in 0..columns * rows * layers {
            let place = UVec3::new(index % columns, index / columns % rows, index / (columns * rows));
            let shares = place.as_dvec3() / (self.points - 1).max(UVec3::ONE).as_dvec3();
            let position =
                self.from + (self.to - self.from) * if self.is_rope { DVec3::splat(shares.x) } else { shares };
            let position = if turn == DQuat::IDENTITY { position } else { middle + turn * (position - middle) };
            let point = Body { material: self.material.clone(), ..Body::point() }.name(name(place)).at(position);
            let drag = self.drag.map(|drag| Drag::new().linear(drag.linear / count).quadratic(drag.quadratic / count));
            let free = || Body { drag, ..point.clone() }.mass(self.mass / count).velocity(self.velocity);
            bodies.push(if pinned.contains(&place) { point.clone().fixed() } else { free() });
            let others = WAYS.into_iter().map(|way| place.wrapping_add_signed(IVec3::from(way)));
            for other in others
                .filter(|other| other.cmplt(self.points).all() && !(pinned.contains(other) && pinned.contains(&place)))
            {
                links.push(Link::spring([name(place), name(other)], self.stiffness).damping(self.damping));
            }
        }
        Ok((bodies, links))
    }

    pub(super) fn read(node: &Node) -> Read<Self> {
        const KEYS: &[&str] = &[
            "name",
            "from",
            "to",
            "points",
            "mass",
            "stiffness",
            "damping",
            "rotation",
            "velocity",
            "material",
            "drag",
            "pinned",
        ];
        let fields = Fields::of(node, KEYS)?;
        let (points, is_rope) =
            fields.need("points", |node| Ok((place(node, 1)?, !matches!(node.value, Value::List(_)))))?;
        let body = Self::grid(
            fields.need("name", text)?,
            fields.need("from", vector)?,
            fields.need("to", vector)?,
            points.into(),
        );
        Ok(Self {
            is_rope,
            mass: fields.get("mass", number)?.unwrap_or(body.mass),
            stiffness: fields.get("stiffness", number)?.unwrap_or(body.stiffness),
            damping: fields.get("damping", number)?.unwrap_or(body.damping),
            rotation: fields.get("rotation", rotation)?.unwrap_or(body.rotation),
            velocity: fields.get("velocity", vector)?.unwrap_or_default(),
            material: fields.get("material", text)?,
            drag: fields.get("drag", drag)?,
            pinned: fields
                .get("pinned", |node| list(node)?.iter().map(|node| place(node, 0)).collect())?
                .unwrap_or_default(),
            ..body
        })
    }
}

/// Three whole numbers, or one with `rest` for the others.
fn place(node: &Node, rest: u32) -> Read<UVec3> {
    let whole = |node: &Node| match number(node)? {
        count if count == f64::from(count as u32) => Ok(count as u32),
        _ => mismatch(node, "a whole number"),
    };
    match list(node) {
        Ok([x, y, z]) => Ok(UVec3::new(whole(x)?, whole(y)?, whole(z)?)),
        Ok(_) => mismatch(node, "a whole number, or a list of 3"),
        Err(_) => Ok(UVec3::new(whole(node)?, rest, rest)),
    }
}

impl Scene {
    /// Adds the points and springs of a soft body.
    pub fn with_soft(mut self, body: &SoftBody) -> Result<Self, Error> {
        let (bodies, links) = body.parts().map_err(|error| error.in_item(body.label(), &[]))?;
        self.bodies.extend(bodies);
        self.links.extend(links);
        Ok(self)
    }
}
