//! Which bodies a query sees.

use std::collections::BTreeSet;

use crate::coordinator::BodyState;

/// Which bodies a query sees. Unless told otherwise, it sees all but sensors.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    groups: Option<u32>,
    without: BTreeSet<String>,
    sees_sensors: bool,
    pub(super) ignores_start: bool,
}

impl Filter {
    /// Every body but sensors.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only the bodies that belong to one of these groups, with bit N for group N. See [`crate::Body::groups`].
    #[must_use]
    pub fn groups(self, bits: u32) -> Self {
        Self { groups: Some(bits), ..self }
    }

    /// Leaves out the body of this name too, if there is one.
    #[must_use]
    pub fn without(mut self, name: impl Into<String>) -> Self {
        self.without.insert(name.into());
        self
    }

    /// Sets whether sensors count.
    #[must_use]
    pub fn sensors(self, count: bool) -> Self {
        Self { sees_sensors: count, ..self }
    }

    /// With true, a cast leaves out each convex solid, part or triangle that it starts in, or starts in touch with.
    #[must_use]
    pub fn ignore_start(self, ignores: bool) -> Self {
        Self { ignores_start: ignores, ..self }
    }

    pub(super) fn admits(&self, body: &BodyState) -> bool {
        (self.sees_sensors || !body.is_sensor())
            && self.groups.is_none_or(|groups| groups & body.groups() != 0)
            && !self.without.contains(body.name())
    }
}
