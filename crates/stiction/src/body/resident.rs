//! What a body's task runs: its mechanics, and the sensors, heat, sound, legs and behaviours that few bodies have.

use std::sync::Arc;

use crate::body::anchor::Anchor;
use crate::body::control::behaviour::Host;
use crate::body::control::legs::Legs;
use crate::body::dynamic::Dynamic;
use crate::body::effects::beacon::Beacon;
use crate::body::effects::sensing::Sensing;
use crate::body::effects::thermal::Thermal;
use crate::body::effects::voice::Voice;
use crate::body::message::{Letter, StateChange};
use crate::body::report::{Report, State, Warmth};
use crate::body::rigid::RigidBody;
use crate::body::{Address, Laws, Order, Outbox, Profile, Stage};
use crate::mail::{Actor, Awaited, Batons, Envelope, Footprint, Id, Turn};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

#[derive(serde::Serialize, serde::Deserialize)]
#[allow(clippy::large_enum_variant, reason = "nearly all are dynamic, and a box would cost each a cache miss")]
#[repr(u8)]
pub(crate) enum Core {
    Dynamic(Dynamic),
    Anchor(Anchor),
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Extras {
    pub sensing: Sensing,
    pub beacon: Option<Box<Beacon>>,
    pub thermal: Option<Box<Thermal>>,
    pub voice: Voice,
    pub legs: Legs,
    /// It has a link that can break.
    is_fragile: bool,
    #[serde(skip)]
    pub host: Host,
}

/// `extras` lies beside the fields that every wake-up reads.
#[repr(C)]
pub(crate) struct Resident {
    pub(super) extras: Option<Box<Extras>>,
    pub core: Core,
}

/// Evaluates `$work` with `$body` as whichever kind `$core` is.
macro_rules! either {
    ($core:expr, $body:ident => $work:expr) => {
        match $core {
            Core::Dynamic($body) => $work,
            Core::Anchor($body) => $work,
        }
    };
    ($core:expr, state $body:ident => $work:expr) => {
        match $core {
            Core::Dynamic(Dynamic { body: $body, .. }) => $work,
            Core::Anchor($body) => $work,
        }
    };
}
pub(crate) use either;

impl Core {
    pub fn id(&self) -> Id {
        either!(self, state body => body.id)
    }

    pub fn laws(&self) -> &Laws {
        either!(self, state body => &body.laws)
    }

    pub fn profile(&self) -> &Profile {
        either!(self, state body => &body.profile)
    }

    pub fn has_left(&self) -> bool {
        either!(self, state body => body.has_left)
    }

    pub fn neighbour(&self, id: Id) -> Option<&Address> {
        match self {
            Self::Dynamic(Dynamic { body, .. }) => body.find(id).map(|index| &body.neighbours[index].address),
            Self::Anchor(body) => body.neighbours.get(id).map(|visitor| &visitor.address),
        }
    }

    /// The pose and velocity that users see once the physics of `frame` is done.
    pub fn after(&mut self, frame: u64) -> (Pose, Spatial) {
        match self {
            Self::Dynamic(body) => {
                body.catch_up(frame + 1);
                (body.body.boundary, body.body.shown_velocity())
            }
            Self::Anchor(body) => (body.pose(frame + 1), body.motion.velocity),
        }
    }
}

impl Resident {
    pub fn new(id: Id, laws: Arc<Laws>, profile: Arc<Profile>, frame: u64, pose: Pose, velocity: Spatial) -> Self {
        let mut extras: Option<Box<Extras>> = (laws.has_sound || profile.gait.is_some()).then(Box::default);
        let core = match profile.inertia {
            Some(inertia) => Core::Dynamic(Dynamic::new(RigidBody::new(id, laws, profile, inertia, pose, velocity))),
            None => Core::Anchor(Anchor::new(id, laws, profile, frame, pose, velocity)),
        };
        if core.profile().is_sensor && matches!(core, Core::Dynamic(_)) {
            extras.get_or_insert_default().beacon = Some(Box::new(Beacon::new(&core, frame, pose, velocity)));
        }
        Self { extras, core }
    }

