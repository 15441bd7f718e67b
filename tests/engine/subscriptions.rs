//! Streams of what changes.

use stiction::{BodyState, Coordinator, DVec3, Error, EventKind, Interest, Region};

use crate::fixture::*;

fn names<'a>(bodies: impl Iterator<Item = &'a BodyState>) -> Vec<&'a str> {
    bodies.map(BodyState::name).collect()
}

#[tokio::test]
async fn an_update_has_only_what_changed_at_the_rate_asked_for() -> Result<(), Error> {
    let world = Coordinator::start(ground().with(block()).with(ball().at([5.0, 100.0, 0.0])))?;
    world.step(5).await?;
    let mut updates = world.subscribe(Interest::every(10)).await?;
    assert_eq!(names(updates.next().await?.appeared()), ["ground", "block", "ball"]);
    world.step(25).await?;
    for (since, number) in [(5, 10), (10, 20), (20, 30)] {
        let update = updates.next().await?;
        assert_eq!((update.since(), update.frame().number(), update.missed_frames()), (Some(since), number, 0));
        assert_eq!((names(update.changed()), update.appeared().count()), (vec!["ball"], 0));
    }
    world.body("ball").await?.remove().await?;
    world.step(10).await?;
    assert_eq!(names(updates.next().await?.gone()), ["ball"]);
    drop(world);
    assert!(matches!(updates.next().await, Err(Error::Stopped)));
    Ok(())
}

#[tokio::test]
async fn a_region_gets_the_events_of_a_body_that_passes_through_between_updates() -> Result<(), Error> {
    let gate = block().name("gate").at(DVec3::ZERO).sensor();
    let world = Coordinator::start(space().with(gate).with(ball().at([-3.0, 0.0, 0.0]).velocity([9.0, 0.0, 0.0])))?;
    let mut updates = world.subscribe(Interest::every(60).within(Region::between([-0.1; 3], [0.1; 3]))).await?;
    updates.next().await?;
    world.step(60).await?;
    let kinds: Vec<_> = updates.next().await?.frame().events().iter().map(|event| event.kind()).collect();
    assert_eq!(kinds, [EventKind::Entered, EventKind::Exited]);
    Ok(())
}

#[tokio::test]
async fn bodies_appear_in_a_region_and_go_from_it() -> Result<(), Error> {
    let world = Coordinator::start(space().with(ball().velocity(DVec3::X)).with(block().at([0.0, 50.0, 0.0])))?;
    let mut updates =
        world.subscribe(Interest::every(60).within(Region::between([2.0, -1.0, -1.0], [3.0, 1.0, 1.0]))).await?;
    world.step(240).await?;
    let mut seen = Vec::new();
    for _ in 0..5 {
        let update = updates.next().await?;
        seen.push((
            update.appeared().count(),
            update.changed().count(),
            update.gone().count(),
            update.frame().events().len(),
        ));
    }
    assert_eq!(seen, [(0, 0, 0, 0), (0, 0, 0, 0), (1, 1, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)]);
    updates.set_region(Region::around([0.0, 50.0, 0.0], 1.0))?;
    world.step(60).await?;
    assert_eq!(names(updates.next().await?.appeared()), ["block"]);
    Ok(())
}

#[tokio::test]
async fn a_stalled_subscriber_holds_up_no_one_is_told_what_it_missed_and_catches_up() -> Result<(), Error> {
    let world = Coordinator::builder().backlog(8).start(ground().with(block().velocity([2.0, 0.0, 0.0])))?;
    let (mut stalled, mut keen) =
        (world.subscribe(Interest::default()).await?, world.subscribe(Interest::default()).await?);
    stalled.next().await?;
    let reader = tokio::spawn(async move {
        for number in 0..=100 {
            assert_eq!(keen.next().await.unwrap().frame().number(), number);
        }
    });
    let last = world.step(100).await?;
    reader.await.unwrap();
    let update = stalled.next().await?;
    assert_eq!((update.frame().number(), update.missed_frames()), (100, 99));
    assert_eq!(update.frame().events_missed(), last.events().len() as u64);
    let block = update.changed().find(|body| body.name() == "block").unwrap();
    assert_near!(block.position().x, stopping_distance(2.0, KINETIC), 1e-3);
    Ok(())
}

#[tokio::test]
async fn a_subscriber_to_events_gets_each_once_and_takes_none_from_others() -> Result<(), Error> {
    let world = Coordinator::start(ground().with(block().velocity([2.0, 0.0, 0.0])))?;
    let mut updates = world.subscribe(Interest::events()).await?;
    let last = world.step(1000).await?;
    world.shutdown().await;
    let mut events = Vec::new();
    while let Ok(update) = updates.next().await {
        assert!(update.since().is_none() || !update.frame().events().is_empty());
        events.extend_from_slice(update.frame().events());
    }
    assert_eq!(events, last.events());
    assert_eq!(events.last().map(|event| event.kind()), Some(EventKind::Rested));
    Ok(())
}
