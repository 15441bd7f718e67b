//! A signal that spreads by touch: a spark runs along a row of boxes, and crosses a gap only once that has closed.
//!
//! Run it with `cargo run --example spread`.

use std::time::Duration;

use stiction::{Action, Behaviour, Body, Context, Coordinator, Error, Scene, Signal};

/// A signal is a value of any type.
struct Spark {
    volts: f64,
}

/// Sparks once a second.
struct Battery;

impl Behaviour for Battery {
    fn on_frame(&mut self, body: &mut Context<'_>) {
        if body.frame().is_multiple_of(60) {
            body.flood_by_touch(Spark { volts: 9.0 }).expect("one signal is within the limit");
        }
    }
}

struct Lamp;

impl Behaviour for Lamp {
    fn on_signal(&mut self, signal: &Signal, body: &mut Context<'_>) {
        if let Some(Spark { volts }) = signal.get() {
            println!("{:.0} s: {} gets {volts} V from {}", body.time(), body.name(), signal.origin());
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let world = Coordinator::start(Scene::new().with(Body::ground()))?;
    let block = |name: &str, x: f64| Body::cuboid([1.0; 3]).name(name).mass(1.0).at([x, 0.5, 0.0]);
    world.add(block("battery", 0.0)).await?.attach("battery", Battery).await?;
    // The wire has no behaviour, and passes the signal on all the same. The ground is fixed, and does not.
    world.add(block("wire", 1.0)).await?;
    world.add(block("near lamp", 2.0)).await?.attach("lamp", Lamp).await?;
    let far = world.add(block("far lamp", 3.2)).await?;
    far.attach("lamp", Lamp).await?;
    world.run_for(Duration::from_secs(1)).await?;

    println!("the far lamp is pushed against the near one");
    far.apply(Action::force([-7.0, 0.0, 0.0])).await?;
    world.run_for(Duration::from_secs(1)).await?;
    Ok(())
}
