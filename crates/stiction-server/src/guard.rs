//! The checks that come before any route: host, origin and token.

use std::net::IpAddr;

use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, StatusCode, Version, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use subtle::ConstantTimeEq;

use crate::{Error, Server};

pub(crate) struct Guard {
    token: Option<String>,
    origins: Vec<String>,
    hosts: Vec<String>,
    /// Whether a token or a hook checks who calls.
    pub checks_callers: bool,
}

#[derive(Deserialize)]
struct Token {
    token: String,
}

fn authority(text: &str) -> Option<Authority> {
    text.parse().ok().filter(|_| !text.contains(['@', '*']))
}

/// An origin as a browser writes it.
fn plain_origin(given: &str) -> Option<String> {
    let origin = given.trim_end_matches('/').to_ascii_lowercase();
    let (scheme, rest) = origin.split_once("://")?;
    let authority = authority(rest)?;
    let is_usual = matches!((scheme, authority.port_u16()), ("http", Some(80)) | ("https", Some(443)));
    Some(format!("{scheme}://{}", if is_usual { authority.host() } else { rest }))
}

/// A value that is not text is taken as empty, which matches nothing.
fn text<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Guard {
    pub fn new(token: Option<String>, origins: &[String], hosts: &[String], has_hook: bool) -> Result<Self, Error> {
        if token.as_ref().is_some_and(|token| token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::invalid("a token must be visible ASCII characters, and at least one"));
        }
        let origin = |given: &String| {
            plain_origin(given)
                .ok_or_else(|| Error::invalid(format!("{given:?} is not an origin, such as https://example.com:8443")))
        };
        let host = |given: &String| {
            let host = authority(given).map(|authority| authority.host().to_ascii_lowercase());
            host.ok_or_else(|| Error::invalid(format!("{given:?} is not a host name, such as example.com")))
        };
        Ok(Self {
            checks_callers: token.is_some() || has_hook,
            token,
            origins: origins.iter().map(origin).collect::<Result<_, _>>()?,
            hosts: hosts.iter().map(host).collect::<Result<_, _>>()?,
        })
    }

    /// Another site can point its own name at this machine, but cannot make a browser send an address in its place.
    fn answers_to(&self, host: &str) -> bool {
        let Some(name) = authority(host).map(|authority| authority.host().to_ascii_lowercase()) else { return false };
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        name == "localhost"
            || self.hosts.contains(&name)
            || address.is_ok_and(|address| address.is_loopback() || self.checks_callers)
    }

    /// Gives the origin that may read the answer, if the request names one.
    fn check_site(&self, request: &Request) -> Result<Option<HeaderValue>, Error> {
        // RFC 9112, section 3.2.
        match request.headers().get_all(header::HOST).iter().count() {
            0 if request.version() == Version::HTTP_11 => {
                return Err(Error::invalid("an HTTP/1.1 request needs a Host header"));
            }
            2.. => return Err(Error::invalid("a request may have only one Host header")),
            _ => {}
        }
        let host = text(request, "host").or(request.uri().authority().map(Authority::as_str));
        if let Some(host) = host.filter(|host| authority(host).is_none()) {
            return Err(Error::invalid(format!("{host:?} is not a host name")));
        }
        if let Some(host) = host.filter(|host| !self.answers_to(host)) {
            return Err(Error::forbidden(format!("the host {host:?} is not on the server's allow-list")));
        }
        let Some(origin) = text(request, "origin") else {
            // A page sends no origin for an image or a script, but the browser still says where it is from.
            let is_foreign = matches!(text(request, "sec-fetch-site"), Some("cross-site" | "same-site"));
            if is_foreign && text(request, "sec-fetch-dest") != Some("document") {
                return Err(Error::forbidden("another site's page must name its origin"));
            }
            return Ok(None);
        };
        let is_own =
            origin.split_once("://").zip(host).is_some_and(|((_, site), host)| site.eq_ignore_ascii_case(host));
        if !is_own && !self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin)) {
            return Err(Error::forbidden(format!("the origin {origin:?} is not on the server's allow-list")));
        }
        Ok(request.headers().get(header::ORIGIN).cloned())
    }

    fn check_token(&self, request: &Request) -> Result<(), Error> {
        let Some(token) = &self.token else { return Ok(()) };
        let in_header = text(request, "authorization").and_then(|value| value.split_once(' '));
        let in_header = in_header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        // A browser can set no header on a WebSocket.
        let is_socket = text(request, "upgrade").is_some_and(|to| to.eq_ignore_ascii_case("websocket"));
        let in_query = is_socket.then(|| Query::<Token>::try_from_uri(request.uri()).ok()).flatten();
        match in_query.as_ref().map(|query| query.token.as_str()).or(in_header.map(|(_, given)| given.trim())) {
            Some(given) if given.as_bytes().ct_eq(token.as_bytes()).into() => Ok(()),
            Some(_) => Err(Error::unauthorised("the token is wrong")),
            None => Err(Error::unauthorised("this server needs its token, as `Authorization: Bearer TOKEN`")),
        }
    }
}

/// A browser asks this before it sends another site's request, and shows no token yet.
fn preflight(request: &Request) -> Option<Response> {
    if request.method() != Method::OPTIONS || !request.headers().contains_key(header::ACCESS_CONTROL_REQUEST_METHOD) {
        return None;
    }
    let wanted = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let fixed =
        [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, DELETE"), (header::ACCESS_CONTROL_MAX_AGE, "600")];
    let wanted = wanted.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names)]);
    Some((StatusCode::NO_CONTENT, fixed, wanted, ()).into_response())
}

pub(crate) async fn check(
    State(Server { shared: server, .. }): State<Server>,
    request: Request,
    next: Next,
) -> Response {
    let origin = match server.guard.check_site(&request) {
        Ok(origin) => origin,
        Err(error) => return error.into_response(),
    };
    let mut response = match (preflight(&request), server.guard.check_token(&request)) {
        (Some(response), _) => response,
        (None, Err(error)) => error.into_response(),
        (None, Ok(())) => server.worlds.while_open(async { Ok(next.run(request).await) }).await.into_response(),
    };
    let is_passing = response.status() == StatusCode::SERVICE_UNAVAILABLE;
    let headers = response.headers_mut();
    if is_passing {
        headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    if origin.is_some() {
        headers.insert(
            header::ACCESS_CONTROL_EXPOSE_HEADERS,
            HeaderValue::from_static("retry-after, idempotent-replayed"),
        );
    }
    headers.extend(origin.map(|origin| (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin)));
    headers.append(header::VARY, HeaderValue::from_static("origin"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// The viewer's files hold nothing of any world, and a browser cannot show a token when it opens a page.
pub(crate) async fn check_page(
    State(Server { shared: server, .. }): State<Server>,
    request: Request,
    next: Next,
) -> Response {
    match server.guard.check_site(&request) {
        Ok(_) => next.run(request).await,
        Err(error) => error.into_response(),
    }
}
