//! Resolves a commit, a branch, a tag or a run by its name, and compares two such revisions.

use photofinish_core::api::{ComparisonView, Provenance, Review, RunSummary, State};
use photofinish_core::comparison::{Comparison, GateContext, Revision};
use photofinish_core::model::Sha;
use photofinish_core::text;
use photofinish_store::{ComparisonId, Excerpt, MergedRun, Repository, Source, Stream};

use super::on_request::Request;
use super::rows::reader::excerpt;
use crate::auth::Viewer;
use crate::http::{Error, Result};
use crate::tasks::error::TaskError;
use crate::{App, git};

/// No branch or tag can have a colon, so this prefix is unambiguous.
const RUN_PREFIX: &str = "run:";
const MAX_NAME_BYTES: usize = 1000;

pub(crate) struct ResolvedRevision {
    pub revision: Revision,
    run: Option<RunSummary>,
}

pub(crate) async fn find(app: &App, repository: &Repository, viewer: &Viewer, name: &str) -> Result<ResolvedRevision> {
    let name = name.trim();
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(Error::bad_request("Each side is a commit, a branch, a tag or run:ID."));
    }
    if let Some(id) = name.strip_prefix(RUN_PREFIX) {
        let run = app.store.run_summaries(repository.id, id.parse().ok().as_slice()).await?.pop();
        let run = run.ok_or_else(|| Error::not_found(format!("There is no run {}.", text::shorten(id, 40))))?;
        return Ok(ResolvedRevision { revision: run.commit.clone(), run: Some(run) });
    }
    if Sha::could_start(name) {
        match &app.store.commits_starting(repository.id, &name.to_ascii_lowercase()).await?[..] {
            [] => {}
            [commit] => return Ok(ResolvedRevision { revision: Revision::new(commit.clone(), None), run: None }),
            _ => return Err(Error::bad_request(format!("More than one commit starts with {name}."))),
        }
    }
    // Users without write access must not be able to keep git busy, so they get the refs of the last indexing.
    let found = match viewer.seems_to_write(repository.name.as_str()) {
        true => ask_git(app, repository, name).await?,
        false => app.store.index_if_old(repository.id).await.map(|()| None)?,
    };
    let commit = match found {
        Some(commit) => Some(commit),
        None => app.store.named_commit(repository.id, name).await?,
    };
    let unknown = || {
        let name = text::shorten(name, 80);
        Error::not_found(format!("No commit, branch or tag is known as “{name}”. A commit needs 7 digits or more."))
    };
    let commit = commit.ok_or_else(unknown)?;
    let label = (!Sha::could_start(name)).then(|| name.to_owned());
    Ok(ResolvedRevision { revision: Revision::new(commit, label), run: None })
}

async fn ask_git(app: &App, repository: &Repository, name: &str) -> Result<Option<Sha>> {
    let name = name.to_owned();
    let found = git::with_mirror(app, repository.id, move |mirror| mirror.update().and_then(|()| mirror.find(&name)));
    match found.await {
        Err(TaskError::Git(error)) => {
            tracing::warn!(%error, "cannot look a name up in git");
            Ok(None)
        }
        found => Ok(found?),
    }
}

/// The stored comparison of the two revisions, or else one that is judged now: by a chain of pairs, or without any.
pub(crate) async fn compare(
    app: &App,
    repository: &Repository,
    base: ResolvedRevision,
    head: ResolvedRevision,
) -> Result<Excerpt> {
    let stored = match (&base.run, &head.run) {
        (None, None) => app.store.comparison_between(repository.id, &base.revision.sha, &head.revision.sha).await?,
        (Some(one), Some(other)) if one.job == other.job && one.id < other.id => one.comparison_id.map(ComparisonId),
        _ => None,
    };
    // An upload's comparison names a base even if that had no results, and is then of no use here.
    let compares = |Excerpt { view, .. }: &Excerpt| {
        view.comparison.as_ref().is_some_and(|comparison| comparison.speedup.is_some() || !view.jobs.is_empty())
    };
    if let Some(id) = stored
        && let Some(Excerpt { mut view, unread }) = excerpt(app, repository.id, id).await?.filter(compares)
    {
        // A tag says more than the branch that the two were measured on.
        let results = view.comparison.iter_mut().flat_map(|results| [&mut results.base, &mut results.head]);
        for side in results.chain(&mut view.base).chain([&mut view.head]) {
            let mut named =
                [&base, &head].into_iter().filter(|asked| asked.run.is_none() && asked.revision.sha == side.sha);
            side.label = named.find_map(|asked| asked.revision.label.clone()).or(side.label.take());
        }
        return Ok(Excerpt { view, unread });
    }

    let (before, after) = tokio::try_join!(runs_of(app, repository, &base), runs_of(app, repository, &head))?;
    if !after.iter().any(|(one, _)| before.iter().any(|(other, _)| one.suite == other.suite)) {
        return Err(Error::not_found(format!("{} and {} have no suite in common.", base.revision, head.revision)));
    }
    let threshold = app.store.usual_threshold(repository.id).await?;
    // Runs that were chosen by their ids are compared as they are.
    let ends = (base.run.is_none() && head.run.is_none()).then_some([&base.revision.sha, &head.revision.sha]);
    let request = Request { app, repository: repository.id, before: &before, after: &after, threshold, ends };
    let (verdicts, list) = request.verdicts().await?;
    let (unread, tally) = list.unzip();
    let context = GateContext { unread: tally.unwrap_or_default(), ..GateContext::default() };
    let (base, head) = (base.revision, head.revision);
    let view = ComparisonView {
        id: 0,
        state: State::Done,
        message: None,
        pull_request: None,
        comparison: Some(Comparison::in_context(base.clone(), head.clone(), threshold, verdicts, &context)),
        base: Some(base),
        head,
        partial: None,
        jobs: Vec::new(),
        commits: Vec::new(),
        review: Review::default(),
        provenance: Provenance::default(),
    };
    Ok(Excerpt { view, unread: unread.into_iter().collect() })
}

/// The revision's runs, one for each suite and testbed. It is an error if there are none.
async fn runs_of(app: &App, repository: &Repository, resolved: &ResolvedRevision) -> Result<Vec<(Stream, MergedRun)>> {
    let (commit, mut runs) = (&resolved.revision.sha, Vec::new());
    let ids = match &resolved.run {
        Some(run) => vec![run.id],
        None => app.store.job_runs(repository.id, commit).await?,
    };
    for id in ids {
        runs.extend(app.store.single_run(repository.id, id).await?);
    }
    // A fork's upload can claim any commit, so uploads for pull requests are used only if there is nothing else.
    for source in [Source::Branches, Source::Any].into_iter().filter(|_| resolved.run.is_none()) {
        if matches!(source, Source::Any) && !runs.is_empty() {
            break;
        }
        for stream in app.store.uploaded_streams(repository.id, commit, source).await? {
            if runs.iter().all(|(known, _)| *known != stream) {
                runs.extend(app.store.uploaded(&stream, commit, source).await?.map(|sum| (stream, sum)));
            }
        }
    }
    if runs.is_empty() {
        Err(Error::not_found(format!("{} has not been measured.", resolved.revision)))
    } else {
        Ok(runs)
    }
}
