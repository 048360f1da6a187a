//! Signing a person in through the App, and asking what they can reach.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::Request;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::app::Credentials;
use crate::models::{Installations, Repositories, Repository};
use crate::{ApiError, Transport};

pub struct SignIn<'a> {
    pub transport: &'a Arc<Transport>,
    pub app: &'a Credentials,
    pub redirect_uri: &'a str,
    /// PKCE's secret. It stays in the browser's cookie until the code comes back.
    pub verifier: &'a str,
}

#[derive(Clone, Deserialize)]
pub struct Person {
    pub id: i64,
    pub login: String,
}

impl SignIn<'_> {
    pub fn address(&self, state: &str) -> String {
        let challenge = URL_SAFE_NO_PAD.encode(Sha256::digest(self.verifier));
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs([
            ("client_id", self.app.client_id.as_str()),
            ("redirect_uri", self.redirect_uri),
            ("state", state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ]);
        format!("{}/login/oauth/authorize?{}", self.transport.addresses.web, query.finish())
    }

    /// Trades the code for the user's identity and token.
    pub async fn finish(&self, code: &str) -> Result<(Person, String), ApiError> {
        #[derive(Deserialize)]
        struct Answer {
            access_token: Option<String>,
            error: Option<String>,
        }
        let form = [
            ("client_id", self.app.client_id.as_str()),
            ("client_secret", &self.app.client_secret),
            ("redirect_uri", self.redirect_uri),
            ("code", code),
            ("code_verifier", self.verifier),
        ];
        let request = Request::post(format!("{}/login/oauth/access_token", self.transport.addresses.web))
            .header("content-type", "application/x-www-form-urlencoded");
        let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        // GitHub reports a refusal with status 200 too.
        let token = match self.transport.fetch(request, form).await? {
            Answer { access_token: Some(token), error: None } => token,
            Answer { error, .. } => return Err(ApiError::Refused(error.unwrap_or_default())),
        };
        // Not through a `Caller`, whose pause for one person's rate limit would hold up everyone's sign-in.
        let request = Request::get(format!("{}/user", self.transport.addresses.api))
            .header("authorization", format!("Bearer {token}"));
        Ok((self.transport.fetch(request, String::new()).await?, token))
    }
}

/// The repositories that both the person and the App can read.
pub async fn repositories(transport: &Arc<Transport>, user: i64, token: &str) -> Result<Vec<Repository>, ApiError> {
    let caller = transport.caller(&format!("user {user}"), Some(token.to_owned()));
    let mut all = Vec::new();
    for installation in caller.list("/user/installations", |page: Installations| page.installations).await? {
        let path = format!("/user/installations/{}/repositories", installation.id);
        match caller.list(&path, |page: Repositories| page.repositories).await {
            Ok(repositories) => all.extend(repositories),
            // The installation is suspended, or needs a single sign-on that the user has not passed.
            Err(ApiError::Forbidden(_) | ApiError::Missing) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(all)
}
