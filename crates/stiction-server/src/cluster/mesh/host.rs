//! The owner's side of a WebSocket: the same session as on a single node, with a pipe in place of the client.

use std::pin::pin;

use axum::body::Bytes;
use axum::extract::ws::Message;
use futures_util::sink;
use tokio::sync::mpsc;

use super::parcel::{Label, Parcel, Pipe};
use crate::Error;
use crate::cluster::node::Node;
use crate::cluster::tenancy::{Reply, Tenancy};
use crate::socket::{self, Envelope, Hands, Session, View};

impl Node {
    pub(super) async fn host(&self, id: &str, view: View, window: Option<u32>, pipe: Pipe) {
        let Some(tenancy) = self.tenancy(id).await.filter(|tenancy| tenancy.visit().is_some()) else {
            return pipe.send(Label::Elsewhere).await;
        };
        let session = match tenancy.world() {
            Ok(world) => Session::new(self.server.clone(), world, view, window),
            Err(error) => return pipe.send(Reply::from(error)).await,
        };
        pipe.send(Reply::json(204, Bytes::new())).await;
        let (Pipe { sender, mut receiver }, (commands, queue)) = (pipe, mpsc::channel(1));
        let read = async {
            while let Some(Parcel { label, bytes }) = receiver.recv().await {
                match label {
                    Label::Ack => session.acknowledge(),
                    _ => drop(commands.send(bytes).await),
                }
            }
        };
        let last = tokio::select! {
            () = read => return,
            close = show(&session, &tenancy, &sender) => close,
            () = self.obey(&session, &tenancy, queue, &sender) => Label::Elsewhere.into(),
        };
        let _ = sender.send(last).await;
    }

    /// Ends when the world leaves this node, once any command that it has begun has had its reply.
    async fn obey(
        &self,
        session: &Session,
        tenancy: &Tenancy,
        mut queue: mpsc::Receiver<Bytes>,
        sender: &mpsc::Sender<Parcel>,
    ) {
        let (mut hands, server) = (Hands::default(), &self.server);
        while let Some(Some(text)) = tenancy.until_closed(queue.recv()).await {
            let Some(_visit) = tenancy.visit().filter(|_| self.serves(tenancy)) else { break };
            let Envelope { id, order, .. } = Envelope::read(server, text.try_into().unwrap_or_default()).await;
            let is_quiet = socket::is_quiet(&id, &order);
            let outcome = tenancy
                .ledger
                .ended
                .run_until_cancelled(async { session.carry_out(&mut hands, order?, is_quiet).await });
            let outcome = match outcome.await.unwrap_or_else(|| Err(Error::closing())) {
                Ok(_) if is_quiet => None,
                outcome => Some(tenancy.settle().await.and(outcome)),
            };
            let bytes = outcome.map_or_else(Bytes::new, |outcome| socket::reply(id, outcome).into());
            let _ = sender.send(Parcel { label: Label::Done, bytes }).await;
        }
    }
}

/// Gives the reason to close. It falls silent when the world leaves, so that the client does not see it pause.
async fn show(session: &Session, tenancy: &Tenancy, sender: &mpsc::Sender<Parcel>) -> Parcel {
    let sink = sink::unfold(sender, async |sender, message: Message| {
        let label = match message {
            Message::Text(_) => Label::Text,
            Message::Binary(_) => Label::Binary,
            // The client's own node pings it.
            _ => return Ok(sender),
        };
        if tenancy.closed.is_cancelled() || tenancy.ledger.ended.is_cancelled() {
            return Ok(sender);
        }
        sender
            .send(Parcel { label, bytes: message.into_data() })
            .await
            .map(|()| sender)
            .map_err(|_| axum::Error::new("the pipe has ended"))
    });
    let close = session.write(&mut pin!(sink), mpsc::channel(1).1).await;
    Parcel { label: Label::Close(close.code), bytes: close.reason.into() }
}
