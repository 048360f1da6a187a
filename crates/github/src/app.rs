//! The GitHub App: making it from a manifest, and acting as it.

use std::collections::HashMap;
use std::convert::identity;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use http::Method;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::models::{Installation, Repositories, Repository, Token};
use crate::transport::lock;
use crate::{ApiError, Caller, Transport};

/// A token lasts an hour. The API's is kept for most of that, since its ETags are of no use to the next one.
const API_TOKEN_REUSE: Duration = Duration::from_secs(50 * 60);
/// A runner must get most of the hour.
const CLONE_TOKEN_REUSE: Duration = Duration::from_secs(10 * 60);

/// The App's credentials. They have no `Debug`, so they cannot slip into a log.
#[derive(Clone, Serialize, Deserialize)]
pub struct Credentials {
    pub id: i64,
    pub name: String,
    pub html_url: String,
    pub owner: Owner,
    pub client_id: String,
    pub(crate) client_secret: String,
    pub webhook_secret: Option<String>,
    pem: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Owner {
    pub id: i64,
}

/// Our own addresses, for a manifest.
pub struct Callbacks {
    pub home: String,
    /// `None` where GitHub cannot reach us.
    pub webhook: Option<String>,
    pub created: String,
    pub installed: String,
    pub signed_in: String,
}

pub fn manifest(name: &str, callbacks: &Callbacks) -> Value {
    let mut manifest = json!({
        "name": name,
        "description": "Measures each pull request's benchmarks against its base.",
        "url": callbacks.home,
        "redirect_url": callbacks.created,
        "setup_url": callbacks.installed,
        "setup_on_update": true,
        "callback_urls": [callbacks.signed_in],
        // The App is private, since whoever installs it can run code on the runners.
        "public": false,
        "default_permissions": {
            "checks": "write",
            "pull_requests": "write",
            "contents": "read",
            "issues": "write",
            "merge_queues": "read",
            "metadata": "read",
        },
    });
    if let Some(url) = &callbacks.webhook {
        manifest["hook_attributes"] = json!({"url": url, "active": true});
        manifest["default_events"] =
            json!(["pull_request", "push", "merge_group", "issue_comment", "check_run", "check_suite", "repository"]);
    }
    manifest
}

/// Cached tokens with their creation times, by installation and by the repository that they are limited to.
type Tokens = HashMap<(i64, Option<i64>), (String, Instant)>;

pub struct Apps {
    transport: Arc<Transport>,
    tokens: Mutex<Tokens>,
}

impl Apps {
    pub fn new(transport: Arc<Transport>) -> Self {
        Self { transport, tokens: Mutex::default() }
    }

    /// Trades the code from GitHub's redirect for the new App's credentials.
    pub async fn create(&self, code: &str) -> Result<Credentials, ApiError> {
        if code.is_empty() || !code.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(ApiError::Missing);
        }
        let path = format!("/app-manifests/{code}/conversions");
        self.transport.caller("nobody", None).call(Method::POST, &path, None).await
    }

    pub async fn installations(&self, app: &Credentials) -> Result<Vec<Installation>, ApiError> {
        self.as_itself(app)?.list("/app/installations", identity).await
    }

    pub async fn repositories(&self, app: &Credentials, installation: i64) -> Result<Vec<Repository>, ApiError> {
        let caller = self.as_installed(app, installation).await?;
        caller.list("/installation/repositories", |page: Repositories| page.repositories).await
    }

    pub async fn as_installed(&self, app: &Credentials, installation: i64) -> Result<Caller, ApiError> {
        let (token, made) = self.token(app, (installation, None), API_TOKEN_REUSE).await?;
        Ok(self.transport.caller(&format!("installation {installation}"), Some(token)).with_token_made(made))
    }

    /// A token that can read the repository's contents and nothing else.
    pub async fn clone_token(&self, app: &Credentials, installation: i64, repository: i64) -> Result<String, ApiError> {
        Ok(self.token(app, (installation, Some(repository)), CLONE_TOKEN_REUSE).await?.0)
    }

    async fn token(
        &self,
        app: &Credentials,
        key: (i64, Option<i64>),
        reuse: Duration,
    ) -> Result<(String, Instant), ApiError> {
        if let Some(kept) = lock(&self.tokens).get(&key).filter(|(_, made)| made.elapsed() < reuse) {
            return Ok(kept.clone());
        }
        let (installation, repository) = key;
        let body =
            repository.map_or(json!({}), |id| json!({"repository_ids": [id], "permissions": {"contents": "read"}}));
        let path = format!("/app/installations/{installation}/access_tokens");
        let Token { token } = self.as_itself(app)?.call(Method::POST, &path, Some(&body)).await?;
        let new = (token, Instant::now());
        lock(&self.tokens).insert(key, new.clone());
        Ok(new)
    }

    /// Empties the cache. A token keeps the rights that it was made with, so new rights need new tokens.
    pub fn forget_tokens(&self) {
        lock(&self.tokens).clear();
    }

    fn as_itself(&self, app: &Credentials) -> Result<Caller, ApiError> {
        let now = chrono::Utc::now().timestamp();
        // The expiry is short of GitHub's ten-minute limit, in case our clock is ahead.
        let claims = json!({"iss": app.id.to_string(), "iat": now - 60, "exp": now + 480});
        let signed = EncodingKey::from_rsa_pem(app.pem.as_bytes())
            .and_then(|key| jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key))
            .map_err(|error| ApiError::Unauthorized(format!("the App's key cannot sign: {error}")))?;
        Ok(self.transport.caller("app", Some(signed)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Addresses;

    #[tokio::test]
    async fn the_apis_token_is_kept_longer_than_a_runners() {
        let apps = Apps::new(Transport::new(Addresses::new(Some("http://127.0.0.1".to_owned()), None, None)).unwrap());
        // It has no key, so asking for a new token fails before anything is sent.
        let app = json!({"id": 1, "name": "", "html_url": "", "owner": {"id": 1}, "client_id": "", "client_secret": "", "pem": ""});
        let app = serde_json::from_value(app).unwrap();
        for (minutes, are_kept) in [(9, (true, true)), (11, (true, false)), (49, (true, false)), (51, (false, false))] {
            let made = Instant::now() - Duration::from_secs(minutes * 60);
            lock(&apps.tokens).extend([None, Some(2)].map(|repository| ((1, repository), (String::new(), made))));
            assert_eq!(
                (apps.as_installed(&app, 1).await.is_ok(), apps.clone_token(&app, 1, 2).await.is_ok()),
                are_kept
            );
        }
    }
}
