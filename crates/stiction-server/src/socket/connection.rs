//! A client's connection. Reading, obeying and writing run side by side, so that a long step holds up no frame and no pong.

use std::pin::pin;
use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures_util::stream::SplitStream;
use futures_util::{FutureExt, SinkExt, StreamExt};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::command::{Envelope, Order};
use crate::Error;
use crate::server::Shared;

/// Commands that wait their turn, and replies that wait to be written. A client that sends more is no longer read.
const QUEUE: usize = 16;

/// How long the last commands have to take effect, and the last message to be taken.
const PARTING: Duration = Duration::from_secs(1);

/// The longest reason that a close frame holds.
const REASON_BYTES: usize = 123;

pub(crate) type Sink<'a> = dyn futures_util::Sink<Message, Error = axum::Error> + Send + Unpin + 'a;

/// What stands behind a connection: a world of this server's, or one that may be on another node.
pub(crate) trait Service: Sync {
    /// The client has drawn a frame.
    fn acknowledge(&self);

    /// While its queue is full it is not being read, so only a write can find that it has hung up.
    fn set_backed_up(&self, is_backed_up: bool);

    /// It goes on for a moment after the client has left.
    fn obey(&self, queue: mpsc::Receiver<Envelope>, outbox: mpsc::Sender<Message>) -> impl Future<Output = ()> + Send;

    /// Gives the reason to close.
    fn write(&self, sink: &mut Sink<'_>, outbox: mpsc::Receiver<Message>) -> impl Future<Output = CloseFrame> + Send;
}

pub(crate) fn ending(code: u16, reason: &str) -> CloseFrame {
    let end = (0..=reason.len().min(REASON_BYTES)).rfind(|end| reason.is_char_boundary(*end)).unwrap_or(0);
    CloseFrame { code, reason: reason[..end].into() }
}

pub(super) async fn converse(server: &Shared, service: &impl Service, socket: WebSocket) {
    let (mut sink, mut stream) = socket.split();
    let ((orders, queue), (replies, outbox)) = (mpsc::channel(QUEUE), mpsc::channel(QUEUE));
    let mut obeying = pin!(service.obey(queue, replies).fuse());
    let ending = tokio::select! {
        biased;
        () = server.worlds.closing.cancelled() => ending(close_code::AWAY, "the server is shutting down"),
        () = &mut obeying => ending(close_code::NORMAL, ""),
        ending = read(server, service, &mut stream, orders) => ending,
        ending = service.write(&mut sink, outbox) => ending,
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

async fn read(
    server: &Shared,
    service: &impl Service,
    stream: &mut SplitStream<WebSocket>,
    orders: mpsc::Sender<Envelope>,
) -> CloseFrame {
    loop {
        let envelope = match timeout(server.limits.patience, stream.next()).await {
            Ok(Some(Ok(Message::Text(text)))) => Envelope::read(server, text).await,
            Ok(Some(Ok(Message::Binary(_)))) => Envelope::refused(Error::invalid("a command must be JSON text")),
            Ok(Some(Ok(Message::Ping(_) | Message::Pong(_)))) => continue,
            Ok(Some(Ok(Message::Close(_))) | None) => return ending(close_code::NORMAL, ""),
            Ok(Some(Err(error))) => return unreadable(error, server.limits.message_bytes),
            Err(_) => return ending(close_code::POLICY, "the client has not answered a ping"),
        };
        if let Ok(Order::Ack {}) = envelope.order {
            service.acknowledge();
            continue;
        }
        service.set_backed_up(orders.capacity() == 0);
        if orders.send(envelope).await.is_err() {
            return ending(close_code::NORMAL, "");
        }
        service.set_backed_up(false);
    }
}

fn unreadable(error: axum::Error, most: usize) -> CloseFrame {
    match error.into_inner().downcast::<tungstenite::Error>().map(|error| *error) {
        Ok(tungstenite::Error::Capacity(_)) => {
            ending(close_code::SIZE, &format!("a message is over the limit of {most} bytes"))
        }
        Ok(tungstenite::Error::Utf8(_)) => ending(close_code::INVALID, "a text message is not UTF-8"),
        Ok(error) => ending(close_code::PROTOCOL, &error.to_string()),
        Err(error) => ending(close_code::PROTOCOL, &error.to_string()),
    }
}
