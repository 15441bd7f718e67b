//! `stiction trace`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use crate::fixture::*;

fn traced(arguments: &[&str]) -> String {
    printed(&[&["trace"], arguments].concat())
}

/// Without the summary.
fn rows(arguments: &[&str]) -> Vec<Value> {
    let mut rows = json_lines(&traced(&[arguments, &["--format", "jsonl"]].concat()));
    rows.pop();
    rows
}

#[test]
fn each_book_passes_down_the_weight_of_all_that_it_carries() {
    let loads = rows(&["books", "--frames", "1", "--kind", "normal-load"]);
    let senders: Vec<_> = loads.iter().map(|row| row["from"].as_str().unwrap()).collect();
    assert_eq!(senders, ["book-5", "book-4", "book-3", "book-2", "book-1"]);
    for (books, row) in (1..).zip(&loads) {
        assert_near(row["value"][1].as_f64().unwrap(), -f64::from(books) * GRAVITY, 1e-6);
    }
    let text = traced(&["books", "--rounds"]);
    for part in ["19.6 N (0, -19.6, 0)", ", sweep_down\n", "action on book-1: remove", "event of book-5: woke"] {
        assert_has(&text, part);
    }
    assert_has(&text, "\nframes 2 to 60, until 1.000 s: quiet\nframe 61, until 1.017 s\n");
}

#[test]
fn the_counts_by_kind_are_the_summarys() {
    let heap = heap();
    for scene in ["books", "pyramid", "4-knocked-off", heap.path()] {
        let (summary, mut rows) = (summary_of(&[scene]), json_lines(&traced(&[scene, "--format", "jsonl"])));
        let (counts, messages) = (rows.pop().unwrap()["summary"].take(), &summary["messages"]);
        let duplicates = &summary["duplicates_dropped"];
        assert_eq!((&counts["messages"], &counts["duplicates_dropped"]), (messages, duplicates), "{scene}");
        let count = |kind: &str| rows.iter().filter(|row| row["kind"] == kind).count();
        let [loads, frictions, changes] = ["normal_load", "friction", "state_change"].map(|kind| {
            assert_eq!(messages[kind], count(kind), "{scene}");
            count(kind)
        });
        assert_eq!(*duplicates, count("duplicate"));
        let kinds = format!("{loads} NormalLoad, {frictions} Friction, {changes} StateChange");
        let ending = format!("messages: {} ({kinds}); duplicates dropped: {duplicates}", messages["total"]);
        assert_eq!(traced(&[scene]).lines().last(), Some(&*ending));
    }
}

#[test]
fn every_format_is_the_same_on_any_number_of_threads() {
    let heap = heap();
    assert_has(&traced(&[heap.path(), "--rounds"]), "relaxes");
    for scene in ["pyramid", heap.path()] {
        for format in ["text", "jsonl", "mermaid", "dot"] {
            let on = |threads| outcome(&mut command(&["trace", scene, "--format", format, "--threads", threads]));
            let one = on("1");
            assert!(one.0 == Some(0) && one == on("2") && one == on("4"), "{scene} as {format}");
        }
    }
}

#[test]
fn a_duplicate_is_beaten_by_a_route_of_earlier_messages() {
    let heap = heap();
    for scene in ["pyramid", heap.path()] {
        let all = rows(&[scene]);
        let floods = |row: &&Value| ["gone", "unsettled", "gives_up"].iter().any(|says| row["says"] == *says);
        let floods: Vec<_> = all.iter().filter(floods).collect();
        let mut hops = 0;
        for duplicate in all.iter().filter(|row| row["kind"] == "duplicate") {
            let route = duplicate["beaten_by"].as_array().unwrap();
            assert_eq!(route.last(), Some(&duplicate["to"]));
            let mut before = duplicate["round"].as_u64();
            for hop in route.windows(2).rev() {
                // The give-ups of a frame are one flood, whatever their substeps.
                let flood = |row: &Value| {
                    let stamp = row["stamp"].as_str().unwrap();
                    stamp
                        .rsplit_once('.')
                        .filter(|_| stamp.starts_with("world@"))
                        .map_or(stamp, |(frame, _)| frame)
                        .to_owned()
                };
                let is_hop =
                    |row: &&&Value| row["from"] == hop[0] && row["to"] == hop[1] && flood(row) == flood(duplicate);
                let rounds = floods.iter().filter(is_hop).map(|row| row["round"].as_u64());
                let round = rounds.filter(|round| *round < before).max().flatten();
                assert!(round.is_some(), "{duplicate}");
                (before, hops) = (round, hops + 1);
            }
        }
        assert!(hops > 0);
    }
    // The top box hears of a2 through two rows of others, which the filter leaves out.
    assert_has(&traced(&["pyramid", "--body", "d1"]), "beaten by a2 -> b1 -> c1 -> d1");
}

