//! Which kinds of body can be neighbours at all.

/// What the search knows of a body, apart from where it is.
#[derive(Clone, Copy, Default)]
pub(in crate::coordinator) struct Class {
    /// And not frozen.
    pub is_dynamic: bool,
    pub is_sensor: bool,
    /// A sensor takes note of it.
    pub is_sensed: bool,
    /// And no magnet.
    pub is_point: bool,
    pub groups: u32,
    pub collides_with: u32,
    /// A hash of its family's name, or zero.
    pub family: u64,
}

impl Class {
    pub(super) fn meets(self, other: Self) -> bool {
        let has_effect = match (self.is_sensor, other.is_sensor) {
            (false, false) => (self.is_dynamic || other.is_dynamic) && !(self.is_point && other.is_point),
            (true, _) => other.is_sensed,
            (_, true) => self.is_sensed,
        };
        let are_kin = self.family != 0 && self.family == other.family;
        has_effect && !are_kin && self.groups & other.collides_with != 0 && other.groups & self.collides_with != 0
    }
}
