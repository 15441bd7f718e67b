//! A behaviour's own message.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Neighbour,
    Near,
    Touching,
}

/// A value of any type that a behaviour sent.
pub struct Signal {
    pub(super) origin: Arc<str>,
    pub(super) reach: Reach,
    type_name: &'static str,
    value: Box<dyn Any + Send + Sync>,
}

impl Signal {
    pub(super) fn new<Value: Any + Send + Sync>(origin: Arc<str>, reach: Reach, value: Value) -> Arc<Self> {
        Arc::new(Self { origin, reach, type_name: std::any::type_name::<Value>(), value: Box::new(value) })
    }

    /// The value, if it is of this type.
    pub fn get<Value: Any>(&self) -> Option<&Value> {
        self.value.downcast_ref()
    }

    /// The name of the body that started it.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    pub(crate) fn type_name(&self) -> &'static str {
        self.type_name
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} from {:?}", self.type_name, self.origin)
    }
}
