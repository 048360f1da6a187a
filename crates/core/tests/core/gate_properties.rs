//! No loss of evidence, and no slowing of head, turns red into green.

use photofinish_core::comparison::{Gate, GateContext, SuiteVerdict};
use photofinish_core::judge::{not_measured, reruns};
use photofinish_core::model::{BenchmarkRun, Problem, Run};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::runs::*;

/// A benchmark that takes 100 on base, and `slowdown` times that on head, give or take its noise in each pair.
#[derive(Clone, Debug)]
struct Case {
    slowdown: f64,
    noise: Vec<f64>,
}

/// The noise comes in opposite values, so that it leaves the figure where it is.
fn cases(slowdown: std::ops::Range<f64>) -> impl Strategy<Value = Vec<Case>> {
    let noise = (0.0..0.25_f64, prop::collection::vec(0.0..1.0_f64, 1..7))
        .prop_map(|(size, draws)| draws.iter().flat_map(|draw| [draw * size, -draw * size]).collect());
    prop::collection::vec((slowdown, noise).prop_map(|(slowdown, noise)| Case { slowdown, noise }), 1..8)
}

fn sides(cases: &[Case]) -> (Run, Run) {
    let of_case = |(index, case): (usize, &Case)| {
        let name = format!("case {index}");
        let times: Vec<f64> = case.noise.iter().map(|noise| 100.0 * case.slowdown * noise.exp()).collect();
        (by_pair(&name, &vec![100.0; times.len()]), by_pair(&name, &times))
    };
    let (base, head) = cases.iter().enumerate().map(of_case).unzip();
    (run(base), run(head))
}

fn verdict((base, head): (Run, Run)) -> SuiteVerdict {
    judged(Some(base), head, false)
}

fn is_green(verdicts: Vec<SuiteVerdict>, fail_on_inconclusive: bool) -> bool {
    of_head("b", verdicts, &GateContext { fail_on_inconclusive, ..GateContext::default() }).gate == Gate::Passed
}

/// The ways in which a measurement can come to show less about its first benchmark.
#[derive(Clone, Copy, Debug)]
enum Loss {
    KeepPairs(usize),
    NeverRunOnHead,
    NeverRunOnBase,
    SkipOnHead,
    BreakBase,
    BreakBaseLate,
    BreakEachOnBase,
    RemoveAQuarter,
    RenameAll,
}

fn losses() -> impl Strategy<Value = Loss> {
    use Loss::*;
    let others = [
        NeverRunOnHead,
        NeverRunOnBase,
        SkipOnHead,
        BreakBase,
        BreakBaseLate,
        BreakEachOnBase,
        RemoveAQuarter,
        RenameAll,
    ];
    prop_oneof![(0_usize..6).prop_map(KeepPairs), prop::sample::select(others.to_vec())]
}

