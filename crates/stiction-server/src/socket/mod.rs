//! The WebSocket. Reading, obeying and writing run side by side, so that a long step holds up no frame and no pong.

mod cache;
mod command;
mod difference;
mod encode;
mod follow;
mod obey;
mod view;
mod write;

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use axum::extract::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::http::StatusCode;
use axum::response::Response;
use futures_util::stream::SplitStream;
use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

pub(crate) use cache::Cache;

use crate::caller::Caller;
use crate::worlds::World;
use crate::{Access, Error};
use command::{Envelope, Order};
use view::{Opening, View};

/// Commands that wait their turn, and replies that wait to be written. A client that sends more is no longer read.
const QUEUE: usize = 16;

/// How long the last commands have to take effect, and the last message to be taken.
const PARTING: Duration = Duration::from_secs(1);

/// The default of 128 KiB for each client would be most of its memory, and commands are short.
const READ_BUFFER: usize = 4096;

/// The longest reason that a close frame holds.
const REASON_BYTES: usize = 123;

/// Counts of frames, over all WebSockets.
#[derive(Default)]
pub(crate) struct Traffic {
    pub encoded: AtomicU64,
    pub sent: AtomicU64,
    pub missed: AtomicU64,
}

struct Session {
    caller: Caller,
    world: Arc<World>,
    view: watch::Sender<View>,
    /// The most frames that may be unacknowledged, if the client acknowledges any.
    window: Option<u32>,
    unacknowledged: watch::Sender<u32>,
    /// Its queue is full and it is not being read, so only a write can find that it has hung up.
    is_backed_up: AtomicBool,
}

fn ending(code: u16, reason: &str) -> CloseFrame {
    let end = (0..=reason.len().min(REASON_BYTES)).rfind(|end| reason.is_char_boundary(*end)).unwrap_or(0);
    CloseFrame { code, reason: reason[..end].into() }
}

pub(crate) async fn open(
    caller: Caller,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Error> {
    let world = caller.world(Access::Read).await?;
    let upgrade = upgrade.map_err(|rejection| match rejection {
        // RFC 6455, section 4.4.
        WebSocketUpgradeRejection::InvalidWebSocketVersionHeader(_) => Error::new(
            StatusCode::UPGRADE_REQUIRED,
            "invalid",
            "this server speaks version 13 of WebSocket, and no other",
        ),
        _ => Error::new(rejection.status(), "invalid", rejection.body_text()).about("this route is a WebSocket"),
    })?;
    let ((view, window), limits) = (caller.query::<Opening>()?.settle()?, caller.server.limits);
    let full = |_| Error::unavailable(format!("the server has its limit of {} WebSockets", limits.sockets));
    let place = caller.server.sockets.clone().try_acquire_owned().map_err(full)?;
    let session = Session {
        caller,
        world,
        view: watch::Sender::new(view),
        window,
        unacknowledged: watch::Sender::new(0),
        is_backed_up: false.into(),
    };
    let upgrade = upgrade.max_message_size(limits.message_bytes).max_frame_size(limits.message_bytes);
    Ok(upgrade.read_buffer_size(READ_BUFFER).on_upgrade(move |socket| async move {
        session.run(socket).await;
        drop(place);
    }))
}

impl Session {
    async fn run(self, socket: WebSocket) {
        let (mut sink, mut stream) = socket.split();
        let ((orders, queue), (replies, outbox)) = (mpsc::channel(QUEUE), mpsc::channel(QUEUE));
        let mut obeying = pin!(obey::obey(&self, queue, replies).fuse());
        let ending = tokio::select! {
            biased;
            () = self.caller.server.worlds.closing.cancelled() => ending(close_code::AWAY, "the server is shutting down"),
            () = &mut obeying => ending(close_code::NORMAL, ""),
            ending = self.read(&mut stream, orders) => ending,
            ending = write::write(&self, &mut sink, outbox) => ending,
        };
        let is_unread = ending.code == close_code::SIZE;
        let close = async {
            // This fails if the client closed first, and closing then sends the answer to that.
            let _ = sink.send(Message::Close(Some(ending))).await;
            let _ = sink.close().await;
            // Hanging up with input unread resets the connection, and the client could lose the last messages.
            while let Some(Ok(_)) = stream.next().await {}
            if is_unread {
                std::future::pending::<()>().await;
            }
        };
        // A client may send a command and hang up at once.
        let _ = tokio::join!(timeout(PARTING, obeying), timeout(PARTING, close));
    }

    async fn read(&self, stream: &mut SplitStream<WebSocket>, orders: mpsc::Sender<Envelope>) -> CloseFrame {
        let server = &self.caller.server;
        loop {
            let envelope = match timeout(server.limits.patience, stream.next()).await {
                Ok(Some(Ok(Message::Text(text)))) => {
                    let (size, most) = (text.len(), server.limits.batch);
                    let read = server.worlds.loading.for_bytes(size, move || Ok(Envelope::read(&text, most)));
                    read.await.unwrap_or_else(Envelope::refused)
                }
                Ok(Some(Ok(Message::Binary(_)))) => Envelope::refused(Error::invalid("a command must be JSON text")),
                Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => continue,
                Ok(Some(Ok(Message::Close(_))) | None) => return ending(close_code::NORMAL, ""),
                Ok(Some(Err(error))) => return self.unreadable(error),
                Err(_) => return ending(close_code::POLICY, "the client has not answered a ping"),
            };
            if let Ok(Order::Ack {}) = envelope.order {
                self.unacknowledged.send_modify(|count| *count = count.saturating_sub(1));
                continue;
            }
            self.is_backed_up.store(orders.capacity() == 0, Relaxed);
            if orders.send(envelope).await.is_err() {
                return ending(close_code::NORMAL, "");
            }
            self.is_backed_up.store(false, Relaxed);
        }
    }

    fn unreadable(&self, error: axum::Error) -> CloseFrame {
        let most = self.caller.server.limits.message_bytes;
        match error.into_inner().downcast::<tungstenite::Error>().map(|error| *error) {
            Ok(tungstenite::Error::Capacity(_)) => {
                ending(close_code::SIZE, &format!("a message is over the limit of {most} bytes"))
            }
            Ok(tungstenite::Error::Utf8(_)) => ending(close_code::INVALID, "a text message is not UTF-8"),
            Ok(error) => ending(close_code::PROTOCOL, &error.to_string()),
            Err(error) => ending(close_code::PROTOCOL, &error.to_string()),
        }
    }
}
