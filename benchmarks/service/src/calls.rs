//! Requests to a server.

use std::time::Duration;

use photofinish_github::signature;
use photofinish_testkit::{ADMIN_TOKEN, WEBHOOK_SECRET};
use reqwest::{Client, StatusCode};
use serde_json::{Value, json};

/// As long as GitHub waits.
const DELIVERY_TIME: Duration = Duration::from_secs(10);

pub fn client() -> Client {
    Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

pub async fn add_repository(http: &Client, server: &str, name: &str, clone_url: &str) {
    let request = http.post(format!("{server}/api/v1/repos")).bearer_auth(ADMIN_TOKEN);
    request.json(&json!({"name": name, "clone_url": clone_url})).send().await.unwrap().error_for_status().unwrap();
}

pub struct Delivery {
    event: String,
    pub body: String,
    signature: String,
}

impl Delivery {
    /// Of a `pull_request` event.
    pub fn new(payload: &Value) -> Self {
        Self::of("pull_request", payload)
    }

    pub fn of(event: &str, payload: &Value) -> Self {
        let body = payload.to_string();
        Self { event: event.to_owned(), signature: signature::sign(WEBHOOK_SECRET, body.as_bytes()), body }
    }

    /// Whether it was acknowledged. Anything but that, no answer or a 503 is wrong.
    pub async fn send(&self, http: &Client, server: &str, guid: &str) -> bool {
        let request = http.post(format!("{server}/webhooks/github")).timeout(DELIVERY_TIME).body(self.body.clone());
        let request = request.header("x-github-event", &self.event).header("x-github-delivery", guid);
        let Ok(response) = request.header(signature::HEADER, &self.signature).send().await else { return false };
        let (status, said) = (response.status(), response.text().await);
        assert!([StatusCode::ACCEPTED, StatusCode::SERVICE_UNAVAILABLE].contains(&status), "{status}: {said:?}");
        status == StatusCode::ACCEPTED
    }
}
