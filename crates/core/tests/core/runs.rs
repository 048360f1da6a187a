//! Small runs, and their comparisons.

use photofinish_core::comparison::{Comparison, GateContext, Revision, SuiteVerdict};
use photofinish_core::config::Config;
use photofinish_core::judge::judge;
use photofinish_core::model::{BenchmarkRun, Measurement, Metric, Outcome, Problem, Run, Testbed};
use photofinish_core::planning::{Plan, SuitePlan};

pub fn plan(optional: bool) -> SuitePlan {
    let text = format!("[[suite]]\nname = \"s\"\nharness = \"native\"\nrun = \"x\"\noptional = {optional}");
    let config = || Some(Config::parse("file", text.as_bytes()));
    Plan::new(config(), config()).unwrap().suites.remove(0)
}

pub fn by_pair(name: &str, times: &[f64]) -> BenchmarkRun {
    let mut run = BenchmarkRun::new(name.to_owned(), None);
    for (pair, time) in (0..).zip(times) {
        run.record(Metric::time(), pair, vec![*time]);
    }
    run
}

pub fn timed(name: &str, time: f64) -> BenchmarkRun {
    by_pair(name, &[time; 5])
}

pub fn noisy(name: &str) -> BenchmarkRun {
    by_pair(name, &[50.0, 80.0, 100.0, 130.0, 200.0])
}

pub fn failed(name: &str) -> BenchmarkRun {
    BenchmarkRun { outcome: Outcome::Failed(Problem::new("boom")), ..by_pair(name, &[]) }
}

pub fn skipped(name: &str) -> BenchmarkRun {
    BenchmarkRun { outcome: Outcome::Skipped { reason: "no card".to_owned() }, ..by_pair(name, &[]) }
}

pub fn run(benchmarks: Vec<BenchmarkRun>) -> Run {
    Run { benchmarks, ..Run::default() }
}

pub fn broken() -> Run {
    Run { problem: Some(Problem::new("the set-up failed")), ..Run::default() }
}

pub fn comparison(verdicts: Vec<SuiteVerdict>) -> Comparison {
    of_head("b", verdicts, &GateContext::default())
}

/// Head's id is forty times `digit`.
pub fn of_head(digit: &str, verdicts: Vec<SuiteVerdict>, context: &GateContext) -> Comparison {
    let revision = |digit: &str| Revision::new(digit.repeat(40).parse().unwrap(), None);
    Comparison::in_context(revision("a"), revision(digit), "5%".parse().unwrap(), verdicts, context)
}

pub fn judged(base: Option<Run>, head: Run, optional: bool) -> SuiteVerdict {
    let testbed = Testbed { cpu: "CPU".to_owned(), cores: 2, gpu: None };
    judge(&plan(optional), &Measurement { testbed, system: String::new(), base, head, substitute_base: None })
}

pub fn compare_runs(base: Option<Run>, head: Run, optional: bool) -> Comparison {
    comparison(vec![judged(base, head, optional)])
}

pub fn compare(base: Vec<BenchmarkRun>, head: Vec<BenchmarkRun>) -> Comparison {
    compare_runs(Some(run(base)), run(head), false)
}
