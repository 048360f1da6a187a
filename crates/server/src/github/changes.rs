//! Turns GitHub's objects, delivered or polled, into what the store records.

use chrono::{DateTime, Utc};
use photofinish_core::model::Sha;
use photofinish_core::planning::BotCommand;
use photofinish_core::text;
use photofinish_github::Addresses;
use photofinish_github::models::{self, Comment, PullRequest, Repository, User, login};
use photofinish_github::payload::{Body, Envelope, PullRequestEvent};
use photofinish_store::{Change, Command, Identity, MergeGroup, PullRequestChange, Push, Target};

use super::wording;

const DAYS_OF_REDELIVERY: i64 = 8;

/// `None` for a name that GitHub could not have given.
pub(crate) fn identity(addresses: &Addresses, repository: &Repository) -> Option<Identity> {
    Some(Identity {
        host: addresses.host().to_owned(),
        id: repository.id,
        name: repository.full_name.parse().ok()?,
        is_private: repository.private,
        clone_url: repository.clone_url.clone().filter(|url| addresses.serves(url)),
    })
}

/// The change that a delivery describes, or `None` if it calls for no work. An error means a bad payload.
pub(crate) fn of_delivery(envelope: &Envelope, body: &Body) -> Result<Option<Change>, String> {
    let of_check = |head: &str, comparison, headline, action: Option<BotCommand>| {
        let target = Target::Check { head: required_sha("head_sha", head)?, comparison };
        let given = action.and_then(|action| command(envelope.sender.as_ref(), target, Ok(action)));
        Ok::<_, String>(given.map(|given| Change::Command(Command { headline, ..given })))
    };
    Ok(match body {
        Body::PullRequest(event) => Some(Change::PullRequest(Box::new(of_event(envelope, event)?))),
        Body::Push(event) => {
            let Some(branch) = event.default_branch(&envelope.repository) else { return Ok(None) };
            let (head, before) = (required_sha("after", &event.after)?, optional_sha(event.before.as_deref()));
            (!head.is_null()).then(|| Change::Push(Push { branch: line(branch), head, before }))
        }
        Body::MergeGroup(event) => {
            let group = &event.merge_group;
            let entry = models::queue_entry(&group.head_ref);
            Some(Change::MergeGroup(MergeGroup {
                head: required_sha("merge_group.head_sha", &group.head_sha)?,
                base: required_sha("merge_group.base_sha", &group.base_sha)?,
                base_branch: entry.map(|(branch, ..)| line(branch)),
                number: entry.map(|(_, number, _)| number),
                is_destroyed: envelope.action == "destroyed",
            }))
        }
        Body::Comment(event) => {
            // The comment's own time is used, unless it is older than any delivery that GitHub could still resend.
            let written = event.comment.created_at.filter(|time| (Utc::now() - *time).num_days() < DAYS_OF_REDELIVERY);
            let given_at = written.unwrap_or_else(Utc::now);
            event.pull_request().and_then(|number| of_comment(number, &event.comment, given_at)).map(Change::Command)
        }
        Body::CheckRun(event) => {
            let run = &event.check_run;
            let Some(comparison) = run.external_id.as_ref().and_then(|id| id.parse().ok()) else { return Ok(None) };
            let action = match event.requested_action.as_ref().and_then(|action| action.identifier.as_deref()) {
                Some(button) => wording::command_of_button(button, required_sha("head_sha", &run.head_sha)?),
                None => Some(BotCommand::RunAgain),
            };
            let title = run.output.as_ref().and_then(|output| output.title.as_deref());
            let headline = title.map(|title| line(title.trim_start_matches(wording::ADVISORY)));
            of_check(&run.head_sha, Some(comparison), headline, action)?
        }
        Body::CheckSuite(event) => of_check(&event.check_suite.head_sha, None, None, Some(BotCommand::RunAgain))?,
        Body::Repository => Some(Change::Repository),
    })
}

