//! The queue of the server's own work.

use photofinish_core::timings::Timings;
use photofinish_store::{Task, TaskKind};
use strum::VariantArray;

use crate::{Fixture, NO_TIME, sha};

#[test]
fn the_stored_names_are_those_of_the_release() {
    let names: Vec<&str> = TaskKind::VARIANTS.iter().map(Into::into).collect();
    let released = ["plan", "judge", "publish", "survey", "follow", "obey", "reconcile", "installations"];
    assert_eq!(names, [&released[..], &["bisect", "tell_github", "tell_webhook"]].concat());
}

#[tokio::test]
async fn a_task_is_claimed_with_its_payload() {
    let fixture = Fixture::new(Timings::default()).await;
    let (id, repository) = (fixture.push(sha('a')).await, fixture.repository);
    for task in [
        Task::Plan(id),
        Task::Judge(id),
        Task::Publish(id),
        Task::FollowPullRequest(repository, 12),
        Task::RunCommands(repository),
        Task::Reconcile(repository),
        Task::ListInstallations,
        Task::Bisect(repository),
        Task::TellGitHub(repository),
        Task::TellWebhook(repository),
    ] {
        fixture.store.enqueue(task).await.unwrap();
        assert_eq!(fixture.store.claim_task(task.into()).await.unwrap().unwrap().task, task);
    }
}

#[tokio::test]
async fn asking_for_a_task_while_it_runs_makes_it_run_once_more() {
    let fixture = Fixture::new(Timings::default()).await;
    let (store, task) = (&fixture.store, Task::ListInstallations);
    store.enqueue(task).await.unwrap();
    let running = store.claim_task(task.into()).await.unwrap().unwrap();
    store.enqueue(task).await.unwrap();
    store.enqueue(task).await.unwrap();
    assert!(store.claim_task(task.into()).await.unwrap().is_none());
    store.complete_task(&running).await.unwrap();
    store.complete_task(&store.claim_task(task.into()).await.unwrap().unwrap()).await.unwrap();
    assert!(store.claim_task(task.into()).await.unwrap().is_none());
}

#[tokio::test]
async fn a_server_whose_lease_has_passed_to_another_cannot_complete_the_task() {
    let fixture = Fixture::new(NO_TIME).await;
    let (store, task) = (&fixture.store, Task::ListInstallations);
    store.enqueue(task).await.unwrap();
    let lost = store.claim_task(task.into()).await.unwrap().unwrap();
    let taken = store.claim_task(task.into()).await.unwrap().unwrap();
    store.complete_task(&lost).await.unwrap();
    assert_eq!((store.renew_task(&lost).await.unwrap(), store.renew_task(&taken).await.unwrap()), (false, true));
}
