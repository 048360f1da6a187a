//! Suites that measure the default branch at set times.

use chrono::Utc;
use photofinish_core::comparison::Origin;
use photofinish_core::config::{Config, Schedule};
use photofinish_core::planning::SideConfig;

use super::lifecycle::{self, NewComparison};
use crate::{RepositoryId, Result, Store};

impl Store {
    /// Updates the schedules from the default branch's `config`. An invalid config leaves them as they are.
    pub async fn save_config(&self, repository: RepositoryId, config: &SideConfig) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!("update repositories set has_config = $2 where id = $1", repository.0, config.is_some())
            .execute(&mut *tx)
            .await?;
        let suites = match config {
            Some(Ok(Config { suites, .. })) => suites.as_slice(),
            Some(Err(_)) => return Ok(tx.commit().await?),
            None => &[],
        };
        let mut names = Vec::new();
        for (name, schedule) in suites.iter().filter_map(|suite| Some((suite.name(), suite.schedule()?))) {
            let Some(due) = schedule.next_after(Utc::now()) else { continue };
            sqlx::query!(
                "insert into schedules as s values ($1, $2, $3, $4)
                 on conflict (repository_id, suite) do update set cron = $3, due_at = $4 where s.cron <> $3",
                repository.0,
                name,
                schedule.as_str(),
                due,
            )
            .execute(&mut *tx)
            .await?;
            names.push(name.to_owned());
        }
        sqlx::query!("delete from schedules where repository_id = $1 and suite <> all($2)", repository.0, &names)
            .execute(&mut *tx)
            .await?;
        Ok(tx.commit().await?)
    }

    /// Each due schedule compares the tip with the commit that it measured last, unless the tip has not moved.
    pub async fn start_due_schedules(&self) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let due = sqlx::query!(
            r#"select s.repository_id, suite, cron, tip.name as branch, tip.sha,
                   (select head_sha from comparisons c join jobs j on j.comparison_id = c.id
                    where c.repository_id = s.repository_id and scheduled_suite = s.suite and j.state in ('queued', 'running', 'done')
                        and profiled_row is null and not exists (select from jobs where shard_group = j.shard_group
                                        group by shard having not bool_or(state in ('queued', 'running', 'done')))
                    order by c.id desc limit 1) as last_sha
               from schedules s join repositories r on r.id = s.repository_id
               join refs tip on (tip.repository_id, tip.name) = (r.id, r.default_branch)
               where due_at <= now() and not r.is_removed for update of s skip locked"#
        );
        for row in due.fetch_all(&mut *tx).await? {
            let next = Schedule::try_from(row.cron).ok().and_then(|schedule| schedule.next_after(Utc::now()));
            sqlx::query!(
                "update schedules set due_at = coalesce($3::timestamptz, 'infinity') where repository_id = $1 and suite = $2",
                row.repository_id,
                row.suite,
                next,
            )
            .execute(&mut *tx)
            .await?;
            if row.last_sha.as_ref() == Some(&row.sha) {
                continue;
            }
            let base_hint = row.last_sha.as_deref().or(Some(&row.sha));
            let new = NewComparison { base_hint, ..NewComparison::on_branch(&row.sha, Some(&row.branch)) };
            lifecycle::create(&mut tx, row.repository_id, &Origin::Schedule(row.suite), new).await?;
        }
        Ok(tx.commit().await?)
    }
}
