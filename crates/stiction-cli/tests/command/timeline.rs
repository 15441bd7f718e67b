//! `stiction run --trace`.

use std::collections::HashMap;

use serde_json::Value;

use crate::fixture::*;

struct Trace {
    entries: Vec<Value>,
    summary: Value,
}

fn nanoseconds(time: &Value) -> u64 {
    (time.as_f64().unwrap() * 1e3).round() as u64
}

impl Trace {
    fn of(arguments: &[&str]) -> Self {
        let file = Saved::new("trace.json", "");
        let summary = summary_of(&[arguments, &["--trace", file.path()]].concat());
        Self { entries: serde_json::from_str(&file.text()).unwrap(), summary }
    }

    fn all(&self, key: &'static str, value: &'static str) -> impl Iterator<Item = &Value> {
        self.entries.iter().filter(move |entry| entry[key] == value)
    }

    /// Checks that each arrow runs forward between two slices of its own, which both say what it carries.
    ///
    /// Gives each arrow's kind, its two tracks' names, and the name of the slice that it ends in.
    fn arrows(&self) -> Vec<[&str; 4]> {
        let names: HashMap<_, _> =
            self.all("name", "thread_name").map(|it| (&it["tid"], &it["args"]["name"])).collect();
        let mut tracks = HashMap::<_, Vec<_>>::new();
        for slice in self.all("ph", "X").filter(|slice| slice["cat"] == "mail") {
            let start = nanoseconds(&slice["ts"]);
            tracks.entry(&slice["tid"]).or_default().push((start, start + nanoseconds(&slice["dur"]), slice));
        }
        assert!(tracks.values().flat_map(|slices| slices.windows(2)).all(|pair| pair[0].1 < pair[1].0));
        let around = |end: &Value| {
            let (slices, time) = (&tracks[&end["tid"]], nanoseconds(&end["ts"]));
            let slice = slices[slices.partition_point(|slice| slice.0 < time) - 1];
            assert!(time < slice.1, "{end} is in no slice");
            slice.2
        };
        let mut ends: HashMap<_, _> = self.all("ph", "f").map(|end| (&end["id"], end)).collect();
        assert_eq!([ends.len(); 2], ["s", "f"].map(|phase| self.all("ph", phase).count()));
        let arrows = self.all("ph", "s").map(|start| {
            let end = ends.remove(&start["id"]).unwrap();
            assert!(start["name"] == end["name"] && start["cat"] == end["cat"] && end["bp"] == "e");
            assert!(nanoseconds(&start["ts"]) < nanoseconds(&end["ts"]) && around(start)["name"] == start["name"]);
            let [sent, received] = [start, end].map(|end| &around(end)["args"]);
            assert_eq!([names[&end["tid"]], names[&start["tid"]]], [&sent["other"], &received["other"]]);
            assert!(sent["says"].is_string() && sent["stamp"].is_string());
            assert!(["says", "stamp", "value", "unit"].iter().all(|key| sent[key] == received[key]));
            [&start["name"], names[&start["tid"]], names[&end["tid"]], &around(end)["name"]]
                .map(|text| text.as_str().unwrap())
        });
        arrows.collect()
    }
}

#[test]
fn every_message_is_an_arrow_with_both_ends_and_every_wake_up_a_slice() {
    let heap = heap();
    for scene in ["books", "pyramid", heap.path()] {
        let trace = Trace::of(&[scene, "--threads", "4"]);
        let (arrows, summary) = (trace.arrows(), &trace.summary);
        for (kind, key) in [("NormalLoad", "normal_load"), ("Friction", "friction"), ("StateChange", "state_change")] {
            assert_eq!(summary["messages"][key], arrows.iter().filter(|arrow| arrow[0] == kind).count());
        }
        assert_eq!(summary["wake_ups"], trace.all("cat", "wake_up").filter(|slice| slice["name"] != "census").count());
        assert_eq!(summary["frames"], trace.all("name", "barrier").count());
        assert_eq!(summary["duplicates_dropped"], trace.all("name", "duplicate").count());
    }
}

#[test]
fn mail_for_a_frame_that_never_runs_ends_unread() {
    // A box that slows down says so in each frame, to one at rest beside its path that reads it in the next.
    let scene = r#"bodies = [
        { shape = "plane" },
        { name = "still", shape = { box = [4, 1, 1] }, position = [0, 0.5, 0] },
        { name = "slider", shape = { box = [1, 2, 1] }, position = [0, 1, 1.05], velocity = [3, 0, 0] },
    ]"#;
    let trace = Trace::of(&[Saved::new("pass.toml", scene).path(), "--seconds", "0.3"]);
    let unread: Vec<_> = trace.arrows().into_iter().filter(|arrow| arrow[3] == "unread").collect();
    assert_eq!(unread, [["StateChange", "slider", "still", "unread"]]);
}

#[test]
fn one_bodys_trace_has_all_its_arrows_and_no_others() {
    let (whole, part) = (Trace::of(&["pyramid"]), Trace::of(&["pyramid", "--body", "c1"]));
    let [mut expected, mut found] =
        [&whole, &part].map(|trace| trace.arrows().iter().map(|it| [it[0], it[1], it[2]]).collect::<Vec<_>>());
    expected.retain(|arrow| arrow.contains(&"c1"));
    expected.sort_unstable();
    found.sort_unstable();
    assert!(!found.is_empty() && found == expected);
}

#[test]
fn tracing_and_plotting_change_no_result() {
    let (heap, trace, plot) = (heap(), Saved::new("trace.json", ""), Saved::new("plot.svg", ""));
    for scene in ["pyramid", "growing-push", heap.path()] {
        let plain = summary_of(&[scene]);
        let traced = summary_of(&[scene, "--trace", trace.path(), "--plot", plot.path(), "--body", "ground"]);
        for key in ["state_hash", "messages", "wake_ups", "friction_heat"] {
            assert_eq!(plain[key], traced[key], "{key} of {scene}");
        }
    }
}

#[test]
fn the_trace_is_whole_beside_a_log() {
    let file = Saved::new("trace.json", "");
    let (code, _, log) = outcome(command(&["run", "books", "--trace", file.path()]).env("RUST_LOG", "stiction=debug"));
    assert_eq!((code, file.text().matches(r#""ph":"f""#).count()), (Some(0), log.matches(": send ").count()));
}
