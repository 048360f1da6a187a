//! Takes a bisection from one comparison to the next. Its comparisons are all the state that its search has.

use std::collections::BTreeSet;
use std::time::Duration;

use photofinish_core::api::State;
use photofinish_core::bisection::{Findings, Probe};
use photofinish_core::comparison::Origin;
use photofinish_core::model::Sha;
use photofinish_core::stats::verdict::Status;
use sqlx::PgConnection;

use super::findings;
use crate::comparisons::lifecycle::{self, NewComparison};
use crate::db::columns::from_text;
use crate::{BisectionId, ComparisonId, RepositoryId, Result, Store, Task, tasks};

pub struct OpenBisection {
    pub id: BisectionId,
    pub repository: RepositoryId,
    pub sought: Status,
    pub commits: Vec<Sha>,
    pub benchmarks: BTreeSet<String>,
    pub is_requested: bool,
}

pub struct StoredProbe {
    pub comparison: ComparisonId,
    pub probe: Probe,
}

impl Store {
    /// In the order in which they are served: those under way, then regressions, then the oldest.
    pub async fn open_bisections(&self, repository: RepositoryId) -> Result<Vec<OpenBisection>> {
        let rows = sqlx::query!(
            "select id, sought, commits, benchmarks, is_requested from bisections
             where repository_id = $1 and state in ('queued', 'running') order by state = 'queued', sought <> 'regression', id",
            repository.0,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(OpenBisection {
                    id: BisectionId(row.id),
                    repository,
                    sought: from_text(row.sought)?,
                    commits: row.commits.into_iter().map(from_text).collect::<Result<_>>()?,
                    benchmarks: row.benchmarks.into_iter().collect(),
                    is_requested: row.is_requested,
                })
            })
            .collect()
    }

    /// Oldest first.
    pub async fn probes(&self, bisection: BisectionId) -> Result<Vec<StoredProbe>> {
        let rows = sqlx::query!(
            r#"select c.id, array_position(commits, base_hint_sha) - 1 as "base!", array_position(commits, head_sha) - 1 as "head!",
                   only_benchmarks as "names!", wants_profiles
               from comparisons c join bisections b on b.id = bisection_id where b.id = $1 order by c.id"#,
            bisection.0,
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows
            .map(|row| {
                let [base, head] = [row.base, row.head].map(|place| place.unsigned_abs() as usize);
                let probe =
                    Probe { base, head, names: row.names.into_iter().collect(), wants_profiles: row.wants_profiles };
                StoredProbe { comparison: ComparisonId(row.id), probe }
            })
            .collect())
    }

    /// Stores what is known so far, and queues the `next` comparison if there is one. A cancelled bisection stays so.
    pub async fn save_progress(
        &self,
        bisection: &OpenBisection,
        (state, message): (State, Option<&str>),
        found: &Findings,
        next: Option<&Probe>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        if !set_state(&mut tx, bisection.repository, bisection.id, state, message).await? {
            return Ok(());
        }
        findings::replace(&mut tx, bisection.id, found).await?;
        if let Some(probe) = next {
            let [base, head] = [probe.base, probe.head].map(|place| bisection.commits[place].as_str());
            let new = NewComparison { base_hint: Some(base), ..NewComparison::on_branch(head, None) };
            let id =
                lifecycle::create(&mut tx, bisection.repository.0, &Origin::Bisection(bisection.id.0), new).await?;
            sqlx::query!(
                "update comparisons set only_benchmarks = $2, wants_profiles = $3 where id = $1",
                id.0,
                &probe.names.iter().cloned().collect::<Vec<_>>(),
                probe.wants_profiles,
            )
            .execute(&mut *tx)
            .await?;
        }
        Ok(tx.commit().await?)
    }

    /// False if the repository has no such bisection that is open.
    pub async fn cancel_bisection(&self, repository: RepositoryId, id: BisectionId, reason: &str) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        if !set_state(&mut tx, repository, id, State::Cancelled, Some(reason)).await? {
            return Ok(false);
        }
        let open = sqlx::query_scalar!("select id from comparisons where bisection_id = $1 and state = 'queued'", id.0);
        for comparison in open.fetch_all(&mut *tx).await? {
            lifecycle::cancel(&mut tx, ComparisonId(comparison), reason).await?;
        }
        tasks::enqueue(&mut tx, Task::Bisect(repository)).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// The runners' time that the bisections and tie-downs which nobody asked for have taken in the last 24 hours.
    pub async fn time_spent_unasked(&self, repository: RepositoryId) -> Result<Duration> {
        let seconds = sqlx::query_scalar!(
            r#"select coalesce(sum(extract(epoch from j.finished_at - j.started_at)), 0)::float8 as "seconds!"
               from comparisons c join jobs j on j.comparison_id = c.id left join bisections b on b.id = bisection_id
               where c.repository_id = $1 and only_suite is not null and is_requested is not true
                   and j.finished_at > now() - interval '24 hours'"#,
            repository.0,
        );
        Ok(Duration::try_from_secs_f64(seconds.fetch_one(&self.pool).await?).unwrap_or_default())
    }
}

/// False if the bisection has ended already.
async fn set_state(
    tx: &mut PgConnection,
    repository: RepositoryId,
    id: BisectionId,
    state: State,
    message: Option<&str>,
) -> Result<bool> {
    let changed = sqlx::query!(
        "update bisections set state = $3, message = $4 where (repository_id, id) = ($1, $2) and state in ('queued', 'running')",
        repository.0,
        id.0,
        state.name(),
        message,
    );
    Ok(changed.execute(tx).await?.rows_affected() > 0)
}
