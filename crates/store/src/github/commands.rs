//! Carries out bot commands whose sender is known to have write access.

use chrono::{DateTime, TimeDelta, Utc};
use photofinish_core::api::ComparisonView;
use photofinish_core::comparison::{Event, Lifecycle, Phase};
use photofinish_core::planning::BotCommand;
use sqlx::PgConnection;

use super::{command_queue, pull_requests};
use crate::comparisons::plans::{self, approve};
use crate::comparisons::{acknowledgements, conclusions, lifecycle, view};
use crate::{Command, CommandId, ComparisonId, Extent, RepositoryId, Result, Store, Target, Task, repositories, tasks};

/// The allowance when a command's time is compared with ours. A comment has GitHub's time, in whole seconds.
const CLOCK_MARGIN: TimeDelta = TimeDelta::seconds(2);

/// The comparison that now shows the outcome, or why nothing was done.
pub type CommandOutcome = std::result::Result<ComparisonId, String>;

struct Current {
    id: i64,
    pull_request_id: Option<i64>,
    closed: Option<bool>,
    head_sha: String,
    headline: Option<String>,
    is_newest: bool,
    created_at: DateTime<Utc>,
    finished_at: Option<DateTime<Utc>>,
}

impl Store {
    /// Runs the command. If it came from the queue, `stored` is marked as done in the same transaction.
    pub async fn run_command(
        &self,
        repository: RepositoryId,
        command: &Command,
        stored: Option<CommandId>,
    ) -> Result<CommandOutcome> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        if let Some(id) = stored
            && !command_queue::finish(&mut tx, id).await?
        {
            return Ok(Err("It has been done already.".to_owned()));
        }
        let Some(current) = find(&mut tx, repository, &command.target).await? else {
            tx.commit().await?;
            return Ok(Err("Nothing is known of that pull request.".to_owned()));
        };
        let outcome = match &command.action {
            Ok(action) => carry_out(&mut tx, repository, &current, action, command).await?,
            Err(cause) => Err(cause.clone()),
        };
        // A command from GitHub has no HTTP reply, so its refusal is stored for our comment to show.
        let refusal = outcome.as_ref().err().filter(|_| stored.is_some());
        sqlx::query!("update comparisons set refusal = $2 where id = $1", current.id, refusal)
            .execute(&mut *tx)
            .await?;
        tasks::enqueue(&mut tx, Task::Publish(ComparisonId(current.id))).await?;
        tx.commit().await?;
        Ok(outcome)
    }
}

async fn find(tx: &mut PgConnection, repository: RepositoryId, target: &Target) -> Result<Option<Current>> {
    let (number, head, comparison) = match target {
        Target::PullRequest { number, .. } => (Some(*number), None, None),
        Target::Check { head, comparison } => (None, Some(head.as_str()), *comparison),
    };
    let found = sqlx::query_as!(
        Current,
        r#"select c.id, c.pull_request_id, p.closed as "closed?", c.head_sha, c.headline, c.created_at, c.finished_at,
               not exists (select from comparisons n where n.id > c.id and (n.pull_request_id = c.pull_request_id
                   or n.is_merge_group and c.is_merge_group and (n.repository_id, n.head_sha) = ($1, c.head_sha))) as "is_newest!"
           from comparisons c left join pull_requests p on p.id = c.pull_request_id
           where c.repository_id = $1 and (p.id is not null or c.is_merge_group)
               and (p.number = $2 or c.head_sha = $3 and coalesce(c.id = $4, true))
           order by c.id desc limit 1 for no key update of c"#,
        repository.0,
        number,
        head,
        comparison,
    );
    Ok(found.fetch_optional(tx).await?)
}

async fn carry_out(
    tx: &mut PgConnection,
    repository: RepositoryId,
    current: &Current,
    action: &BotCommand,
    command: &Command,
) -> Result<CommandOutcome> {
    let refuse = |cause: &str| Ok(Err(cause.to_owned()));
    let id = ComparisonId(current.id);
    let Lifecycle { origin, phase, has_base, .. } = lifecycle::lock(tx, id).await?;
    let came_later = |time: DateTime<Utc>| time > command.given_at + CLOCK_MARGIN;
    let is_another = matches!(command.target, Target::PullRequest { comparison: Some(seen), .. } if seen != current.id);
    if !current.is_newest || is_another {
        return refuse("A newer comparison has taken that one's place.");
    }
    if current.closed == Some(true) {
        return refuse("The pull request is closed.");
    }
    match action {
        BotCommand::Acknowledge { .. }
            if current.finished_at.is_some_and(came_later) || !saw_current_headline(command, current) =>
        {
            refuse("The verdict is newer than the acknowledgement. Read it, and acknowledge again.")
        }
        BotCommand::Acknowledge { reason } => match acknowledge(tx, repository, id, &command.login, reason).await? {
            true => Ok(Ok(id)),
            false => refuse("There is nothing to acknowledge."),
        },
        BotCommand::Withdraw => match withdraw(tx, repository, current, &command.login).await? {
            true => Ok(Ok(id)),
            false => refuse("There is no acknowledgement to withdraw."),
        },
        _ if origin.is_upload() => refuse("Its results are uploaded, and no webhook has asked for a runner."),
        BotCommand::Cancel if came_later(current.created_at) => refuse("This run began after the command."),
        BotCommand::Cancel => match cancel(tx, id, &command.login).await? {
            true => Ok(Ok(id)),
            false => refuse("Nothing is running."),
        },
        BotCommand::Approve { commit } if commit.as_str() != current.head_sha => {
            refuse(&format!("{} is not the head any more. Read what has been pushed since.", commit.short()))
        }
        BotCommand::Approve { commit } => {
            approve(tx, id, commit, &command.login).await?;
            match phase {
                Phase::Cancelled => restart(tx, current).await.map(Ok),
                _ => lifecycle::apply(tx, id, Event::Approved).await.map(|_| Ok(id)),
            }
        }
        // A check's own button can be pressed twice.
        BotCommand::RunAgain if phase.is_unfinished() => Ok(Ok(id)),
        BotCommand::RunAgain => restart(tx, current).await.map(Ok),
        BotCommand::Run { filter } => {
            let adds_to_it = filter.is_some() && (has_base || phase.is_unfinished()) && phase != Phase::Cancelled;
            let id = if adds_to_it { id } else { restart(tx, current).await? };
            sqlx::query!("insert into wishes (comparison_id, filter) values ($1, $2)", id.0, *filter)
                .execute(&mut *tx)
                .await?;
            plans::plan_again(tx, id).await.map(|()| Ok(id))
        }
    }
}

