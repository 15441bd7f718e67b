//! The messages that three stacked boxes send each other.
//!
//! Run it with `cargo run --example stack`.

use std::error::Error;
use std::io::stdout;

use stiction::trace::Flow;
use stiction::{Action, Body, Coordinator, Frame, Scene};
use tracing_subscriber::prelude::*;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    // The layer may join any others that a program has. It prints each frame as that ends.
    let flow = Flow::builder().every_round().write_to(stdout());
    tracing_subscriber::registry().with(flow.layer()).init();

    let slab = |name: &str, height: f64| Body::cuboid([1.0, 0.5, 1.0]).name(name).mass(1.0).at([0.0, height, 0.0]);
    let scene = Scene::new().with(Body::ground());
    let world = Coordinator::start(scene.with(slab("base", 0.25)).with(slab("middle", 0.75)).with(slab("top", 1.25)))?;

    println!("Three boxes of 1 kg stand on the ground. Each is a task, and knows only what its neighbours tell it.");
    println!("Mail sent in one round is read in a later one. A stamp reads origin@frame.sequence.");
    println!("\nNeighbours introduce themselves. Then each box adds its weight to the load and passes it down.\n");
    print_contacts(&world.step(60).await?);

    println!("\nAt rest they have nothing to say, until the top box is pushed with 2 N.");
    println!("That is too weak to slide it, and friction carries it down to the ground.\n");
    world.body("top").await?.apply(Action::force([2.0, 0.0, 0.0])).await?;
    print_contacts(&world.step(1).await?);

    println!("\nThe base is removed. The news floods up under one stamp, and both boxes fall in that same frame.\n");
    world.body("base").await?.remove().await?;
    let frame = world.step(1).await?;
    println!();
    for name in ["middle", "top"] {
        println!("{name} falls at {:.4} m/s", -frame.body(name)?.velocity().y);
    }
    println!();
    Ok(flow.finish()?)
}

fn print_contacts(frame: &Frame) {
    println!();
    for contact in frame.contacts() {
        let [upper, lower] = contact.bodies();
        println!(
            "{upper} on {lower}: normal load {:.2} N, friction {:.2} N",
            contact.normal_load(),
            contact.friction()
        );
    }
}
