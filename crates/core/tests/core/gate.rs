use photofinish_core::comparison::{Gap, Gate};
use photofinish_core::judge::{not_measured, reruns};
use photofinish_core::model::{BenchmarkRun, Better, Metric, Problem, Variant};
use photofinish_core::report;
use photofinish_core::stats::verdict::Status;

use crate::runs::*;

#[test]
fn all_eight_statuses_in_the_order_of_the_page() {
    let base = ["same", "gone", "noisy", "faster", "breaks", "slower", "slowest"].map(|name| timed(name, 100.0));
    let head = vec![
        timed("same", 101.0),
        skipped("skips"),
        timed("added", 5.0),
        noisy("noisy"),
        timed("faster", 10.0),
        failed("breaks"),
        timed("slower", 125.0),
        timed("slowest", 240.0),
    ];
    let comparison = compare(base.to_vec(), head);
    let rows: Vec<String> =
        comparison.benchmarks.iter().map(|row| format!("{} {}", row.name, row.status.name())).collect();
    assert_eq!(
        rows.join(", "),
        "slowest regression, slower regression, breaks failed, faster improvement, noisy inconclusive, added new, gone removed, \
         skips skipped, same untouched"
    );
    assert_eq!(comparison.display.as_deref(), Some("×2.4 slower"));
    assert_eq!(comparison.gate, Gate::Failed);
}

#[test]
fn the_first_row_of_the_gate_that_applies_decides() {
    let (a, b) = (timed("a", 100.0), timed("b", 100.0));
    for (head, gate, exit_code) in [
        (vec![timed("a", 200.0), failed("b")], Gate::Failed, 2),
        (vec![timed("a", 200.0), skipped("b")], Gate::Regression, 1),
        (vec![a.clone(), skipped("b")], Gate::NotMeasured, 2),
        (vec![noisy("a"), noisy("b")], Gate::NotMeasured, 2),
        (vec![noisy("a"), noisy("b"), timed("c", 1.0)], Gate::NotMeasured, 2),
        (vec![by_pair("a", &[]), by_pair("b", &[])], Gate::NotMeasured, 2),
        (vec![], Gate::NotMeasured, 2),
        (vec![a.clone(), noisy("b")], Gate::Passed, 0),
        (vec![a.clone(), timed("c", 1.0)], Gate::NotMeasured, 2),
        (vec![a.clone(), b.clone(), timed("c", 1.0), skipped("d")], Gate::Passed, 0),
    ] {
        let comparison = compare(vec![a.clone(), b.clone()], head);
        assert_eq!((comparison.gate, comparison.gate.exit_code()), (gate, exit_code), "{}", comparison.headline);
    }
    assert_eq!(compare(vec![skipped("a")], vec![skipped("a")]).gate, Gate::NotMeasured);
    assert_eq!(comparison(Vec::new()).gate, Gate::NotMeasured);
}

#[test]
fn optional_excuses_a_gap_but_not_a_failure() {
    let lost = |optional| comparison(vec![not_measured(&plan(optional), Problem::new("no runner came"))]);
    assert_eq!((lost(false).gate, lost(true).gate), (Gate::NotMeasured, Gate::Passed));
    assert_eq!(lost(true).headline, "s (optional) was not measured");
    assert_eq!(compare_runs(None, broken(), true).gate, Gate::Failed);
}

#[test]
fn the_repair_of_a_benchmark_can_merge_and_a_base_that_measures_nothing_is_a_gap() {
    let repair = compare(vec![failed("a")], vec![timed("a", 1.0)]);
    assert_eq!((repair.gate, repair.benchmarks[0].status), (Gate::Passed, Status::New));
    assert_eq!(repair.headline, "base is broken · 1 new");
    for base in [broken(), run(vec![failed("a"), failed("b")])] {
        let comparison = compare_runs(Some(base), run(vec![timed("a", 1.0), timed("b", 1.0)]), false);
        assert_eq!((comparison.gate, &comparison.suites[0].gaps[..]), (Gate::NotMeasured, &[Gap::BrokenBase][..]));
    }
}

#[test]
fn a_base_that_breaks_late_hides_no_regression() {
    let base = BenchmarkRun { outcome: failed("a").outcome, ..timed("a", 100.0) };
    assert_eq!(compare(vec![base], vec![timed("a", 300.0)]).gate, Gate::Regression);
}

