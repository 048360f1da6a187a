//! The server's background work. A task is added in the transaction that calls for it.

use std::time::Duration;

use sqlx::PgConnection;

use crate::{ComparisonId, RepositoryId, Result, Store};

/// A unit of background work. The names of the kinds are stored, so they must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumDiscriminants)]
#[strum_discriminants(
    name(TaskKind),
    derive(strum::IntoStaticStr, strum::VariantArray),
    strum(serialize_all = "lowercase")
)]
pub enum Task {
    /// Find the comparison's base and config, and queue its jobs.
    Plan(ComparisonId),
    /// Judge the uploads of the comparison's head commit.
    Judge(ComparisonId),
    /// Tell GitHub the present state of the comparison's head commit.
    Publish(ComparisonId),
    /// Read the repository's branches and tags, put its runs in commit order, and recompute its trends and steps.
    #[strum_discriminants(strum(serialize = "survey"))]
    Index(RepositoryId),
    /// Read a pull request from GitHub, and update its comment.
    #[strum_discriminants(strum(serialize = "follow"))]
    FollowPullRequest(RepositoryId, i32),
    /// Carry out the repository's waiting commands.
    #[strum_discriminants(strum(serialize = "obey"))]
    RunCommands(RepositoryId),
    /// Poll GitHub for the repository's changes whose deliveries were missed.
    Reconcile(RepositoryId),
    /// Ask GitHub which repositories the App is installed on.
    #[strum_discriminants(strum(serialize = "installations"))]
    ListInstallations,
    /// Take the repository's bisections a step further, and make the notices that are due.
    Bisect(RepositoryId),
    /// Post the repository's new notices on GitHub.
    #[strum_discriminants(strum(serialize = "tell_github"))]
    TellGitHub(RepositoryId),
    /// Send the repository's new notices to the administrator's webhook.
    #[strum_discriminants(strum(serialize = "tell_webhook"))]
    TellWebhook(RepositoryId),
}

/// A task that this server has leased.
#[derive(Debug)]
pub struct ClaimedTask {
    pub task: Task,
    /// The number of attempts, including this one.
    pub attempts: i32,
    kind: &'static str,
    key: String,
    generation: i64,
    claim: String,
}

/// Tasks of one kind and key are one task, and asking for it while it runs makes it run once more.
///
/// Publishing has one key for each commit, so that two posts cannot overtake each other, and none for a push.
/// Indexing waits a moment, so that a burst of uploads is indexed once. To keep the lock order, a transaction
/// adds it after its other tasks.
pub(crate) async fn enqueue(connection: &mut PgConnection, task: Task) -> Result<()> {
    let (comparison, repository, key) = match task {
        Task::Plan(id) | Task::Judge(id) => (Some(id.0), None, Some(id.0.to_string())),
        Task::Publish(id) => (Some(id.0), None, None),
        Task::Index(id)
        | Task::Bisect(id)
        | Task::TellGitHub(id)
        | Task::TellWebhook(id)
        | Task::RunCommands(id)
        | Task::Reconcile(id) => (None, Some(id.0), Some(id.0.to_string())),
        Task::FollowPullRequest(id, number) => (None, Some(id.0), Some(format!("{}#{number}", id.0))),
        Task::ListInstallations => (None, None, Some("all".to_owned())),
    };
    sqlx::query!(
        "insert into tasks (kind, comparison_id, repository_id, key, priority, run_at)
         select $1, $2, $3, coalesce($4, repository_id || '/' || head_sha),
             case when $1 = 'plan' and (requested = 'backfill' or only_suite is not null) then 1 else 0 end,
             now() + case $1 when 'survey' then interval '0.5 s' else '0' end
         from (select) as one left join comparisons on id = $2::bigint
         where $4::text is not null or pull_request_id is not null or is_merge_group
         on conflict (kind, key) do update set generation = tasks.generation + 1, attempts = 0,
             run_at = case $1 when 'survey' then least(tasks.run_at, excluded.run_at) else now() end",
        <&str>::from(TaskKind::from(task)),
        comparison,
        repository,
        key,
    )
    .execute(connection)
    .await?;
    Ok(())
}

