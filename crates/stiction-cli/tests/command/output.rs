//! The report, JSON Lines and CSV.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::fixture::{
    GRAVITY, SLIDE, Saved, TOML, assert_has, assert_near, command, json_lines, outcome, printed, refusal,
};

#[test]
fn the_report_tells_what_happened() {
    let report = printed(&["run", "1-impulse"]);
    let words = report.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "1-impulse: 2 bodies, 120 frames, 2.000 s",
        "box slipped on ground",
        "box came to rest",
        "box on ground 19.6200 0.0000 sticking",
        "Friction heat 4.0000 J",
    ] {
        assert_has(&words, part);
    }
}

#[test]
fn json_has_frame_zero_every_nth_and_the_last() {
    let numbers = |flags: &[&str]| -> Vec<u64> {
        let lines = json_lines(&printed(&[&["run", "1-impulse", "--json"], flags].concat()));
        lines.iter().filter_map(|line| line["frame"].as_u64()).collect()
    };
    assert_eq!(numbers(&["--seconds", "0.41", "--every", "10"]), [0, 10, 20, 25]);
    assert_eq!(numbers(&["--seconds", "0.5", "--every", "15"]), [0, 15, 30]);
    assert_eq!(numbers(&["--seconds", "1"]), [60]);
    assert_eq!(numbers(&["--seconds", "0"]), [0]);
}

#[test]
fn a_json_frame_has_every_body_and_contact() {
    let file = Saved::new("scene.toml", TOML);
    let frame = &json_lines(&printed(&["run", file.path(), "--json", "--seconds", "0.5"]))[0];
    assert_eq!(frame["time"], 0.5);
    for body in ["crate", "ground"] {
        for (key, length) in [("position", 3), ("rotation", 4), ("velocity", 3), ("angular_velocity", 3)] {
            assert_eq!(frame["bodies"][body][key].as_array().unwrap().len(), length);
        }
    }
    let [contact] = frame["contacts"].as_array().unwrap().as_slice() else { panic!("{frame}") };
    assert_eq!(contact["bodies"], serde_json::json!(["crate", "ground"]));
    assert_eq!(contact["state"], "sliding");
    assert_near(contact["normal_load"].as_f64().unwrap(), 2.0 * GRAVITY, 1e-3);
    assert_near(contact["friction"].as_f64().unwrap(), 0.3 * 2.0 * GRAVITY, 1e-3);
}

#[test]
fn the_summary_comes_last_with_its_keys_in_order() {
    let output = printed(&["run", "1-impulse", "--json"]);
    let keys: Vec<&str> =
        output.lines().last().unwrap().split("\":").filter_map(|part| part.rsplit('"').next()).collect();
    let expected = "summary frames bodies frame_ms mean p99 max messages friction normal_load state_change total \
                    duplicates_dropped friction_heat state_hash";
    assert!(keys.join(" ").starts_with(expected), "{keys:?}");
    let summary = &json_lines(&output)[1]["summary"];
    assert_eq!((&summary["frames"], &summary["bodies"]), (&120.into(), &2.into()));
    let count = |kind: &str| summary["messages"][kind].as_u64().unwrap();
    let named = ["friction", "normal_load", "state_change"].map(count);
    assert!(!named.contains(&0) && named.iter().sum::<u64>() <= count("total"), "{summary}");
}

#[test]
fn the_state_hash_follows_the_state_and_not_the_threads() {
    let hash = |flags: &[&str]| {
        json_lines(&printed(&[&["run", "5-lower-hard", "--json"], flags].concat()))[1]["summary"]["state_hash"].take()
    };
    assert_eq!(hash(&["--threads", "1"]), hash(&["--threads", "3"]));
    assert_ne!(hash(&[]), hash(&["--set", "push=45.001"]));
}

fn rows(text: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap).collect()
}

