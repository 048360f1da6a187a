//! One side of a job in rounds: its benchmarks, and what their runs have found.

use std::collections::HashMap;
use std::time::Instant;

use photofinish_core::config::Harness;
use photofinish_core::model::results::{Benchmark, MAX_METRICS, MAX_NAME_CHARS, Status};
use photofinish_core::model::{BenchmarkRun, Details, Method, Metric, Outcome, Problem, Run, Side};
use photofinish_core::planning::Commands;
use photofinish_core::{stats, text};
use photofinish_formats::Numbering;

use super::driver::{Listed, Purpose, RoundsDriver, Selection, Source};
use super::shell::{RoundError, Shell};
use crate::lockstep::side::LockstepSide;
use crate::scheduler::budget::MAX_BENCHMARKS;
use crate::{EngineError, Job};

/// Each turn is condensed to this many samples, since a harness can take 100,000 a run and a job has hundreds of runs.
const MOST_SAMPLES_A_TURN: usize = 30;

pub(crate) struct RoundsSide<'a> {
    shell: Shell<'a>,
    driver: Box<dyn RoundsDriver>,
    pub run: Run,
    /// In the order of `run.benchmarks`.
    sources: Vec<Source>,
    places: HashMap<String, usize>,
    /// What failed or was skipped while it was listed, even if the filter leaves it out.
    failed_or_skipped: HashMap<String, Outcome>,
}

impl<'a> RoundsSide<'a> {
    pub fn new(job: Job<'a>, side: Side, commands: &'a Commands, driver: Box<dyn RoundsDriver>) -> Self {
        Self {
            shell: Shell::new(job, side, commands),
            driver,
            run: Run::default(),
            sources: Vec::new(),
            places: HashMap::new(),
            failed_or_skipped: HashMap::new(),
        }
    }

    pub fn is_usable(&self) -> bool {
        self.run.problem.is_none()
    }

    pub fn benchmarks(&self) -> &[BenchmarkRun] {
        &self.run.benchmarks
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn selection(&self, place: usize) -> &Selection {
        &self.sources[place].selection
    }

    pub fn can_run(&self, place: usize) -> bool {
        self.is_usable() && self.run.benchmarks[place].outcome == Outcome::Ok
    }

    pub fn list(&mut self) -> Result<(), EngineError> {
        let (job, side) = (self.shell.job, self.shell.side);
        let has_failed =
            |listed: &Vec<Listed>| listed.iter().flat_map(|one| &one.first).any(|first| first.status == Status::Failed);
        self.shell.watch_what_runs()?;
        let mut listed = self.driver.list(&self.shell);
        if side == Side::Base && listed.as_ref().map_or_else(RoundError::blames_the_commit, has_failed) {
            listed = self.driver.list(&self.shell);
        }
        self.shell.check_what_ran()?;
        let listed = match listed {
            Ok(listed) => listed,
            Err(RoundError::Engine(error)) => return Err(error),
            Err(RoundError::CutOff) => Vec::new(),
            Err(RoundError::Commit(problem)) => return self.give_up(problem),
        };
        let mut names = Numbering::default();
        for Listed { own_name, selection, first, rounds_reason } in listed {
            let name = names.distinct(&text::single_line(&own_name));
            if let Some(first) = first.as_ref().filter(|first| first.status != Status::Ok) {
                self.failed_or_skipped.insert(name.clone(), first.clone().into_run().outcome);
            }
            if job.plan.filter.as_ref().is_some_and(|filter| !filter.matches(&name)) {
                continue;
            }
            if self.sources.len() == MAX_BENCHMARKS || name.chars().count() > MAX_NAME_CHARS {
                let limits =
                    format!("the limit is {MAX_BENCHMARKS} benchmarks, with names of {MAX_NAME_CHARS} characters");
                return self.give_up(Problem::new(limits));
            }
            let place = self.add(name, selection, own_name);
            self.run.benchmarks[place].details.rounds_reason = rounds_reason;
            first.into_iter().for_each(|first| self.record(place, 0, first));
        }
        self.run.packages = self.driver.packages(&self.shell.checkout());
        job.note(&format!("{side} has {}", text::count(self.sources.len(), "benchmark")));
        Ok(())
    }

    /// The same benchmarks, to be measured through the harness's hook. `None` if it has none, or was not listed.
    pub fn in_lockstep(&self, purpose: Purpose) -> Option<LockstepSide<'a>> {
        let Shell { job, side, commands, .. } = self.shell;
        let sources = self.benchmarks().iter().map(|run| run.name.clone()).zip(self.sources.iter().cloned());
        let driver = self.driver.in_lockstep(sources.collect(), purpose).filter(|_| self.is_usable())?;
        Some(LockstepSide::new(job, side, commands, driver).listed_as(&self.run))
    }

    /// Forgets what lockstep has found of a benchmark, except why it is to be measured in rounds.
    pub fn start_again(&mut self, place: usize) {
        let benchmark = &mut self.run.benchmarks[place];
        let details = Details { rounds_reason: benchmark.details.rounds_reason.take(), ..Details::default() };
        *benchmark =
            BenchmarkRun { method: Method::Rounds, details, ..BenchmarkRun::new(benchmark.name.clone(), None) };
    }

