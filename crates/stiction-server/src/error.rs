//! A refusal or a failure, and its HTTP form.

use std::borrow::Cow;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

/// Why a request or a call failed. As a response it is `{"error": message, "code": code}`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    status: StatusCode,
    code: Cow<'static, str>,
    message: String,
}

impl Error {
    /// Status 401: the caller has not shown who it is.
    pub fn unauthorised(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorised", message)
    }

    /// Status 403: the caller may not do this.
    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", message)
    }

    /// Its HTTP status.
    pub fn status(&self) -> StatusCode {
        self.status
    }

    /// A word for its kind, such as `not_found`.
    pub fn code(&self) -> &str {
        &self.code
    }

    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid", message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, "conflict", message)
    }

    /// There is no room until something else is let go.
    pub(crate) fn full(message: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "full", message)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
    }

    /// The store could not take something, as when its disk is full.
    pub(crate) fn unstored(message: impl Into<String>) -> Self {
        Self::new(StatusCode::INSUFFICIENT_STORAGE, "unstored", message)
    }

    pub(crate) fn closing() -> Self {
        Self::unavailable("the server is shutting down")
    }

    pub(crate) fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", cause.to_string())
    }

    /// Whether the same may succeed a little later.
    pub(crate) fn is_passing(&self) -> bool {
        self.status == StatusCode::SERVICE_UNAVAILABLE
    }

    /// Puts what it is about before its message.
    pub(crate) fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({ "error": self.message, "code": self.code })
    }
}

#[cfg(feature = "nats")]
impl Error {
    /// What another node has answered.
    pub(crate) fn from_answer(status: u16, body: &[u8]) -> Self {
        let answer: Value = serde_json::from_slice(body).unwrap_or_default();
        let [code, message] = ["code", "error"].map(|key| answer[key].as_str().unwrap_or_default().to_owned());
        Self { status: StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY), code: code.into(), message }
    }

    /// For a request that was begun, and may or may not last.
    pub(crate) fn in_doubt(self) -> Self {
        let message = format!("{}; the request may or may not have had its effect", self.message);
        if self.is_passing() { Self { message, ..self } } else { self }
    }
}

impl From<stiction::Error> for Error {
    fn from(error: stiction::Error) -> Self {
        use stiction::Error::*;
        let message = error.to_string();
        match error {
            Input(_) | Unreadable(_) | TooCrowded { .. } => Self::invalid(message),
            UnknownBody { .. } | NotWaiting { .. } => Self::not_found(message),
            StaleHandle { .. } | Stopped => Self::conflict(message),
            Unstored(_) => Self::unstored(message),
            Stuck { .. } => Self::new(StatusCode::CONFLICT, "failed", message),
            QueueFull { .. } => Self::full(message),
            _ => Self::internal(message),
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(self.to_json())).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if self.status == StatusCode::UPGRADE_REQUIRED {
            response.headers_mut().insert(header::UPGRADE, HeaderValue::from_static("websocket"));
            response.headers_mut().insert(header::SEC_WEBSOCKET_VERSION, HeaderValue::from_static("13"));
        }
        response
    }
}
