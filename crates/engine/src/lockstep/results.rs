//! Turns what a worker says into the model, keeping its text within bounds.

use photofinish_core::model::results::MAX_UNIT_CHARS;
use photofinish_core::model::units::Unit;
use photofinish_core::model::{BenchmarkRun, Better, FIRST_CALL, Metric, Outcome, PEAK_MEMORY, Problem, TIME};
use photofinish_core::stats;
use photofinish_core::text::{self, one_line};
use photofinish_protocol as protocol;

use super::pair::PairResult;
use crate::workspace::setup::LOG_TAIL_BYTES;

const MAX_FURTHER_METRICS: usize = 20;

pub(crate) fn outcome(failed: bool, reason: &str, details: &str) -> Outcome {
    let (first_line, rest) = reason.trim().split_once('\n').unwrap_or((reason, ""));
    if !failed {
        return Outcome::Skipped { reason: one_line(first_line, 500) };
    }
    let log = text::printable(if details.is_empty() { rest } else { details });
    Outcome::Failed(Problem { message: one_line(first_line, 500), log: text::tail(&log, LOG_TAIL_BYTES).to_owned() })
}

pub(crate) fn record(benchmark: &mut BenchmarkRun, pair: u16, result: PairResult, further: &[protocol::Metric]) {
    let median = stats::median(result.samples.iter().copied());
    if let Some((value, unit)) = &result.value {
        // The readers of result files name and convert a value in the same way, so imported history goes on.
        let Unit { quantity, name, factor, better } = Unit::of(unit);
        let metric = Metric::new(quantity, &one_line(&name, MAX_UNIT_CHARS), better.unwrap_or(Better::Lower));
        let value = (value * factor).clamp(f64::MIN, f64::MAX);
        benchmark.details.is_untimed = true;
        return benchmark.record(Metric { gated: true, ..metric }, pair, vec![value]);
    }
    benchmark.details.parameters = result.parameters.clone();
    benchmark.details.most_calls = benchmark.details.most_calls.max(Some(result.calls));
    if !result.is_only_shown {
        record_judged_times(benchmark, pair, &result);
    }
    if !result.samples.is_empty() {
        benchmark.record(Metric::time(), pair, result.samples);
    }
    // If the benchmark reports its own `first_call` metric, ours is left out.
    if let Some(time) = result.first_call.filter(|_| further.iter().all(|metric| metric.name != FIRST_CALL)) {
        benchmark.record(Metric::new(FIRST_CALL, "ns", Better::Lower), pair, vec![time]);
    }
    if let Some((bytes, time)) = result.bytes.zip(median) {
        benchmark.record(Metric::new("throughput", "B/s", Better::Higher), pair, vec![bytes as f64 * 1e9 / time]);
    }
    for metric in
        further.iter().filter(|metric| ![TIME, PEAK_MEMORY].contains(&metric.name.as_str())).take(MAX_FURTHER_METRICS)
    {
        let better = if metric.better == protocol::Better::Lower { Better::Lower } else { Better::Higher };
        let named = Metric::new(&one_line(&metric.name, 100), &one_line(&metric.unit, 30), better);
        benchmark.record(Metric { gated: metric.gated, ..named }, pair, vec![metric.value]);
    }
    if let Some(bytes) = result.peak_memory {
        benchmark.record(Metric::new(PEAK_MEMORY, "B", Better::Lower), pair, vec![bytes as f64]);
    }
}

fn record_judged_times(benchmark: &mut BenchmarkRun, pair: u16, result: &PairResult) {
    // Earlier pairs that did not share a core are far noisier. Earlier CPU times miss what has now ruled them out.
    let starts_sharing = result.shared_core && !benchmark.details.shared_core;
    let leaves_cpu_time = benchmark.details.waiting_within.is_some() && result.waiting_within.is_none();
    if starts_sharing || leaves_cpu_time {
        benchmark.metrics.iter_mut().for_each(|metric| metric.steady.clear());
        benchmark.details.shared_core = result.shared_core;
    }
    benchmark.details.waiting_within = result.waiting_within;
    let has_steady = benchmark.metric(TIME).is_some_and(|time| !time.steady.is_empty());
    if !result.steady.is_empty() || has_steady || leaves_cpu_time {
        let times = if result.steady.is_empty() { &result.samples } else { &result.steady };
        benchmark.record_steady_times(pair, times.clone());
    }
}