    /// Gives unlisted sub-benchmarks their failed or skipped parent's outcome, so that they do not count as removed.
    pub fn account_for_unlisted(&mut self, of_other_side: &[BenchmarkRun]) {
        // With the `file` harness, a filtered or ignored benchmark that failed may have ended the whole run early.
        let is_unseen = |name: &str| self.place(name).is_none() || self.shell.job.plan.policy.ignores(name);
        let is_one_run = self.shell.commands.harness == Harness::File;
        let crash = (self.failed_or_skipped.iter())
            .find(|(name, outcome)| is_one_run && matches!(outcome, Outcome::Failed(_)) && is_unseen(name))
            .map(|(name, _)| Problem::new(format!("it has no result from a run in which {name} failed")));
        for name in of_other_side.iter().map(|run| &run.name) {
            let of_parent =
                name.match_indices('/').find_map(|(end, _)| self.failed_or_skipped.get(&name[..end])).cloned();
            let of_parent = of_parent.or_else(|| crash.clone().map(Outcome::Failed));
            if let (Some(outcome), None) = (of_parent, self.place(name)) {
                let place = self.add(name.clone(), Selection::default(), name.clone());
                self.run.benchmarks[place].outcome = outcome;
            }
        }
    }

    fn add(&mut self, name: String, selection: Selection, own_name: String) -> usize {
        let place = self.sources.len();
        self.places.insert(name.clone(), place);
        self.run.benchmarks.push(BenchmarkRun { method: Method::Rounds, ..BenchmarkRun::new(name, None) });
        self.sources.push(Source { selection, own_name });
        place
    }

    fn give_up(&mut self, problem: Problem) -> Result<(), EngineError> {
        let message = format!("{}'s run command failed: {}", self.shell.side, problem.message);
        self.shell.job.note(&format!("{}\n{message}", problem.log));
        self.run.problem = Some(Problem { message, ..problem });
        Ok(())
    }

    /// Runs the benchmarks at `places` once. False if the budget cut that off.
    pub fn take_turn(&mut self, places: &[usize], pair: u16, cutoff: Instant) -> Result<bool, EngineError> {
        self.shell.cutoff = Some(cutoff);
        let mut groups = HashMap::<Selection, Vec<usize>>::new();
        for &place in places.iter().filter(|place| self.can_run(**place)) {
            groups.entry(self.selection(place).clone()).or_default().push(place);
        }
        for (selection, places) in groups {
            let mut found = self.run_once(&selection);
            let has_failed = |found: &HashMap<String, Benchmark>| {
                places.iter().any(|place| {
                    found.get(&self.sources[*place].own_name).is_none_or(|one| one.status == Status::Failed)
                })
            };
            // Retry on base: a benchmark that fails there is not compared, so a chance failure could hide a regression.
            if self.shell.side == Side::Base && found.as_ref().map_or_else(RoundError::blames_the_commit, has_failed) {
                found = self.run_once(&selection);
            }
            let (mut found, why_missing) = match found {
                Ok(found) => (found, Problem::new("its run gave no result for it")),
                Err(RoundError::Commit(problem)) => (HashMap::new(), problem),
                Err(RoundError::CutOff) => return Ok(false),
                Err(RoundError::Engine(error)) => return Err(error),
            };
            for place in places {
                match found.remove(&self.sources[place].own_name) {
                    Some(benchmark) => self.record(place, pair, benchmark),
                    None => self.run.benchmarks[place].outcome = Outcome::Failed(why_missing.clone()),
                }
            }
        }
        Ok(true)
    }

    fn run_once(&self, selection: &Selection) -> Result<HashMap<String, Benchmark>, RoundError> {
        Ok(self.driver.run(&self.shell, selection)?.into_iter().map(|found| (found.name.clone(), found)).collect())
    }

    fn record(&mut self, place: usize, pair: u16, found: Benchmark) {
        let (found, benchmark) = (found.into_run(), &mut self.run.benchmarks[place]);
        (benchmark.outcome, benchmark.file, benchmark.details.parameters) =
            (found.outcome, found.file, found.details.parameters);
        for metric in found.metrics {
            let known = benchmark.metric(&metric.name);
            if known.map_or(benchmark.metrics.len() == MAX_METRICS, |known| known.unit != metric.unit) {
                continue;
            }
            let mut values = known.and_then(|known| known.samples.get(&pair)).cloned().unwrap_or_default();
            values.extend(metric.stated.into_iter().chain(condensed(metric.all_samples())));
            let named = Metric::new(&metric.name, &metric.unit, metric.better);
            benchmark.record(Metric { gated: metric.gated, ..named }, pair, values);
        }
    }
}

/// The means of equal shares of the sorted samples, which keep both their median and their mean.
fn condensed(mut samples: Vec<f64>) -> Vec<f64> {
    let count = samples.len();
    if count <= MOST_SAMPLES_A_TURN {
        return samples;
    }
    samples.sort_by(f64::total_cmp);
    let bound = |share: usize| share * count / MOST_SAMPLES_A_TURN;
    (0..MOST_SAMPLES_A_TURN)
        .filter_map(|share| stats::mean(samples[bound(share)..bound(share + 1)].iter().copied()))
        .collect()
}