#[test]
fn only_samples_of_one_pair_are_compared() {
    // The machine drifts by a factor of five, and both sides drift with it.
    let base = by_pair("a", &[100.0, 200.0, 300.0, 400.0, 500.0, 9999.0]);
    let row = compare(vec![base], vec![by_pair("a", &[110.0, 220.0, 330.0, 440.0, 550.0])]).benchmarks.remove(0);
    assert_eq!((row.status, row.pairs, row.display.as_deref()), (Status::Regression, 5, Some("−9%")));
}

#[test]
fn the_headline_is_the_geometric_mean_and_leads_with_widespread_doubt() {
    let base = vec![timed("a", 102.0), timed("b", 104.0)];
    assert_eq!(compare(base.clone(), vec![timed("a", 100.0), timed("b", 100.0)]).headline, "+3% · 2 untouched");
    assert!(compare(base, vec![timed("a", 10.0), noisy("b")]).headline.starts_with("1 of 2 inconclusive · ×10 · "));
}

#[test]
fn the_markdown_report_keeps_a_name_in_its_cell() {
    let markdown = report::markdown(&compare(vec![timed("a|<b>", 100.0)], vec![timed("a|<b>", 10.0)]));
    assert!(
        markdown.contains("| improvement | ×10 | ×10 to ×10 | 100 ns | 10 ns | 5 | a\\|&lt;b&gt; |\n"),
        "{markdown}"
    );
}

#[test]
fn a_benchmark_that_never_ran_on_head_is_a_gap_whatever_else_was_decided() {
    let comparison = compare(vec![failed("a"), by_pair("b", &[])], vec![timed("a", 1.0), by_pair("b", &[])]);
    assert_eq!(comparison.gate, Gate::NotMeasured);
    assert!(comparison.headline.contains("the budget ended before 1 benchmark had run on head"));
}

fn with_ratio(ratios: [f64; 5], gated: bool) -> Vec<BenchmarkRun> {
    let mut run = timed("a", 100.0);
    for (pair, ratio) in (0..).zip(ratios) {
        run.record(Metric { gated, ..Metric::new("ratio", "", Better::Higher) }, pair, vec![ratio]);
    }
    vec![run]
}

#[test]
fn a_gated_metric_gets_a_row_of_its_own_when_it_changes() {
    let rows = |head, gated| {
        let comparison = compare(with_ratio([4.0; 5], gated), with_ratio(head, gated));
        let rows =
            comparison.benchmarks.iter().map(|row| format!("{} {}", row.title(), row.display.as_deref().unwrap()));
        (comparison.gate, rows.collect::<Vec<_>>().join(", "))
    };
    assert_eq!(rows([4.0; 5], true), (Gate::Passed, "a 0.0%".to_owned()));
    assert_eq!(rows([1.6; 5], true), (Gate::Regression, "a (ratio) ×2.5 worse, a 0.0%".to_owned()));
    assert_eq!(rows([3.96; 5], true), (Gate::Passed, "a (ratio) −1%, a 0.0%".to_owned()));
    assert_eq!(rows([3.99, 4.01, 4.02, 4.01, 4.0], true), (Gate::Passed, "a 0.0%".to_owned()));
    assert_eq!(rows([1.6; 5], false), (Gate::Passed, "a 0.0%".to_owned()));
}

#[test]
fn variants_are_compared_with_the_first_of_their_group_and_not_gated() {
    let variant = |group: &str, label: &str, time| BenchmarkRun {
        variant: Some(Variant { group: group.to_owned(), label: label.to_owned() }),
        ..timed(&format!("{group}/{label}"), time)
    };
    let runs = vec![variant("g", "old", 100.0), variant("alone", "old", 5.0), variant("g", "new", 400.0)];
    let comparison = compare(runs.clone(), runs);
    let [row] = &comparison.suites[0].variants[..] else { panic!("{comparison:?}") };
    assert_eq!(
        (&*row.reference, &*row.variant, &*row.display, comparison.gate),
        ("old", "new", "×4.0 slower", Gate::Passed)
    );
}

