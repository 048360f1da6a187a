//! What was stored after each migration is still there after the last. A new migration needs a file in `data/`.

use std::path::Path;
use std::time::Duration;

use photofinish_core::api::{Decision, Idle, State};
use photofinish_core::comparison::{Gate, Origin};
use photofinish_core::timings::Timings;
use photofinish_store::{ComparisonId, JobId, PrivateCluster, Session, Store};
use sqlx::migrate::Migrator;
use sqlx::{AssertSqlSafe, ConnectOptions};

#[tokio::test]
async fn the_rows_of_every_earlier_schema_are_read_by_todays_code() {
    let (directory, here) = (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
    let cluster = PrivateCluster::start(directory.path()).await.unwrap();
    let mut connection = cluster.connect_options().connect().await.unwrap();
    let migrator = Migrator::new(here.join("../../migrations")).await.unwrap();
    for version in migrator.iter().map(|migration| migration.version) {
        migrator.run_to(version, &mut connection).await.unwrap();
        let file = here.join(format!("tests/store/data/{version:04}.sql"));
        let rows = std::fs::read_to_string(&file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        sqlx::raw_sql(AssertSqlSafe(rows)).execute(&mut connection).await.unwrap();
    }
    let store = Store::open(cluster.connect_options(), Timings::default()).await.unwrap();
    let repository = store.repository(&"owner/name".parse().unwrap()).await.unwrap().unwrap().id;
    let view = async |id| store.comparison(repository, ComparisonId(id)).await.unwrap().unwrap();

    let judged = view(1).await;
    assert_eq!((judged.review.gate, judged.review.is_fork), (Some(Gate::Passed), false));
    let row = &judged.comparison.unwrap().benchmarks[0];
    assert_eq!((row.speedup, row.profile_note.as_deref()), (Some(2.0), Some("it was skipped on head this time")));
    let time =
        store.measurement(repository, JobId(1)).await.unwrap().unwrap().head.benchmarks.remove(0).metrics.remove(0);
    assert_eq!((time.gated, &time.samples[&0], &time.steady[&0]), (true, &vec![50.0, 51.0], &vec![48.0]));
    assert_eq!(view(2).await.review.idle, Some(Idle::NoConfig));

    let fleet = store.fleet().await.unwrap();
    assert_eq!((&fleet.runners[0].labels, fleet.runners[0].job), (&vec!["gpu".to_owned()], Some(2)));
    let calibrations =
        store.calibrations().await.unwrap().into_iter().map(|one| (one.token, one.calibration.threshold));
    assert_eq!(Vec::from_iter(calibrations), [(None, "2%".parse().ok()), (Some("lab".to_owned()), "5%".parse().ok())]);
    let session = async |hash| store.session(&[hash], Duration::ZERO).await.unwrap();
    assert!(session(0x14).await.is_none());
    assert!(matches!(session(0x15).await, Some(Session::Person { person, .. }) if person.sealed_token == [1, 2]));
    assert_eq!(store.upload_tokens(repository).await.unwrap()[0].name, "ci");
    assert_eq!(store.export(repository, 1).await.unwrap()[0].stored.run.benchmarks[0].metrics[0].stated, Some(70.0));
    assert_eq!(store.steps(repository, Decision::Confirmed, 0).await.unwrap().0[0].after, 50.0);

    assert_eq!(store.notices(repository).await.unwrap()[0].content.subject.as_deref(), Some("Slower"));

    let waiting = view(4).await;
    assert_eq!((waiting.state, waiting.obstacle().unwrap().reason.as_str()), (State::Queued, "it has no sandbox"));
    assert_eq!(store.plan_input(ComparisonId(4)).await.unwrap().origin, Origin::Backfill);
    assert_eq!(judged.review.acknowledgements[0].reason, "Intended");
    assert_eq!(
        (judged.review.acknowledgements.len(), &*judged.review.withdrawals[0].acknowledgement.reason),
        (1, "Too hasty")
    );
    assert_eq!(store.runner_tokens(&[]).await.unwrap()[0].repositories, Some(vec!["owner/name".to_owned()]));
    assert_eq!(view(3).await.review.awaited_uploads, ["default"]);
}