/// Whether the sender saw the current headline. A check's title may be cut short or have characters replaced.
fn saw_current_headline(command: &Command, current: &Current) -> bool {
    let letters = |text: &str| text.chars().take(200).filter(char::is_ascii_alphanumeric).collect::<String>();
    command.headline.as_deref().zip(current.headline.as_deref()).is_none_or(|(read, now)| letters(read) == letters(now))
}

async fn restart(tx: &mut PgConnection, current: &Current) -> Result<ComparisonId> {
    if let Some(pull_request) = current.pull_request_id {
        pull_requests::cancel_open_comparisons(tx, pull_request, "It was started again.").await?;
    }
    let added = lifecycle::repeat(tx, ComparisonId(current.id)).await?;
    pull_requests::inherit_requests(tx, added).await.map(|()| added)
}

/// Cancels the comparison. If only reruns or filtered runs are under way, the earlier verdict is restored instead.
async fn cancel(tx: &mut PgConnection, id: ComparisonId, by: &str) -> Result<bool> {
    let filtered = sqlx::query!(
        "update jobs set state = 'cancelled', finished_at = now()
         where comparison_id = $1 and state in ('queued', 'running') and profiled_row is null and not exists (
             select from jobs j where comparison_id = $1 and state in ('queued', 'running') and filter is null and not exists (
                 select from jobs where (comparison_id, suite) = ($1, j.suite) and filter is null and summary is not null))",
        id.0,
    );
    if filtered.execute(&mut *tx).await?.rows_affected() > 0 {
        return conclusions::conclude(tx, id).await.map(|()| true);
    }
    lifecycle::cancel(tx, id, &format!("Cancelled by {by}.")).await
}

/// Acknowledges every blocker. False if there is nothing to acknowledge. The caller holds the comparison's lock.
async fn acknowledge(
    tx: &mut PgConnection,
    repository: RepositoryId,
    id: ComparisonId,
    by: &str,
    reason: &str,
) -> Result<bool> {
    let excerpt = view::view(tx, repository, id, Extent::Blockers(1)).await?;
    let Some(view) = excerpt.map(|excerpt| excerpt.view).filter(ComparisonView::can_be_acknowledged) else {
        return Ok(false);
    };
    let blockers = view.comparison.as_ref().map_or(&[][..], |comparison| &comparison.blockers);
    acknowledgements::add(tx, id, by, reason, blockers).await?;
    if view.comparison.is_some() {
        return conclusions::conclude(tx, id).await.map(|()| true);
    }
    // There are no rows to acknowledge: planning failed, or nothing has been uploaded.
    lifecycle::apply(tx, id, Event::AcknowledgedWithoutRows).await
}

/// Withdraws the pull request's acknowledgements, and judges again what they had lifted. False if it has none.
async fn withdraw(tx: &mut PgConnection, repository: RepositoryId, current: &Current, by: &str) -> Result<bool> {
    let id = ComparisonId(current.id);
    let withdrawn = acknowledgements::withdraw(tx, id, by).await?;
    if withdrawn.is_empty() {
        return Ok(false);
    }
    for lifted in acknowledgements::also_lifted(tx, id).await?.into_iter().chain([id]) {
        lifecycle::apply(tx, lifted, Event::WithdrawnWithoutRows).await?;
        let Lifecycle { phase, has_base, .. } = lifecycle::read(tx, lifted).await?;
        if has_base && phase != Phase::AwaitingApproval {
            conclusions::conclude(tx, lifted).await?;
        }
    }
    if withdrawn.contains(&true) {
        // That acknowledgement ended the wait for required uploads, so the config is read again.
        plans::plan_again(tx, id).await?;
        tasks::judge_uploads(tx, repository.0, std::slice::from_ref(&current.head_sha)).await?;
    }
    Ok(true)
}
