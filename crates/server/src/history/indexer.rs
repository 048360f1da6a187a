//! Follows a repository's default branch, and puts each stream's runs in its order.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use photofinish_core::model::Sha;
use photofinish_core::{judge, text};
use photofinish_store::{Candidate, EnvironmentChange, PlacedRun, RepositoryId, StreamId, Task};

use super::default_branch::DefaultBranch;
use super::{tie_down, trend_analysis};
use crate::bisections::starting;
use crate::tasks::error::TaskError;
use crate::{App, git};

/// How many earlier runs are searched for the system and packages to compare a new run with.
const RUNS_LOOKED_BACK: usize = 50;

impl DefaultBranch {
    fn has(&self, run: &Candidate) -> bool {
        self.positions.contains_key(&run.commit)
    }

    /// False for a run that names another branch.
    fn may_own(&self, run: &Candidate) -> bool {
        run.branch.as_ref().zip(self.name.as_ref()).is_none_or(|(one, other)| one == other)
    }

    /// Positions for the line's measured commits in git's order, with those of `others` slotted in by time.
    fn interleaved_with(&self, candidates: &[Candidate], others: &[&Candidate]) -> HashMap<Sha, i32> {
        let mut own: Vec<_> = candidates
            .iter()
            .filter_map(|run| Some((run.measured_at, *self.positions.get(&run.commit)?, &run.commit)))
            .collect();
        own.sort_by_key(|(_, position, _)| *position);
        // A backfilled commit is measured late, so it takes the earliest time of the commits after it.
        for index in (1..own.len()).rev() {
            own[index - 1].0 = own[index - 1].0.min(own[index].0);
        }
        let mut all: Vec<_> = others.iter().map(|run| (run.measured_at, -1, &run.commit)).chain(own).collect();
        all.sort_by_key(|(time, position, _)| (*time, *position));
        let mut positions = HashMap::new();
        for (.., commit) in all {
            let next = positions.len().try_into().unwrap_or(i32::MAX);
            positions.entry(commit.clone()).or_insert(next);
        }
        positions
    }
}

pub(crate) async fn index(app: &App, repository: RepositoryId) -> Result<(), TaskError> {
    if app.store.link(repository).await?.is_removed {
        return Ok(());
    }
    let (line, failure) = match DefaultBranch::read(app, repository).await {
        Ok(line) => {
            app.store.save_config(repository, &line.config).await?;
            app.store.save_refs(repository, line.name.as_deref(), &line.refs, &line.positions).await?;
            (Arc::new(line), None)
        }
        // A repository that git has never read still gets trends, in the order of measuring.
        Err(error @ TaskError::Git(_)) if app.store.git_source(repository).await?.known_branch.is_none() => {
            (Arc::default(), Some(error))
        }
        Err(error) => return Err(error),
    };
    let threshold = app.store.usual_threshold(repository).await?;
    for (stream, was_in_git_order) in app.store.streams_to_index(repository).await? {
        // A remote that is empty for a while has not rewritten its history.
        if was_in_git_order && line.name.is_none() {
            continue;
        }
        let positions = place(app, repository, &line, stream, was_in_git_order).await?;
        trend_analysis::recompute(app, stream, &positions, &line, threshold).await?;
    }
    starting::start_for_new_steps(app, repository, &line).await?;
    tie_down::queue_due(app, repository, &line).await?;
    app.store.enqueue(Task::Bisect(repository)).await?;
    failure.map_or(Ok(()), Err)
}

