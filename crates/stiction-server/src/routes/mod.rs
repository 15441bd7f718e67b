//! The table of routes.

mod actions;
mod bodies;
mod history;
mod queries;
mod scenes;
mod statistics;
mod time;
mod worlds;

use axum::Router;
use axum::http::{Method, StatusCode, Uri, header};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any, delete, get, post, put};

use crate::caller::Caller;
use crate::{Access, Error, Server, guard, socket, viewer};

type Answer = Result<Response, Error>;

const OPENAPI: &str = include_str!("../../openapi.json");

fn table() -> Vec<(&'static str, MethodRouter<Server>)> {
    vec![
        ("/health", get(statistics::health)),
        ("/statistics", get(statistics::of_server)),
        ("/metrics", get(statistics::metrics)),
        ("/openapi.json", get(description)),
        ("/scenes", get(scenes::list)),
        ("/scenes/{scene}/worlds", post(scenes::create)),
        ("/crowds/{crowd}/worlds", post(scenes::create_crowd)),
        ("/worlds", get(worlds::list).post(worlds::create)),
        ("/worlds/{world}", get(worlds::frame).delete(worlds::remove)),
        ("/worlds/{world}/snapshot", get(worlds::snapshot)),
        ("/worlds/{world}/rules", get(worlds::rules)),
        ("/worlds/{world}/looks", get(worlds::looks)),
        ("/worlds/{world}/status", get(time::status)),
        ("/worlds/{world}/step", post(time::step)),
        ("/worlds/{world}/play", post(time::play)),
        ("/worlds/{world}/pause", post(time::pause)),
        ("/worlds/{world}/reset", post(time::reset)),
        ("/worlds/{world}/keep", post(time::keep)),
        ("/worlds/{world}/rewind", post(time::rewind)),
        ("/worlds/{world}/actions", get(actions::waiting).post(actions::send)),
        ("/worlds/{world}/actions/{number}", delete(actions::cancel)),
        ("/worlds/{world}/hands", get(actions::hands)),
        ("/worlds/{world}/bodies", get(bodies::list).post(bodies::add)),
        ("/worlds/{world}/bodies/{body}", get(bodies::one).delete(bodies::remove)),
        ("/worlds/{world}/links", get(bodies::links)),
        ("/worlds/{world}/materials", get(bodies::materials)),
        ("/worlds/{world}/queries/ray", post(queries::ray)),
        ("/worlds/{world}/queries/shape", post(queries::shape)),
        ("/worlds/{world}/queries/overlap", post(queries::overlap)),
        ("/worlds/{world}/history", put(history::turn_on).delete(history::turn_off)),
        ("/worlds/{world}/bodies/{body}/why", get(history::why)),
        ("/worlds/{world}/messages", get(history::messages)),
        ("/worlds/{world}/statistics", get(statistics::of_world)),
        ("/worlds/{world}/socket", any(socket::open)),
    ]
}

/// It is not generic, or each crate that uses it would compile every handler again.
pub(crate) fn router(server: &Server) -> Router<Server> {
    table()
        .into_iter()
        .fold(Router::new(), |router, (path, methods)| router.route(path, methods))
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

async fn description(caller: Caller) -> Answer {
    caller.may(Access::Inspect).await?;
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
        assert_eq!(described, super::table().into_iter().map(|(path, _)| path).collect());
        assert_eq!(description["info"]["version"], env!("CARGO_PKG_VERSION"));
    }
}
