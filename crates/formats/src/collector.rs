//! Gathers the benchmarks that a reader finds, checks their names, units and limits, and builds `Results`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use photofinish_core::model::results::{
    Benchmark, MAX_METRIC_NAME_CHARS, MAX_METRICS, MAX_NAME_CHARS, MAX_UNIT_CHARS, Reading, Results, Status,
};
use photofinish_core::model::units::Unit;
use photofinish_core::model::{Better, TIME};
use photofinish_core::{stats, text};

use crate::error::{ParseError, Result};

pub const MAX_BENCHMARKS: usize = 3_000_000;
const MAX_WARNINGS: usize = 20;
const MAX_PARAMETER_CHARS: usize = 500;

/// One metric, as a file gives it.
pub(crate) struct Figure {
    name: String,
    unit: Unit,
    stated: Option<f64>,
    samples: Vec<f64>,
    gated: bool,
}

impl Figure {
    /// A figure that is named after what its unit measures, such as `time` for `ms`.
    pub fn new(unit: &str) -> Self {
        let unit = Unit::of(unit);
        Self { name: unit.quantity.to_owned(), unit, stated: None, samples: Vec::new(), gated: false }
    }

    pub fn named(name: &str, unit: &str) -> Self {
        Self { name: name.to_owned(), ..Self::new(unit) }
    }

    pub fn is_time(&self) -> bool {
        self.unit.quantity == TIME
    }

    pub fn value(self, value: impl Into<Option<f64>>) -> Self {
        Self { stated: value.into(), ..self }
    }

    pub fn samples(self, samples: Vec<f64>) -> Self {
        Self { samples, ..self }
    }

    pub fn better(mut self, better: impl Into<Option<Better>>) -> Self {
        self.unit.better = better.into().or(self.unit.better);
        self
    }

    pub fn gated(self, gated: bool) -> Self {
        Self { gated, ..self }
    }
}

/// One benchmark, as a file gives it. Its first figure is the main one.
#[derive(Default)]
pub(crate) struct Case {
    pub name: String,
    pub file: Option<String>,
    pub parameters: BTreeMap<String, String>,
    pub figures: Vec<Figure>,
    pub failure: Option<(Status, String)>,
}

impl Case {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn with(mut self, figures: impl IntoIterator<Item = Figure>) -> Self {
        self.figures.extend(figures);
        self
    }

    /// `sort` becomes `sort(n=10, order=up)`.
    pub fn name_by_parameters(&mut self) {
        let parameters: Vec<String> = self.parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
        if !parameters.is_empty() {
            self.name += &format!("({})", parameters.join(", "));
        }
    }

    pub fn failed(self, reason: impl Into<String>) -> Self {
        Self { failure: Some((Status::Failed, reason.into())), ..self }
    }

    pub fn skipped(self, reason: impl Into<String>) -> Self {
        Self { failure: Some((Status::Skipped, reason.into())), ..self }
    }
}

/// Makes names distinct: the second `sort` becomes `sort #2`.
#[derive(Default)]
pub struct Numbering(HashMap<String, usize>);

impl Numbering {
    pub fn distinct(&mut self, name: &str) -> String {
        let mut count = self.0.get(name).copied().unwrap_or(0);
        let mut distinct = name.to_owned();
        while self.0.contains_key(&distinct) {
            count += 1;
            distinct = format!("{name} #{count}");
        }
        self.0.insert(distinct.clone(), 1);
        if let Some(known) = self.0.get_mut(name) {
            *known = count.max(1);
        }
        distinct
    }
}

#[derive(Default)]
pub(crate) struct Collector {
    pub options: Options,
    /// The file that is being read, if it is on the disk.
    pub path: Option<PathBuf>,
    /// asv's `benchmarks.json` files, cached by the directory of the results that they describe.
    pub asv_catalogs: HashMap<PathBuf, AsvCatalog>,
    has_failure: bool,
    formats: Vec<&'static str>,
    results: Results,
    names: Numbering,
    warnings: Vec<String>,
    more_warnings: usize,
}

