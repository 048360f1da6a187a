//! Verifies the token by which a job of GitHub Actions says where it runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http::Request;
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;

use crate::{ApiError, Transport};

const KEYS_LAST: Duration = Duration::from_secs(3600);
/// The least time between fetches of the keys, since anyone can send a token that names an unknown key.
const BETWEEN_FETCHES: Duration = Duration::from_secs(30);

#[derive(Debug, Deserialize)]
pub struct Claims {
    pub repository_id: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub event_name: String,
}

impl Claims {
    /// A job may upload for its own branch or pull request. Only a job on the default branch may upload for others.
    pub fn may_upload(&self, pull_request: Option<i32>, branch: Option<&str>, default_branch: Option<&str>) -> bool {
        let own_branch = self.reference.strip_prefix("refs/heads/");
        let is_default = own_branch.is_some() && own_branch == default_branch;
        match (self.event_name.as_str(), pull_request) {
            (_, Some(number)) if self.reference == format!("refs/pull/{number}/merge") => true,
            (_, Some(_)) => is_default,
            // These events may have checked out a pull request's code, so they cannot upload for a branch.
            ("pull_request" | "pull_request_target" | "issue_comment", None) => false,
            (_, None) if self.reference.starts_with("refs/tags/") => branch.is_none(),
            (_, None) => is_default || own_branch.is_some() && own_branch == branch,
        }
    }
}

pub struct Verifier {
    transport: Arc<Transport>,
    keys: tokio::sync::Mutex<Option<(JwkSet, Instant)>>,
}

pub fn is_a_token(text: &str) -> bool {
    jsonwebtoken::decode_header(text).is_ok()
}

impl Verifier {
    pub fn new(transport: Arc<Transport>) -> Self {
        Self { transport, keys: tokio::sync::Mutex::default() }
    }

    /// Returns the token's claims, or `Unauthorized` if it is not valid.
    pub async fn verify(&self, token: &str, audience: &str) -> Result<Claims, ApiError> {
        let bad = |error: jsonwebtoken::errors::Error| ApiError::Unauthorized(error.to_string());
        let key = self.key(&jsonwebtoken::decode_header(token).map_err(bad)?.kid.unwrap_or_default()).await?;
        let mut rules = Validation::new(Algorithm::RS256);
        rules.set_audience(&[audience]);
        rules.set_issuer(&[&self.transport.addresses.issuer]);
        rules.set_required_spec_claims(&["exp", "aud", "iss"]);
        rules.validate_nbf = true;
        Ok(jsonwebtoken::decode(token, &key, &rules).map_err(bad)?.claims)
    }

    async fn key(&self, id: &str) -> Result<DecodingKey, ApiError> {
        #[derive(Deserialize)]
        struct Discovery {
            jwks_uri: String,
        }
        let mut keys = self.keys.lock().await;
        let serves = |(set, fetched): &(JwkSet, Instant)| {
            fetched.elapsed() < if set.find(id).is_some() { KEYS_LAST } else { BETWEEN_FETCHES }
        };
        if !keys.as_ref().is_some_and(serves) {
            let discovery = format!("{}/.well-known/openid-configuration", self.transport.addresses.issuer);
            let Discovery { jwks_uri } = self.transport.fetch(Request::get(discovery), String::new()).await?;
            *keys = Some((self.transport.fetch(Request::get(jwks_uri), String::new()).await?, Instant::now()));
        }
        (keys.as_ref().and_then(|(set, _)| DecodingKey::from_jwk(set.find(id)?).ok()))
            .ok_or_else(|| ApiError::Unauthorized("its key is not one of the issuer's".to_owned()))
    }
}
