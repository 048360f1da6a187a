//! The fake GitHub's state, which tests read and change.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::response::{Html, IntoResponse, Response};
use chrono::{SecondsFormat, Utc};
use serde_json::{Value, json};

use super::keys;
use crate::payloads::{REPOSITORY, WEBHOOK_SECRET};

pub(super) const APP_ID: i64 = 7;
pub(super) const INSTALLATION_ID: i64 = 99;
pub(super) const CLIENT_SECRET: &str = "client-secret-for-tests";

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The request is refused with this HTTP code and a `retry-after` header.
    Refuse(u16),
    /// The hourly rate limit is used up: a 403 with `x-ratelimit-reset`.
    Exhausted,
    /// The request is carried out, and answered with a 502.
    LoseAnswer,
}

/// What a token can do.
#[derive(Clone, Debug)]
pub(super) enum Grant {
    Nobody,
    App,
    /// An installation's token, with its permissions.
    Installation(Value),
    User(String),
    PersonalToken,
}

#[derive(Default)]
pub struct World {
    pub(super) web: String,
    pub id: i64,
    pub name: String,
    pub is_private: bool,
    /// The work tree whose commits are served. With `None`, the repository accepts only commit statuses.
    pub git: Option<PathBuf>,
    /// The account that the App is installed on.
    pub installed_on: Option<String>,
    pub manifest: Option<Value>,
    /// The webhook's URL and secret.
    pub hook: Option<(String, String)>,
    /// `read` or `write`, by login.
    pub rights: HashMap<String, &'static str>,
    /// The login of the user who signs in next. If it is empty, the user denies access.
    pub visitor: String,
    pub pulls: BTreeMap<u32, Value>,
    /// The pull request that was merged with each commit.
    pub merged: HashMap<String, u32>,
    pub issues: BTreeMap<u32, Value>,
    pub comments: Vec<Value>,
    pub checks: Vec<Value>,
    pub statuses: Vec<PostedStatus>,
    pub reactions: Vec<(i64, String)>,
    /// Each fault hits the first request that matches its method and part of a path, such as `POST /comments`.
    pub faults: Vec<(&'static str, Fault)>,
    pub is_down: bool,
    /// How long each new installation token gets a 401, as it can on GitHub.
    pub token_delay: Duration,
    /// Requests for LFS files that were not for this repository, each with whether it had credentials.
    pub stray_lfs_requests: Vec<bool>,
    /// A pattern of calls that a proxy answers with HTML, such as `POST /comments` or `* /`, and the count so far.
    pub intercepted: Option<(&'static str, usize)>,
    /// Deliveries that were not sent, since `is_holding` was set.
    pub held: Vec<(String, Value)>,
    pub is_holding: bool,
    /// Requests that break the real GitHub's rules: on rate limits, permissions or content.
    pub violations: Vec<String>,
    pub unchanged_answers: usize,
    pub(super) last_push: Value,
    pub(super) limited: Option<(Instant, Instant)>,
    pub(super) last_write: Option<Instant>,
    pub(super) tokens: HashMap<String, Grant>,
    /// When each installation token begins to work.
    pub(super) known_from: HashMap<String, Instant>,
    /// The codes of sign-ins under way, each with its login and PKCE challenge.
    pub(super) codes: HashMap<String, (String, String)>,
}

pub(super) fn now() -> String {
    Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true)
}

pub(super) fn user(login: &str) -> Value {
    let id = login.bytes().fold(0, |id: i64, byte| (id * 31 + i64::from(byte)) % 1_000_003);
    json!({"login": login, "id": id, "type": if login.ends_with("[bot]") { "Bot" } else { "User" }})
}

impl World {
    pub(super) fn new(web: &str) -> Self {
        Self {
            web: web.to_owned(),
            id: 42,
            name: REPOSITORY.to_owned(),
            is_private: true,
            rights: [("maintainer", "write"), ("reader", "read")]
                .map(|(login, right)| (login.to_owned(), right))
                .into(),
            tokens: [(TOKEN.to_owned(), Grant::PersonalToken)].into(),
            ..Self::default()
        }
    }

