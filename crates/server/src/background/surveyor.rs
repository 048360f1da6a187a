//! Follows a repository's default branch, and puts each stream's runs in its order.

use std::collections::HashMap;
use std::time::Duration;

use photofinish_core::config::Config;
use photofinish_core::ids::Sha;
use photofinish_core::{judge, text};
use photofinish_store::{Candidate, PlacedRun, RepositoryId, StoreError, StreamId, Task, Upgrade};

use super::{Next, Obstacle, analyst, back_off};
use crate::{App, git};

const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
/// For the system and the packages that a new run is held against.
const RUNS_LOOKED_BACK: usize = 50;

/// The default branch.
#[derive(Default)]
struct Line {
    branch: Option<String>,
    positions: HashMap<Sha, i32>,
}

pub(super) async fn survey(app: &App, task: &Task) -> Result<Next, StoreError> {
    if app.store.link(task.repository()).await?.is_removed {
        return Ok(Next::Done);
    }
    match follow(app, task.repository()).await {
        Ok(()) => Ok(Next::Done),
        Err(Obstacle::Store(error)) => Err(error),
        Err(Obstacle::Git(error)) => Ok(Next::Retry { delay: back_off(task, LONGEST_PAUSE), error: error.to_string() }),
    }
}

async fn follow(app: &App, repository: RepositoryId) -> Result<(), Obstacle> {
    let source = app.store.git_source(repository).await?;
    let delivered = source.delivered_branch;
    let read = git::consult(app, repository, move |mirror| {
        mirror.update()?;
        let mut config = None;
        let line = match mirror.default_branch(delivered.as_deref())? {
            Some((name, tip)) => {
                config = mirror.config_at(&tip)?;
                Line { branch: Some(name), positions: mirror.line(&tip)?.into_iter().zip(0..).collect() }
            }
            None => Line::default(),
        };
        Ok((line, mirror.refs()?, config))
    });
    let (line, trouble) = match read.await {
        Ok((line, refs, config)) => {
            let stored =
                || source.fallback_config.as_ref().map(|text| Config::parse("the stored config", text.as_bytes()));
            app.store.save_config(repository, &config.or_else(stored)).await?;
            app.store.save_refs(repository, line.branch.as_deref(), &refs, &line.positions).await?;
            (line, None)
        }
        // A repository that git has never read still gets trends, in the order of measuring.
        Err(error) if source.known_branch.is_none() => (Line::default(), Some(error)),
        Err(error) => return Err(error.into()),
    };
    let threshold = app.store.usual_threshold(repository).await?;
    for (stream, was_in_git_order) in app.store.survey_streams(repository).await? {
        // A remote that is empty for a while has not rewritten its history.
        if was_in_git_order && line.branch.is_none() {
            continue;
        }
        let positions = place(app, repository, &line, stream, was_in_git_order).await?;
        analyst::renew(app, stream, &positions, threshold).await?;
    }
    trouble.map_or(Ok(()), |error| Err(error.into()))
}

/// Returns the positions of the stream's commits.
async fn place(
    app: &App,
    repository: RepositoryId,
    line: &Line,
    stream: StreamId,
    was_in_git_order: bool,
) -> Result<Vec<i32>, Obstacle> {
    let candidates = app.store.candidates(stream).await?;
    let in_git_order = was_in_git_order || candidates.iter().any(|run| line.positions.contains_key(&run.commit));
    let mut runs = match in_git_order {
        true => in_order(&candidates, &line.positions),
        false => in_order(&candidates, &by_time(&candidates, line.branch.as_deref())),
    };
    let mut positions: Vec<i32> = runs.iter().map(|run| run.position).collect();
    positions.dedup();

    let old = app.store.stream_runs(stream, 0).await?;
    let key = |run: &PlacedRun| (run.position, run.run_id, run.base_position);
    let alike = old.iter().zip(&runs).take_while(|(old, new)| key(old) == key(new)).count();
    let first = match [old.get(alike), runs.get(alike)].into_iter().flatten().map(|run| run.position).min() {
        _ if in_git_order != was_in_git_order => 0,
        Some(first) => first,
        None => return Ok(positions),
    };
    let mut changed = runs.split_off(runs.partition_point(|run| run.position < first));

    let with_earlier = runs[runs.len().saturating_sub(RUNS_LOOKED_BACK)..].iter().chain(&changed);
    let upgrades = app.store.upgrades(&with_earlier.map(|run| run.run_id).collect::<Vec<_>>()).await?;
    let mut notes: HashMap<i64, String> = upgrades.iter().map(|upgrade| (upgrade.run, describe(upgrade))).collect();
    let ids: Vec<Sha> = changed.iter().filter(|_| in_git_order).map(|run| run.sha.clone()).collect();
    let commits = match ids.is_empty() {
        true => Vec::new(),
        false => git::consult(app, repository, move |mirror| mirror.commits(ids.iter())).await?,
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
        Some(PlacedRun {
            position,
            run_id: run.run,
            sha: run.commit.clone(),
            committed_at: run.measured_at,
            base_position: run
                .base
                .as_ref()
                .and_then(|base| positions.get(base).copied())
                .filter(|base| *base < position),
            comparison_id: run.comparison,
            note: None,
        })
    });
    let mut runs: Vec<PlacedRun> = placed.collect();
    runs.sort_by_key(|run| (run.position, run.run_id));
    runs
}

fn by_time(candidates: &[Candidate], branch: Option<&str>) -> HashMap<Sha, i32> {
    let mut positions = HashMap::new();
    for run in candidates.iter().filter(|run| run.branch.as_deref().zip(branch).is_none_or(|(one, other)| one == other))
    {
        let next = positions.len().try_into().unwrap_or(i32::MAX);
        positions.entry(run.commit.clone()).or_insert(next);
    }
    positions
}

fn describe(Upgrade { before, after, .. }: &Upgrade) -> String {
    let system = (before.0 != after.0).then(|| format!("{} → {}", before.0, after.0));
    let packages = judge::package_differences(&before.1, &after.1);
    let all: Vec<String> = system.into_iter().chain(packages.iter().map(ToString::to_string)).collect();
    text::one_line(&all.join(", "), 500)
}
