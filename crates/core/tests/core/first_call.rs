use photofinish_core::comparison::Gate;
use photofinish_core::model::{BenchmarkRun, Better, FIRST_CALL, Metric, TIME};
use photofinish_core::stats::verdict::Status;

use crate::runs::*;

const MS: f64 = 1e6;

fn calls(first: f64, later: f64) -> Vec<BenchmarkRun> {
    let mut run = timed("a", later);
    (0..5).for_each(|pair| run.record(Metric::new(FIRST_CALL, "ns", Better::Lower), pair, vec![first]));
    vec![run]
}

#[test]
fn the_first_call_is_judged_as_far_as_it_is_the_work() {
    for (base, head, metric, status) in [
        // A cache, and a cache that head adds.
        ((50.0 * MS, 50.0), (60.0 * MS, 50.0), FIRST_CALL, Status::Regression),
        ((50.0 * MS, 50.0), (25.0 * MS, 50.0), FIRST_CALL, Status::Improvement),
        ((50.0 * MS, 50.0), (50.0 * MS, 50.0), TIME, Status::Untouched),
        ((50.0 * MS, 50.0 * MS), (150.0 * MS, 50.0), FIRST_CALL, Status::Regression),
        ((50.0 * MS, 50.0 * MS), (50.0 * MS, 50.0), TIME, Status::Improvement),
        ((40_000.0, 50.0), (12.0 * MS, 50.0), FIRST_CALL, Status::Regression),
        // A warm-up counts only when it is far slower, and hides nothing.
        ((20.0 * MS, MS), (24.0 * MS, MS), TIME, Status::Untouched),
        ((20.0 * MS, MS), (60.0 * MS, MS), FIRST_CALL, Status::Regression),
        ((20.0 * MS, MS), (20.0 * MS, 1.2 * MS), TIME, Status::Regression),
        // An import that has become lazy, and cold caches.
        ((MS, MS), (200.0 * MS, MS), TIME, Status::Untouched),
        ((20_000.0, 50.0), (60_000.0, 50.0), TIME, Status::Untouched),
    ] {
        let found = compare(calls(base.0, base.1), calls(head.0, head.1));
        let [row] = &found.benchmarks[..] else { panic!("{found:?}") };
        assert_eq!((&*row.metric, row.status), (metric, status), "{base:?} {head:?}");
    }
}

#[test]
fn a_slower_first_call_that_is_undecided_is_not_hidden_by_the_later_ones() {
    let mut head = calls(150.0 * MS, 50.0);
    head[0].metrics[1].samples.retain(|pair, _| *pair < 2);
    assert_eq!(compare(calls(50.0 * MS, 50.0), head).gate, Gate::NotMeasured);
}
