//! Keeps adding and removing bodies. Each simulated second it prints a line of JSON: the bodies that have left, the
//! bytes in use, the resident bytes and the live tasks.
//!
//! It is a program of its own because counting bytes would slow every other figure.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::time::Duration;

use cap::Cap;
use clap::Parser;
use mimalloc::MiMalloc;
use stiction::{Body, BodyHandle, Coordinator, DVec3, Scene};
use stiction_benchmarks::memory::resident_bytes;
use stiction_benchmarks::{Result, runtime};
use tokio::runtime::Handle;

#[global_allocator]
static ALLOCATOR: Cap<MiMalloc> = Cap::new(MiMalloc, usize::MAX);

const POPULATION: usize = 40;
const BODIES_A_SECOND: u32 = 10;

#[derive(Parser)]
struct Arguments {
    seconds: usize,
    threads: usize,
}

/// Bodies fall on one pile, and the oldest is taken from under it.
struct Pile {
    world: Coordinator,
    bodies: VecDeque<BodyHandle>,
    added: usize,
}

impl Pile {
    async fn turn_over(&mut self) -> Result<()> {
        // A place is used again only when the last body dropped there has fallen clear.
        let place = DVec3::new((self.added % 3) as f64, 0.0, (self.added / 3 % 3) as f64);
        let body = if self.added.is_multiple_of(4) { Body::sphere(0.25) } else { Body::cuboid([0.5; 3]) };
        let body = body.at(0.9 * place + 4.0 * DVec3::Y).turned([1.0, 0.0, 1.0], (self.added % 90) as f64);
        self.bodies.push_back(self.world.add(body).await?);
        self.added += 1;
        if self.bodies.len() > POPULATION
            && let Some(oldest) = self.bodies.pop_front()
        {
            oldest.remove().await?;
        }
        self.world.run_for(Duration::from_secs(1) / BODIES_A_SECOND).await?;
        Ok(())
    }
}

fn main() -> Result<()> {
    let Arguments { seconds, threads } = Arguments::parse();
    runtime(threads)?.block_on(async {
        let world = Coordinator::start(Scene::new().with(Body::ground()))?;
        let mut pile = Pile { world, bodies: VecDeque::new(), added: 0 };
        while pile.added < POPULATION {
            pile.turn_over().await?;
        }
        for _ in 0..seconds {
            for _ in 0..BODIES_A_SECOND {
                pile.turn_over().await?;
            }
            let (in_use, tasks) = (ALLOCATOR.allocated(), Handle::current().metrics().num_alive_tasks());
            writeln!(io::stdout(), "[{}, {in_use}, {}, {tasks}]", pile.added - POPULATION, resident_bytes()?)?;
        }
        Ok(())
    })
}
