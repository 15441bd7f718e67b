//! The page that shows a world. Its files are in the binary, and it uses only the public routes.

use axum::Router;
use axum::extract::OriginalUri;
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

use crate::Error;

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../viewer/", $name)))),*]
    };
}

/// Each one's name and text.
const FILES: &[(&str, &str)] = files![
    "batch.js",
    "camera.js",
    "chart.js",
    "colours.js",
    "connection.js",
    "counts.js",
    "departures.js",
    "dropping.js",
    "edges.js",
    "framing.js",
    "geometry.js",
    "history.js",
    "icon.svg",
    "index.html",
    "inspector.js",
    "keys.js",
    "links.js",
    "looks.js",
    "magnets.js",
    "mail.js",
    "main.js",
    "materials.js",
    "math.js",
    "meshes.js",
    "overlay.js",
    "page.js",
    "painter.js",
    "picker.js",
    "pointer.js",
    "properties.js",
    "pushing.js",
    "renderer.js",
    "server.js",
    "servos.js",
    "shaders.js",
    "shapes.js",
    "sounds.js",
    "style.css",
    "surface.js",
    "tilting.js",
    "transport.js",
    "viewer.js",
    "walking.js",
    "why.js",
    "wind.js",
    "world.js"
];

/// The page loads nothing from elsewhere, runs no inline script, and cannot be framed by another site.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

pub(crate) fn routes<State: Clone + Send + Sync + 'static>() -> Router<State> {
    Router::new()
        .route("/", get(async |uri: OriginalUri| onward(&uri, "viewer/")))
        .route("/viewer", get(async |uri: OriginalUri| onward(&uri, "")))
        .route("/viewer/", get(async || file("index.html")))
        .route("/viewer/{file}", get(async |uri: Uri| file(uri.path().trim_start_matches("/viewer/"))))
}

/// To `rest` inside the folder that `uri` names. It is relative, so that it holds wherever the router is mounted or proxied.
fn onward(uri: &OriginalUri, rest: &str) -> Redirect {
    Redirect::temporary(&match uri.path().rsplit('/').next().unwrap_or_default() {
        "" => format!("./{rest}"),
        folder => format!("./{folder}/{rest}"),
    })
}

fn file(name: &str) -> Result<Response, Error> {
    let found = FILES.iter().find(|(known, _)| *known == name);
    let (_, text) = found.ok_or_else(|| Error::not_found(format!("the viewer has no file {name:?}")))?;
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-cache"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, *text).into_response())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_file_of_the_page_is_in_the_binary() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/viewer")).unwrap();
        for name in folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
            assert!(name.starts_with('.') || super::file(&name).is_ok(), "{name}");
        }
    }
}
