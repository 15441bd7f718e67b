//! Generated crowds have the size that was asked for, and do what their kinds say.

use stiction::limits::{MAX_BODIES, MAX_CROWD_SECONDS};
use stiction::{BodyKind, Crowd, CrowdKind, DVec3, EventKind, Frame, Scene};

use crate::fixture::{Read, World, run};

fn scene(kind: CrowdKind, bodies: usize) -> Scene {
    Crowd::new(kind, bodies).scene().unwrap()
}

/// How far any numbered body ends from where `travel` would take it.
fn worst_error(start: &Frame, end: &Frame, travel: DVec3) -> f64 {
    let numbered = start.bodies().filter(|body| body.name().starts_with('b'));
    numbered.map(|body| end.get(body.name()).position().distance(body.position() + travel)).fold(0.0, f64::max)
}

#[test]
fn any_size_gives_that_many_dynamic_bodies() {
    for kind in CrowdKind::all() {
        for size in (1..=120).chain([299, 1000]) {
            let start = run(scene(kind, size), 0.0);
            assert_eq!(start.bodies().filter(|body| body.kind() == BodyKind::Dynamic).count(), size, "{kind}");
        }
    }
}

#[test]
fn the_largest_size_leaves_room_for_the_ground_and_walls() {
    for kind in [CrowdKind::Rain, CrowdKind::Knock] {
        assert_eq!(scene(kind, MAX_BODIES).check().map_err(|error| error.to_string()), Ok(()));
    }
}

