//! What a runner keeps between jobs, and for whom.

use std::fs;

use photofinish_testkit::{Repo, Service, payloads, shared_directory};
use serde_json::{Value, json};

use crate::{PROGRAM, assert_has, row, text};

struct Project {
    repo: Repo,
    service: Service,
}

impl Project {
    async fn new(variables: &[(&str, &str)]) -> Self {
        let project =
            Self { repo: Repo::default(), service: Service::start_with(PROGRAM, &["serve"], variables).await };
        project.repo.commit("Begin");
        project.service.add(&project.repo, &[]);
        project
    }

    /// Commits, and pushes that to a pull request. Returns the comparison and the log.
    async fn measure(&self, number: u32) -> (Value, String) {
        let (base, before) = (self.repo.git(&["rev-parse", "main"]), self.repo.git(&["rev-parse", "HEAD"]));
        let head = self.repo.commit("Push");
        let payload = if before == base {
            payloads::pull_request("opened", number, &base, &head)
        } else {
            payloads::synchronize(number, &base, &before, &head)
        };
        self.service.deliver("pull_request", &payload).await;
        let view = self.service.ended(number).await;
        (view["comparison"].clone(), self.log(&view).await)
    }

    async fn push_to_main(&self) -> String {
        let before = self.repo.git(&["rev-parse", "HEAD"]);
        let head = self.repo.commit("Merge");
        self.service.deliver("push", &payloads::push("main", &before, &head)).await;
        let runs = self.service.until(&format!("/runs?q={head}"), |list| list["runs"][0]["job"].is_number()).await;
        self.log(&json!({"jobs": [{"id": runs["runs"][0]["job"]}]})).await
    }

    async fn log(&self, view: &Value) -> String {
        self.service.page(&format!("/repos/acme/arrays/jobs/{}/log", view["jobs"][0]["id"])).await
    }
}

/// What head's and then base's set-up found.
fn found(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| line.strip_prefix("found:")).map(str::trim).collect()
}

#[tokio::test]
async fn what_a_pull_request_wrote_serves_it_alone() {
    let project = Project::new(&[]).await;
    let repo = &project.repo;
    let setup = "setup = 'touch ~/.cache/$(cat name); echo found: $(ls ~/.cache)'";
    repo.scripted_config(setup).script(json!({"a": 100})).write("name", "main").commit("Base");
    assert_eq!(found(&project.push_to_main().await), ["main", "main"]);

    repo.branch("one").write("name", "one-a");
    assert_eq!(found(&project.measure(1).await.1), ["main one-a", "main"]);
    repo.write("name", "one-b");
    assert_eq!(found(&project.measure(1).await.1), ["main one-a one-b", "main"]);
    repo.switch("main").branch("two").write("name", "two");
    assert_eq!(found(&project.measure(2).await.1), ["main two", "main"]);
    repo.switch("main").write("name", "next");
    assert_eq!(found(&project.push_to_main().await), ["main next", "main"]);
}

#[tokio::test]
async fn a_stale_dependency_is_rebuilt_and_never_looks_like_a_regression() {
    let (index, exposed) = shared_directory();
    let release = |version: &str, ns: u32| {
        fs::write(index.path().join("packages"), json!({"codec": version}).to_string()).unwrap();
        fs::write(index.path().join("script.json"), json!({"a": ns}).to_string()).unwrap();
    };
    let project = Project::new(&[("PHOTOFINISH_EXPOSE", &exposed)]).await;
    let repo = &project.repo;
    // As an environment that a tool keeps in its cache.
    let configure = |then: &str| {
        let setup = format!("cp -rn {}/. ~/.cache || :; cp ~/.cache/* .; {then}", index.path().display());
        let suite = Repo::scripted_suite("s", &format!("setup = {setup:?}"));
        repo.write("photofinish.toml", suite.replace("run = \"", "run = \"PACKAGES=$(cat packages) "));
    };
    configure("");
    repo.script(json!({})).commit("Base");
    release("1.0", 100);
    repo.branch("topic");
    assert_eq!(row(&project.measure(1).await.0, "a")["status"], "untouched");

    // Another set-up has nothing kept, so head alone gets the slower release.
    release("2.0", 300);
    configure("true");
    let (comparison, log) = project.measure(1).await;
    assert_has(log, "nothing kept, since packages differ that head does not change: codec 1.0 → 2.0");
    assert_eq!((text(&row(&comparison, "a")["status"]), &row(&comparison, "a")["base"]), ("untouched", &json!(300.0)));

    release("3.0", 900);
    configure("echo codec==3.0");
    let (comparison, log) = project.measure(1).await;
    assert!(!log.contains("nothing kept"), "{log}");
    assert_eq!(row(&comparison, "a")["display"], "×3.0 slower");
}

#[tokio::test]
async fn a_set_up_that_only_its_cache_breaks_is_tried_without_it() {
    let project = Project::new(&[]).await;
    project.repo.scripted_config("setup = 'mkdir ~/.cache/once'").script(json!({"a": 100})).commit("Base");
    project.repo.branch("topic");
    project.measure(1).await;
    let (comparison, log) = project.measure(1).await;
    assert_has(log, "nothing kept, since head's set-up exited with code 1");
    assert_eq!(comparison["gate"], "passed");
}

