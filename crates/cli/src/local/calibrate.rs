//! `photofinish calibrate`: how small a threshold this machine can hold.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use photofinish_client::CalibrationSettings;
use photofinish_core::config::{Filter, Label, TimeLimit};
use photofinish_core::judge::calibration::Calibration;
use photofinish_core::report;
use photofinish_engine::{Cancel, calibration};
use photofinish_git::WorkTree;

use super::progress::Display;
use super::sources::{self, Sources};
use crate::output::{PlainFormat, print, print_json};
use crate::settings::environment::variable;
use crate::signals;

const IDLE_VARIABLE: &str = "PHOTOFINISH_CALIBRATE_AFTER";

#[derive(clap::Args)]
pub struct Args {
    /// The commit to compare with itself
    #[arg(default_value = "HEAD")]
    revision: String,
    /// The repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Use this file in place of the commit's photofinish.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Measure only the benchmarks whose names match, in place of the config's filters
    #[arg(long, value_name = "REGEX")]
    filter: Option<Filter>,
    /// Measure a small built-in workload, as idle runners do. It needs no repository
    #[arg(long, conflicts_with_all = ["revision", "repo", "config", "filter", "labels", "sandbox"])]
    built_in: bool,
    /// The most measuring time for each suite, such as 5m [default: the config's]
    #[arg(long, value_name = "TIME")]
    budget: Option<TimeLimit>,
    /// Something that this machine offers, for suites that name it in `needs`
    #[arg(long = "label", value_name = "L")]
    labels: Vec<Label>,
    /// Set up and measure in the sandbox that runners use
    #[arg(long)]
    sandbox: bool,
    #[arg(long, value_enum, default_value_t = PlainFormat::Table)]
    format: PlainFormat,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let format = args.format;
    let suites = signals::until_interrupted(move |cancel| calibrate(&args, cancel)).await?;
    // The machine's threshold is the largest of the suites'. If any suite holds none, the machine holds none.
    let thresholds: Option<Vec<_>> = suites.iter().map(|(_, calibration)| calibration.threshold).collect();
    let threshold = thresholds.and_then(|all| all.into_iter().reduce(|a, b| if a < b { b } else { a }));
    match format {
        PlainFormat::Table => print(&report::calibration(&suites, threshold))?,
        PlainFormat::Json => {
            let suites: Vec<_> =
                suites.iter().map(|(name, found)| serde_json::json!({"name": name, "calibration": found})).collect();
            print_json(&serde_json::json!({"threshold": threshold, "suites": suites}))?;
        }
    }
    threshold.map(drop).context("no threshold was held: raise --budget, or leave the noisiest benchmarks out")
}

/// How a runner in this process calibrates itself. `None` if the operator has turned that off.
pub fn runner_settings() -> anyhow::Result<Option<CalibrationSettings>> {
    let idle_time: TimeLimit = match variable(IDLE_VARIABLE).as_deref() {
        Some("never") => return Ok(None),
        Some(time) => time.parse().map_err(|error| anyhow!("{IDLE_VARIABLE}: {error}; or \"never\""))?,
        None => TimeLimit::minutes::<1>(),
    };
    Ok(Some(CalibrationSettings {
        program: own_program()?,
        idle_time: idle_time.duration(),
        budget: TimeLimit::minutes::<1>(),
    }))
}

fn own_program() -> anyhow::Result<PathBuf> {
    std::env::current_exe().context("cannot find this program's own file")
}

fn calibrate(args: &Args, cancel: &Cancel) -> anyhow::Result<Vec<(String, Calibration)>> {
    if args.built_in {
        let (display, budget) = (Display::new("built-in", false), args.budget.unwrap_or(TimeLimit::minutes::<1>()));
        let found =
            calibration::of_built_in_workload(&own_program()?, &std::env::temp_dir(), budget, &display, cancel)?;
        return Ok(vec![("built-in".to_owned(), found)]);
    }
    let advice = |error| anyhow!("{error:#}. To calibrate without a project, pass --built-in");
    let work_tree = WorkTree::find(&args.repo, cancel).map_err(|error| advice(anyhow::Error::from(error)))?;
    let commit = work_tree.resolve(&args.revision)?;
    let sources = Sources::new(work_tree, commit.clone(), commit, args.sandbox)?;
    let mut suites = Vec::new();
    for mut suite in sources.plan(args.config.as_deref())?.suites {
        suite.budget = args.budget.unwrap_or(suite.budget);
        suite.filter = args.filter.clone().or(suite.filter);
        let found = sources.run(&suite, &args.labels, &Display::new(&suite.name, false), cancel, |job| job.calibrate());
        match found? {
            Ok(found) => suites.push((suite.name, found)),
            // A filter is usually meant for one suite, so another suite that fails gives only a warning.
            Err(problem) if suite.optional || args.filter.is_some() => {
                eprintln!("warning: {}", sources::describe(&suite, &problem))
            }
            Err(problem) => anyhow::bail!("{}", sources::describe(&suite, &problem)),
        }
    }
    anyhow::ensure!(!suites.is_empty(), "no suite could be measured");
    Ok(suites)
}
