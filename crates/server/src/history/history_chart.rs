//! The chart of one benchmark's value by commit.

use std::collections::{BTreeSet, HashMap};

use photofinish_core::api::{BenchmarkHistory, Decision, Line, Point, Standing, Step};
use photofinish_core::model::RepoName;
use photofinish_core::{display, text};

use crate::ui::ShownChange;
use crate::ui::axis::Axis;
use crate::ui::chart::{Chart, Dot, TONES};

/// A longer line keeps the lowest and the highest point of each of this many stretches.
const STRETCHES: usize = 250;
const MOST_MARKS: usize = 60;
const DATES: usize = 4;
const MOST_LABELLED_STEPS: usize = 12;

pub(crate) struct Look {
    pub is_log: bool,
    pub is_raw: bool,
}

pub(crate) fn draw(repository: &RepoName, history: &BenchmarkHistory, look: &Look) -> Option<Chart> {
    let own = history.lines.first()?;
    let unit = &history.trend.series.unit;
    let value = |point: &Point| if look.is_raw { point.raw } else { point.value };
    let at = |point: &Point| (f64::from(point.position), value(point));
    let shown: Vec<Vec<&Point>> = history.lines.iter().map(|line| thin(line, value)).collect();
    // The intervals belong to the chained values, so the raw view has no band.
    let banded = shown[0].iter().filter(|_| !(look.is_raw && own.is_chained));
    let band: Vec<(f64, [f64; 2])> =
        banded.map(|point| (at(point).0, point.band.unwrap_or([value(point); 2]))).collect();

    let positions = || shown.iter().flatten().map(|point| point.position);
    let (first, last) = (positions().min()?, positions().max()?);
    let x = Axis::between(first.into(), last.into());
    let values = || shown.iter().flatten().map(|point| value(point));
    // One wide interval must not flatten the line.
    let (low, high) = values().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let near = band.iter().flat_map(|(_, range)| *range).filter(|end| (low * 0.8..=high * 1.25).contains(end));
    let y = Axis::over(values().chain(near), look.is_log);

    let mut chart = Chart::new(format!("{} by commit", history.trend.series.metric), x, y);
    chart.label_y(y.ticks(unit, 6));
    chart.label_x(dates(&own.points));
    chart.band(TONES[0], &band);
    let shows_steps = history.trend.standing == Standing::Active;
    let mut rings = Vec::new();
    for ((line, points), class) in history.lines.iter().zip(&shown).zip(TONES) {
        let steps = line.steps.iter().filter(|step| shows_steps && step.decision != Decision::Dismissed);
        let steps: HashMap<_, _> = steps.map(|step| (&step.commit, step)).collect();
        chart.line(class, points.iter().map(|point| at(point)));
        for point in points {
            let day = point.committed_at.format("%-d %b %Y");
            let title = format!("{} · {day} · {}", point.commit.short(), display::precise(value(point), unit));
            let link = Some(format!("/repos/{repository}/{}", point.comparison));
            match steps.get(&point.commit) {
                Some(step) => {
                    rings.push((at(point), ring(repository, step, &title), steps.len() <= MOST_LABELLED_STEPS))
                }
                None => chart.dot(at(point), Dot { class, title, link, ..Dot::default() }),
            }
        }
        chart.legend.extend((history.lines.len() > 1).then(|| (class, line.testbed.clone())));
    }
    // The rings come last, so that no neighbour lies over one.
    for (place, mut ring, is_labelled) in rings {
        if !is_labelled || !chart.has_room_for(&ring.label, place) {
            ring.label.clear();
        }
        chart.dot(place, ring);
    }

    for tag in history.tags.iter().rev().filter(|tag| (first..=last).contains(&tag.position)).take(MOST_MARKS) {
        let (title, label) = (format!("Tag {}", tag.name), text::shorten(&tag.name, 14));
        chart.mark(tag.position.into(), Dot { class: "plain", title, label, link: None });
    }
    let noted = own.points.iter().rev().filter_map(|point| Some((point, point.note.clone()?)));
    for (point, title) in noted.take(MOST_MARKS) {
        chart.mark(point.position.into(), Dot { class: "warn upgrade", title, ..Dot::default() });
    }
    Some(chart)
}

/// It leads to the culprit's comparison if the step has one culprit, and otherwise to the step's own.
fn ring(repository: &RepoName, step: &Step, point: &str) -> Dot {
    let ShownChange { tone, text, .. } = ShownChange::of_step(step);
    let (cause, page) =
        match (step.bisection.as_ref().map(|bisection| (bisection.id, &bisection.culprits[..])), step.commits) {
            (Some((_, [only])), _) if only.or_one_of.is_empty() => {
                (format!(" from {}", only.sha.short()), format!("comparisons/{}", only.comparison_id))
            }
            (Some((id, [_, ..])), _) => (", which has been bisected".to_owned(), format!("bisections/{id}")),
            (_, Some(commits @ 2..)) => (format!(" within {commits} commits"), step.comparison.clone()),
            _ => (String::new(), step.comparison.clone()),
        };
    let class = match tone {
        "bad" => "step bad",
        "good" => "step good",
        _ => "step plain",
    };
    let title = format!("{point} · a step of {text}{cause}");
    Dot { class, title, label: text, link: Some(format!("/repos/{repository}/{page}")) }
}

/// Drops points from a long line, but keeps every spike and both sides of each step.
fn thin(line: &Line, value: impl Fn(&Point) -> f64) -> Vec<&Point> {
    let points = &line.points;
    let length = points.len().div_ceil(STRETCHES).max(1);
    let mut kept = BTreeSet::from([0, points.len().saturating_sub(1)]);
    for start in (0..points.len()).step_by(length) {
        let stretch = start..points.len().min(start + length);
        let order = |one: &usize, other: &usize| value(&points[*one]).total_cmp(&value(&points[*other]));
        kept.extend([stretch.clone().min_by(order), stretch.max_by(order)].into_iter().flatten());
    }
    let steps: BTreeSet<&str> = line.steps.iter().map(|step| step.commit.as_str()).collect();
    let stepped = (0..points.len()).filter(|index| steps.contains(points[*index].commit.as_str()));
    kept.extend(stepped.flat_map(|index| [index.saturating_sub(1), index]));
    kept.into_iter().filter_map(|index| points.get(index)).collect()
}

fn dates(points: &[Point]) -> Vec<(f64, String)> {
    let Some((first, last)) = points.first().zip(points.last()) else { return Vec::new() };
    let format = match (last.committed_at - first.committed_at).num_days().abs() {
        0..2 => None,
        2..200 => Some("%-d %b"),
        _ => Some("%b %Y"),
    };
    let mut ticks: Vec<&Point> = (0..DATES)
        .rev()
        .filter_map(|tick| {
            let wanted = f64::from(first.position)
                + f64::from(last.position - first.position) * tick as f64 / (DATES - 1) as f64;
            points.get(points.partition_point(|point| f64::from(point.position) < wanted))
        })
        .collect();
    // Commits can be far apart, which brings two ticks close together.
    ticks.dedup_by(|earlier, later| {
        5 * i64::from(later.position - earlier.position) <= i64::from(last.position - first.position)
    });
    let label = |point: &Point| {
        format.map_or(point.commit.short().to_owned(), |format| point.committed_at.format(format).to_string())
    };
    ticks.into_iter().map(|point| (point.position.into(), label(point))).collect()
}
