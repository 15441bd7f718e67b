//! The WebSocket.

mod cache;
mod command;
mod connection;
mod difference;
mod encode;
mod follow;
mod obey;
mod view;
mod write;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use axum::extract::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message};
use axum::http::StatusCode;
use axum::response::Response;
use tokio::sync::{mpsc, watch};

pub(crate) use cache::Cache;
pub(crate) use command::{Envelope, Order};
pub(crate) use connection::{Service, Sink, ending};
pub(crate) use obey::{Hands, authorise, is_quiet, reply};
pub(crate) use view::View;

use crate::caller::Caller;
use crate::server::Shared;
use crate::worlds::World;
use crate::{Access, Error};
use view::Opening;

/// The default of 128 KiB for each client would be most of its memory, and commands are short.
const READ_BUFFER: usize = 4096;

/// Counts of frames, over all WebSockets.
#[derive(Default)]
pub(crate) struct Traffic {
    pub encoded: AtomicU64,
    pub sent: AtomicU64,
    pub missed: AtomicU64,
}

/// One client's dealings with a world of this server's.
pub(crate) struct Session {
    server: Arc<Shared>,
    world: Arc<World>,
    view: watch::Sender<View>,
    /// The most frames that may be unacknowledged, if the client acknowledges any.
    window: Option<u32>,
    unacknowledged: watch::Sender<u32>,
    is_backed_up: AtomicBool,
}

impl Session {
    pub fn new(server: Arc<Shared>, world: Arc<World>, view: View, window: Option<u32>) -> Self {
        let (view, unacknowledged) = (watch::Sender::new(view), watch::Sender::new(0));
        Self { server, world, view, window, unacknowledged, is_backed_up: false.into() }
    }

    pub fn acknowledge(&self) {
        self.unacknowledged.send_modify(|count| *count = count.saturating_sub(1));
    }
}

/// A session whose client has called this server.
struct Direct(Caller, Session);

impl Service for Direct {
    fn acknowledge(&self) {
        self.1.acknowledge();
    }

    fn set_backed_up(&self, is_backed_up: bool) {
        self.1.is_backed_up.store(is_backed_up, Relaxed);
    }

    async fn obey(&self, mut queue: mpsc::Receiver<Envelope>, outbox: mpsc::Sender<Message>) {
        let (Self(caller, session), mut hands) = (self, Hands::default());
        while let Some(Envelope { id, order, .. }) = queue.recv().await {
            let is_quiet = is_quiet(&id, &order);
            let carry_out = async { session.carry_out(&mut hands, authorise(caller, order).await?, is_quiet).await };
            let outcome = caller.server.worlds.while_open(carry_out).await;
            if !is_quiet || outcome.is_err() {
                // The commands of a client that has left still count.
                let _ = outbox.send(Message::text(reply(id, outcome))).await;
            }
        }
    }

    async fn write(&self, sink: &mut Sink<'_>, outbox: mpsc::Receiver<Message>) -> CloseFrame {
        self.1.write(sink, outbox).await
    }
}

type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;

pub(crate) async fn open(caller: Caller, upgrade: Upgrade) -> Result<Response, Error> {
    caller.may(Access::Read).await?;
    let server = caller.server.clone();
    #[cfg(feature = "nats")]
    if let Some(node) = caller.node.clone() {
        let (upgrade, (view, window)) = (checked(upgrade)?, caller.query::<Opening>()?.settle()?);
        return accept(server, upgrade, crate::cluster::Relay::open(node, caller, view, window).await?);
    }
    let (world, upgrade, (view, window)) =
        (caller.world().await?, checked(upgrade)?, caller.query::<Opening>()?.settle()?);
    accept(server.clone(), upgrade, Direct(caller, Session::new(server, world, view, window)))
}

fn checked(upgrade: Upgrade) -> Result<WebSocketUpgrade, Error> {
    upgrade.map_err(|rejection| match rejection {
        // RFC 6455, section 4.4.
        WebSocketUpgradeRejection::InvalidWebSocketVersionHeader(_) => Error::new(
            StatusCode::UPGRADE_REQUIRED,
            "invalid",
            "this server speaks version 13 of WebSocket, and no other",
        ),
        _ => Error::new(rejection.status(), "invalid", rejection.body_text()).about("this route is a WebSocket"),
    })
}

fn accept(
    server: Arc<Shared>,
    upgrade: WebSocketUpgrade,
    service: impl Service + Send + 'static,
) -> Result<Response, Error> {
    let limits = server.limits;
    let full = |_| Error::unavailable(format!("the server has its limit of {} WebSockets", limits.sockets));
    let place = server.sockets.clone().try_acquire_owned().map_err(full)?;
    let upgrade = upgrade.max_message_size(limits.message_bytes).max_frame_size(limits.message_bytes);
    Ok(upgrade.read_buffer_size(READ_BUFFER).on_upgrade(move |socket| async move {
        connection::converse(&server, &service, socket).await;
        drop(place);
    }))
}
