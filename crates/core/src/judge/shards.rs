//! Joins the shards of a suite into one measurement, so that they are judged as if one runner had done it all.

use std::collections::{HashMap, HashSet};

use super::matching::{Sides, match_runs};
use super::{judge, package_differences};
use crate::comparison::{Gap, SuiteState, SuiteSummary, SuiteVerdict};
use crate::model::{BenchmarkRun, Measurement, Problem, Run, Sha, Testbed};
use crate::planning::{ShardNumber, SuitePlan};
use crate::text;

/// What became of one shard: its measurement, or the summary that says why it has none.
pub type ShardReport = (ShardNumber, Result<Measurement, SuiteSummary>);

pub struct Joined {
    pub verdict: SuiteVerdict,
    /// One for each testbed that took part, since history never mixes those.
    pub measurements: Vec<Measurement>,
    /// All that was judged, under the first shard's testbed. `None` if no shard has a measurement.
    pub whole: Option<Measurement>,
}

/// A benchmark's two sides, which always come from one shard.
#[derive(Clone, Copy)]
struct Chosen<'a> {
    name: &'a str,
    sides: Sides<'a>,
    /// `None` if no shard has measured it.
    testbed: Option<&'a Testbed>,
}

impl Chosen<'_> {
    fn is_measured(&self) -> bool {
        self.testbed.is_some()
    }

    /// What ranks two shards' results for one benchmark. A failure outranks any number of pairs.
    fn evidence(&self) -> (bool, bool, Option<usize>) {
        let head = self.sides.1;
        let pairs = head.and_then(BenchmarkRun::main_metric).map(|metric| metric.samples.len());
        (self.is_measured(), head.is_some_and(|run| run.outcome.failure().is_some()), pairs)
    }
}

pub fn join(plan: &SuitePlan, reports: &[ShardReport]) -> Joined {
    // Shards that measured against different commits cannot be joined. Base itself goes before an ancestor.
    let substitute = |shard: &Measurement| shard.substitute_base.as_ref().map(|base| base.commit.clone());
    let measured = || reports.iter().filter_map(|(_, report)| report.as_ref().ok());
    let base: Option<Sha> = measured().map(substitute).min_by_key(Option::is_some).flatten();
    let shards: Vec<&Measurement> = measured().filter(|shard| substitute(shard) == base).collect();
    let mut lost: Vec<(Gap, Problem)> = (reports.iter())
        .filter_map(|(place, report)| {
            let (gap, Problem { message, log }) = match report {
                Ok(shard) if substitute(shard) == base => return None,
                Ok(_) => (None, Problem::new("base was broken on its runner alone")),
                Err(summary) => (summary.gaps.first(), summary.problem.clone().unwrap_or(Problem::new("it was lost"))),
            };
            Some((gap.cloned().unwrap_or(Gap::Other), Problem { message: format!("{place}: {message}"), log }))
        })
        .collect();

    let chosen = choose(plan, &shards);
    let unmeasured = chosen.iter().filter(|one| !one.is_measured()).count();
    if lost.is_empty() && unmeasured > 0 {
        let count = text::count(unmeasured, "benchmark");
        lost.push((Gap::Other, Problem::new(format!("the shards' lists differed, so none measured {count}"))));
    }
    let empty = || SuiteVerdict { summary: SuiteSummary::new(&plan.name, plan.optional), rows: Vec::new() };
    let whole = combine(&shards, chosen.iter());
    let mut verdict = whole.as_ref().map_or_else(empty, |whole| judge(plan, whole));
    add_gaps(&mut verdict.summary, lost);

    let testbeds: HashMap<&str, &Testbed> = chosen.iter().filter_map(|one| Some((one.name, one.testbed?))).collect();
    for row in &mut verdict.rows {
        testbeds.get(row.name.as_str()).into_iter().for_each(|testbed| row.testbed = testbed.to_string());
    }
    let measurements = by_testbed(&shards, &chosen);
    if measurements.len() > 1 {
        let count = measurements.len();
        verdict
            .summary
            .remarks
            .push(format!("Its shards ran on {count} testbeds, with each benchmark on one machine."));
    }
    Joined { verdict, measurements, whole }
}

/// The verdict on one shard's own benchmarks. It never passes, since only the whole suite can.
pub fn judge_alone(plan: &SuitePlan, place: ShardNumber, measurement: &Measurement) -> SuiteVerdict {
    let runs = measurement.base.iter().chain([&measurement.head]).flat_map(|run| &run.benchmarks);
    let of_others: HashSet<&str> = runs.filter(|run| run.details.in_other_shard).map(|run| run.name.as_str()).collect();
    let mut verdict = judge(plan, measurement);
    if !verdict.ran_and_found_nothing() {
        verdict.rows.retain(|row| !of_others.contains(row.name.as_str()));
        add_gaps(&mut verdict.summary, vec![(Gap::Other, Problem::new(format!("this is only {place}")))]);
    }
    verdict
}

