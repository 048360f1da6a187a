//! The server's background work. A task is added in the transaction that calls for it.

use std::time::Duration;

use photofinish_core::api::LEASE_SECONDS;
use sqlx::PgConnection;

use crate::{ComparisonId, RepositoryId, Result, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskKind {
    /// Find a comparison's base and config, and queue its jobs.
    Plan,
    /// Judge the uploads of a comparison's head commit.
    Judge,
    /// Tell GitHub the present state of a comparison's head commit.
    Publish,
    /// Read a repository's branches and tags, put its runs in their order, and renew its trends and steps.
    Index,
    /// Read a pull request from GitHub, and renew its comment.
    FollowPullRequest,
    /// Carry out a repository's waiting commands.
    RunCommands,
    /// Ask GitHub for what deliveries would have told of a repository.
    Reconcile,
    /// Ask GitHub which repositories the App is installed on.
    ListInstallations,
}

impl TaskKind {
    fn name(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Judge => "judge",
            Self::Publish => "publish",
            Self::Index => "survey",
            Self::FollowPullRequest => "follow",
            Self::RunCommands => "obey",
            Self::Reconcile => "reconcile",
            Self::ListInstallations => "installations",
        }
    }
}

#[derive(Debug)]
pub struct Task {
    subject: i64,
    /// Counts this one.
    pub attempts: i32,
    kind: TaskKind,
    key: String,
    generation: i64,
    claim: String,
}

impl Task {
    /// For planning, judging and publishing.
    pub fn comparison(&self) -> ComparisonId {
        ComparisonId(self.subject)
    }

