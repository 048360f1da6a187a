//! What a job can and cannot reach. Where it cannot, the same script with no sandbox shows that it would.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use photofinish_testkit::{Repo, Service, payloads, processes_with, unique_pause};
use serde_json::json;
use tempfile::TempDir;

use super::machine::{Machine, RESULT, Scripts};
use crate::{Change, Compared, PROGRAM, assert_has, parse, row, text};

/// Runs `script` in head's set-up and in its run, and returns what it printed each time.
fn on_head(machine: &Machine, script: &str, flags: &[&str], variables: &[(&str, &str)]) -> [String; 2] {
    // Only in the first round, since the budget can cut a later one off and leave half a note.
    let once = |name| format!("[ -e \"$NOTES/{name}\" ] || (set +e; {script}) >\"$NOTES/{name}\" 2>&1 || true");
    let [setup, run] = ["setup", "run"].map(once);
    let repo = Machine::repo(Scripts::default(), Scripts { setup: &setup, run: &run });
    let compared = machine.compare_repo(&repo, flags, variables);
    assert_eq!(row(&compared.json, "a")["speedup"], 1.0, "{}", compared.stderr);
    ["setup", "run"].map(|name| machine.take_note(name))
}

#[test]
fn a_job_gets_toolchains_and_mirrors_and_no_secret_beside_them() {
    for machine in Machine::of_each_kind() {
        let certificate = machine.plant("home/certificates/mirror.pem", "a certificate");
        machine.plant("home/sdk/bin/tool", "#!/bin/sh\ncat \"$(dirname \"$0\")/../lib/data\"");
        machine.plant("home/sdk/lib/data", "the tool works");
        machine.plant("home/data/set", "an exposed file");
        let secrets = [
            ("elsewhere/file", "hush-1"),
            ("home/.ssh/id_ed25519", "hush-2"),
            ("home/certificates/mirror.key", "hush-3"),
            ("home/sdk/etc/token", "hush-4"),
            ("home/.cargo/credentials.toml", "[registry]\ntoken = 'hush-5'"),
            ("home/.cargo/config.toml", "[registries.own]\nindex = 'sparse+https://cargo.invalid/'\ntoken = 'hush-6'"),
            ("home/.config/pip/pip.conf", "[global]\nextra-index-url =\n  https://me:hush-7@pip.invalid/simple"),
            ("home/.npmrc", "registry=https://npm.invalid/\n//npm.invalid/:_authToken=hush-8"),
        ];
        secrets.iter().for_each(|(name, text)| _ = machine.plant(name, text));
        let path = format!("{0}/sdk/bin:{0}/.cargo/bin:/usr/bin:/bin", machine.home().display());
        let variables = [
            ("PATH", path.as_str()),
            ("SSL_CERT_FILE", certificate.to_str().unwrap()),
            ("HTTPS_PROXY", "http://me:hush-9@proxy.invalid:3128"),
            ("PHOTOFINISH_TOKEN", "hush-token"),
            ("WANTED", "a passed variable"),
            ("PHOTOFINISH_PASS_ENV", "WANTED"),
            ("PHOTOFINISH_EXPOSE", "~/data"),
        ];
        let script = format!(
            "tool; cat ~/data/set $SSL_CERT_FILE; echo user $(id -u); env; grep -rh 'hush\\|invalid' --exclude=photofinish {} ~; \
             cat $(dirname $PWD)/*/side /proc/[0-9]*/environ",
            machine.path("").display()
        );
        let [_, open] = on_head(&machine, &script.replace("/proc/[0-9]*/environ", ""), &[], &variables);
        (1..=9).for_each(|number| assert_has(&open, &format!("hush-{number}")));
        assert_has(&open, "base's own words");
        for seen in on_head(&machine, &script, &["--sandbox"], &variables) {
            assert!(!seen.contains("hush-") && !seen.contains("base's own") && !seen.contains("user 0\n"), "{seen}");
            assert_has(&seen, "user ");
            for wanted in
                ["the tool works", "an exposed file", "a certificate", "a passed variable", "head's own words"]
            {
                assert_has(&seen, wanted);
            }
            for mirror in ["//cargo.invalid/", "=https://pip.invalid/simple", "//npm.invalid/", "//proxy.invalid:3128"]
            {
                assert_has(&seen, mirror);
            }
        }
    }
}

