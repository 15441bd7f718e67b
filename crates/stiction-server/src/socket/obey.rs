//! Carrying out one client's commands, in order. Its hands live here, and so end with the connection.

use std::collections::HashMap;

use serde_json::{Value, json};
use stiction::{Action, DQuat, DVec3, Grab, Hand, Target};
use tokio::sync::mpsc;

use super::Session;
use super::command::{Envelope, Order};
use crate::json::{self, RotationForm};
use crate::worlds::World;
use crate::{Access, Error};

type Hands = HashMap<String, Hand>;

pub(super) async fn obey(session: &Session, mut queue: mpsc::Receiver<Envelope>, replies: mpsc::Sender<String>) {
    let (mut hands, mut resets) = (Hands::new(), 0);
    while let Some(Envelope { id, order }) = queue.recv().await {
        let now = session.world.present.borrow().resets;
        if std::mem::replace(&mut resets, now) != now {
            hands.clear();
        }
        // A hand may move many times in a frame, and seldom wants to hear of each.
        let is_quiet = id.is_none() && matches!(order, Ok(Order::Move { .. }));
        let outcome =
            session.caller.server.worlds.while_open(async { carry_out(session, &mut hands, order?, is_quiet).await });
        let (kind, mut reply) = match outcome.await {
            Ok(_) if is_quiet => continue,
            Ok(reply) => ("done", reply),
            Err(error) => {
                let mut reply = error.to_json();
                reply["status"] = error.status().as_u16().into();
                ("error", reply)
            }
        };
        (reply["type"], reply["id"]) = (kind.into(), id.into());
        // The commands of a client that has left still count.
        let _ = replies.send(reply.to_string()).await;
    }
}

async fn carry_out(session: &Session, hands: &mut Hands, order: Order, is_quiet: bool) -> Result<Value, Error> {
    let Session { caller, world, .. } = session;
    caller.may(order.access()).await?;
    let limits = &caller.server.limits;
    let unknown = |hand: &str| Error::not_found(format!("this connection has no hand named {hand:?}"));
    let frame = match order {
        Order::Act { action, as_of } => {
            if as_of.is_some() {
                caller.may(Access::Rewind).await?;
            }
            return Ok(json::receipt(&world.send_as_of(as_of, action).await?));
        }
        Order::Rewind { frame } => return json::rewound(frame, &world.rewind(frame).await?),
        Order::Step { frames } => world.step(frames, limits).await?.number(),
        Order::Play { speed } => world.play(speed).await?.frame,
        Order::Pause {} => world.pause().await?.frame,
        Order::Reset {} => {
            caller.server.worlds.reset(world.clone()).await?;
            world.stored_standing().await.frame
        }
        Order::Grab { hand, body, force, torque, point } => {
            if hands.len() >= limits.hands && !hands.contains_key(&hand) {
                return Err(Error::full(format!("a connection has at most {} hands; release one", limits.hands)));
            }
            let grab =
                torque.into_iter().fold(Grab::with_force(force).at_point(point.unwrap_or_default()), Grab::torque);
            let held = world.coordinator().body(&body).await?.grab(grab).await?;
            let frame = held.first_frame();
            world.sync().await?;
            hands.insert(hand, held);
            frame
        }
        Order::Move { hand, position, rotation } => {
            let target = target(position, rotation.map(RotationForm::rotation).transpose()?)?;
            let held = hands.get(&hand).ok_or_else(|| unknown(&hand))?;
            // One that is answered must be in the journal. The target is set as well, to replace any that waits.
            let moved = if is_quiet { Ok(0) } else { store(world, held, Action::move_hand(held.name(), target)).await };
            let moved = moved.and_then(|frame| Ok(held.move_to(target).map(|()| frame)?));
            if !held.is_held() {
                hands.remove(&hand);
            }
            moved?
        }
        Order::Release { hand } => {
            let held = hands.get(&hand).ok_or_else(|| unknown(&hand))?;
            let released = store(world, held, Action::release(held.name())).await;
            if !held.is_held() {
                hands.remove(&hand);
            }
            released?
        }
        Order::View(change) => {
            let view = session.view.borrow().after(change)?;
            session.view.send_replace(view);
            world.stored_standing().await.frame
        }
        Order::Ack {} => world.standing().frame,
    };
    Ok(json!({ "frame": frame }))
}

/// Gives the action's frame.
async fn store(world: &World, hand: &Hand, action: Action) -> Result<u64, Error> {
    let receipt = hand.apply(action).await?;
    world.sync().await.map(|()| receipt.frame())
}

fn target(position: Option<DVec3>, rotation: Option<DQuat>) -> Result<Target, Error> {
    match (position, rotation) {
        (Some(position), Some(rotation)) => Ok(Target::pose(position, rotation)),
        (Some(position), None) => Ok(Target::position(position)),
        (None, Some(rotation)) => Ok(Target::rotation(rotation)),
        (None, None) => Err(Error::invalid("a move needs a position or a rotation")),
    }
}
