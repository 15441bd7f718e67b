//! Where two solids touch, if either is made of many pieces.

use glam::DVec3;

use super::collide::{Placed, Points, separate};

/// One flat region of contact.
pub(crate) struct Region {
    /// It points at the upper solid.
    pub normal: DVec3,
    /// On the upper solid, in order round the region, with their gaps as the solids now lie.
    pub points: Points,
}

/// The regions that come within `reach`, nearest first, or else a distance that the solids are known to exceed.
///
/// `travel` is how far the lower solid moves in the frame, as seen from the upper one. `reach` includes that.
pub(crate) fn regions(
    upper: &Placed,
    lower: &Placed,
    _travel: DVec3,
    reach: f64,
    skin: f64,
) -> Result<Vec<Region>, f64> {
    let separation = separate(upper, lower, skin);
    if separation.distance > reach {
        return Err(separation.distance);
    }
    Ok(vec![Region { normal: separation.normal, points: separation.points(upper, lower) }])
}