#[test]
fn filters_keep_exactly_the_lines_that_match() {
    let all = rows(&["pyramid"]);
    let check = |flags: &[&str], is_kept: &dyn Fn(&Value) -> bool| {
        let expected: Vec<_> = all.iter().filter(|row| is_kept(row)).cloned().collect();
        assert!(!expected.is_empty() && expected.len() < all.len());
        assert_eq!(rows(&[&["pyramid"], flags].concat()), expected, "{flags:?}");
    };
    let involves = |row: &Value, name: &str| {
        [&row["from"], &row["to"], &row["bodies"][0], &row["bodies"][1]].into_iter().any(|party| party == name)
    };
    check(&["--body", "d1", "--body", "a2"], &|row| involves(row, "d1") || involves(row, "a2"));
    for spelling in ["normal-load", "NormalLoad", "normal_load", "Normal Loads"] {
        check(&["--kind", spelling, "--kind", "event"], &|row| row["kind"] == "normal_load" || row["kind"] == "event");
    }
    for (range, frames) in [("61..63", 61..=63), ("61", 61..=61), ("62..", 62..=240), ("..61", 1..=61)] {
        check(&["--frames", range], &|row| frames.contains(&row["frame"].as_u64().unwrap()));
    }
}

/// Upper body, lower body and normal load.
fn loaded_edges(graph: &str) -> Vec<(&str, &str, f64)> {
    fn label(line: &str) -> Option<&str> {
        line.split_once("[label=\"")?.1.split(['\\', '"']).next()
    }
    let name = |node: &str| graph.lines().find(|line| line.starts_with(&format!("  {node} ["))).and_then(label);
    let edge = |line| {
        let load = label(line)?.trim().strip_suffix(" N")?.parse().ok()?;
        let words: Vec<_> = line.split_whitespace().collect();
        Some((name(words[0])?, name(words[2])?, load))
    };
    graph.lines().filter(|line| line.contains(" -> ")).filter_map(edge).collect()
}

#[test]
fn the_graph_has_the_loads_of_the_last_traced_frame() {
    for (frames, bottom, books) in [("50..60", "book-1", 5.0), ("100..", "book-2", 4.0)] {
        let graph = traced(&["books", "--format", "dot", "--frames", frames]);
        let edges = loaded_edges(&graph);
        assert_eq!(edges.len() as f64, books);
        let on_table = edges.iter().find(|edge| edge.1 == "table").unwrap();
        assert_eq!((on_table.0, graph.contains("book-1")), (bottom, bottom == "book-1"));
        assert_near(on_table.2, books * GRAVITY, 0.06);
        // A plane is every body's neighbour.
        assert!(graph.matches("dashed").count() as f64 >= books - 1.0);
    }
    let graph = traced(&["books", "--format", "dot", "--frames", "1", "--body", "book-4"]);
    assert_eq!(loaded_edges(&graph), [("book-4", "book-3", 19.6), ("book-5", "book-4", 9.81)]);
}

#[test]
fn the_graph_of_a_heap_has_the_contacts_of_its_frame() {
    let heap = heap();
    for seconds in ["1", "2", "6"] {
        let graph = traced(&[heap.path(), "--format", "dot", "--seconds", seconds]);
        let frame = json_lines(&printed(&["run", heap.path(), "--json", "--seconds", seconds])).remove(0);
        let contacts = frame["contacts"].as_array().unwrap().iter();
        let pair = |contact: &Value| [0, 1].map(|side| contact["bodies"][side].as_str().unwrap().to_owned());
        let edges = loaded_edges(&graph).into_iter().map(|edge| [edge.0.to_owned(), edge.1.to_owned()]);
        assert_eq!(edges.collect::<BTreeSet<_>>(), contacts.map(pair).collect(), "at {seconds} s");
    }
}

#[test]
fn a_long_diagram_is_cut_to_what_mermaid_takes_and_says_so() {
    let heap = heap();
    let (code, diagram, warning) = outcome(&mut command(&["trace", heap.path(), "--format", "mermaid"]));
    assert!(code == Some(0) && diagram.len() < 50_000);
    assert_has(diagram.lines().last().unwrap(), "Cut short in frame ");
    assert_has(&warning, "--frames");
    assert_has(&traced(&["books", "--format", "mermaid"]), "b5->>b4: 4. NormalLoad 9.81 N\n");
}

#[test]
fn a_closed_pipe_ends_a_long_run_quietly() {
    // The slope turns for ever, so there is always more to write.
    let mut trace = command(&["trace", "2-tilting-slope", "--rounds", "--seconds", "1e8", "--set", "world.rest=false"]);
    let mut child = trace.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert_has(&BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "frame 1");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}

#[test]
fn the_text_shows_what_each_edge_settled_on_and_counts_what_it_folds() {
    let heap = heap();
    let [folded, whole] = [&[][..], &["--rounds"]].map(|flags| traced(&[&[heap.path()], flags].concat()));
    let mail = |text: &str| text.lines().filter(|line| line.starts_with("    ")).count();
    let hidden = folded.lines().filter(|line| line.starts_with("frame")).filter_map(|line| {
        let (before, _) = line.split_once(" message")?;
        before.rsplit(' ').next()?.parse::<usize>().ok()
    });
    assert_eq!(mail(&folded) + hidden.sum::<usize>(), mail(&whole));
    assert!(3 * mail(&folded) < mail(&whole) && folded.lines().last() == whole.lines().last());
    // The bottom one of five books of 1 kg tells the table of them all.
    assert_has(&traced(&["books", "--frames", "1"]), "49.1 N (0, -49.1, 0)");
}