#[test]
fn csv_has_a_row_for_each_moving_body_in_each_frame() {
    let (file, table) = (Saved::new("scene.toml", TOML), Saved::new("table.csv", ""));
    let text = printed(&["run", file.path(), "--seconds", "1", "--csv"]);
    assert_eq!(text.lines().next(), Some("frame,time,body,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz"));
    assert_eq!(rows(&text).len(), 61);
    assert_near(rows(&text)[60][3].parse().unwrap(), SLIDE, 1e-3);
    assert_eq!(rows(&printed(&["run", file.path(), "--seconds", "1", "--every", "30", "--csv"])).len(), 3);

    assert_has(&printed(&["run", file.path(), "--seconds", "1", "--csv", table.path()]), "Friction heat");
    assert_eq!(std::fs::read_to_string(table.path()).unwrap(), text);
}

#[test]
fn csv_names_stay_text() {
    for (name, cell) in [("=1+1", "'=1+1"), ("@sum", "'@sum"), ("-x", "'-x"), ("+x", "'+x"), ("a, b", "a, b")] {
        let file = Saved::new("scene.toml", TOML.replace("crate", name));
        assert_eq!(&rows(&printed(&["run", file.path(), "--seconds", "0", "--csv"]))[0][2], cell);
    }
}

#[test]
fn csv_never_overwrites_the_scene() {
    let file = Saved::new("scene.toml", TOML);
    assert_has(&refusal(&["run", file.path(), "--csv", file.path()]), "the scene's own file");
    assert_eq!(std::fs::read_to_string(file.path()).unwrap(), TOML);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for format in ["--json", "--csv"] {
        // Far more output than a pipe holds.
        let mut run = command(&["run", "books", "--seconds", "1000", "--every", "1", format]);
        let mut child = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert_has(&BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "frame");
        let ending = child.wait_with_output().unwrap();
        assert_eq!((ending.status.code(), ending.stderr), (Some(0), Vec::new()));
    }
}

#[test]
fn a_body_out_of_bounds_is_reported_and_the_rest_go_on() {
    let rocket =
        "[[bodies]]\nname = 'rocket'\nshape = { sphere = 1 }\nposition = [0, 9999900, 0]\nvelocity = [0, 900, 0]";
    let file = Saved::new("scene.toml", format!("{TOML}{rocket}"));
    let sentence = "rocket went past the limit on distance or speed, and was taken out";
    assert_has(&printed(&["run", file.path()]), sentence);

    let (code, output, warnings) = outcome(&mut command(&["run", file.path(), "--json"]));
    assert_eq!(code, Some(0));
    assert_has(&warnings, sentence);
    assert_has(&output, r#""kind":"out_of_bounds","bodies":["rocket"]"#);
    let bodies = &json_lines(&output)[0]["bodies"];
    assert!(bodies.get("rocket").is_none());
    assert_near(bodies["crate"]["position"][0].as_f64().unwrap(), SLIDE, 1e-3);
}

#[test]
fn csv_has_tables_of_contacts_links_and_events_and_can_be_kept_to_a_body() {
    let rows = |scene: &str, table: &str, body: &str| {
        let text = printed(&["run", scene, "--csv", "--csv-table", table, "--csv-body", body, "--every", "7"]);
        let rows: Vec<Vec<String>> = text.lines().map(|line| line.split(',').map(str::to_owned).collect()).collect();
        assert!(rows[1..].iter().all(|row| row.len() == rows[0].len() && row.iter().any(|cell| cell == body)));
        rows
    };
    assert_eq!(rows("books", "bodies", "book-3")[1][..3], ["0", "0.0", "book-3"]);
    let contacts = rows("books", "contacts", "table");
    assert_eq!(contacts[1][2..5], ["book-1", "table", "sticking"]);
    assert_near(contacts[1][5].parse().unwrap(), 5.0 * GRAVITY, 1e-3);
    // The weight is 100 kg, and hangs still at first.
    assert_near(rows("chain", "links", "weight")[2][7].parse::<f64>().unwrap().abs(), 100.0 * GRAVITY, 1.0);
    assert!(rows("books", "events", "book-5").iter().any(|row| row[0] == "61" && row[2] == "woke"));
}
