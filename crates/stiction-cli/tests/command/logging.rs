//! The events that `RUST_LOG` shows.

use crate::fixture::{assert_has, command, json_lines, outcome};

#[test]
fn mail_and_barriers_are_logged_inside_their_spans_and_agree_with_the_summary() {
    let arguments = ["run", "pyramid", "--set", "when=0.1", "--seconds", "0.2", "--json"];
    let (code, output, log) = outcome(command(&arguments).env("RUST_LOG", "stiction=trace"));
    assert_eq!(code, Some(0));
    let summary = &json_lines(&output)[1]["summary"];
    let events = |name: &str| log.lines().filter(|line| line.contains(&format!(": {name} "))).collect::<Vec<_>>();
    for name in ["send", "receive", "duplicate"] {
        assert!(events(name).iter().any(|line| line.contains("}:body{")), "no {name} event inside a frame");
        for line in events(name) {
            for part in ["body{name=", " from=", " to=", " stamp="] {
                assert_has(line, part);
            }
        }
    }
    // Mail left over from a frame is received outside it, if the world is read before the next.
    for line in ["send", "duplicate", "barrier"].into_iter().flat_map(events) {
        assert_has(line, "frame{number=");
    }
    assert_eq!(summary["frames"], events("barrier").len());
    assert_eq!(summary["messages"]["total"], events("send").len());
    assert_eq!(summary["duplicates_dropped"], events("duplicate").len());
}

#[test]
fn the_filter_chooses_the_events() {
    let (_, _, log) = outcome(command(&["run", "1-impulse"]).env("RUST_LOG", "stiction::frame=debug"));
    assert_eq!(log.lines().filter(|line| line.contains(": barrier ")).count(), 120);
    log.lines().for_each(|line| assert_has(line, " stiction::frame: "));
}
