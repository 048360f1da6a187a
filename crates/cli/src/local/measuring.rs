//! Measures every suite of two commits here, for `compare` and for the Action.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{bail, ensure};
use photofinish_core::comparison::{Revision, SuiteVerdict};
use photofinish_core::config::{Filter, Label, ShellCommand, Threshold, TimeLimit};
use photofinish_core::model::{Problem, Sha};
use photofinish_core::planning::{Plan, Shard, ShardNumber, SuitePlan};
use photofinish_core::saved::{MeasuredSuite, SavedComparison, SuiteResult};
use photofinish_core::{judge, profile};
use photofinish_engine::{Cancel, Job};
use photofinish_git::WorkTree;

use super::progress::Display;
use super::sources::Sources;
use crate::settings::sandbox;

#[derive(Clone, clap::Args)]
pub struct Flags {
    /// The repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub repo: PathBuf,
    /// Use this file on both sides, in place of their photofinish.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Measure only this suite; give it again for each further one
    #[arg(long = "suite", value_name = "S")]
    suites: Vec<Label>,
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
    pub head_setup: Option<ShellCommand>,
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
    pub no_profile: bool,
    /// Set both sides up afresh, and keep nothing for the next run
    #[arg(long)]
    no_cache: bool,
    /// Set up and measure in the sandbox that runners use
    #[arg(long)]
    sandbox: bool,
    /// Measure one share of each suite, such as 2/3; `photofinish report` merges the saved shards
    #[arg(long, value_name = "N/M", requires = "save")]
    pub shard: Option<ShardNumber>,
    /// Show the set-up's output on a terminal too
    #[arg(long, short)]
    pub verbose: bool,
}

pub struct Commits {
    pub base: Revision,
    pub head: Revision,
    /// The tip of the base branch, where the gate's settings come from there and not from base.
    pub tip: Option<Sha>,
    /// Whether the work tree's uncommitted edits are part of head.
    pub takes_edits: bool,
}

impl Flags {
    /// The words of every flag that affects a benchmark's result, but for the filter.
    pub fn without_filter(&self) -> Vec<String> {
        let path = |path: &PathBuf| path.display().to_string();
        let flags = [
            ("--repo", Some(path(&self.repo)).filter(|repo| repo != ".")),
            ("--config", self.config.as_ref().map(path)),
            ("--threshold", self.threshold.map(|threshold| threshold.to_string())),
            ("--budget", self.budget.map(|budget| budget.to_string())),
            ("--head-setup", self.head_setup.as_ref().map(ToString::to_string)),
        ];
        let suites = self.suites.iter().map(|suite| ("--suite", Some(suite.to_string())));
        let labels = self.labels.iter().map(|label| ("--label", Some(label.to_string())));
        let valued =
            flags.into_iter().chain(suites).chain(labels).filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        let switches = [
            ("--sandbox", self.sandbox),
            ("--no-cache", self.no_cache),
            ("--measure-unreached", self.measure_unreached),
        ];
        valued
            .flatten()
            .chain(switches.into_iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag.to_owned()))
            .collect()
    }

    pub fn has_piped_config(&self) -> bool {
        self.config.as_ref().is_some_and(|path| path.starts_with("/dev"))
    }

    pub(super) fn sources(&self, work_tree: WorkTree, base: &Sha, head: &Sha) -> anyhow::Result<Sources> {
        let mut sources = Sources::new(work_tree, base.clone(), head.clone(), self.sandbox)?;
        sources.cache = if self.no_cache { None } else { sandbox::kept_checkouts()? };
        // A further command on head is meant to fetch something from outside, which may have changed.
        sources.may_reuse_head = self.head_setup.is_none();
        Ok(sources)
    }

    fn apply_to(&self, plan: &mut Plan) -> anyhow::Result<()> {
        ensure!(
            !plan.suites.is_empty(),
            "the config has no [[suite]] to run; `photofinish diff` compares result files"
        );
        let known: Vec<&str> = plan.suites.iter().map(|suite| suite.name.as_str()).collect();
        if let Some(unknown) = self.suites.iter().find(|name| !known.contains(&name.as_str())) {
            bail!("there is no suite {:?}; the config has {}", unknown.as_str(), known.join(", "));
        }
        plan.suites
            .retain(|suite| self.suites.is_empty() || self.suites.iter().any(|name| name.as_str() == suite.name));
        plan.threshold = self.threshold.unwrap_or(plan.threshold);
        for suite in &mut plan.suites {
            suite.threshold = plan.threshold;
            suite.measure_unreached |= self.measure_unreached;
            suite.budget = self.budget.unwrap_or(suite.budget);
            suite.filter = self.filter.clone().or(suite.filter.take());
            suite.shard = self.shard.map(|place| Shard { place, costs: BTreeMap::new() });
            suite.head.iter_mut().for_each(|commands| commands.setup.extend(self.head_setup.clone()));
        }
        Ok(())
    }
}

