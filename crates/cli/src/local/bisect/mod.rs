//! `photofinish bisect`: finds the commits that made benchmarks slower, on a local repository.

mod run;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use photofinish_core::bisection::Findings;
use photofinish_core::comparison::Revision;
use photofinish_core::stats::verdict::Status;
use photofinish_core::{report, text};
use photofinish_git::WorkTree;
use run::Bisected;
use serde::Serialize;

use super::measuring;
use super::report::{check_destination, save};
use crate::output::{ComparisonFormat, print, print_comparison, print_json};
use crate::signals;

#[derive(clap::Args)]
#[command(mut_arg("shard", |flag| flag.hide(true)), mut_arg("head_setup", |flag| flag.hide(true)))]
pub struct Args {
    /// A branch, tag or commit from before the slowdown
    good: String,
    /// A revision that has the slowdown
    #[arg(default_value = "HEAD")]
    bad: String,
    /// Start where BAD left GOOD. That is done anyway where the two have parted
    #[arg(long)]
    merge_base: bool,
    #[command(flatten)]
    flags: measuring::Flags,
    /// `html` and `code-quality` show the comparison of the worst culprit with the commit before it
    #[arg(long, value_enum, default_value_t = ComparisonFormat::Table)]
    format: ComparisonFormat,
    /// Also write the worst culprit's comparison to this file, for `photofinish report`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

#[derive(Serialize)]
struct Json<'a> {
    good: &'a Revision,
    bad: &'a Revision,
    commits: usize,
    comparisons: usize,
    #[serde(flatten)]
    findings: &'a Findings,
    /// Why the search did not end, if it did not.
    problem: Option<String>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(args.flags.shard.is_none(), "--shard is for `compare`: each step of a bisection depends on the last");
    ensure!(args.flags.head_setup.is_none(), "--head-setup is for `compare`: here any commit may be head or base");
    args.save.iter().try_for_each(|path| check_destination(path))?;
    signals::until_interrupted(move |cancel| {
        let work_tree = WorkTree::find(&args.flags.repo, cancel)?;
        let (good, bad) = (work_tree.resolve(&args.good)?, work_tree.resolve(&args.bad)?);
        let is_in_order = work_tree.merge_base(&good, &bad)?.as_ref() != Some(&bad);
        ensure!(is_in_order, "{} has no commit that {} lacks; name the older revision first", args.bad, args.good);
        let sources = args.flags.sources(work_tree, &good, &bad)?;
        let line = sources.mirror().line_between(&good, &bad)?.with_context(|| {
            format!("{} and {} share no commit; in a shallow clone, run `git fetch --unshallow`", args.good, args.bad)
        })?;
        let start = line.first().map_or(good.clone(), |commit| commit.sha.clone());
        if start != good && !args.merge_base {
            eprintln!("{} left {} at {}, so the search starts there", args.bad, args.good, start.short());
        }
        let label = (start == good).then(|| args.good.clone());
        let ends = [Revision::new(start, label), Revision::new(bad, Some(args.bad.clone()))];
        args.print(&run::bisect(sources, &line, ends, &args.flags, cancel)?, line.len() - 1)
    })
    .await
}

impl Args {
    fn print(&self, bisected: &Bisected, commits: usize) -> anyhow::Result<ExitCode> {
        let Bisected { ends, findings, problem, comparisons, .. } = bisected;
        let written = self.save.iter().try_for_each(|path| save(bisected.worst(), path));
        let (good, bad) = (&ends.comparison.base, &ends.comparison.head);
        let summary = format!(
            "{} in the {} from {good} to {bad}, after {}",
            report::summary_of_findings(findings),
            text::count(commits, "commit"),
            text::count(*comparisons, "comparison"),
        );
        let ends_agree = ends.comparison.count(Status::Regression) == 0;
        match self.format {
            ComparisonFormat::Json => {
                let problem = match problem {
                    Some(problem) => Some(problem.to_string()),
                    None => (ends_agree && ends.exit_code() != 0).then(|| ends.comparison.headline.clone()),
                };
                print_json(&Json { good, bad, commits, comparisons: *comparisons, findings, problem })?;
                let _ = writeln!(io::stderr(), "{}", text::single_line(&summary));
            }
            ComparisonFormat::Table if !ends_agree => print(&report::bisection_on_terminal(findings, &summary))?,
            ComparisonFormat::Markdown if !ends_agree => print(&report::bisection_in_markdown(findings, &summary))?,
            // With nothing to search for, the comparison of the ends says why.
            format => _ = print_comparison(bisected.worst(), format)?,
        }
        written?;
        if let Some(problem) = problem {
            anyhow::bail!("the search did not end: {problem:#}");
        }
        Ok(if ends_agree { ends.exit_code() } else { u8::from(!findings.is_empty()) }.into())
    }
}
