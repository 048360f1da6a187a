//! Receives GitHub's deliveries. One is acknowledged only after it has been committed.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, StatusCode};
use photofinish_core::ids::Sha;
use photofinish_core::text;
use photofinish_github::{Event, PullRequestEvent, PushEvent, signature};
use photofinish_store::{Change, Delivery, PullRequestChange, Push, Received};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::App;
use crate::error::{Error, Result};

/// A body whose signature has been checked. A handler cannot get at one that has not.
pub(super) struct Signed(Bytes);

impl FromRequest<App> for Signed {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let Some(claimed) = request.headers().get(signature::HEADER).cloned() else {
            return Err(Error::unauthorized("X-Hub-Signature-256 is missing: set the webhook's secret on GitHub."));
        };
        let body = Bytes::from_request(request, app).await?;
        if !signature::is_valid(app.settings.webhook_secret.expose(), &body, claimed.as_bytes()) {
            return Err(Error::unauthorized(
                "The signature is wrong: the webhook's secret on GitHub is not this server's.",
            ));
        }
        Ok(Self(body))
    }
}

pub(super) async fn receive(
    State(app): State<App>,
    headers: HeaderMap,
    Signed(body): Signed,
) -> Result<(StatusCode, Json<Value>)> {
    let ignored = |reason| Ok((StatusCode::OK, Json(json!({"result": "ignored", "reason": reason}))));
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let event = header("x-github-event").ok_or_else(|| Error::bad_request("X-GitHub-Event is missing."))?;
    let (repository, change) = match Event::parse(event, &body).map_err(Error::bad_request)? {
        Event::PullRequest(event) => (event.repository.full_name.clone(), Some(pull_request_change(*event)?)),
        Event::Push(event) => (event.repository.full_name.clone(), push(&event)?),
        Event::Other => return ignored("this event or action calls for no work"),
    };
    let Some(change) = change else { return ignored("only pushes to the default branch are measured") };
    let Ok(repository) = repository.parse() else { return ignored("the repository has not been added") };
    let guid = (header("x-github-delivery").filter(|guid| (1..=200).contains(&guid.len())))
        .map_or_else(|| hex::encode(Sha256::digest(&body)), str::to_owned);

    let result = match app.store.receive(&Delivery { guid: &guid, event, payload: &body, repository, change }).await? {
        Received::Stored => "stored",
        Received::Duplicate => "duplicate",
        Received::UnknownRepository => return ignored("the repository has not been added"),
    };
    tracing::info!(guid, event, result, "received a delivery");
    app.new_tasks.notify_waiters();
    Ok((StatusCode::ACCEPTED, Json(json!({"result": result}))))
}

fn pull_request_change(event: PullRequestEvent) -> Result<Change> {
    let pull = &event.pull_request;
    Ok(Change::PullRequest(PullRequestChange {
        number: event.number().ok_or_else(|| Error::bad_request("The payload has no pull request number."))?,
        title: line(pull.title.as_deref().unwrap_or_default()),
        author: pull.user.as_ref().and_then(|user| user.login.as_deref()).map(line),
        closed: event.is_closed(),
        is_fork: event.is_fork(),
        wants_measuring: event.wants_measuring(),
        updated_at: pull.updated_at,
        head: required_sha("pull_request.head.sha", pull.head.sha.as_deref().unwrap_or_default())?,
        head_branch: pull.head.name.as_deref().map(line),
        previous_head: optional_sha(event.before.as_deref()),
        base_branch: pull.base.name.as_deref().map(line),
        base_hint: optional_sha(pull.base.sha.as_deref()),
    }))
}

fn push(event: &PushEvent) -> Result<Option<Change>> {
    let Some(branch) = event.default_branch() else { return Ok(None) };
    let push = Push {
        branch: line(branch),
        head: required_sha("after", &event.after)?,
        before: optional_sha(event.before.as_deref()),
    };
    Ok((!push.head.is_null()).then_some(Change::Push(push)))
}

fn line(text: &str) -> String {
    text::one_line(text, 1000)
}

fn required_sha(field: &str, text: &str) -> Result<Sha> {
    text.parse().map_err(|error| Error::bad_request(format!("{field}: {error}")))
}

fn optional_sha(text: Option<&str>) -> Option<Sha> {
    text?.parse().ok().filter(|sha: &Sha| !sha.is_null())
}