pub fn measure(
    work_tree: WorkTree,
    commits: Commits,
    flags: &Flags,
    cancel: &Cancel,
) -> anyhow::Result<SavedComparison> {
    let Commits { base, mut head, tip, takes_edits } = commits;
    let mut sources = flags.sources(work_tree, &base.sha, &head.sha)?;
    sources.tip = tip;
    head.dirty = takes_edits && sources.take_edits()?;

    ensure!(
        !head.dirty || flags.shard.is_none(),
        "another shard could have other uncommitted edits: commit them, or name HEAD to leave them out"
    );
    measure_all(&sources, [base, head], flags, cancel, |suite| Display::new(suite, flags.verbose))
}

pub(super) fn measure_all(
    sources: &Sources,
    revisions: [Revision; 2],
    flags: &Flags,
    cancel: &Cancel,
    display: impl Fn(&str) -> Display,
) -> anyhow::Result<SavedComparison> {
    let mut plan = sources.plan(flags.config.as_deref())?;
    flags.apply_to(&mut plan)?;
    let suites = plan.suites.into_iter().map(|suite| measure_suite(sources, suite, flags, cancel, &display));
    let mut suites = suites.collect::<anyhow::Result<Vec<_>>>()?;
    ensure!(!cancel.is_raised() || suites.iter().any(|(_, verdict)| !verdict.rows.is_empty()), "nothing is decided");
    // A filter is usually meant for one suite, so suites in which it matches nothing are dropped, unless all would be.
    let is_filtered_out = |(suite, _): &(MeasuredSuite, _)| flags.filter.is_some() && suite.has_found_nothing();
    if !suites.iter().all(is_filtered_out) {
        suites.retain(|suite| !is_filtered_out(suite));
    }
    Ok(SavedComparison::new(revisions, plan.threshold, plan.github, suites))
}

pub(super) fn measure_suite(
    sources: &Sources,
    plan: SuitePlan,
    flags: &Flags,
    cancel: &Cancel,
    display: impl Fn(&str) -> Display,
) -> anyhow::Result<(MeasuredSuite, SuiteVerdict)> {
    let unmeasured =
        |plan, problem| MeasuredSuite { plan, result: SuiteResult::NotMeasured(problem), profiles: BTreeMap::new() };
    let interrupted = |plan: SuitePlan, rows| {
        // What an interruption leaves out must not pass, even in an optional suite.
        let suite = unmeasured(SuitePlan { optional: false, ..plan }, Problem::new("it was interrupted"));
        let verdict = SuiteVerdict { rows, ..suite.verdict() };
        Ok((suite, verdict))
    };
    let judged = |suite: MeasuredSuite| {
        let verdict = suite.verdict();
        Ok((suite, verdict))
    };
    if plan.head.is_none() {
        return judged(unmeasured(plan, Problem::new("head's config does not have it")));
    }
    if cancel.is_raised() {
        return interrupted(plan, Vec::new());
    }
    let display = display(&plan.name);
    let measure = |job: Job<'_>| {
        let found = job.measure()?;
        if let Some((side, name)) = job.workspace.suspect_failures(&found).first() {
            job.observer
                .warn(&format!("{name} failed on {side}, which came from the cache; --no-cache sets it up afresh"));
        }
        let profiles = match flags.no_profile {
            true => BTreeMap::new(),
            false => job.profile(&profile::wanted(&judge::judge(job.plan, &found).rows, flags.profile), flags.profile),
        };
        Ok((SuiteResult::Measured(Box::new(found)), profiles))
    };
    match sources.run(&plan, &flags.labels, &display, cancel, measure) {
        Ok(Ok((result, profiles))) => judged(MeasuredSuite { plan, result, profiles }),
        Ok(Err(problem)) => judged(unmeasured(plan, problem)),
        Err(_) if cancel.is_raised() => interrupted(plan, display.take_rows()),
        Err(error) => Err(error),
    }
}
