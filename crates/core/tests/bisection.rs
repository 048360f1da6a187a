//! The search, on simulated histories.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use photofinish_core::bisection::{self, Findings, Outcome, Probe, Stop};
use photofinish_core::comparison::Row;
use photofinish_core::model::Sha;
use photofinish_core::stats::verdict::Status;

const THRESHOLD: f64 = 0.02;

fn sha(place: usize) -> Sha {
    format!("{place:040}").parse().unwrap()
}

fn row(loss: f64) -> Row {
    let status = match loss {
        _ if loss > THRESHOLD => Status::Regression,
        _ if loss < -THRESHOLD => Status::Improvement,
        _ => Status::Untouched,
    };
    Row { name: "read".to_owned(), status, speedup: Some((-loss).exp()), ..Row::default() }
}

/// `level` is the logarithm of a commit's time, and `error` is added to each comparison. Also counts them.
fn search(
    commits: usize,
    sought: Status,
    level: impl Fn(usize) -> Option<f64>,
    mut error: impl FnMut(&Probe) -> f64,
) -> (Findings, usize) {
    let (line, mut comparisons): (Vec<Sha>, _) = ((0..=commits).map(sha).collect(), 0);
    let (findings, stop) = bisection::search(&line, sought, ["read".to_owned()].into(), |probe| {
        comparisons += 1;
        let base = level(probe.base).unwrap();
        let rows = level(probe.head).map(|head| vec![row(head - base + error(probe))]);
        Ok::<_, String>(
            rows.map_or(Outcome::HeadIsBroken(String::new()), |rows| Outcome::Measured { comparison_id: 0, rows }),
        )
    });
    assert!(stop.is_none(), "{stop:?}");
    (findings, comparisons)
}

fn culprits(findings: &Findings) -> Vec<Sha> {
    findings.culprits.iter().map(|culprit| culprit.sha.clone()).collect()
}

fn steps(at: &[usize], size: f64) -> impl Fn(usize) -> Option<f64> {
    move |place| Some(at.iter().filter(|step| **step <= place).count() as f64 * size)
}

#[test]
fn one_step_anywhere_in_64_commits_takes_at_most_nine_comparisons() {
    let mut random = fastrand::Rng::with_seed(1);
    for step in 1..=64 {
        let (found, comparisons) =
            search(64, Status::Regression, steps(&[step], 0.05), |_| (random.f64() - 0.5) * 0.025);
        assert_eq!((culprits(&found), found.gradual.len()), (vec![sha(step)], 0));
        assert!(comparisons <= 9, "{comparisons} for a step at {step}");
    }
}

#[test]
fn any_number_of_equal_steps_are_found_in_either_direction() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut at = random.choose_multiple(1..=50, random.clone().usize(2..6));
        at.sort_unstable();
        let (sought, size) = if random.bool() { (Status::Regression, 0.1) } else { (Status::Improvement, -0.1) };
        let (found, _) = search(50, sought, steps(&at, size), |_| (random.f64() - 0.5) * 0.02);
        assert_eq!(culprits(&found), at.into_iter().map(sha).collect::<Vec<_>>());
    }
}

#[test]
fn one_wrong_figure_on_the_way_does_not_change_the_answer() {
    for (wrong_at, error) in [(32, -0.05), (16, 0.05)] {
        let mut once = Some(error);
        let error = |probe: &Probe| once.take_if(|_| probe.head == wrong_at).unwrap_or_default();
        assert_eq!(culprits(&search(64, Status::Regression, steps(&[21], 0.05), error).0), [sha(21)]);
    }
}

