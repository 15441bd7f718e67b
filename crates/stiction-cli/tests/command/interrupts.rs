//! Ctrl-C, and outputs that would harm an input or a spreadsheet.

use std::fs;

use serde_json::Value;
use tempfile::tempdir;

use crate::fixture::*;

#[cfg(unix)]
#[test]
fn an_interrupt_finishes_every_output_at_one_frame() {
    use std::io::{BufRead, BufReader};

    use nix::sys::signal::{Signal, kill};

    let folder = tempdir().unwrap();
    let flags = "run sounds --seconds 40000 --json --every 7 --csv a.csv --sound a.wav --trace a.json --save a.snapshot --record a.log";
    let mut run = command(&flags.split(' ').collect::<Vec<_>>());
    let mut child = run.current_dir(folder.path()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.nth(3).unwrap();
    kill(nix::unistd::Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    let rest = json_lines(&lines.collect::<Vec<_>>().join("\n"));
    assert_eq!(child.wait().unwrap().code(), Some(130));

    let [.., last, end] = &rest[..] else { panic!("{rest:?}") };
    let (frames, hash) = (last["frame"].as_u64().unwrap(), end["summary"]["state_hash"].as_str().unwrap());
    assert_eq!(end["summary"]["frames"], frames);
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    assert_eq!(u64::from(hound::WavReader::open(path("a.wav")).unwrap().duration()), frames * 44_100 / 60);
    assert!(fs::read_to_string(path("a.csv")).unwrap().lines().last().unwrap().starts_with(&format!("{frames},")));
    assert!(serde_json::from_slice::<Value>(&fs::read(path("a.json")).unwrap()).unwrap().is_array());
    assert_eq!(summary_of(&[&path("a.snapshot"), "--seconds", "0"])["state_hash"], hash);
    assert_has(&printed(&["replay", &path("a.log")]), hash);
}

#[test]
fn no_output_replaces_a_model() {
    let (folder, model) = (tempdir().unwrap(), "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n");
    let [scene, path] = ["a.toml", "model.obj"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&scene, "[[bodies]]\nshape.hull.file = 'model.obj'").unwrap();
    fs::write(&path, model).unwrap();
    for [verb, flag] in
        [["run", "--csv"], ["run", "--sound"], ["run", "--trace"], ["run", "--save"], ["trace", "--output"]]
    {
        assert_has(&refusal(&[verb, &scene, flag, &path]), "a model that the scene names");
        assert_eq!(fs::read_to_string(&path).unwrap(), model);
    }
}

#[test]
fn a_name_starts_no_formula_wherever_a_spreadsheet_splits_its_line() {
    for name in ["x;=1+1", "x; @A1", "x\t+1", "x;\"=1", "x\n-1"] {
        let scene =
            Saved::new("a.json", serde_json::json!({"bodies": [{"name": name, "shape": {"sphere": 1}}]}).to_string());
        let table = printed(&["run", scene.path(), "--seconds", "0", "--csv"]);
        let starts_formula = |cell: &str| cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
        assert!(!table.split([';', '\t', '\n']).any(starts_formula), "{table}");
    }
}

#[test]
fn a_snapshot_past_the_limit_is_refused_by_its_length() {
    let file = Saved::new("huge.snapshot", b"\x89STICTION\r\n\x1a");
    fs::File::options().write(true).open(file.path()).unwrap().set_len(3 << 30).unwrap();
    assert_has(&refusal(&["run", file.path()]), "over the limit of 2048 MiB");
}
