//! Carrying out one client's commands, in order. Its hands live here, and so end with the connection.

use std::collections::HashMap;

use serde_json::{Value, json};
use stiction::{Action, DQuat, DVec3, Grab, Hand, Target};

use super::{Order, Session};
use crate::caller::Caller;
use crate::json::{self, RotationForm};
use crate::worlds::World;
use crate::{Access, Error};

#[derive(Default)]
pub(crate) struct Hands {
    held: HashMap<String, Hand>,
    /// The world's, when they were last used. A reset ends them.
    resets: u64,
}

pub(crate) async fn authorise(caller: &Caller, order: Result<Order, Error>) -> Result<Order, Error> {
    let order = order?;
    caller.may(order.access()).await?;
    if let Order::Act { as_of: Some(_), .. } = order {
        caller.may(Access::Rewind).await?;
    }
    Ok(order)
}

/// A hand may move many times in a frame, and seldom wants to hear of each.
pub(crate) fn is_quiet(id: &Option<Value>, order: &Result<Order, Error>) -> bool {
    id.is_none() && matches!(order, Ok(Order::Move { .. }))
}

pub(crate) fn reply(id: Option<Value>, outcome: Result<Value, Error>) -> String {
    let (kind, mut reply) = match outcome {
        Ok(reply) => ("done", reply),
        Err(error) => {
            let mut reply = error.to_json();
            reply["status"] = error.status().as_u16().into();
            ("error", reply)
        }
    };
    (reply["type"], reply["id"]) = (kind.into(), id.into());
    reply.to_string()
}

impl Session {
    pub async fn carry_out(&self, hands: &mut Hands, order: Order, is_quiet: bool) -> Result<Value, Error> {
        let (Self { server, world, .. }, resets) = (self, self.world.present.borrow().resets);
        if std::mem::replace(&mut hands.resets, resets) != resets {
            hands.held.clear();
        }
        let (hands, limits) = (&mut hands.held, &server.limits);
        let unknown = |hand: &str| Error::not_found(format!("this connection has no hand named {hand:?}"));
        let frame = match order {
            Order::Act { action, as_of } => return Ok(json::receipt(&world.send_as_of(as_of, action).await?)),
            Order::Rewind { frame } => return json::rewound(frame, &world.rewind(frame).await?),
            Order::Step { frames } => world.step(frames, limits).await?.number(),
            Order::Play { speed } => world.play(speed).await?.frame,
            Order::Pause {} => world.pause().await?.frame,
            Order::Reset {} => {
                server.worlds.reset(world.clone()).await?;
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
                let moved =
                    if is_quiet { Ok(0) } else { store(world, held, Action::move_hand(held.name(), target)).await };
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
                let view = self.view.borrow().after(change)?;
                self.view.send_replace(view);
                world.stored_standing().await.frame
            }
            Order::Ack {} => world.standing().frame,
        };
        Ok(json!({ "frame": frame }))
    }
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
