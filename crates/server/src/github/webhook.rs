//! Receives GitHub's deliveries. One is acknowledged only after it has been committed.

use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::{Json, RequestExt};
use photofinish_github::payload::Event;
use photofinish_github::signature;
use photofinish_store::{Delivery, Received, Task};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{changes, inbox};
use crate::http::{Error, Result, limits};
use crate::{App, github};

const LARGE_BYTES: usize = 1 << 20;
/// The time allowed for a body to arrive. GitHub itself gives up sooner.
const READING_TIME: Duration = Duration::from_secs(30);
/// How long the App's secret is cached: a burst reads it once, and a replaced secret soon stops working.
const SECRET_REUSE: Duration = Duration::from_secs(1);
const NO_WORK: &str = "this event or action calls for no work";
const UNKNOWN: &str = "the repository has not been added";

/// A body whose signature has been checked. A handler cannot get at one that has not.
pub(crate) struct Signed(Bytes);

impl FromRequest<App> for Signed {
    type Rejection = Error;

    async fn from_request(request: Request, app: &App) -> Result<Self> {
        let Some(claimed) = request.headers().get(signature::HEADER).cloned() else {
            return Err(Error::unauthorized("X-Hub-Signature-256 is missing: set the webhook's secret on GitHub."));
        };
        let too_slow = |_| Error::new(StatusCode::REQUEST_TIMEOUT, "The body did not arrive within 30 s.");
        let body =
            tokio::time::timeout(READING_TIME, read(app, request.into_limited_body())).await.map_err(too_slow)??;
        let is_signed_with =
            |secret: &str| !secret.is_empty() && signature::is_valid(secret, &body, claimed.as_bytes());
        let is_by_the_app = || {
            app.github
                .webhook_secret
                .borrow()
                .as_ref()
                .is_some_and(|(secret, read_at)| read_at.elapsed() < SECRET_REUSE && is_signed_with(secret))
        };
        if is_signed_with(app.settings.webhook_secret.expose()) || is_by_the_app() {
            return Ok(Self(body));
        }
        let secret = github::credentials(&app.for_deliveries()).await?.and_then(|own| own.webhook_secret);
        app.github.webhook_secret.send_replace(secret.clone().map(|secret| (secret, Instant::now())));
        if !secret.is_some_and(|secret| is_signed_with(&secret)) {
            return Err(Error::unauthorized(
                "The signature is wrong: the webhook's secret on GitHub is not this server's.",
            ));
        }
        Ok(Self(body))
    }
}

async fn read(app: &App, mut body: Body) -> Result<Bytes> {
    let (mut bytes, mut room) = (Vec::new(), None);
    while let Some(piece) = limits::next_bytes(&mut body).await? {
        bytes.extend_from_slice(&piece);
        if bytes.len() > LARGE_BYTES && room.is_none() {
            room = app.large_deliveries.acquire().await.ok();
        }
    }
    Ok(bytes.into())
}

pub(crate) async fn receive(
    State(app): State<App>,
    headers: HeaderMap,
    Signed(payload): Signed,
) -> Result<(StatusCode, Json<Value>)> {
    let app = app.for_deliveries();
    let ignored = |reason| Ok((StatusCode::OK, Json(json!({"result": "ignored", "reason": reason}))));
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let event = header("x-github-event").ok_or_else(|| Error::bad_request("X-GitHub-Event is missing."))?;
    let guid = &(header("x-github-delivery").filter(|guid| (1..=200).contains(&guid.len())))
        .map_or_else(|| hex::encode(Sha256::digest(&payload)), str::to_owned);
    let received = match Event::parse(event, &payload).map_err(Error::bad_request)? {
        Event::Other => return ignored(NO_WORK),
        // Installation events can come out of order, so GitHub is asked for the present list.
        Event::Installation => {
            app.github.apps.forget_tokens();
            app.store.enqueue(Task::ListInstallations).await.map(|()| Received::Stored)?
        }
        Event::Revocation(user) => match user.and_then(|user| user.id) {
            Some(id) => app.store.end_sessions_of(id).await.map(|()| Received::Stored)?,
            None => return ignored(NO_WORK),
        },
        Event::OfRepository(envelope, body) => {
            let Some(change) = changes::of_delivery(&envelope, &body).map_err(Error::bad_request)? else {
                return ignored(NO_WORK);
            };
            let Some(repository) = changes::identity(&app.settings.github.addresses, &envelope.repository) else {
                return ignored(UNKNOWN);
            };
            let is_of_an_installation = envelope.installation.is_some();
            store(&app, &Delivery { guid, event, payload: &payload, repository, is_of_an_installation, change }).await?
        }
    };
    app.new_tasks.notify_waiters();
    let result = match received {
        Received::Stored => "stored",
        Received::Duplicate => "duplicate",
        Received::UnknownRepository => return ignored(UNKNOWN),
    };
    tracing::info!(guid, event, result, "received a delivery");
    Ok((StatusCode::ACCEPTED, Json(json!({"result": result}))))
}

async fn store(app: &App, delivery: &Delivery<'_>) -> Result<Received> {
    let Some(repository) = app.store.add_to_inbox(delivery).await? else {
        return Ok(app.store.receive(delivery).await?);
    };
    inbox::act_if_quiet(app, repository).await;
    Ok(Received::Stored)
}
