//! The history of the default branch: all benchmarks, and one benchmark.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use photofinish_core::api::{BenchmarkHistory, Line, Point, SetStanding};
use photofinish_core::history::trend;
use photofinish_core::model::TIME;
use photofinish_core::text;
use photofinish_store::{PlacedRun, Repository, StoredTrend, TrendFilter};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pages::{BenchmarkPage, TrendsPage};
use crate::App;
use crate::auth::Writer;
use crate::http::{Error, Query, Result, Submitted};
use crate::ui::{self, Frame, Visit};

const MOST_OVERLAID: usize = 6;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct TrendsQuery {
    /// A part of the name.
    q: Option<String>,
    suite: Option<String>,
    testbed: Option<String>,
    /// Left out, those that are gated.
    metric: Option<String>,
    #[serde(default)]
    archived: bool,
    page: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SeriesQuery {
    pub name: Option<String>,
    suite: Option<String>,
    metric: Option<String>,
    testbed: Option<String>,
    /// Before the newest measured commit. Left out, a year, or as far back as its recent values and open steps go.
    range: Option<Range>,
    /// Add the other testbeds' lines.
    #[serde(default)]
    overlay: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Range {
    Month,
    Quarter,
    Year,
    All,
}

pub(crate) async fn overview(visit: Visit, Query(choice): Query<TrendsQuery>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    let filter = TrendFilter {
        search: choice.q.as_deref().map(str::trim),
        suite: choice.suite.as_deref(),
        testbed: choice.testbed.as_deref(),
        metric: choice.metric.as_deref(),
        archived: choice.archived,
        page: choice.page.unwrap_or(1).saturating_sub(1),
        ..TrendFilter::default()
    };
    // No delivery announces a new tag, and a repository that only uploads may send none, so a visit reindexes.
    app.store.index_if_old(repository.id).await?;
    let trends = app.store.trends(repository.id, &filter).await?;
    frame.respond(trends, |frame, trends| TrendsPage { frame, repository: repository.name, trends })
}

/// The series that is asked for, and the same benchmark's other series in that suite.
pub(crate) async fn find(
    app: &App,
    repository: &Repository,
    which: &SeriesQuery,
) -> Result<(StoredTrend, Vec<StoredTrend>)> {
    let name = which.name.as_deref().ok_or_else(|| Error::bad_request("The benchmark's `name` is missing."))?;
    let filter = TrendFilter { name: Some(name), suite: which.suite.as_deref(), ..TrendFilter::default() };
    let mut all = app.store.stored_trends(repository.id, &filter).await?;
    if all.is_empty() {
        match &app.store.names_ending(repository.id, name, filter.suite).await?[..] {
            [] => {}
            [whole] => {
                all = app.store.stored_trends(repository.id, &TrendFilter { name: Some(whole), ..filter }).await?
            }
            several => {
                return Err(Error::bad_request(format!(
                    "That name is in several files. Use one of: {}.",
                    several.join(", ")
                )));
            }
        }
    }
    let is = |wanted: &Option<String>, value: &str| wanted.as_ref().is_none_or(|wanted| wanted == value);
    let best = (all.iter().enumerate())
        .filter(|(_, one)| is(&which.metric, &one.trend.series.metric) && is(&which.testbed, &one.trend.series.testbed))
        .min_by_key(|(_, one)| (one.trend.series.metric != TIME, !one.gated));
    let Some((index, _)) = best else {
        let name = text::shorten(name, 200);
        return Err(Error::not_found(match all.is_empty() {
            true => format!(
                "No benchmark “{name}” has a result on the default branch. The Trends page lists those that do."
            ),
            false => format!("“{name}” has no result of that metric on that testbed."),
        }));
    };
    let chosen = all.remove(index);
    all.retain(|other| other.trend.series.suite == chosen.trend.series.suite);
    Ok((chosen, all))
}

pub(crate) async fn benchmark(visit: Visit, Query(which): Query<SeriesQuery>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    let (chosen, others) = find(&app, &repository, &which).await?;
    let days_back = |days| app.store.position_days_back(chosen.stream, days);
    let first = match which.range {
        Some(Range::Month) => days_back(31).await?,
        Some(Range::Quarter) => days_back(92).await?,
        Some(Range::Year) => days_back(366).await?,
        Some(Range::All) => 0,
        // The lists link here, so what they show must be in view.
        None => {
            let of_steps = app.store.start_of_open_steps(chosen.stream, chosen.series).await?;
            days_back(366).await?.min(chosen.recent_start).min(of_steps.unwrap_or(i32::MAX))
        }
    };
    let series = &chosen.trend.series;
    let alike = || others.iter().filter(|other| other.trend.series.metric == series.metric);
    let mut lines = vec![line(&app, &chosen, first).await?];
    // Two testbeds' lines can be overlaid only if both are in git's order.
    let fits =
        |other: &&StoredTrend| chosen.in_git_order && other.in_git_order && other.trend.series.unit == series.unit;
    for other in alike().filter(fits).take(if which.overlay { MOST_OVERLAID - 1 } else { 0 }) {
        lines.push(line(&app, other, first).await?);
    }
    let on_its_testbed = others.iter().filter(|other| other.trend.series.testbed == series.testbed);
    let history = BenchmarkHistory {
        metrics: sorted(on_its_testbed.chain([&chosen]).map(|one| &one.trend.series.metric)),
        testbeds: sorted(alike().chain([&chosen]).map(|one| &one.trend.series.testbed)),
        tags: if chosen.in_git_order { app.store.tags(repository.id, first).await? } else { Vec::new() },
        lines,
        trend: chosen.trend,
    };
    if frame.is_json() {
        return Ok(Json(history).into_response());
    }
    let listed: Vec<String> = BenchmarkPage::newest(&history).map(|point| point.commit.to_string()).collect();
    let subjects = app.store.subjects(repository.id, &listed).await?;
    ui::render(&BenchmarkPage { frame, repository: repository.name, history, subjects })
}

fn sorted<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    names.collect::<std::collections::BTreeSet<_>>().into_iter().cloned().collect()
}

async fn line(app: &App, stored: &StoredTrend, first: i32) -> Result<Line> {
    let runs = app.store.stream_runs(stored.stream, first).await?;
    let levels =
        trend::levels(&app.store.observe(&[stored.series], &runs).await?.pop().unwrap_or_default().observations);
    let mut previous = None;
    let points = levels.iter().zip(trend::bands(&levels)).map(|(level, band)| {
        let run = &runs[level.source];
        let of_commit = runs[runs.partition_point(|run| run.position < level.position)..].iter();
        let joint = match (previous.map(|earlier: &PlacedRun| earlier.is_of_a_job), run.is_of_a_job) {
            (Some(false), true) => Some("Photofinish measures from here on. The values before are imported."),
            (Some(true), false) => Some("The values from here on are imported."),
            _ => None,
        };
        let upgrade = || of_commit.take_while(|run| run.position == level.position).find_map(|run| run.note.clone());
        Point {
            commit: run.sha.clone(),
            position: level.position,
            committed_at: run.committed_at,
            value: level.value,
            raw: level.raw,
            band,
            comparison: run.page(previous.replace(run)),
            note: joint.map(str::to_owned).or_else(upgrade),
        }
    });
    Ok(Line {
        testbed: stored.trend.series.testbed.clone(),
        in_git_order: stored.in_git_order,
        is_chained: levels.iter().any(|level| level.link.is_some()),
        points: points.collect(),
        steps: app.store.steps_of(stored.series, first).await?,
    })
}

pub(crate) async fn set_standing(
    State(app): State<App>,
    frame: Frame,
    Writer { repository, .. }: Writer,
    Submitted(change): Submitted<SetStanding>,
) -> Result<Response> {
    if !app.store.set_standing(repository.id, &change).await? {
        return Err(Error::not_found("That suite has no such benchmark."));
    }
    Ok(frame.after_action(StatusCode::NO_CONTENT, &format!("/repos/{}/trends", repository.name)))
}
