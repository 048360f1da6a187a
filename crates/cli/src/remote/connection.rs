//! Finds the server and the token that a command is to use.

use std::path::Path;

use anyhow::Context;
use photofinish_client::Client;

use crate::settings::data_dir::{self, ADMIN_TOKEN, SecretName};
use crate::settings::environment::{self, variable};

const DEFAULT_URL: &str = "http://127.0.0.1:8080";
pub const CONNECTION_HELP: &str =
    "PHOTOFINISH_URL names the server [default: http://127.0.0.1:8080], and PHOTOFINISH_TOKEN holds the token.";

pub fn connect_as_admin() -> anyhow::Result<Client> {
    connect(&ADMIN_TOKEN)
}

/// On the server's own machine, the token can come from its default data directory.
pub fn connect(secret: &SecretName) -> anyhow::Result<Client> {
    connect_from(secret, data_dir::default_data(data_dir::SERVICE).ok().as_deref())
}

pub fn connect_from(secret: &SecretName, data_dir: Option<&Path>) -> anyhow::Result<Client> {
    let url = server_url();
    let own_token = || {
        url::Url::parse(&url).ok().filter(photofinish_core::model::is_loopback)?;
        environment::secret(secret.variable).ok()?.or_else(|| secret.read(data_dir?).ok())
    };
    let token = (environment::secret("PHOTOFINISH_TOKEN")?.or_else(own_token)).with_context(|| {
        format!("PHOTOFINISH_TOKEN is not set: the server keeps it in the file {} of its data directory", secret.file)
    })?;
    Ok(Client::new(&url, &token)?)
}

pub fn server_url() -> String {
    variable("PHOTOFINISH_URL").unwrap_or_else(|| DEFAULT_URL.to_owned())
}
