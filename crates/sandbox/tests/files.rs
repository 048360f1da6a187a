//! What is done to a job's files, which the job may have filled with links.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use photofinish_sandbox::{Mounts, files, refusal_to_expose};
use tempfile::TempDir;

/// `job/link` leads to `outside`, which holds a file of a mebibyte.
fn job_with_a_link() -> TempDir {
    let root = TempDir::new().unwrap();
    ["job/plain", "outside"].iter().for_each(|name| fs::create_dir_all(root.path().join(name)).unwrap());
    fs::write(root.path().join("outside/file"), vec![1; 1 << 20]).unwrap();
    symlink(root.path().join("outside"), root.path().join("job/link")).unwrap();
    root
}

#[test]
fn a_path_through_a_link_is_told_from_a_plain_one() {
    let root = job_with_a_link();
    let has_no_link = |path| files::has_no_link(&root.path().join("job"), Path::new(path));
    assert_eq!(["plain/new", "link/file"].map(has_no_link), [true, false]);
}

#[test]
fn removing_a_jobs_files_leaves_what_its_links_lead_to() {
    let root = job_with_a_link();
    files::remove(&root.path().join("job")).unwrap();
    assert_eq!(["job", "outside/file"].map(|name| root.path().join(name).exists()), [false, true]);
}

#[test]
fn what_a_link_leads_to_does_not_count_against_the_disk_limit() {
    let root = job_with_a_link();
    let is_large = |name| files::size(&[&root.path().join(name)]) >= 1 << 20;
    assert_eq!(["job", "outside"].map(is_large), [false, true]);
}

#[test]
fn a_job_knows_its_directories_by_fixed_paths() {
    let [checkout, temporary, home, downloads, results, support, sockets] =
        ["a", "b", "c", "d", "e", "f", "g"].map(|name| Path::new("/work").join(name));
    let mounts = Mounts { checkout, temporary, home, downloads, results, support, sockets };
    let inner = ["/work/a/src", "/work/b", "/work/ab"].map(|path| mounts.path_in_sandbox(Path::new(path)));
    assert_eq!(inner, ["/job/checkout/src", "/tmp", "/work/ab"].map(Path::new));
}

#[test]
fn what_a_job_has_of_its_own_cannot_be_exposed() {
    for path in ["/", "/proc", "/etc", "/job/home", "/usr/../root", "usr"] {
        assert!(refusal_to_expose(Path::new(path)).is_some(), "{path}");
    }
    assert_eq!(refusal_to_expose(Path::new("/usr")), None);
}