/// Queues judging for each comparison with uploads that has one of `commits` as its head, or awaits it as its base.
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

/// Queues publishing for each open pull request, since an installed App writes checks in place of statuses.
pub(crate) async fn publish_current(connection: &mut PgConnection, repository: i64) -> Result<()> {
    let current = sqlx::query_scalar!(
        r#"select max(c.id) as "id!" from pull_requests p join comparisons c on c.pull_request_id = p.id
           where p.repository_id = $1 and not closed group by p.id order by 1"#,
        repository,
    );
    for id in current.fetch_all(&mut *connection).await? {
        enqueue(connection, Task::Publish(ComparisonId(id))).await?;
    }
    Ok(())
}

impl Store {
    pub async fn enqueue(&self, task: Task) -> Result<()> {
        enqueue(&mut *self.pool.acquire().await?, task).await
    }

    /// Leases the task that has been due longest. If its holder dies, it is due again.
    pub async fn claim_task(&self, kind: TaskKind) -> Result<Option<ClaimedTask>> {
        let claimed = sqlx::query!(
            r#"update tasks set leased_until = now() + make_interval(secs => $2), attempts = attempts + 1, claim = gen_random_uuid()
             where kind = $1 and key = (
                 select key from tasks
                 where kind = $1 and run_at <= now() and (leased_until is null or leased_until < now())
                 order by priority, run_at for update skip locked limit 1)
             returning coalesce(comparison_id, repository_id, 0) as "subject!", key, generation, attempts, claim as "claim!""#,
            <&str>::from(kind),
            self.timings.lease.as_secs_f64(),
        );
        let Some(row) = claimed.fetch_optional(&self.pool).await? else { return Ok(None) };
        let (comparison, repository) = (ComparisonId(row.subject), RepositoryId(row.subject));
        let task = match kind {
            TaskKind::Plan => Task::Plan(comparison),
            TaskKind::Judge => Task::Judge(comparison),
            TaskKind::Publish => Task::Publish(comparison),
            TaskKind::Index => Task::Index(repository),
            TaskKind::Bisect => Task::Bisect(repository),
            TaskKind::TellGitHub => Task::TellGitHub(repository),
            TaskKind::TellWebhook => Task::TellWebhook(repository),
            TaskKind::FollowPullRequest => Task::FollowPullRequest(
                repository,
                row.key.rsplit('#').next().and_then(|number| number.parse().ok()).unwrap_or(0),
            ),
            TaskKind::RunCommands => Task::RunCommands(repository),
            TaskKind::Reconcile => Task::Reconcile(repository),
            TaskKind::ListInstallations => Task::ListInstallations,
        };
        Ok(Some(ClaimedTask {
            task,
            attempts: row.attempts,
            kind: kind.into(),
            key: row.key,
            generation: row.generation,
            claim: row.claim,
        }))
    }

    /// Renews the task's lease. False if the task has passed to another server.
    pub async fn renew_task(&self, task: &ClaimedTask) -> Result<bool> {
        let renewed = sqlx::query!(
            "update tasks set leased_until = now() + make_interval(secs => $3) where kind = $1 and key = $2 and claim = $4",
            task.kind,
            task.key,
            self.timings.lease.as_secs_f64(),
            task.claim,
        );
        Ok(renewed.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Removes the task, unless it was asked for again while it ran.
    pub async fn complete_task(&self, task: &ClaimedTask) -> Result<()> {
        let deleted = sqlx::query!(
            "delete from tasks where kind = $1 and key = $2 and generation = $3 and claim = $4",
            task.kind,
            task.key,
            task.generation,
            task.claim,
        );
        if deleted.execute(&self.pool).await?.rows_affected() == 0 {
            self.retry_task(task, Duration::ZERO, None).await?;
        }
        Ok(())
    }

    pub async fn retry_task(&self, task: &ClaimedTask, delay: Duration, error: Option<&str>) -> Result<()> {
        sqlx::query!(
            "update tasks set leased_until = null, claim = null, last_error = $5,
                 run_at = case when generation = $3 then now() + make_interval(secs => $4)
                               when kind = 'survey' then now() + interval '0.5 s' else run_at end
             where kind = $1 and key = $2 and claim = $6",
            task.kind,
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
