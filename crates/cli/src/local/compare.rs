//! `photofinish compare`: the service's engine and verdicts, on a local repository.

use std::path::PathBuf;
use std::process::ExitCode;

use photofinish_core::comparison::{Comparison, GateContext, Revision, SuiteVerdict};
use photofinish_core::config::{Filter, Label, ShellCommand, Threshold, TimeLimit};
use photofinish_core::judge;
use photofinish_engine::Cancel;
use photofinish_git::WorkTree;

use super::sources::Sources;
use crate::output::{ComparisonFormat, print_comparison};
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// The branch, tag or commit to compare against
    base: String,
    /// The revision to judge [default: a copy of the work tree as it is]
    head: Option<String>,
    /// The repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Use this file on both sides, in place of their photofinish.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Measure only the benchmarks whose names match, in place of the config's filters
    #[arg(long, value_name = "REGEX")]
    filter: Option<Filter>,
    /// The smallest change that counts, such as 2%, where no rule sets another [default: the config's]
    #[arg(long, value_name = "PERCENT")]
    threshold: Option<Threshold>,
    /// Measuring time for each suite, such as 5m [default: the config's]
    #[arg(long, value_name = "TIME")]
    budget: Option<TimeLimit>,
    /// Run this after head's set-up, for example to try another version of a dependency
    #[arg(long, value_name = "CMD")]
    head_setup: Option<ShellCommand>,
    /// Something that this machine offers, for suites that name it in `needs`
    #[arg(long = "label", value_name = "L")]
    labels: Vec<Label>,
    /// Measure every benchmark in full, even one that runs nothing that differs
    #[arg(long)]
    measure_unreached: bool,
    /// Set up and measure in the sandbox that runners use
    #[arg(long)]
    sandbox: bool,
    #[arg(long, value_enum, default_value_t = ComparisonFormat::Table)]
    format: ComparisonFormat,
    /// Show the set-up's output on a terminal too
    #[arg(long, short)]
    verbose: bool,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let format = args.format;
    print_comparison(&signals::until_interrupted(move |cancel| compare(&args, cancel)).await?, format)
}

fn compare(args: &Args, cancel: &Cancel) -> anyhow::Result<Comparison> {
    let work_tree = WorkTree::find(&args.repo, cancel)?;
    let base = Revision::new(work_tree.resolve(&args.base)?, Some(args.base.clone()));
    let head_name = args.head.clone().unwrap_or_else(|| "HEAD".to_owned());
    let mut head = Revision::new(work_tree.resolve(&head_name)?, Some(head_name));

    let mut sources = Sources::new(work_tree, base.sha.clone(), head.sha.clone(), args.sandbox)?;
    head.dirty = args.head.is_none() && sources.take_edits()?;

    let mut plan = sources.plan(args.config.as_deref())?;
    anyhow::ensure!(
        !plan.suites.is_empty(),
        "the config has no [[suite]] to run; `photofinish diff` compares result files"
    );
    plan.threshold = args.threshold.unwrap_or(plan.threshold);
    let mut verdicts = Vec::new();
    for suite in &mut plan.suites {
        suite.threshold = plan.threshold;
        suite.measure_unreached |= args.measure_unreached;
        suite.budget = args.budget.unwrap_or(suite.budget);
        suite.filter = args.filter.clone().or(suite.filter.take());
        suite.head.iter_mut().for_each(|commands| commands.setup.extend(args.head_setup.clone()));
        if suite.head.is_none() {
            verdicts.push(judge::dropped(suite));
            continue;
        }
        let measured = sources.run(suite, &args.labels, args.verbose, cancel, |job| job.measure())?;
        verdicts.push(
            measured.map_or_else(|problem| judge::not_measured(suite, problem), |found| judge::judge(suite, &found)),
        );
    }
    // A filter is usually meant for one suite, so suites in which it matches nothing are dropped, unless all would be.
    let is_filtered_out = |verdict: &SuiteVerdict| args.filter.is_some() && verdict.ran_and_found_nothing();
    if !verdicts.iter().all(is_filtered_out) {
        verdicts.retain(|verdict| !is_filtered_out(verdict));
    }
    let context = GateContext { fail_on_inconclusive: plan.github.fail_on_inconclusive, ..GateContext::default() };
    Ok(Comparison::in_context(base, head, plan.threshold, verdicts, &context))
}
