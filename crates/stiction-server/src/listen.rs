//! Serving the routes alone, with limits on connections that `axum::serve` does not have.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use futures_util::future::BoxFuture;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;

use crate::routes::unknown_route;
use crate::{Error, Server};

/// Bytes in a request's line and headers.
const HEAD_BYTES: usize = 64 << 10;

/// Connections that are being told that there is no room. Any more are closed without a word.
const REFUSALS: usize = 64;

/// How long a refusal, or a last answer at shutdown, has to be taken.
const PARTING: Duration = Duration::from_secs(1);

impl Server {
    /// Answers on `listener` until `stop` completes, and then [shuts down](Self::shutdown).
    ///
    /// Any address but loopback needs a token or an authorisation hook, which sees the peer as axum's `ConnectInfo`.
    pub async fn serve(&self, listener: TcpListener, stop: impl Future<Output = ()> + Send) -> Result<(), Error> {
        self.serve_boxed(listener, Box::pin(stop)).await
    }

    /// Boxed, so that the HTTP server is compiled here and not in each crate that calls it.
    #[inline(never)]
    fn serve_boxed<'a>(&'a self, listener: TcpListener, stop: BoxFuture<'a, ()>) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(self.accept(listener, stop))
    }

    async fn accept(&self, listener: TcpListener, mut stop: BoxFuture<'_, ()>) -> Result<(), Error> {
        let address = listener.local_addr().map_err(Error::internal)?.ip();
        if !address.to_canonical().is_loopback() && !self.shared.guard.checks_callers {
            return Err(Error::invalid(format!("{address} is not a loopback address, so the server needs a token")));
        }
        let most = self.shared.limits.connections.min(u32::MAX as usize);
        let (places, refusals) = (Arc::new(Semaphore::new(most)), Arc::new(Semaphore::new(REFUSALS)));
        let router = self.router().fallback(unknown_route).with_state(());
        loop {
            let accepted = tokio::select! {
                () = &mut stop => break,
                () = self.shared.worlds.closing.cancelled() => break,
                accepted = listener.accept() => accepted,
            };
            let Ok((stream, _)) = accepted.inspect_err(|error| tracing::warn!("cannot accept a connection: {error}"))
            else {
                // Most likely it is out of file descriptors, and trying again at once would spin.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            if let Ok(place) = places.clone().try_acquire_owned() {
                tokio::spawn(self.clone().converse(stream, router.clone(), place));
            } else if let Ok(place) = refusals.clone().try_acquire_owned() {
                tokio::spawn(timeout(PARTING, refuse(stream, most, place)));
            }
        }
        drop(listener);
        let outcome = self.shutdown().await;
        let _ = timeout(PARTING, places.acquire_many(most as u32)).await;
        outcome
    }

    async fn converse(self, stream: TcpStream, router: Router, place: OwnedSemaphorePermit) {
        let (Ok(peer), Ok(())) = (stream.peer_addr(), stream.set_nodelay(true)) else { return };
        let mut stream = TimeoutStream::new(stream);
        stream.set_write_timeout(Some(self.shared.limits.patience));
        let (place, router) = (Arc::new(place), TowerToHyperService::new(router));
        let service = service_fn(move |mut request: Request<_>| {
            // A WebSocket outlives this task and keeps its request's head, and so its place.
            request.extensions_mut().insert(place.clone());
            request.extensions_mut().insert(ConnectInfo(peer));
            router.call(request)
        });
        let mut settings = http1::Builder::new();
        settings.timer(TokioTimer::new()).header_read_timeout(self.shared.limits.patience).max_buf_size(HEAD_BYTES);
        let mut connection = pin!(settings.serve_connection(TokioIo::new(Box::pin(stream)), service).with_upgrades());
        if self.shared.worlds.closing.run_until_cancelled(&mut connection).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = timeout(PARTING, connection).await;
        }
    }
}

async fn refuse(mut stream: TcpStream, most: usize, _place: OwnedSemaphorePermit) -> std::io::Result<u64> {
    let body = Error::unavailable(format!("the server has its limit of {most} connections")).to_json().to_string();
    let head = "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nconnection: close";
    stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and lose the answer.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
