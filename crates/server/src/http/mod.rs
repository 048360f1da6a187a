//! The table of routes, and what every request passes through.

pub(crate) mod assets;
mod error;
mod extractors;
pub(crate) mod headers;
mod health;
pub(crate) mod large_answer;
mod large_json;
pub(crate) mod limits;
pub(crate) mod rates;
mod route;
pub(crate) mod router;

pub(crate) use error::*;
pub(crate) use extractors::*;
pub(crate) use large_json::LargeJson;
