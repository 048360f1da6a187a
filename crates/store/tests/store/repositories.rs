//! Removing a repository while other work goes on in it.

use std::time::Duration;

use photofinish_core::timings::Timings;
use sqlx::ConnectOptions;

use crate::{Fixture, sha};

#[tokio::test]
async fn a_removal_outlasts_a_deadlock_with_a_writer() {
    let fixture = Fixture::new(Timings::default()).await;
    fixture.push(sha('a')).await;
    let mut writer = fixture.cluster.connect_options().connect().await.unwrap();
    // Postgres aborts whichever transaction looks for a deadlock first. That must be the removal.
    let holds_a_row = "set deadlock_timeout = '1 min'; begin; select from comparisons for update";
    sqlx::raw_sql(holds_a_row).execute(&mut writer).await.unwrap();
    let write = async {
        let is_awaited = "select exists (select from pg_locks where not granted)";
        while !sqlx::query_scalar::<_, bool>(is_awaited).fetch_one(&mut writer).await.unwrap() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        // Any row that refers to the repository takes this lock.
        sqlx::raw_sql("select from repositories for key share; commit").execute(&mut writer).await.unwrap();
    };
    let (removed, ()) = tokio::join!(fixture.store.remove_repository(fixture.repository), write);
    removed.unwrap();
    assert!(fixture.store.repositories(None).await.unwrap().is_empty());
}
