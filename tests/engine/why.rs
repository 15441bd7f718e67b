//! The ledger of forces, and the chain of causes.

use std::time::Duration;

use stiction::trace::{CauseKind, History, Method, Source, Why};
use stiction::{
    Action, Body, BodyKind, Command, ContactState, Crowd, CrowdKind, DVec3, Drag, Error, FrictionLaw, Link, LinkKind,
    Material, Scene, SceneFile,
};
use tracing_subscriber::layer::SubscriberExt;

use crate::fixture::*;

pub struct Watched {
    pub world: World,
    history: History,
}

impl Watched {
    pub fn new(scene: Scene) -> Self {
        Self::of(World::new(scene), History::new(600))
    }

    fn of(world: World, history: History) -> Self {
        let subscriber = tracing_subscriber::registry().with(history.layer());
        world.runtime.block_on(world.coordinator.trace_to(subscriber)).unwrap();
        Self { world, history }
    }

    pub fn ask(&self, body: &str, seconds: f64) -> Result<Why, Error> {
        self.history.why(&self.world.coordinator, body, seconds)
    }

    pub fn now(&self, body: &str) -> Why {
        self.history.why_now(&self.world.coordinator, body).unwrap()
    }
}

pub fn why(scene: Scene, body: &str, seconds: f64) -> Why {
    let watched = Watched::new(scene);
    watched.world.run(seconds + 0.1);
    watched.ask(body, seconds).unwrap()
}

fn built_in(name: &str) -> Scene {
    SceneFile::built_in(name).unwrap().scene().unwrap()
}

fn force(why: &Why, source: Source) -> DVec3 {
    why.forces.iter().filter(|force| force.source == source).map(|force| force.force).sum()
}

fn chain(why: &Why) -> Vec<(CauseKind, &str, &str)> {
    why.causes.iter().map(|cause| (cause.kind, &*cause.body, cause.other.as_deref().unwrap_or(""))).collect()
}

/// Checks every dynamic body in every frame against the velocities that the frames show, and counts rough ledgers.
fn assert_ledgers_close(name: &str, scene: Scene, seconds: f64) -> usize {
    let (rate, watched, mut rough) = (scene.frame_rate(), Watched::new(scene), 0);
    let mut before = watched.world.step(0);
    for frame in watched.world.watch(seconds) {
        for body in frame.bodies().filter(|body| body.kind() == BodyKind::Dynamic) {
            let (why, case) = (watched.now(body.name()), format!("{name}, frame {}", frame.number()));
            let Ok(earlier) = before.body(body.name()) else { continue };
            let change = (body.velocity() - earlier.velocity()) * rate * body.mass().unwrap();
            let sum: DVec3 = why.forces.iter().map(|force| force.force).sum();
            let largest = why.forces.iter().map(|force| force.force.length()).fold(1e-9, f64::max);
            assert_near!(sum + why.residual, change, 1e-6 * largest, "{case}\n{why}");
            if why.method == Method::Exact {
                assert_near!(sum, change, 1e-3 * largest, "{case}\n{why}");
            } else {
                assert!(why.to_string().contains("the residual is"), "{case}\n{why}");
                rough += usize::from(why.residual.length() > 1e-3 * largest);
            }
            let moments: DVec3 = why.forces.iter().map(|force| force.moment).sum();
            assert_near!(moments + why.moment_residual, why.turning, 1e-9 * largest.max(1.0), "{case}\n{why}");
            if why.method == Method::Exact {
                let most = why.forces.iter().map(|force| force.moment.length()).fold(0.05 * largest, f64::max);
                assert_near!(moments, why.turning, (0.01 * most).max(1e-6), "{case}\n{why}");
            }
            let root = why.causes.last().map(|cause| cause.kind);
            let roots = [CauseKind::Action, CauseKind::Gravity, CauseKind::Impact, CauseKind::Pull, CauseKind::Drive];
            assert!(root.is_some_and(|root| roots.contains(&root)), "{case}\n{why}");
        }
        before = frame;
    }
    rough
}

