//! What a benchmark program prints when it is run by hand, or by `cargo bench`.

use std::io::{self, Write};
use std::time::Duration;

use crate::{Benchmark, Measured, Sampling, Stop};

/// Returns true if no benchmark failed.
pub(crate) fn measure_and_print(groups: &[&[Benchmark]], sampling: Sampling) -> io::Result<bool> {
    let width = groups.iter().copied().flatten().map(|benchmark| benchmark.name().chars().count()).max().unwrap_or(0);
    let mut all_passed = true;
    for group in groups {
        let results = Benchmark::measure_together(group, sampling);
        let reference =
            group.first().and_then(Benchmark::variant).zip(results.first().and_then(|first| first.as_ref().ok()));
        for (index, (benchmark, result)) in group.iter().zip(&results).enumerate() {
            let line = match (result, reference) {
                (Ok(measured), Some((variant, first))) if index > 0 => {
                    format!(
                        "{}  ×{:.2} the speed of {}",
                        figures(measured),
                        first.median_ns() / measured.median_ns(),
                        variant.label
                    )
                }
                (Ok(measured), _) => figures(measured),
                (Err(Stop::Skipped(reason)), _) => format!("skipped: {reason}"),
                (Err(Stop::Failed(reason)), _) => {
                    all_passed = false;
                    format!("failed: {reason}")
                }
            };
            writeln!(io::stdout(), "{:width$}  {line}", benchmark.name())?;
        }
    }
    Ok(all_passed)
}

fn figures(measured: &Measured) -> String {
    let median = measured.median_ns();
    // A `Duration` has no fractions of a nanosecond.
    let time =
        if median < 1000.0 { format!("{median:.1}ns") } else { format!("{:.1?}", Duration::from_nanos(median as u64)) };
    let throughput = measured.bytes.map(|bytes| format!("{:.1} MB/s", bytes as f64 * 1e3 / median));
    let metrics = measured
        .metrics
        .iter()
        .map(|metric| format!("{} {:.3} {}", metric.name, metric.value, metric.unit).trim_end().to_owned());
    [format!("{time:>9}")].into_iter().chain(throughput).chain(metrics).collect::<Vec<_>>().join("  ")
}
