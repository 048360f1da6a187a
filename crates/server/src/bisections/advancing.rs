//! Takes a repository's bisections a step further, by replaying each one's search on its comparisons so far.

use std::time::Duration;

use photofinish_core::api::{ComparisonView, State};
use photofinish_core::bisection::{self, Outcome, Probe, Stop};
use photofinish_core::comparison::{Gap, Gate};
use photofinish_core::report;
use photofinish_store::{OpenBisection, RepositoryId, StoreError};

use super::budget;
use crate::tasks::error::{Next, TaskError};
use crate::{App, notices};

/// How often a bisection that has used the budget up looks whether some has come free.
const BUDGET_PAUSE: Duration = Duration::from_secs(600);
/// A search fails when this many comparisons of the same two commits have come to nothing on their runners.
const MOST_TRIES: usize = 3;

enum Progress {
    Ended,
    /// Its comparison's end will wake the task.
    Measuring,
    Paused(Duration),
}

/// Of the bisections that nobody asked for, one runs at a time, so that the budget brings some to their end.
pub(crate) async fn advance_all(app: &App, repository: RepositoryId) -> Result<Next, TaskError> {
    let (mut is_turn_taken, mut pauses) = (false, Vec::new());
    for bisection in app.store.open_bisections(repository).await? {
        if is_turn_taken && !bisection.is_requested {
            continue;
        }
        let progress = advance(app, &bisection).await?;
        is_turn_taken |= !bisection.is_requested && !matches!(progress, Progress::Ended);
        if let Progress::Paused(pause) = progress {
            pauses.push(pause);
        }
    }
    notices::composing::add_due(app, repository).await?;
    Ok(pauses.into_iter().min().map_or(Next::Done, Next::After))
}

async fn advance(app: &App, bisection: &OpenBisection) -> Result<Progress, StoreError> {
    let mut known = Vec::new();
    for stored in app.store.probes(bisection.id).await?.into_iter().rev() {
        match app.store.comparison(bisection.repository, stored.comparison).await? {
            Some(view) if view.state.is_active() => return Ok(Progress::Measuring),
            view => known.extend(view.map(|view| (stored.probe, view))),
        }
    }
    forget_lost(&mut known);
    let ends = known.last().and_then(|(_, view)| view.comparison.clone());
    let replay = |probe: &Probe| match known.iter().rposition(|(asked, _)| asked == probe) {
        Some(place) => Ok(outcome(known.remove(place).1)),
        None => Err(probe.clone()),
    };
    let (found, stop) = bisection::search(&bisection.commits, bisection.sought, bisection.benchmarks.clone(), replay);
    let awaits_profile =
        found.culprits.iter().flat_map(|culprit| &culprit.benchmarks).any(|row| row.profile_is_pending);
    let save = |state, message, next| app.store.save_progress(bisection, (state, message), &found, next);
    let (state, message) = match (&stop, ends) {
        (Some(Stop::Caller(next)), _)
            if bisection.is_requested || budget::is_left(app, bisection.repository).await? =>
        {
            return save(State::Running, None, Some(next)).await.map(|()| Progress::Measuring);
        }
        (Some(Stop::Caller(_)), _) => {
            let message = "The daily budget for bisections is used up. It goes on when some has come free.";
            return save(State::Queued, Some(message), None).await.map(|()| Progress::Paused(BUDGET_PAUSE));
        }
        // The notice is to name the function.
        _ if awaits_profile => {
            return save(State::Running, None, None).await.map(|()| Progress::Paused(app.store.timings.heartbeat()));
        }
        (Some(Stop::Failed(failure)), _) => (State::Failed, failure.to_string()),
        (None, Some(ends)) if found.is_empty() && ends.count(bisection.sought) > 0 => {
            (State::Done, "The change between the two ends was not found again.".to_owned())
        }
        (None, Some(ends)) if found.is_empty() && matches!(ends.gate, Gate::Failed | Gate::NotMeasured) => {
            (State::Failed, format!("The two ends could not be compared: {}", ends.headline))
        }
        (None, Some(ends)) if found.is_empty() => {
            (State::Done, format!("In pairs, the two ends show no such change: {}", ends.headline))
        }
        (None, _) => (State::Done, report::summary_of_findings(&found)),
    };
    app.store.save_progress(bisection, (state, Some(&message)), &found, None).await.map(|()| Progress::Ended)
}

/// Leaves out the comparisons that were lost and are worth another try, so that the search asks for them again.
fn forget_lost(known: &mut Vec<(Probe, ComparisonView)>) {
    let lost: Vec<Probe> = known.iter().filter(|(_, view)| is_lost(view)).map(|(probe, _)| probe.clone()).collect();
    let tries = |probe: &Probe| lost.iter().filter(|other| *other == probe).count();
    known.retain(|(probe, view)| !is_lost(view) || tries(probe) >= MOST_TRIES);
}

/// Whether a runner took the job and brought no measurement, which says nothing about either commit. A job that
/// somebody has cancelled has another gap.
fn is_lost(view: &ComparisonView) -> bool {
    let suite = view.comparison.as_ref().and_then(|comparison| comparison.suites.first());
    suite.is_some_and(|suite| suite.testbed.is_none() && suite.gaps == [Gap::Other])
        && view.jobs.iter().any(|job| job.state == State::Failed && job.attempt > 0)
}

fn outcome(view: ComparisonView) -> Outcome {
    match view.comparison {
        Some(comparison) if !comparison.suites.is_empty() => {
            Outcome::of(view.id, &comparison.suites[0], comparison.benchmarks)
        }
        _ => Outcome::NotMeasured(view.message.unwrap_or_default()),
    }
}
