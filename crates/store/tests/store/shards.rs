//! The jobs that share one run of a suite.

use photofinish_core::api::{Heartbeat, Lease, LeaseRequest, RowChunk, State};
use photofinish_core::comparison::{Comparison, Gap, Gate};
use photofinish_core::judge;
use photofinish_core::model::{BenchmarkRun, Measurement, Metric, Problem, Run, Testbed};
use photofinish_core::planning::{Selection, SkippedSuite};
use photofinish_core::stats::verdict::Status;
use photofinish_core::timings::Timings;
use photofinish_store::{ComparisonId, Grant, JobAttempt, JobId, LeaseHolder};

use crate::{Fixture, sha};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

fn holder() -> LeaseHolder {
    LeaseHolder { key: vec![1], grant: Grant::default(), holds_all: true }
}

/// What a runner on `testbed` would report. Only `slower` has changed, and a pair of `d` costs the most.
fn measured(lease: &Lease, testbed: &str, slower: &str) -> Measurement {
    let others = lease.suite.shard.as_ref().unwrap().left_to_others(NAMES.map(|name| vec![name.to_owned()]));
    let run = |slower: &str| {
        let benchmark = |name: &str| {
            let mut run = BenchmarkRun::new(name.to_owned(), None);
            run.details.in_other_shard = others.contains(name);
            for pair in (0..5).filter(|_| !others.contains(name)) {
                run.record(Metric::time(), pair, vec![if name == slower { 200.0 } else { 100.0 }; 30]);
                run.details.pair_seconds = Some(if name == "d" { 50.0 } else { 1.0 });
            }
            run
        };
        Run { benchmarks: NAMES.map(benchmark).into(), ..Run::default() }
    };
    Measurement {
        testbed: Testbed::named(testbed),
        system: String::new(),
        base: Some(run("")),
        head: run(slower),
        substitute_base: None,
    }
}

impl Fixture {
    async fn with_two_shards(settings: &str) -> (Self, ComparisonId) {
        let fixture = Self::new(Timings::default()).await;
        let id = fixture.push(sha('a')).await;
        fixture.plan_shards(id, settings).await;
        (fixture, id)
    }

    async fn plan_shards(&self, id: ComparisonId, settings: &str) {
        self.plan_with(id, &format!("shards = 2\n{settings}"), |wanted| Selection { wanted, ..Selection::default() })
            .await;
    }

    async fn lease_on(&self, testbed: &str) -> Option<Lease> {
        self.store.lease_job(&holder(), &request(testbed)).await.unwrap().map(|(lease, _)| lease)
    }

    async fn report(&self, lease: &Lease, measurement: Option<Measurement>) {
        let verdict = match &measurement {
            Some(measurement) => judge::judge(&lease.suite, measurement),
            None => judge::not_measured(&lease.suite, Problem::new("the disk broke")),
        };
        assert!(self.store.finish_job(&attempt(lease), &verdict, measurement.as_ref()).await.unwrap());
    }

    async fn measure_next(&self, testbed: &str, slower: &str) -> Lease {
        let lease = self.lease_on(testbed).await.unwrap();
        self.report(&lease, Some(measured(&lease, testbed, slower))).await;
        lease
    }

    async fn verdict(&self, id: ComparisonId) -> Comparison {
        self.view(id).await.comparison.unwrap()
    }
}

fn request(testbed: &str) -> LeaseRequest {
    let (runner, testbed) = (testbed.parse().unwrap(), Some(testbed.to_owned()));
    LeaseRequest {
        runner,
        labels: vec![],
        other_labels: vec![],
        only_for: vec![],
        testbed,
        harnesses: vec![],
        takes_profiles: false,
    }
}

fn attempt(lease: &Lease) -> JobAttempt {
    JobAttempt { id: JobId(lease.job), attempt: lease.attempt, plan: lease.suite.clone() }
}

fn names_with(comparison: &Comparison, status: Status) -> String {
    comparison.benchmarks.iter().filter(|row| row.status == status).map(|row| row.name.as_str()).collect()
}

#[tokio::test]
async fn a_lost_shard_is_a_gap_until_it_is_retried() {
    let (fixture, id) = Fixture::with_two_shards("").await;
    let lost = fixture.lease_on("x").await.unwrap();
    fixture.report(&lost, None).await;
    assert_eq!(fixture.view(id).await.review.gate, None);
    fixture.measure_next("x", "").await;
    let verdict = fixture.verdict(id).await;
    assert_eq!((fixture.view(id).await.state, verdict.gate), (State::Failed, Gate::NotMeasured));
    assert_eq!([Status::Untouched, Status::Inconclusive].map(|status| names_with(&verdict, status)), ["bd", "ac"]);
    assert_eq!(verdict.suites[0].problem, Some(Problem::new("shard 1 of 2: the disk broke")));
    assert_eq!(fixture.store.fleet().await.unwrap().failed[0].message.as_deref(), Some("the disk broke"));

    fixture.store.retry_job(fixture.repository, JobId(lost.job)).await.unwrap().unwrap().unwrap();
    fixture.measure_next("x", "c").await;
    let verdict = fixture.verdict(id).await;
    assert_eq!((fixture.view(id).await.state, verdict.gate), (State::Done, Gate::Regression));
    assert_eq!([Status::Untouched, Status::Regression].map(|status| names_with(&verdict, status)), ["abd", "c"]);
    assert!(fixture.lease_on("x").await.is_none());
}

