//! Leases of jobs.

use photofinish_core::api::{Heartbeat, Lease, LeaseRequest, State};
use photofinish_core::comparison::Gate;
use photofinish_core::judge;
use photofinish_core::model::{BenchmarkRun, Measurement, Metric, Problem, Run, Testbed};
use photofinish_core::timings::Timings;
use photofinish_store::{ComparisonId, Grant, JobAttempt, JobId, LeaseHolder};
use sqlx::ConnectOptions;

use crate::{Fixture, NO_TIME, sha};

fn runner(key: u8) -> LeaseHolder {
    LeaseHolder { key: vec![key], grant: Grant::default(), holds_all: false }
}

impl Fixture {
    async fn with_a_job(timings: Timings) -> (Self, ComparisonId) {
        let fixture = Self::new(timings).await;
        let id = fixture.push(sha('a')).await;
        fixture.plan(id).await;
        (fixture, id)
    }

    async fn lease(&self, key: u8) -> Option<Lease> {
        let request = LeaseRequest {
            runner: "r".parse().unwrap(),
            labels: vec![],
            other_labels: vec![],
            only_for: vec![],
            testbed: None,
            harnesses: Vec::new(),
            takes_profiles: false,
        };
        self.store.lease_job(&runner(key), &request).await.unwrap().map(|(lease, _)| lease)
    }

    async fn renews(&self, key: u8, lease: &Lease) -> bool {
        let heartbeat = Heartbeat { attempt: lease.attempt, progress: None, log: None, decided: None };
        self.store.heartbeat(&runner(key), JobId(lease.job), &heartbeat).await.unwrap()
    }
}

#[tokio::test]
async fn a_job_stays_with_its_runner_while_the_lease_lasts() {
    let (fixture, _) = Fixture::with_a_job(Timings::default()).await;
    let lease = fixture.lease(1).await.unwrap();
    fixture.store.recover_jobs().await.unwrap();
    assert!(fixture.lease(2).await.is_none());
    assert_eq!((fixture.renews(1, &lease).await, fixture.renews(2, &lease).await), (true, false));
}

#[tokio::test]
async fn a_runner_whose_lease_has_run_out_is_fenced_off() {
    let (fixture, _) = Fixture::with_a_job(NO_TIME).await;
    let lost = fixture.lease(1).await.unwrap();
    fixture.store.recover_jobs().await.unwrap();
    let taken = fixture.lease(1).await.unwrap();
    assert_eq!((fixture.renews(1, &lost).await, fixture.renews(1, &taken).await), (false, true));
}

#[tokio::test]
async fn a_job_that_is_lost_three_times_ends_as_not_measured() {
    let (fixture, id) = Fixture::with_a_job(NO_TIME).await;
    let mut given_up = Vec::new();
    for _ in 0..3 {
        fixture.lease(1).await.unwrap();
        given_up.extend(fixture.store.recover_jobs().await.unwrap());
    }
    let [job] = &given_up[..] else { panic!("{} jobs were given up", given_up.len()) };
    assert!(fixture.store.finish_job(job, &judge::not_measured(&job.plan, Problem::new("lost")), None).await.unwrap());
    let view = fixture.view(id).await;
    assert_eq!((view.state, view.review.gate), (State::Failed, Some(Gate::NotMeasured)));
}

#[tokio::test]
async fn an_unreached_benchmark_adds_no_noise_to_its_trend() {
    let (fixture, _) = Fixture::with_a_job(Timings::default()).await;
    let lease = fixture.lease(1).await.unwrap();
    let run = |time: f64| {
        let benchmark = |(name, unreached): (&str, bool)| {
            let mut run = BenchmarkRun::new(name.to_owned(), None);
            (0..5).for_each(|pair| run.record(Metric::time(), pair, vec![time]));
            run.details.unreached = unreached;
            run
        };
        Run { benchmarks: [("reached", false), ("unreached", true)].map(benchmark).into(), ..Run::default() }
    };
    let (testbed, system) = (Testbed::named("x"), String::new());
    let measurement = Measurement { testbed, system, base: Some(run(100.0)), head: run(103.0), substitute_base: None };
    let mut database = fixture.cluster.connect_options().connect().await.unwrap();
    // Only the default branch has trends.
    sqlx::query("update comparisons set pull_request_id = null").execute(&mut database).await.unwrap();
    let job = JobAttempt { id: JobId(lease.job), attempt: lease.attempt, plan: lease.suite };
    fixture.store.finish_job(&job, &judge::judge(&job.plan, &measurement), Some(&measurement)).await.unwrap();
    let factors =
        "select round(factor::numeric, 3)::text from ratios join series s on s.id = series_id order by benchmark";
    assert_eq!(sqlx::query_scalar::<_, String>(factors).fetch_all(&mut database).await.unwrap(), ["1.030", "1.000"]);
}