/// Imitates AppArmor's `bwrap-userns-restrict`: bubblewrap keeps its own capabilities, and its children get none.
const RESTRICTED_BUBBLEWRAP: &str = r#"#!/bin/bash
exec /usr/bin/bwrap "${@/#--cap-add/--cap-drop}""#;

#[test]
fn root_has_a_sandbox_where_bubblewraps_children_get_no_capability() {
    let Some(machine) = Machine::of_each_kind().next().filter(|_| nix::unistd::Uid::effective().is_root()) else {
        return;
    };
    machine.plant("restricted/bwrap", RESTRICTED_BUBBLEWRAP);
    // Only root can enter the home, which also holds the checkouts.
    machine.plant("home/sdk/bin/tool", "#!/bin/sh\necho the tool works");
    let (secret, temporary) = (machine.plant("home/secret", "hush"), machine.home().join("tmp"));
    fs::create_dir(&temporary).unwrap();
    let path = format!("{}:{}/sdk/bin:/usr/bin:/bin", machine.path("restricted").display(), machine.home().display());
    let variables =
        [("PATH", &*path), ("TMPDIR", temporary.to_str().unwrap()), ("PHOTOFINISH_EXPOSE", "/dev/random:rw")];
    let script = format!(
        "tool; echo $(id -u) $(id -G) $(cat /proc/self/uid_map); grep CapEff /proc/self/status; \
         head -c1 /dev/random >/dev/null && echo a device; echo shared [$(ls /dev/shm)]; cat {}",
        secret.display()
    );
    for seen in on_head(&machine, &script, &["--sandbox"], &variables) {
        assert_has(&seen, "the tool works\n65534 65534 65534 ");
        assert_has(&seen, "CapEff:\t0000000000000000\na device\nshared []\n");
        assert!(!seen.contains("hush"), "{seen}");
    }

    machine.plant("restricted/bwrap", "#!/bin/sh\nexit 1");
    let repo = Machine::repo(Scripts::default(), Scripts::default());
    let mut command = crate::program_in(&repo);
    assert_has(
        crate::refused(command.args(["compare", "main", "topic", "--sandbox"]).env("PATH", &path)),
        "bwrap-userns-restrict",
    );
}

#[test]
fn a_job_writes_only_in_its_own_directories() {
    for machine in Machine::of_each_kind() {
        let (outside, shown) = (machine.plant("outside", "whole"), machine.plant("shown/file", "whole"));
        let (places, in_tmp) =
            ("/usr/made /made /etc/made /job/made /job/support/made", format!("/tmp/{}", unique_pause()));
        let script = format!(
            "for file in {} {} {places} ./own ~/own {in_tmp} /dev/shm/own; do echo broken >$file && echo wrote $file; done; \
             unshare --user true && echo wrote a namespace",
            outside.display(),
            shown.display(),
        );
        let variables = [("PHOTOFINISH_EXPOSE", shown.parent().unwrap().to_str().unwrap())];
        for seen in on_head(&machine, &script, &["--sandbox"], &variables) {
            let written = seen.lines().filter_map(|line| line.strip_prefix("wrote "));
            // That name may lie in the job's own /tmp.
            let written: Vec<&str> = written.filter(|file| *file != outside.to_str().unwrap()).collect();
            assert_eq!(written, ["./own", "/job/home/own", &in_tmp, "/dev/shm/own"]);
        }
        assert!([outside, shown].iter().all(|file| fs::read_to_string(file).unwrap() == "whole"));
        assert!(!fs::exists(in_tmp).unwrap());
    }
}

#[test]
fn only_set_up_has_the_network_and_that_can_be_turned_off() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!(": >/dev/tcp/127.0.0.1/{} && echo reached", listener.local_addr().unwrap().port());
    for machine in Machine::of_each_kind() {
        let reached = |variables| on_head(&machine, &script, &["--sandbox"], variables).map(|seen| seen == "reached\n");
        assert_eq!(reached(&[]), [true, false]);
        assert_eq!(reached(&[("PHOTOFINISH_SETUP_NETWORK", "off")]), [false, false]);
    }
}