#[tokio::test]
async fn cancelling_a_shard_does_not_pass_an_optional_suite() {
    let (fixture, id) = Fixture::with_two_shards("optional = true").await;
    fixture.measure_next("x", "").await;
    let cancelled = judge::with_gap("s", true, Gap::Cancelled { by: "admin".to_owned() });
    fixture.store.finish_job(&attempt(&fixture.lease_on("x").await.unwrap()), &cancelled, None).await.unwrap();
    assert_eq!(fixture.verdict(id).await.gate, Gate::NotMeasured);
}

#[tokio::test]
async fn a_benchmark_that_every_shard_leaves_to_another_is_a_gap() {
    let (fixture, id) = Fixture::with_two_shards("").await;
    let first = fixture.measure_next("x", "").await;
    fixture.report(&fixture.lease_on("x").await.unwrap(), Some(measured(&first, "x", ""))).await;
    let verdict = fixture.verdict(id).await;
    assert_eq!(verdict.gate, Gate::NotMeasured);
    assert_eq!(
        verdict.suites[0].problem,
        Some(Problem::new("the shards' lists differed, so none measured 2 benchmarks"))
    );
}

#[tokio::test]
async fn a_runner_that_knows_no_shards_does_not_hide_what_another_has_decided() {
    let (fixture, id) = Fixture::with_two_shards("").await;
    let lease = fixture.lease_on("x").await.unwrap();
    // It took on the whole suite, and its budget ended before the second shard's benchmarks.
    let mut whole = measured(&lease, "x", "");
    whole.head.benchmarks.iter_mut().for_each(|run| run.details.in_other_shard = false);
    fixture.report(&lease, Some(whole)).await;
    fixture.measure_next("x", "b").await;
    assert_eq!(names_with(&fixture.verdict(id).await, Status::Regression), "b");
}

#[tokio::test]
async fn a_finished_shards_regression_shows_while_the_others_run() {
    let (fixture, id) = Fixture::with_two_shards("").await;
    let lease = fixture.lease_on("x").await.unwrap();
    let measurement = measured(&lease, "x", "a");
    let rows = judge::judge(&lease.suite, &measurement).rows.into_iter().filter(|row| row.is_decided()).collect();
    let beat =
        Heartbeat { attempt: lease.attempt, progress: None, log: None, decided: Some(RowChunk { offset: 0, rows }) };
    fixture.store.heartbeat(&holder(), JobId(lease.job), &beat).await.unwrap();
    fixture.report(&lease, Some(measurement)).await;
    fixture.store.recover_jobs().await.unwrap();
    assert_eq!(names_with(&fixture.view(id).await.partial.unwrap(), Status::Regression), "a");
}

#[tokio::test]
async fn shards_stay_on_one_testbed_while_it_has_a_runner() {
    let (fixture, id) = Fixture::with_two_shards("").await;
    let first = fixture.measure_next("x", "").await;
    assert!(fixture.lease_on("y").await.is_none());
    fixture.store.note_obstacle(&holder(), &request("x"), "its disk is full").await.unwrap();
    let second = fixture.measure_next("y", "").await;
    let verdict = fixture.verdict(id).await;
    assert_eq!(verdict.gate, Gate::Passed);
    assert_eq!(verdict.benchmarks.iter().map(|row| row.testbed.as_str()).collect::<String>(), "xyxy");
    let mut stored = Vec::new();
    for job in [first.job, second.job] {
        let Measurement { testbed, head, .. } =
            fixture.store.measurement(fixture.repository, JobId(job)).await.unwrap().unwrap();
        stored.push(format!("{testbed}: {}", head.benchmarks.iter().map(|run| run.name.as_str()).collect::<String>()));
    }
    stored.sort();
    assert_eq!(stored, ["x: ac", "y: bd"]);
}

#[tokio::test]
async fn the_next_run_is_split_by_the_costs_of_the_last() {
    let (fixture, _) = Fixture::with_two_shards("").await;
    fixture.measure_next("x", "").await;
    fixture.measure_next("x", "").await;
    fixture.plan_shards(fixture.push(sha('b')).await, "").await;
    let first = measured(&fixture.lease_on("x").await.unwrap(), "x", "").head.benchmarks;
    assert_eq!(
        first.iter().filter(|run| !run.details.in_other_shard).map(|run| run.name.as_str()).collect::<String>(),
        "d"
    );
}

#[tokio::test]
async fn a_suite_that_is_skipped_halfway_and_wanted_again_runs_whole() {
    let (fixture, id) = Fixture::with_two_shards("").await;
    fixture.measure_next("x", "").await;
    let skipped = vec![SkippedSuite { name: "s".to_owned(), reason: "it has no label".to_owned() }];
    fixture.plan_with(id, "shards = 2", |_| Selection { skipped, ..Selection::default() }).await;
    assert_eq!(fixture.view(id).await.review.skipped_suites.len(), 1);
    fixture.plan_shards(id, "").await;
    fixture.measure_next("x", "").await;
    fixture.measure_next("x", "b").await;
    assert_eq!(fixture.verdict(id).await.gate, Gate::Regression);
}
