//! `photofinish compare`: the service's engine and verdicts, on a local repository.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use photofinish_core::comparison::{Comparison, Revision, SuiteVerdict};
use photofinish_core::config::{self, Filter, Label, ShellCommand, Threshold, TimeLimit};
use photofinish_core::ids::Sha;
use photofinish_core::judge;
use photofinish_core::measurement::Problem;
use photofinish_core::plan::{Plan, PlanError, SuitePlan};
use photofinish_core::report;
use photofinish_engine::gpu::{self, Access, Card};
use photofinish_engine::{Cancel, EngineError, Job, Workspace};
use photofinish_git::{Mirror, WorkTree};

use crate::progress::Display;
use crate::{files, print, signals};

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
    /// The smallest change that counts, such as 2% [default: the config's]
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
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Show the set-up's output on a terminal too
    #[arg(long, short)]
    verbose: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Markdown,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (stop, cancel, format) = (signals::stop_token()?, Cancel::default(), args.format);
    let mut work = tokio::task::spawn_blocking({
        let cancel = cancel.clone();
        move || compare(&args, &cancel)
    });
    let Some(comparison) = stop.run_until_cancelled(&mut work).await else {
        cancel.raise();
        // Waiting lets it end its processes and remove its checkouts.
        let _ = work.await;
        bail!("interrupted");
    };
    let comparison = comparison??;
    print(&match format {
        Format::Table => report::terminal(&comparison),
        Format::Json => serde_json::to_string_pretty(&comparison)?,
        Format::Markdown => report::markdown(&comparison),
    })?;
    if matches!(format, Format::Json) {
        eprintln!("{}: {}", comparison.gate.title(), comparison.headline);
    }
    Ok(comparison.gate.exit_code().into())
}

fn compare(args: &Args, cancel: &Cancel) -> anyhow::Result<Comparison> {
    let work_tree = WorkTree::find(&args.repo, cancel)?;
    let base = Revision::new(work_tree.resolve(&args.base)?, Some(args.base.clone()));
    let head_name = args.head.clone().unwrap_or_else(|| "HEAD".to_owned());
    let mut head = Revision::new(work_tree.resolve(&head_name)?, Some(head_name));

    let scratch =
        tempfile::Builder::new().prefix("photofinish-").tempdir().context("cannot make a temporary directory")?;
    let mirror = work_tree.mirror(&scratch.path().join("mirror.git"))?;
    mirror.ensure(&base.sha, None)?;
    mirror.ensure(&head.sha, None)?;
    let snapshot = if args.head.is_none() { work_tree.snapshot(&head.sha, &mirror)? } else { None };
    head.dirty = snapshot.is_some();
    let head_commit = snapshot.unwrap_or_else(|| head.sha.clone());

    let plan = plan(args, &work_tree, &mirror, &base.sha, &head_commit)?;
    let mut verdicts = Vec::new();
    for suite in &plan.suites {
        verdicts.push(measure(args, suite, &mirror, [&base.sha, &head_commit], cancel)?);
    }
    // A filter is usually meant for one suite, and the others are then not wanted.
    let is_filtered_out = |verdict: &SuiteVerdict| args.filter.is_some() && verdict.ran_and_found_nothing();
    if !verdicts.iter().all(is_filtered_out) {
        verdicts.retain(|verdict| !is_filtered_out(verdict));
    }
    Ok(Comparison::new(base, head, plan.threshold, verdicts))
}

fn plan(args: &Args, work_tree: &WorkTree, mirror: &Mirror, base: &Sha, head: &Sha) -> anyhow::Result<Plan> {
    let planned = match &args.config {
        Some(path) => {
            let (config, _) = files::read_config(path)?;
            Plan::new(Some(Ok(config.clone())), Some(Ok(config)))
        }
        None => Plan::new(mirror.config_at(base)?, mirror.config_at(head)?),
    };
    let mut plan = match planned {
        Err(error @ PlanError::NoConfig) if work_tree.root().join(config::FILE_NAME).exists() => {
            bail!("{error}: commit the one in the work tree, or pass it with --config")
        }
        Err(error @ PlanError::NoConfig) => bail!("{error}: add one, or pass --config FILE"),
        planned => planned?,
    };
    if let Some(note) = &plan.note {
        eprintln!("warning: {note}");
    }
    plan.threshold = args.threshold.unwrap_or(plan.threshold);
    for suite in &mut plan.suites {
        suite.threshold = plan.threshold;
        suite.budget = args.budget.unwrap_or(suite.budget);
        suite.filter = args.filter.clone().or(suite.filter.take());
        suite.head.iter_mut().for_each(|commands| commands.setup.extend(args.head_setup.clone()));
    }
    Ok(plan)
}

fn measure(
    args: &Args,
    plan: &SuitePlan,
    mirror: &Mirror,
    [base, head]: [&Sha; 2],
    cancel: &Cancel,
) -> anyhow::Result<SuiteVerdict> {
    if plan.head.is_none() {
        return Ok(judge::not_measured(plan, judge::dropped()));
    }
    let cards = if plan.needs.is_empty() { Vec::new() } else { gpu::find_cards() };
    let fitting: Vec<&Card> = cards.iter().filter(|card| card.is_wanted_by(&plan.needs)).collect();
    let is_met = |card: Option<&Card>, label: &Label| {
        args.labels.contains(label) || card.is_some_and(|card| card.labels().any(|own| own == *label))
    };
    let claim = fitting
        .iter()
        .filter(|card| plan.needs.iter().all(|label| is_met(Some(card), label)))
        .find_map(|card| card.claim());
    let lacking = match plan.needs.iter().find(|label| !is_met(fitting.first().copied(), label)) {
        _ if claim.is_some() => None,
        Some(label) => Some(format!("it needs {label}; pass --label {label} if this machine has it")),
        None => {
            (!fitting.is_empty()).then(|| "it needs a GPU, and another job is using each of this machine's".to_owned())
        }
    };
    if let Some(reason) = lacking {
        return Ok(judge::not_measured(plan, Problem::new(reason)));
    }
    let gpu = claim.as_ref().map_or(Access::Inherited, Access::Only);
    let display = Display::new(&plan.name, args.verbose);
    let measured = Workspace::check_out(&std::env::temp_dir(), mirror, base, head)
        .and_then(|workspace| Job { plan, workspace: &workspace, gpu, observer: &display, cancel }.measure());
    match measured {
        Ok(measurement) => Ok(judge::judge(plan, &measurement)),
        Err(error @ EngineError::Cancelled) => Err(error.into()),
        Err(error) => Ok(judge::not_measured(plan, Problem::from_lines(&error.to_string()))),
    }
}
