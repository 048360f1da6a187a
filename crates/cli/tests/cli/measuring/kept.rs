//! The checkouts and set-ups that `compare` keeps between runs.

use std::fs;
use std::process::Command;

use photofinish_testkit::{Process, Repo, python};
use tempfile::TempDir;

use crate::{Compared, PROGRAM, assert_has, parse, row, run_compare, succeeded};

/// The benchmark's time is what `cost.py` says. The set-up can put another copy of that module first on the path.
const RUN: &str = r#"import json, sys
sys.path[:0] = ["installed", "."]
import cost
json.dump({"a": cost.NS}, open("script.json", "w"))
exec(open("worker.py").read())
"#;

struct Edited {
    repo: Repo,
    outside: TempDir,
}

impl Edited {
    fn new(setup: &str) -> Self {
        let (repo, outside) = (Repo::default(), TempDir::new().unwrap());
        let notes = outside.path().display();
        let setup = format!("OUTSIDE={notes}; echo -n \"$(basename $PWD) \" >>$OUTSIDE/set-ups; {setup}");
        let run = format!("test ! -e {notes}/stopped && test ! -e left-over && {} -IS run.py", python().display());
        let config = format!("[[suite]]\nname = 's'\nharness = 'native'\nsetup = {setup:?}\nrun = {run:?}\n");
        repo.script(serde_json::json!({})).write("photofinish.toml", config).write("run.py", RUN);
        fs::remove_file(repo.path().join("script.json")).unwrap();
        repo.write("cost.py", "NS = 100\n").write("notes.txt", "").commit("Base");
        Self { repo, outside }
    }

    fn compare(&self, flags: &[&str]) -> Compared {
        parse(run_compare(&self.repo, &[&["main", "--format", "json"], flags].concat()))
    }

    /// Edits the work tree and compares. Returns the figure, and the sides that were set up.
    fn after(&self, file: &str, text: &str) -> (String, String) {
        self.repo.write(file, text);
        let compared = self.compare(&[]);
        (row(&compared.json, "a")["display"].as_str().unwrap_or(&compared.stderr).to_owned(), self.take_set_ups())
    }

    fn take_set_ups(&self) -> String {
        let path = self.outside.path().join("set-ups");
        let sides = fs::read_to_string(&path).unwrap_or_default();
        fs::write(path, "").unwrap();
        sides.trim().to_owned()
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(args).envs(self.repo.cache_variable()).current_dir(self.repo.path());
        command
    }
}

#[track_caller]
fn assert_gives(found: (String, String), figure: &str, set_ups: &str) {
    assert_eq!((found.0.as_str(), found.1.as_str()), (figure, set_ups));
}

#[test]
fn an_edit_that_the_set_up_never_read_is_measured_with_no_set_up() {
    let edited = Edited::new("git describe --always --dirty");
    assert_gives(edited.after("cost.py", "NS = 200\n"), "×2.0 slower", "head base");
    assert_gives(edited.after("cost.py", "NS = 300\n"), "×3.0 slower", "");
    assert_gives(edited.after("cost.py", "NS = 300\n"), "×3.0 slower", "");
    assert_gives(edited.after("notes.txt", "Not Python."), "×3.0 slower", "head");
    assert_gives(edited.after("new.py", ""), "×3.0 slower", "head");
    // Base moves too.
    edited.repo.write("cost.py", "NS = 150\n").git(&["commit", "--quiet", "--message=Slower", "cost.py"]);
    assert_gives(edited.after("cost.py", "NS = 600\n"), "×4.0 slower", "");
}

#[test]
fn a_set_up_that_has_taken_a_copy_of_the_edited_file_runs_again() {
    for copy in [
        "sed s/NS/NS=N/ cost.py >installed/cost.py",
        "ln cost.py installed",
        "git archive HEAD cost.py | tar -xC installed",
    ] {
        let edited = Edited::new(&format!("mkdir installed && {copy}"));
        assert_gives(edited.after("cost.py", "NS = 200\n"), "×2.0 slower", "head base");
        assert_gives(edited.after("cost.py", "NS = 300\n"), "×3.0 slower", "head");
    }
}

