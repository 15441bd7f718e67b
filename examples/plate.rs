//! A pressure plate, whose behaviour opens a door while more than 30 kg stands on it.
//!
//! Run it with `cargo run --example plate`.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use stiction::{Action, Behaviour, Body, Command, Context, Coordinator, DVec3, Error, Scene, Target};

/// Newtons.
const ENOUGH: f64 = 30.0 * 9.81;

const SHUT: DVec3 = DVec3::new(0.0, 1.0, 3.0);
const OPEN: DVec3 = DVec3::new(0.0, 3.0, 3.0);

/// The door is no neighbour of the plate, so no signal would reach it. The host passes on a command.
struct Plate {
    is_pressed: bool,
    commands: Sender<Command>,
}

impl Behaviour for Plate {
    fn on_frame(&mut self, plate: &mut Context<'_>) {
        if self.is_pressed != (plate.normal_load() > ENOUGH) {
            self.is_pressed = !self.is_pressed;
            let target = Target::position(if self.is_pressed { OPEN } else { SHUT });
            let slide = Action::move_to(target).lasting(Duration::from_millis(500));
            self.commands.send(Command::act("door", slide)).expect("the host listens while the world runs");
        }
        // A change of load wakes it, and until then it costs nothing.
        plate.wait();
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let load = |name: &str, kilograms, x| Body::cuboid([0.4; 3]).name(name).mass(kilograms).at([x, 0.3, 0.0]);
    let scene = Scene::new()
        .with(Body::cuboid([2.0, 0.1, 2.0]).name("plate").fixed().at([0.0, 0.05, 0.0]))
        .with(Body::cuboid([1.0, 2.0, 0.1]).name("door").kinematic().at(SHUT))
        .with(load("parcel", 5.0, -0.5))
        .with_later(1.0, load("anvil", 50.0, 0.5))
        .action(2.0, "anvil", Action::remove());
    let world = Coordinator::start(scene)?;
    let (commands, wanted) = mpsc::channel();
    world.body("plate").await?.attach("plate", Plate { is_pressed: false, commands }).await?;

    for _ in 0..180 {
        let frame = world.step(1).await?;
        for command in wanted.try_iter() {
            world.send([command]).await?;
        }
        if frame.number().is_multiple_of(60) {
            let load: f64 = frame.contacts_of(frame.body("plate")?).map(|contact| contact.normal_load()).sum();
            let lift = frame.body("door")?.position().y - SHUT.y;
            println!("{:.0} s: the plate bears {load:3.0} N, and the door is {lift:.2} m up", frame.time());
        }
    }
    Ok(())
}
