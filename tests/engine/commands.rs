//! Batches, receipts, limits, the host's data, and materials that change.

use serde_json::json;
use stiction::limits::{MAX_COMMANDS, MAX_MATERIALS};
use stiction::{Action, Command, Coordinator, DVec3, Error, Grab, Material, Region, Target};

use crate::fixture::*;

#[tokio::test]
async fn a_batch_takes_effect_whole_in_the_frame_that_it_names_or_not_at_all() -> Result<(), Error> {
    let world = Coordinator::start(space())?;
    world.step(7).await?;
    let kick = || Command::act("ball", Action::impulse(DVec3::X));
    for last in
        [Command::add(ball()), Command::act("bell", Action::remove()), Command::act("ball", Action::release("left"))]
    {
        assert!(world.send([Command::add(ball()), kick(), last]).await.is_err());
    }
    assert!(world.send([Command::add(ball()), Command::act("ball", Action::remove()), kick()]).await.is_err());
    assert_eq!(world.frame().await?.bodies().len(), 0);

    let receipt = world.send([Command::add(ball()), kick(), kick()]).await?;
    assert_eq!((receipt.frame(), receipt.added()[0].first_frame()), (8, 8));
    assert_eq!(world.send([kick().at(1.0)]).await?.frame(), 61);
    assert_eq!(world.step(53).await?.get("ball").velocity().x, 2.0);
    assert_eq!(world.step(1).await?.get("ball").velocity().x, 3.0);
    Ok(())
}

#[tokio::test]
async fn timed_commands_are_checked_against_the_world_of_their_time() -> Result<(), Error> {
    let world = Coordinator::builder().max_bodies(1).start(space())?;
    let kick = || Command::act("ball", Action::impulse(DVec3::X)).at(2.0);
    assert!(matches!(world.send([kick()]).await, Err(Error::UnknownBody { .. })));
    world.send([Command::add(ball()).at(1.0), kick()]).await?;
    world.send([kick()]).await?;
    assert!(world.send([Command::add(block()).at(3.0)]).await.unwrap_err().to_string().contains("at most 1 bodies"));
    assert_eq!(world.step(121).await?.get("ball").velocity().x, 2.0);
    let over = Command::from_json(r#"{"at": 1, "body": "ball", "force": [1, 0, 0], "until": 1.5}"#)?;
    assert!(world.send([over]).await.unwrap_err().to_string().contains("until"));
    Ok(())
}

#[tokio::test]
async fn a_command_cannot_use_a_hand_that_has_an_owner() -> Result<(), Error> {
    let world = Coordinator::start(space().with(ball()))?;
    let hand = world.body("ball").await?.grab(Grab::with_force(5.0)).await?;
    for action in [Action::release(hand.name()), Action::grab(hand.name(), Grab::with_force(1.0))] {
        assert!(world.send([Command::act("ball", action)]).await.unwrap_err().to_string().contains("has an owner"));
    }
    assert_eq!(hand.release().await?.frame(), 1);
    Ok(())
}

#[tokio::test]
async fn queues_and_bodies_are_bounded() -> Result<(), Error> {
    let world = Coordinator::builder().max_bodies(1).start(space().with(ball()))?;
    assert!(world.add(block()).await.unwrap_err().to_string().contains("at most 1 bodies"));
    let body = world.body("ball").await?;
    world.send((0..MAX_COMMANDS).map(|_| body.command(Action::clear_forces()))).await?;
    assert!(matches!(body.impulse(DVec3::X).await, Err(Error::QueueFull { .. })));
    world.step(1).await?;
    assert_eq!(body.impulse(DVec3::X).await?.frame(), 2);
    let materials = |count| (0..count).map(|index| Command::define_material(format!("kind {index}"), Material::new()));
    assert!(world.send(materials(MAX_MATERIALS + 1)).await.unwrap_err().to_string().contains("at most 256 materials"));
    world.send(materials(MAX_MATERIALS)).await?;
    assert!(Coordinator::builder().max_bodies(1).start(ground().with(ball())).is_err());
    Ok(())
}

#[test]
fn the_hosts_data_is_kept_exactly() {
    let data = json!({ "model": "<crate>.glb", "entity": u64::MAX, "scale": 1.5, "tags": [null, true] });
    let text = space().with(ball().data(data.clone())).to_json().unwrap();
    let world = World::new(stiction::SceneFile::parse("saved", text).unwrap().scene().unwrap());
    assert_eq!(World::restored(&world.snapshot(), 1).step(1).get("ball").data(), Some(&data));
    let deep = (0..20).fold(json!(1), |inner, _| json!([inner]));
    assert!(space().with(ball().data(deep)).check().unwrap_err().to_string().contains("data"));
}

#[test]
fn a_material_or_a_pair_can_change_under_a_body_at_rest() {
    let slope = Slope::new(0.4);
    let slick = Material::new().friction(0.2, 0.1);
    for command in [Command::define_material("default", slick), Command::define_pair("default", "default", slick)] {
        let world = World::new(slope.scene().with(slope.block()));
        assert!(world.run(1.0).get("block").is_resting());
        world.send(command);
        assert_near!(
            world.run(1.0).get("block").velocity().length(),
            GRAVITY * (0.4_f64.sin() - 0.1 * 0.4_f64.cos()),
            1e-6
        );
    }
    let world = World::new(ground().with(ball().at([0.0, 1.5, 0.0])));
    world.send(Command::define_material("default", Material::new().restitution(0.5)));
    // It rises to e² of its drop.
    let highest = world.watch(1.0).skip(30).map(|frame| frame.get("ball").position().y).fold(0.0, f64::max);
    assert_near!(highest, 0.75, 0.005);
}

#[test]
fn every_kind_of_command_reads_back_from_its_json() {
    let target = Target::pose([1.0, 2.0, 3.0], stiction::DQuat::from_rotation_x(0.3));
    for command in [
        Command::add(ball().sensor().groups(0b110).collides_with(0).data("x")).at(2.0),
        Command::act("a\"b", Action::grab("left", Grab::with_force(5.0).at_point(DVec3::X).torque(2.0))),
        Command::act("ball", Action::move_hand("left", target)),
        Command::act("ball", Action::release("left")),
        Command::freeze(Region::around(DVec3::Y, 2.0)),
        Command::thaw(Region::between(DVec3::ZERO, DVec3::ONE)),
        Command::thaw(Region::everywhere()),
        Command::define_material("ice", Material::new().friction(0.1, 0.05).density(900.0)),
        Command::define_pair("ice", "steel", Material::new().restitution(0.2)),
    ] {
        assert_eq!(format!("{:?}", Command::from_json(&command.to_json()).unwrap()), format!("{command:?}"));
    }
}