#[test]
fn the_ledger_closes_in_every_built_in_scene() {
    for name in SceneFile::built_in_names() {
        let scene = SceneFile::built_in(name).unwrap().scene().unwrap();
        let seconds = scene.seconds().unwrap();
        // A linked body that relaxes, or rests against the give of its joints, states its residual.
        let rough = assert_ledgers_close(name, scene.clone(), seconds);
        assert!(rough == 0 || scene.link_count() > 0, "{name}");
    }
}

#[test]
fn the_ledger_closes_through_bounces() {
    let lively = made_of(ground(), Material::new().restitution(0.8));
    let scene = lively
        .with(ball().at([0.0, 2.0, 0.0]))
        .with(ball().name("shot").at([-3.0, 0.6, 0.0]).velocity([4.0, 0.0, 0.0]));
    assert_ledgers_close("bounces", scene, 4.0);
}

#[test]
fn the_ledgers_of_a_heap_close() {
    let scene = Crowd::new(CrowdKind::Rain, 60).scene().unwrap();
    assert_eq!(assert_ledgers_close("rain", scene, 5.0), 0);
}

#[test]
fn a_weak_push_is_held_by_static_friction() {
    let why = why(ground().with(block()).action(0.5, "block", Action::force([4.0, 0.0, 0.0])), "block", 3.0);
    assert_eq!(why.summary, "It does not move: it is pushed with 4.00 N, and static friction holds up to 11.8 N.");
    assert_near!(force(&why, Source::Friction), DVec3::new(-4.0, 0.0, 0.0), 1e-6);
    assert_near!(why.contacts[0].limit, STATIC * WEIGHT, 1e-6);
    assert_eq!(why.contacts[0].state, ContactState::Sticking);
    assert_eq!((chain(&why), why.causes[0].time), (vec![(CauseKind::Action, "block", "")], 0.5));
}

#[test]
fn a_slope_is_held_by_static_friction_and_then_lets_go_to_gravity() {
    let gentle = Slope::new(0.3);
    let held = why(gentle.scene().with(gentle.block()), "block", 1.0);
    assert_near!(held.contacts[0].friction, WEIGHT * 0.3_f64.sin(), 1e-6);
    assert_near!(held.contacts[0].limit, STATIC * WEIGHT * 0.3_f64.cos(), 1e-6);
    assert!(held.summary.contains("gravity pulls it along ground with 5.80 N"), "{held}");

    let steep = Slope::new(0.7);
    let sliding = why(steep.scene().with(steep.block()), "block", 1.0);
    assert_near!(sliding.contacts[0].limit, KINETIC * WEIGHT * 0.7_f64.cos(), 1e-6);
    assert_near!(sliding.acceleration.length(), GRAVITY * (0.7_f64.sin() - KINETIC * 0.7_f64.cos()), 1e-6);
    assert_eq!(chain(&sliding), [(CauseKind::Gravity, "block", "")]);
}

#[test]
fn a_fall_leads_back_message_by_message_to_the_removal() {
    let scene = with_stack(ground(), "slab", 4, 0.0).action(5.0, "slab-0", Action::remove());
    let why = why(scene, "slab-3", 5.1);
    let told = |to, from| (CauseKind::Message, to, from);
    let expected = [
        told("slab-3", "slab-2"),
        told("slab-2", "slab-1"),
        told("slab-1", "slab-0"),
        (CauseKind::Action, "slab-0", ""),
    ];
    assert_eq!(chain(&why), expected);
    assert!(why.causes.iter().all(|cause| cause.time == 5.0));
}

