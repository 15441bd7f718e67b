//! The WAV file of `stiction run --sound`.

mod mixer;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use hound::{SampleFormat, WavSpec, WavWriter};
use stiction::Frame;

use crate::Failure;
use crate::destination::Destination;
use crate::start::Start;
use mixer::{Mixer, SAMPLE_RATE};

/// A WAV file gives its length in 32 bits, and a sample takes two bytes.
const MOST_SECONDS: u32 = (u32::MAX - 44) / 2 / SAMPLE_RATE;

/// Refuses a run that cannot be recorded, and turns a scene's sound on.
pub fn check(path: &Path, start: &mut Start) -> Result<Destination, Failure> {
    let destination = Destination::check("--sound", path)?;
    destination.check_is_file("a WAV file's length is written last, at its start")?;
    let seconds = (start.last - start.done) as f64 / start.scene.frame_rate();
    if seconds > f64::from(MOST_SECONDS) {
        return Err(Failure::Usage(format!(
            "--sound: a WAV file holds at most {MOST_SECONDS} s, and this run takes {seconds} s; give fewer --seconds"
        )));
    }
    if start.is_resumed() && !start.scene.has_sound() {
        return Err(Failure::Usage(
            "--sound: this snapshot's world has no sound; save it from a run with --sound, or with sound = true".into(),
        ));
    }
    start.scene = std::mem::take(&mut start.scene).sound(true);
    Ok(destination)
}

/// It is written as the run goes.
pub struct Soundtrack {
    destination: Destination,
    writer: WavWriter<BufWriter<File>>,
    mixer: Mixer,
    /// The frames that had run before, and the samples in each.
    first: u64,
    samples_a_frame: f64,
    events_missed: u64,
}

fn cause(error: hound::Error) -> io::Error {
    match error {
        hound::Error::IoError(error) => error,
        other => io::Error::other(other),
    }
}

impl Soundtrack {
    pub fn create(destination: Destination, start: &Start) -> Result<Self, Failure> {
        let format =
            WavSpec { channels: 1, sample_rate: SAMPLE_RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let writer = WavWriter::new(BufWriter::new(destination.create()?), format);
        let writer = writer.map_err(|error| destination.failure(&cause(error)))?;
        let samples_a_frame = f64::from(SAMPLE_RATE) / start.scene.frame_rate();
        Ok(Self { destination, writer, mixer: Mixer::new(), first: start.done, samples_a_frame, events_missed: 0 })
    }

    /// It must be given every frame.
    pub fn write(&mut self, frame: &Frame) -> Result<(), Failure> {
        self.events_missed += frame.events_missed();
        self.mixer.hear(frame.events());
        let end = ((frame.number() - self.first) as f64 * self.samples_a_frame).round() as u32;
        let written = (self.writer.len()..end).try_for_each(|_| self.writer.write_sample(self.mixer.sample()));
        written.map_err(|error| self.destination.failure(&cause(error)))
    }

    pub fn finish(self) -> Result<(), Failure> {
        if self.events_missed > 0 {
            let count = self.events_missed;
            let _ =
                writeln!(io::stderr(), "warning: frames had {count} events too many, so some sounds may be missing");
        }
        self.writer.finalize().map_err(|error| self.destination.failure(&cause(error)))
    }
}
