//! Pipes over core NATS, which limits a message's size, may lose one, and cuts off a client that reads too slowly.
//!
//! So a parcel goes in pieces, packets are numbered, and a sender may be only a window ahead of what has been taken.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use async_nats::{StatusCode, Subscriber};
use axum::body::Bytes;
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::parcel::{Label, Parcel, Pipe};
use crate::Error;
use crate::cluster::broker::{Broker, check_connected, unreachable};
use crate::cluster::{behead, headed};

/// Bytes of one pipe that may be on their way, and what a packet counts for beside its own.
const WINDOW: usize = 256 << 10;
const PACKET: usize = 1024;

/// A pipe with nothing to say sends an empty packet this often, and ends after three times as much silence.
const BEAT: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Head {
    /// Its place among those that its end has sent.
    number: u64,
    /// The bytes that its end has taken in all.
    taken: usize,
    /// A parcel's last piece has its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<Label>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ends: bool,
}

type Packet = (Head, Bytes);

fn weight((head, bytes): &Packet) -> usize {
    if head.label.is_none() && bytes.is_empty() { 0 } else { PACKET + bytes.len() }
}

/// A node's one subscription, and its pipes by their ids.
pub(in crate::cluster) struct Post {
    broker: Arc<Broker>,
    pub address: String,
    /// The window bounds each queue.
    pipes: Mutex<HashMap<String, mpsc::UnboundedSender<Packet>>>,
}

fn random_name() -> String {
    format!("{:016x}", Uuid::new_v4().as_u64_pair().1)
}

impl Post {
    pub async fn open(broker: Arc<Broker>) -> Result<(Arc<Self>, Subscriber), Error> {
        let post = Self { broker, address: random_name(), pipes: Mutex::default() };
        let mail = post.broker.client.subscribe(post.subject(&post.address, "*")).await.map_err(unreachable)?;
        Ok((Arc::new(post), mail))
    }

    fn subject(&self, address: &str, pipe: &str) -> String {
        format!("{}.post.{address}.{pipe}", self.broker.prefix)
    }

    /// A pipe to the node at `address`, which ends if that is `gone`.
    pub fn call(self: &Arc<Self>, address: &str, gone: CancellationToken) -> Result<Pipe, Error> {
        check_connected(&self.broker.client)?;
        let id = random_name();
        Ok(self.begin(self.subject(address, &id), id, gone))
    }

    fn begin(self: &Arc<Self>, far: String, id: String, gone: CancellationToken) -> Pipe {
        let ((packets, arrivals), [own, carried]) = (mpsc::unbounded_channel(), Pipe::pair());
        self.pipes.lock().insert(id.clone(), packets);
        let carrier = Carrier { post: self.clone(), id, far, sent: 0, taken: 0, told: 0, last_sent: Instant::now() };
        tokio::spawn(carrier.carry(carried, arrivals, gone));
        own
    }

    /// Sorts the mail for ever, and gives each new pipe to `attend`. It waits for nothing else, so NATS never finds it slow.
    pub async fn deliver(self: &Arc<Self>, mut mail: Subscriber, attend: impl Fn(Pipe)) {
        while let Some(message) = mail.next().await {
            let id = message.subject.rsplit('.').next().unwrap_or_default();
            let packet = match message.status {
                Some(StatusCode::NO_RESPONDERS) => {
                    Some((Head { label: Some(Label::Elsewhere), ends: true, ..Head::default() }, Bytes::new()))
                }
                _ => behead(&message.payload),
            };
            // Only a caller's first packet says where to reply.
            if let Some(far) = message.reply.filter(|_| !self.pipes.lock().contains_key(id)) {
                attend(self.begin(far.to_string(), id.to_owned(), CancellationToken::new()));
            }
            if let Some(pipe) = self.pipes.lock().get(id) {
                let _ = pipe.send(packet.unwrap_or((Head { ends: true, ..Head::default() }, Bytes::new())));
            }
        }
    }
}

