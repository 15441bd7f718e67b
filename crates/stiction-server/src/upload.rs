//! Reading a request's body, within limits on its size, its time, and the bytes of all bodies at once.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, HttpBody};
use axum::http::{HeaderMap, StatusCode, header};
use futures_util::StreamExt;
use stiction::Snapshot;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::{Error, Limits};

/// The bodies being read or parsed may hold this many times the largest that is allowed.
const LARGEST_AT_ONCE: usize = 4;

/// The rest of a refused body is thrown away for this long, since many clients read no answer until they have sent all.
const LINGER: Duration = Duration::from_secs(2);

pub(crate) struct Uploads {
    limits: Limits,
    room: Arc<Semaphore>,
}

pub(crate) struct Upload {
    pub bytes: Vec<u8>,
    room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Upload {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Upload {
    pub fn text(&self) -> Result<Cow<'_, str>, Error> {
        stiction::decode_text("the request's body", &self.bytes).map_err(|error| Error::invalid(error.to_string()))
    }
}

impl Uploads {
    pub fn new(limits: Limits) -> Self {
        let room = LARGEST_AT_ONCE * limits.request_bytes.max(limits.snapshot_bytes);
        Self { limits, room: Arc::new(Semaphore::new(room)) }
    }

    pub async fn read(&self, headers: &HeaderMap, body: Body, takes_snapshot: bool) -> Result<Upload, Error> {
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let mut stream = body.into_data_stream();
        let outcome = timeout(self.limits.patience, self.gather(&mut stream, declared, takes_snapshot)).await;
        let outcome = outcome.map_err(|_| {
            let message = format!("the request's body did not arrive in {:?}", self.limits.patience);
            Error::new(StatusCode::REQUEST_TIMEOUT, "timeout", message)
        })?;
        // One that waits to be told to go on must not be told so.
        if outcome.is_err() && !headers.contains_key(header::EXPECT) {
            tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = stream.next().await {} }));
        }
        outcome
    }

    async fn gather(
        &self,
        stream: &mut BodyDataStream,
        declared: usize,
        takes_snapshot: bool,
    ) -> Result<Upload, Error> {
        let mut upload = Upload { bytes: Vec::new(), room: self.reserve(0)? };
        loop {
            self.check_size(&upload.bytes, declared.max(upload.bytes.len()), takes_snapshot)?;
            let Some(chunk) = stream.next().await else { return Ok(upload) };
            let chunk = chunk.map_err(|error| Error::invalid(format!("the request's body broke off: {error}")))?;
            let start = if upload.bytes.is_empty() { &chunk[..] } else { &upload.bytes };
            self.check_size(start, upload.bytes.len() + chunk.len(), takes_snapshot)?;
            upload.room.merge(self.reserve(chunk.len())?);
            upload.bytes.extend_from_slice(&chunk);
        }
    }

    fn check_size(&self, start: &[u8], size: usize, takes_snapshot: bool) -> Result<(), Error> {
        let Limits { request_bytes, snapshot_bytes, .. } = self.limits;
        let limit = match start {
            [] if takes_snapshot => request_bytes.max(snapshot_bytes),
            _ if takes_snapshot && Snapshot::is_start_of_one(start) => snapshot_bytes,
            _ => request_bytes,
        };
        if size <= limit {
            return Ok(());
        }
        let other = if takes_snapshot { format!(", or {snapshot_bytes} for a snapshot") } else { String::new() };
        let message = format!("the request's body is over the limit of {request_bytes} bytes{other}");
        Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message))
    }

    fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Error> {
        let room = u32::try_from(bytes).ok().and_then(|bytes| self.room.clone().try_acquire_many_owned(bytes).ok());
        room.ok_or_else(|| Error::unavailable("too many large requests are being read at once"))
    }
}
