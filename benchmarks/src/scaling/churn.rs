//! That a world in which bodies keep coming and going does not grow.

use std::collections::VecDeque;
use std::time::Duration;

use stiction::{Body, BodyHandle, Coordinator, DVec3, Scene};
use stiction_benchmarks::{Result, runtime};
use tokio::runtime::Handle;

use super::memory::resident_bytes;
use super::row::{Row, Target};
use crate::markdown::{count, number};
use crate::options::Options;
use crate::samples::median;

const SECONDS: f64 = 3600.0;
const POPULATION: usize = 40;

/// From one new body to the next.
const INTERVAL: Duration = Duration::from_millis(100);

/// The run is told in this many parts. The first lets the allocator and the queues reach their working size.
const PARTS: usize = 6;

/// Resident memory moves by whole pages, at the allocator's choice. Over the hour, this is some 20 bytes a body.
const FLAT_PERCENT: f64 = 5.0;

/// Bodies fall on one heap, and the oldest is taken from under it.
struct Heap {
    world: Coordinator,
    bodies: VecDeque<BodyHandle>,
    added: usize,
}

impl Heap {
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
        self.world.run_for(INTERVAL).await?;
        Ok(())
    }

    /// The median megabytes and tasks over some turns. A body's task may outlive it by a moment.
    async fn sample(&mut self, turns: usize) -> Result<[f64; 2]> {
        let (mut megabytes, mut tasks) = (Vec::with_capacity(turns), Vec::with_capacity(turns));
        for _ in 0..turns {
            self.turn_over().await?;
            megabytes.push(resident_bytes()? / 1e6);
            tasks.push(Handle::current().metrics().num_alive_tasks() as f64);
        }
        Ok([median(megabytes), median(tasks)])
    }
}

pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let seconds = options.seconds.unwrap_or(SECONDS);
    let turns = (seconds / INTERVAL.as_secs_f64() / PARTS as f64).ceil() as usize;
    let parts = runtime(options.threads)?.block_on(async {
        let world = Coordinator::start(Scene::new().with(Body::ground()))?;
        let (mut heap, mut parts) = (Heap { world, bodies: VecDeque::new(), added: 0 }, Vec::new());
        heap.sample(POPULATION).await?;
        for _ in 0..PARTS {
            parts.push(heap.sample(turns).await?);
        }
        Result::Ok(parts)
    })?;
    let ([early_memory, early_tasks], [late_memory, late_tasks]) = (parts[1], parts[PARTS - 1]);
    let list = |show: fn(&[f64; 2]) -> String| parts.iter().map(show).collect::<Vec<_>>().join(", ");
    let what = format!(
        "Growth of resident memory from the second sixth of {seconds} s to the last, as {} bodies pass through a heap \
         of {POPULATION}",
        count(PARTS * turns),
    );
    Ok(vec![
        Row::new(what, 100.0 * (late_memory / early_memory - 1.0), "%", Target::AtMost(FLAT_PERCENT))
            .with(format!("{} MB", list(|[megabytes, _]| number(*megabytes)))),
        Row::new("Growth of tokio's count of live tasks in that time", late_tasks - early_tasks, "", Target::Zero)
            .with(list(|[_, tasks]| tasks.to_string())),
    ])
}