fn of_event(envelope: &Envelope, event: &PullRequestEvent) -> Result<PullRequestChange, String> {
    let Envelope { action, repository, sender, .. } = envelope;
    let change = of_pull_request(&event.pull_request, event.number, repository.id, &repository.full_name)?;
    let brings_the_head = matches!(action.as_str(), "opened" | "synchronize");
    // Only a push, or opening from one's own fork, shows who pushed: anyone can open from another's fork.
    let owner = change.head_repository.as_ref().and_then(|name| name.split('/').next());
    let has_pushed = |login: &&str| {
        action == "synchronize" && event.after.as_ref().is_none_or(|after| after == change.head.as_str())
            || action == "opened" && owner.is_some_and(|owner| owner.eq_ignore_ascii_case(login))
    };
    let pusher = login(sender.as_ref()).filter(has_pushed).map(line);
    Ok(PullRequestChange {
        closed: change.closed || action == "closed",
        wants_measuring: brings_the_head
            || matches!(action.as_str(), "reopened" | "ready_for_review")
            || event.changes_base(),
        pusher,
        previous_head: optional_sha(event.before.as_deref()),
        ..change
    })
}

pub(crate) fn of_pull_request(
    pull: &PullRequest,
    number: Option<i32>,
    our_id: Option<i64>,
    our_name: &str,
) -> Result<PullRequestChange, String> {
    let head_repository = pull.head.repo.as_ref().and_then(|repo| repo.full_name.as_deref());
    Ok(PullRequestChange {
        number: pull.number.or(number).filter(|number| *number > 0).ok_or("The payload has no pull request number.")?,
        title: line(pull.title.as_deref().unwrap_or_default()),
        author: login(pull.user.as_ref()).map(line),
        closed: pull.state.as_deref() == Some("closed"),
        is_fork: pull.is_fork(our_id, our_name),
        is_draft: pull.draft == Some(true),
        labels: pull.labels.iter().flatten().filter_map(|label| label.name.as_deref()).map(line).collect(),
        wants_measuring: false,
        updated_at: pull.updated_at,
        head: required_sha("pull_request.head.sha", pull.head.sha.as_deref().unwrap_or_default())?,
        head_branch: pull.head.name.as_deref().map(line),
        head_repository: head_repository.map(line),
        pusher: None,
        previous_head: None,
        base_branch: pull.base.name.as_deref().map(line),
        base_hint: optional_sha(pull.base.sha.as_deref()),
    })
}

/// The command in a comment. Ours is skipped: with a token its author has write access, and it quotes others' text.
pub(crate) fn of_comment(number: i32, comment: &Comment, given_at: DateTime<Utc>) -> Option<Command> {
    let body = comment.body.as_deref().filter(|body| !body.starts_with(photofinish_github::COMMENT_MARKER))?;
    let target = Target::PullRequest { number, comparison: None };
    let given = command(comment.user.as_ref(), target, BotCommand::in_comment(body)?)?;
    Some(Command { comment_id: Some(comment.id), given_at, ..given })
}

fn command(user: Option<&User>, target: Target, action: Result<BotCommand, String>) -> Option<Command> {
    let user = user.filter(|user| !user.is_bot())?;
    Some(Command { user_id: user.id, ..Command::given_now(line(user.login.as_deref()?), target, action) })
}

pub(crate) fn of_queue_reference(reference: &models::Reference) -> Option<MergeGroup> {
    let (branch, number, base) = models::queue_entry(&reference.name)?;
    let (head, base) = (reference.object.sha.parse().ok()?, base.parse().ok()?);
    Some(MergeGroup { head, base, base_branch: Some(line(branch)), number: Some(number), is_destroyed: false })
}

fn line(text: &str) -> String {
    text::one_line(text, 1000)
}

fn required_sha(field: &str, text: &str) -> Result<Sha, String> {
    text.parse().map_err(|error| format!("{field}: {error}"))
}

fn optional_sha(text: Option<&str>) -> Option<Sha> {
    text?.parse().ok().filter(|sha: &Sha| !sha.is_null())
}
