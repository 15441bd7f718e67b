//! The table of routes.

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
use axum::routing::{any, get, post, put};

use crate::{Error, Server, guard, socket, viewer};

type Answer = Result<Response, Error>;

/// It is not generic, or each crate that uses it would compile every handler again.
pub(crate) fn router(server: &Server) -> Router<Server> {
    Router::new()
        .route("/health", get(statistics::health))
        .route("/statistics", get(statistics::of_server))
        .route("/scenes", get(scenes::list))
        .route("/scenes/{scene}/worlds", post(scenes::create))
        .route("/crowds/{crowd}/worlds", post(scenes::create_crowd))
        .route("/worlds", get(worlds::list).post(worlds::create))
        .route("/worlds/{world}", get(worlds::frame).delete(worlds::remove))
        .route("/worlds/{world}/snapshot", get(worlds::snapshot))
        .route("/worlds/{world}/rules", get(worlds::rules))
        .route("/worlds/{world}/status", get(time::status))
        .route("/worlds/{world}/step", post(time::step))
        .route("/worlds/{world}/play", post(time::play))
        .route("/worlds/{world}/pause", post(time::pause))
        .route("/worlds/{world}/reset", post(time::reset))
        .route("/worlds/{world}/actions", post(bodies::act))
        .route("/worlds/{world}/bodies", get(bodies::list).post(bodies::add))
        .route("/worlds/{world}/bodies/{body}", get(bodies::one).delete(bodies::remove))
        .route("/worlds/{world}/links", get(bodies::links))
        .route("/worlds/{world}/materials", get(bodies::materials))
        .route("/worlds/{world}/queries/ray", post(queries::ray))
        .route("/worlds/{world}/queries/shape", post(queries::shape))
        .route("/worlds/{world}/queries/overlap", post(queries::overlap))
        .route("/worlds/{world}/history", put(history::turn_on).delete(history::turn_off))
        .route("/worlds/{world}/bodies/{body}/why", get(history::why))
        .route("/worlds/{world}/messages", get(history::messages))
        .route("/worlds/{world}/statistics", get(statistics::of_world))
        .route("/worlds/{world}/socket", any(socket::open))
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