    /// Gives it a temperature, as `frame` starts.
    pub fn warm(&mut self, warmth: Warmth, frame: u64) {
        self.extras.get_or_insert_default().thermal = Some(Box::new(Thermal::new(self.core.profile(), warmth, frame)));
    }

    fn has_beacon(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| extras.beacon.is_some())
    }

    fn thermal(&mut self) -> Option<&mut Thermal> {
        self.extras.as_mut()?.thermal.as_deref_mut()
    }

    /// When `frame` is coming.
    pub fn state(&self, frame: u64) -> State {
        let mut state = match &self.core {
            Core::Dynamic(Dynamic { body, .. }) => body.state(),
            Core::Anchor(body) => body.state(frame),
        };
        if let (Some(extras), Core::Dynamic(Dynamic { body, .. })) = (&self.extras, &self.core) {
            state.neighbours.extend(extras.sensing.sensors());
            state.neighbours.extend(extras.beacon.iter().flat_map(|beacon| beacon.watchers.keys()));
            if body.profile.gait.is_some() {
                state.more.get_or_insert_default().is_grounded = extras.legs.is_climbing || body.is_grounded(frame);
            }
        }
        if let Some(thermal) = self.extras.as_ref().and_then(|extras| extras.thermal.as_ref()) {
            state.more.get_or_insert_default().warmth = Some(thermal.warmth(frame, self.core.laws().seconds));
        }
        state
    }

    /// Returns false if the order is for the core too.
    fn obey(&mut self, order: &Order, post: &mut Outbox<'_>) -> bool {
        let (frame, beacon) = (post.turn().frame, self.extras.as_mut().and_then(|extras| extras.beacon.as_mut()));
        if beacon.is_some_and(|beacon| beacon.obey(order, &mut self.core, post)) {
            return true;
        }
        match (order, &mut self.core) {
            (Order::Census, core) => {
                match core {
                    Core::Dynamic(body) => body.mark_counted(),
                    Core::Anchor(body) => body.is_census_due = false,
                }
                self.core.laws().report(Report::Census(self.core.id(), Box::new(self.state(frame))));
                if self.thermal().is_some_and(|thermal| thermal.is_changing()) {
                    either!(&mut self.core, body => body.mark_changed());
                }
            }
            (Order::Account, core) => {
                let seconds = core.laws().seconds;
                self.thermal().into_iter().for_each(|thermal| thermal.account(seconds, post));
                return false;
            }
            (Order::Jump(speed), core) => self.extras.get_or_insert_default().legs.jump(*speed, frame, core.laws()),
            (Order::SetLinks(ties), _) => {
                let is_fragile = ties.iter().any(|tie| tie.joint.can_break());
                if is_fragile || self.extras.is_some() {
                    self.extras.get_or_insert_default().is_fragile = is_fragile;
                }
                return false;
            }
            (Order::Save, _) => self.save(frame),
            (Order::Keep, _) => self.keep(frame),
            (Order::Become(former), _) => former.take().into_iter().for_each(|former| *self = former),
            (Order::Freeze, Core::Dynamic(Dynamic { body, .. })) => {
                let anchor = body.frozen(frame);
                self.turn_into(Core::Anchor(anchor), post);
            }
            (Order::Thaw, Core::Anchor(body)) => {
                if let Some(body) = body.thawed(frame) {
                    self.turn_into(Core::Dynamic(Dynamic::new(body)), post);
                }
            }
            (Order::Attach(_) | Order::Detach(_) | Order::HandBack | Order::Events(_), core) => {
                self.extras.get_or_insert_default().host.obey(order, core, post);
            }
            (Order::Far(_) | Order::Leave, core) => {
                match (&mut self.extras, order) {
                    (Some(extras), Order::Far(id)) => {
                        extras.sensing.leave_behind(*id);
                        extras.thermal.iter_mut().for_each(|thermal| thermal.forget(*id));
                    }
                    (Some(extras), _) => {
                        extras.sensing.forget(core, |_, _| true);
                        extras.host.hand_back(core);
                    }
                    (None, _) => {}
                }
                return false;
            }
            _ => return false,
        }
        true
    }

