//! Mirrors, checkouts and history, through the `git` program.

mod checkout;
mod clone_url;
mod command;
mod completeness;
mod fetching;
mod files;
mod history;
mod mirror;
mod refs;
mod work_tree;

pub use clone_url::CloneUrl;
pub use command::GitError;
pub use fetching::Credentials;
pub use files::TrackedFile;
pub use mirror::Mirror;
pub use photofinish_launcher::Cancel;
pub use work_tree::WorkTree;
