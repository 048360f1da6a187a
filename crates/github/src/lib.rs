//! GitHub's webhook payloads and API calls. It knows nothing of our tables.

mod payload;
pub mod signature;
mod statuses;

pub use payload::{Event, PayloadError, PullRequestEvent, PushEvent};
pub use statuses::{ApiError, Client, CommitStatus, StatusState};