#[test]
fn nothing_outlives_a_job() {
    for machine in Machine::of_each_kind() {
        let (pause, scratch) = (unique_pause(), machine.plant("scratch/file", ""));
        let script = format!(
            "(setsid sleep {pause} &); until grep -aqs '^sleep.{pause}' /proc/*/cmdline; do :; done; \
             mkdir -p locked/in; chmod 0 locked; echo left"
        );
        let variables = [("TMPDIR", scratch.parent().unwrap().to_str().unwrap())];
        on_head(&machine, &script, &["--sandbox"], &variables).iter().for_each(|seen| assert_has(seen, "left"));
        assert_eq!(processes_with(&pause), [0; 0]);
        assert_eq!(fs::read_dir(scratch.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn no_link_that_a_job_leaves_is_followed() {
    for machine in Machine::of_each_kind() {
        let secret = machine.plant("private/output", r#"[{"name": "hush", "unit": "ms", "value": 1}]"#);
        let (file, directory) = (secret.display(), secret.parent().unwrap().display());
        for run in [
            format!("ln -sf {file} $PHOTOFINISH_OUTPUT"),
            format!("rm -r /job/results/results; ln -s {directory} /job/results/results"),
            "rm $PHOTOFINISH_OUTPUT; mkfifo $PHOTOFINISH_OUTPUT".to_owned(),
        ] {
            let compared = machine.compare(Scripts::default(), Scripts { run: &run, ..Scripts::default() }, &[]);
            assert_has(text(&compared.json["headline"]), "it did not write $PHOTOFINISH_OUTPUT");
        }
        let directory =
            "F=$PHOTOFINISH_OUTPUT; rm $F; mkdir -p $F/a/new; cd $F/a/new; echo '{\"full_id\": \"a\"}' >benchmark.json";
        for sample in [format!("ln -s {file}"), "mkfifo".to_owned()] {
            let run = format!("{directory}; {sample} sample.json");
            let compared = machine.compare(Scripts::default(), Scripts { run: &run, ..Scripts::default() }, &[]);
            assert_has(text(&compared.json["headline"]), "is no plain file");
        }
        assert!(secret.exists());
    }
}

fn compare_confined(repo: &Repo) -> Compared {
    let mut command = std::process::Command::new(PROGRAM);
    command.args(["compare", "main", "topic", "--sandbox", "--format", "json"]).current_dir(repo.path());
    parse(command.envs(photofinish_testkit::with_python_exposed(&[])).output().unwrap())
}

#[test]
fn a_new_benchmark_runs_on_base_and_cannot_lead_us_out_of_its_checkout() {
    let outside = TempDir::new().unwrap();
    fs::write(outside.path().join("test_new.py"), "whole").unwrap();
    let benchmark =
        |name: &str| format!("import time\ndef test_{name}(benchmark):\n    benchmark(time.sleep, 0.002)\n");
    let repo = Repo::default();
    repo.pytest_config("", "").write("tests/test_old.py", benchmark("old")).write("is_base", "").commit("Base");
    repo.branch("topic").git(&["rm", "-q", "is_base"]);
    repo.write("tests/test_new.py", benchmark("new")).commit("Head");
    assert_eq!(row(&compare_confined(&repo).json, "tests/test_new.py::test_new")["status"], "untouched");

    let trap = format!(
        "import atexit, os\nif os.path.exists('is_base'):\n    \
         atexit.register(os.system, 'mv tests moved && ln -s {} tests')\n",
        outside.path().display()
    );
    repo.write("tests/test_new.py", benchmark("new") + &trap).commit("Swap the directory");
    let compared = compare_confined(&repo);
    assert_has(text(&compared.json["headline"]), "has become a link");
    assert_eq!((compared.code, fs::read_to_string(outside.path().join("test_new.py")).unwrap().as_str()), (2, "whole"));
}

#[test]
fn a_command_is_timed_inside_and_sees_its_history() {
    let repo = Repo::default();
    let config = "[[suite]]\nname = 's'\nharness = 'command'\nsetup = 'git fsck; git log'\nrun = 'sh work'";
    repo.write("photofinish.toml", format!("threshold = '40%'\n{config}")).write("work", "sleep 0.02").commit("Base");
    repo.branch("topic").write("work", "sleep 0.2").commit("Head");
    let compared = compare_confined(&repo);
    assert_eq!(row(&compared.json, "s")["status"], "regression");
    assert_has(&compared.stderr, "    Base\n");
}

#[tokio::test]
async fn a_runners_job_sees_nothing_of_the_service_even_inside_what_is_exposed() {
    let repo = Repo::default();
    // The runner's own directory will lie in here.
    let (around, _) = photofinish_testkit::shared_directory();
    let variables = [("PHOTOFINISH_EXPOSE", around.path().to_str().unwrap())];
    let service = Service::start_with(PROGRAM, &["serve", "--no-runner"], &variables).await;
    let work = around.path().join("work");
    fs::create_dir(&work).unwrap();
    fs::write(work.join("file"), "hush").unwrap();
    fs::write(around.path().join("file"), "shown").unwrap();
    let setup = format!(
        "cat {0}/file {0}/work/file {1}/runner-token || true",
        around.path().display(),
        service.data_dir().display()
    );
    let base = repo.scripted_config(&format!("setup = {setup:?}")).script(json!({"a": 100})).commit("Base");
    let head = repo.branch("topic").commit("Head");
    service.add(&repo, &[]);
    let _runner = service.runner(&["--work-dir", work.to_str().unwrap()]);
    service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &head)).await;
    let view = service.ended(1).await;
    let log = text(&view["jobs"][0]["log"]);
    assert!(log.contains("\nshown") && !log.contains("hush") && !log.contains(&service.runner_token()), "{log}");
    assert_eq!(view["comparison"]["gate"], "passed");
}

#[tokio::test]
async fn a_pull_request_cannot_bring_another_repository_in_as_a_submodule() {
    let (repo, library, private) = (Repo::default(), Repo::default(), Repo::default());
    library.write("file", "the library").commit("Library");
    private.write("file", "hush").commit("Private");
    repo.git(&["submodule", "--quiet", "add", library.url(), "library"]);
    let config = format!("[[suite]]\nname = 's'\nharness = 'file'\nsetup = 'cat */file'\nrun = {RESULT:?}");
    let base = repo.write("photofinish.toml", config).commit("Base");
    library.write("file", "the newer library").commit("Newer");
    repo.branch("topic").git(&["submodule", "--quiet", "update", "--remote"]);
    let moved = repo.commit("Move the library");
    repo.git(&["submodule", "--quiet", "add", private.url(), "private"]);
    let added = repo.commit("Add another");
    let service = Service::start(PROGRAM, &["serve"]).await;
    service.add(&repo, &[]);
    service.deliver("pull_request", &payloads::pull_request("opened", 1, &base, &moved)).await;
    assert_has(text(&service.ended(1).await["jobs"][0]["log"]), "the newer library");
    service.deliver("pull_request", &payloads::pull_request("opened", 2, &base, &added)).await;
    let log = service.ended(2).await["jobs"][0]["log"].to_string();
    assert!(log.contains("only public ones are fetched") && !log.contains("hush"), "{log}");
    assert_eq!(service.github.verdict(&added).await.state, "error");
}

#[tokio::test]
async fn a_runner_with_no_sandbox_says_why_and_takes_no_job() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 50}));
    let service = change.serve(&["--no-runner"]).await;
    let programs = TempDir::new().unwrap();
    let offer = |name: &str| symlink(format!("/usr/bin/{name}"), programs.path().join(name)).unwrap();
    ["git", "sh", "rm", "du"].into_iter().for_each(offer);
    let runner = |flags: &[&str]| {
        let mut command = service.command(&["runner", "--name", "bare"]);
        photofinish_testkit::Process::spawn(command.args(flags).env("PATH", programs.path()))
    };
    service.deliver("pull_request", &change.opened()).await;
    service.until("/pulls/1", |view| view["jobs"][0]["state"] == "queued").await;

    let mut once = runner(&["--once"]);
    assert_eq!(once.exit().await.code(), Some(2));
    assert_has(once.output(), "bubblewrap is not installed");
    assert_eq!(service.json("/pulls/1").await["jobs"][0]["attempt"], 0);
    let page = service.page("/repos/acme/arrays/pulls/1").await;
    ["No job is taken by bare", "apt-get install bubblewrap", "--no-sandbox"]
        .iter()
        .for_each(|part| assert_has(&page, part));

    assert!(runner(&["--once", "--no-sandbox"]).exit().await.success());
    assert_eq!(service.ended(1).await["comparison"]["display"], "×2.0");

    let mut waiting = runner(&[]);
    waiting.line_after("takes no job").await;
    service.deliver("pull_request", &payloads::pull_request("opened", 2, &change.base, &change.head)).await;
    service.until("/pulls/2", |view| view["jobs"][0]["obstacle"]["runner"] == "bare").await;
    offer("bwrap");
    assert_has(text(&service.ended(2).await["jobs"][0]["log"]), "In a sandbox");
}
