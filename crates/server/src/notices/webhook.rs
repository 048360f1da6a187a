//! Sends notices to the address that the administrator has set.

use std::time::Duration;

use axum::http::{StatusCode, header};
use chrono::{TimeDelta, Utc};
use photofinish_core::api::Notice;
use photofinish_core::model::is_loopback;
use photofinish_github::signature;
use photofinish_store::{Channel, DueNotice, RepositoryId};
use serde_json::json;

use super::wording::Wording;
use crate::tasks::error::{Next, TaskError};
use crate::{App, NoticeWebhook};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);
const GIVE_UP_AFTER: TimeDelta = TimeDelta::days(3);

/// Why a notice has not arrived. It may be shown to anyone, so it leaves the address out.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("The webhook answered {0}.")]
    Answer(StatusCode),
    #[error("The webhook cannot be reached.")]
    Unreachable(#[from] reqwest::Error),
}

impl Failure {
    fn is_temporary(&self) -> bool {
        let Self::Answer(code) = self else { return true };
        code.is_server_error() || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(code)
    }
}

pub(crate) async fn send_all(app: &App, repository: RepositoryId, attempts: i32) -> Result<Next, TaskError> {
    let name = app.store.link(repository).await?.name;
    while let Some(DueNotice { notice, .. }) = app.store.next_notice(repository, Channel::Webhook).await? {
        let sent = match &app.settings.notice_webhook {
            Some(webhook) => send(app, webhook, &name, &notice).await,
            None => Ok(()),
        };
        let outcome = match sent {
            Err(failure) if failure.is_temporary() && Utc::now() - notice.created_at < GIVE_UP_AFTER => {
                return Ok(Next::back_off(app, attempts, LONGEST_PAUSE, failure));
            }
            sent => sent.map(|()| None).map_err(|failure| failure.to_string()),
        };
        if let Err(problem) = &outcome {
            tracing::warn!(problem, notice = notice.id, "gave up sending a notice");
        }
        app.store.finish_notice(notice.id, Channel::Webhook, outcome).await?;
    }
    Ok(Next::Done)
}

async fn send(app: &App, webhook: &NoticeWebhook, repository: &str, notice: &Notice) -> Result<(), Failure> {
    let wording = Wording { notice, repository, public_url: &app.settings.public_url };
    let body = match webhook.is_for_slack {
        true => wording.for_slack(),
        false => json!({"repository": repository, "title": wording.title(), "text": wording.plain(), "url": wording.url(), "notice": notice}),
    }
    .to_string();
    // A redirect would turn the POST into a GET, and lose the notice.
    let client = reqwest::Client::builder().timeout(TIME_LIMIT).redirect(reqwest::redirect::Policy::none());
    let is_local = webhook.url.expose().parse().is_ok_and(|url| is_loopback(&url));
    let mut request = (if is_local { client.no_proxy() } else { client }.build()?.post(webhook.url.expose()))
        .header(header::CONTENT_TYPE, "application/json")
        .header(header::USER_AGENT, "photofinish")
        .header("x-photofinish-delivery", &notice.uuid);
    if let Some(secret) = &webhook.secret {
        request = request.header("x-photofinish-signature-256", signature::sign(secret.expose(), body.as_bytes()));
    }
    let code = request.body(body).send().await?.status();
    if code.is_success() { Ok(()) } else { Err(Failure::Answer(code)) }
}
