//! `photofinish compare`: the service's engine and verdicts, on a local repository.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use photofinish_core::comparison::{Comparison, GateContext, Revision, Row, SuiteVerdict};
use photofinish_core::config::{Filter, Label, ShellCommand, Threshold, TimeLimit};
use photofinish_core::model::Problem;
use photofinish_core::stats::verdict::Status;
use photofinish_core::{judge, profile, text};
use photofinish_engine::{Cancel, Job};
use photofinish_git::WorkTree;

use super::progress::Display;
use super::sources::Sources;
use crate::output::{ComparisonFormat, print_comparison};
use crate::settings::sandbox;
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
    /// Profile every benchmark that is measured, and not only the regressions and improvements
    #[arg(long)]
    profile: bool,
    /// Take no profiles
    #[arg(long, conflicts_with = "profile")]
    no_profile: bool,
    /// Set both sides up afresh, and keep nothing for the next run
    #[arg(long)]
    no_cache: bool,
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
    signals::until_interrupted(move |cancel| {
        let comparison = compare(&args, cancel)?;
        let code = print_comparison(&comparison, args.format)?;
        print_repeat_commands(&args, &comparison);
        Ok(code)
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
    /// The command line with every flag that affects the result, but for the filter.
    fn command_without_filter(&self) -> Option<String> {
        let path = |path: &PathBuf| path.display().to_string();
        let flags = [
            ("--repo", Some(path(&self.repo)).filter(|repo| repo != ".")),
            ("--config", self.config.as_ref().map(path)),
            ("--threshold", self.threshold.map(|threshold| threshold.to_string())),
            ("--budget", self.budget.map(|budget| budget.to_string())),
            ("--head-setup", self.head_setup.as_ref().map(ToString::to_string)),
        ];
        let labels = self.labels.iter().map(|label| ("--label", Some(label.to_string())));
        let valued = flags.into_iter().chain(labels).filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        let switches = [
            ("--sandbox", self.sandbox),
            ("--no-cache", self.no_cache),
            ("--measure-unreached", self.measure_unreached),
        ];
        let words: Vec<String> = ([self.base.clone()].into_iter().chain(self.head.clone()).chain(valued.flatten()))
            .chain(switches.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.to_owned()))
            .collect();
        Some(format!("photofinish compare {}", shlex::try_join(words.iter().map(String::as_str)).ok()?))
    }
}

fn compare(args: &Args, cancel: &Cancel) -> anyhow::Result<Comparison> {
    let work_tree = WorkTree::find(&args.repo, cancel)?;
    let base = Revision::new(work_tree.resolve(&args.base)?, Some(args.base.clone()));
    let head_name = args.head.clone().unwrap_or_else(|| "HEAD".to_owned());
    let mut head = Revision::new(work_tree.resolve(&head_name)?, Some(head_name));

    let mut sources = Sources::new(work_tree, base.sha.clone(), head.sha.clone(), args.sandbox)?;
    sources.cache = if args.no_cache { None } else { sandbox::kept_checkouts()? };
    // A further command on head is meant to fetch something from outside, which may have changed.
    sources.may_reuse_head = args.head_setup.is_none();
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
        let interrupted =
            |rows| SuiteVerdict { rows, ..judge::missing(&suite.name, false, Problem::new("it was interrupted")) };
        if cancel.is_raised() {
            verdicts.push(interrupted(Vec::new()));
            continue;
        }
        let display = Display::new(&suite.name, args.verbose);
        let measure = |job: Job<'_>| {
            let found = job.measure()?;
            if let Some((side, name)) = job.workspace.suspect_failures(&found).first() {
                job.observer
                    .warn(&format!("{name} failed on {side}, which came from the cache; --no-cache sets it up afresh"));
            }
            let mut verdict = judge::judge(job.plan, &found);
            if !args.no_profile {
                let profiles = job.profile(&profile::wanted(&verdict.rows, args.profile), args.profile);
                for row in verdict.rows.iter_mut().filter(|row| row.is_timed()) {
                    profiles.get(&row.name).into_iter().for_each(|outcome| row.set_profile(outcome));
                }
            }
            Ok(verdict)
        };
        verdicts.push(match sources.run(suite, &args.labels, &display, cancel, measure) {
            Ok(Ok(verdict)) => verdict,
            Ok(Err(problem)) => judge::not_measured(suite, problem),
            Err(_) if cancel.is_raised() => interrupted(display.take_rows()),
            Err(error) => return Err(error),
        });
    }
    anyhow::ensure!(
        !cancel.is_raised() || verdicts.iter().any(|verdict| !verdict.rows.is_empty()),
        "nothing is decided"
    );
    // A filter is usually meant for one suite, so suites in which it matches nothing are dropped, unless all would be.
    let is_filtered_out = |verdict: &SuiteVerdict| args.filter.is_some() && verdict.ran_and_found_nothing();
    if !verdicts.iter().all(is_filtered_out) {
        verdicts.retain(|verdict| !is_filtered_out(verdict));
    }
    let context = GateContext { fail_on_inconclusive: plan.github.fail_on_inconclusive, ..GateContext::default() };
    Ok(Comparison::in_context(base, head, plan.threshold, verdicts, &context))
}
