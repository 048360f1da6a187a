//! Both sides hold all of their commit, or nothing is measured.

use std::process::Command;

use photofinish_testkit::Repo;
use serde_json::json;

use crate::{Change, PROGRAM, assert_has, compare, parse, row, text};

fn partial_clone(of: &Repo, filter: &str) -> Repo {
    of.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = Repo::default();
    std::fs::remove_dir_all(clone.path().join(".git")).unwrap();
    clone.git(&["clone", "--quiet", &format!("--filter={filter}"), &format!("file://{}", of.url()), "."]);
    clone.git(&["branch", "main", "origin/main"]);
    clone
}

#[test]
fn what_a_partial_clone_lacks_is_fetched_and_not_into_the_users_repository() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 300}));
    for filter in ["blob:none", "tree:0"] {
        let clone = partial_clone(&change.repo, filter);
        let objects = clone.git(&["count-objects", "-v"]);
        assert_eq!(row(&compare(&clone, &[]).json, "a")["status"], "regression");
        assert_eq!(clone.git(&["count-objects", "-v"]), objects);
    }
}

#[test]
fn a_partial_clone_whose_remote_is_gone_is_named() {
    let clone = partial_clone(&Change::new("", json!({"a": 100}), json!({"a": 300})).repo, "blob:none");
    let mut command = Command::new(PROGRAM);
    assert_has(
        crate::refused(command.args(["compare", "main", "topic", "--no-cache"]).current_dir(clone.path())),
        "partial clone",
    );
}

#[test]
fn a_pointer_in_the_place_of_a_large_file_is_no_measurement_unless_it_is_meant() {
    let Change { repo, .. } = Change::new("", json!({"a": 100}), json!({"a": 100}));
    let pointer = format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 9000\n", "0".repeat(64));
    repo.write(".gitattributes", "*.bin filter=lfs").write("data.bin", pointer).commit("Add data");
    // The system's settings turn the filter on wherever git-lfs is installed.
    repo.write(".git/no-lfs", "[filter \"lfs\"]\nprocess =\nsmudge =\nclean =\nrequired = false");
    let without_lfs = || {
        let mut command = Command::new(PROGRAM);
        command
            .args(["compare", "main", "topic", "--format", "json"])
            .env("GIT_CONFIG_GLOBAL", repo.path().join(".git/no-lfs"));
        parse(command.envs(repo.cache_variable()).current_dir(repo.path()).output().unwrap())
    };
    let compared = without_lfs();
    assert_eq!(compared.code, 2);
    assert_has(text(&compared.json["headline"]).to_lowercase(), "lfs pointer");

    repo.write(".lfsconfig", "[lfs]\nfetchexclude = *").commit("No benchmark needs the data");
    assert_eq!(without_lfs().code, 0);
}

#[test]
fn a_submodule_that_is_out_of_reach_is_left_empty_unless_the_sides_differ_in_it() {
    let (library, repo) = (Repo::default(), Repo::default());
    library.commit("Library");
    repo.git(&["submodule", "--quiet", "add", library.url(), "vendor"]);
    repo.scripted_config("").script(json!({"a": 100})).commit("Base");
    repo.git(&["submodule", "--quiet", "deinit", "--all"]);
    let newer = library.commit("Newer");
    drop(library);
    repo.branch("topic");
    let same = compare(&repo, &[]);
    assert_eq!(same.code, 0, "{}", same.stderr);
    assert_has(&same.stderr, "were not fetched, and are empty: vendor");

    repo.git(&["update-index", "--cacheinfo", &format!("160000,{newer},vendor")]);
    repo.commit("Move the submodule");
    let moved = compare(&repo, &[]);
    assert_eq!(moved.code, 2);
    assert_has(moved.json.to_string(), "the submodule vendor differs between the sides");
}

#[test]
fn under_sudo_the_callers_repository_is_trusted() {
    if !nix::unistd::Uid::effective().is_root() {
        return;
    }
    let Change { repo, .. } = Change::new("", json!({"a": 100}), json!({"a": 100}));
    assert!(Command::new("chown").args(["-R", "47110"]).arg(repo.path()).status().unwrap().success());
    let called_by = |user| {
        let mut command = crate::program_in(&repo);
        command.args(["compare", "main", "topic"]).env("GIT_CONFIG_GLOBAL", "/dev/null").env("SUDO_UID", user);
        command
    };
    crate::refused(&mut called_by("47111"));
    crate::succeeded(called_by("47110").output().unwrap());
}
