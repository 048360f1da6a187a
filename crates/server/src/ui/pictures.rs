//! Charts of benchmarks that belong together: codecs on one input, or one benchmark over its parameter.

use std::collections::{BTreeMap, HashSet};

use lazy_regex::regex;
use photofinish_core::comparison::Row;
use photofinish_core::display;
use photofinish_core::model::TIME;
use photofinish_core::model::results::Benchmark;

use super::axis::Axis;
use super::chart::{Chart, Dot, TONES};

const MOST_CHARTS: usize = 12;
/// How many values make a parameter worth a chart. More than this are taken for a numbering of cases.
const VALUES_OF_A_PARAMETER: std::ops::RangeInclusive<usize> = 3..=40;
const MOST_NUMBERS_IN_A_NAME: usize = 24;
const MOST_CODECS: usize = 40;

/// What the charts need of one benchmark.
pub(crate) struct Case<'a> {
    name: &'a str,
    /// Its suite and its testbed. Only cases of one place share a line.
    place: (&'a str, &'a str),
    /// The time on base and on head.
    times: [Option<f64>; 2],
    throughput: Option<f64>,
    ratio: Option<f64>,
}

impl<'a> Case<'a> {
    pub fn of_row(row: &'a Row) -> Option<Self> {
        let other = |name: &str| row.other_metrics.iter().find(|metric| metric.name == name)?.head;
        let (place, times) = ((&*row.suite, &*row.testbed), [row.base, row.head]);
        let (throughput, ratio) = (other("throughput"), other("ratio"));
        (row.metric == TIME).then_some(Self { name: &row.name, place, times, throughput, ratio })
    }

    pub fn of_benchmark(benchmark: &'a Benchmark) -> Self {
        let value = |name: &str| Some(benchmark.metrics.iter().find(|metric| metric.name == name)?.value);
        let (name, times) = (&benchmark.name, [None, value(TIME)]);
        Self { name, place: ("", ""), times, throughput: value("throughput"), ratio: value("ratio") }
    }
}