/// Puts the stream's runs in order, and returns the positions of its commits.
async fn place(
    app: &App,
    repository: RepositoryId,
    line: &DefaultBranch,
    stream: StreamId,
    was_in_git_order: bool,
) -> Result<Vec<i32>, TaskError> {
    let candidates = app.store.candidates(stream).await?;
    let old = app.store.stream_runs(stream, 0).await?;
    let first_on_line = candidates.iter().filter(|run| line.has(run)).map(|run| run.run).min();
    let follows_git = was_in_git_order || first_on_line.is_some();
    let mut others: Vec<&Candidate> = candidates.iter().filter(|run| !line.has(run) && line.may_own(run)).collect();
    if follows_git {
        // Imports, and uploads from before git knew any commit, stay. Other runs off the line were rewritten away.
        let predates_git = |run: &Candidate| !was_in_git_order && first_on_line.is_none_or(|first| run.run < first);
        others.retain(|run| run.is_imported || !run.is_of_a_job && predates_git(run));
    }
    if follows_git && !others.is_empty() {
        let commits = others.iter().map(|run| run.commit.clone()).collect();
        let elsewhere = git::with_mirror(app, repository, move |mirror| mirror.on_a_branch(&commits)).await?;
        // Runs on another branch are left out, unless they are placed already, or no import is on this branch.
        let placed: HashSet<i64> = old.iter().map(|run| run.run_id).collect();
        let is_all_elsewhere = !candidates.iter().any(|run| run.is_imported && line.has(run));
        others.retain(|run| {
            !elsewhere.contains(&run.commit) || placed.contains(&run.run) || run.is_imported && is_all_elsewhere
        });
    }
    let in_git_order = follows_git && others.is_empty();
    let mut runs = match in_git_order {
        true => in_order(&candidates, &line.positions),
        false => in_order(&candidates, &line.interleaved_with(&candidates, &others)),
    };
    let mut positions: Vec<i32> = runs.iter().map(|run| run.position).collect();
    positions.dedup();

    let key = |run: &PlacedRun| (run.position, run.run_id, run.base_position);
    let alike = old.iter().zip(&runs).take_while(|(old, new)| key(old) == key(new)).count();
    let first = match [old.get(alike), runs.get(alike)].into_iter().flatten().map(|run| run.position).min() {
        _ if in_git_order != was_in_git_order => 0,
        Some(first) => first,
        None => return Ok(positions),
    };
    let mut changed = runs.split_off(runs.partition_point(|run| run.position < first));

    let with_earlier = runs[runs.len().saturating_sub(RUNS_LOOKED_BACK)..].iter().chain(&changed);
    let upgrades = app.store.environment_changes(&with_earlier.map(|run| run.run_id).collect::<Vec<_>>()).await?;
    let mut notes: HashMap<i64, String> = upgrades.iter().map(|upgrade| (upgrade.run, describe(upgrade))).collect();
    let ids: Vec<Sha> =
        changed.iter().filter(|run| line.positions.contains_key(&run.sha)).map(|run| run.sha.clone()).collect();
    let commits = match ids.is_empty() {
        true => Vec::new(),
        false => git::with_mirror(app, repository, move |mirror| mirror.commits(ids.iter())).await?,
    };
    let times: HashMap<&Sha, _> = commits.iter().map(|commit| (&commit.sha, commit.committed_at)).collect();
    for run in &mut changed {
        run.committed_at = times.get(&run.sha).copied().unwrap_or(run.committed_at);
        run.note = notes.remove(&run.run_id);
    }
    app.store.place_runs(stream, in_git_order, first, &changed, &commits).await?;
    Ok(positions)
}

fn in_order(candidates: &[Candidate], positions: &HashMap<Sha, i32>) -> Vec<PlacedRun> {
    let placed = candidates.iter().filter_map(|run| {
        let position = *positions.get(&run.commit)?;
        let base_position = run.base.as_ref().and_then(|base| positions.get(base).copied());
        Some(PlacedRun {
            position,
            run_id: run.run,
            sha: run.commit.clone(),
            committed_at: run.measured_at,
            base_position: base_position.filter(|base| *base < position),
            comparison_id: run.comparison,
            note: None,
            is_of_a_job: run.is_of_a_job,
        })
    });
    let mut runs: Vec<PlacedRun> = placed.collect();
    runs.sort_by_key(|run| (run.position, run.run_id));
    runs
}

fn describe(EnvironmentChange { before, after, .. }: &EnvironmentChange) -> String {
    let system = (before.0 != after.0).then(|| format!("{} → {}", before.0, after.0));
    let packages = judge::package_differences(&before.1, &after.1);
    let all: Vec<String> = system.into_iter().chain(packages.iter().map(ToString::to_string)).collect();
    text::one_line(&all.join(", "), 500)
}
