//! The settings for what the service does about a step by itself: bisecting it, and telling of it.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use photofinish_server::{NoticeWebhook, Secret};

use super::environment::{secret, variable};

pub fn bisect_budget() -> anyhow::Result<Duration> {
    match variable("PHOTOFINISH_BISECT_BUDGET").as_deref().unwrap_or("2h") {
        "off" => Ok(Duration::ZERO),
        value => humantime::parse_duration(value)
            .ok()
            .with_context(|| format!("PHOTOFINISH_BISECT_BUDGET must be a time such as 2h, or off; not {value:?}")),
    }
}

pub fn notice_webhook() -> anyhow::Result<Option<NoticeWebhook>> {
    let is_for_slack = match variable("PHOTOFINISH_NOTICE_FORMAT").as_deref() {
        None | Some("json") => false,
        Some("slack") => true,
        Some(other) => bail!("PHOTOFINISH_NOTICE_FORMAT must be json or slack, not {other:?}"),
    };
    let (Some(url), key) = (secret("PHOTOFINISH_NOTICE_URL")?, secret("PHOTOFINISH_NOTICE_SECRET")?) else {
        return Ok(None);
    };
    // The address may be a secret, so the message does not repeat it.
    let is_valid = url::Url::parse(&url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    ensure!(is_valid, "PHOTOFINISH_NOTICE_URL must be an address that starts with http:// or https://");
    ensure!(
        key.is_some() || is_for_slack,
        "set PHOTOFINISH_NOTICE_SECRET, which signs what is sent to PHOTOFINISH_NOTICE_URL, or PHOTOFINISH_NOTICE_FORMAT=slack"
    );
    Ok(Some(NoticeWebhook { url: Secret::new(url), secret: key.map(Secret::new), is_for_slack }))
}
