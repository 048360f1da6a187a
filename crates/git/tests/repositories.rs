#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use std::fs;
use std::path::Path;
use std::process::Command;

use photofinish_core::model::Sha;
use photofinish_git::{Cancel, CloneUrl, GitError, Mirror, WorkTree};
use photofinish_testkit::Repo;
use tempfile::TempDir;

fn sha(text: String) -> Sha {
    text.parse().unwrap()
}

fn mirror(root: &Path, repo: &Repo) -> Mirror {
    let mirror = Mirror::open(root, "key", &repo.url().parse().unwrap(), &Cancel::default()).unwrap();
    mirror.update().unwrap();
    mirror
}

/// Every file's path, size and time of last change. git renews the time of an object that it reuses.
fn fingerprint(directory: &Path) -> String {
    let format = ["-path", "*/.git/objects/*", "-printf", "%p %s\n", "-o", "-printf", "%p %s %T@\n"];
    String::from_utf8(Command::new("find").arg(directory).args(format).output().unwrap().stdout).unwrap()
}

fn check_out_as_it_is(work_tree: &Path, scratch: &Path) -> Result<bool, GitError> {
    let work_tree = WorkTree::find(work_tree, &Cancel::default())?;
    let (head, mirror) = (work_tree.resolve("HEAD")?, work_tree.mirror(&scratch.join("mirror"))?);
    let snapshot = work_tree.snapshot(&head, &mirror)?;
    mirror.checkout(snapshot.as_ref().unwrap_or(&head), &scratch.join("copy"))?;
    Ok(snapshot.is_some())
}

#[test]
fn a_snapshot_has_the_edits_and_leaves_the_repository_untouched() {
    let (repo, scratch) = (Repo::default(), TempDir::new().unwrap());
    repo.write("edited", "old")
        .write("deleted", "x")
        .write("staged away", "x")
        .write(".gitignore", "ignored\n")
        .commit("One");
    repo.git(&["tag", "v1"]);
    repo.git(&["rm", "--quiet", "staged away"]);
    repo.write("edited", "new")
        .write("src/größe new", "y")
        .write("ignored", "z")
        .write("env/pyvenv.cfg", "")
        .write("env/bin/pip", "");
    fs::remove_file(repo.path().join("deleted")).unwrap();
    let before = fingerprint(repo.path());

    assert!(check_out_as_it_is(&repo.path().join("src"), scratch.path()).unwrap());

    assert_eq!(fingerprint(repo.path()), before);
    let copy = scratch.path().join("copy");
    assert_eq!(fs::read_to_string(copy.join("edited")).unwrap(), "new");
    assert!(copy.join("src/größe new").exists());
    assert!(["deleted", "staged away", "ignored", "env"].iter().all(|name| !copy.join(name).exists()));
    assert!(repo.git(&["-C", copy.to_str().unwrap(), "describe", "--tags"]).starts_with("v1-1-"));
}

#[test]
fn a_shallow_clone_can_be_copied() {
    let (origin, scratch) = (Repo::default(), TempDir::new().unwrap());
    origin.commit("One");
    origin.write("file", "two").commit("Two");
    let shallow = scratch.path().join("shallow");
    origin.git(&["clone", "--quiet", "--depth=1", &format!("file://{}", origin.url()), shallow.to_str().unwrap()]);
    fs::write(shallow.join("file"), "edited").unwrap();
    assert!(check_out_as_it_is(&shallow, scratch.path()).unwrap());
    assert_eq!(fs::read_to_string(scratch.path().join("copy/file")).unwrap(), "edited");
}