    /// Adds a plain webhook, as a maintainer would by hand, with no App.
    pub fn add_hook(&mut self, service_url: &str) {
        self.hook = Some((format!("{service_url}/webhooks/github"), WEBHOOK_SECRET.to_owned()));
    }

    pub fn revoke_sign_ins(&mut self) {
        self.tokens.retain(|_, grant| !matches!(grant, Grant::User(_)));
    }

    pub fn expire_installation_tokens(&mut self) {
        self.tokens.retain(|_, grant| !matches!(grant, Grant::Installation(_)));
    }

    /// Lets the personal token expire, or makes it work again, as a replacement would.
    pub fn accept_personal_token(&mut self, is_accepted: bool) {
        self.tokens.remove(TOKEN);
        self.tokens.extend(is_accepted.then(|| (TOKEN.to_owned(), Grant::PersonalToken)));
    }

    /// The proxy's answer, if the call never reaches GitHub.
    pub(super) fn intercept(&mut self, method: &str, path: &str) -> Option<Response> {
        let (calls, answered) = self.intercepted.as_mut()?;
        let (of, part) = calls.split_once(' ')?;
        ([method, "*"].contains(&of) && path.contains(part)).then(|| {
            *answered += 1;
            Html("<html><body>Back in a moment</body></html>").into_response()
        })
    }

    /// The permissions of an installation's token.
    pub fn permissions_of(&self, token: &str) -> Option<&Value> {
        let Grant::Installation(permissions) = self.tokens.get(token)? else { return None };
        Some(permissions)
    }

    /// The `GITHUB_TOKEN` of a workflow's job. On GitHub too, it is a token of an installed App.
    pub fn workflow_token(&mut self, permissions: Value) -> String {
        self.installed_on.get_or_insert_with(|| "acme".to_owned());
        self.issue("ghs", Grant::Installation(permissions))
    }

    pub(super) fn issue(&mut self, prefix: &str, grant: Grant) -> String {
        let token = format!("{prefix}_{APP_ID}_{:032x}", fastrand::u128(..));
        self.tokens.insert(token.clone(), grant);
        token
    }

    pub(super) fn repository(&self) -> Value {
        json!({
            "id": self.id, "full_name": self.name, "private": self.is_private, "default_branch": "main",
            "clone_url": format!("{}/{}.git", self.web, self.name),
        })
    }

    pub(super) fn add_comment(&mut self, number: u32, login: &str, body: &str, by_api: bool) -> Value {
        let (id, time) = (i64::from(fastrand::u32(..)), now());
        let comment = json!({
            "id": id, "body": body, "user": user(login), "created_at": time, "updated_at": time,
            "html_url": format!("{}/{}/pull/{number}#issuecomment-{id}", self.web, self.name),
            "number": number, "by_api": by_api,
        });
        self.comments.push(comment.clone());
        comment
    }

    pub(super) fn run_git(&self, args: &[&str]) -> Option<String> {
        let output = Command::new("git").current_dir(self.git.as_ref()?).args(args).output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    }

    pub(super) fn oidc_token(&self, audience: &str, own: &Value) -> String {
        let now = Utc::now().timestamp();
        let mut claims = json!({
            "iss": format!("{}/_services/token", self.web), "aud": audience, "nbf": now - 5, "exp": now + 300,
            "repository_id": self.id.to_string(), "ref": "refs/heads/main", "event_name": "push",
        });
        own.as_object().unwrap().iter().for_each(|(name, value)| claims[name] = value.clone());
        keys::sign(&claims)
    }
}

pub const TOKEN: &str = "github-token-for-tests";

pub(crate) type Shared = Arc<Mutex<World>>;

#[derive(Clone, Debug)]
pub struct PostedStatus {
    pub repository: String,
    pub sha: String,
    pub state: String,
    pub description: String,
    pub target_url: String,
}
