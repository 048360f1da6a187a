//! GitHub's webhook payloads and API calls. It knows nothing of our tables.

mod addresses;
pub mod app;
mod errors;
pub mod models;
pub mod oidc;
pub mod payload;
mod publishing;
mod repository;
pub mod sign_in;
pub mod signature;
mod transport;

pub use addresses::Addresses;
pub use errors::ApiError;
pub use publishing::{
    Button, COMMENT_MARKER, CheckRun, CommitStatus, Conclusion, MAX_TEXT_BYTES, Progress, StatusState,
};
pub use repository::RepositoryApi;
pub use transport::{Caller, Transport};
