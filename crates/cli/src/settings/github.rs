//! The settings that say where GitHub is, and how we talk to it.

use anyhow::anyhow;
use photofinish_core::config::TimeLimit;
use photofinish_github::Addresses;
use photofinish_server::{GitHubSettings, Secret};

use super::environment::{secret, variable, web_address};

pub fn settings() -> anyhow::Result<GitHubSettings> {
    let poll = variable("PHOTOFINISH_GITHUB_POLL").map(|period| period.parse::<TimeLimit>()).transpose();
    let poll = poll.map_err(|cause| anyhow!("PHOTOFINISH_GITHUB_POLL: {cause}"))?.map(TimeLimit::duration);
    anyhow::ensure!(poll.is_none_or(|period| period.as_secs() > 0), "PHOTOFINISH_GITHUB_POLL must be 1s or more");
    let token = secret("PHOTOFINISH_GITHUB_TOKEN")?;
    let is_a_token = |token: &String| token.bytes().all(|byte| byte.is_ascii_graphic());
    anyhow::ensure!(
        token.as_ref().is_none_or(is_a_token),
        "PHOTOFINISH_GITHUB_TOKEN has a space or an unusual character"
    );
    let owners = variable("PHOTOFINISH_GITHUB_OWNERS").unwrap_or_default();
    Ok(GitHubSettings {
        addresses: Addresses::new(
            web_address("PHOTOFINISH_GITHUB_URL")?,
            web_address("PHOTOFINISH_GITHUB_API_URL")?,
            web_address("PHOTOFINISH_GITHUB_OIDC_ISSUER")?,
        ),
        token: token.map(Secret::new),
        poll,
        other_owners: owners.split([',', ' ']).filter(|owner| !owner.is_empty()).map(str::to_owned).collect(),
    })
}
