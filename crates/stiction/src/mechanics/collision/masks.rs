//! Which groups a body or a part of one is in, and which it meets.

/// A bit for each group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Masks {
    pub groups: u32,
    pub collides_with: u32,
}

impl Masks {
    pub const DEFAULT: Self = Self { groups: 1, collides_with: u32::MAX };

    pub fn meets(self, other: Self) -> bool {
        self.groups & other.collides_with != 0 && other.groups & self.collides_with != 0
    }
}
