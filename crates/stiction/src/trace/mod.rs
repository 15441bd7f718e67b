//! `tracing-subscriber` layers that turn a world's events into something to read.
//!
//! Each layer filters for itself, so it can join the host's subscriber without changing what other layers see. To
//! trace one world with nothing global installed, give a subscriber to [`crate::Coordinator::trace_to`].
//!
//! # Events
//!
//! Every event has `world`, and all but `end` have `frame`, counted from 1. `round` counts from 1 in each frame, and is 0
//! between frames. A vector is `x`, `y` and `z`, with a `unit` where that varies. The stages are `census`,
//! `orders`, `introduce`, `jolt`, `attract`, `gather`, `meet`, `impact`, `link`, `sweep_down`, `sweep_up`, `switch`, `relax`, `commit`,
//! `end` and `behave`.
//!
//! | Target | Level | Name | Other fields |
//! | --- | --- | --- | --- |
//! | `stiction::frame` | debug | span `frame` | `number`, in place of `frame` |
//! | | | `action` | `body`, `says`, vector |
//! | | | `event` | `body`, `says`, `other`, `detail`; for a sound, `kind`, `loudness` and `pitch` |
//! | | | `barrier` | `messages` so far, `rate` |
//! | | | `rewind` | None. All after its `frame` is undone, and the frames up to the one asked for run again |
//! | | | `end` | |
//! | `stiction::mail` | debug | span `body`, one for each wake-up | `name`, `round`, `stage` |
//! | | | `send` | `from`, `to`, `kind`, `says`, vector, `stamp`, `round`, `stage`, `from_id`, `serial` |
//! | | | `flood`, when a body first acts on a stamp | `from`, `to`, `stamp`, `round`, `to_id` |
//! | | | `duplicate` | the same, and `stage` |
//! | | trace | `receive` | `from`, `to`, `kind`, `stamp`, `round`, and the send's `from_id`, `sent_frame` and `serial` |
//! | `stiction::ledger` | debug | `force` | `body`, `source`, `other`, vector, `moment_x`…, and the moment's size as `twist`; for a push or a hand, its first frame as `since`; for a link, `link`, and its motor's speed and strength as `motor` and `strength`, its servo's target and strength as `servo` and `servo_strength`, with the force or torque along its freedom as `effort_x`… |
//! | | | `contact` | `body`, `other`, `state`, `normal_x`… and its `moment_x`…, `friction_x`…, `friction_moment_x`…, `twist`, the centre of pressure from the body's centre as `arm_x`…, the way from there to the middle of the two faces as `inward_x`…, `margin`, both coefficients as ratios to the load; where they apply, `law`, `facets`, `stiffness` and `fading` |
//! | | | `balance`, which closes a body's account | `body`, `method`, `mass`, `size`, `centre_x`…, velocity as the vector, `start_x`…, `start_spin`, `spin`, `spin_x`…, `turning_x`…, `belt`, a character's `walk`, `gravity_x`…, `wind` as a speed, `round` |
//! | | | `warmth` | `body`, `temperature` as the frame starts, and `warming` in K/s from then on |
//!
//! An account stands until the body gives another, so one that rests or glides says nothing. `stiction::frame` also warns
//! when a body is taken out, a behaviour is removed, an action is skipped or a partner in relaxation falls silent.

mod accounts;
pub mod chart;
mod flow;
mod label;
mod output;
mod plot;
mod record;
mod selection;
mod text;
mod timeline;
mod why;

pub use flow::{Flow, FlowBuilder, Format, Kind};
pub use plot::Plot;
pub use timeline::{Timeline, TimelineBuilder};
pub use why::{Cause, CauseKind, Force, Grip, History, Method, Source, Why};
