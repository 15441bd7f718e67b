//! Bad flags and awkward names, in traces and plots.

use serde_json::{Value, json};

use crate::fixture::*;

#[test]
fn a_bad_choice_is_refused_before_the_output_is_touched() {
    let kept = Saved::new("kept", "precious");
    let late = Saved::new("late.toml", "actions = [{ at = 9, add = { shape = { sphere = 0.1 } } }]");
    for (arguments, part) in [
        (&["books", "--body", "bok-2"][..], r#"no body named "bok-2"; did you mean "book-2"?"#),
        (&["books", "--kind", "fricton"], r#"did you mean "friction"?"#),
        (&["books", "--frames", "100..121"], "no frame 121 in a run of 120 frames"),
        (&["books", "--frames", "121.."], "no frame 121"),
        (&["books", "--frames", "0..3"], "counted from 1"),
        (&["books", "--frames", "5..3"], "ends before it starts"),
        (&["books", "--frames", "-1"], "must have the form"),
        (&["books", "--frames", "1.5"], "must have the form"),
        (&["books", "--format", "dot", "--kind", "friction"], "--kind does not go with"),
        (&[late.path(), "--body", "body-1"], "is added in frame 541"),
    ] {
        assert_has(&refusal(&[&["trace", "--output", kept.path()], arguments].concat()), part);
    }
    for (arguments, part) in [
        (&["--trace", kept.path(), "--body", "tabel"][..], r#"did you mean "table"?"#),
        (&["--plot", kept.path()], "exactly one --body"),
        (&["--plot", kept.path(), "--body", "table", "--body", "book-1"], "exactly one --body"),
        (&["--csv", kept.path(), "--body", "table"], "--body needs"),
        (&["--trace", "-"], "needs a file"),
    ] {
        assert_has(&refusal(&[&["run", "books"], arguments].concat()), part);
    }
    assert_eq!(kept.text(), "precious");
}

#[test]
fn a_bad_path_is_refused_and_nothing_is_overwritten() {
    let (scene, kept) = (Saved::new("scene.toml", TOML), Saved::new("kept", "precious"));
    let [missing, linked, new] = ["-folder/file", "-link", "-new"].map(|ending| format!("{}{ending}", scene.path()));
    let new_again = new.replace("scene.toml", "./scene.toml");
    std::fs::hard_link(scene.path(), &linked).unwrap();
    for (path, part) in [(&*missing, "cannot be written"), (scene.path(), "own file"), (&linked, "own file")] {
        assert_has(&refusal(&["trace", scene.path(), "--output", path]), part);
        for [bad, good] in [["--trace", "--plot"], ["--plot", "--csv"], ["--csv", "--trace"]] {
            let errors = refusal(&["run", scene.path(), "--body", "crate", good, kept.path(), bad, path]);
            assert_has(&errors, part);
            assert_has(&errors, bad);
        }
    }
    for [first, second] in [[kept.path(); 2], [&new, &new_again]] {
        assert_has(&refusal(&["run", "books", "--csv", first, "--trace", second]), "the same file as --csv");
    }
    assert_eq!((&*scene.text(), &*kept.text()), (TOML, "precious"));
    assert!(!std::fs::exists(new).unwrap());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_with_the_files_name() {
    for flags in [&["trace", "--output"][..], &["run", "--trace"], &["run", "--body", "table", "--plot"]] {
        let (code, _, errors) = outcome(&mut command(&[flags, &["/dev/full", "books"]].concat()));
        assert_eq!(code, Some(1));
        assert_has(&errors, "/dev/full: No space left");
    }
}

const NAMES: [&str; 5] =
    ["=1+\"a\" \\N 'b'", "<b>&amp;</text>", "two\nlines\u{1b}[2J", "a;b #35; %%{x}%% $$y$$", "end"];

/// A stack of boxes with those names.
fn awkward_stack() -> Saved {
    let slab = |(level, name): (u8, &str)| json!({ "name": name, "shape": { "box": [1, 0.5, 1] }, "mass": 1, "position": [0, 0.25 + 0.5 * f64::from(level), 0] });
    let bodies: Vec<_> = [json!({ "shape": "plane" })].into_iter().chain((0..).zip(NAMES).map(slab)).collect();
    Saved::new("names.json", json!({ "seconds": 0.1, "bodies": bodies }).to_string())
}

#[test]
fn names_stay_text_in_every_format_of_the_flow() {
    let scene = awkward_stack();
    let written = |format| printed(&["trace", scene.path(), "--format", format]);
    let (text, rows, diagram, graph) = (written("text"), written("jsonl"), written("mermaid"), written("dot"));
    assert_has(&text, r"action on two\nlines\u{1b}[2J: add");
    assert!([&text, &diagram, &graph].iter().all(|output| !output.contains('\u{1b}') && !output.contains("\nlines")));
    for name in NAMES {
        assert!(json_lines(&rows).iter().any(|row| row["from"] == name));
    }
    for label in diagram.lines().filter_map(|line| line.split_once(" as ")).map(|(_, label)| label) {
        let mut parts = label.split('#');
        let first = parts.next();
        let after_entities = parts.map(|part| part.trim_start_matches(char::is_numeric).strip_prefix(';').unwrap());
        let bare: String = first.into_iter().chain(after_entities).collect();
        assert!(bare.chars().all(|letter| letter.is_alphanumeric() || " -".contains(letter)), "{label}");
    }
    assert_has(&diagram, " as a#59;b #35;35#59; #37;#37;#123;x");
    assert_has(&graph, r#"[label="=1+\"a\" \\N 'b'\n1.00 kg"]"#);
    assert_has(&graph, r#"[label="<b>&amp;amp;</text>\n"#);
}

#[test]
fn names_stay_text_in_the_timeline_and_the_plot() {
    let (scene, trace, plot) = (awkward_stack(), Saved::new("trace.json", ""), Saved::new("plot.svg", ""));
    for name in NAMES {
        printed(&["run", scene.path(), "--trace", trace.path(), "--plot", plot.path(), "--body", name]);
        let (shown, picture) = (name.replace('\n', r"\n").replace('\u{1b}', r"\u{1b}"), plot.text());
        let picture = roxmltree::Document::parse(&picture).unwrap();
        assert_eq!(picture.descendants().find(|node| node.has_tag_name("title")).unwrap().text(), Some(&*shown));
        let trace: Value = serde_json::from_str(&trace.text()).unwrap();
        assert!(trace.as_array().unwrap().iter().any(|entry| entry["args"]["name"] == shown));
    }
}
