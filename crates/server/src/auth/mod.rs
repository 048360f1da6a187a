//! Signing in, and what each caller may do. A handler states its need by the extractor that it takes.

pub(crate) mod oauth_state;
mod repository;
mod runner;
mod sealed_token;
pub(crate) mod secret;
pub(crate) mod session;
mod uploader;
mod viewer;

pub(crate) use repository::*;
pub(crate) use runner::Runner;
pub(crate) use secret::{bearer_token, token_hash};
pub(crate) use uploader::Uploader;
pub(crate) use viewer::*;