/// A build backend that needs no download. Its wheel holds `cost.py`, and whatever `more` adds.
fn backend(more: &str) -> String {
    format!(
        r#"import zipfile
def build_wheel(directory, *_, **__):
    with zipfile.ZipFile(directory + "/cost-1-py3-none-any.whl", "w") as wheel:
        wheel.write("src/cost.py", "cost.py")
        {more}
        wheel.writestr("cost-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: cost\nVersion: 1\n")
        wheel.writestr("cost-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("cost-1.dist-info/RECORD", "".join(name + ",,\n" for name in wheel.namelist()))
    return "cost-1-py3-none-any.whl"
"#
    )
}

#[test]
fn a_copy_that_pip_has_installed_is_updated_unless_the_build_made_more_of_it() {
    for (more, set_ups) in [("", ""), ("wheel.writestr('compiled.bin', open('src/cost.py').read()[::-1])", "head")] {
        let Edited { repo, outside } = Edited::new("true");
        let python = python().display().to_string();
        let setup = format!(
            "{python} -m pip install --no-index --no-build-isolation --disable-pip-version-check --target installed ."
        );
        repo.write(
            "photofinish.toml",
            format!("[[suite]]\nname = 's'\nharness = 'native'\nsetup = '{setup}'\nrun = '{python} -IS run.py'"),
        );
        repo.write("pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']");
        repo.write("backend.py", backend(more)).write("src/cost.py", "NS = 100\n").git(&["rm", "--quiet", "cost.py"]);
        repo.commit("Make a package");
        let edited = Edited { repo, outside };
        assert_eq!(edited.after("src/cost.py", "NS = 200\n").0, "×2.0 slower");
        edited.repo.write("src/cost.py", "NS = 300\n");
        let again = edited.compare(&[]);
        let was_set_up =
            ["base", "head"].into_iter().filter(|side| again.stderr.contains(&format!("Setting up {side}")));
        assert_gives(
            (crate::text(&row(&again.json, "a")["display"]).to_owned(), was_set_up.collect()),
            "×3.0 slower",
            set_ups,
        );
    }
}

#[test]
fn a_source_that_cargo_did_not_need_to_read_again_still_counts() {
    // As cargo does, it builds only if the source is newer than the build that it has kept.
    let build = "mkdir -p target/release/.fingerprint target/release/deps installed; touch target/.rustc_info.json; \
        [ target/release/deps/cost.rlib -nt cost.py ] || cp cost.py target/release/deps/cost.rlib; \
        (cat target/release/deps/cost.rlib; echo) >installed/cost.py";
    let edited = Edited::new(build);
    edited.after("cost.py", "NS = 200\n");
    assert_gives(edited.after("notes.txt", "Not Python."), "×2.0 slower", "head");
    assert_gives(edited.after("cost.py", "NS = 300\n"), "×3.0 slower", "head");
}

#[test]
fn a_package_copied_from_elsewhere_is_reused_on_both_sides_or_on_neither() {
    let edited =
        Edited::new(r#"mkdir a.dist-info; echo '{"url": "file:///a", "dir_info": {}}' >a.dist-info/direct_url.json"#);
    edited.after("cost.py", "NS = 200\n");
    assert_gives(edited.after("cost.py", "NS = 300\n"), "×3.0 slower", "");
    assert_gives(edited.after("notes.txt", "Not Python."), "×3.0 slower", "head base");
}

#[test]
fn what_a_run_adds_is_removed_and_what_it_changes_is_set_up_again() {
    let edited = Edited::new("echo 1 >made");
    edited.after("cost.py", "NS = 200\n");
    let cache = edited.repo.cache_variable()[0].1.join("photofinish/compare");
    let kept = fs::read_dir(cache).unwrap().next().unwrap().unwrap().path();
    fs::write(kept.join("head/left-over"), "").unwrap();
    fs::write(kept.join("base/made"), "22").unwrap();
    assert_gives(edited.after("cost.py", "NS = 300\n"), "×3.0 slower", "base");
}

#[test]
fn a_side_that_does_not_start_with_its_kept_set_up_is_set_up_again() {
    let edited = Edited::new("rm -f $OUTSIDE/stopped");
    edited.after("cost.py", "NS = 200\n");
    fs::write(edited.outside.path().join("stopped"), "").unwrap();
    assert_gives(edited.after("cost.py", "NS = 300\n"), "×3.0 slower", "head");
    // An edit that breaks head does not cost base's set-up.
    edited.repo.write("cost.py", "NS = \n");
    assert_eq!((edited.compare(&[]).code, edited.take_set_ups().as_str()), (2, "head"));
    assert_gives(edited.after("cost.py", "NS = 400\n"), "×4.0 slower", "head");
}

#[test]
fn other_commands_or_variables_need_another_set_up() {
    let edited = Edited::new("true");
    edited.compare(&[]);
    edited.compare(&["--head-setup", "true"]);
    edited.compare(&["--head-setup", "true"]);
    assert_eq!(edited.take_set_ups(), "head base head head");
    succeeded(edited.command(&["compare", "main"]).env("CC", "another-compiler").output().unwrap());
    assert_eq!(edited.take_set_ups(), "head base");
}

#[test]
fn a_further_command_on_head_runs_each_time_in_a_suite_with_no_set_up_of_its_own() {
    let edited = Edited::new("true");
    let config = fs::read_to_string(edited.repo.path().join("photofinish.toml")).unwrap();
    let lines: Vec<&str> = config.lines().filter(|line| !line.starts_with("setup")).collect();
    edited.repo.write("photofinish.toml", lines.join("\n")).commit("Drop the set-up");
    let command = format!("echo -n 'head ' >>{}/set-ups", edited.outside.path().display());
    edited.compare(&["--head-setup", &command]);
    edited.compare(&["--head-setup", &command]);
    assert_eq!(edited.take_set_ups(), "head head");
}

#[test]
fn the_cache_can_be_bypassed_limited_and_cleared() {
    let edited = Edited::new("head -c 3000000 /dev/urandom >data");
    let cache = |action| succeeded(edited.command(&["cache", action]).output().unwrap());
    edited.compare(&["--no-cache"]);
    assert_has(cache("show"), "holds 0 B");
    let limited = edited.command(&["compare", "main"]).env("PHOTOFINISH_CACHE_SIZE", "5MB").output().unwrap();
    assert_has(String::from_utf8_lossy(&limited.stderr), "larger than PHOTOFINISH_CACHE_SIZE");
    assert_has(cache("show"), "holds 0 B");
    edited.take_set_ups();
    for flags in [&[][..], &["--no-cache"], &[]] {
        edited.compare(flags);
    }
    assert_eq!(edited.take_set_ups(), "head base head base");
    assert_has(cache("clear"), "Removed 6");
    edited.compare(&[]);
    assert_eq!(edited.take_set_ups(), "head base");
}

#[tokio::test]
async fn two_comparisons_at_once_do_not_share_checkouts() {
    let edited = Edited::new("true");
    let mut first = Process::spawn(&mut edited.command(&["compare", "main", "--head-setup", "echo began; sleep 600"]));
    first.line_after("\nbegan").await;
    edited.repo.write("cost.py", "NS = 200\n");
    let second = edited.compare(&[]);
    assert_eq!(second.code, 1);
    assert_has(second.stderr, "another comparison is using the kept checkouts");
}
