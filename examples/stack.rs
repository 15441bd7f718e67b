//! The messages that three stacked boxes send each other.
//!
//! Run it with `cargo run --example stack`. `RUST_LOG=stiction=trace` adds each receipt, and `RUST_LOG=off` leaves
//! only the explanation.

use std::io::{IsTerminal, stdout};

use stiction::{Action, Body, Coordinator, Error, Frame, Scene};
use tracing_subscriber::EnvFilter;

// One thread keeps the lines in the same order on every run. The results are the same on any number.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("stiction=debug")))
        .with_ansi(stdout().is_terminal())
        .with_level(false)
        .with_target(false)
        .without_time()
        .init();

    let slab = |name: &str, height: f64| Body::cuboid([1.0, 0.5, 1.0]).name(name).mass(1.0).at([0.0, height, 0.0]);
    let scene = Scene::new().with(Body::ground());
    let world = Coordinator::start(scene.with(slab("base", 0.25)).with(slab("middle", 0.75)).with(slab("top", 1.25)))?;

    println!("Three boxes of 1 kg stand on the ground. Each is a task, and knows only what its neighbours tell it.");
    println!("A stamp reads origin@frame.sequence, and a load is the mean force over its frame.");
    println!("Each frame ends at a barrier, which gives the number of messages since the start.");
    println!("\nNeighbours introduce themselves. Then each box adds its weight to the load and passes it down.");
    print_contacts(&world.step(2).await?);

    println!("\nAt rest they have nothing to say: frames pass with no message.");
    world.step(2).await?;

    println!("\nA push of 2 N on the top box is too weak to slide it. Friction carries it down to the ground.");
    world.body("top").await?.apply(Action::force([2.0, 0.0, 0.0])).await?;
    print_contacts(&world.step(1).await?);

    println!("\nThe base is removed. The news floods up under one stamp, and both boxes fall in that same frame.");
    world.body("base").await?.remove().await?;
    let frame = world.step(1).await?;
    for name in ["middle", "top"] {
        println!("  {name} falls at {:.4} m/s", -frame.body(name)?.velocity().y);
    }
    Ok(())
}

fn print_contacts(frame: &Frame) {
    for contact in frame.contacts() {
        let [upper, lower] = contact.bodies();
        println!(
            "  {upper} on {lower}: normal load {:.2} N, friction {:.2} N",
            contact.normal_load(),
            contact.friction()
        );
    }
}
