//! Lines that run by themselves.

use crate::fixture::{Read, World, assert_resumes, run, scene_of};

const SUPPLY: &str = r#"
bodies = [{ name = "bin", shape = { box = [4, 1, 4] }, position = [0, -30, 0], kind = "fixed", sensor = true }]
actions = [
    { every = 0.5, times = 4, seed = 3, add = { name = "parcel", shape = { sphere = 0.1 }, mass = { between = [1, 2] } } },
    { on_enter = "bin", remove = true },
]"#;

#[test]
fn a_supply_draws_each_parcel_and_a_sensor_removes_it() {
    let frame = run(scene_of(SUPPLY), 2.0);
    let masses: Vec<f64> = (1..=4).map(|count| frame.get(&format!("parcel-{count}")).mass().unwrap()).collect();
    assert!(masses.iter().all(|mass| (1.0..=2.0).contains(mass)) && masses[0] != masses[1]);
    // A fall of 30 m takes 2.5 s.
    assert_eq!(run(scene_of(SUPPLY), 5.0).bodies().len(), 1);
    assert_resumes(scene_of(SUPPLY), 0.7);
}

#[test]
fn a_belt_that_starts_gradually_takes_its_load_along() {
    let scene = scene_of(
        r#"
        bodies = [
            { name = "belt", shape = { box = [20, 0.2, 2] }, position = [0, -0.1, 0], kind = "fixed" },
            { name = "parcel", shape = { box = [0.4, 0.2, 0.4] }, position = [0, 0.1, 0] },
        ]
        actions = [{ at = 1, body = "belt", surface_velocity = [1, 0, 0], duration = 2 }]"#,
    );
    // a t² / 2 on the ramp, and then v t.
    let frame = run(scene.clone(), 4.0);
    let travel = frame.get("parcel").position().x;
    assert!((travel - 2.0).abs() < 0.02, "{travel}");
    let contact = frame.contact("parcel", "belt").unwrap();
    assert!(contact.slip() < 1e-4 && contact.normal().y.abs() > 0.999 && contact.point().y.abs() < 1e-3);
    assert_resumes(scene, 1.5);
}

#[test]
fn a_supplied_body_is_known_before_it_is_added() {
    let world = World::new(scene_of(SUPPLY));
    world.run(0.7);
    let (scene, snapshot) = (scene_of(SUPPLY), world.snapshot());
    for (name, frame) in [("parcel-3", Some(61)), ("parcel-5", None), ("parcel-0", None), ("packet-3", None)] {
        assert_eq!([scene.first_frame_of(name).ok(), snapshot.first_frame_of(name).ok()], [frame; 2], "{name}");
    }
}

#[test]
fn an_action_can_name_a_body_once_it_has_been_supplied() {
    let with_action = |at: f64| {
        SUPPLY.replace(
            "    { on_enter",
            &format!("    {{ at = {at}, body = \"parcel-2\", velocity = [3, 0, 0] }},\n    {{ on_enter"),
        )
    };
    assert_eq!(run(scene_of(&with_action(0.6)), 1.0).get("parcel-2").velocity().x, 3.0);
    assert!(crate::fixture::refusal(&with_action(0.4)).contains("added only later"));
}
