//! Real time, dropped calls, and the end of a world.

use std::time::Duration;

use stiction::{Coordinator, Crowd, CrowdKind, DVec3, Error, EventKind, Pace};
use tokio::runtime::{Builder, Handle};
use tokio::time::{advance, sleep};

use crate::fixture::*;

const A_LITTLE: Duration = Duration::from_millis(5);

#[tokio::test(start_paused = true)]
async fn a_world_plays_at_its_pace_and_does_not_make_up_for_a_pause() -> Result<(), Error> {
    let scene = ground().with(block().velocity([9.0, 0.0, 0.0]));
    let world = Coordinator::start(scene.clone())?;
    world.play().await?;
    sleep(Duration::from_secs(1) + A_LITTLE).await;
    assert_eq!(world.pause().await?, 60);
    sleep(Duration::from_secs(5)).await;
    world.set_pace(Pace::times(0.5)).await?;
    assert_eq!(world.play().await?, 60);
    sleep(Duration::from_secs(1) + A_LITTLE).await;
    assert_eq!(world.frame().await?.state_hash(), Coordinator::start(scene)?.step(90).await?.state_hash());
    assert!(world.set_pace(Pace::times(0.0)).await.is_err() && world.set_pace(Pace::times(f64::NAN)).await.is_err());
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn lag_is_made_up_to_a_limit_and_the_rest_is_written_off() -> Result<(), Error> {
    let world = Coordinator::start(ground())?;
    world.set_pace(Pace::default().catch_up(10)).await?;
    world.play().await?;
    advance(Duration::from_secs(1) + A_LITTLE).await;
    sleep(A_LITTLE).await;
    let status = world.status();
    assert_eq!(status.frame + status.frames_behind, 60);
    assert!((10..=12).contains(&status.frame), "{status:?}");
    Ok(())
}

#[tokio::test]
async fn a_long_step_lets_other_calls_through_and_loses_no_event_when_dropped() -> Result<(), Error> {
    let world = Coordinator::start(ground().with(block()))?;
    let body = world.body("block").await?;
    tokio::select! {
        biased;
        _ = world.step(1_000_000_000) => panic!("it should still be running"),
        receipt = body.impulse(DVec3::X) => assert!(receipt?.frame() > 1),
    }
    let frame = world.step(60).await?;
    assert_eq!(frame.times(EventKind::Rested, "block").len(), 2);
    assert_eq!(world.frame().await?.number(), frame.number());
    Ok(())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn shutdown_ends_every_task_even_in_the_middle_of_a_frame() -> Result<(), Error> {
    for frames in 0..8 {
        let world = Coordinator::start(Crowd::new(CrowdKind::Rain, 100).scene()?)?;
        world.set_pace(Pace::flat_out()).await?;
        world.play().await?;
        world.step(frames * 10).await?;
        world.clone().shutdown().await;
        assert!(matches!(world.step(1).await, Err(Error::Stopped)));
    }
    // The runtime counts a task until just after its future is dropped.
    let ended = async {
        while Handle::current().metrics().num_alive_tasks() > 0 {
            tokio::task::yield_now().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), ended).await.unwrap();
    Ok(())
}

#[tokio::test]
async fn a_world_on_its_own_threads_puts_no_task_on_the_hosts() -> Result<(), Error> {
    fn is_a_handle(_: impl Clone + Send + Sync + 'static) {}
    let world = Coordinator::builder().threads(2).start(ground().with(block()))?;
    assert_near!(world.step(5).await?.load("block", "ground"), WEIGHT, 1e-6);
    assert_eq!(Handle::current().metrics().num_alive_tasks(), 0);
    is_a_handle(world);
    assert!(Coordinator::builder().threads(0).start(ground()).is_err());
    Ok(())
}

#[test]
fn playing_with_no_timers_is_an_error_and_the_world_goes_on() {
    Builder::new_current_thread().build().unwrap().block_on(async {
        let world = Coordinator::start(ground()).unwrap();
        assert!(world.play().await.unwrap_err().to_string().contains("timers"));
        assert_eq!(world.step(1).await.unwrap().number(), 1);
    });
}
