//! The detail view of one row: its charts, its trend and the command that reproduces it.

use photofinish_core::api::Trend;
use photofinish_core::comparison::Row;
use photofinish_core::model::{Metric, Sha, Side};
use photofinish_core::report::Recipe;
use photofinish_core::stats::evidence;
use photofinish_core::stats::verdict::Statistic;
use photofinish_core::{display, text};

use crate::ui::axis::Axis;
use crate::ui::chart::{Chart, Dot, TONES};

const BINS: usize = 40;
/// The histogram leaves out the top 1/50 of the samples, since outliers would squeeze the rest into one bin.
const SHARE_LEFT_OUT: usize = 50;

pub(crate) struct RowDetail {
    pub(crate) charts: Vec<Chart>,
    pub(crate) trend: Option<Trend>,
    /// `None` for a row that no job measured.
    pub(crate) command: Option<String>,
    /// Whether there is a flame graph to draw.
    pub(crate) has_stacks: bool,
}

impl RowDetail {
    pub fn new(
        row: &Row,
        [base, head]: [&Sha; 2],
        samples: [Option<&Metric>; 2],
        trend: Option<Trend>,
        has_stacks: bool,
        recipe: Recipe<'_>,
    ) -> Self {
        let is_paired = row.method.is_paired();
        let pairs = match samples {
            [Some(before), Some(after)] if is_paired => pair_by_pair(row, before, after),
            _ => None,
        };
        let command = is_paired.then(|| {
            let arguments = compare_arguments([base, head], Some(row));
            if recipe.is_from_a_fork { recipe.fetching(head, &arguments) } else { recipe.command(&arguments) }
        });
        Self {
            charts: distributions(&row.unit, samples).into_iter().chain(pairs).collect(),
            trend,
            command,
            has_stacks,
        }
    }
}

/// What `photofinish compare` takes to measure the two commits, or one of their rows.
pub(crate) fn compare_arguments([base, head]: [&Sha; 2], row: Option<&Row>) -> String {
    let filter = row.map(|row| format!(" {}", row.filter_flag())).unwrap_or_default();
    format!("{} {}{filter}", &base.as_str()[..12], &head.as_str()[..12])
}

fn distributions(unit: &str, samples: [Option<&Metric>; 2]) -> Option<Chart> {
    let sides = Side::BOTH.into_iter().zip(samples).zip([TONES[1], TONES[0]]).filter_map(|((side, metric), tone)| {
        let mut values = metric?.all_samples();
        values.sort_by(f64::total_cmp);
        (values.len() > 1).then_some((side, tone, values))
    });
    let sides: Vec<_> = sides.collect();
    sides.first()?;
    let ends =
        sides.iter().flat_map(|(.., values)| [values[0], values[values.len() - 1 - values.len() / SHARE_LEFT_OUT]]);
    let x = Axis::over(ends, true);
    let shares = |values: &[f64]| {
        let mut bins = [0.0; BINS];
        for share in values.iter().map(|value| x.share(*value)).filter(|share| *share < 1.0) {
            bins[(share * BINS as f64) as usize] += 1.0 / values.len() as f64;
        }
        bins
    };
    let highest = sides.iter().flat_map(|(.., values)| shares(values)).fold(0.0, f64::max);
    let mut chart =
        Chart::new("Distribution of the samples", Axis::exactly(0.0, 1.0), Axis::exactly(0.0, highest * 1.05));
    chart.label_x(x.ticks(unit, 4).into_iter().map(|(value, label)| (x.share(value), label)));
    for (side, tone, values) in &sides {
        let edges = shares(values)
            .into_iter()
            .enumerate()
            .flat_map(|(bin, share)| [bin, bin + 1].map(|edge| (edge as f64 / BINS as f64, share)));
        let edges: Vec<(f64, f64)> = edges.collect();
        chart.band(tone, &edges.iter().map(|(x, share)| (*x, [0.0, *share])).collect::<Vec<_>>());
        chart.line(tone, edges);
        let beyond = values.iter().filter(|value| x.share(**value) >= 1.0).count();
        let beyond = if beyond == 0 { String::new() } else { format!(", {beyond} beyond the right edge") };
        chart.legend.push((tone, format!("{side}: {}{beyond}", text::count(values.len(), "sample"))));
    }
    Some(chart)
}

fn pair_by_pair(row: &Row, base: &Metric, head: &Metric) -> Option<Chart> {
    let pairs = evidence::of_times(base, head, row.method).into_iter();
    let speedups: Vec<f64> =
        pairs.map(|pair| if row.statistic == Statistic::Mean { pair.mean } else { pair.median }).collect();
    speedups.first()?;
    let (x, y) =
        (Axis::between(0.5, speedups.len() as f64 + 0.5), Axis::over(speedups.iter().copied().chain([1.0]), true));
    let mut chart = Chart::new("Speedup, pair by pair", x, y);
    chart.label_y(y.ticks("", 5).into_iter().map(|(speedup, label)| (speedup, format!("×{label}"))));
    chart.label_x([1, speedups.len()].map(|pair| (pair as f64, format!("pair {pair}"))));
    let ends = [0.0, speedups.len() as f64 + 1.0];
    if let Some(interval) = row.interval {
        chart.band(TONES[0], &ends.map(|x| (x, interval)));
        chart.caption = "The band is the 90% interval, and the grey line is no change.".to_owned();
    }
    chart.line("plain", ends.map(|x| (x, 1.0)));
    for (pair, speedup) in (1_u16..).zip(speedups) {
        let title = format!("Pair {pair}: {}", display::speedup(speedup, &row.unit));
        chart.dot((pair.into(), speedup), Dot { class: TONES[0], title, ..Dot::default() });
    }
    Some(chart)
}
