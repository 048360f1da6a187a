//! Sessions and tokens.

pub(crate) mod runner_tokens;
pub(crate) mod sessions;
mod upload_tokens;
