//! Every state says what to do next.

use std::path::Path;
use std::process::Command;

use fantoccini::Client;
use photofinish_testkit::{ADMIN_TOKEN, Process, Repo, Service, payloads};
use serde_json::json;

use super::browser::{becomes, click, evaluate, in_browser, press, shown, sign_in, type_into, value_of};
use super::live::{PULL, regression};
use crate::{Change, PROGRAM, assert_has, text};

/// The command that the page's Copy button gives, for a shell that knows nothing of the server.
async fn copied(browser: &Client, within: &str) -> String {
    let button = format!("document.querySelector('{within} .command [data-copy]')");
    becomes(browser, &format!("Boolean({button})"), json!(true)).await;
    text(&evaluate(browser, &format!("{button}.dataset.copy")).await).to_owned()
}

fn shell(command: &str, repo: &Repo) -> Command {
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shell = Command::new("bash");
    shell.args(["-c", command]).current_dir(repo.path()).env("PATH", path);
    shell.envs(photofinish_testkit::with_python_exposed(&[])).envs(repo.cache_variable());
    shell
}

#[tokio::test]
async fn a_failure_opens_on_the_users_own_error_with_a_command_that_shows_it() {
    in_browser(async |browser| {
        let repo = Repo::default();
        let benchmark = "import library\n\ndef test_read(benchmark):\n    benchmark(library.read)\n";
        repo.pytest_config("", "").write("test_io.py", benchmark).write("library.py", "def read():\n    pass\n");
        let base = repo.commit("Base");
        let raising =
            repo.branch("topic").write("library.py", "def read():\n    raise KeyError('no chunk')\n").commit("Head");
        let noise = "setup = \"seq 200; echo 'ERROR: No module named yaml'; echo '[notice] tidying up'; exit 1\"";
        let unbuilt = repo.switch("main").branch("other").pytest_config("", noise).commit("Other");
        let service = Service::start(PROGRAM, &["serve"]).await;
        service.add(&repo, &[]);
        service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &raising)).await;
        service.deliver("pull_request", &payloads::pull_request("opened", 2, &base, &unbuilt)).await;

        sign_in(&browser, &service.url, PULL).await;
        let page = shown(&browser, "Next step: run this").await;
        assert_has(&page, "raise KeyError('no chunk')");
        assert_eq!(evaluate(&browser, "document.querySelector('.figure strong').innerText").await, "1 failed");
        let failure = evaluate(&browser, "document.querySelector('#next-step').innerText").await;
        assert!(!text(&failure).contains("photofinish_worker/"), "{failure}");
        repo.git(&["remote", "add", "origin", repo.url()]);
        let output = shell(&copied(&browser, "#next-step").await, &repo).output().unwrap();
        assert_has(String::from_utf8_lossy(&output.stdout), "KeyError: 'no chunk'");

        browser.goto(&format!("{}/repos/acme/arrays/pulls/2", service.url)).await.unwrap();
        assert_has(shown(&browser, "Next step: run this").await, "Have `setup` install what provides yaml.");
        assert_eq!(
            evaluate(&browser, "document.querySelector('main pre').innerText").await,
            "ERROR: No module named yaml"
        );
    })
    .await;
}

#[tokio::test]
async fn a_repository_is_added_by_form_and_the_copied_commands_work_with_its_stored_config() {
    in_browser(async |browser| {
        let repo = Repo::default();
        repo.scripted_config("").script(json!({"a": 300}));
        std::fs::remove_file(repo.path().join("photofinish.toml")).unwrap();
        repo.commit("Start");
        let base = repo.commit("Base");
        let head = repo.branch("topic").script(json!({"a": 400})).commit("Head");
        repo.switch("main");
        let config =
            format!("# A private remark.\n{}", Repo::scripted_suite("scripted", "setup = \"echo '$HOME' CONFIG\""));
        let service = Service::start(PROGRAM, &["serve"]).await;

        sign_in(&browser, &service.url, "/").await;
        press(&browser, "Add a repository").await;
        type_into(&browser, "#name", "acme/arrays").await;
        type_into(&browser, "#config", &config).await;
        type_into(&browser, "#clone_url", &format!("{}-mistyped\n", repo.url())).await;
        shown(&browser, "the server cannot read the clone URL").await;
        assert_eq!(value_of(&browser, "#config").await, config);
        click(&browser, "[name=unchecked]").await;
        press(&browser, "Check and add").await;
        shown(&browser, "The server cannot read this repository with git").await;
        press_tab(&browser, "").await;
        press(&browser, "See the cause, and check the clone URL").await;
        type_into(&browser, "#clone_url", &format!("{}\n", repo.url())).await;
        shown(&browser, "The settings are saved").await;
        becomes(&browser, "Boolean(document.querySelector('#git-failed'))", json!(false)).await;

        press_tab(&browser, "/runs").await;
        shown(&browser, "Nothing has been measured yet").await;
        let backfill = copied(&browser, "main").await.replace("ADMIN_TOKEN", ADMIN_TOKEN);
        assert_has(crate::succeeded(shell(&format!("{backfill} --dry-run"), &repo).output().unwrap()), "1 commit");

        service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &head)).await;
        service.ended(1).await;
        browser.goto(&format!("{}{PULL}?open=a", service.url)).await.unwrap();
        let command = copied(&browser, "tr.detail").await;
        assert!(!command.contains("private remark"), "{command}");
        let output = shell(&command, &repo).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert_has(String::from_utf8_lossy(&output.stdout), "−25%");
        assert!(!String::from_utf8_lossy(&output.stderr).contains("/dev/stdin"), "{output:?}");

        press_tab(&browser, "/settings").await;
        shown(&browser, "Anyone may see").await;
        click(&browser, "[name=public]").await;
        press(&browser, "Check and save").await;
        shown(&browser, "The settings are saved").await;
        for path in [format!("{PULL}?open=a"), format!("/api/v1{PULL}")] {
            let public = service.request(reqwest::Method::GET, &path).send().await.unwrap().text().await.unwrap();
            assert!(public.contains("stored") && !public.contains("[[suite]]"), "{public}");
        }
    })
    .await;
}

