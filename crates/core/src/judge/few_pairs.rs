//! Which benchmarks can have a verdict before their fifth pair.

use super::first_call;
use crate::model::{BenchmarkRun, Method, SuiteNoise, TIME};
use crate::stats::two_level::Pairs;

/// The benchmark's pairs, if the noise within them can be told from that between them.
pub fn of(base: &BenchmarkRun, head: &BenchmarkRun) -> Option<Pairs> {
    let times = base.metric(TIME).zip(head.metric(TIME)).filter(|_| head.method == Method::Lockstep)?;
    Pairs::of(times.0, times.1, head.details.shared_core)
}

/// The pairs and the noise to judge by, where the engine has allowed an early verdict.
pub fn for_verdict(base: &BenchmarkRun, head: &BenchmarkRun) -> Option<(Pairs, SuiteNoise)> {
    // A first call is one sample a pair, and values that vary by process are noise of their own.
    let needs_pairs =
        first_call::is_the_work(base, head) || base.details.parameters_vary || head.details.parameters_vary;
    let noise = head.details.suite_noise.filter(|_| !needs_pairs)?;
    Some((of(base, head).filter(Pairs::are_few)?, noise))
}
