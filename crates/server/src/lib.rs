//! The web service: routes, pages and background work. Its only state is in the store.

mod app;
mod auth;
mod bisections;
mod capacity;
mod comparisons;
mod fleet;
mod git;
mod github;
mod history;
mod http;
mod metrics;
mod notices;
mod repositories;
mod runs;
mod serve;
mod tasks;
mod ui;
mod uploads;

pub(crate) use app::App;
pub use app::{GitHubSettings, NoticeWebhook, Settings};
pub use auth::secret::Secret;
pub use comparisons::report::html_report;
pub use serve::{prepare, serve};
