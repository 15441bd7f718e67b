//! HTTP and WebSocket as their standards have them, the metrics, and the OpenAPI description.

use futures_util::SinkExt;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::frame::Frame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::client::id_of;
use crate::fixture::{SCENE, Served, run, scene, solo_hash};
use crate::socket::Socket;

#[test]
fn http_1_1_needs_exactly_one_host() {
    run(async {
        let served = Served::plain().await;
        let twice = "1.1\r\nhost: localhost\r\nhost: localhost";
        for (rest, status) in [("1.1", "400"), (twice, "400"), ("1.1\r\nhost: localhost", "200"), ("1.0", "200")] {
            let (mut stream, mut answer) = (TcpStream::connect(served.address).await.unwrap(), String::new());
            stream.write_all(format!("GET /health HTTP/{rest}\r\nconnection: close\r\n\r\n").as_bytes()).await.unwrap();
            stream.read_to_string(&mut answer).await.unwrap();
            assert_eq!(&answer[9..12], status, "{rest}");
        }
    });
}

#[test]
fn a_websocket_names_its_version_and_closes_on_text_that_is_not_utf_8() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let headers = [
            ("connection", "upgrade"),
            ("upgrade", "websocket"),
            ("sec-websocket-key", "a"),
            ("sec-websocket-version", "8"),
        ];
        client.headers = headers.map(|(name, value)| (name, value.to_owned())).into();
        let answer = client.send("GET", &format!("{world}/socket"), ()).await;
        assert!(answer.status == 426 && answer.headers["sec-websocket-version"] == "13");

        let mut socket = Socket::open(served.address, &world, "").await;
        socket
            .stream
            .send(Message::Frame(Frame::message(vec![b'{', 0xff], OpCode::Data(Data::Text), true)))
            .await
            .unwrap();
        assert_eq!(socket.close_code().await, 1007);
    });
}

#[test]
fn a_request_in_utf_16_gives_the_same_world() {
    run(async {
        let wide =
            |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
        let mut client = Served::plain().await.client().await;
        let world = client.create(wide(SCENE)).await;
        let stepped = client.send("POST", &format!("{world}/step"), wide(r#"{"frames": 9}"#)).await.json(200);
        assert_eq!(stepped["state_hash"], solo_hash(scene(), 9).await);
    });
}

#[test]
fn the_metrics_are_the_statistics_and_name_no_world() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let text = String::from_utf8(client.send("GET", "/metrics", ()).await.bytes.into()).unwrap();
        for lines in [
            "# TYPE stiction_bodies gauge\nstiction_bodies 2\n",
            "# TYPE stiction_saves_total counter\nstiction_saves_total 0\n",
        ] {
            assert!(text.contains(lines) && !text.contains(id_of(&world)), "{text}");
        }
    });
}

/// As much of JSON Schema as the description uses for the form of a value.
fn fits(value: &Value, schema: &Value, whole: &Value) -> bool {
    if let Some(pointer) = schema["$ref"].as_str() {
        return fits(value, whole.pointer(&pointer[1..]).unwrap(), whole);
    }
    let list = |key: &str| schema.get(key).map(|given| given.as_array().cloned().unwrap_or(vec![given.clone()]));
    let kinds = [
        ("null", value.is_null()),
        ("boolean", value.is_boolean()),
        ("integer", value.is_u64()),
        ("number", value.is_number()),
        ("string", value.is_string()),
        ("array", value.is_array()),
        ("object", value.is_object()),
    ];
    let inner = |key: &str| schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
    *schema != false
        && list("type").is_none_or(|types| kinds.iter().any(|(kind, is)| *is && types.contains(&json!(kind))))
        && list("enum").is_none_or(|values| values.contains(value))
        && list("oneOf").is_none_or(|forms| forms.iter().any(|form| fits(value, form, whole)))
        && list("required").into_iter().flatten().all(|key| value.get(key.as_str().unwrap()).is_some())
        && value.as_array().into_iter().flatten().all(|item| fits(item, &schema["items"], whole))
        && value.as_object().into_iter().flatten().all(|(key, item)| fits(item, inner(key), whole))
}

