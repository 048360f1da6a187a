//! Who may take jobs: the bearer of a runner token, the built-in runner, or the administrator.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use photofinish_core::api::INSTANCE_HEADER;
use photofinish_store::{Grant, LeaseHolder};
use sha2::{Digest, Sha256};

use super::{bearer_token, token_hash};
use crate::App;
use crate::http::{Error, Result};

pub(crate) struct Runner(pub LeaseHolder);

impl FromRequestParts<App> for Runner {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let refusal = || Error::unauthorized("This needs a runner token that is not revoked.");
        let (token, settings) = (bearer_token(&parts.headers).ok_or_else(refusal)?, &app.settings);
        let instance = parts.headers.get(INSTANCE_HEADER).map_or(&[][..], |value| value.as_bytes());
        let (hash, is_administrator) = (token_hash(token), settings.admin_token.is(token));
        let grant = match is_administrator || settings.built_in_token.is(token) {
            true => Grant::default(),
            false => app.store.grant(&hash, settings.runner_token.is(token)).await?.ok_or_else(refusal)?,
        };
        let key = Sha256::new().chain_update(hash).chain_update(instance).finalize().to_vec();
        Ok(Self(LeaseHolder { key, grant, holds_all: is_administrator && instance.is_empty() }))
    }
}
