//! Links that come and go, and those that are refused.

use stiction::{Action, Body, Command, Coordinator, DVec3, Link, Region, Scene};

use crate::fixture::*;

fn hanging() -> World {
    let lower = ball().name("lower").at([0.0, -2.0, 0.0]);
    let scene = Scene::new().with(ball().at(DVec3::ZERO)).with(lower).link(Link::ball(["ball"]).name("top"));
    World::new(scene.link(Link::distance(["lower", "ball"]).name("rod")))
}

#[test]
fn what_hangs_at_rest_falls_in_the_frame_in_which_its_link_or_its_partner_goes() {
    for command in [Command::unlink("rod"), Command::unlink("top"), Command::act("ball", Action::remove())] {
        let world = hanging();
        let before = world.run(1.0);
        assert!(before.get("lower").is_resting());
        assert_eq!(before.neighbours(before.get("lower")).collect::<Vec<_>>(), ["ball"]);
        world.send(command);
        assert_near!(world.step(1).get("lower").velocity(), DVec3::NEG_Y * GRAVITY * FRAME, 1e-6);
    }
}

#[test]
fn a_link_of_any_kind_holds_its_bodies_as_they_lie_when_it_is_added() {
    let pair = ["ball", "other"];
    let links = [Link::fixed(pair), Link::hinge(pair, DVec3::Y), Link::slider(pair, DVec3::Y), Link::ball(pair)];
    for link in links.into_iter().chain([Link::distance(pair), Link::spring(pair, 1e9)]) {
        let world = World::new(space().with(ball()).with(ball().name("other").at([2.0, 0.5, 0.0]).velocity(DVec3::X)));
        world.run(1.0);
        world.send(Command::link(link.name("new")));
        let frame = world.run(1.0);
        assert_near!(frame.get("other").position().x - frame.get("ball").position().x, 3.0, 1e-4);
        assert_near!(frame.get("ball").velocity(), DVec3::X * 0.5, 1e-4);
        world.send(Command::unlink("new"));
        world.act("other", Action::impulse(DVec3::X));
        assert_near!(world.run(0.5).get("ball").velocity(), DVec3::X * 0.5, 1e-4);
    }
}

#[test]
fn a_link_follows_a_move_that_comes_before_it_in_its_frame() {
    let world = World::new(Scene::new().with(ball()));
    let commands = [Command::act("ball", Action::set_position([5.0, 5.0, 0.0])), Command::link(Link::fixed(["ball"]))];
    world.wait(world.coordinator.send(commands));
    assert_near!(world.run(0.5).get("ball").position(), DVec3::new(5.0, 5.0, 0.0), 1e-6);
}

#[test]
fn jointed_bodies_pass_through_each_other_until_the_joint_goes() {
    let slider = Link::slider(["ball", "ground"], DVec3::Y).name("rail");
    assert_near!(run(ground().with(ball()).link(slider.clone()), 0.1).get("ball").velocity().y, -0.1 * GRAVITY, 1e-9);
    assert_near!(
        run(ground().with(ball()).link(slider.clone().collide(true)), 0.5).load("ball", "ground"),
        GRAVITY,
        1e-6
    );
    let frame = run(ground().with(ball()).link(slider).command(Command::unlink("rail").at(0.05)), 1.0);
    assert_near!(frame.get("ball").position().y, 0.5, 1e-3);
}

#[test]
fn a_frozen_body_holds_its_partner_as_a_fixed_one_would() {
    let world = hanging();
    world.send(Command::unlink("top"));
    world.send(Command::freeze(Region::around(DVec3::ZERO, 1.0)));
    assert_near!(world.run(0.5).get("lower").position().y, -2.0, 1e-5);
    world.send(Command::thaw(Region::everywhere()));
    assert_near!(world.run(0.5).get("lower").velocity().y, -0.5 * GRAVITY, 1e-6);
}

