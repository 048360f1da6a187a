//! The client and the runner, against a stand-in for the server.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::{get, post};
use axum::{Json, Router};
use photofinish_client::{Client, ClientError, Runner};
use photofinish_core::api::LeaseRequest;
use photofinish_core::timings::Timings;
use photofinish_engine::cache::Cache;
use serde_json::json;
use tokio_util::sync::CancellationToken;

/// Serves `routes` on a port of its own, and returns the address.
async fn serve(routes: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

async fn client_of(routes: Router) -> Client {
    Client::new(&serve(routes).await, "token").unwrap()
}

/// Runs a runner with `--once`, whose server answers every request for a job with `status`.
async fn run_once(status: StatusCode) -> Result<(), ClientError> {
    let directory = tempfile::tempdir().unwrap();
    let runner = Runner {
        client: client_of(Router::new().route("/api/v1/jobs/lease", post(move || async move { status }))).await,
        identity: LeaseRequest {
            runner: "r".parse().unwrap(),
            labels: vec![],
            other_labels: vec![],
            only_for: vec![],
            testbed: None,
            harnesses: Vec::new(),
            takes_profiles: false,
        },
        cache: Cache { directory: directory.path().to_owned(), most_bytes: 0 },
        sandbox: None,
        once: true,
        timings: Timings { lease: Duration::from_millis(100) },
        calibration: None,
    };
    runner.run(&CancellationToken::new()).await
}

#[tokio::test]
async fn a_refusal_carries_the_servers_words_and_is_final() {
    let refuse = async || (StatusCode::UNAUTHORIZED, Json(json!({"error": "This needs the admin token."})));
    let error = client_of(Router::new().route("/api/v1/fleet", get(refuse))).await.fleet().await.unwrap_err();
    assert_eq!(error.to_string(), "the server answered 401 Unauthorized: This needs the admin token.");
    assert!(!error.is_temporary());
}

#[tokio::test]
async fn a_proxys_page_is_no_success() {
    let client = client_of(Router::new().fallback(async || Html("<p>Back in a moment</p>"))).await;
    assert!(client.revoke_runner_token(1).await.unwrap_err().is_temporary());
}

#[tokio::test]
async fn a_runner_for_one_job_ends_when_none_comes_within_a_lease() {
    run_once(StatusCode::NO_CONTENT).await.unwrap();
}

#[tokio::test]
async fn a_runner_whose_token_is_refused_ends_with_an_error() {
    let error = run_once(StatusCode::UNAUTHORIZED).await.unwrap_err();
    assert!(matches!(error, ClientError::Refused { status: StatusCode::UNAUTHORIZED, .. }), "{error}");
}
