//! The sounds of the contacts of which a body is the upper one.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::contact::Rub;
use crate::body::dynamic::Dynamic;
use crate::body::report::Report;
use crate::body::{Outbox, Profile, Stage};
use crate::mail::Id;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::effects::sound::Sound;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Voice {
    /// Those of its last step, which go on while it glides.
    slides: Vec<Slide>,
    /// The bodies that it ran into in that step. A stop can take several, and is heard in the first.
    struck: Vec<Id>,
    /// The first frame that it has yet to sound.
    frame: u64,
}

#[derive(Serialize, Deserialize)]
struct Slide {
    lower: Id,
    watts: f64,
    slip: f64,
    /// From the body's centre.
    place: DVec3,
}

/// That of a bar as long as the body is wide.
fn pitch(profile: &Profile) -> f64 {
    profile.surface.substance.sound_speed / (4.0 * profile.radius)
}

impl Voice {
    pub fn act(&mut self, dynamic: &Dynamic, post: &mut Outbox<'_>) {
        let body = &dynamic.body;
        let frame = post.turn().frame;
        let (has_stepped, end) = (body.last_step.frame == Some(frame), Stage::End.during(frame));
        let glides = dynamic.glides() && !self.slides.is_empty();
        if frame < self.frame || post.turn() > end || !has_stepped && !glides {
            return;
        }
        // One that glides may yet be roused.
        if !has_stepped && post.turn() < end {
            return post.book(end);
        }
        self.frame = frame + 1;
        let say = |lower: Id, place: DVec3, sound: Option<Sound>| {
            if let Some(sound) = sound {
                body.laws.report(Report::Sound(body.id, lower, Box::new(sound.at(body.boundary.position + place))));
            }
        };
        let struck = std::mem::take(&mut self.struck);
        if has_stepped {
            self.slides.clear();
        }
        for &Rub { lower, outcome, stuck } in body.last_step.rubs.iter().filter(|_| has_stepped) {
            let is_heard = outcome.clash > 0.0 || outcome.slides;
            let Some(other) = body.find(lower).filter(|_| is_heard).map(|index| &body.neighbours[index]) else {
                continue;
            };
            let ring = pitch(if other.profile.radius < body.profile.radius { &other.profile } else { &body.profile });
            let (law, seconds, pose) =
                (body.traction(other), body.laws.seconds, other.motion.pose_at(frame + 1, &body.laws));
            let solid = Placed::new(&other.profile.solid, pose.position - body.boundary.position, pose.rotation);
            let (place, fall) =
                (solid.nearest(DVec3::ZERO), (law.static_friction - law.kinetic_friction) * outcome.normal / seconds);
            say(lower, place, Sound::impact(outcome.clash, ring).filter(|_| !struck.contains(&lower)));
            say(lower, place, Sound::slip(fall, ring).filter(|_| stuck && outcome.slides));
            self.struck.extend((outcome.clash > 0.0).then_some(lower));
            let slide = Slide { lower, watts: outcome.heat / seconds, slip: outcome.slip, place };
            self.slides.extend(Sound::slide(slide.watts, slide.slip).filter(|_| outcome.slides).map(|_| slide));
        }
        self.slides.iter().for_each(|slide| say(slide.lower, slide.place, Sound::slide(slide.watts, slide.slip)));
        if dynamic.glides() && !self.slides.is_empty() {
            post.book(Stage::End.during(frame + 1));
        }
    }
}
