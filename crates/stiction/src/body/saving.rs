//! A body's part in a snapshot: what any release can go on from, and its whole state for this one.

use std::sync::{Arc, LazyLock};

use glam::DVec3;

use crate::body::anchor::visitors::Visitors;
use crate::body::dynamic::Dynamic;
use crate::body::mode::Mode;
use crate::body::report::{LinkReading, Report, Warmth};
use crate::body::resident::{Core, Extras, either};
use crate::body::{Address, Arrival, Laws, Profile, Push, Resident, SavedBehaviour};
use crate::mail::{Id, Mailbox, OUTSIDE};
use crate::mechanics::pose::Pose;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::spatial::Spatial;

/// The version of the whole state's encoding. Raise it with any change to a type that [`Core`] or [`Extras`] holds, or
/// to the numbers of the stages. A snapshot with another one goes on from its description.
pub(crate) const LAYOUT: u32 = 13;

#[derive(Debug)]
pub(crate) struct Saved {
    pub pose: Pose,
    pub velocity: Spatial,
    pub heat: f64,
    pub warmth: Option<Warmth>,
    pub fading: f32,
    pub pushes: Vec<Push>,
    pub links: Vec<LinkReading>,
    pub arrival: Option<Arrival>,
    pub behaviours: Vec<SavedBehaviour>,
    pub whole: Vec<u8>,
}

/// A body's whole state, for a keyframe of its own world.
#[derive(Debug)]
pub(crate) struct Kept {
    pub profile: Arc<Profile>,
    whole: Vec<u8>,
    /// Those of a fixed or kinematic body. To encode a floor's would cost more than the frame.
    visitors: Visitors,
}

/// Gives the address and the profile of each body.
pub(crate) type Directory<'a> = &'a dyn Fn(Id) -> Option<(Address, Arc<Profile>)>;

impl Kept {
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.whole.len()
    }

    /// Body `id` as it was before `frame`. Those that have `returned` to the world since have new addresses.
    pub fn resident(
        &self,
        (id, frame): (Id, u64),
        laws: &Arc<Laws>,
        directory: Directory<'_>,
        returned: &[Address],
    ) -> Option<Resident> {
        let mut resident = Resident::decode(&self.whole, id, frame)?;
        resident.link(laws, directory)?;
        if let Core::Anchor(body) = &mut resident.core {
            body.neighbours = self.visitors.clone();
            for address in returned {
                body.neighbours.get_mut(address.id).into_iter().for_each(|visitor| visitor.address = address.clone());
            }
        }
        Some(resident)
    }
}

/// These stand in for what is shared, from when a body is decoded until [`Resident::link`].
pub(crate) fn no_address() -> Address {
    static NONE: LazyLock<Address> = LazyLock::new(|| Mailbox::new(OUTSIDE, "".into()));
    NONE.clone()
}

pub(crate) fn no_profile() -> Arc<Profile> {
    static NONE: LazyLock<Arc<Profile>> = LazyLock::new(|| Arc::new(Profile::plain(Solid::Plane, Default::default())));
    NONE.clone()
}

pub(crate) fn no_laws() -> Arc<Laws> {
    static NONE: LazyLock<Arc<Laws>> = LazyLock::new(|| {
        let (gravity, pairing, reports) = (DVec3::ZERO, Default::default(), crossbeam_channel::bounded(0).0);
        Arc::new(Laws {
            seconds: 1.0,
            gravity,
            up: Default::default(),
            fall: 0.0,
            allows_rest: false,
            has_bounces: false,
            has_sound: false,
            wind: DVec3::ZERO,
            climate: None,
            pairing,
            reports,
        })
    });
    NONE.clone()
}

impl Resident {
    pub fn save(&mut self, frame: u64) {
        let state = self.state(frame);
        let (velocity, pushes, arrival) = match &self.core {
            Core::Dynamic(Dynamic { body, .. }) => (state.velocity, body.pushes.clone(), None),
            Core::Anchor(body) => match (&body.frozen, body.arrival) {
                (Some(frozen), _) => (frozen.velocity, frozen.pushes_from(frame), None),
                (None, Some(arrival)) => (Spatial::ZERO, Vec::new(), Some(arrival)),
                (None, None) => (state.velocity, Vec::new(), None),
            },
        };
        let behaviours = self.extras.as_mut().map(|extras| extras.host.save(&self.core)).unwrap_or_default();
        let whole = self.encode();
        let (warmth, links) = state.more.map(|more| (more.warmth, more.links)).unwrap_or_default();
        let fading = self.core.profile().surface.fading;
        let saved = Saved {
            pose: state.pose,
            velocity,
            heat: state.heat,
            warmth,
            fading,
            pushes,
            links,
            arrival,
            behaviours,
            whole,
        };
        self.core.laws().report(Report::Saved(self.core.id(), Box::new(saved)));
    }