#[tokio::test]
async fn what_was_kept_fails_no_benchmark_and_fills_no_disk() {
    let project = Project::new(&[("PHOTOFINISH_LIMIT_DISK", "10MiB")]).await;
    let setup = "setup = 'cp -n script.json ~/.cache || :; cp ~/.cache/script.json .; head -c 4M /dev/zero >~/.cache/$(git rev-parse HEAD)'";
    project.repo.scripted_config(setup).script(json!({"a": 100})).commit("Base");
    project.repo.branch("topic").script(json!({"a": {"does": "raise"}}));
    assert_eq!(project.measure(1).await.0["gate"], "failed");
    project.repo.script(json!({"a": 100}));
    for cause in ["since a failed on head", "kept for pull request 1", "since head passed the disk limit"] {
        let (comparison, log) = project.measure(1).await;
        assert_has(log, cause);
        assert_eq!(comparison["gate"], "passed");
    }
}

#[tokio::test]
async fn go_rebuilds_c_that_lies_outside_its_package() {
    let project = Project::new(&[]).await;
    let repo = &project.repo;
    let program = r#"package main
// #include "../c/time.h"
import "C"
import "fmt"
func main() { fmt.Printf(`[{"name": "a", "unit": "ms", "value": %d}]`, C.TIME) }"#;
    let suite = "name = 's'\nharness = 'file'\nsetup = 'go build -buildvcs=false -o program ./app'\nrun = './program >$PHOTOFINISH_OUTPUT'";
    repo.write("photofinish.toml", format!("[[suite]]\n{suite}"))
        .write("go.mod", "module m")
        .write("app/main.go", program);
    repo.write("c/time.h", "#define TIME 10").commit("Base");
    repo.branch("topic");
    assert_eq!(project.measure(1).await.0["gate"], "passed");
    repo.write("c/time.h", "#define TIME 30");
    assert_eq!(project.measure(1).await.0["display"], "×3.0 slower");
}

#[tokio::test]
async fn cargo_rebuilds_only_what_has_changed_and_no_old_program_runs() {
    let project = Project::new(&[]).await;
    let repo = &project.repo;
    let package = |name: &str| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    let program = |factor: u32| {
        format!(
            r#"fn main() {{ println!("[{{{{\"name\": \"a\", \"unit\": \"ms\", \"value\": {{}}}}}}]", {factor} * part::TIME) }}"#
        )
    };
    let suite =
        "name = 's'\nharness = 'file'\nsetup = 'cargo build --offline'\nrun = 'target/debug/app >$PHOTOFINISH_OUTPUT'";
    repo.write("photofinish.toml", format!("[[suite]]\n{suite}")).write("src/main.rs", program(1));
    repo.write("Cargo.toml", package("app") + "[dependencies]\npart.path = 'part'\n");
    repo.write("part/Cargo.toml", package("part")).write("part/src/lib.rs", "pub const TIME: u32 = 10;").commit("Base");
    let compiled = |log: &str| {
        let names = log.lines().filter_map(|line| line.trim().strip_prefix("Compiling ")?.split(' ').next());
        names.collect::<Vec<_>>().join(" ")
    };

    repo.branch("topic").write("src/main.rs", program(2));
    let (comparison, log) = project.measure(1).await;
    assert_eq!((text(&comparison["display"]), compiled(&log).as_str()), ("×2.0 slower", "part app part app"));
    repo.write("src/main.rs", program(3));
    let (comparison, log) = project.measure(1).await;
    assert_eq!((text(&comparison["display"]), compiled(&log).as_str()), ("×3.0 slower", "app"));
    repo.write("part/src/lib.rs", "pub const TIME: u32 = 20;");
    let (comparison, log) = project.measure(1).await;
    assert_eq!((text(&comparison["display"]), compiled(&log).as_str()), ("×6.0 slower", "part app"));
    repo.write("Cargo.toml", package("renamed") + "[dependencies]\npart.path = 'part'\n");
    assert_has(text(&project.measure(1).await.0["headline"]), "exited with code 127");
}

#[tokio::test]
async fn the_cache_keeps_to_its_size_and_drops_the_oldest_first() {
    let project = Project::new(&[("PHOTOFINISH_CACHE_SIZE", "5MiB")]).await;
    let setup = "setup = 'echo found: $(ls ~/.cache); head -c 2M /dev/zero >~/.cache/large'";
    project.repo.scripted_config(setup).script(json!({"a": 100})).commit("Base");
    for (branch, number) in [("one", 1), ("two", 2)] {
        project.repo.switch("main").branch(branch);
        project.measure(number).await;
    }
    assert_eq!(found(&project.measure(2).await.1), ["large", "large"]);
    project.repo.switch("one");
    assert_eq!(found(&project.measure(1).await.1), ["", ""]);
    assert!(photofinish_sandbox::files::size(&[&project.service.data_dir().join("runner")]) <= 5 << 20);
}
