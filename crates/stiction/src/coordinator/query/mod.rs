//! Rays, shape casts and overlaps. They read a frame, so they never disturb its world.

mod filter;
mod index;
mod probe;
mod sweep;

use glam::{DQuat, DVec3};

pub use filter::Filter;
pub(super) use index::Index;
use probe::Probe;

use super::{BodyState, Frame};
use crate::error::Error;
use crate::scene::Shape;

/// Where a ray or a moving shape first meets a body.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    body: &'a BodyState,
    distance: f64,
    point: DVec3,
    normal: DVec3,
}

impl<'a> Hit<'a> {
    /// The body that was met.
    pub fn body(&self) -> &'a BodyState {
        self.body
    }

    /// The metres travelled. It is zero for a start inside the body.
    pub fn distance(&self) -> f64 {
        self.distance
    }

    /// Where they meet: the middle of the patch, if flat parts do, on one triangle or part. For a ray that starts inside, its origin.
    pub fn point(&self) -> DVec3 {
        self.point
    }

    /// The unit vector out of the body there. From inside it is a shape's shortest way out, and a ray's way back.
    pub fn normal(&self) -> DVec3 {
        self.normal
    }

    fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.distance.total_cmp(&other.distance).then(self.body.id.cmp(&other.body.id))
    }
}

/// A direction may have any length but zero, and `max_distance` may be infinite. Of bodies that are met at the same
/// distance, the one that was added first comes first.
impl Frame {
    /// The first body along a ray.
    ///
    /// ```
    /// use stiction::{Body, Coordinator, Filter, Scene};
    ///
    /// # #[tokio::main]
    /// # async fn main() -> Result<(), stiction::Error> {
    /// let ball = Body::sphere(0.5).name("ball").at([0.0, 0.5, 0.0]);
    /// let frame = Coordinator::start(Scene::new().with(Body::ground()).with(ball))?.frame().await?;
    /// let hit = frame.cast_ray([0.0, 3.0, 0.0], [0.0, -1.0, 0.0], f64::INFINITY, &Filter::new())?;
    /// assert_eq!(hit.map(|hit| (hit.body().name(), hit.distance())), Some(("ball", 2.0)));
    /// # Ok(())
    /// # }
    /// ```
    pub fn cast_ray(
        &self,
        origin: impl Into<DVec3>,
        direction: impl Into<DVec3>,
        max_distance: f64,
        filter: &Filter,
    ) -> Result<Option<Hit<'_>>, Error> {
        Ok(self.first_hit(&Probe::point(origin.into())?.along(direction.into(), max_distance)?, filter))
    }

    /// Every body along a ray, each where the ray enters it, nearest first.
    pub fn cast_ray_all(
        &self,
        origin: impl Into<DVec3>,
        direction: impl Into<DVec3>,
        max_distance: f64,
        filter: &Filter,
    ) -> Result<Vec<Hit<'_>>, Error> {
        let probe = Probe::point(origin.into())?.along(direction.into(), max_distance)?;
        let mut hits: Vec<_> =
            self.candidates(&probe, filter).filter_map(|(_, body)| probe.hit(body, filter.ignores_start)).collect();
        hits.sort_by(Hit::order);
        Ok(hits)
    }

    /// The first body that a shape meets as it moves in a line without turning. It cannot be a plane or a mesh.
    ///
    /// A body that it overlaps at the start is met at once. One that it only touches is not, unless it moves into it.
    /// [`Filter::ignore_start`] leaves both out.
    pub fn cast_shape(
        &self,
        shape: &Shape,
        position: impl Into<DVec3>,
        rotation: DQuat,
        direction: impl Into<DVec3>,
        max_distance: f64,
        filter: &Filter,
    ) -> Result<Option<Hit<'_>>, Error> {
        let probe = Probe::shape(shape, position.into(), rotation)?.along(direction.into(), max_distance)?;
        Ok(self.first_hit(&probe, filter))
    }

    /// The bodies that a shape overlaps or touches, in the order in which they were added. It cannot be a plane or a mesh.
    pub fn overlapping(
        &self,
        shape: &Shape,
        position: impl Into<DVec3>,
        rotation: DQuat,
        filter: &Filter,
    ) -> Result<Vec<&BodyState>, Error> {
        let probe = Probe::shape(shape, position.into(), rotation)?;
        let near = self.candidates(&probe, filter).map(|(_, body)| body);
        let mut bodies: Vec<_> = near.filter(|body| probe.touches(body)).collect();
        bodies.sort_by_key(|body| body.id);
        Ok(bodies)
    }

    /// The bodies whose boxes the probe reaches, each with the distance at which it does.
    fn candidates(&self, probe: &Probe, filter: &Filter) -> impl Iterator<Item = (f64, &BodyState)> {
        self.register.index.along(&self.register, probe).into_iter().filter(|(_, body)| filter.admits(body))
    }

    fn first_hit(&self, probe: &Probe, filter: &Filter) -> Option<Hit<'_>> {
        let mut candidates: Vec<_> = self.candidates(probe, filter).collect();
        candidates.sort_by(|first, second| first.0.total_cmp(&second.0));
        let mut best: Option<Hit> = None;
        for (entry, body) in candidates {
            if best.is_some_and(|best| best.distance < entry) {
                break;
            }
            best = best.into_iter().chain(probe.hit(body, filter.ignores_start)).min_by(Hit::order);
        }
        best
    }
}