pub(crate) fn draw(cases: &[Case<'_>]) -> Vec<Chart> {
    let mut charts = of_codecs(cases);
    charts.extend(of_parameters(cases));
    charts
}

fn of_codecs(cases: &[Case<'_>]) -> Vec<Chart> {
    let mut groups = BTreeMap::<&str, Vec<(&str, bool, (f64, f64))>>::new();
    for case in cases {
        let Some(point) = case.ratio.zip(case.throughput) else { continue };
        let lower = case.name.to_lowercase();
        let direction = if lower.contains("decode") || lower.contains("decompress") { "decoding" } else { "encoding" };
        // The built-in suite names the codec, and then the work.
        let built_in = case.name.strip_prefix("compressors/").and_then(|rest| rest.split_once('/'));
        let (codec, work) = built_in.unwrap_or((case.name, direction));
        let is_gpu = ["nvcomp", "gpu", "cuda"].iter().any(|sign| lower.contains(sign));
        groups.entry(work).or_default().push((codec, is_gpu, point));
    }
    let charts =
        groups.into_iter().filter(|(_, codecs)| (2..=MOST_CODECS).contains(&codecs.len())).map(|(work, mut codecs)| {
            codecs.sort_by(|one, other| other.2.1.total_cmp(&one.2.1));
            let x = Axis::over(codecs.iter().map(|(.., point)| point.0), true);
            let y = Axis::over(codecs.iter().map(|(.., point)| point.1), true);
            let mut chart = Chart::new(format!("Throughput against ratio: {work}"), x, y);
            chart.label_x(x.ticks("", 5));
            chart.label_y(y.ticks("B/s", 5));
            for (number, (codec, is_gpu, point)) in (1..).zip(codecs) {
                let (class, device) = if is_gpu { (TONES[1], " (GPU)") } else { (TONES[0], "") };
                let [ratio, rate] =
                    [(point.0, ""), (point.1, "B/s")].map(|(value, unit)| display::quantity(value, unit));
                let title = format!("{codec}{device}: {rate} at a ratio of {ratio}");
                chart.dot(point, Dot { class, title, label: format!("{number}"), link: None });
                chart.caption += &format!("{}{number}\u{a0}{codec}{device}", if number > 1 { " · " } else { "" });
            }
            chart
        });
    charts.take(MOST_CHARTS).collect()
}

/// Names that differ in one number alone are one benchmark over a parameter.
fn of_parameters(cases: &[Case<'_>]) -> Vec<Chart> {
    let mut groups = BTreeMap::<(String, (&str, &str)), Vec<(f64, &str, usize)>>::new();
    for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.times[1].is_some()) {
        for (pattern, written) in patterns(case.name) {
            let point = size_of(written).map(|size| (size, written, index));
            groups.entry((pattern, case.place)).or_default().extend(point);
        }
    }
    let mut groups: Vec<_> =
        groups.into_iter().filter(|(_, points)| VALUES_OF_A_PARAMETER.contains(&points.len())).collect();
    groups.sort_by_key(|(_, points)| std::cmp::Reverse(points.len()));
    let mut drawn = HashSet::new();
    groups.retain(|(_, points)| points.iter().filter(|(.., index)| drawn.insert(*index)).count() > 0);
    let charts = groups.into_iter().take(MOST_CHARTS).map(|((pattern, _), mut points)| {
        points.sort_by(|one, other| one.0.total_cmp(&other.0));
        let x = Axis::over(points.iter().map(|(size, ..)| *size), true);
        let y = Axis::over(points.iter().flat_map(|(.., index)| cases[*index].times).flatten(), true);
        let mut chart =
            Chart::new(format!("Time against N: {}", pattern.rsplit("::").next().unwrap_or_default()), x, y);
        chart.label_y(y.ticks("ns", 5));
        chart.label_x(points.iter().map(|(size, written, _)| (*size, (*written).to_owned())));
        let has_base = points.iter().any(|(.., index)| cases[*index].times[0].is_some());
        for (side, name, class) in [(0, "base", TONES[1]), (1, "head", TONES[0])] {
            let timed = || {
                points.iter().filter_map(|(size, written, index)| Some((*size, cases[*index].times[side]?, written)))
            };
            chart.line(class, timed().map(|(size, time, _)| (size, time)));
            for (size, time, written) in timed() {
                let title = format!("{written}: {}", display::quantity(time, "ns"));
                chart.dot((size, time), Dot { class, title, ..Dot::default() });
            }
            chart.legend.extend(has_base.then(|| (class, name.to_owned())));
        }
        chart
    });
    charts.collect()
}

/// Each number in the name, with the name that has `N` in its place. Repeats, as in `(8, 8, 8)`, also count as one.
fn patterns(name: &str) -> Vec<(String, &str)> {
    let numbers: Vec<_> =
        regex!(r"[0-9]+(?:\.[0-9]+)?(?:[kKMG]i?B?)?").find_iter(name).take(MOST_NUMBERS_IN_A_NAME).collect();
    let without = |chosen: &dyn Fn(usize) -> bool| {
        let mut pattern = name.to_owned();
        for (_, number) in numbers.iter().enumerate().rev().filter(|(index, _)| chosen(*index)) {
            pattern.replace_range(number.range(), "‹N›");
        }
        pattern
    };
    let mut patterns = Vec::new();
    for (index, number) in numbers.iter().enumerate() {
        let is_alike = |other: usize| numbers[other].as_str() == number.as_str();
        patterns.push((without(&|other| other == index), number.as_str()));
        if !(0..index).any(is_alike) && (index + 1..numbers.len()).any(is_alike) {
            patterns.push((without(&is_alike), number.as_str()));
        }
    }
    patterns
}

fn size_of(written: &str) -> Option<f64> {
    let digits = written.trim_end_matches(char::is_alphabetic);
    let prefix = written[digits.len()..].trim_end_matches('B');
    Some(digits.parse::<f64>().ok()? * photofinish_core::model::units::multiple(prefix).unwrap_or(1.0))
}
