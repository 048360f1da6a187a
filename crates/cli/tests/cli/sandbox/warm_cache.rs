//! What a doubt about the cache may cost.

use photofinish_testkit::shared_directory;
use serde_json::json;

use crate::project::Project;
use crate::{assert_has, row, text};

#[tokio::test]
async fn a_benchmark_that_really_fails_does_not_have_the_others_measured_twice() {
    let (notes, exposed) = shared_directory();
    let tally = notes.path().join("tally");
    let project = Project::with(&[], &[("PHOTOFINISH_EXPOSE", &exposed)]).await;
    let Project { repo, service } = &project;
    repo.scripted_config("setup = 'touch ~/.cache/kept'").script(json!({"fails": 100, "sound": 100})).commit("Base");
    repo.script(json!({"fails": {"does": "raise"}, "sound": {"ns": 300, "tally": tally}}));
    let starts = || std::fs::read(&tally).unwrap().len();
    project.open(1, "main").await;
    service.ended(1).await;
    let when_cold = starts();

    project.push(1).await;
    let view = service.ended(1).await;
    assert_has(service.page(&format!("/repos/acme/arrays/jobs/{}/log", view["jobs"][0]["id"])).await, "kept for");
    assert_eq!(
        ["fails", "sound"].map(|name| text(&row(&view["comparison"], name)["status"])),
        ["failed", "regression"]
    );
    assert_eq!(starts() - when_cold, when_cold);
}