    fn turn_into(&mut self, core: Core, post: &mut Outbox<'_>) {
        self.core = core;
        self.thermal().into_iter().for_each(Thermal::forget_all);
        either!(&mut self.core, body => body.obey(Order::Start, post));
    }
}

impl Actor for Resident {
    type Message = Letter;

    fn wake(&mut self, turn: Turn) {
        either!(&mut self.core, body => body.wake(turn));
    }

    #[inline]
    fn footprint(&self, is_relay: bool) -> Option<Footprint> {
        either!(&self.core, body => body.footprint(is_relay))
    }

    fn receive(&mut self, envelope: &Envelope<Letter>, post: &mut Outbox<'_>) {
        let is_taken = match &envelope.message {
            Letter::Order(order) => self.obey(order, post),
            Letter::Signal(signal) => {
                self.extras.get_or_insert_default().host.receive(signal, envelope, &self.core, post);
                true
            }
            Letter::Heat(heat) => {
                let air = self.core.laws().climate.map_or(0.0, |climate| climate.temperature);
                self.thermal().into_iter().for_each(|thermal| thermal.hear(envelope.from, *heat, air));
                true
            }
            Letter::State(StateChange::Introduction(_, profile, motion)) if profile.is_sensor => {
                self.extras.get_or_insert_default().sensing.welcome(envelope.from, profile, motion);
                either!(&mut self.core, body => body.mark_changed());
                true
            }
            Letter::State(StateChange::Introduction(..)) if self.has_beacon() => true,
            Letter::State(change) => {
                if let (StateChange::Gone, Some(thermal)) = (change, self.thermal()) {
                    thermal.forget(envelope.from);
                }
                self.extras.as_mut().is_some_and(|extras| extras.sensing.hear(envelope.from, change, &self.core))
            }
            _ => false,
        };
        if !is_taken {
            either!(&mut self.core, body => body.receive(envelope, post));
        }
    }

    fn act(&mut self, post: &mut Outbox<'_>) {
        either!(&mut self.core, body => body.act(post));
        self.run_extras(post);
    }

    #[inline]
    fn relay(&mut self, batons: &mut Batons<Letter>, post: &mut Outbox<'_>) {
        if let Core::Dynamic(dynamic) = &mut self.core {
            dynamic.relay(batons, post);
            if self.extras.is_some() && dynamic.body.last_step.frame == Some(post.turn().frame) {
                dynamic.record_loads();
                self.run_extras(post);
            }
        }
    }

    #[inline]
    fn awaited(&self) -> Awaited {
        either!(&self.core, body => body.awaited())
    }

    fn fail(&mut self) {
        either!(&mut self.core, body => body.fail());
    }
}

impl Resident {
    fn run_extras(&mut self, post: &mut Outbox<'_>) {
        // Being read between frames must change nothing.
        if let Some(extras) =
            self.extras.as_mut().filter(|_| Stage::of(post.turn()) != Stage::Census && !self.core.has_left())
        {
            extras.sensing.act(&mut self.core, post);
            extras.beacon.iter_mut().for_each(|beacon| beacon.act(&mut self.core, post));
            extras.thermal.iter_mut().for_each(|thermal| thermal.act(&mut self.core, post));
            if let Core::Dynamic(dynamic) = &mut self.core {
                extras.legs.act(dynamic, post);
                if extras.is_fragile && dynamic.body.last_step.frame == Some(post.turn().frame) {
                    dynamic.record_loads();
                    dynamic.body.report_breaks();
                }
                if dynamic.body.laws.has_sound {
                    extras.voice.act(dynamic, post);
                }
            }
            extras.host.act(&mut self.core, post);
        }
    }
}