#[test]
fn a_row_of_blows_leads_back_to_the_first_even_past_the_history() {
    let balls = (0..4).map(|place| ball().name(format!("ball-{place}")).at([2.0 * f64::from(place), 0.0, 0.0]));
    let scene = balls.fold(made_of(space(), Material::new().restitution(1.0)), Scene::with);
    let scene = scene.action(0.5, "ball-0", Action::impulse([2.0, 0.0, 0.0]));
    let watched = Watched::of(World::new(scene), History::new(2));
    watched.world.run(4.0);
    let why = watched.now("ball-3");
    let blows: Vec<_> = chain(&why).into_iter().filter(|(kind, ..)| *kind != CauseKind::Message).collect();
    let struck = |striker, target| (CauseKind::Impact, striker, target);
    let expected = [
        struck("ball-2", "ball-3"),
        struck("ball-1", "ball-2"),
        struck("ball-0", "ball-1"),
        (CauseKind::Action, "ball-0", ""),
    ];
    assert_eq!(blows, expected);
}

#[test]
fn a_feather_does_not_explain_the_slide_of_a_crate() {
    let feather = Body::cuboid([0.1, 0.1, 0.1]).mass(1e-4).at([1.6, 0.3, 0.0]).velocity([3.0, 0.0, 0.0]);
    let scene =
        ground().with(block()).with_later(0.25, feather).action(0.0, "block", Action::impulse([16.0, 0.0, 0.0]));
    let why = why(scene, "block", 0.5);
    assert!(why.causes.iter().all(|cause| cause.body == "block"), "{why}");
    assert_eq!(why.causes.last().unwrap().text, "block was given an impulse of 16.0 N·s");
}

#[test]
fn a_belt_and_the_end_of_a_shove_are_named() {
    let belt = Scene::new().with(Body::ground().surface_velocity([1.0, 0.0, 0.0])).with(block());
    let carried = why(belt, "block", 0.1);
    assert_eq!(carried.causes.last().unwrap().text, "the scene starts ground as a belt that runs at 1.00 m/s");

    let shove = Action::force([30.0, 0.0, 0.0]).lasting(Duration::from_millis(500));
    let coasting = why(ground().with(block()).action(0.0, "block", shove), "block", 0.6);
    assert_eq!(coasting.causes[0].text, "the push on block ended");
}

#[test]
fn the_ground_gives_its_loads_and_a_removed_body_its_end() {
    let watched = Watched::of(
        World::new(with_stack(ground(), "slab", 3, 0.0).action(0.5, "slab-2", Action::remove())),
        History::new(1),
    );
    watched.world.run(2.0);
    assert_near!(force(&watched.now("ground"), Source::NormalLoad), DVec3::new(0.0, -2.0 * GRAVITY, 0.0), 1e-4);
    let gone = watched.now("slab-2");
    assert_eq!((gone.method, gone.causes[0].time), (Method::Removed, 0.5));
}

#[test]
fn a_history_turned_on_late_knows_the_bodies_at_rest() {
    let world = World::new(with_stack(ground(), "slab", 3, 0.0));
    world.run(1.0);
    let watched = Watched::of(world, History::new(10));
    assert!(watched.ask("slab-0", 1.0).unwrap_err().to_string().contains("no frame"));
    watched.world.step(1);
    let why = watched.now("slab-0");
    assert_near!(why.contacts[0].normal_load, 3.0 * GRAVITY, 1e-4);
    assert_near!(why.residual, DVec3::ZERO, 1e-4);
    assert_eq!(why.causes[0].kind, CauseKind::Gap);
}

#[test]
fn the_history_is_bounded_by_frames_and_by_memory() {
    let watched = Watched::of(World::new(space().with(ball().angular_velocity([0.0, 1.0, 0.0]))), History::new(30));
    watched.world.run(2.0);
    assert_eq!(watched.ask("ball", 1.5).unwrap().frame, 91);
    assert_eq!(watched.ask("ball", 2.0).unwrap().frame, 120);
    for outside in [1.49, 2.1, -1.0, f64::NAN, f64::INFINITY] {
        assert!(watched.ask("ball", outside).unwrap_err().to_string().contains("holds 1.500 s to 2.000 s"));
    }
    assert!(matches!(watched.ask("bell", 1.5), Err(Error::UnknownBody { .. })));

    let small = Watched::of(World::new(ground().with(ball().velocity([1.0, 0.0, 0.0]))), History::new(600).memory(0));
    small.world.run(1.0);
    assert!(small.ask("ball", 0.9).is_err() && small.ask("ball", 1.0).is_ok());
}