/// Every benchmark, in the order of listing. One that several shards have measured comes from that with the most pairs.
fn choose<'a>(plan: &SuitePlan, shards: &[&'a Measurement]) -> Vec<Chosen<'a>> {
    let (mut chosen, mut places) = (Vec::<Chosen<'_>>::new(), HashMap::new());
    for shard in shards {
        let on_base = shard.base.as_ref().map_or(&[][..], |base| &base.benchmarks);
        // Each shard has tried only its own new benchmarks on base, which must not change what counts as renamed.
        let (borrowed, listed): (Vec<_>, Vec<_>) = on_base.iter().partition(|run| run.details.borrowed);
        let borrowed: HashMap<&str, &BenchmarkRun> = borrowed.into_iter().map(|run| (run.name.as_str(), run)).collect();
        for (base, head) in match_runs(&plan.policy, &listed, &shard.head.benchmarks) {
            // A head that has failed never listed its benchmarks, so nothing is known to be removed.
            let Some(run) = head.or(base.filter(|_| shard.head.problem.is_none())) else { continue };
            let sides = (base.or(borrowed.get(run.name.as_str()).copied()), head);
            let one = Chosen {
                name: &run.name,
                sides,
                testbed: Some(&shard.testbed).filter(|_| !run.details.in_other_shard),
            };
            let place = *places.entry(one.name).or_insert(chosen.len());
            match chosen.get_mut(place) {
                Some(known) if one.evidence() > known.evidence() => *known = one,
                Some(_) => {}
                None => chosen.push(one),
            }
        }
    }
    chosen
}

fn combine<'a>(shards: &[&Measurement], chosen: impl Iterator<Item = &'a Chosen<'a>>) -> Option<Measurement> {
    let differences =
        |shard: &Measurement| shard.base.as_ref().map_or(0, |base| package_differences(base, &shard.head).len());
    let first = shards.first()?;
    // Each shard was set up by itself, and a package that differed in any of them must be shown.
    let of_packages = shards.iter().max_by_key(|shard| (shard.base.is_some(), differences(shard)))?;
    let (mut on_base, mut on_head) = (Vec::new(), Vec::new());
    for one in chosen {
        // In rounds, listing can leave a few values, from which no verdict must come.
        let copy = |run: &BenchmarkRun| BenchmarkRun {
            metrics: if one.is_measured() { run.metrics.clone() } else { Vec::new() },
            ..run.clone()
        };
        on_base.extend(one.sides.0.map(copy));
        on_head.extend(one.sides.1.map(copy));
    }
    let base = of_packages.base.as_ref().map(|base| Run {
        problem: shards.iter().find_map(|shard| shard.base.as_ref()?.problem.clone()),
        packages: base.packages.clone(),
        benchmarks: on_base,
        budget_needed: None,
    });
    let head = Run {
        problem: shards.iter().find_map(|shard| shard.head.problem.clone()),
        packages: of_packages.head.packages.clone(),
        benchmarks: on_head,
        budget_needed: shards
            .iter()
            .filter_map(|shard| shard.head.budget_needed)
            .max_by_key(|budget| budget.duration()),
    };
    let (testbed, system, substitute_base) =
        (first.testbed.clone(), first.system.clone(), first.substitute_base.clone());
    Some(Measurement { testbed, system, base, head, substitute_base })
}

fn by_testbed(shards: &[&Measurement], chosen: &[Chosen<'_>]) -> Vec<Measurement> {
    let mut measurements: Vec<Measurement> = Vec::new();
    for testbed in shards.iter().map(|shard| &shard.testbed) {
        if measurements.iter().all(|known| known.testbed != *testbed) {
            let alike: Vec<&Measurement> = shards.iter().copied().filter(|shard| shard.testbed == *testbed).collect();
            measurements.extend(combine(&alike, chosen.iter().filter(|one| one.testbed == Some(testbed))));
        }
    }
    measurements
}

/// Gaps that blame the budget are dropped, since they count the lost shards' benchmarks too.
fn add_gaps(summary: &mut SuiteSummary, lost: Vec<(Gap, Problem)>) {
    if lost.is_empty() || summary.state == SuiteState::Failed {
        return;
    }
    let own = summary.gaps.iter().filter(|gap| !matches!(gap, Gap::NeverRanOnHead { .. } | Gap::Undecided));
    let all: Vec<(Gap, Problem)> =
        lost.into_iter().chain(own.map(|gap| (gap.clone(), Problem::new(gap.to_string())))).collect();
    let messages: Vec<&str> = all.iter().map(|(_, problem)| problem.message.as_str()).collect();
    let log = all.iter().map(|(_, problem)| problem.log.clone()).find(|log| !log.is_empty()).unwrap_or_default();
    let mut gaps: Vec<Gap> = all.iter().map(|(gap, _)| gap.clone()).collect();
    gaps.dedup();
    summary.set_gaps(gaps);
    summary.problem = Some(Problem { message: messages.join("; "), log });
}
