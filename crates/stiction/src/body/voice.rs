//! The sounds of the contacts of which a body is the upper one.

use serde::{Deserialize, Serialize};

use super::dynamic::Dynamic;
use super::report::Report;
use super::touch::Rub;
use super::{Outbox, Profile, Stage};
use crate::mail::Id;
use crate::mechanics::sound::Sound;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Voice {
    /// Those of its last step, which go on while it glides.
    slides: Vec<(Id, Sound)>,
    /// The first frame that it has yet to sound.
    frame: u64,
}

/// That of a bar as long as the body is wide.
fn pitch(profile: &Profile) -> f64 {
    profile.surface.substance.sound_speed / (4.0 * profile.radius)
}

impl Voice {
    pub fn act(&mut self, body: &Dynamic, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        let (has_stepped, end) = (body.trial.frame == Some(frame), Stage::End.during(frame));
        let glides = body.glide.is_some() && !self.slides.is_empty();
        if frame < self.frame || post.turn() > end || !has_stepped && !glides || has_stepped && !body.trial.is_committed
        {
            return;
        }
        // One that glides may yet be roused.
        if !has_stepped && post.turn() < end {
            return post.book(end);
        }
        self.frame = frame + 1;
        let say = |lower: Id, sound: Sound| {
            body.laws.report(Report::Sound(body.id, lower, Box::new(sound.at(body.boundary.position))))
        };
        if has_stepped {
            self.slides.clear();
        }
        for &Rub { lower, outcome, stuck } in body.rubs.iter().filter(|_| has_stepped) {
            let Some(other) = body.find(lower).map(|index| &body.neighbours[index]) else { continue };
            let ring = pitch(if other.profile.radius < body.profile.radius { &other.profile } else { &body.profile });
            let (law, seconds) = (body.traction(other), body.laws.seconds);
            let fall = (law.static_friction - law.kinetic_friction) * outcome.normal / seconds;
            let blows =
                [Sound::impact(outcome.clash, ring), Sound::slip(fall, ring).filter(|_| stuck && outcome.slides)];
            blows.into_iter().flatten().for_each(|sound| say(lower, sound));
            let slide = Sound::slide(outcome.heat / seconds, outcome.slip).filter(|_| outcome.slides);
            self.slides.extend(slide.map(|sound| (lower, sound)));
        }
        self.slides.iter().for_each(|(lower, sound)| say(*lower, *sound));
        if body.glide.is_some() && !self.slides.is_empty() {
            post.book(Stage::End.during(frame + 1));
        }
    }
}
