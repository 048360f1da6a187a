use photofinish_core::comparison::{Comparison, Revision};
use photofinish_core::config::Config;
use photofinish_core::gate::Gate;
use photofinish_core::judge::{judge, not_measured};
use photofinish_core::measurement::{
    BenchmarkRun, Better, Measurement, Metric, Outcome, Problem, Run, Testbed, Variant,
};
use photofinish_core::plan::{Plan, SuitePlan};
use photofinish_core::report;
use photofinish_core::verdict::Status;

fn plan(optional: bool) -> SuitePlan {
    let text = format!("[[suite]]\nname = \"s\"\nharness = \"native\"\nrun = \"x\"\noptional = {optional}");
    Plan::new(None, Some(Config::parse("file", text.as_bytes()))).unwrap().suites.remove(0)
}

fn by_pair(name: &str, times: &[f64]) -> BenchmarkRun {
    let mut run = BenchmarkRun::new(name.to_owned(), None);
    for (pair, time) in (0..).zip(times) {
        run.record(Metric::time(), pair, vec![*time]);
    }
    run
}

fn timed(name: &str, time: f64) -> BenchmarkRun {
    by_pair(name, &[time; 5])
}

fn noisy(name: &str) -> BenchmarkRun {
    by_pair(name, &[50.0, 80.0, 100.0, 130.0, 200.0])
}

fn failed(name: &str) -> BenchmarkRun {
    BenchmarkRun { outcome: Outcome::Failed(Problem::new("boom")), ..by_pair(name, &[]) }
}

fn skipped(name: &str) -> BenchmarkRun {
    BenchmarkRun { outcome: Outcome::Skipped { reason: "no card".to_owned() }, ..by_pair(name, &[]) }
}

fn run(benchmarks: Vec<BenchmarkRun>) -> Run {
    Run { benchmarks, ..Run::default() }
}

fn broken() -> Run {
    Run { problem: Some(Problem::new("the set-up failed")), ..Run::default() }
}

fn comparison(verdicts: Vec<photofinish_core::comparison::SuiteVerdict>) -> Comparison {
    let revision = |digit: &str| Revision::new(digit.repeat(40).parse().unwrap(), None);
    Comparison::new(revision("a"), revision("b"), "5%".parse().unwrap(), verdicts)
}

fn compare_runs(base: Option<Run>, head: Run, optional: bool) -> Comparison {
    let testbed = Testbed { cpu: "CPU".to_owned(), cores: 2, gpu: None };
    comparison(vec![judge(&plan(optional), &Measurement { testbed, system: String::new(), base, head })])
}

fn compare(base: Vec<BenchmarkRun>, head: Vec<BenchmarkRun>) -> Comparison {
    compare_runs(Some(run(base)), run(head), false)
}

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
        (vec![a.clone(), timed("c", 1.0), skipped("d")], Gate::Passed, 0),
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
fn the_repair_of_a_broken_base_can_merge() {
    for base in [broken(), run(vec![failed("a")])] {
        let comparison = compare_runs(Some(base), run(vec![timed("a", 1.0)]), false);
        assert_eq!((comparison.gate, comparison.benchmarks[0].status), (Gate::Passed, Status::New));
        assert_eq!(comparison.headline, "base is broken · 1 new");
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
    let verdict = |base, head| {
        let testbed = Testbed { cpu: "CPU".to_owned(), cores: 2, gpu: None };
        judge(&plan(false), &Measurement { testbed, system: String::new(), base: Some(base), head })
    };
    let after = |base, head| {
        let first =
            verdict(run(vec![timed("a", 100.0), timed("b", 1.0)]), run(vec![timed("a", 200.0), timed("b", 1.0)]));
        comparison(photofinish_core::judge::reruns::latest(vec![
            (first, None),
            (verdict(base, head), Some("a".to_owned())),
        ]))
        .gate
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
    let testbed = Testbed { cpu: "CPU".to_owned(), cores: 2, gpu: None };
    let (base, head) = (Some(run(vec![timed("a", 100.0)])), run(vec![timed("a", 200.0)]));
    let first = judge(&plan(true), &Measurement { testbed, system: String::new(), base, head });
    let lost = photofinish_core::judge::not_measured(&plan(true), Problem::new("no runner came"));
    assert_eq!(
        comparison(photofinish_core::judge::reruns::latest(vec![(first, None), (lost, None)])).gate,
        Gate::Regression
    );
}