    pub fn pull_request(&self) -> i32 {
        self.key.rsplit('#').next().and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    pub fn repository(&self) -> RepositoryId {
        RepositoryId(self.subject)
    }
}

pub(crate) async fn plan(connection: &mut PgConnection, comparison: ComparisonId) -> Result<()> {
    sqlx::query!(
        "insert into tasks (kind, comparison_id, key, priority)
         select 'plan', id, id::text, case requested when 'backfill' then 1 else 0 end from comparisons where id = $1
         on conflict (kind, key) do update set generation = tasks.generation + 1, attempts = 0, run_at = now()",
        comparison.0,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// It waits a moment, so that a burst of uploads makes few surveys. It is the last task that a transaction adds.
pub(crate) async fn index(connection: &mut PgConnection, repository: i64) -> Result<()> {
    sqlx::query!(
        "insert into tasks (kind, repository_id, key, run_at) values ('survey', $1, $1::bigint::text, now() + interval '0.5 s')
         on conflict (kind, key) do update
             set generation = tasks.generation + 1, attempts = 0, run_at = least(tasks.run_at, excluded.run_at)",
        repository,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// For each comparison with uploads that has one of `commits` as its head, or awaits one as its base.
pub(crate) async fn judge_uploads(connection: &mut PgConnection, repository: i64, commits: &[String]) -> Result<()> {
    sqlx::query!(
        "insert into tasks (kind, comparison_id, key)
         select 'judge', id, id::text from comparisons c
         where repository_id = $1 and (head_sha = any($2) or awaited_shas && $2) and state <> 'cancelled'
             and requested is null
             and exists (select from runs where repository_id = $1 and sha = c.head_sha and job_id is null)
         order by c.id
         on conflict (kind, key) do update set generation = tasks.generation + 1, attempts = 0, run_at = now()",
        repository,
        commits,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// One task a commit, so that two posts for it can never overtake each other. Pushes get no status.
pub(crate) async fn publish(connection: &mut PgConnection, comparison: ComparisonId) -> Result<()> {
    sqlx::query!(
        "insert into tasks (kind, comparison_id, key)
         select 'publish', id, repository_id || '/' || head_sha from comparisons
         where id = $1 and (pull_request_id is not null or is_merge_group)
         on conflict (kind, key) do update set generation = tasks.generation + 1, attempts = 0, run_at = now()",
        comparison.0,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// For each open pull request, since GitHub is now told in another way.
pub(crate) async fn publish_current(connection: &mut PgConnection, repository: i64) -> Result<()> {
    let current = sqlx::query_scalar!(
        r#"select max(c.id) as "id!" from pull_requests p join comparisons c on c.pull_request_id = p.id
           where p.repository_id = $1 and not closed group by p.id order by 1"#,
        repository,
    );
    for id in current.fetch_all(&mut *connection).await? {
        publish(connection, ComparisonId(id)).await?;
    }
    Ok(())
}

pub(crate) async fn follow_pull_request(connection: &mut PgConnection, repository: i64, number: i32) -> Result<()> {
    ask(connection, TaskKind::FollowPullRequest, Some(repository), &format!("{repository}#{number}")).await
}

pub(crate) async fn run_commands(connection: &mut PgConnection, repository: i64) -> Result<()> {
    ask(connection, TaskKind::RunCommands, Some(repository), &repository.to_string()).await
}

pub(crate) async fn reconcile(connection: &mut PgConnection, repository: i64) -> Result<()> {
    ask(connection, TaskKind::Reconcile, Some(repository), &repository.to_string()).await
}

pub(crate) async fn list_installations(connection: &mut PgConnection) -> Result<()> {
    ask(connection, TaskKind::ListInstallations, None, "all").await
}

async fn ask(connection: &mut PgConnection, kind: TaskKind, repository: Option<i64>, key: &str) -> Result<()> {
    sqlx::query!(
        "insert into tasks (kind, repository_id, key) values ($1, $2, $3)
         on conflict (kind, key) do update set generation = tasks.generation + 1, attempts = 0, run_at = now()",
        kind.name(),
        repository,
        key,
    )
    .execute(connection)
    .await?;
    Ok(())
}

impl Store {
    /// Leases the task that has been due longest. If its holder dies, it is due again.
    pub async fn claim_task(&self, kind: TaskKind) -> Result<Option<Task>> {
        let claimed = sqlx::query!(
            r#"update tasks set leased_until = now() + make_interval(secs => $2), attempts = attempts + 1, claim = gen_random_uuid()
             where kind = $1 and key = (
                 select key from tasks
                 where kind = $1 and run_at <= now() and (leased_until is null or leased_until < now())
                 order by priority, run_at for update skip locked limit 1)
             returning coalesce(comparison_id, repository_id, 0) as "subject!", key, generation, attempts, claim as "claim!""#,
            kind.name(),
            f64::from(LEASE_SECONDS),
        );
        Ok(claimed.fetch_optional(&self.pool).await?.map(|row| Task {
            subject: row.subject,
            attempts: row.attempts,
            kind,
            key: row.key,
            generation: row.generation,
            claim: row.claim,
        }))
    }

    /// False if it has passed to another server.
    pub async fn renew_task(&self, task: &Task) -> Result<bool> {
        let renewed = sqlx::query!(
            "update tasks set leased_until = now() + make_interval(secs => $3) where kind = $1 and key = $2 and claim = $4",
            task.kind.name(),
            task.key,
            f64::from(LEASE_SECONDS),
            task.claim,
        );
        Ok(renewed.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Removes the task, unless it was asked for again while it ran.
    pub async fn complete_task(&self, task: &Task) -> Result<()> {
        let deleted = sqlx::query!(
            "delete from tasks where kind = $1 and key = $2 and generation = $3 and claim = $4",
            task.kind.name(),
            task.key,
            task.generation,
            task.claim,
        );
        if deleted.execute(&self.pool).await?.rows_affected() == 0 {
            self.retry_task(task, Duration::ZERO, None).await?;
        }
        Ok(())
    }

    pub async fn retry_task(&self, task: &Task, delay: Duration, error: Option<&str>) -> Result<()> {
        sqlx::query!(
            "update tasks set leased_until = null, claim = null, last_error = $5,
                 run_at = case when generation = $3 then now() + make_interval(secs => $4)
                               when kind = 'survey' then now() + interval '0.5 s' else run_at end
             where kind = $1 and key = $2 and claim = $6",
            task.kind.name(),
            task.key,
            task.generation,
            delay.as_secs_f64(),
            error,
            task.claim,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