#[test]
fn the_answer_is_the_same_on_any_thread_count_and_changes_nothing() {
    let scene = Crowd::new(CrowdKind::Rain, 40).scene().unwrap();
    let answers = [1, 2, 4].map(|threads| {
        let watched = Watched::of(World::on_threads(scene.clone(), threads), History::new(1));
        let frame = watched.world.run(2.0);
        (frame.state_hash(), frame.bodies().map(|body| watched.now(body.name()).to_string()).collect::<String>())
    });
    assert!(answers[0] == answers[1] && answers[0] == answers[2]);
    assert_eq!(answers[0].0, run(scene, 2.0).state_hash());
}

#[test]
fn of_several_pushes_the_chain_follows_the_strongest() {
    let (strong, weak) = (Action::force([30.0, 0.0, 0.0]), Action::force([0.0, 0.0, 0.01]));
    for (at, weak) in [(0.1, weak.clone()), (0.3, weak.clone()), (0.1, weak.lasting(Duration::from_millis(200)))] {
        let why =
            why(ground().with(block()).action(0.1, "block", strong.clone()).action(at, "block", weak), "block", 0.5);
        assert_eq!(why.causes.last().unwrap().text, "block was pushed with 30.0 N");
    }
}

#[test]
fn an_obstacle_and_a_torque_are_in_the_sentence() {
    let wall = Body::cuboid([1.0, 1.0, 1.0]).name("wall").fixed().at([1.0, 0.5, 0.0]);
    let blocked =
        why(ground().with(block()).with(wall).action(0.0, "block", Action::force([30.0, 0.0, 0.0])), "block", 0.5);
    assert!(blocked.summary.contains("pushed with 30.0 N") && blocked.summary.contains("wall"), "{blocked}");
    let turning = why(space().with(ball()).action(0.0, "ball", Action::torque([0.0, 0.1, 0.0])), "ball", 0.99);
    // ω = τ t / I, with I = 0.1 kg m².
    assert_eq!(turning.summary, "It turns at 1.00 rad/s: an applied torque of 0.100 N·m acts on it.");
}

#[test]
fn a_landing_leads_back_through_its_impact_to_the_stop_of_the_lift() {
    let lift = Body::cuboid([4.0, 1.0, 4.0]).name("lift").kinematic().at([0.0, -0.5, 0.0]);
    let scene =
        with_stack(Scene::new().with(lift), "slab", 2, 0.0).action(0.5, "lift", Action::set_velocity([0.0, 2.0, 0.0]));
    let why = why(scene.action(1.5, "lift", Action::set_velocity(DVec3::ZERO)), "slab-1", 2.9);
    assert!(chain(&why).contains(&(CauseKind::Impact, "slab-0", "lift")), "{why}");
    assert_eq!(why.causes.last().unwrap().time, 1.5, "{why}");
}

#[test]
fn a_name_that_is_used_again_and_a_history_that_is_turned_on_again_start_afresh() {
    let watched = Watched::new(with_stack(ground(), "slab", 2, 0.0));
    watched.world.step(5);
    watched.world.act("slab-0", Action::remove());
    watched.world.add(ball().name("slab-0").at([9.0, 9.0, 0.0]));
    watched.world.step(1);
    assert_eq!(watched.now("slab-0").causes[0].text, "slab-0 was added");
    assert_eq!(watched.now("slab-1").causes[1].text, "slab-0 was removed");

    watched.world.wait(watched.world.coordinator.stop_tracing());
    watched.world.run(2.0);
    let watched = Watched::of(watched.world, watched.history);
    watched.world.step(1);
    assert_near!(watched.now("slab-1").contacts[0].normal_load, GRAVITY, 1e-6);
}

