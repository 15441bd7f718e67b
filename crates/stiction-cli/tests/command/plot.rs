//! `stiction run --plot`, read back from the picture.

use roxmltree::Document;

use crate::fixture::*;

struct Picture(String);

impl Picture {
    fn of(scene: &str, body: &str, flags: &[&str]) -> Self {
        let file = Saved::new("plot.svg", "");
        printed(&[&["run", scene, "--plot", file.path(), "--body", body], flags].concat());
        Self(file.text())
    }

    /// A curve's times and values, as the ticks of its panel give them.
    fn curve(&self, name: &str) -> Vec<[f64; 2]> {
        let document = Document::parse(&self.0).unwrap();
        let path = document.descendants().find(|node| node.attribute("aria-label") == Some(name)).unwrap();
        let scale = |anchor: &str, axis: &str, offset: f64| {
            let labels = path.prev_siblings().filter(|node| node.attribute("text-anchor") == Some(anchor));
            let tick = |node: roxmltree::Node| Some((node.attribute(axis)?.parse().ok()?, node.text()?.parse().ok()?));
            let ticks: Vec<(f64, f64)> = labels.filter_map(tick).collect();
            let (high, zero) = (ticks[0], ticks.iter().find(|tick| tick.1 == 0.0).unwrap().0);
            move |pixel: &str| high.1 * (pixel.parse::<f64>().unwrap() + offset - zero) / (high.0 - zero)
        };
        // A label's baseline lies 4 pixels under its tick.
        let (time, value) = (scale("middle", "x", 0.0), scale("end", "y", 4.0));
        let points = path.attribute("d").unwrap().split(['M', ' ']).filter_map(|point| point.split_once(','));
        points.map(|(x, y)| [time(x), value(y)]).collect()
    }

    fn at(&self, name: &str, seconds: f64) -> f64 {
        self.curve(name).into_iter().find(|[time, _]| *time > seconds - 0.004).unwrap()[1]
    }

    fn peak(&self, name: &str) -> f64 {
        self.curve(name).into_iter().map(|[_, value]| value).fold(0.0, f64::max)
    }
}

#[test]
fn friction_follows_a_growing_push_to_the_static_limit_and_drops_to_the_kinetic() {
    let (picture, limit, sliding) = (Picture::of("growing-push", "box", &[]), 0.6 * GRAVITY, 0.4 * GRAVITY);
    // The push grows by 2 N/s, which is 0.033 N in a frame.
    for seconds in [0.5, 1.5, 2.9] {
        assert_near(picture.at("friction", seconds), 2.0 * seconds, 0.034);
        assert_near(picture.at("speed", seconds), 0.0, 0.01);
    }
    assert_near(picture.peak("friction"), limit, 0.034);
    for (name, expected) in [("friction", sliding), ("kinetic limit", sliding), ("static limit", limit)] {
        assert_near(picture.at(name, 3.0), expected, 0.01);
    }
    assert_near(picture.at("applied push", 4.0), 8.0, 0.034);
    assert_near(picture.at("normal load", 3.5), GRAVITY, 0.02);
    // v is the integral of 2t - μk g from the slip.
    let slip = limit / 2.0;
    assert_near(picture.at("speed", 4.0), 16.0 - slip * slip - sliding * (4.0 - slip), 0.04);
}

#[test]
fn a_book_in_a_stack_has_a_curve_for_each_side_and_the_table_bears_all() {
    let book = Picture::of("books", "book-3", &["--seconds", "0.9"]);
    for (name, books) in [("with book-2", 3.0), ("with book-4", 2.0), ("normal load", 5.0)] {
        assert_near(book.at(name, 0.8), books * GRAVITY, 0.05);
    }
    let table = Picture::of("books", "table", &[]);
    for (seconds, books) in [(0.5, 5.0), (1.05, 0.0), (2.0, 4.0)] {
        assert_near(table.at("normal load", seconds), books * GRAVITY, 0.5);
    }
}

#[test]
fn a_curve_spans_only_its_bodys_life() {
    assert_near(Picture::of("books", "book-1", &[]).curve("speed").last().unwrap()[0], 1.0, 0.004);
    let scene = Saved::new("late.toml", "actions = [{ at = 1, add = { shape = { sphere = 0.1 } } }]");
    let fall = Picture::of(scene.path(), "body-1", &["--seconds", "2"]);
    assert_near(fall.curve("speed")[0][0], 1.0 + 1.0 / 60.0, 0.004);
    assert_near(fall.at("speed", 2.0), GRAVITY, 0.02);
}

#[test]
fn a_long_run_makes_a_small_picture_that_keeps_a_peak_of_one_frame() {
    let (short, long) = (Picture::of("books", "table", &[]), Picture::of("books", "table", &["--seconds", "5000"]));
    assert!(long.0.len() < 600_000 && short.peak("normal load") > 10.0 * GRAVITY);
    assert_near(long.peak("normal load"), short.peak("normal load"), 0.1);
}

#[test]
fn a_body_that_turns_has_its_spin_drawn() {
    let scene = r#"{
        "seconds": 1,
        "bodies": [{ "name": "ball", "shape": { "sphere": 0.5 }, "mass": 1 }],
        "actions": [{ "at": 0, "body": "ball", "torque": [0, 0.2, 0] }]
    }"#;
    // ω = τ t / I, with I = 0.1 kg m².
    assert_near(Picture::of(Saved::new("top.json", scene).path(), "ball", &[]).at("spin", 0.5), 1.0, 0.02);
}