impl Collector {
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    pub fn begin(&mut self, format: &'static str) {
        if !self.formats.contains(&format) {
            self.formats.push(format);
        }
    }

    pub fn warn(&mut self, warning: String) {
        let warning = text::one_line(&warning, 400);
        if self.warnings.len() == MAX_WARNINGS {
            self.more_warnings += 1;
        } else if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Records a failure of the whole run, which no single benchmark caused.
    pub fn fail_run(&mut self, problem: &str) {
        self.results.problem.get_or_insert_with(|| text::one_line(problem.trim(), 500));
    }

    /// Like [`Self::fail_run`], unless a benchmark has failed, which explains the run's failure.
    pub fn fail_run_if_unexplained(&mut self, problem: &str) {
        if !self.has_failure {
            self.fail_run(problem);
        }
    }

    /// Enforces [`MAX_BENCHMARKS`]. A reader that gathers cases before it adds them must call this itself.
    pub fn check_count(count: usize) -> Result<()> {
        (count < MAX_BENCHMARKS)
            .then_some(())
            .ok_or_else(|| ParseError::new(format!("the limit is {MAX_BENCHMARKS} benchmarks")))
    }

    pub fn add(&mut self, case: Case) -> Result<()> {
        Self::check_count(self.results.benchmarks.len())?;
        let written = text::single_line(&case.name);
        if written.trim().is_empty() {
            return Err(ParseError::new(format!("benchmark number {} has no name", self.results.benchmarks.len() + 1)));
        }
        let name = self.names.distinct(&written);
        let refuse = |cause: String| ParseError::new(format!("benchmark {:?}: {cause}", text::shorten(&written, 100)));
        if name.chars().count() > MAX_NAME_CHARS {
            return Err(refuse(format!("the limit for a name is {MAX_NAME_CHARS} characters")));
        }
        if case.figures.len() > MAX_METRICS {
            return Err(refuse(format!("the limit is {MAX_METRICS} metrics")));
        }
        if name != written {
            self.warn(format!("another benchmark is already named {written:?}, so this one is {name:?}"));
        }
        let bounded = |part: &str| text::one_line(part, MAX_PARAMETER_CHARS);
        let mut benchmark = Benchmark {
            name,
            file: case.file.map(|file| text::one_line(&file, MAX_NAME_CHARS)),
            parameters: case.parameters.iter().map(|(name, value)| (bounded(name), bounded(value))).collect(),
            ..Benchmark::default()
        };
        let failure = match case.failure {
            None => self.measure(&mut benchmark, case.figures).map_err(refuse)?,
            failure => failure,
        };
        if let Some((status, reason)) = failure {
            benchmark.metrics.clear();
            benchmark.status = status;
            self.has_failure |= status == Status::Failed;
            benchmark.reason =
                Some(text::shorten(&text::printable(reason.trim()), 4000)).filter(|text| !text.is_empty());
        }
        self.results.benchmarks.push(benchmark);
        Ok(())
    }

    /// Adds the figures to `benchmark` as metrics. Returns a status and a reason if they give it no usable result.
    fn measure(&mut self, benchmark: &mut Benchmark, figures: Vec<Figure>) -> Result<Option<(Status, String)>, String> {
        let mut undirected = Vec::new();
        benchmark.metrics.reserve_exact(figures.len());
        for (index, figure) in figures.into_iter().enumerate() {
            let (name, unit) = (text::single_line(&figure.name), text::single_line(&figure.unit.name));
            if !(1..=MAX_METRIC_NAME_CHARS).contains(&name.chars().count()) || unit.chars().count() > MAX_UNIT_CHARS {
                return Err(format!(
                    "a metric's name takes 1 to {MAX_METRIC_NAME_CHARS} characters, and its unit up to {MAX_UNIT_CHARS}"
                ));
            }
            if name == TIME && !figure.is_time() {
                return Err(format!("{unit:?} is no unit of time"));
            }
            if benchmark.metrics.iter().any(|known| known.name == name) {
                return Err(format!("two metrics are named {name:?}"));
            }
            let (gated, better) = (figure.gated, figure.unit.better.or(self.options.better));
            let (value, samples) = match self.numbers(&benchmark.name, figure) {
                Some((value, _)) if value < 0.0 && name == TIME => return Err("its time is negative".to_owned()),
                Some(numbers) => numbers,
                None if index == 0 || gated => {
                    return Ok(Some((Status::Failed, format!("its {name} is not a number"))));
                }
                None => {
                    self.warn(format!("{}: {name} is not a finite number, and is left out", benchmark.name));
                    continue;
                }
            };
            undirected.extend(better.is_none().then_some(benchmark.metrics.len()));
            benchmark.metrics.push(Reading {
                name,
                unit,
                better: better.unwrap_or(Better::Lower),
                value,
                samples,
                gated,
            });
        }
        benchmark.settle_gates();
        for metric in
            undirected.into_iter().filter_map(|index| benchmark.metrics.get(index)).filter(|metric| metric.gated)
        {
            let what = if metric.unit.is_empty() { &metric.name } else { &metric.unit };
            self.warn(format!("nothing says which way {what:?} is better, so lower is assumed; --better sets it"));
        }
        Ok(benchmark.metrics.is_empty().then(|| (Status::Skipped, "it has no measurement".to_owned())))
    }

    fn numbers(&mut self, benchmark: &str, figure: Figure) -> Option<(f64, Vec<f64>)> {
        let Figure { name, unit, stated, mut samples, .. } = figure;
        let stated = stated.map(|value| value * unit.factor).filter(|value| value.is_finite());
        samples.iter_mut().for_each(|sample| *sample *= unit.factor);
        let count = samples.len();
        samples.retain(|sample| sample.is_finite());
        if samples.len() < count && stated.is_some() {
            self.warn(format!("{benchmark}: not every sample of {name} is a number, so the file's own value is used"));
            samples.clear();
        } else if samples.len() < count && !samples.is_empty() {
            self.warn(format!("{benchmark}: the samples of {name} that are not numbers are left out"));
        }
        Some((stats::median(samples.iter().copied()).or(stated)?, samples))
    }

    pub fn finish(mut self) -> Result<Parsed> {
        if self.results.benchmarks.is_empty() {
            let cause = self.results.problem.map(|problem| format!(", and the run failed: {problem}"));
            return Err(ParseError::new(format!("it holds no benchmark results{}", cause.unwrap_or_default())));
        }
        self.warnings.extend((self.more_warnings > 0).then(|| format!("and {} more warnings", self.more_warnings)));
        self.warnings.extend(self.results.problem.as_ref().map(|problem| format!("the run failed: {problem}")));
        Ok(Parsed { formats: self.formats, results: self.results, warnings: self.warnings })
    }
}

/// A format, as a user names it.
#[derive(Clone, Copy, Debug)]
pub struct FormatName(pub(crate) &'static str);

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// With `None`, the format is recognised from the content.
    pub format: Option<FormatName>,
    /// Which way is better, for metrics whose unit does not tell.
    pub better: Option<Better>,
    /// `GOMAXPROCS`, if known. Go appends it to each benchmark's name, and the reader removes it.
    pub go_procs: Option<usize>,
}

#[derive(Debug)]
pub struct Parsed {
    pub formats: Vec<&'static str>,
    pub results: Results,
    /// Whatever was left out or assumed.
    pub warnings: Vec<String>,
}

/// What asv's `benchmarks.json` says of each benchmark.
#[derive(Clone, Default)]
pub(crate) struct AsvCatalog(pub std::sync::Arc<HashMap<String, serde_json::Value>>);
