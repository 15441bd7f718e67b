//! Links and magnets: a winch lifts a steel crate by a magnet on its rope, and then the rope is cut.
//!
//! Run it with `cargo run --example crane`.

use std::time::Duration;

use stiction::{Body, Command, Coordinator, Error, Frame, Link, Magnet, Scene};

fn report(frame: &Frame) -> Result<(), Error> {
    let (time, height) = (frame.time(), frame.body("crate")?.position().y);
    match frame.link("rope") {
        Some(rope) => {
            println!("{time:.0} s: the crate is at {height:.2} m, and the rope bears {:.0} N", rope.force().y)
        }
        None => println!("{time:.0} s: the crate is at {height:.2} m"),
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let hook = Body::cylinder(0.2, 0.1).name("hook").mass(10.0).at([0.0, 0.55, 0.0]).magnet(Magnet::new(2000.0, 0.5));
    let scene = Scene::new()
        .with(Body::ground())
        .with(Body::cuboid([0.5; 3]).name("crate").material("steel").mass(90.0).at([0.0, 0.25, 0.0]))
        .with(hook)
        .link(Link::distance(["hook"]).name("rope").pivot([0.0, 4.0, 0.0]).limits(0.0, 5.0));
    let world = Coordinator::start(scene)?;
    world.send([Command::set_motor("rope", -0.5, 1500.0)]).await?;
    report(&world.run_for(Duration::from_secs(2)).await?)?;
    world.send([Command::unlink("rope")]).await?;
    report(&world.run_for(Duration::from_secs(2)).await?)
}
