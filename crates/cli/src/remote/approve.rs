//! `photofinish approve`: lets a fork's head run.

use photofinish_core::api::Approve;
use photofinish_core::model::{RepoName, Sha};

use super::connection::{CONNECTION_HELP, connect_as_admin};
use crate::output::print;

#[derive(clap::Args)]
#[command(after_help = CONNECTION_HELP)]
pub struct ApproveArgs {
    #[arg(value_name = "OWNER/NAME")]
    repository: RepoName,
    /// The pull request's number
    number: i32,
    /// The whole id of the commit that you have read
    #[arg(value_name = "SHA")]
    commit: Sha,
}

pub async fn approve(ApproveArgs { repository, number, commit }: ApproveArgs) -> anyhow::Result<()> {
    let queued = connect_as_admin()?.approve(&repository, number, &Approve { commit: commit.to_string() }).await?;
    print(&format!("Approved {}: {}", commit.short(), queued.url))
}