#[test]
fn a_spring_is_named_and_a_slip_leads_across_it_to_the_puller() {
    let watched = Watched::new(built_in("stick-slip"));
    watched.world.run(0.7);
    // k v t, at the middle of the frame.
    let (held, pull) = (watched.ask("block", 0.3).unwrap(), 100.0 * 0.1 * (0.3 + 0.5 / 240.0));
    assert_near!(force(&held, Source::Link(LinkKind::Spring)).x, pull, 1e-3);
    assert!(held.summary.contains("pulled by spring \"spring\" to puller with 3.02 N"), "{held}");
    assert_near!(force(&watched.ask("puller", 0.3).unwrap(), Source::Link(LinkKind::Spring)).x, -pull, 1e-3);
    let line = &serde_json::to_value(&held).unwrap()["forces"][1];
    assert_eq!(["source", "link", "other"].map(|key| line[key].as_str().unwrap()), ["spring", "spring", "puller"]);

    let slipped = watched.now("block");
    let expected = [
        (CauseKind::Contact, "block", "ground"),
        (CauseKind::Pull, "block", "puller"),
        (CauseKind::Action, "puller", ""),
    ];
    assert_eq!(chain(&slipped), expected);
}

#[test]
fn a_swing_leads_joint_by_joint_to_the_push_and_a_hanging_weight_to_gravity() {
    let hanging = why(built_in("chain"), "weight", 0.2);
    assert_eq!(hanging.summary, "It does not move: it is held by ball joint \"joint-11\" to link-10 with 981 N.");
    assert_eq!(chain(&hanging), [(CauseKind::Gravity, "weight", "")]);
    let swinging = why(built_in("chain"), "link-8", 0.6);
    let bodies: Vec<&str> = swinging.causes.iter().map(|cause| &*cause.body).collect();
    assert_eq!(bodies, ["link-8", "link-9", "link-10", "weight"], "{swinging}");
    assert_eq!(swinging.causes.last().unwrap().text, "weight was pushed with 500 N");
}

#[test]
fn a_fall_leads_back_to_the_cutting_of_a_link_whose_name_stays_on_its_line() {
    let rope = Link::distance(["ball"]).name("a\nrope").pivot([0.0, 4.0, 0.0]);
    let scene = ground().with(ball().at([0.0, 3.0, 0.0])).link(rope).command(Command::unlink("a\nrope").at(0.5));
    let why = why(scene, "ball", 0.6);
    assert_eq!((&*why.causes[0].text, why.causes[0].time), ("ball lost distance link \"a\\nrope\"", 0.5));
}

#[test]
fn a_magnet_presses_one_body_on_a_wall_and_draws_another() {
    let held = why(built_in("magnets"), "strong", 1.0);
    assert_near!(force(&held, Source::Magnet), DVec3::new(0.0, 0.0, -14.1), 1e-6);
    assert!(held.summary.ends_with("the magnetic force from wall presses it on with 14.1 N."), "{held}");
    let drawn = why(built_in("magnets"), "ball", 1.4);
    assert_eq!(
        (drawn.causes[0].other.as_deref(), &*drawn.causes.last().unwrap().body),
        (Some("weak"), "weak"),
        "{drawn}"
    );
}

#[test]
fn the_air_resists_a_fall_and_a_wind_that_rises_drives_a_body() {
    let falling = why(built_in("air"), "linear", 2.0);
    assert_near!(force(&falling, Source::Air).y, GRAVITY, 1e-2);
    assert!(falling.summary.contains("air resists with"), "{falling}");
    let scene = space().with(ball().drag(Drag::new().linear(1.0))).command(Command::wind([3.0, 0.0, 0.0]).at(0.5));
    let blown = why(scene, "ball", 1.0);
    assert!(blown.summary.contains("the wind does most"), "{blown}");
    assert_eq!((chain(&blown), blown.causes[0].time), (vec![(CauseKind::Drive, "ball", "")], 0.5));
}

