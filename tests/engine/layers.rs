//! The flow, the timeline and the plot, in a host's subscriber.

use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use stiction::trace::{Flow, FlowBuilder, Format, Kind, Plot, Timeline};
use stiction::{Body, Coordinator, Event, Frame, Scene, SceneFile};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry;

#[derive(Clone, Default)]
struct Memory(Arc<Mutex<Vec<u8>>>);

impl Memory {
    fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Memory {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn start(name: &str) -> Coordinator {
    Coordinator::start(SceneFile::built_in(name).unwrap().scene().unwrap()).unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn worlds_that_run_together_share_layers_and_keep_their_results() {
    let [rows, graphs, trace, picture] = [(); 4].map(|()| Memory::default());
    let flow = Flow::builder().format(Format::JsonLines).write_to(rows.clone());
    let dig = Flow::builder().format(Format::Dot).write_to(graphs.clone());
    let (timeline, plot) = (Timeline::builder().write_to(trace.clone()), Plot::new("book-5", picture.clone()));
    let (books, pyramid) = (start("books"), start("pyramid"));
    for world in [&books, &pyramid] {
        let subscriber = registry().with(flow.layer()).with(dig.layer()).with(timeline.layer()).with(plot.layer());
        world.trace_to(subscriber).await.unwrap();
    }
    let (first, second) = tokio::try_join!(books.step(120), pyramid.step(120)).unwrap();
    flow.finish().and(dig.finish()).and(timeline.finish()).and(plot.finish()).unwrap();

    let rows: Vec<Value> = rows.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (name, body, frame) in [("books", "book-5", &first), ("pyramid", "d1", &second)] {
        assert_eq!(frame.state_hash(), start(name).step(120).await.unwrap().state_hash());
        let world = &rows.iter().find(|row| row["from"] == body).unwrap()["world"];
        let sent = rows.iter().filter(|row| row["world"] == *world && row["from"].is_string()).count() as u64;
        assert_eq!(sent, frame.statistics().messages() + frame.statistics().duplicates_dropped());
    }
    let messages = (first.statistics().messages() + second.statistics().messages()) as usize;
    assert_eq!([r#""ph":"s""#, r#""ph":"f""#].map(|end| trace.text().matches(end).count()), [messages; 2]);
    assert_eq!(graphs.text().matches("digraph").count(), 2);
    assert!(picture.text().contains(">normal load, up to "));
}

#[tokio::test]
async fn layers_that_join_late_know_the_loads_of_bodies_at_rest() {
    let (world, graph, picture) = (start("books"), Memory::default(), Memory::default());
    world.step(30).await.unwrap();
    let (dig, plot) =
        (Flow::builder().format(Format::Dot).write_to(graph.clone()), Plot::new("table", picture.clone()));
    world.trace_to(registry().with(dig.layer()).with(plot.layer())).await.unwrap();
    world.step(10).await.unwrap();
    dig.finish().and(plot.finish()).unwrap();
    // Four books of 1 kg lie on the lowest, and five on the table, which is 49.05 N.
    assert!(graph.text().contains(" 39.2 N"));
    assert!(picture.text().contains("normal load, up to 49."));
}

#[tokio::test]
async fn a_timeline_that_joins_or_ends_in_mid_flight_has_no_loose_arrow() {
    let (world, trace) = (start("books"), Memory::default());
    world.step(62).await.unwrap();
    let timeline = Timeline::builder().write_to(trace.clone());
    world.trace_to(registry().with(timeline.layer())).await.unwrap();
    world.step(2).await.unwrap();
    timeline.finish().unwrap();
    world.step(2).await.unwrap();
    timeline.finish().unwrap();
    serde_json::from_str::<Value>(&trace.text()).unwrap();
    let [starts, ends] = [r#""ph":"s""#, r#""ph":"f""#].map(|end| trace.text().matches(end).count());
    assert!(starts > 0 && starts == ends);
}

#[tokio::test]
async fn a_failed_write_is_reported_at_the_end_and_the_world_runs_on() {
    let flow = Flow::builder().write_to(io::Cursor::new([0; 16]));
    let world = Coordinator::start(Scene::new().with(Body::sphere(1.0).name("ball"))).unwrap();
    world.trace_to(registry().with(flow.layer())).await.unwrap();
    let frame = world.step(60).await.unwrap();
    assert!((frame.body("ball").unwrap().velocity().y + 9.81).abs() < 1e-9 && flow.has_failed());
    assert_eq!(flow.finish().unwrap_err().kind(), ErrorKind::WriteZero);
}

/// What a flow of these `choices` writes in the first `frames` of a built-in scene, and the last of them.
async fn flow_of(name: &str, choices: FlowBuilder, frames: u64) -> (String, Frame) {
    let (world, written) = (start(name), Memory::default());
    let flow = choices.write_to(written.clone());
    world.trace_to(registry().with(flow.layer())).await.unwrap();
    let last = world.step(frames).await.unwrap();
    flow.finish().unwrap();
    (written.text(), last)
}

#[tokio::test]
async fn a_flow_counts_link_magnet_and_heat_messages_as_the_world_does() {
    for (name, kind) in [("gears", "link"), ("magnets", "magnet"), ("brake", "heat")] {
        let (rows, last) = flow_of(name, Flow::builder().format(Format::JsonLines), 80).await;
        let rows: Vec<Value> = rows.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let (counts, counted) = (last.statistics(), &rows.last().unwrap()["summary"]["messages"]);
        let sent = counts.link_messages() + counts.magnet_messages() + counts.heat_messages();
        assert!(sent > 0 && counted[kind] == sent && counted["total"] == counts.messages(), "{name}: {counted}");
        let valued = rows.iter().find(|row| row["kind"] == kind && row["unit"].is_string()).unwrap();
        assert_eq!(valued["value"].is_number(), kind == "heat", "{valued}");
    }
}

#[tokio::test]
async fn flows_show_sounds_heat_and_links() {
    let (sounds, last) = flow_of("sounds", Flow::builder().kind(Kind::Sound), 30).await;
    let sound = last.events().iter().find_map(Event::sound).unwrap();
    let line = format!("sound of ball on ground: impact, {:.1} dB at {:.0} Hz", sound.loudness(), sound.pitch());
    assert!(sounds.contains(&line) && !sounds.contains("event of"), "{sounds}");
    let (diagram, _) = flow_of("brake", Flow::builder().format(Format::Mermaid).kind(Kind::Heat), 1).await;
    assert!(
        diagram.contains("Heat flows ") && diagram.contains(" W\n") && !diagram.contains("NormalLoad"),
        "{diagram}"
    );
    let (graph, _) = flow_of("chain", Flow::builder().format(Format::Dot), 5).await;
    assert_eq!(graph.matches(" ball joint-").count(), 10, "{graph}");
    assert!(graph.contains("ball joint-11\\l 981 N"), "{graph}");
}

#[tokio::test]
async fn a_signals_type_stays_text_in_a_diagram() {
    struct Herald;
    impl stiction::Behaviour for Herald {
        fn on_frame(&mut self, body: &mut stiction::Context<'_>) {
            body.flood([0.0_f64; 3]).unwrap();
        }
    }
    let (world, text) = (start("books"), Memory::default());
    let flow = Flow::builder().format(Format::Mermaid).kind(Kind::Signal).write_to(text.clone());
    world.trace_to(registry().with(flow.layer())).await.unwrap();
    world.body("book-1").await.unwrap().attach("herald", Herald).await.unwrap();
    world.step(2).await.unwrap();
    flow.finish().unwrap();
    // A bare semicolon would end the statement.
    assert!(text.text().contains("#91;f64#59; 3#93;"), "{}", text.text());
}