#[test]
fn a_bad_batch_changes_nothing() {
    let world = hanging();
    let good = Command::link(Link::gear(["ball", "lower"]).name("new"));
    for (bad, cause) in [
        (Command::unlink("rood"), r#"no link named "rood"; did you mean "rod"?"#),
        (Command::link(Link::ball(["ball", "lover"])), r#"did you mean "lower"?"#),
        (Command::link(Link::ball(["ball"]).name("top")), "another link has this name"),
        (Command::set_motor("rod", 1.0, 1.0), "a rod has no motor"),
        (Command::set_motor("new", 1.0, 1.0), "a gear link has none"),
        (Command::set_motor("top", f64::NAN, 1.0), "motor.speed"),
    ] {
        let error = world.runtime.block_on(world.coordinator.send([good.clone(), bad])).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let gone = [Command::act("lower", Action::remove()), Command::unlink("rod")];
    assert!(world.runtime.block_on(world.coordinator.send(gone)).is_err());
    assert_eq!(world.step(1).links().len(), 2);
}

#[test]
fn links_past_a_limit_are_refused() {
    let spring = || Link::spring(["ball"], 1.0).pivot(DVec3::ZERO);
    let crowded =
        (0..=stiction::limits::MAX_LINKS_ON_A_BODY).fold(space().with(ball()), |scene, _| scene.link(spring()));
    assert!(crowded.check().unwrap_err().to_string().contains("at most 128 links"));
    let host = World::new(space());
    host.runtime.block_on(async {
        let world = Coordinator::builder().max_links(1).start(space().with(ball()).link(spring())).unwrap();
        assert!(world.send([Command::link(spring())]).await.unwrap_err().to_string().contains("at most 1 links"));
    });
}

#[test]
fn a_bad_link_in_a_file_is_named_with_its_line_and_cause() {
    let bodies = r#"bodies = [{ name = "a", shape = { sphere = 1 } }, { name = "p", shape = "point", mass = 1 },
        { name = "ground", shape = "plane" }]"#;
    for (keys, cause) in [
        (r#"kind = "hinje", bodies = ["a"]"#, r#"did you mean "hinge"?"#),
        (r#"kind = "hinge", bodies = ["a"]"#, "axis: is missing"),
        (r#"kind = "hinge", bodies = ["a"], axis = [0, 0, 0]"#, "axis: must not be zero"),
        (r#"kind = "hinge", bodies = ["a"], axis = [0, 0, 1], limits = [9, 1]"#, "the least must come first"),
        (r#"kind = "spring", bodies = ["a", "p"]"#, "stiffness: is missing"),
        (r#"kind = "spring", bodies = ["a", "p"], stiffness = nan"#, "must be a finite number"),
        (r#"kind = "spring", bodies = ["a"], stiffness = 1"#, "pivot: is missing"),
        (r#"kind = "fixed", bodies = ["a", "a"]"#, "two different bodies"),
        (r#"kind = "fixed", bodies = []"#, "must name 1 or 2"),
        (r#"kind = "fixed", bodies = ["ground"]"#, "one must be dynamic"),
        (r#"kind = "fixed", bodies = ["a"], friction = 1"#, "a fixed link has none"),
        (r#"kind = "ball", bodies = ["a", "p"]"#, "a point has no spin"),
    ] {
        let error = refusal(&format!("{bodies}\nlinks = [{{ {keys} }}]"));
        assert!(error.starts_with("scene:3: link 1: ") && error.contains(cause), "{error}");
    }
    for (keys, cause) in
        [("points = [1000, 1000, 1000]", "from 2 to 100000"), ("points = 3, pinned = [3]", "no point at")]
    {
        let error = refusal(&format!(r#"soft_bodies = [{{ name = "s", from = [0, 0, 0], to = [1, 1, 1], {keys} }}]"#));
        assert!(error.contains(cause), "{error}");
    }
    assert!(space().with(Body::point()).check().unwrap_err().to_string().contains("mass"));
}

#[test]
fn a_behaviour_counts_a_partner_among_those_that_it_touches() {
    struct Cutter;
    impl stiction::Behaviour for Cutter {
        fn on_frame(&mut self, body: &mut stiction::Context<'_>) {
            if body.neighbours().any(|peer| peer.name() == "ball" && peer.is_touching()) {
                body.apply(Action::remove()).unwrap();
            }
        }
    }
    let world = hanging();
    world.wait(world.body("lower").attach("cutter", Cutter));
    assert_eq!(world.step(3).links().len(), 1);
}
