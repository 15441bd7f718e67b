//! Points, hulls, compounds, meshes and height fields, over HTTP.

use serde_json::{Value, json};
use stiction_server::Limits;

use crate::client::assert_near;
use crate::fixture::{Served, run};

/// Each with its triangles.
fn shapes() -> [(Value, usize); 5] {
    let hull = json!({"hull": [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]});
    let part = |shape: &Value| json!({"shape": shape, "position": [0.0, 2.0, 0.0], "rotation": [0.0, 0.0, 0.0, 1.0]});
    [
        (json!("point"), 0),
        (hull.clone(), 4),
        (json!({"compound": [part(&hull), part(&json!({"sphere": 0.5}))]}), 24),
        (
            json!({"mesh": {"vertices": [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]], "triangles": [[0, 1, 2]]}}),
            1,
        ),
        (json!({"height_field": {"size": [2.0, 1.0], "heights": [[0.0, 1.0, 0.0], [0.0, 0.5, 0.0]]}}), 4),
    ]
}

#[test]
fn each_shape_comes_back_as_it_was_written_and_counts_toward_the_limit() {
    run(async {
        for (shape, triangles) in shapes() {
            let served = Served::within(Limits::default().triangles(triangles)).await;
            let (mut client, world) = served.with_world().await;
            let body = json!({"kind": "fixed", "shape": shape, "position": [9, 9, 9]});
            let added = client.send("POST", &format!("{world}/bodies"), body.to_string()).await.json(201);
            assert_eq!(
                client.get(&format!("{world}/bodies/{}", added["name"].as_str().unwrap())).await["shape"],
                shape
            );
            if triangles > 0 {
                let words = format!("triangles in its shapes, and this makes {}", 2 * triangles);
                client.send("POST", &format!("{world}/bodies"), body.to_string()).await.is_error(400, &words);
                client.send("POST", "/worlds", json!({"bodies": [body, body]}).to_string()).await.is_error(400, &words);
            }
        }
    });
}

#[test]
fn a_hull_can_be_cast_and_no_shape_can_name_a_file() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let (route, [_, (hull, _), ..]) = (format!("{world}/queries/shape"), shapes());
        let cast = |shape: Value| json!({"shape": shape, "position": [5, 3, 0], "direction": [0, -1, 0]});
        assert_near(&client.post(&route, cast(hull)).await["hits"][0]["distance"], 3.0, 1e-3);
        client.send("POST", &route, cast(json!({"hull": [[0, 0, 0]]})).to_string()).await.is_error(400, "points");
        let file = json!({"kind": "fixed", "shape": {"mesh": {"file": "ground.obj"}}});
        client.send("POST", &format!("{world}/bodies"), file.to_string()).await.is_error(400, "file");
    });
}