async fn press_tab(browser: &Client, path: &str) {
    click(browser, &format!(".tabs a[href='/repos/acme/arrays{path}']")).await;
}

#[tokio::test]
async fn the_approval_page_lists_the_commits_with_their_author_and_links_to_github() {
    in_browser(async |browser| {
        let change = regression();
        let service =
            change.serve_with(&["--no-runner"], &[("PHOTOFINISH_GITHUB_URL", "https://github.example")]).await;
        let mut payload = change.opened();
        payload["pull_request"]["head"]["repo"] = json!({"id": 7, "full_name": "stranger/arrays"});
        service.deliver("pull_request", &payload).await;
        sign_in(&browser, &service.url, PULL).await;
        let page = shown(&browser, "Awaiting approval").await;
        assert_has(&page, "opened by fixture");
        let author = change.repo.git(&["log", "-1", "--format=%an"]);
        assert_has(&page, &format!("Head\n{} · {author}", &change.head[..7]));
        let links =
            evaluate(&browser, "[...new Set([...document.querySelectorAll('a.external')].map((link) => link.href))]")
                .await;
        let wanted = [format!("commit/{}", change.head), "pull/1".to_owned(), "pull/1/files".to_owned()];
        assert_eq!(links, json!(wanted.map(|path| format!("https://github.example/acme/arrays/{path}"))));
    })
    .await;
}

#[tokio::test]
async fn a_waiting_job_leads_to_the_command_that_starts_its_runner() {
    in_browser(async |browser| {
        let on_a_gpu = Repo::scripted_suite("kernels", "needs = [\"gpu\"]");
        let change = Change::new(&format!("needs = [\"big disk\"]\n{on_a_gpu}"), json!({"a": 100}), json!({"a": 100}));
        let service = change.serve(&[]).await;
        service.deliver("pull_request", &change.opened()).await;
        sign_in(&browser, &service.url, PULL).await;
        shown(&browser, "No runner labelled gpu is connected").await;
        click(&browser, "a[href$='labels=gpu']").await;
        shown(&browser, "Add a runner labelled gpu").await;
        let wanted =
            format!("PHOTOFINISH_URL={} PHOTOFINISH_TOKEN=RUNNER_TOKEN photofinish runner --only-for gpu", service.url);
        assert_eq!(copied(&browser, "main").await, wanted);

        browser.goto(&format!("{}/fleet", service.url)).await.unwrap();
        assert_has(shown(&browser, "the built-in runner").await, "Add a runner");
        click(&browser, "a[href*='labels=big']").await;
        type_into(&browser, "#name", "box\n").await;
        shown(&browser, "holds the new token").await;
        let mut command = shell(&copied(&browser, "main").await, &change.repo);
        let _runner = Process::spawn(command.env("XDG_CACHE_HOME", service.data_dir().with_file_name("cache")));
        service.until("/pulls/1", |view| view["jobs"][0]["state"] == "done").await;
    })
    .await;
}

#[tokio::test]
async fn no_app_is_offered_whose_webhook_github_could_not_reach() {
    in_browser(async |browser| {
        let variables = [("PHOTOFINISH_GITHUB_URL", "https://github.example")];
        let service = Service::start_with(PROGRAM, &["serve", "--no-runner"], &variables).await;
        sign_in(&browser, &service.url, "/setup%3Fcreate=1").await;
        assert_has(shown(&browser, "GitHub cannot deliver to http://127.0.0.1").await, "PHOTOFINISH_GITHUB_POLL=1m");
        assert_eq!(
            evaluate(&browser, "[location.search, document.querySelectorAll('main form').length]").await,
            json!(["?create=1", 0])
        );
    })
    .await;
}
