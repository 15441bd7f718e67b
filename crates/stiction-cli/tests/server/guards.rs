//! Tokens, hosts and origins. The foreign names here are only text in headers.

use stiction_server::Server;

use crate::fixture::{SCENE, Served, run};
use crate::socket::Socket;

#[test]
fn every_route_needs_the_token() {
    run(async {
        let served = Served::new(Server::builder().token("se+cret")).await;
        let mut client = served.client().await;
        for path in ["/health", "/worlds", "/nowhere", "/worlds?token=se%2Bcret"] {
            client.send("GET", path, ()).await.is_error(401, "needs its token");
        }
        for wrong in ["Bearer se+cre", "Bearer se+crets", "Bearer SE+CRET", "Basic se+cret", "se+cret"] {
            client.headers = vec![("authorization", wrong.into())];
            let answer = client.send("POST", "/worlds", SCENE).await;
            answer.is_error(401, "token");
            assert_eq!(answer.headers["www-authenticate"], "Bearer");
        }
        assert!(served.server.list().is_empty());
        client.headers = vec![("authorization", "bearer se+cret".into())];
        let world = client.create(SCENE).await;
        let open = async |query, headers| Socket::try_open(served.address, &world, query, headers).await.err();
        assert_eq!([open("", &[]).await, open("token=wrong", &[]).await], [Some(401); 2]);
        assert_eq!(
            [open("token=se%2Bcret", &[]).await, open("", &[("authorization", "Bearer se+cret")]).await],
            [None; 2]
        );
    });
}

#[test]
fn other_sites_and_rebound_names_are_refused() {
    run(async {
        let served =
            Served::new(Server::builder().allow_origin("https://App.example:443/").allow_host("physics.example")).await;
        let (mut client, world) = served.with_world().await;
        let own = format!("http://{}", served.address);
        let cases: [(&[(&str, &str)], bool); 14] = [
            (&[("origin", &own)], true),
            (&[("origin", "https://app.example")], true),
            (&[("host", "localhost:80")], true),
            (&[("host", "[::1]:80")], true),
            (&[("host", "physics.example"), ("origin", "https://physics.example")], true),
            (&[("origin", "https://other.example")], false),
            (&[("origin", "https://app.example.other.example")], false),
            (&[("origin", "http://app.example")], false),
            (&[("origin", "http://127.0.0.1:1")], false),
            (&[("origin", "null")], false),
            (&[("host", "other.example"), ("origin", "http://other.example")], false),
            (&[("host", "localhost.other.example")], false),
            (&[("host", "192.0.2.1")], false),
            (&[("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "image")], false),
        ];
        for (headers, passes) in cases {
            client.headers = headers.iter().map(|(name, value)| (*name, value.to_string())).collect();
            let answer = client.send("GET", &world, ()).await;
            answer.json(if passes { 200 } else { 403 });
            let origin = headers.iter().find(|(name, _)| passes && *name == "origin").map(|(_, origin)| *origin);
            assert_eq!(answer.headers.get("access-control-allow-origin").map(|value| value.to_str().unwrap()), origin);
            let refusal = Socket::try_open(served.address, &world, "", headers).await.err();
            assert_eq!(refusal, (!passes).then_some(403), "{headers:?}");
        }
    });
}

#[test]
fn an_allowed_page_passes_the_preflight_and_can_read_a_refusal() {
    run(async {
        let mut client =
            Served::new(Server::builder().token("secret").allow_origin("https://app.example")).await.client().await;
        let asking = [("access-control-request-method", "DELETE"), ("access-control-request-headers", "authorization")];
        for (origin, status) in [("https://other.example", 403), ("https://app.example", 204)] {
            client.headers =
                asking.into_iter().chain([("origin", origin)]).map(|(name, value)| (name, value.into())).collect();
            let answer = client.send("OPTIONS", "/worlds/any", ()).await;
            assert_eq!(
                (answer.status, answer.headers.contains_key("access-control-allow-headers")),
                (status, status == 204)
            );
        }
        let answer = client.send("GET", "/worlds", ()).await;
        assert_eq!(
            (answer.status, answer.headers["access-control-allow-origin"].as_bytes()),
            (401, &b"https://app.example"[..])
        );
    });
}

#[test]
fn unsound_settings_are_refused() {
    run(async {
        for (builder, words) in [
            (Server::builder().token(""), "a token must be"),
            (Server::builder().allow_origin("*"), "not an origin"),
            (Server::builder().allow_origin("https://app.example/page"), "not an origin"),
            (Server::builder().allow_host("https://app.example"), "not a host name"),
        ] {
            assert!(builder.build().await.unwrap_err().to_string().contains(words), "{words}");
        }
        let listener = tokio::net::TcpListener::bind("0.0.0.0:0").await.unwrap();
        let outcome = Server::builder().build().await.unwrap().serve(listener, async {}).await;
        assert!(outcome.unwrap_err().to_string().contains("needs a token"));
    });
}
