//! Saving, resuming, recording and replaying, each in a process of its own.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::Value;

use crate::fixture::*;

/// An empty file, which `--save` and `--record` may replace.
fn blank(name: &str) -> Saved {
    Saved::new(name, "")
}

fn snapshot(scene: &str, seconds: &str) -> Saved {
    // Its name says nothing of what it is.
    let saved = blank("saved.toml");
    printed(&["run", scene, "--seconds", seconds, "--threads", "1", "--save", saved.path()]);
    saved
}

fn last_frame(arguments: &[&str]) -> Value {
    json_lines(&printed(&[&["run", "--json"], arguments].concat())).remove(0)
}

/// The crate slides from 20 m/s, for 6.8 s.
fn long_slide() -> Saved {
    Saved::new("slide.toml", TOML.replace("[4.0,", "[40.0,"))
}

#[test]
fn two_seconds_and_two_more_are_four() {
    let layers = (0..5).flat_map(|row| (0..5 - row).map(move |place| (f64::from(row), f64::from(place))));
    let boxes = layers.map(|(row, place)| {
        format!(
            "[[bodies]]\nname = '{row}-{place}'\nshape = {{ box = [1, 1, 1] }}\nposition = [{}, {}, 0]\n",
            1.05 * (place + row / 2.0),
            row + 0.5
        )
    });
    // Two of the bottom row are struck out, just before the snapshot.
    let blows = [1, 2].map(|place| format!("[[actions]]\nat = 1.7\nbody = '0-{place}'\nimpulse = [0, 0, 2e4]\n"));
    let collapse = boxes.collect::<String>() + "[[bodies]]\nshape = 'plane'\n" + &blows.concat();
    let collapse = Saved::new("collapse.toml", collapse);
    for (scene, moving) in [(long_slide(), 1..=1), (collapse, 5..=15), (Saved::new("rest.toml", TOML), 0..=0)] {
        let saved = snapshot(scene.path(), "2");
        let middle = last_frame(&[saved.path(), "--seconds", "0"]);
        let is_moving =
            |body: &&Value| body["velocity"].as_array().unwrap().iter().any(|part| part.as_f64().unwrap().abs() > 0.01);
        let count = middle["bodies"].as_object().unwrap().values().filter(is_moving).count();
        assert!(moving.contains(&count), "{count} move in {}", scene.path());
        let whole = summary_of(&[scene.path(), "--seconds", "4", "--threads", "2"]);
        let resumed = summary_of(&[saved.path(), "--seconds", "2", "--threads", "3"]);
        for key in ["state_hash", "frames", "friction_heat"] {
            assert_eq!(resumed[key], whole[key], "{key} of {}", scene.path());
        }
    }
}

#[test]
fn frames_and_times_go_on_and_a_snapshot_may_replace_its_own() {
    let scene = Saved::new("scene.toml", format!("seconds = 0.5\ndescription = 'A slide'\n{}", long_slide().text()));
    let saved = snapshot(scene.path(), "0.25");
    let lines = json_lines(&printed(&["run", saved.path(), "--json", "--every", "20"]));
    assert_eq!(lines.iter().filter_map(|line| line["frame"].as_u64()).collect::<Vec<_>>(), [15, 20, 40, 45]);
    let rows = printed(&["run", saved.path(), "--csv"]);
    assert!(rows.lines().nth(1).unwrap().starts_with("15,0.25,crate,") && rows.lines().count() == 32, "{rows}");
    let report = printed(&["run", saved.path(), "--save", saved.path()]);
    // v t - μ g t² / 2
    let travel = |time: f64| 20.0 * time - 0.3 * GRAVITY * time * time / 2.0;
    for part in
        ["A slide", "45 frames, 0.750 s", "Resumed after frame 15", &format!("{:.3}", travel(0.75) - travel(0.25))]
    {
        assert_has(&report, part);
    }
    assert_near(Frame(last_frame(&[saved.path()])).position("crate").x, travel(1.25), 1e-6);
    assert_has(&refusal(&["run", saved.path(), "--set", "world.rate=30"]), "--set: changes only a scene");
    assert_has(&refusal(&["run", saved.path(), "--csv", saved.path()]), "own file");
    assert_has(&refusal(&["run", saved.path(), "--seconds", "1e9"]), "at most 1e9 s in all");
}

#[test]
fn a_resumed_run_is_explained_traced_and_plotted() {
    let later =
        "[[actions]]\nat = 3\nadd = { name = 'ball', shape = { sphere = 0.1 }, mass = 1, position = [5, 0.1, 0] }\n";
    let scene = Saved::new("scene.toml", format!("{TOML}{later}"));
    let (saved, plot) = (snapshot(scene.path(), "2"), blank("plot.svg"));
    let from = |verb: &'static str, rest: &[&'static str]| [&[verb, saved.path()], rest].concat();
    // The crate rests from before the snapshot, under m g.
    assert_has(&printed(&from("why", &["--body", "crate", "--at", "2"])), "19.6");
    assert_has(&printed(&from("why", &["--body", "ball", "--at", "3.5"])), "9.81");
    assert_has(&printed(&from("trace", &["--format", "dot", "--frames", "..125"])), "19.6");
    assert_has(&printed(&from("trace", &["--body", "ball", "--frames", "181..190"])), "9.81 N");
    printed(&["run", saved.path(), "--body", "crate", "--plot", plot.path()]);
    assert_has(&plot.text(), "static limit, up to 9.81");
    assert_has(&refusal(&from("why", &["--body", "crate", "--at", "1"])), "goes on from 2 s");
    assert_has(&refusal(&from("why", &["--body", "ball", "--at", "2.5"])), "added only at 3 s");
    assert_has(&refusal(&from("trace", &["--frames", "120.."])), "goes on with frame 121");
    assert_has(&refusal(&from("trace", &["--body", "crat"])), "did you mean \"crate\"");
}

