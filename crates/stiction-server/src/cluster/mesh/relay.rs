//! The client's side of a WebSocket. It stays open while its world moves, and takes up the same view at the next owner.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::ws::{CloseFrame, Message, Utf8Bytes, close_code};
use axum::http::StatusCode;
use futures_util::SinkExt;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{interval, sleep, timeout};

use super::parcel::{Label, Parcel, Pipe};
use crate::Error;
use crate::caller::Caller;
use crate::cluster::lease::RENEWAL;
use crate::cluster::node::Node;
use crate::socket::{self, Envelope, Order, Service, Sink, View, ending};

pub(crate) struct Relay {
    node: Arc<Node>,
    caller: Caller,
    window: Option<u32>,
    /// The first view, and the pipe that was opened with it.
    first: Mutex<Option<(View, Pipe)>>,
    /// Those that the owner has yet to be told of.
    acknowledgements: Semaphore,
}

/// A command that the owner has yet to answer, with its id.
type Asked = (Option<Value>, Bytes);

impl Relay {
    pub async fn open(node: Arc<Node>, caller: Caller, view: View, window: Option<u32>) -> Result<Self, Error> {
        let relay = Self { node, caller, window, first: Mutex::default(), acknowledgements: Semaphore::new(0) };
        *relay.first.lock() = Some((view, relay.connect(view).await?));
        Ok(relay)
    }

    async fn connect(&self, view: View) -> Result<Pipe, Error> {
        let world = self.caller.part("world");
        let watch = Label::Watch { world: world.into(), view, window: self.window };
        match self.node.reach(world, watch.into()).await? {
            (reply, pipe) if reply.is_success() => Ok(pipe),
            (reply, _) => Err(Error::from_answer(reply.status, &reply.body)),
        }
    }

    /// Passes messages both ways until the pipe ends. Gives the reason to close, if the owner gave one.
    async fn pass(&self, client: &mut Client, mut pipe: Pipe) -> Option<CloseFrame> {
        if let Some((_, text)) = &client.asked {
            pipe.send(Parcel { label: Label::Command, bytes: text.clone() }).await;
        }
        loop {
            tokio::select! {
                parcel = pipe.receiver.recv() => {
                    let Some(Parcel { label, bytes }) = parcel else {
                        client.refuse_asked(&Error::unavailable("the world's node did not answer").in_doubt()).await;
                        return None;
                    };
                    let text = || Utf8Bytes::try_from(bytes.clone()).unwrap_or_default();
                    match label {
                        Label::Binary => client.tell(Message::Binary(bytes)).await,
                        Label::Text => client.tell(Message::Text(text())).await,
                        Label::Done if client.asked.take().is_some() && !bytes.is_empty() => client.tell(Message::Text(text())).await,
                        Label::Close(code) => return Some(ending(code, &text())),
                        Label::Elsewhere => return None,
                        _ => {}
                    }
                }
                Ok(acknowledgement) = self.acknowledgements.acquire() => {
                    acknowledgement.forget();
                    pipe.send(Label::Ack).await;
                }
                envelope = client.queue.recv(), if client.asked.is_none() => {
                    let Some(Envelope { id, order, text }) = envelope else { return Some(ending(close_code::NORMAL, "")) };
                    match socket::authorise(&self.caller, order).await {
                        Ok(order) => {
                            if let Order::View(change) = order {
                                client.view = client.view.after(change).unwrap_or(client.view);
                            }
                            client.asked = Some((id, text.clone().into()));
                            pipe.send(Parcel { label: Label::Command, bytes: text.into() }).await;
                        }
                        Err(error) => client.tell(Message::text(socket::reply(id, Err(error)))).await,
                    }
                }
            }
        }
    }

    /// Waits for the world's next owner. Commands that have waited too long meanwhile are refused.
    async fn reconnect(&self, client: &mut Client) -> Result<Pipe, CloseFrame> {
        loop {
            match self.connect(client.view).await {
                Ok(pipe) => return Ok(pipe),
                Err(error) if error.is_passing() => {
                    client.refuse_asked(&error).await;
                    for _ in 0..client.queue.len() {
                        client.asked = client.queue.try_recv().ok().map(|envelope| (envelope.id, Bytes::new()));
                        client.refuse_asked(&error).await;
                    }
                    sleep(RENEWAL / 10).await;
                }
                Err(error) if error.status() == StatusCode::NOT_FOUND => {
                    let status = json!({ "type": "status", "id": self.caller.part("world"), "state": "deleted" });
                    client.tell(Message::text(status.to_string())).await;
                    return Err(ending(close_code::NORMAL, "the world was deleted"));
                }
                Err(error) => return Err(ending(close_code::ERROR, &error.to_string())),
            }
        }
    }
}

/// What lasts from one owner to the next.
struct Client {
    queue: mpsc::Receiver<Envelope>,
    outbox: mpsc::Sender<Message>,
    view: View,
    asked: Option<Asked>,
}

impl Client {
    /// The commands of a client that has left still count.
    async fn tell(&self, message: Message) {
        let _ = self.outbox.send(message).await;
    }

    async fn refuse_asked(&mut self, error: &Error) {
        if let Some((id, _)) = self.asked.take() {
            self.tell(Message::text(socket::reply(id, Err(error.clone())))).await;
        }
    }
}

impl Service for Relay {
    fn acknowledge(&self) {
        // No more can be of use than the window holds.
        if self.acknowledgements.available_permits() < self.window.unwrap_or(0) as usize {
            self.acknowledgements.add_permits(1);
        }
    }

    fn set_backed_up(&self, _: bool) {}

    async fn obey(&self, queue: mpsc::Receiver<Envelope>, outbox: mpsc::Sender<Message>) {
        let Some((view, mut pipe)) = self.first.lock().take() else { return };
        let mut client = Client { queue, outbox, view, asked: None };
        let close = loop {
            if let Some(close) = self.pass(&mut client, pipe).await {
                break close;
            }
            match self.reconnect(&mut client).await {
                Ok(next) => pipe = next,
                Err(close) => break close,
            }
        };
        client.tell(Message::Close(Some(close))).await;
        client.outbox.closed().await;
    }

    async fn write(&self, sink: &mut Sink<'_>, mut outbox: mpsc::Receiver<Message>) -> CloseFrame {
        let patience = self.caller.server.limits.patience;
        let mut pings = interval(patience / 4);
        pings.reset();
        loop {
            let message = tokio::select! {
                Some(message) = outbox.recv() => message,
                _ = pings.tick() => Message::Ping(Bytes::new()),
            };
            if let Message::Close(Some(close)) = message {
                return close;
            }
            if !matches!(timeout(patience, sink.send(message)).await, Ok(Ok(()))) {
                return ending(close_code::POLICY, "the client has stopped reading");
            }
        }
    }
}
