//! How events move a comparison from phase to phase.

use photofinish_core::api::Idle;
use photofinish_core::comparison::{Effect, Ending, Event, Gate, Lifecycle, Origin, Phase};

fn pull_request(phase: Phase) -> Lifecycle {
    Lifecycle {
        origin: Origin::PullRequest(1),
        phase,
        has_base: true,
        has_jobs: false,
        idle: Some(Idle::NoUploads),
        is_repeat: false,
    }
}

fn passed() -> Ending {
    Ending::Judged { gate: Gate::Passed, headline: "2 untouched".to_owned(), display: None, job_failed: false }
}

fn ended(how: Ending) -> Phase {
    Phase::Ended { how, is_acknowledged: false }
}

fn events() -> [Event; 11] {
    [
        Event::PlanNeedsApproval,
        Event::PlanEnded(Ending::PlanFailed(Gate::Failed), "wrong".to_owned()),
        Event::Approved,
        Event::MoreRequested,
        Event::JobRetried,
        Event::WorkRemains { has_news: true },
        Event::Judged { how: passed(), is_acknowledged: false },
        Event::NothingMeasured,
        Event::AcknowledgedWithoutRows,
        Event::WithdrawnWithoutRows,
        Event::Cancelled("closed".to_owned()),
    ]
}

#[test]
fn nothing_revives_a_cancelled_comparison() {
    for event in events() {
        assert_eq!(pull_request(Phase::Cancelled).transition(event), None);
    }
}

#[test]
fn github_hears_of_every_ending() {
    for phase in [Phase::Open, Phase::AwaitingApproval, ended(passed())] {
        for (next, effects) in events().into_iter().filter_map(|event| pull_request(phase.clone()).transition(event)) {
            assert!(next.is_unfinished() || effects.contains(&Effect::Publish), "{phase:?} to {next:?}");
        }
    }
}

#[test]
fn asking_for_more_withdraws_a_green_check_before_planning() {
    let effects = vec![Effect::SetMessage(None), Effect::Publish, Effect::Plan];
    assert_eq!(pull_request(ended(passed())).transition(Event::MoreRequested), Some((Phase::Open, effects)));
}

#[test]
fn asking_for_more_does_not_approve_a_fork() {
    let (phase, _) = pull_request(Phase::AwaitingApproval).transition(Event::MoreRequested).unwrap();
    assert_eq!(phase, Phase::AwaitingApproval);
}

#[test]
fn an_upload_is_never_planned() {
    let upload = Lifecycle { origin: Origin::Upload(Some(1)), ..pull_request(ended(passed())) };
    assert_eq!(upload.transition(Event::MoreRequested), None);
}

#[test]
fn a_verdict_does_not_outlast_the_results_behind_it() {
    let (phase, _) = pull_request(ended(passed())).transition(Event::NothingMeasured).unwrap();
    assert_eq!(phase, ended(Ending::NothingToRun(Idle::NoUploads)));
}

#[test]
fn a_commit_that_never_had_a_check_gets_none_when_it_is_cancelled() {
    let unplanned = Lifecycle { has_base: false, ..pull_request(Phase::Open) };
    let (phase, effects) = unplanned.transition(Event::Cancelled("closed".to_owned())).unwrap();
    assert_eq!((phase, effects.contains(&Effect::Publish)), (Phase::Cancelled, false));
}

#[test]
fn a_failed_plan_blocks_again_once_its_acknowledgement_is_withdrawn() {
    let acknowledged = Phase::Ended { how: Ending::PlanFailed(Gate::Passed), is_acknowledged: true };
    let blocked = ended(Ending::PlanFailed(Gate::NotMeasured));
    assert_eq!(
        pull_request(acknowledged).transition(Event::WithdrawnWithoutRows),
        Some((blocked, vec![Effect::Publish]))
    );
}
