//! `photofinish backfill`: queues past commits of the default branch.

use std::num::NonZeroUsize;

use photofinish_core::api::Backfill;
use photofinish_core::model::RepoName;
use photofinish_core::text;

use super::connection::{CONNECTION_HELP, connect_as_admin};
use super::upload::origin;
use crate::output::print;

#[derive(clap::Args)]
#[command(after_help = CONNECTION_HELP)]
pub struct Args {
    /// [default: the checkout's, on GitHub]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<RepoName>,
    /// Every Nth commit, and the newest [default: all]
    #[arg(long, value_name = "N")]
    every: Option<NonZeroUsize>,
    /// The commits with a tag, and the newest
    #[arg(long, conflicts_with = "every")]
    tags: bool,
    /// Look no further back than N commits
    #[arg(long, value_name = "N")]
    last: Option<usize>,
    /// Print the estimate, and queue nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(Args { repo, every, tags, last, dry_run }: Args) -> anyhow::Result<()> {
    let (repository, client) = (origin::repository(repo)?, connect_as_admin()?);
    let answer = client.backfill(&repository, &Backfill { every, tags, last, dry_run }).await?;
    let mut report = format!(
        "{} {} of {}; {} measured or queued already.\n",
        if dry_run { "Would queue" } else { "Queued" },
        text::count(answer.commits.len(), "commit"),
        text::single_line(&answer.branch),
        answer.known,
    );
    if !answer.commits.is_empty() {
        let time = match (answer.seconds / 60.0).ceil() {
            minutes @ ..120.0 => text::count(minutes as usize, "minute"),
            minutes => text::count((minutes / 60.0).round() as usize, "hour"),
        };
        report += &match answer.from_past_jobs {
            true => format!("By the recent jobs, one runner needs about {time}."),
            false => format!("By the suites' budgets, one runner needs up to {time}, and the time for set-ups."),
        };
        report += &format!(" Pull requests and pushes go first.\n{}/repos/{repository}/runs", client.url());
    }
    print(&report)
}
