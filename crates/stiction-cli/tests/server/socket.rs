//! One WebSocket, and a reader of binary frames that is written from the manual's table.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Bytes, Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async};

pub struct Socket {
    pub stream: WebSocketStream<TcpStream>,
    /// Text that came while another type was awaited.
    waiting: VecDeque<Value>,
}

impl Socket {
    pub async fn open(address: SocketAddr, world: &str, query: &str) -> Self {
        Self::try_open(address, world, query, &[]).await.unwrap()
    }

    /// The error is the status of the refusal.
    pub async fn try_open(
        address: SocketAddr,
        world: &str,
        query: &str,
        headers: &[(&'static str, &str)],
    ) -> Result<Self, u16> {
        let mut request = format!("ws://{address}{world}/socket?{query}").into_client_request().unwrap();
        headers.iter().for_each(|(name, value)| drop(request.headers_mut().insert(*name, value.parse().unwrap())));
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        match client_async(request, stream).await {
            Ok((stream, _)) => Ok(Self { stream, waiting: VecDeque::new() }),
            Err(Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub async fn send(&mut self, command: Value) {
        self.stream.send(Message::text(command.to_string())).await.unwrap();
    }

    /// The next message of one of these types.
    pub async fn next(&mut self, types: &[&str]) -> Value {
        loop {
            if let Some(place) = self.waiting.iter().position(|text| types.iter().any(|kind| text["type"] == *kind)) {
                return self.waiting.remove(place).unwrap();
            }
            if let Message::Text(text) = self.stream.next().await.unwrap().unwrap() {
                self.waiting.push_back(serde_json::from_str(&text).unwrap());
            }
        }
    }

    pub async fn frame(&mut self) -> Value {
        self.next(&["frame"]).await
    }

    pub async fn state(&mut self) -> Value {
        self.next(&["status"]).await["state"].take()
    }

    pub async fn ask(&mut self, command: Value) -> Value {
        self.send(command).await;
        self.next(&["done", "error"]).await
    }

    pub async fn order(&mut self, command: Value) -> Value {
        let reply = self.ask(command).await;
        assert_eq!(reply["type"], "done", "{reply}");
        reply
    }

    /// Throws away the text before it.
    pub async fn binary(&mut self) -> Binary {
        loop {
            if let Message::Binary(bytes) = self.stream.next().await.unwrap().unwrap() {
                return Binary(bytes);
            }
        }
    }

    pub async fn close_code(&mut self) -> u16 {
        loop {
            if let Message::Close(frame) = self.stream.next().await.unwrap().unwrap() {
                return frame.unwrap().code.into();
            }
        }
    }
}

pub struct Binary(pub Bytes);

impl Binary {
    fn word(&self, place: usize) -> u32 {
        u32::from_le_bytes(self.0[4 * place..][..4].try_into().unwrap())
    }

    pub fn is_full(&self) -> bool {
        assert_eq!(self.word(0) & 0xffff, 1);
        self.word(0) >> 16 == 1
    }

    pub fn missed(&self) -> u64 {
        self.word(1).into()
    }

    pub fn frame(&self) -> u64 {
        u64::from(self.word(2)) | u64::from(self.word(3)) << 32
    }

    pub fn time(&self) -> f64 {
        f64::from_le_bytes(self.0[16..24].try_into().unwrap())
    }

    /// Bodies, gone, contacts and parted.
    pub fn counts(&self) -> [u32; 4] {
        [6, 7, 8, 9].map(|place| self.word(place))
    }
}

/// What a client knows from its binary frames.
#[derive(Debug, Default, PartialEq)]
pub struct Mirror {
    /// Flags, and then position, rotation and heat.
    pub bodies: BTreeMap<u32, (u32, [f32; 8])>,
    /// State, and then normal load and friction.
    pub contacts: BTreeMap<[u32; 2], (u32, [f32; 2])>,
}

impl Mirror {
    pub fn apply(&mut self, frame: &Binary) {
        let [bodies, gone, contacts, parted] = frame.counts();
        let mut words = (10..frame.0.len() / 4).map(|place| frame.word(place));
        let mut next = || words.next().unwrap();
        for _ in 0..bodies {
            self.bodies.insert(next(), (next(), std::array::from_fn(|_| f32::from_bits(next()))));
        }
        for _ in 0..gone {
            self.bodies.remove(&next()).unwrap();
        }
        for _ in 0..contacts {
            self.contacts.insert([next(), next()], (next(), std::array::from_fn(|_| f32::from_bits(next()))));
        }
        for _ in 0..parted {
            self.contacts.remove(&[next(), next()]).unwrap();
        }
        assert_eq!(words.next(), None);
    }

    /// What a client that joins now is shown.
    pub async fn afresh(address: SocketAddr, world: &str, query: &str) -> Self {
        let mut mirror = Self::default();
        mirror.apply(&Socket::open(address, world, query).await.binary().await);
        mirror
    }
}
