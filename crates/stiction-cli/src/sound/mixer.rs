//! Turns sound events into samples. Each voice is a resonator, which a blow strikes once and a slide feeds with noise:
//! `z ← r·e^(iω)·z + input`, of which the imaginary part is heard.

use std::f64::consts::{PI, TAU};

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use stiction::{Event, Sound, SoundKind};

pub const SAMPLE_RATE: u32 = 44_100;
const SAMPLE_SECONDS: f64 = 1.0 / SAMPLE_RATE as f64;

/// The loudness at full scale. It is the same in every file, so that files can be compared.
const FULL_SCALE: f64 = 120.0;

/// Seconds in which a blow's tone falls by a factor of e.
const RING: f64 = 0.025;

/// A slide's band, as a share of its pitch.
const BAND: f64 = 0.4;

/// Of blows and of slides each, only the loudest so many are heard. It bounds the cost of a sample.
const MOST_VOICES: usize = 32;

/// A voice ends at a tenth of the least that a sample can show.
const INAUDIBLE: f64 = 0.1 / i16::MAX as f64;

/// Each 2 dB of loudness makes 1 dB in the file, or a crash would leave no room to hear a slide.
fn amplitude(sound: &Sound) -> f64 {
    10_f64.powf((sound.loudness() - FULL_SCALE) / 40.0)
}

#[derive(Default)]
struct Voice {
    state: [f64; 2],
    /// `r·e^(iω)`.
    turn: [f64; 2],
    /// The largest input that noise gives it.
    noise: f64,
}

impl Voice {
    /// `decay` is in nepers for each second.
    fn tune(&mut self, pitch: f64, decay: f64) {
        let ((sine, cosine), kept) = ((TAU * pitch * SAMPLE_SECONDS).sin_cos(), (-decay * SAMPLE_SECONDS).exp());
        self.turn = [kept * cosine, kept * sine];
    }

    fn struck(sound: &Sound) -> Self {
        let mut voice = Self { state: [amplitude(sound), 0.0], ..Self::default() };
        voice.tune(sound.pitch(), RING.recip());
        voice
    }

    /// Gives it the power of a steady tone of that loudness, whatever its pitch.
    fn rub(&mut self, sound: &Sound) {
        self.tune(sound.pitch(), PI * BAND * sound.pitch());
        // |z|² settles at the input's variance over 1 - r², and even noise in ±1 has a variance of a third.
        self.noise = amplitude(sound) * (3.0 * (1.0 - self.turn[0].powi(2) - self.turn[1].powi(2))).sqrt();
    }

    fn level(&self) -> f64 {
        self.state[0].hypot(self.state[1])
    }

    fn sample(&mut self, random: &mut SplitMix64) -> f64 {
        let ([real, imaginary], [cosine, sine]) = (self.state, self.turn);
        let input = if self.noise > 0.0 {
            self.noise * (2.0 * f64::from(random.next_u32()) / f64::from(u32::MAX) - 1.0)
        } else {
            0.0
        };
        self.state = [real * cosine - imaginary * sine + input, real * sine + imaginary * cosine];
        self.state[1]
    }
}

pub struct Mixer {
    /// Blows, and slides that have ended.
    fading: Vec<Voice>,
    /// Each with its two bodies, so that it runs on from frame to frame without a click.
    slides: Vec<([String; 2], Voice)>,
    random: SplitMix64,
}

impl Mixer {
    pub fn new() -> Self {
        Self { fading: Vec::new(), slides: Vec::new(), random: SplitMix64::seed_from_u64(0) }
    }

    /// Takes the events of the frame whose samples come next.
    pub fn hear(&mut self, events: &[Event]) {
        let mut sounds: Vec<_> = events.iter().filter_map(|event| Some((event, event.sound()?))).collect();
        sounds.sort_by(|left, right| right.1.loudness().total_cmp(&left.1.loudness()));
        let mut old = std::mem::take(&mut self.slides);
        for (event, sound) in sounds {
            if sound.kind() != SoundKind::Slide {
                self.fading.push(Voice::struck(&sound));
            } else if self.slides.len() < MOST_VOICES {
                let pair = [event.body(), event.other().unwrap_or_default()];
                let (pair, mut voice) = match old.iter().position(|(known, _)| *known == pair) {
                    Some(place) => old.remove(place),
                    None => (pair.map(str::to_owned), Voice::default()),
                };
                voice.rub(&sound);
                self.slides.push((pair, voice));
            }
        }
        self.fading.extend(old.into_iter().map(|(_, voice)| Voice { noise: 0.0, ..voice }));
        self.fading.retain(|voice| voice.level() > INAUDIBLE);
        self.fading.sort_by(|left, right| right.level().total_cmp(&left.level()));
        self.fading.truncate(MOST_VOICES);
    }

    /// The sum of its voices, bent so that it never clips.
    pub fn sample(&mut self) -> i16 {
        let voices = self.fading.iter_mut().chain(self.slides.iter_mut().map(|(_, voice)| voice));
        let sum: f64 = voices.map(|voice| voice.sample(&mut self.random)).sum();
        (sum.tanh() * f64::from(i16::MAX)).round() as i16
    }
}