#[test]
fn values_past_a_limit_are_refused() {
    let crowd = |bodies| Crowd::new(CrowdKind::Warehouse, bodies);
    for (crowd, start) in [
        (crowd(0), "bodies: must be from 1 to 1000000, not 0"),
        (crowd(usize::MAX), "bodies: must be from 1 to 1000000"),
        (crowd(9).seconds(MAX_CROWD_SECONDS + 1.0), "seconds: must be from 0 to 10000"),
        (crowd(9).seconds(f64::NAN), "seconds: must be a finite number"),
        (crowd(9).resistance(-1.0), "resistance: must be from 0"),
    ] {
        let message = crowd.scene().unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn a_kind_is_parsed_from_its_name() {
    assert!(CrowdKind::all().all(|kind| kind.to_string().parse().ok() == Some(kind)));
    assert_eq!("Big_Pyramid".parse().ok(), Some(CrowdKind::BigPyramid));
    assert!("rian".parse::<CrowdKind>().unwrap_err().to_string().ends_with("did you mean \"rain\"?"));
}

#[test]
fn a_seed_always_gives_the_same_numbers() {
    let first = |seed| run(Crowd::new(CrowdKind::Stacks, 1).seed(seed).scene().unwrap(), 0.0).get("b0").position();
    // The first output of SplitMix64 from a seed of 0.
    let share = (0xe220_a839_7b1d_cdaf_u64 >> 11) as f64 / (1_u64 << 53) as f64;
    assert_eq!(first(0).x, -0.05 + 0.1 * share);
    assert_ne!(first(0), first(1));
}

#[test]
fn piles_stand_and_sliders_keep_their_speed_at_any_size() {
    for (kind, velocity) in [
        (CrowdKind::Stacks, DVec3::ZERO),
        (CrowdKind::BigPyramid, DVec3::ZERO),
        (CrowdKind::Warehouse, DVec3::ZERO),
        (CrowdKind::Pyramids, DVec3::new(0.5, 0.0, 0.0)),
        (CrowdKind::Sliders, DVec3::new(2.0, 0.0, 1.0)),
    ] {
        for size in [1, 2, 7, 23, 91, 92, 150] {
            let world = World::new(scene(kind, size));
            let error = worst_error(&world.step(0), &world.run(1.0), velocity);
            assert!(error < 0.01, "{kind} of {size}: {error}");
        }
    }
}

#[test]
fn sliders_do_not_run_out_of_ground() {
    // The least ground ends at 1,000 m.
    let end = run(Crowd::new(CrowdKind::Sliders, 1).seconds(600.0).scene().unwrap(), 600.0);
    assert!(end.get("b0").position().distance(DVec3::new(1200.0, 0.2, 600.0)) < 1.0);
}

#[test]
fn the_shot_hits_a_pyramid_of_any_size() {
    for (size, seed) in [(2, 1), (4, 2), (12, 3), (60, 4), (200, 5)] {
        let end = run(Crowd::new(CrowdKind::Knock, size).seed(seed).scene().unwrap(), 1.0);
        let mut pairs = end.events().iter().filter(|event| event.kind() == EventKind::ContactBegan);
        let has_hit = pairs.any(|event| {
            let names = [event.body(), event.other().unwrap()];
            names.contains(&"shot") && !names.contains(&"ground")
        });
        assert!(has_hit, "{size}");
    }
}

#[test]
fn pucks_are_driven_on_their_crates_to_the_end() {
    let world = World::new(Crowd::new(CrowdKind::Warehouse, 92).seconds(60.0).scene().unwrap());
    let (start, _) = (world.step(0), world.run(59.5));
    let last: Vec<Frame> = world.watch(0.5).collect();
    for puck in (0..10).map(|number| format!("puck{number}")) {
        assert!(last.iter().any(|frame| frame.get(&puck).velocity().length() > 0.1), "{puck}");
        assert!(last[0].get(&puck).position().distance(start.get(&puck).position()) < 0.2, "{puck}");
    }
}

#[test]
fn rain_with_resistance_rests_in_its_bin() {
    let end = run(Crowd::new(CrowdKind::Rain, 30).resistance(0.05).scene().unwrap(), 20.0);
    for body in end.bodies().filter(|body| body.kind() == BodyKind::Dynamic) {
        assert!(body.is_resting() && body.position().abs().max_element() < 5.0, "{}", body.name());
    }
}

#[test]
fn moving_crowds_start_with_no_overlap() {
    for kind in [CrowdKind::Drum, CrowdKind::Hulls, CrowdKind::Ragdolls, CrowdKind::Cars, CrowdKind::Net] {
        for size in [1, 64, 70] {
            assert!(World::new(scene(kind, size)).step(1).deepest_overlap() < 1e-3, "{kind} of {size}");
        }
    }
}

#[test]
fn the_drum_keeps_its_cubes_moving_inside_it() {
    let end = run(scene(CrowdKind::Drum, 12), 3.0);
    for cube in end.bodies().filter(|body| body.kind() == BodyKind::Dynamic) {
        let position = cube.position();
        assert!(!cube.is_resting() && position.truncate().length() < 2.5 && position.z.abs() < 2.1, "{position}");
    }
}

#[test]
fn hulls_and_ragdolls_land_on_their_ground() {
    for (kind, size) in [(CrowdKind::Hulls, 8), (CrowdKind::Ragdolls, 11)] {
        let end = run(scene(kind, size), 2.0);
        for body in end.bodies().filter(|body| body.kind() == BodyKind::Dynamic) {
            assert!((-0.4..1.5).contains(&body.position().y), "{kind}: {}", body.position());
        }
    }
}

#[test]
fn a_car_drives_forward() {
    let world = World::new(scene(CrowdKind::Cars, 5));
    let travel = -world.step(0).get("b0").position() + world.run(3.0).get("b0").position();
    assert!(travel.x > 5.0 && travel.y.abs() < 1.0, "{travel}");
}

#[test]
fn the_net_swings_from_its_top_edge() {
    let end = run(scene(CrowdKind::Net, 9), 0.75);
    let (pivot, corner) = (DVec3::new(0.0, 0.2, -0.15), end.get("b6").position());
    assert!((corner.distance(pivot) - 1.25).abs() < 0.05 && corner.z < pivot.z, "{corner}");
}