    pub fn keep(&mut self, frame: u64) {
        self.extras.iter_mut().for_each(|extras| extras.host.remember(&self.core, frame));
        let swap = |core: &mut Core, visitors: Visitors| match core {
            Core::Anchor(body) => std::mem::replace(&mut body.neighbours, visitors),
            Core::Dynamic(_) => visitors,
        };
        let visitors = swap(&mut self.core, Visitors::default());
        let whole = self.encode();
        swap(&mut self.core, visitors.clone());
        let profile = either!(&self.core, state body => body.profile.clone());
        self.core.laws().report(Report::Kept(self.core.id(), Box::new(Kept { profile, whole, visitors })));
    }

    fn encode(&self) -> Vec<u8> {
        // Most fit. To grow a list byte by byte would take twice as long.
        let (whole, mut room) = ((&self.core, &self.extras), [0; 4096]);
        let bytes = postcard::to_slice(&whole, &mut room).map(|bytes| bytes.to_vec());
        bytes.or_else(|_| postcard::to_stdvec(&whole)).expect("every type in it can be encoded")
    }

    /// From [`Saved::whole`]. None if that is not the state of body `id` before `frame`.
    pub fn decode(bytes: &[u8], id: Id, frame: u64) -> Option<Self> {
        let (core, extras): (Core, Option<Box<Extras>>) = postcard::from_bytes(bytes).ok()?;
        let is_in_order = match &core {
            Core::Dynamic(Dynamic { body, .. }) => {
                body.ids.len() == body.neighbours.len() && body.ids.is_sorted_by(|left, right| left < right)
            }
            Core::Anchor(body) => body.motion.frame <= frame,
        };
        (is_in_order && core.id() == id).then_some(Self { extras, core })
    }

    /// Gives a decoded body what it shares with others. None if `directory` does not fit it.
    pub fn link(&mut self, laws: &Arc<Laws>, directory: Directory<'_>) -> Option<()> {
        let profile = directory(self.core.id())?.1;
        either!(&mut self.core, state body => (body.laws, body.profile) = (laws.clone(), profile.clone()));
        match &mut self.core {
            Core::Dynamic(Dynamic { body, .. }) => {
                for (neighbour, id) in body.neighbours.iter_mut().zip(&body.ids) {
                    (neighbour.address, neighbour.profile) = directory(*id)?;
                }
                body.find_partners(|id| Some(directory(id)?.0))?;
            }
            Core::Anchor(body) => {
                for visitor in body.neighbours.iter_mut() {
                    visitor.address = directory(visitor.id)?.0;
                }
                for (id, tether) in &mut body.tethers {
                    tether.address = directory(*id)?.0;
                }
            }
        }
        if let Core::Dynamic(Dynamic { mode: Mode::Relaxing(relaxing), body }) = &mut self.core {
            relaxing.find_partners(body, |id| Some(directory(id)?.0))?;
        }
        for (id, sensor) in self.extras.iter_mut().flat_map(|extras| &mut extras.sensing.near) {
            sensor.profile = directory(*id)?.1;
        }
        for (id, watcher) in
            self.extras.iter_mut().flat_map(|extras| &mut extras.beacon).flat_map(|one| &mut one.watchers)
        {
            watcher.address = directory(*id)?.0;
        }
        (profile.inertia.is_some() == matches!(self.core, Core::Dynamic(_))).then_some(())
    }

    /// Goes on from a snapshot's description, in place of its whole state.
    pub fn resume(&mut self, pushes: Vec<Push>, heat: f64, is_frozen: bool, frame: u64) {
        if let Core::Dynamic(Dynamic { body, .. }) = &mut self.core {
            (body.pushes, body.heat) = (pushes, heat);
            if is_frozen {
                self.core = Core::Anchor(body.frozen(frame));
            }
        }
    }

    /// Whether it has told the coordinator that its state is out of date.
    pub fn is_census_due(&self) -> bool {
        either!(&self.core, state body => body.is_census_due)
    }
}
