//! A world in a tokio service: it plays in real time, one task watches it, and another drops balls into it.
//!
//! Run it with `cargo run --example embed`.

use std::time::Duration;

use stiction::{Body, Coordinator, Error, Interest, Scene, Subscription};

/// It ends when the world does.
async fn watch(mut updates: Subscription) {
    while let Ok(update) = updates.next().await {
        let frame = update.frame();
        println!("{:.1} s: {} of {} changed", frame.time(), update.changed().count(), frame.bodies().len());
        for event in frame.events() {
            println!("    {}: {}", event.body(), event.kind().as_str());
        }
    }
}

async fn drop_balls(world: Coordinator) -> Result<(), Error> {
    for place in 0..3 {
        let ball = world.add(Body::sphere(0.2).at([f64::from(place), 1.0, 0.0])).await?;
        println!("{} joins in frame {}", ball.name(), ball.first_frame());
        tokio::time::sleep(Duration::from_millis(700)).await;
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let world = Coordinator::start(Scene::new().with(Body::ground()))?;
    let watcher = tokio::spawn(watch(world.subscribe(Interest::every(30)).await?));
    world.play().await?;

    tokio::spawn(drop_balls(world.clone())).await??;

    world.shutdown().await;
    watcher.await?;
    println!("shut down after frame {}", world.status().frame);
    Ok(())
}
