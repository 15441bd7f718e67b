//! How a link is told of a body.

use crate::coordinator::Identity;

/// A body of a [`crate::Link`]: its name, or a reference to its handle. A handle that is stale is refused when the link is sent.
#[derive(Clone, Debug)]
pub struct LinkEnd {
    pub(crate) name: String,
    pub(crate) handle: Option<(u64, Identity)>,
}

impl<Name: Into<String>> From<Name> for LinkEnd {
    fn from(name: Name) -> Self {
        Self { name: name.into(), handle: None }
    }
}
