//! `stiction why`.

use serde_json::Value;

use crate::fixture::{GRAVITY, Saved, TOML, assert_has, assert_near, printed, refusal};

#[test]
fn json_gives_the_ledger_the_limit_and_the_cause() {
    let scene = Saved::new("crate.toml", TOML);
    let why: Value =
        serde_json::from_str(&printed(&["why", scene.path(), "--body", "crate", "--at", "0.25", "--json"])).unwrap();
    let along =
        |axis: usize| why["forces"].as_array().unwrap().iter().map(|line| line["force"][axis].as_f64().unwrap()).sum();
    assert_near(along(0), -0.3 * 2.0 * GRAVITY, 1e-6);
    assert_near(along(1), 0.0, 1e-6);
    assert_near(why["contacts"][0]["static_limit"].as_f64().unwrap(), 0.5 * 2.0 * GRAVITY, 1e-6);
    assert_eq!((&why["frame"], &why["contacts"][0]["state"]), (&16.into(), &"sliding".into()));
    assert_eq!(why["causes"][0]["text"], "crate was given an impulse of 4.00 N·s");
}

#[test]
fn a_body_or_time_that_the_run_lacks_is_refused() {
    assert_has(&refusal(&["why", "books", "--body", "book5", "--at", "1"]), "did you mean \"book-5\"?");
    assert_has(&refusal(&["why", "books", "--body", "book-5", "--at", "2.1"]), "the run ends at 2 s");
    assert_has(&refusal(&["why", "books", "--body", "book-5", "--at", "-1"]), "from 0");
    assert_has(&printed(&["why", "books", "--body", "book-5", "--at", "2"]), "in frame 120");
    let late = Saved::new("late.toml", "[[actions]]\nat = 1\nadd = { name = 'ball', shape = { sphere = 1 } }");
    assert_has(&refusal(&["why", late.path(), "--body", "ball", "--at", "0.5"]), "is added only at 1 s");
    assert_has(&printed(&["why", late.path(), "--body", "ball", "--at", "1"]), "ball was added");
}

#[test]
fn a_name_cannot_move_the_cursor_or_start_a_line() {
    let scene = Saved::new("crate.toml", TOML.replace("\"ground\"", r#""=a\u001b[2J\n<b>""#));
    let text = printed(&["why", scene.path(), "--body", "crate", "--at", "0.25"]);
    assert_has(&text, r"friction from =a\u{1b}[2J\n<b>");
    assert!(!text.contains('\u{1b}'));
}
