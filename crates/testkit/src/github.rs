//! A GitHub that keeps commit statuses, over real HTTP, and refuses what the real one refuses.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::eventually;

pub(crate) const TOKEN: &str = "github-token-for-tests";

#[derive(Clone, Debug)]
pub struct PostedStatus {
    pub repository: String,
    pub sha: String,
    pub state: String,
    pub description: String,
    pub target_url: String,
}

#[derive(Default)]
struct Memory {
    statuses: Vec<PostedStatus>,
    failures: VecDeque<StatusCode>,
}

pub struct FakeGitHub {
    /// With a path, as on an Enterprise Server.
    pub url: String,
    memory: Arc<Mutex<Memory>>,
}

impl FakeGitHub {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let github = Self { url: format!("http://{}/api/v3", listener.local_addr().unwrap()), memory: Arc::default() };
        let routes = Router::new().route("/api/v3/repos/{owner}/{name}/statuses/{sha}", post(create_status));
        tokio::spawn(axum::serve(listener, routes.with_state(github.memory.clone())).into_future());
        github
    }

    /// Answers the next requests with these codes.
    pub fn fail_next(&self, codes: &[u16]) {
        self.memory.lock().unwrap().failures.extend(codes.iter().map(|code| StatusCode::from_u16(*code).unwrap()));
    }

    pub fn statuses(&self, sha: &str) -> Vec<PostedStatus> {
        self.memory.lock().unwrap().statuses.iter().filter(|status| status.sha == sha).cloned().collect()
    }

    pub fn states(&self, sha: &str) -> Vec<String> {
        self.statuses(sha).into_iter().map(|status| status.state).collect()
    }

    pub async fn pending(&self, sha: &str) -> PostedStatus {
        eventually("a pending status", async || self.statuses(sha).pop().filter(|status| status.state == "pending"))
            .await
    }

    pub async fn verdict(&self, sha: &str) -> PostedStatus {
        eventually("a final status", async || self.statuses(sha).pop().filter(|status| status.state != "pending")).await
    }
}

async fn create_status(
    State(memory): State<Arc<Mutex<Memory>>>,
    Path((owner, name, sha)): Path<(String, String, String)>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let refuse = |code: StatusCode, message: &str| {
        (code, [("retry-after", "1")], Json(json!({"message": message}))).into_response()
    };
    let mut memory = memory.lock().unwrap();
    let field = |name: &str| body[name].as_str().unwrap_or_default().to_owned();
    let description = field("description");
    if let Some(code) = memory.failures.pop_front() {
        refuse(code, "Try later")
    } else if headers.get("authorization").is_none_or(|value| *value != format!("Bearer {TOKEN}")) {
        refuse(StatusCode::UNAUTHORIZED, "Bad credentials")
    } else if description.chars().count() > 140
        || description.chars().any(|c| c.len_utf8() == 4)
        || !["pending", "success", "failure", "error"].contains(&&*field("state"))
    {
        refuse(StatusCode::UNPROCESSABLE_ENTITY, "Validation Failed")
    } else {
        let repository = format!("{owner}/{name}");
        memory.statuses.push(PostedStatus {
            repository,
            sha,
            state: field("state"),
            description,
            target_url: field("target_url"),
        });
        (StatusCode::CREATED, Json(body)).into_response()
    }
}
