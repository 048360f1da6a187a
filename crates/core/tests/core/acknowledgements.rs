//! What an acknowledgement lifts on a later commit.

use photofinish_core::comparison::{Acknowledgement, Gate, GateContext, SuiteVerdict};
use photofinish_core::judge::dropped;
use photofinish_core::model::{BenchmarkRun, Outcome, Problem};

use crate::runs::*;

/// Whether `later` passes on another commit, once `first` has been acknowledged.
fn carries_over(first: SuiteVerdict, later: SuiteVerdict) -> bool {
    let read = comparison(vec![first.clone()]);
    assert_ne!(read.gate, Gate::Passed);
    let (by, reason, at) = ("maintainer".to_owned(), "intended".to_owned(), chrono::DateTime::UNIX_EPOCH);
    let given = Acknowledgement { by, reason, at, commit: read.head.sha };
    let context = GateContext { acknowledgements: vec![(given, read.blockers)], ..GateContext::default() };
    assert_eq!(of_head("b", vec![first], &context).gate, Gate::Passed, "it holds for its own commit");
    of_head("c", vec![later], &context).gate == Gate::Passed
}

/// Base has `a` to `d`, and head has `d` unchanged beside `others`.
fn with(others: Vec<BenchmarkRun>) -> SuiteVerdict {
    let base = ["a", "b", "c", "d"].map(|name| timed(name, 100.0));
    judged(Some(run(base.to_vec())), run([others, vec![timed("d", 100.0)]].concat()), false)
}

fn with_a(a: BenchmarkRun) -> SuiteVerdict {
    with(vec![a, timed("b", 100.0), timed("c", 100.0)])
}

#[test]
fn an_undecided_row_stays_accepted_only_while_it_is_no_slower() {
    let undecided = |time| with_a(by_pair("a", &[time; 2]));
    assert!(carries_over(undecided(200.0), undecided(203.0)));
    assert!(!carries_over(undecided(200.0), undecided(300.0)));
    assert!(carries_over(with_a(timed("a", 200.0)), undecided(200.0)));
    assert!(!carries_over(with_a(timed("a", 200.0)), undecided(300.0)));
}

#[test]
fn a_failure_stays_accepted_only_with_the_same_cause() {
    let other = BenchmarkRun { outcome: Outcome::Failed(Problem::new("wrong sum")), ..failed("a") };
    assert!(carries_over(with_a(failed("a")), with_a(failed("a"))));
    assert!(!carries_over(with_a(failed("a")), with_a(other)));
}

#[test]
fn accepting_the_loss_of_some_benchmarks_does_not_accept_that_of_others() {
    let only = |name| with(vec![timed(name, 100.0)]);
    assert!(carries_over(only("a"), only("a")));
    assert!(!carries_over(only("a"), only("b")));
}

#[test]
fn nothing_carries_over_where_nothing_was_measured() {
    let base = || Some(run(vec![timed("a", 100.0)]));
    for head in [broken(), run(vec![failed("a")]), run(vec![skipped("a")]), run(vec![noisy("a")])] {
        assert!(!carries_over(judged(base(), head.clone(), false), judged(base(), head, false)));
    }
    // It is meant, and the same for as long as the config is.
    assert!(carries_over(dropped(&plan(false)), dropped(&plan(false))));
}
