//! Running in real time.

use std::time::Duration;

use tokio::time::Instant;

use crate::error::{Error, InputError};
use crate::scene::check;

/// A timer may fire this late, which is no reason to drop frames at a high rate.
const TIMER_SLACK: Duration = Duration::from_millis(2);

/// How a world that [plays](crate::Coordinator::play) keeps time. The default is real time.
///
/// No frame is ever skipped or lengthened, so the results are those of stepping by hand. A world that falls behind runs
/// frames back to back to catch up, and writes off any lag past [`Self::catch_up`]: simulated time then runs slow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    speed: f64,
    catch_up: u32,
}

impl Default for Pace {
    fn default() -> Self {
        Self::times(1.0)
    }
}

impl Pace {
    /// This many simulated seconds in a second, from 0.001 to 1,000.
    pub fn times(speed: f64) -> Self {
        Self { speed, catch_up: 5 }
    }

    /// As fast as it can.
    pub fn flat_out() -> Self {
        Self::times(f64::INFINITY)
    }

    /// The most frames of lag that it makes up. It is 5 unless set.
    #[must_use]
    pub fn catch_up(self, frames: u32) -> Self {
        Self { catch_up: frames, ..self }
    }

    /// Simulated seconds in a second, which is infinite when flat out.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        if self.speed == f64::INFINITY { Ok(()) } else { check::within("speed", self.speed, &(1e-3..=1e3)).map(drop) }
    }
}

/// How a world stands, as of its last frame or command.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Status {
    /// How many frames have run.
    pub frame: u64,
    /// Frames in a simulated second.
    pub rate: f64,
    /// How many bodies it has.
    pub bodies: usize,
    /// How many links it has.
    pub links: usize,
    /// Whether it runs by itself.
    pub is_playing: bool,
    /// How it keeps time when it does.
    pub pace: Pace,
    /// The frames of lag that it has written off.
    pub frames_behind: u64,
    /// The time that its frames have taken to run.
    pub busy_time: Duration,
    /// The earliest frame that it can be [rewound](crate::Coordinator::rewind) to, if it keeps any.
    pub earliest_frame: Option<u64>,
}

impl Status {
    pub(super) fn new(rate: f64) -> Self {
        Self {
            frame: 0,
            rate,
            bodies: 0,
            links: 0,
            is_playing: false,
            pace: Pace::default(),
            frames_behind: 0,
            busy_time: Duration::ZERO,
            earliest_frame: None,
        }
    }
}

#[derive(Default)]
pub(super) struct Clock {
    pub pace: Pace,
    /// When the next frame is due, if the world plays.
    pub due: Option<Instant>,
    pub frames_behind: u64,
}

impl Clock {
    fn period(&self, rate: f64) -> Duration {
        Duration::from_secs_f64((rate * self.pace.speed).recip())
    }

    pub fn play(&mut self, rate: f64) -> Result<(), Error> {
        // tokio has no other way to ask whether a runtime has timers.
        let has_timers = std::panic::catch_unwind(|| drop(tokio::time::sleep(Duration::ZERO))).is_ok();
        if !has_timers {
            return Err(Error::System("a world can play only on a runtime with timers; call enable_time".into()));
        }
        self.due = self.due.or(Some(Instant::now() + self.period(rate)));
        Ok(())
    }

    pub fn set_pace(&mut self, pace: Pace, rate: f64) {
        self.pace = pace;
        self.due = self.due.map(|_| Instant::now() + self.period(rate));
    }

    pub fn is_due(&self) -> bool {
        self.due.is_some_and(|due| due <= Instant::now())
    }

    /// After a frame that was due.
    pub fn tick(&mut self, rate: f64) {
        let (period, Some(due)) = (self.period(rate), &mut self.due) else { return };
        *due += period;
        let lag = due.elapsed().saturating_sub(period * self.pace.catch_up + TIMER_SLACK);
        if !period.is_zero() {
            let frames = lag.div_duration_f64(period).floor();
            (*due, self.frames_behind) = (*due + period.mul_f64(frames), self.frames_behind + frames as u64);
        }
    }
}
