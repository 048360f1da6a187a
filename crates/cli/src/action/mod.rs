//! `photofinish action`: the steps of the GitHub Action that compares. They hand their results on in files, since the
//! report's address is known only once the workflow has uploaded it.

mod comment;
mod commits;
mod publish;
mod results;
mod workflow;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use photofinish_git::WorkTree;

use crate::local::measuring;
use crate::signals;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Measure the commits of the workflow's event
    Measure {
        /// The directory for the results
        #[arg(long, value_name = "DIR")]
        save: PathBuf,
        /// Compare against this, in place of the event's base
        #[arg(long, value_name = "REVISION")]
        base: Option<String>,
        #[command(flatten)]
        flags: Box<measuring::Flags>,
    },
    /// Judge the shards that other jobs have measured
    Merge {
        /// The directory for the results
        #[arg(long, value_name = "DIR")]
        save: PathBuf,
        /// The directory into which the shards' artifacts were downloaded
        shards: PathBuf,
    },
    /// Write the summary, the annotations and the comment, and exit by the gate
    Publish(publish::Args),
}

pub async fn run(command: Command) -> anyhow::Result<ExitCode> {
    let (directory, result) = match command {
        Command::Publish(args) => return publish::run(args).await,
        Command::Merge { save, shards } => (save, results::merge(&shards)),
        Command::Measure { save, base, flags } => {
            // The project's output must not be taken for workflow commands.
            let _paused = workflow::pause_commands()?;
            let measured = signals::until_interrupted(move |cancel| {
                let work_tree = WorkTree::find(&flags.repo, cancel).context("run actions/checkout before this step")?;
                let commits = commits::of_event(&work_tree, base.as_deref(), flags.head_setup.is_some())?;
                measuring::measure(work_tree, commits, &flags, cancel)
            });
            (save, measured.await)
        }
    };
    results::write(&directory, result).with_context(|| format!("cannot write to {}", directory.display()))?;
    Ok(ExitCode::SUCCESS)
}
