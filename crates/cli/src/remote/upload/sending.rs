//! What both kinds of upload need to reach the server: a client with credentials, and the limit on size.

use anyhow::{Context, ensure};
use photofinish_client::Client;
use photofinish_core::api::MAX_UPLOAD_BYTES;

use crate::remote::connection::{connect_as_admin, server_url};
use crate::settings::environment::variable;

/// The server would close the connection before it could say why.
pub fn refuse_if_too_large(upload: &impl serde::Serialize, remedy: &str) -> anyhow::Result<()> {
    let is_within = serde_json::to_vec(upload)?.len() <= MAX_UPLOAD_BYTES;
    ensure!(is_within, "the limit for one upload is {} MiB of results; {remedy}", MAX_UPLOAD_BYTES >> 20);
    Ok(())
}

pub fn has_credentials() -> bool {
    has_token() || oidc_source().is_some()
}

fn has_token() -> bool {
    variable("PHOTOFINISH_TOKEN").or(variable("PHOTOFINISH_TOKEN_FILE")).is_some()
}

fn oidc_source() -> Option<(String, String)> {
    variable("ACTIONS_ID_TOKEN_REQUEST_URL").zip(variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
}

/// With no token set, a GitHub Actions job that has `id-token: write` authenticates with its OIDC token.
pub async fn client() -> anyhow::Result<Client> {
    let Some((address, bearer)) = oidc_source().filter(|_| !has_token()) else { return connect_as_admin() };
    let server = server_url();
    let token = Client::new(&address, &bearer)?.oidc_token(server.trim_end_matches('/')).await;
    Ok(Client::new(&server, &token.context("GitHub Actions gave no OIDC token")?)?)
}