/// The task at one end of a pipe.
struct Carrier {
    post: Arc<Post>,
    id: String,
    /// The other end's subject.
    far: String,
    /// Packets.
    sent: u64,
    /// The bytes that it has taken, and how many of them the other end knows of.
    taken: usize,
    told: usize,
    last_sent: Instant,
}

impl Drop for Carrier {
    fn drop(&mut self) {
        self.post.pipes.lock().remove(&self.id);
    }
}

impl Carrier {
    async fn send(&mut self, (head, bytes): Packet, opens: bool) -> Option<()> {
        let (client, far) = (&self.post.broker.client, self.far.clone());
        let payload = headed(&Head { number: self.sent, taken: self.taken, ..head }, &bytes);
        let publish = async {
            match opens {
                true => client.publish_with_reply(far, self.post.subject(&self.post.address, &self.id), payload).await,
                false => client.publish(far, payload).await,
            }
        };
        check_connected(client).ok()?;
        timeout(BEAT, publish).await.ok()?.ok()?;
        (self.sent, self.told, self.last_sent) = (self.sent + 1, self.taken, Instant::now());
        Some(())
    }

    async fn carry(
        mut self,
        mut pipe: Pipe,
        mut arrivals: mpsc::UnboundedReceiver<Packet>,
        gone: CancellationToken,
    ) -> Option<()> {
        let (mut queue, mut pieces, mut outgoing) = (VecDeque::<Packet>::new(), Vec::new(), None::<Parcel>);
        let (mut received, mut heard, mut has_ended) = (0, Instant::now(), false);
        // The bytes that it has sent, and how many of them the other end has taken.
        let (mut offered, mut accepted) = (0, 0);
        while !has_ended || !queue.is_empty() {
            tokio::select! {
                biased;
                Some(packet) = arrivals.recv(), if !has_ended => {
                    if packet.0.number != received {
                        break;
                    }
                    (received, heard, accepted, has_ended) = (received + 1, Instant::now(), packet.0.taken, packet.0.ends);
                    queue.extend(Some(packet).filter(|packet| weight(packet) > 0));
                }
                room = pipe.sender.reserve(), if !queue.is_empty() => {
                    let packet = queue.pop_front()?;
                    self.taken += weight(&packet);
                    pieces.extend_from_slice(&packet.1);
                    if let Some(label) = packet.0.label {
                        let bytes = std::mem::take(&mut pieces).into();
                        room.into_iter().zip([Parcel { label, bytes }]).for_each(|(room, parcel)| room.send(parcel));
                    }
                    if self.taken - self.told > WINDOW / 4 && !has_ended {
                        self.send(Packet::default(), false).await?;
                    }
                }
                parcel = pipe.receiver.recv(), if outgoing.is_none() => match parcel {
                    Some(parcel) => outgoing = Some(parcel),
                    None => break,
                },
                () = std::future::ready(()), if outgoing.is_some() && offered < accepted + WINDOW => {
                    let bytes = &mut outgoing.as_mut()?.bytes;
                    let piece = bytes.split_to(bytes.len().min(self.post.broker.piece()));
                    let label = outgoing.take_if(|parcel| parcel.bytes.is_empty()).map(|parcel| parcel.label);
                    let ends = label.is_some() && pipe.receiver.is_closed() && pipe.receiver.is_empty();
                    let packet = (Head { label, ends, ..Head::default() }, piece);
                    offered += weight(&packet);
                    self.send(packet, self.sent + received == 0).await.filter(|()| !ends)?;
                }
                () = sleep_until(self.last_sent + BEAT), if !has_ended => self.send(Packet::default(), false).await?,
                () = sleep_until(heard + 3 * BEAT), if !has_ended => break,
                () = gone.cancelled(), if !has_ended => break,
            }
        }
        if has_ended { None } else { self.send((Head { ends: true, ..Head::default() }, Bytes::new()), false).await }
    }
}
