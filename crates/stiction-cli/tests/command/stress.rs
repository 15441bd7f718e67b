//! `stiction stress`. No test here depends on how fast the machine is.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use stiction::CrowdKind;
use tempfile::TempDir;

use crate::fixture::{Saved, assert_has, assert_near, command, json_lines, outcome, printed, refusal};

/// `stress`, the words of `line`, and then `more`, which may hold spaces.
fn words<'a>(line: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    ["stress"].into_iter().chain(line.split(' ')).chain(more.iter().copied()).collect()
}

fn measured(line: &str) -> Vec<Value> {
    json_lines(&printed(&words(line, &["--json"])))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn the_report_has_every_part() {
    let line = "stacks --bodies 1200 --seconds 0.1 --threads 1";
    let report = printed(&words(line, &[]));
    assert!(report.starts_with("stacks: 1,200 bodies, 6 frames, 1 thread, seed 1\n"), "{report}");
    let parts = "p99|worst|60 fps (16.7 ms)|15 fps (66.7 ms)|Phase|normal load|friction|state change|duplicates dropped|\
                 wake-ups|solved exactly|relaxed|Rounds|Fullest mailbox|Peak memory|Deepest overlap";
    parts.split('|').for_each(|part| assert_has(&report, part));
    assert_has(&report, measured(line)[0]["state_hash"].as_str().unwrap());
}

#[test]
fn the_json_adds_up() {
    let [run] = &measured("rain --bodies 50 --seconds 2.5 --seed 3")[..] else { panic!("not one line") };
    assert_eq!([&run["size"], &run["bodies"], &run["frames"], &run["seed"]], [50, 55, 150, 3]);
    let phases: f64 = run["phases"].as_array().unwrap().iter().map(|phase| number(&phase["ms"])).sum();
    assert_near(phases, number(&run["frame_ms"]["mean"]), 1e-3);
    for budget in run["budgets"].as_array().unwrap() {
        for time in ["mean", "p99", "max"] {
            assert_eq!(budget[time], number(&run["frame_ms"][time]) <= 1e3 / number(&budget["fps"]));
        }
    }
    assert!(number(&run["exact_solves"]) + number(&run["relaxed_solves"]) > 0.0);
    assert!(number(&run["fullest_mailbox"]) > 0.0);
    assert!(number(&run["deepest_overlap"]) >= number(&run["final_overlap"]));
}

#[test]
fn the_seed_and_resistance_change_the_outcome_and_threads_do_not() {
    let outcome = |flags: &str| {
        let run = measured(&format!("rain --bodies 40 --seconds 2 {flags}")).remove(0);
        (run["state_hash"].clone(), run["deepest_overlap"].clone())
    };
    let plain = outcome("--threads 1");
    assert_eq!(outcome("--threads 3"), plain);
    assert_ne!(outcome("--seed 2").0, plain.0);
    assert_ne!(outcome("--resistance 0.05").0, plain.0);
}

#[test]
fn a_saved_scene_runs_to_the_same_state() {
    for kind in CrowdKind::all() {
        let file = Saved::new("scene.json", "old");
        let line = format!("{kind} --bodies 30 --seconds 1.5 --seed 5 --resistance 0.05 --json --save");
        let stressed = json_lines(&printed(&words(&line, &[file.path()]))).remove(0);
        let summary = json_lines(&printed(&["run", file.path(), "--json"])).pop().unwrap()["summary"].take();
        for key in ["state_hash", "frames", "bodies"] {
            assert_eq!(stressed[key], summary[key], "{kind}: {key}");
        }
    }
}

#[test]
fn a_missed_budget_exits_with_1_after_the_report() {
    for sizes in ["20", "20,30"] {
        // No frame takes a picosecond, and none an hour.
        let line = format!("--bodies {sizes} --seconds 0.1 --judge mean --budget");
        let (code, output, errors) = outcome(&mut command(&words(&line, &["1e12"])));
        assert_eq!(code, Some(1));
        assert_has(&output, "p99");
        assert_has(&errors, "over budget at a size of 20: the mean frame took");
        assert_has(&printed(&words(&line, &["0.0002"])), "p99");
    }
}

#[test]
fn each_row_of_a_sweep_is_a_run_of_its_own() {
    let flags = "--seconds 0.05 --seed 4 --resistance 0.1 --threads 1";
    let (rows, alone) = (measured(&format!("--bodies 8000,10 {flags}")), measured(&format!("--bodies 10 {flags}")));
    assert_eq!([&rows[0]["size"], &rows[1]["size"]], [8000, 10]);
    for key in ["kind", "seed", "resistance", "threads", "frames", "state_hash"] {
        assert_eq!(rows[1][key], alone[0][key], "{key}");
    }
    if cfg!(target_os = "linux") {
        assert!(number(&rows[1]["peak_memory_bytes"]) < number(&rows[0]["peak_memory_bytes"]));
    }
}

#[test]
fn a_sweep_prints_a_table_and_draws_a_plot() {
    for (sizes, seconds) in [("30,10,20", "0.1"), ("1,1,1", "0")] {
        let file = Saved::new("plot.svg", "old");
        let table = printed(&words("sliders --bodies", &[sizes, "--seconds", seconds, "--plot", file.path()]));
        let rows = table.lines().filter(|line| line.starts_with("  "));
        assert_eq!(rows.filter_map(|row| row.split_whitespace().next()).collect::<Vec<_>>().join(","), sizes);
        let plot = fs::read_to_string(file.path()).unwrap();
        assert!(plot.starts_with("<svg") && plot.ends_with("</svg>\n"));
        assert!(
            plot.matches("<path aria-label").count() >= 3 && !plot.contains("NaN") && !plot.contains("inf"),
            "{plot}"
        );
    }
}

#[test]
fn bad_flags_are_refused_by_name() {
    for (line, cause) in [
        ("rain", "--bodies"),
        ("rian --bodies 9", "did you mean \"rain\"?"),
        ("--bodies 0", "from 1 to 1000000"),
        ("--bodies -5", "from 1 to 1000000"),
        ("--bodies 1000000,1000001", "from 1 to 1000000"),
        ("--bodies 99999999999999999999999", "from 1 to 1000000"),
        ("--bodies 10,000", "write each size without one"),
        ("--bodies 9,10 --seconds 1e9", "seconds: must be from 0 to 10000"),
        ("--bodies 9 --seconds nan", "seconds: must be a finite number"),
        ("--bodies 9 --resistance -1", "resistance: must be from 0"),
        ("--bodies 9 --threads 0", "--threads"),
        ("--bodies 9 --budget 0", "above zero"),
        ("--bodies 9 --judge mean", "--budget"),
        ("--bodies 9 --save -", "needs a file"),
    ] {
        assert_has(&refusal(&words(line, &[])), cause);
    }
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_run() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path().to_str().unwrap();
    for path in [folder.to_owned(), format!("{folder}/missing/file"), format!("{folder}/missing/")] {
        // Either run would take hours.
        for line in ["--bodies 1000000 --seconds 9999 --save", "--bodies 1000000,999999 --seconds 9999 --plot"] {
            assert_has(&refusal(&words(line, &[&path])), &format!("{path}: cannot be written"));
        }
    }
}

#[test]
fn a_refused_run_leaves_files_as_they_were() {
    let file = Saved::new("kept", "old");
    for line in ["--bodies 9,10 --save", "--bodies 9 --plot", "--bodies 9 --seconds -1 --save"] {
        refusal(&words(line, &[file.path()]));
        assert_eq!(fs::read_to_string(file.path()).unwrap(), "old");
    }
    assert_eq!(Path::new(file.path()).parent().unwrap().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let file = Saved::new("scene.json", "old");
    let link = format!("{}.link", file.path());
    symlink(file.path(), &link).unwrap();
    fs::set_permissions(file.path(), fs::Permissions::from_mode(0o640)).unwrap();
    printed(&words("--bodies 1 --seconds 0 --save", &[&link]));
    assert_has(&fs::read_to_string(file.path()).unwrap(), "\"bodies\"");
    assert_eq!(fs::metadata(file.path()).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    for line in ["--bodies 9", "--bodies 9 --json", "--bodies 9,10", "--bodies 9,10 --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let (code, _, errors) = outcome(command(&words(line, &["--seconds", "0.1"])).stdout(Stdio::from(writer)));
        assert_eq!((code, errors.as_str()), (Some(0), ""), "{line}");
    }
}