#[test]
fn a_contact_says_if_it_is_soft_or_has_another_law() {
    let sunk = why(built_in("soft-contact"), "box-2kg", 2.5);
    assert_eq!(sunk.contacts[0].stiffness, Some(490.5));
    assert!(sunk.to_string().contains("sinks it 0.0400 m"), "{sunk}");

    let constant = why(built_in("friction-laws"), "constant-limit", 1.0);
    assert_near!(constant.contacts[0].limit, 1.0, 1e-9);
    assert!(constant.to_string().contains("has a constant limit"), "{constant}");

    // Along a square's diagonal the limit is √2 times that across a facet.
    let square = Material::new().friction(0.5, 0.5).friction_law(FrictionLaw::Pyramid(4));
    let oblique = why(made_of(ground(), square).with(block().velocity([5.0, 0.0, 5.0])), "block", 0.2);
    assert_near!(oblique.contacts[0].limit, 2_f64.sqrt() * 0.5 * WEIGHT, 1e-3);
    assert_near!(oblique.contacts[0].friction, oblique.contacts[0].limit, 1e-3);
    assert!(oblique.to_string().contains("a pyramid of 4 facets"), "{oblique}");
}

#[test]
fn a_hot_pad_says_how_far_its_friction_has_faded() {
    let watched = Watched::new(built_in("brake"));
    let temperature = watched.world.run(2.0).body("pad").unwrap().temperature().unwrap();
    let why = watched.now("pad");
    assert_near!(why.temperature.unwrap(), temperature, 1e-9);
    assert!(
        why.summary.contains("disc slides past it") && why.summary.ends_with("held by slider \"caliper\"."),
        "{why}"
    );
    // Half of it goes between 40 and 120 °C, in steps of 0.2%.
    let fading = why.contacts[0].fading.unwrap();
    assert_near!(fading, 0.5 * (temperature - 40.0) / 80.0, 4e-3);
    assert_near!(why.contacts[0].limit / why.contacts[0].normal_load, (0.4_f64 * 0.6).sqrt() * (1.0 - fading), 1e-6);
    assert!(why.to_string().contains("Heat has taken 18."), "{why}");
}

#[test]
fn the_last_gear_leads_wheel_by_wheel_to_the_motor_and_a_cart_stops_for_its_brakes() {
    let turning = why(built_in("gears"), "wheel-5", 1.0);
    let bodies: Vec<&str> = turning.causes.iter().map(|cause| &*cause.body).collect();
    assert_eq!(bodies, ["wheel-5", "wheel-4", "wheel-3", "wheel-2", "wheel-1"]);
    assert_eq!(turning.causes[4].text, "the motor of hinge \"axle-1\" drives wheel-1, and seeks 2.00 rad/s");
    let braking = why(built_in("cart"), "cart", 4.1);
    let root = braking.causes.last().unwrap();
    assert!(root.time == 4.0 && root.kind == CauseKind::Drive && root.text.contains(" brakes "), "{braking}");
}

#[test]
fn a_jammed_wheel_names_its_stalled_motor() {
    let wheel =
        |index: u32| Body::cylinder(0.5, 0.1).name(index.to_string()).mass(1.0).at([2.0 * f64::from(index), 0.0, 0.0]);
    let mut scene = (0..3).map(wheel).fold(Scene::new(), Scene::with);
    for (own, next, strength) in [("0", "1", 10.0), ("1", "2", 0.0), ("2", "0", 0.0)] {
        scene = scene.link(Link::hinge([own], DVec3::Y).name(own).motor(2.0, strength)).link(Link::gear([own, next]));
    }
    let answer = why(scene, "0", 1.0).to_string();
    assert!(answer.contains("the motor of hinge \"0\" has stalled") && answer.contains("5.00 N·m"), "{answer}");
}
