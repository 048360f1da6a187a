//! Results that were measured elsewhere.

mod receiving;
pub(crate) mod routes;
pub(crate) mod tokens;
pub(crate) mod unpaired;
pub(crate) mod upload_judge;
