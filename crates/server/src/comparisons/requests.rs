//! Measuring on request: two commits, or the past of the default branch.

use std::collections::HashSet;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use photofinish_core::api::{Backfill, Backfilled, MAX_BACKFILL, Measure};
use photofinish_core::comparison::{Origin, Revision};
use photofinish_core::config;
use photofinish_core::model::Sha;
use photofinish_core::planning::Plan;
use photofinish_store::Repository;

use super::revisions;
use crate::auth::{Administrator, Visible, Writer};
use crate::history::default_branch::DefaultBranch;
use crate::http::{Error, JsonBody, Result, Submitted};
use crate::tasks::error::TaskError;
use crate::ui::Frame;
use crate::{App, git};

pub(crate) async fn measure(
    State(app): State<App>,
    frame: Frame,
    Writer { repository, .. }: Writer,
    Submitted(Measure { base, head }): Submitted<Measure>,
) -> Result<Response> {
    let base = revisions::find(&app, &repository, frame.viewer(), &base).await?.revision;
    let pair = [base, revisions::find(&app, &repository, frame.viewer(), &head).await?.revision];
    let sides = pair.clone();
    let foreign = git::with_mirror(&app, repository.id, move |mirror| {
        mirror.update()?;
        for side in sides {
            if mirror.find(side.sha.as_str())?.is_none() || !mirror.is_own(&side.sha)? {
                return Ok(Some(side));
            }
        }
        Ok(None)
    });
    if let Some(side) = foreign.await.map_err(git_failed)? {
        return Err(not_own(&side));
    }
    let ids = app.store.request_comparisons(repository.id, &[pair], Origin::Request).await?;
    let comparison_id = ids.first().map_or(0, |id| id.0);
    let path = format!("/repos/{}/comparisons/{comparison_id}", repository.name);
    Ok(frame.after_queueing(&app, comparison_id, &path))
}

pub(crate) async fn backfill(
    State(app): State<App>,
    _: Administrator,
    Visible(repository): Visible,
    JsonBody(choice): JsonBody<Backfill>,
) -> Result<Json<Backfilled>> {
    let DefaultBranch { name, commits: line, refs, config, .. } = default_branch(&app, &repository).await?;
    let branch = name.ok_or_else(|| Error::bad_request("The repository has no default branch."))?;

    let suites = Plan::new(None, config).map_err(Error::bad_request)?.suites;
    if suites.is_empty() {
        return Err(Error::bad_request(format!("The {} of {branch} has no suite to run.", config::FILE_NAME)));
    }

    let tagged = refs.iter().filter(|one| one.is_tag).map(|tag| &tag.commit).collect();
    let chosen = choose(&line, &tagged, &choice);
    if chosen.len() < 2 {
        return Err(Error::bad_request(format!(
            "That selects fewer than two commits of {branch}, and a pair needs two."
        )));
    }
    let linked = app.store.linked_pairs(repository.id).await?;
    let pairs: Vec<[Revision; 2]> = (chosen.windows(2))
        .filter(|pair| !linked.contains(&(pair[1].to_string(), pair[0].to_string())))
        .map(|pair| [pair[1], pair[0]].map(|commit| Revision::new(commit.clone(), Some(branch.clone()))))
        .collect();
    if pairs.len() > MAX_BACKFILL {
        let count = pairs.len();
        return Err(Error::bad_request(format!(
            "That is {count} commits, and the limit is {MAX_BACKFILL}: use --every or --last."
        )));
    }
    if !choice.dry_run {
        app.store.request_comparisons(repository.id, &pairs, Origin::Backfill).await?;
        app.new_tasks.notify_waiters();
    }
    let usual = app.store.usual_seconds(repository.id).await?;
    let each = usual.unwrap_or_else(|| suites.iter().map(|suite| suite.budget.duration().as_secs_f64()).sum());
    Ok(Json(Backfilled {
        branch,
        known: chosen.len() - 1 - pairs.len(),
        seconds: each * pairs.len() as f64,
        from_past_jobs: usual.is_some(),
        commits: pairs.into_iter().map(|[_, head]| head.sha).collect(),
    }))
}

/// The commits to backfill, newest first. `every` counts from the root, so that a later push does not shift them.
fn choose<'a>(line: &'a [Sha], tagged: &HashSet<&Sha>, choice: &Backfill) -> Vec<&'a Sha> {
    let within = line.iter().enumerate().rev().take(choice.last.map_or(usize::MAX, |last| last.saturating_add(1)));
    let is_chosen = |(position, commit): &(usize, &Sha)| {
        let is_nth = choice.every.is_none_or(|every| position % every.get() == 0);
        position + 1 == line.len() || is_nth && (!choice.tags || tagged.contains(commit))
    };
    within.filter(is_chosen).map(|(_, commit)| commit).collect()
}

pub(crate) async fn default_branch(app: &App, repository: &Repository) -> Result<DefaultBranch> {
    DefaultBranch::read(app, repository.id).await.map_err(git_failed)
}

pub(crate) fn not_own(side: &Revision) -> Error {
    Error::bad_request(format!(
        "{side} is on no branch or tag of this repository, so it may be a fork's code. Push it to a branch to measure it."
    ))
}

pub(crate) fn git_failed(error: TaskError) -> Error {
    let TaskError::Git(error) = error else { return error.into() };
    Error::new(StatusCode::FAILED_DEPENDENCY, format!("The repository cannot be read: {error}"))
}
