//! Where a world's tracing events go: to the host's subscriber, and to one of the world's own.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Span, dispatcher};

pub(crate) struct Tracer {
    /// Tells this world's events from another's.
    pub world: u64,
    /// Frames a second.
    pub rate: f64,
    has_own: AtomicBool,
    /// The world's own subscriber, and an idle one. While `tracing` knows of only one subscriber, it asks the present
    /// thread's whether a new call site is wanted, and keeps that answer for all.
    own: RwLock<Option<[Dispatch; 2]>>,
}

impl Tracer {
    pub fn new(world: u64, rate: f64) -> Self {
        Self { world, rate, has_own: AtomicBool::new(false), own: RwLock::new(None) }
    }

    /// Only while no round runs.
    pub fn set_own(&self, subscriber: Option<Dispatch>) {
        self.has_own.store(subscriber.is_some(), Ordering::Relaxed);
        *self.own.write() = subscriber.map(|subscriber| [subscriber, Dispatch::new(NoSubscriber::new())]);
    }

    /// Runs `trace` under the world's own subscriber, if it has one.
    #[inline]
    pub fn with_own<Output>(&self, trace: impl FnOnce() -> Output) -> Option<Output> {
        if !self.has_own.load(Ordering::Relaxed) {
            return None;
        }
        self.own.read().as_ref().map(|[own, _]| dispatcher::with_default(own, trace))
    }

    /// Runs `events` once for each subscriber.
    #[inline]
    pub fn emit(&self, events: impl Fn()) {
        events();
        self.with_own(events);
    }

    /// Runs `events` for each subscriber that wants `span`, for events that take work to prepare.
    #[inline]
    pub fn emit_within(&self, span: impl Fn() -> Span, events: impl Fn()) {
        self.emit(|| {
            let span = span();
            if !span.is_disabled() {
                span.in_scope(&events);
            }
        });
    }
}