#[test]
fn a_damaged_snapshot_is_named_and_neither_it_nor_a_scene_is_replaced() {
    let whole = fs::read(snapshot("1-impulse", "0.1").path()).unwrap();
    let changed = |place: usize| [&whole[..place], &[whole[place] ^ 0x40], &whole[place + 1..]].concat();
    for (bytes, cause) in [
        (whole[..3].to_vec(), "cut short"),
        (whole[..whole.len() - 1].to_vec(), "cut short"),
        (changed(whole.len() / 2), "corrupt"),
        (changed(12), "newer release"),
    ] {
        let file = Saved::new("damaged", &bytes);
        for arguments in [
            &["run", file.path()][..],
            &["run", file.path(), "--save", file.path()],
            &["run", "1-impulse", "--save", file.path()],
        ] {
            let message = refusal(arguments);
            assert!(message.contains(file.path()) && message.contains(cause), "{message}");
        }
        assert_has(&refusal(&["run", "1-impulse", "--record", file.path()]), "only a whole command log");
        assert_eq!(fs::read(file.path()).unwrap(), bytes);
    }
    let (scene, other) = (Saved::new("scene.toml", TOML), blank("other"));
    assert_has(&refusal(&["run", scene.path(), "--save", scene.path()]), "the scene's own file");
    assert_has(&refusal(&["run", "1-impulse", "--save", scene.path()]), "only a whole snapshot");
    assert_eq!(scene.text(), TOML);
    assert_has(&refusal(&["run", "1-impulse", "--save", other.path(), "--record", other.path()]), "the same file");
    // A run of this length would not end.
    let missing = format!("{}.missing/saved", other.path());
    assert_has(&refusal(&["run", "1-impulse", "--seconds", "1e9", "--save", &missing]), "cannot be written");
}

#[test]
fn a_closed_pipe_does_not_lose_a_snapshot_in_silence() {
    let saved = blank("saved");
    let mut run = command(&["run", "1-impulse", "--seconds", "1000", "--json", "--every", "1", "--save", saved.path()]);
    let mut child = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), saved.text().as_str()), (Some(1), ""));
    assert_has(&String::from_utf8_lossy(&output.stderr), "nothing was saved");
}

#[cfg(unix)]
#[test]
fn a_snapshot_may_come_down_a_pipe() {
    let mut run = command(&["run", "/dev/stdin", "--seconds", "1"]);
    let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&fs::read(snapshot("1-impulse", "1").path()).unwrap()).unwrap();
    assert_has(&String::from_utf8_lossy(&child.wait_with_output().unwrap().stdout), "120 frames");
}

#[test]
fn a_log_replays_or_names_the_first_frame_that_differs() {
    let (saved, log) = (snapshot(long_slide().path(), "1"), blank("run.log"));
    let summary = summary_of(&[saved.path(), "--seconds", "1", "--threads", "1", "--record", log.path()]);
    let said = printed(&["replay", log.path(), "--threads", "2"]);
    assert_has(&said, "matched to frame 120");
    assert_has(&said, summary["state_hash"].as_str().unwrap());

    let (text, before) = (log.text(), r#"{"frame":90,"hash""#);
    for body in ["crate", "nobody"] {
        let nudge = format!(r#"{{"frame":90,"command":{{"body":"{body}","impulse":[1e-9,0,0]}}}}"#);
        let altered = Saved::new("altered.log", text.replace(before, &format!("{nudge}\n{before}")));
        let (code, _, errors) = outcome(&mut command(&["replay", altered.path()]));
        assert!(code == Some(1) && errors.contains("first differs in frame 90"), "{errors}");
    }
    let cut = Saved::new("cut.log", &text[..text.find(before).unwrap()]);
    assert_has(&refusal(&["replay", cut.path()]), "cut.log: the log is cut short");
    assert_has(&refusal(&["replay", saved.path()]), "not a command log");
}

#[test]
fn a_log_from_an_earlier_solver_plays_to_its_end_and_says_that_it_was_not_compared() {
    let (text, before) = (include_str!("../../../../tests/fixtures/throw-1.log"), r#"{"frame":15,"hash""#);
    let stray = r#"{"frame":15,"command":{"body":"nobody","impulse":[1,0,0]}}"#;
    let log = Saved::new("old.log", text.replace(before, &format!("{stray}\n{before}")));
    let (code, said, errors) = outcome(&mut command(&["replay", log.path()]));
    assert_eq!(code, Some(0), "{errors}");
    assert_has(&said, "ran to frame 20");
    assert_has(&said, "hashes cannot be compared");
    assert_has(&errors, r#"a command was skipped frame=15 error=there is no body named "nobody""#);
}