#[test]
fn an_overstated_loss_at_the_ends_does_not_lead_past_the_step() {
    let (line, level, mut comparisons): (Vec<Sha>, _, _) = ((0..=64).map(sha).collect(), steps(&[21], 0.045), 0);
    let (found, _) = bisection::search(&line, Status::Regression, ["read".to_owned()].into(), |probe| {
        comparisons += 1;
        let loss = if comparisons == 1 { 0.1 } else { level(probe.head).unwrap() - level(probe.base).unwrap() };
        let rows = vec![Row { interval: Some([-0.015, 0.015].map(|by: f64| (by - loss).exp())), ..row(loss) }];
        Ok::<_, String>(Outcome::Measured { comparison_id: 0, rows })
    });
    assert_eq!((culprits(&found), comparisons), (vec![sha(21)], 9));
}

#[test]
fn a_loss_that_was_reverted_is_not_blamed_and_hides_no_other() {
    for lasting in [5, 30, 50] {
        let level =
            |place| Some(steps(&[10], 0.4)(place)? - steps(&[41], 0.4)(place)? + steps(&[lasting], 0.1)(place)?);
        let (found, _) = search(64, Status::Regression, level, |_| 0.0);
        assert_eq!((culprits(&found), found.gradual.len()), (vec![sha(lasting)], 0));
    }
}

#[test]
fn a_false_alarm_at_the_ends_is_no_gradual_change() {
    let mut once = Some(0.05);
    let (found, _) = search(64, Status::Regression, |_| Some(0.0), |_| once.take().unwrap_or_default());
    assert_eq!(found, Findings::default());
}

#[test]
fn a_suspect_whose_verdict_is_undecided_is_measured_again() {
    let (line, level, mut is_first): (Vec<Sha>, _, _) = ((0..=8).map(sha).collect(), steps(&[6], 0.1), true);
    let (found, _) = bisection::search(&line, Status::Regression, ["read".to_owned()].into(), |probe| {
        let mut row = row(level(probe.head).unwrap() - level(probe.base).unwrap());
        if probe.base == 5 && std::mem::take(&mut is_first) {
            row.status = Status::Inconclusive;
        }
        Ok::<_, String>(Outcome::Measured { comparison_id: 0, rows: vec![row] })
    });
    assert_eq!(culprits(&found), [sha(6)]);
}

#[test]
fn a_step_within_a_drift_is_named_and_the_drift_is_gradual() {
    let drift = |place: usize| place as f64 * 0.004;
    let (found, _) = search(64, Status::Regression, |place| Some(drift(place)), |_| 0.0);
    assert_eq!((found.culprits.len(), found.gradual.iter().map(|range| range.commits).collect()), (0, vec![64]));
    let (found, _) = search(64, Status::Regression, |place| Some(drift(place) + steps(&[9], 0.05)(place)?), |_| 0.0);
    assert_eq!(culprits(&found), [sha(9)]);
    assert!(!found.gradual.is_empty());
}

#[test]
fn a_long_stretch_that_does_not_build_is_answered_whole_without_trying_all_of_it() {
    let level = |place| steps(&[250], 0.1)(place).filter(|_| !(100..300).contains(&place));
    let (found, comparisons) = search(400, Status::Regression, level, |_| 0.0);
    assert_eq!((culprits(&found), &found.culprits[0].or_one_of), (vec![sha(300)], &(100..300).map(sha).collect()));
    assert!(comparisons < 40, "{comparisons}");
}

#[test]
fn trouble_that_is_no_commits_fault_ends_the_search_with_what_it_has_found() {
    let (line, level): (Vec<Sha>, _) = ((0..=8).map(sha).collect(), steps(&[2], 0.1));
    let (found, stop) = bisection::search(&line, Status::Regression, ["read".to_owned()].into(), |probe| {
        let rows = vec![row(level(probe.head).unwrap() - level(probe.base).unwrap())];
        let lost = Outcome::NotMeasured("no runner came".to_owned());
        Ok::<_, String>(if probe.base == 2 { lost } else { Outcome::Measured { comparison_id: 0, rows } })
    });
    assert_eq!(culprits(&found), [sha(2)]);
    assert!(matches!(stop, Some(Stop::Failed(_))), "{stop:?}");
}
