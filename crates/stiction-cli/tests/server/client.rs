//! One HTTP connection.

use std::net::SocketAddr;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{HeaderMap, Request};
use hyper::client::conn::http1::{SendRequest, handshake};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpStream;

type Outcome<Value> = Result<Value, Box<dyn std::error::Error + Send + Sync>>;

pub struct Client {
    address: SocketAddr,
    sender: SendRequest<Body>,
    /// Sent with every request.
    pub headers: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Bytes,
}

impl Answer {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        assert_eq!(self.headers["content-type"], "application/json");
        serde_json::from_slice(&self.bytes).unwrap()
    }

    #[track_caller]
    pub fn is_error(&self, status: u16, words: &str) {
        let error = self.json(status);
        assert!(error["code"].is_string() && error["error"].as_str().unwrap().contains(words), "{error}");
    }
}

impl Client {
    pub async fn new(address: SocketAddr) -> Outcome<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Self { address, sender, headers: Vec::new() })
    }

    pub async fn try_send(&mut self, method: &str, path: &str, body: impl Into<Body>) -> Outcome<Answer> {
        let mut request = Request::builder().method(method).uri(path).header("host", self.address.to_string());
        for (name, value) in &self.headers {
            request.headers_mut().unwrap().insert(*name, value.parse()?);
        }
        self.sender.ready().await?;
        let (head, body) = self.sender.send_request(request.body(body.into())?).await?.into_parts();
        let bytes = to_bytes(Body::new(body), usize::MAX).await?;
        // The server hangs up after refusing a request whose body it has not read.
        if !head.status.is_success() {
            self.sender = Self::new(self.address).await?.sender;
        }
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, bytes })
    }

    pub async fn send(&mut self, method: &str, path: &str, body: impl Into<Body>) -> Answer {
        self.try_send(method, path, body).await.unwrap()
    }

    pub async fn get(&mut self, path: &str) -> Value {
        self.send("GET", path, ()).await.json(200)
    }

    pub async fn post(&mut self, path: &str, body: Value) -> Value {
        self.send("POST", path, body.to_string()).await.json(200)
    }

    /// Gives the new world's path.
    pub async fn create(&mut self, body: impl Into<Body>) -> String {
        self.create_at("/worlds", body).await
    }

    pub async fn create_at(&mut self, path: &str, body: impl Into<Body>) -> String {
        format!("/worlds/{}", self.send("POST", path, body).await.json(201)["id"].as_str().unwrap())
    }

    pub async fn step(&mut self, world: &str, frames: u64) -> Value {
        self.post(&format!("{world}/step"), json!({ "frames": frames })).await
    }

    pub async fn delete(&mut self, path: &str) {
        assert_eq!(self.send("DELETE", path, ()).await.status, 204);
    }
}

pub fn id_of(world: &str) -> &str {
    world.rsplit('/').next().unwrap()
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} is not {expected}");
}