fn lose(loss: Loss, (mut base, mut head): (Run, Run)) -> (Run, Run) {
    let keep = |run: &mut BenchmarkRun, pairs: usize| {
        run.metrics.iter_mut().for_each(|metric| metric.samples.retain(|pair, _| usize::from(*pair) < pairs));
        run.metrics.retain(|metric| !metric.samples.is_empty());
    };
    match loss {
        Loss::KeepPairs(pairs) => {
            [&mut base, &mut head].into_iter().for_each(|side| keep(&mut side.benchmarks[0], pairs))
        }
        Loss::NeverRunOnHead => keep(&mut head.benchmarks[0], 0),
        Loss::NeverRunOnBase => keep(&mut base.benchmarks[0], 0),
        Loss::SkipOnHead => head.benchmarks[0] = skipped("case 0"),
        Loss::BreakBase => base = broken(),
        Loss::BreakBaseLate => {
            base.benchmarks.iter_mut().for_each(|run| keep(run, 1));
            base.problem = broken().problem;
        }
        Loss::BreakEachOnBase => base.benchmarks.iter_mut().for_each(|run| *run = failed(&run.name)),
        Loss::RemoveAQuarter => drop(head.benchmarks.drain(..head.benchmarks.len().div_ceil(4))),
        Loss::RenameAll => head.benchmarks.iter_mut().for_each(|run| run.name.push('x')),
    }
    (base, head)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn making_head_slower_never_turns_red_into_green(
        before in cases(1.01..1.7), which: prop::sample::Index, factor in 1.0..3.0_f64, is_strict: bool,
    ) {
        let mut after = before.clone();
        after[which.index(before.len())].slowdown *= factor;
        prop_assume!(!is_green(vec![verdict(sides(&before))], is_strict));
        prop_assert!(!is_green(vec![verdict(sides(&after))], is_strict));
    }

    #[test]
    fn no_loss_of_evidence_lets_a_far_slower_head_pass(
        slower in cases(2.0..5.0), others in cases(0.98..1.02), loss in losses(),
    ) {
        let all = [&slower[..1], &others].concat();
        prop_assert!(!is_green(vec![verdict(sides(&all))], false));
        prop_assert!(!is_green(vec![verdict(lose(loss, sides(&all)))], false));
    }

    #[test]
    fn where_undecided_rows_count_no_loss_of_evidence_lets_any_regression_pass(
        slower in cases(1.1..1.5), others in cases(0.98..1.02), loss in losses(),
    ) {
        let all = [&slower[..1], &others].concat();
        prop_assert!(!is_green(vec![verdict(lose(loss, sides(&all)))], true));
    }

    #[test]
    fn a_run_that_decides_nothing_lifts_nothing(first in cases(1.0..1.3), loss in losses(), is_filtered: bool, is_new: bool) {
        let first_verdict = verdict(sides(&first));
        prop_assume!(comparison(vec![first_verdict.clone()]).gate == Gate::Regression);
        let few_pairs: Vec<Case> = first.iter().map(|case| Case { noise: vec![0.0; 2], ..case.clone() }).collect();
        let again = (verdict(lose(loss, sides(&few_pairs))), is_filtered.then(|| "case".to_owned()));
        let joined = match is_new {
            true => reruns::latest(&[first_verdict], vec![again]),
            false => reruns::latest(&[], vec![(first_verdict, None), again]),
        };
        prop_assert_eq!(comparison(joined).gate, Gate::Regression);
    }

    #[test]
    fn rows_that_are_only_counted_give_the_same_gate_and_headline(all in cases(0.7..1.9), loss in losses(), fail_on_inconclusive: bool) {
        let mut verdict = verdict(lose(loss, sides(&all)));
        let mut context = GateContext { fail_on_inconclusive, ..GateContext::default() };
        let whole = of_head("b", vec![verdict.clone()], &context);
        verdict.rows.clear();
        for same_status in whole.benchmarks.chunk_by(|one, next| one.status == next.status) {
            verdict.rows.push(same_status[0].clone());
            same_status[1..].iter().for_each(|row| context.unread.add(row));
        }
        let part = of_head("b", vec![verdict], &context);
        prop_assert_eq!((part.gate, &part.headline, part.count_blockers(|_| true)), (whole.gate, &whole.headline, whole.blockers.len()));
    }

    #[test]
    fn a_suite_that_is_lost_or_still_to_come_is_never_green(all in cases(0.9..1.1), is_being_planned: bool) {
        let lost = not_measured(&plan(false), Problem::new("no runner came"));
        prop_assert!(!is_green(vec![verdict(sides(&all)), lost], false));
        let unfinished_suites = if is_being_planned { vec![] } else { vec!["other".to_owned()] };
        let context = GateContext { unfinished_suites, is_being_planned, ..GateContext::default() };
        let found = of_head("b", vec![verdict(sides(&all))], &context);
        prop_assert!(found.is_pending != (found.gate == Gate::Regression));
        prop_assert_ne!(found.gate, Gate::Passed);
    }
}
