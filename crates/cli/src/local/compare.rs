//! `photofinish compare`: the service's engine and verdicts, on a local repository.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use photofinish_core::comparison::{Comparison, Revision, Row};
use photofinish_core::stats::verdict::Status;
use photofinish_core::text;
use photofinish_git::WorkTree;

use super::measuring::{self, Commits};
use super::report;
use crate::output::{ComparisonFormat, print_comparison};
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// The branch, tag or commit to compare against
    base: String,
    /// The revision to judge [default: a copy of the work tree as it is]
    head: Option<String>,
    /// Compare against the commit at which head left BASE, as for a pull request into BASE
    #[arg(long)]
    merge_base: bool,
    #[command(flatten)]
    flags: measuring::Flags,
    #[arg(long, value_enum, default_value_t = ComparisonFormat::Table)]
    format: ComparisonFormat,
    /// Also write the comparison with its samples and stacks to this file, for `photofinish report`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.save.iter().try_for_each(|path| report::check_destination(path))?;
    signals::until_interrupted(move |cancel| {
        let work_tree = WorkTree::find(&args.flags.repo, cancel)?;
        let commits = args.commits(&work_tree)?;
        let saved = measuring::measure(work_tree, commits, &args.flags, cancel)?;
        // Each output is tried, so that the result is lost only if both fail.
        let written = args.save.iter().try_for_each(|path| report::save(&saved, path));
        let code = print_comparison(&saved, args.format)?;
        print_repeat_commands(&args, &saved.comparison);
        written.map(|()| code)
    })
    .await
}

/// On standard error, so that they stay out of what is saved or pasted.
fn print_repeat_commands(args: &Args, comparison: &Comparison) {
    let red = comparison.benchmarks.iter().filter(|row| matches!(row.status, Status::Regression | Status::Failed));
    let mut filters: Vec<String> = red.map(Row::filter_flag).collect();
    filters.dedup();
    let Some(command) = args.command_without_filter().filter(|_| !filters.is_empty()) else { return };
    let lines: String = filters.iter().map(|filter| format!("  {command} {filter}\n")).collect();
    let _ = write!(io::stderr(), "\nTo measure one of these again by itself:\n{}", text::printable(&lines));
}

impl Args {
    fn commits(&self, work_tree: &WorkTree) -> anyhow::Result<Commits> {
        let head_name = self.head.clone().unwrap_or_else(|| "HEAD".to_owned());
        let (named, head) = (work_tree.resolve(&self.base)?, work_tree.resolve(&head_name)?);
        let (base, tip) = if self.merge_base {
            let base = work_tree.merge_base(&named, &head)?.with_context(|| {
                format!(
                    "{} and {head_name} share no commit; in a shallow clone, run `git fetch --unshallow`",
                    self.base
                )
            })?;
            (base, Some(named))
        } else {
            (named, None)
        };
        let (base, head) = (Revision::new(base, Some(self.base.clone())), Revision::new(head, Some(head_name)));
        Ok(Commits { base, head, tip, takes_edits: self.head.is_none() })
    }

    fn command_without_filter(&self) -> Option<String> {
        // A config from standard input is gone, and the same command would wait for another.
        if self.flags.has_piped_config() {
            return None;
        }
        let words: Vec<String> = ([self.base.clone()].into_iter().chain(self.head.clone()))
            .chain(self.merge_base.then(|| "--merge-base".to_owned()))
            .chain(self.flags.without_filter())
            .collect();
        Some(format!("photofinish compare {}", shlex::try_join(words.iter().map(String::as_str)).ok()?))
    }
}