#[test]
fn a_gated_metric_cannot_leave_the_gate_or_stand_in_for_the_times() {
    let base = with_ratio([4.0; 5], true);
    assert_eq!(compare(base.clone(), vec![timed("a", 100.0)]).gate, Gate::NotMeasured);
    assert_eq!(compare(base.clone(), with_ratio([1.0; 5], false)).gate, Gate::Regression);
    assert_eq!(compare(base.clone(), with_ratio([0.0; 5], true)).gate, Gate::Regression);
    assert_eq!(compare(with_ratio([-1.0; 5], true), with_ratio([-2.0; 5], true)).gate, Gate::Regression);

    let mut head = with_ratio([3.999; 5], true);
    head[0].metrics[0] = noisy("a").metrics.remove(0);
    assert_eq!(compare(base, head).gate, Gate::NotMeasured);
}

#[test]
fn a_new_benchmark_that_was_tried_on_base_excuses_no_undecided_suite() {
    let mut borrowed = timed("new", 100.0);
    borrowed.details.borrowed = true;
    let found = compare(vec![timed("old", 100.0), borrowed], vec![noisy("old"), timed("new", 100.0)]);
    assert_eq!((found.count(Status::Untouched), found.gate), (1, Gate::NotMeasured));
}

#[test]
fn a_skip_on_head_is_a_gap_even_if_base_never_got_its_turn() {
    let found = compare(vec![timed("a", 100.0), by_pair("b", &[])], vec![timed("a", 100.0), skipped("b")]);
    assert_eq!(found.gate, Gate::NotMeasured);
}

#[test]
fn an_untouched_row_of_few_calls_says_what_it_cannot_see() {
    let remarks = |calls| {
        let mut run = timed("a", 100.0);
        run.details.most_calls = Some(calls);
        compare(vec![run.clone()], vec![run]).benchmarks[0].remarks()
    };
    assert_eq!((remarks(2), remarks(10)), (vec!["2 calls a pair, so a rare cost could hide".to_owned()], vec![]));
}

#[test]
fn a_filtered_run_that_compares_nothing_undoes_no_regression() {
    let verdict = |base, head| judged(Some(base), head, false);
    let after = |base, head| {
        let first =
            verdict(run(vec![timed("a", 100.0), timed("b", 1.0)]), run(vec![timed("a", 200.0), timed("b", 1.0)]));
        comparison(reruns::latest(&[], vec![(first, None), (verdict(base, head), Some("a".to_owned()))])).gate
    };
    let (usual, one) = (timed("a", 100.0), |benchmark: &BenchmarkRun| run(vec![benchmark.clone()]));
    assert_eq!(after(one(&usual), one(&usual)), Gate::Passed);
    for (base, head) in [
        (one(&usual), one(&noisy("a"))),
        (one(&skipped("a")), one(&usual)),
        (one(&skipped("a")), one(&skipped("a"))),
        (broken(), one(&usual)),
        (one(&usual), broken()),
    ] {
        assert_eq!(after(base, head), Gate::Regression);
    }
}

#[test]
fn a_run_of_an_optional_suite_that_measures_nothing_undoes_no_regression() {
    let (base, head) = (Some(run(vec![timed("a", 100.0)])), run(vec![timed("a", 200.0)]));
    let first = judged(base, head, true);
    let lost = not_measured(&plan(true), Problem::new("no runner came"));
    assert_eq!(comparison(reruns::latest(&[], vec![(first, None), (lost, None)])).gate, Gate::Regression);
}

#[test]
fn a_further_metrics_regression_is_lifted_by_a_run_in_which_it_is_unchanged() {
    let with = |ratio| judged(Some(run(with_ratio([4.0; 5], true))), run(with_ratio([ratio; 5], true)), false);
    for filter in [None, Some("a".to_owned())] {
        assert_eq!(comparison(reruns::latest(&[], vec![(with(2.0), None), (with(4.0), filter)])).gate, Gate::Passed);
    }
}

#[test]
fn a_run_that_fails_in_between_does_not_lift_a_regression() {
    let of =
        |head| judged(Some(run(vec![timed("a", 100.0), timed("b", 1.0)])), run(vec![head, timed("b", 1.0)]), false);
    let found = comparison(reruns::latest(&[of(timed("a", 120.0)), of(failed("a"))], vec![(of(noisy("a")), None)]));
    assert_eq!((found.gate, found.benchmarks.len()), (Gate::Regression, 2));
}
