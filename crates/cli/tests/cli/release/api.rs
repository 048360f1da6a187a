//! Today's OpenAPI document against a release's.

use std::collections::BTreeSet;

use photofinish_core::config::Harness;
use photofinish_testkit::Service;
use serde_json::{Value, json};

use super::shape::Shape;
use super::{Recording, fields, items};
use crate::{PROGRAM, text};

/// One method of one route.
struct Operation<'a> {
    name: String,
    description: &'a Value,
    document: &'a Value,
}

impl<'a> Operation<'a> {
    fn all(document: &'a Value) -> impl Iterator<Item = Self> {
        fields(&document["paths"]).flat_map(move |(path, methods)| {
            fields(methods).map(move |(method, description)| Self {
                name: format!("{} {path}", method.to_uppercase()),
                description,
                document,
            })
        })
    }

    fn query(&self) -> Shape {
        let mut schema = json!({"type": "object", "properties": {}, "required": []});
        for parameter in items(&self.description["parameters"]) {
            schema["properties"][text(&parameter["name"])] = parameter["schema"].clone();
            if parameter["required"] == true {
                schema["required"].as_array_mut().unwrap().push(parameter["name"].clone());
            }
        }
        Shape::of_schema(&schema, self.document)
    }

    fn body(&self) -> Shape {
        Shape::of_schema(&self.description["requestBody"]["content"]["application/json"]["schema"], self.document)
    }

    fn answer(&self, status: &str) -> Shape {
        let content = &self.description["responses"][status]["content"];
        Shape::of_schema(&content["application/json"]["schema"], self.document)
    }

    fn names(&self) -> BTreeSet<String> {
        let media = fields(&self.description["responses"]["2XX"]["content"]).map(|(media, _)| format!("as {media}"));
        let token = format!("with the token {}", self.description["security"]);
        let parts = [("query", self.query()), ("body", self.body()), ("answer", self.answer("2XX"))];
        parts.iter().flat_map(|(part, shape)| shape.names(part)).chain(media).chain([token]).collect()
    }

    /// What `today` would do to a client of this one.
    fn breaks(&self, today: &Self) -> Vec<String> {
        let breaks = [
            self.names().difference(&today.names()).map(|name| format!("{name} is gone")).collect(),
            self.query().refusals(&today.query(), "query"),
            self.body().refusals(&today.body(), "body"),
            today.answer("2XX").refusals(&self.answer("2XX"), "answer"),
            today.answer("default").refusals(&self.answer("default"), "error"),
        ];
        breaks.concat().iter().map(|found| format!("{}: {found}", self.name)).collect()
    }
}

/// What a client of the release could not parse in an answer. `route` is such as `POST /api/v1/jobs/lease`.
pub fn unreadable(recording: &Recording, route: &str, answer: &Value) -> Vec<String> {
    let document = recording.json("openapi.json");
    let operation = Operation::all(&document).find(|operation| operation.name == route).unwrap();
    Shape::of_value(answer).refusals(&operation.answer("2XX"), route)
}

#[tokio::test]
async fn its_routes_take_its_requests_and_give_answers_that_its_clients_can_parse() {
    let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
    let mut today: Value = serde_json::from_str(&service.page("/api/v1/openapi.json").await).unwrap();
    // Only a lease names a harness, and a runner gets a newer one only by asking for it, as `runner.rs` shows.
    let harnesses = today["components"]["schemas"]["Harness"]["enum"].as_array_mut().unwrap();
    harnesses.retain(|name| !Harness::SINCE_FIRST_RELEASE.contains(&text(name)));
    let breaks = |released: Operation| match Operation::all(&today).find(|today| today.name == released.name) {
        Some(today) => released.breaks(&today),
        None => vec![format!("{} is gone", released.name)],
    };
    for recording in Recording::all() {
        let document = recording.json("openapi.json");
        recording.assert_none(&Operation::all(&document).flat_map(breaks).collect::<Vec<_>>());
    }
}
