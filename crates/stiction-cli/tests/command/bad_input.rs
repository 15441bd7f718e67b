//! Bad scenes and flags exit with 2, and say where the fault is.

use crate::fixture::{JSON, Saved, TOML, assert_has, refusal};

/// Spoils both forms of the scene by the same change, and checks all of the message.
#[track_caller]
fn assert_refused(good: &str, bad: &str, line: usize, message: &str) {
    assert_refused_in("scene.toml", TOML, good, bad, line, message);
    assert_refused_in("scene.json", JSON, good, bad, line, message);
}

#[track_caller]
fn assert_refused_in(name: &str, text: &str, good: &str, bad: &str, line: usize, message: &str) {
    assert_has(text, good);
    let file = Saved::new(name, text.replacen(good, bad, 1));
    assert_eq!(refusal(&["run", file.path()]), format!("error: {}:{line}: {message}\n", file.path()));
}

#[test]
fn an_unknown_key_or_keyword_gets_its_near_miss() {
    assert_refused("position", "positon", 14, r#"body "crate": positon: unknown key; did you mean "position"?"#);
    assert_refused("box", "bocx", 11, r#"body "crate": shape.bocx: unknown key; did you mean "box"?"#);
    assert_refused("dynamic", "dinamic", 10, r#"body "crate": kind: "dinamic" is unknown; did you mean "dynamic"?"#);
}

#[test]
fn a_missing_material_gets_its_near_miss() {
    let message = r#"body "crate": material: there is no material named "wod"; did you mean "wood"?"#;
    assert_refused_in("scene.toml", TOML, "'wood'", "'wod'", 12, message);
    assert_refused_in("scene.json", JSON, r#": "wood""#, r#": "wod""#, 12, message);
}

#[test]
fn an_action_on_a_missing_body_gets_its_near_miss() {
    let message = r#"action on "crate": body: there is no body named "crate"; did you mean "crates"?"#;
    assert_refused("crate", "crates", 17, message);
}

#[test]
fn a_missing_parameter_gets_its_near_miss() {
    let text = format!("{TOML}[parameters]\nweight = 2\n");
    let message = r#"body "crate": mass: "$wieght" names none of the scene's parameters; did you mean "$weight"?"#;
    assert_refused_in("scene.toml", &text, "2.0", "'$wieght'", 13, message);
}

#[test]
fn a_name_may_not_be_repeated() {
    assert_refused("ground", "crate", 9, r#"body "crate": name: another body has this name"#);
}

#[test]
fn numbers_must_be_finite() {
    for (toml, json, shown) in [("nan", "NaN", "NaN"), ("-inf", "-Infinity", "-inf"), ("inf", "1e999", "inf")] {
        let message = format!(r#"body "crate": position: must be a finite number, not {shown}"#);
        assert_refused_in("scene.toml", TOML, "0.1", toml, 14, &message);
        assert_refused_in("scene.json", JSON, "0.1", json, 14, &message);
    }
}

#[test]
fn sizes_and_masses_must_be_positive() {
    for bad in ["0", "-1"] {
        assert_refused("0.2", bad, 11, &format!(r#"body "crate": shape.box: must be above zero, not {bad}"#));
        assert_refused("2.0", bad, 13, &format!(r#"body "crate": mass: must be above zero, not {bad}"#));
    }
}

#[test]
fn a_number_may_not_be_text() {
    assert_refused("2.0", r#""2 kg""#, 13, r#"body "crate": mass: must be a number, not the text "2 kg""#);
}

#[test]
fn kinetic_friction_may_not_be_above_static() {
    let message = r#"material "wood": kinetic_friction: must not be above static_friction, but 0.7 is above 0.5"#;
    assert_refused("0.3", "0.7", 3, message);
}

#[test]
fn an_axis_may_not_be_zero() {
    assert_refused("[0.0, 1.0, 0.0]", "[0, 0, 0]", 15, r#"body "crate": rotation.axis: must not be zero"#);
}

#[test]
fn a_syntax_error_has_its_line() {
    for (name, text, expected) in [("a.toml", TOML, ":13: not valid TOML"), ("a.json", JSON, ":13: not valid JSON")] {
        assert_has(&refusal(&["run", Saved::new(name, text.replace("2.0", "2..0")).path()]), expected);
    }
}

#[test]
fn a_common_slip_is_named() {
    for (name, text, expected) in [
        ("a.toml", format!("```toml\n{TOML}```"), "remove the Markdown fence"),
        ("a.toml", TOML.replace("mass = ", "mass =\u{a0}"), "a no-break space"),
        ("a.toml", TOML.replace("'wood'", "“wood”"), "curly quotes"),
        ("a.json", format!("// A crate\n{JSON}"), "JSON has no comments"),
        ("a.json", JSON.replace("0.3}", "0.3,\n}"), "remove the comma"),
    ] {
        assert_has(&refusal(&["run", Saved::new(name, text).path()]), expected);
    }
}

#[test]
fn a_file_that_is_no_scene_is_named() {
    for (contents, expected) in [
        (&b""[..], "scene.toml: is empty"),
        (b"\n# caf\xe9", "scene.toml:2: is not UTF-8"),
        (b"format = 2\nfluids = []", "scene.toml:1: format: this release reads format 1, not 2"),
    ] {
        assert_has(&refusal(&["run", Saved::new("scene.toml", contents).path()]), expected);
    }
    assert_has(&refusal(&["run", "absent.toml"]), "absent.toml: cannot be read");
    assert_has(&refusal(&["run", "piramid"]), r#"did you mean "pyramid"?"#);
    assert_has(&refusal(&["scenes", "piramid"]), r#"did you mean "pyramid"?"#);
}

#[test]
fn a_bad_flag_is_named() {
    for flags in [
        &["--seconds", "-1"][..],
        &["--seconds", "nan"],
        &["--threads", "0"],
        &["--every", "0", "--json"],
        &["--every", "2"],
        &["--set", "push"],
        &["--json", "--csv"],
    ] {
        assert_has(&refusal(&[&["run", "1-impulse"], flags].concat()), flags[0]);
    }
}

#[test]
fn bodies_heaped_at_one_point_are_refused() {
    let file = Saved::new("heap.toml", "[[bodies]]\nshape = { box = [1, 1, 1] }\n".repeat(2000));
    assert_has(&refusal(&["run", file.path()]), "do they lie inside one another?");
}
