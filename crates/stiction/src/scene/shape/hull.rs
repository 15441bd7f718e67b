//! Convex hulls, and the sharing of equal ones.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, LazyLock, Weak};

use glam::DVec3;
use parking_lot::Mutex;

use super::{Shape, at_most, check_points, formats, too_many};
use crate::error::{Error, InputError};
use crate::limits::{MAX_HULL_CORNERS, MAX_HULL_POINTS, MAX_VERTICES};
use crate::mechanics::shape::hull::{self, Flaw};
use crate::scene::Body;

/// The smallest convex solid that holds some points. Equal hulls share their data.
#[derive(Clone, Debug, PartialEq)]
pub struct Hull(pub(super) Arc<hull::Hull>);

impl Hull {
    /// The hull of at least four points that do not lie in one plane.
    pub fn new(points: impl IntoIterator<Item = impl Into<DVec3>>) -> Result<Self, Error> {
        Ok(Self::checked(points).map_err(|error| error.in_field("hull"))?)
    }

    /// The hull of the vertices in an OBJ, STL or glTF file, each multiplied by `scale`.
    ///
    /// One with more corners than a hull may have keeps those that are foremost in 866 directions.
    pub fn read(path: impl AsRef<Path>, scale: f64) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self::of_file(path, scale).map_err(|error| error.in_file(&path.display().to_string(), None))?)
    }

    /// Those of its points that are corners, in the order given.
    pub fn vertices(&self) -> &[DVec3] {
        &self.0.described
    }

    /// Its surface, as indices into [`Self::vertices`] that run anticlockwise from outside.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    pub(super) fn of_file(path: &Path, scale: f64) -> Result<Self, InputError> {
        Self::around(&formats::read(path, scale)?.vertices)
    }

    /// With fewer corners, if it would have too many.
    pub(super) fn around(points: &[DVec3]) -> Result<Self, InputError> {
        Self::checked(points.iter().copied()).or_else(|error| match points.len() {
            ..=MAX_HULL_CORNERS => Err(error),
            _ => Self::checked(hull::outermost(points)),
        })
    }

    pub(super) fn checked(points: impl IntoIterator<Item = impl Into<DVec3>>) -> Result<Self, InputError> {
        let mut points = at_most(points.into_iter().map(Into::into), MAX_VERTICES, "points")?;
        check_points(&mut points)?;
        let mut seen = HashSet::new();
        points.retain(|point| seen.len() > MAX_HULL_POINTS || seen.insert(bits(point)));
        match points.len() {
            count @ ..4 => return Err(InputError::new(format!("needs at least 4 different points, and has {count}"))),
            count if count > MAX_HULL_POINTS => return Err(too_many(MAX_HULL_POINTS, "different points")),
            _ => {}
        }
        if let Some(known) = known(&points) {
            return Ok(Self(known));
        }
        let hull = hull::Hull::new(points, MAX_HULL_CORNERS).map_err(|flaw| InputError::new(describe(&flaw)))?;
        Ok(Self(known(&hull.described).unwrap_or_else(|| remember(hull))))
    }
}

fn describe(flaw: &Flaw) -> String {
    match flaw {
        Flaw::Flat(0) => "has no volume: its points lie in one place".to_owned(),
        Flaw::Flat(1) => "has no volume: its points lie on one line".to_owned(),
        Flaw::Flat(_) => "has no volume: its points lie in one plane".to_owned(),
        Flaw::Intricate(count) => format!("has {count} corners, over the limit of {MAX_HULL_CORNERS}; simplify it"),
        Flaw::Unresolved => "has points too nearly in line for its faces to be found; round them".to_owned(),
    }
}

/// The hulls in use, by a hash of their corners. A scene or a snapshot spells one out for each body that has it.
static IN_USE: LazyLock<Mutex<HashMap<u64, Weak<hull::Hull>>>> = LazyLock::new(Mutex::default);

fn bits(point: &DVec3) -> [u64; 3] {
    point.to_array().map(f64::to_bits)
}

fn key(points: &[DVec3]) -> u64 {
    let mut hasher = DefaultHasher::new();
    points.iter().for_each(|point| bits(point).hash(&mut hasher));
    hasher.finish()
}

fn known(corners: &[DVec3]) -> Option<Arc<hull::Hull>> {
    let key = key(corners);
    let found = IN_USE.lock().get(&key)?.upgrade();
    found.filter(|hull| hull.described == corners)
}

fn remember(hull: hull::Hull) -> Arc<hull::Hull> {
    let (key, hull) = (key(&hull.described), Arc::new(hull));
    let mut in_use = IN_USE.lock();
    if in_use.len() == in_use.capacity() {
        in_use.retain(|_, hull| hull.strong_count() > 0);
        // As much room again, so that each sweep is paid for by the hulls since the last.
        let room = in_use.len();
        in_use.reserve(room);
    }
    in_use.insert(key, Arc::downgrade(&hull));
    hull
}

impl From<Hull> for Shape {
    fn from(hull: Hull) -> Self {
        Self::Hull(hull)
    }
}

impl Body {
    /// The convex hull of some points. See [`Hull::new`].
    pub fn hull(points: impl IntoIterator<Item = impl Into<DVec3>>) -> Self {
        Self::attempted(Hull::checked(points).map_err(|error| error.in_field("hull")))
    }
}
