//! A first program: strike a block, and see where friction stops it.
//!
//! Run it with `cargo run --example slide`.

use std::time::Duration;

use stiction::{Body, Coordinator, Error, Scene};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let world = Coordinator::start(Scene::new().with(Body::ground()))?;
    let block = world.add(Body::cuboid([1.0, 0.2, 1.0]).mass(2.0).at([0.0, 0.1, 0.0])).await?;
    block.impulse([8.0, 0.0, 0.0]).await?;
    let frame = world.run_for(Duration::from_secs(2)).await?;
    println!("stopped at {:.3}", frame.body(&block)?.position());
    Ok(())
}
