//! Handles, refused input, and the end of a world.

use stiction::{Action, Body, Coordinator, DVec3, Error, Material, Scene};
use tokio::runtime::{Builder, Handle};

use crate::fixture::*;

#[track_caller]
fn assert_refused<Value: std::fmt::Debug>(result: Result<Value, Error>, field: &str) {
    match result {
        Err(Error::Input(error)) => assert_eq!(error.field(), Some(field), "{error}"),
        other => panic!("expected a fault in {field}, not {other:?}"),
    }
}

#[tokio::test]
async fn refused_commands_name_their_field_and_leave_the_world_unchanged() -> Result<(), Error> {
    let scene = ground().with(block().velocity([4.0, 0.0, 0.0]));
    let (world, untouched) = (Coordinator::start(scene.clone())?, Coordinator::start(scene)?);
    world.step(10).await?;
    for (body, field) in [
        (block(), "name"),
        (ball().mass(0.0), "mass"),
        (ball().at([f64::NAN, 0.0, 0.0]), "position"),
        (ball().velocity([f64::INFINITY, 0.0, 0.0]), "velocity"),
        (ball().fixed().velocity(DVec3::X), "velocity"),
        (ball().material("stele"), "material"),
        (ball().turned(DVec3::ZERO, 10.0), "rotation.axis"),
        (ball().surface_velocity(DVec3::X), "surface_velocity"),
        (Body::sphere(-1.0), "shape.sphere"),
        (Body::cuboid([1.0, 0.0, 1.0]), "shape.box"),
        (Body::cylinder(1.0, f64::NAN), "shape.cylinder.height"),
    ] {
        assert_refused(world.add(body).await, field);
    }
    for (name, action, field) in [
        ("block", Action::impulse([f64::NAN; 3]), "impulse"),
        ("block", Action::impulse(DVec3::X).at_point([f64::NAN; 3]), "point"),
        ("block", Action::set_material("cheese"), "material"),
        ("ground", Action::force(DVec3::X), "force"),
    ] {
        assert_refused(world.body(name).await?.apply(action).await, field);
    }
    let (frame, expected) = (world.step(20).await?, untouched.step(30).await?);
    assert_eq!(frame.state_hash(), expected.state_hash());
    assert_eq!(frame.statistics().messages(), expected.statistics().messages());
    Ok(())
}

#[tokio::test]
async fn a_bad_scene_does_not_start() {
    for (scene, field) in [
        (Scene::new().rate(0.0), "rate"),
        (Scene::new().gravity([f64::NAN; 3]), "gravity"),
        (Scene::new().material("odd", Material::new().friction(0.3, 0.5)), "kinetic_friction"),
        (Scene::new().material("odd", Material::new().restitution(1.5)), "restitution"),
        (Scene::new().pair("steel", "cheese", Material::new()), "materials"),
        (ground().with(block()).with(block()), "name"),
        (ground().action(0.0, "nobody", Action::remove()), "body"),
    ] {
        assert_refused(Coordinator::start(scene), field);
    }
    assert_eq!(Handle::current().metrics().num_alive_tasks(), 0);
}

#[tokio::test]
async fn a_near_miss_gets_a_suggestion() -> Result<(), Error> {
    let world = Coordinator::start(ground().with(block()))?;
    let error = world.body("blokc").await.unwrap_err();
    assert!(matches!(&error, Error::UnknownBody { hint, .. } if hint.contains("\"block\"")), "{error}");
    assert!(world.add(ball().material("stele")).await.unwrap_err().to_string().contains("\"steel\""));
    Ok(())
}

#[tokio::test]
async fn a_handle_never_reaches_another_body() -> Result<(), Error> {
    let (world, other) = (Coordinator::start(space())?, Coordinator::start(space().with(ball()))?);
    let first = world.add(ball()).await?;
    assert!(matches!(other.frame().await?.body(&first), Err(Error::StaleHandle { .. })));
    first.remove().await?;
    let second = world.add(ball()).await?;
    assert!(matches!(first.impulse(DVec3::X).await, Err(Error::StaleHandle { .. })));
    let frame = world.step(5).await?;
    assert!(matches!(frame.body(&first), Err(Error::StaleHandle { .. })));
    assert_eq!(frame.body(&second)?.velocity(), DVec3::ZERO);
    Ok(())
}

#[tokio::test]
async fn every_task_ends_when_the_last_handle_is_dropped() -> Result<(), Error> {
    // On this one thread, a few turns are enough for all that are ready to run.
    let tasks = async || {
        for _ in 0..20 {
            tokio::task::yield_now().await;
        }
        Handle::current().metrics().num_alive_tasks()
    };
    let world = Coordinator::start(with_stack(ground(), "slab", 5, 0.0))?;
    let (top, base) = (world.body("slab-4").await?, world.body("slab-0").await?);
    world.step(5).await?;
    assert_eq!(tasks().await, 7, "one for each body, and the coordinator");
    top.remove().await?;
    world.step(1).await?;
    drop((world, top));
    assert_eq!(tasks().await, 6, "a body's handle keeps the world alive");
    drop(base);
    assert_eq!(tasks().await, 0);
    Ok(())
}

#[test]
fn a_world_needs_a_running_runtime() {
    assert!(matches!(Coordinator::start(ground()), Err(Error::NoRuntime)));
    let runtime = || Builder::new_current_thread().build().unwrap();
    let world = runtime().block_on(async { Coordinator::start(ground()) }).unwrap();
    assert!(matches!(runtime().block_on(world.step(1)), Err(Error::Stopped)));
}
