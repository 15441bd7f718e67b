//! Links and temperatures in the report and in JSON.

use serde_json::json;

use crate::fixture::*;

#[test]
fn a_link_gives_its_load_and_extent_and_its_name_stays_text() {
    let text = r#"{"bodies": [{"name": "bob", "shape": "point", "mass": 2, "position": [0, -1.1962, 0]}],
        "links": [{"name": "a\u001b[2J", "kind": "spring", "bodies": ["bob"], "pivot": [0, 0, 0], "stiffness": 100, "rest_length": 1}]}"#;
    let scene = Saved::new("scene.json", text);
    let link = &json_lines(&printed(&["run", scene.path(), "--json"]))[0]["links"][0];
    assert_eq!(
        (&link["name"], &link["kind"], &link["bodies"]),
        (&json!("a\u{1b}[2J"), &json!("spring"), &json!(["bob"]))
    );
    assert_near(link["force"][1].as_f64().unwrap(), 2.0 * GRAVITY, 1e-3);
    assert_near(link["extent"].as_f64().unwrap(), 1.0 + 2.0 * GRAVITY / 100.0, 1e-5);
    let report = printed(&["run", scene.path()]);
    assert_has(&report, "1.1962 m   spring from bob to the world");
    assert!(!report.contains('\u{1b}'));
}

#[test]
fn the_heat_that_is_gained_and_leaked_is_that_of_friction() {
    let lines = json_lines(&printed(&["run", "brake", "--seconds", "1", "--json"]));
    let (summary, pad) = (&lines[1]["summary"], lines[0]["bodies"]["pad"]["temperature"].as_f64().unwrap());
    let [gained, leaked] = ["gained", "leaked"].map(|key| summary["heat"][key].as_f64().unwrap());
    assert_near((gained + leaked) / summary["friction_heat"].as_f64().unwrap(), 1.0, 0.01);
    let counts = summary["messages"].as_object().unwrap();
    assert_eq!(
        counts.values().map(|count| count.as_u64().unwrap()).sum::<u64>(),
        2 * counts["total"].as_u64().unwrap()
    );
    let report = printed(&["run", "brake", "--seconds", "1"]);
    assert_has(&report, &format!("{pad:.4}"));
    assert_has(&report, &format!(", {} heat)", counts["heat"]));
}

#[test]
fn a_scene_with_none_of_them_has_none_of_their_keys() {
    let output = printed(&["run", "1-impulse", "--json"]);
    for key in ["links", "link", "magnet", "temperature", "sound"] {
        assert!(!output.contains(&format!("\"{key}\"")), "{key} in {output}");
    }
    assert!(!output.lines().last().unwrap().contains("\"heat\""));
}