#[test]
fn submodules_are_checked_out_and_edits_inside_one_are_refused() {
    let (library, repo) = (Repo::default(), Repo::default());
    library.write("codec.c", "code").commit("Library");
    repo.git(&["submodule", "--quiet", "add", library.url(), "vendor"]);
    repo.commit("Project");
    drop(library);
    let scratch = TempDir::new().unwrap();
    assert!(!check_out_as_it_is(repo.path(), scratch.path()).unwrap());
    assert!(scratch.path().join("copy/vendor/codec.c").exists());

    repo.write("vendor/codec.c", "edited");
    let refusal = check_out_as_it_is(repo.path(), TempDir::new().unwrap().path());
    assert!(matches!(refusal, Err(GitError::DirtySubmodule(path)) if path == "vendor"));
}

#[test]
fn a_mirror_finds_a_commit_that_only_a_pull_ref_has() {
    let (repo, root) = (Repo::default(), TempDir::new().unwrap());
    let base = sha(repo.commit("Base"));
    let head = sha(repo.branch("topic").write("file", "head").commit("Head"));
    repo.git(&["update-ref", "refs/pull/7/head", head.as_str()]);
    repo.switch("main").git(&["branch", "-D", "topic"]);
    let tip = sha(repo.commit("Later"));

    let mirror = mirror(root.path(), &repo);
    mirror.ensure(&head, Some(7)).unwrap();
    assert_eq!(mirror.merge_base(&tip, &head).unwrap(), Some(base.clone()));
    assert_eq!(mirror.commits_between(&base, &head, 10).unwrap()[0].subject, "Head");
    mirror.checkout(&head, &root.path().join("copy")).unwrap();
    assert!(root.path().join("copy/file").exists());
    assert!(matches!(mirror.ensure(&sha("1".repeat(40)), Some(8)), Err(GitError::MissingCommit { .. })));
}

#[test]
fn a_mirror_recovers_from_a_fetch_that_was_killed() {
    let (repo, root) = (Repo::default(), TempDir::new().unwrap());
    repo.commit("One");
    drop(mirror(root.path(), &repo));
    let directory =
        fs::read_dir(root.path()).unwrap().map(|entry| entry.unwrap().path()).find(|path| path.is_dir()).unwrap();
    fs::write(directory.join("refs/heads/main.lock"), "").unwrap();
    let second = sha(repo.commit("Two"));
    assert_eq!(mirror(root.path(), &repo).branch_tip("main").unwrap(), Some(second));
}

#[test]
fn a_linked_config_is_followed_only_inside_the_commit() {
    let (repo, root) = (Repo::default(), TempDir::new().unwrap());
    let link = |target: &Path| {
        let _ = fs::remove_file(repo.path().join("photofinish.toml"));
        std::os::unix::fs::symlink(target, repo.path().join("photofinish.toml")).unwrap();
        sha(repo.commit("Link"))
    };
    repo.write("ci/bench.toml", "[[suite]]\nname = \"s\"\nharness = \"native\"\nrun = \"x\"\n");
    let (inside, outside) = (link(Path::new("ci/bench.toml")), link(&repo.path().join("ci/bench.toml")));
    let mirror = mirror(root.path(), &repo);
    assert_eq!(mirror.config_at(&inside).unwrap().unwrap().unwrap().suites[0].name(), "s");
    assert!(mirror.config_at(&outside).unwrap().is_none());
}

#[test]
fn a_clone_url_is_no_option_and_shows_no_password() {
    for bad in ["--upload-pack=x", "ext::sh -c x", "relative/path", "ftp://host/x", ""] {
        assert!(bad.parse::<CloneUrl>().is_err(), "{bad}");
    }
    assert!("git@example.invalid:acme/arrays.git".parse::<CloneUrl>().is_ok());

    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url: CloneUrl = format!("http://user:hunter2@{closed_port}/x.git").parse().unwrap();
    let root = TempDir::new().unwrap();
    let error = Mirror::open(root.path(), "key", &url, &Cancel::default()).unwrap().update().unwrap_err();
    assert!(!format!("{url} {error}").contains("hunter2"));
    assert_eq!(Command::new("grep").args(["-rq", "hunter2"]).arg(root.path()).status().unwrap().code(), Some(1));
}
