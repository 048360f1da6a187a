//! Signing in, and what each caller may do. A handler states its need by the extractor that it takes.

pub(crate) mod oauth_state;
mod repository;
mod runner;
pub(crate) mod secret;
pub(crate) mod session;
mod tokens;
mod uploader;
mod viewer;

pub(crate) use repository::*;
pub(crate) use runner::Runner;
pub(crate) use tokens::*;
pub(crate) use uploader::Uploader;
pub(crate) use viewer::*;
