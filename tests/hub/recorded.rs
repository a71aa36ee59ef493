//! The reference's own answers to twenty pushes.

use serde_json::Value as Json;

use crate::on_each_engine;
use crate::stage::*;
use crate::support::data;

on_each_engine!(the_recorded_pushes_give_the_same_answers_frames_and_rows);

fn comparable(mut row: Json) -> Json {
    let cells = row.as_object_mut().unwrap();
    cells.retain(|name, _| !["id", "created_at"].contains(&name.as_str()));
    row
}

async fn the_recorded_pushes_give_the_same_answers_frames_and_rows(backend: Backend) {
    let recorded = data::json("hub/price-pushes.json");
    let entry = |it: &Json| {
        format!(
            "{{ pubkey = {}, source = {}, weight = {} }}",
            it["pubkey"], it["source"], it["weight"]
        )
    };
    let validators = Vec::from_iter(
        recorded["price_validators"]
            .as_array()
            .unwrap()
            .iter()
            .map(entry),
    );
    let hub = Hub::with(
        backend,
        &format!("price_validators = [{}]", validators.join(", ")),
    )
    .await;
    let (mut subscriber, _) = hub.subscribe().await;
    let calls = recorded["steps"].as_array().unwrap();
    assert_eq!(calls.len(), 20);
    for call in calls {
        let result = hub.call(call["method"].as_str().unwrap(), &call["params"]);
        assert_eq!(result, call["result"], "{}", call["note"]);
        for expected in call["frames"].as_array().unwrap() {
            let mut frames = [next_row_frame(&mut subscriber).await, expected.clone()];
            for row in frames.iter_mut().filter_map(|it| it.get_mut("row")) {
                assert!(row.get("id").is_none());
                *row = comparable(row.take());
            }
            assert_eq!(frames[0], frames[1], "{}", call["note"]);
        }
    }
    for (table, expected) in recorded["final"].as_object().unwrap() {
        let page = hub
            .request("GET", &format!("/hub-db/snapshot/{table}"), KEY, "")
            .json();
        let [ours, theirs] = [&page["rows"], expected]
            .map(|rows| Vec::from_iter(rows.as_array().unwrap().iter().cloned().map(comparable)));
        assert_eq!(ours, theirs, "{table}");
    }
    hub.node.stop().await;
    assert_eq!(
        next_row_frame(&mut subscriber).await[0],
        1001,
        "no frame is left over"
    );
}
