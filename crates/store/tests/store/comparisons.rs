//! Origins and phases, through the columns that hold them.

use photofinish_core::api::State;
use photofinish_core::comparison::{Ending, Gate, Origin, Revision};
use photofinish_core::timings::Timings;
use photofinish_store::PlanOutcome;

use crate::{Fixture, sha};

#[tokio::test]
async fn each_origin_is_read_back_as_it_was_written() {
    let fixture = Fixture::new(Timings::default()).await;
    fixture.push(sha('a')).await;
    let origins = [
        Origin::PullRequest(1),
        Origin::Push,
        Origin::MergeGroup(Some(1)),
        Origin::MergeGroup(None),
        Origin::Request,
        Origin::Backfill,
        Origin::Schedule("nightly".to_owned()),
        Origin::Upload(Some(1)),
        Origin::Upload(None),
    ];
    for (origin, head) in origins.into_iter().zip('1'..) {
        let pair = ['0', head].map(|digit| Revision::new(sha(digit), None));
        let ids = fixture.store.request_comparisons(fixture.repository, &[pair], origin.clone()).await.unwrap();
        assert_eq!(fixture.store.plan_input(ids[0]).await.unwrap().origin, origin);
    }
}

#[tokio::test]
async fn a_newer_head_cancels_the_comparison_and_its_job() {
    let fixture = Fixture::new(Timings::default()).await;
    let older = fixture.push(sha('a')).await;
    fixture.plan(older).await;
    fixture.push(sha('b')).await;
    let view = fixture.view(older).await;
    assert_eq!((view.state, view.jobs[0].state), (State::Cancelled, State::Cancelled));
    assert_eq!(view.message.unwrap(), "Superseded by bbbbbbb.");
}

#[tokio::test]
async fn saving_a_plan_twice_makes_one_job() {
    let fixture = Fixture::new(Timings::default()).await;
    let id = fixture.push(sha('a')).await;
    fixture.plan(id).await;
    fixture.plan(id).await;
    assert_eq!(fixture.view(id).await.jobs.len(), 1);
}

#[tokio::test]
async fn a_plan_that_works_takes_back_the_failure_of_the_one_before() {
    let fixture = Fixture::new(Timings::default()).await;
    let id = fixture.push(sha('a')).await;
    fixture.save(id, PlanOutcome::Ended(Ending::PlanFailed(Gate::NotMeasured), "git failed".to_owned())).await;
    assert_eq!(fixture.view(id).await.review.gate, Some(Gate::NotMeasured));
    fixture.plan(id).await;
    let view = fixture.view(id).await;
    assert_eq!((view.state, view.review.gate, view.message), (State::Queued, None, None));
}
