//! The table of routes.

mod actions;
mod bodies;
mod history;
mod queries;
mod scenes;
mod statistics;
mod time;
mod worlds;

use axum::extract::Request;
use axum::http::{Method, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any, delete, get, post, put};
use axum::{Extension, Router};

use crate::caller::Caller;
use crate::{Access, Error, Server, guard, socket, viewer};

#[cfg(feature = "nats")]
pub(crate) use statistics::Figure;

type Answer = Result<Response, Error>;

const OPENAPI: &str = include_str!("../../openapi.json");

const SOCKET: &str = "/worlds/{world}/socket";

fn table() -> Vec<(&'static str, Access, MethodRouter<Server>)> {
    use Access::*;
    vec![
        ("/health", Inspect, get(statistics::health)),
        ("/statistics", Inspect, get(statistics::of_server)),
        ("/metrics", Inspect, get(statistics::metrics)),
        ("/nodes", Inspect, get(statistics::nodes)),
        ("/openapi.json", Inspect, get(description)),
        ("/scenes", Inspect, get(scenes::list)),
        ("/scenes/{scene}/worlds", Create, post(scenes::create)),
        ("/crowds/{crowd}/worlds", Create, post(scenes::create_crowd)),
        ("/worlds", List, get(worlds::list)),
        ("/worlds", Create, post(worlds::create)),
        ("/worlds/{world}", Read, get(worlds::frame)),
        ("/worlds/{world}", Delete, delete(worlds::remove)),
        ("/worlds/{world}/snapshot", Read, get(worlds::snapshot)),
        ("/worlds/{world}/rules", Read, get(worlds::rules)),
        ("/worlds/{world}/looks", Read, get(worlds::looks)),
        ("/worlds/{world}/status", Read, get(time::status)),
        ("/worlds/{world}/step", Control, post(time::step)),
        ("/worlds/{world}/play", Control, post(time::play)),
        ("/worlds/{world}/pause", Control, post(time::pause)),
        ("/worlds/{world}/reset", Reset, post(time::reset)),
        ("/worlds/{world}/keep", Rewind, post(time::keep)),
        ("/worlds/{world}/rewind", Rewind, post(time::rewind)),
        ("/worlds/{world}/actions", Read, get(actions::waiting)),
        ("/worlds/{world}/actions", Act, post(actions::send)),
        ("/worlds/{world}/actions/{number}", Act, delete(actions::cancel)),
        ("/worlds/{world}/hands", Read, get(actions::hands)),
        ("/worlds/{world}/bodies", Read, get(bodies::list)),
        ("/worlds/{world}/bodies", Act, post(bodies::add)),
        ("/worlds/{world}/bodies/{body}", Read, get(bodies::one)),
        ("/worlds/{world}/bodies/{body}", Act, delete(bodies::remove)),
        ("/worlds/{world}/links", Read, get(bodies::links)),
        ("/worlds/{world}/materials", Read, get(bodies::materials)),
        ("/worlds/{world}/queries/ray", Read, post(queries::ray)),
        ("/worlds/{world}/queries/shape", Read, post(queries::shape)),
        ("/worlds/{world}/queries/overlap", Read, post(queries::overlap)),
        ("/worlds/{world}/history", Trace, put(history::turn_on)),
        ("/worlds/{world}/history", Trace, delete(history::turn_off)),
        ("/worlds/{world}/bodies/{body}/why", Trace, get(history::why)),
        ("/worlds/{world}/messages", Trace, get(history::messages)),
        ("/worlds/{world}/statistics", Read, get(statistics::of_world)),
    ]
}

/// The hook comes before all else, so that a stranger cannot learn which ids exist.
async fn admit(Extension(access): Extension<Access>, caller: Caller, request: Request, next: Next) -> Answer {
    caller.may(access).await?;
    if access == Access::Act && caller.query::<actions::Lateness>().is_ok_and(|lateness| lateness.as_of.is_some()) {
        caller.may(Access::Rewind).await?;
    }
    #[cfg(feature = "nats")]
    if let Some(node) = caller.node.as_ref().filter(|_| access != Access::Inspect) {
        return node.answer(access, &caller, request).await;
    }
    Ok(next.run(request).await)
}

/// The routes as a world's owner runs them, for requests that another node may have let in.
#[cfg(feature = "nats")]
pub(crate) fn unguarded(server: std::sync::Arc<crate::server::Shared>) -> Router {
    let router = table().into_iter().fold(Router::new(), |router, (path, _, method)| router.route(path, method));
    router.with_state(Server::alone(server))
}

/// It is not generic, or each crate that uses it would compile every handler again.
pub(crate) fn router(server: &Server) -> Router<Server> {
    let admitted = |access: Access, method: MethodRouter<Server>| {
        method.route_layer(from_fn_with_state(server.clone(), admit)).route_layer(Extension(access))
    };
    table()
        .into_iter()
        .fold(Router::new(), |router, (path, access, method)| router.route(path, admitted(access, method)))
        .route(SOCKET, any(socket::open))
        // axum cannot nest a fallback under a path that has a parameter.
        .route("/{*rest}", any(unknown_route))
        .method_not_allowed_fallback(wrong_method)
        .layer(from_fn_with_state(server.clone(), guard::check))
        .merge(
            viewer::routes()
                .method_not_allowed_fallback(wrong_method)
                .route_layer(from_fn_with_state(server.clone(), guard::check_page)),
        )
}

async fn description() -> Answer {
    reply_verbatim(OPENAPI.to_owned())
}

async fn wrong_method(method: Method, uri: Uri) -> Error {
    Error::new(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", format!("{} does not take {method}", uri.path()))
}

pub(crate) async fn unknown_route(uri: Uri) -> Error {
    Error::not_found(format!("there is no route {}", uri.path()))
}

/// Answers with text that is JSON already.
fn reply_verbatim(json: String) -> Answer {
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    /// The tests of the running server hold it to the methods and the answers.
    #[test]
    fn the_description_has_every_path_and_no_other() {
        let description: serde_json::Value = serde_json::from_str(super::OPENAPI).unwrap();
        let described: BTreeSet<&str> = description["paths"].as_object().unwrap().keys().map(String::as_str).collect();
        assert_eq!(described, super::table().into_iter().map(|(path, ..)| path).chain([super::SOCKET]).collect());
        assert_eq!(description["info"]["version"], env!("CARGO_PKG_VERSION"));
    }
}
