//! `stiction run --sound`.

use crate::fixture::*;

const RATE: f64 = 44_100.0;

fn record(arguments: &[&str]) -> Vec<i16> {
    let file = Saved::new("sound.wav", "");
    printed(&[&["run", "--sound", file.path()], arguments].concat());
    let reader = hound::WavReader::open(file.path()).unwrap();
    assert_eq!((reader.spec().channels, reader.spec().sample_rate, reader.spec().bits_per_sample), (1, 44_100, 16));
    reader.into_samples().map(Result::unwrap).collect()
}

fn between(samples: &[i16], from: f64, to: f64) -> &[i16] {
    &samples[(from * RATE) as usize..(to * RATE) as usize]
}

fn level(samples: &[i16]) -> f64 {
    (samples.iter().map(|sample| f64::from(*sample).powi(2)).sum::<f64>() / samples.len() as f64).sqrt()
}

/// In hertz, from how often it crosses zero.
fn pitch(samples: &[i16]) -> f64 {
    samples.windows(2).filter(|pair| (pair[0] < 0) != (pair[1] < 0)).count() as f64 / 2.0 * RATE / samples.len() as f64
}

/// A crate that a force keeps at this speed.
fn slide(speed: f64) -> Vec<i16> {
    let action = format!("velocity = [{speed}, 0, 0]\nforce = [{}, 0, 0]", 0.3 * 2.0 * GRAVITY);
    record(&[Saved::new("slide.toml", TOML.replace("impulse = [4.0, 0.0, 0.0]", &action)).path(), "--seconds", "2"])
}

#[test]
fn a_blow_rings_at_its_time_and_pitch_and_rest_is_silent_on_any_thread_count() {
    let samples = record(&["sounds", "--threads", "1"]);
    assert_eq!(samples.len(), 7 * 44_100);
    let frames = json_lines(&printed(&["run", "sounds", "--json"]));
    let blow = frames[0]["events"].as_array().unwrap().iter().find(|event| event["kind"] == "sound").unwrap();
    // The ball falls 0.9 m.
    let (landing, first) = ((2.0 * 0.9 / GRAVITY).sqrt(), samples.iter().position(|sample| *sample != 0).unwrap());
    assert_near(first as f64 / RATE, landing, 1.0 / 60.0);
    assert_near(pitch(&samples[first..][..4410]), blow["sound"]["pitch"].as_f64().unwrap(), 10.0);
    assert_eq!(level(between(&samples, 3.9, 4.45)) + level(between(&samples, 6.2, 7.0)), 0.0);
    assert!(samples == record(&["sounds", "--threads", "4"]));
}

#[test]
fn a_faster_slide_is_louder_and_higher_in_another_file() {
    let [slow, fast] = [0.25, 4.0].map(slide);
    let [slow, fast] = [&slow, &fast].map(|samples| between(samples, 0.5, 2.0));
    // 16 times the power is 12 dB, and a file has half of that.
    assert_near(level(fast) / level(slow), 2.0, 0.2);
    assert!(pitch(fast) > 4.0 * pitch(slow));
}

#[test]
fn a_resumed_run_records_from_there_and_sound_changes_no_motion() {
    let (snapshot, file) = (Saved::new("world.snapshot", ""), Saved::new("sound.wav", ""));
    printed(&["run", "sounds", "--seconds", "4.6", "--save", snapshot.path()]);
    let samples = record(&[snapshot.path(), "--seconds", "0.5"]);
    assert!(samples.len() == 22_050 && level(between(&samples, 0.0, 0.01)) > 100.0);
    assert_eq!(
        summary_of(&["1-impulse", "--sound", file.path()])["state_hash"],
        summary_of(&["1-impulse"])["state_hash"]
    );
}

#[test]
fn what_cannot_be_recorded_is_refused_and_no_file_is_touched() {
    let (scene, snapshot, file) =
        (Saved::new("scene.toml", TOML), Saved::new("world.snapshot", ""), Saved::new("old.wav", "old"));
    printed(&["run", scene.path(), "--seconds", "0.1", "--save", snapshot.path()]);
    let refused = |arguments: &[&str]| refusal(&[&["run", "--sound", file.path()], arguments].concat());
    assert_has(&refused(&[scene.path(), "--seconds", "50000"]), "holds at most 48695 s");
    assert_has(&refused(&[snapshot.path()]), "has no sound");
    assert_has(&refused(&[scene.path(), "--csv", file.path()]), "the same file");
    assert_has(&refusal(&["run", scene.path(), "--sound", scene.path()]), "the scene's own file");
    assert_has(&refusal(&["run", scene.path(), "--sound", "-"]), "needs a file");
    assert_eq!((file.text().as_str(), scene.text().as_str()), ("old", TOML));
}

#[test]
fn the_report_sums_sounds_up_in_a_line() {
    let report = printed(&["run", "sounds"]);
    assert_has(&report, " impacts, 2 slips, ");
    assert_has(&report, " dB, at 0.433 s");
    assert!(!report.contains("ball sound"), "{report}");
}