#[test]
fn each_described_example_gets_its_described_answer_and_other_methods_get_none() {
    run(async {
        let served = Served::plain().await;
        let mut client = served.client().await;
        let whole = client.get("/openapi.json").await;
        let form = "/content/application~1json";
        for (template, item) in
            whole["paths"].as_object().unwrap().iter().filter(|(path, _)| !path.ends_with("/socket"))
        {
            for method in ["get", "post", "put", "delete"] {
                let world = client.create(SCENE).await;
                let hold = json!({"body": "crate", "hand": "clamp", "grab": {"force": 1}});
                let later = json!({"at": 99, "link": {"kind": "ball", "bodies": ["crate"]}});
                let spring =
                    json!({"link": {"kind": "spring", "bodies": ["crate"], "pivot": [0, 2, 0], "stiffness": 1}});
                client.post(&format!("{world}/actions"), json!([hold, later, spring])).await;
                client.send("PUT", &format!("{world}/history"), ()).await;
                client.post(&format!("{world}/keep"), json!({"frames": 5})).await;
                client.step(&world, 2).await;
                let path = whole["components"]["parameters"].as_object().unwrap().iter().fold(
                    template.replace("{world}", id_of(&world)),
                    |path, (name, parameter)| {
                        path.replace(&format!("{{{name}}}"), parameter["example"].to_string().trim_matches('"'))
                    },
                );
                let taken = item[method].pointer(&format!("/requestBody{form}"));
                assert!(
                    taken.is_none_or(|taken| fits(&taken["example"], &taken["schema"], &whole)),
                    "{method} {template}"
                );
                let body = taken.map(|taken| taken["example"].to_string()).unwrap_or_default();
                let answer = client.send(&method.to_uppercase(), &path, body).await;
                let Some(operation) = item.get(method) else {
                    assert!(fits(&answer.json(405), &whole["components"]["schemas"]["Error"], &whole));
                    client.delete(&world).await;
                    continue;
                };
                let described = operation["responses"].get(answer.status.to_string());
                match described.unwrap_or_else(|| panic!("{method} {template}: {answer:?}")).pointer(form) {
                    Some(given) => assert!(
                        fits(&answer.json(answer.status), &given["schema"], &whole),
                        "{method} {template}: {answer:?}"
                    ),
                    None => assert!(answer.headers.get("content-type").is_none_or(|kind| kind != "application/json")),
                }
                served.server.remove(id_of(&world)).await.ok();
            }
        }
    });
}

#[test]
fn waiting_actions_and_hands_are_listed_and_a_step_takes_no_events_from_the_host() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let (host, actions) = (served.server.get(id_of(&world)).unwrap(), format!("{world}/actions"));
        let later = |at: f64| json!({"at": at, "body": "crate", "remove": true});
        let hold = json!({"body": "crate", "hand": "clamp", "grab": {"force": 1}});
        assert_eq!(
            client.post(&actions, json!([later(0.1), later(0.2), later(0.3), hold])).await["waiting"],
            json!([2, 3, 4])
        );
        assert_eq!(
            client.get(&format!("{world}/hands")).await["hands"],
            json!([{"body": "crate", "hand": "clamp", "has_owner": false}])
        );
        client.send("DELETE", &format!("{actions}/2"), ()).await.json(200);
        client.send("DELETE", &format!("{actions}/2"), ()).await.is_error(404, "number 2");
        let listed = client.get(&format!("{actions}?after=3")).await;
        assert_eq!(listed, json!({"waiting": [{"number": 4, "frame": 19, "action": later(0.3)}], "more": false}));

        let stepped = client.step(&world, 20).await;
        let events = stepped["events"].as_array().unwrap();
        assert_eq!(
            (&events.last().unwrap()["kind"], &events.last().unwrap()["frame"]),
            (&json!("skipped"), &json!(19))
        );
        assert_eq!(host.frame().await.unwrap().events().len(), events.len());
    });
}
