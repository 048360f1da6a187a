//! Suites whose two sides would run one copy of the project.

use photofinish_testkit::Repo;
use tempfile::TempDir;

use crate::{Compared, assert_has, compare, row, text};

/// A program that lives long enough to be seen, and takes three times as long on head.
fn project(harness: &str, setup: &str, run: &str) -> Repo {
    let repo = Repo::default();
    let config =
        format!("threshold = '40%'\n[[suite]]\nname = 's'\nharness = {harness:?}\nsetup = {setup:?}\nrun = {run:?}");
    repo.write("photofinish.toml", config)
        .write("main.c", "int work(void); int main(void) { return work(); }")
        .write("bench.py", "import work\n");
    let cost = |milliseconds: u32| {
        repo.write("work.c", format!("#include <unistd.h>\nint work(void) {{ return usleep({milliseconds}000); }}"))
            .write("src/work.py", format!("import time\ntime.sleep({milliseconds} / 1000)\n"))
    };
    cost(100).commit("Base");
    repo.branch("topic");
    cost(300).commit("Head");
    repo
}

#[track_caller]
fn assert_refused(compared: &Compared, cause: &str) {
    assert_eq!((compared.code, text(&compared.json["gate"])), (2, "not_measured"), "{}", compared.stderr);
    assert_has(text(&compared.json["headline"]), "both sides would run the same code");
    assert_has(text(&compared.json["headline"]), cause);
}

#[test]
fn a_program_or_a_library_that_both_sides_build_in_one_place_is_refused() {
    let shared = TempDir::new().unwrap();
    let place = shared.path().display();
    let install_library = format!(
        "cc -shared -fPIC work.c -o libwork.so && cp libwork.so {place} && cc main.c -o tool -L{place} -lwork -Wl,-rpath,{place}"
    );
    for (setup, run, cause) in [
        (format!("cc main.c work.c -o {place}/tool"), format!("{place}/tool"), "/tool"),
        (format!("cp src/work.py {place}"), format!("python3 -u {place}/work.py"), "/work.py"),
        (install_library, "./tool".to_owned(), "/libwork.so"),
    ] {
        assert_refused(&compare(&project("command", &setup, &run), &[]), cause);
    }
}

#[test]
fn a_copy_that_was_installed_earlier_is_refused_and_a_tool_is_not() {
    let installed = TempDir::new().unwrap();
    let place = installed.path().display();
    let repo = project("command", "cc main.c work.c -o tool", &format!("PATH={place}:$PATH tool"));
    let mut build = std::process::Command::new("cc");
    assert!(
        build
            .args(["main.c", "work.c", "-o", &format!("{place}/tool")])
            .current_dir(repo.path())
            .status()
            .unwrap()
            .success()
    );
    assert_refused(&compare(&repo, &[]), "/tool");

    let setup = format!("cc main.c work.c -o tool && cp /usr/bin/timeout {place}");
    let compared = compare(&project("command", &setup, &format!("{place}/timeout 9 ./tool")), &[]);
    assert_eq!(row(&compared.json, "s")["status"], "regression", "{}", compared.stderr);
}

#[test]
fn python_under_any_harness_must_import_its_own_sides_code() {
    let environment = TempDir::new().unwrap();
    let place = environment.path().display();
    // As `pip install -e .` leaves it.
    let setup = format!(
        "python3 -m venv --without-pip {place} && echo \"$PWD/src\" > $(echo {place}/lib/*/site-packages)/work.pth"
    );
    let compared = compare(&project("command", &setup, &format!("{place}/bin/python bench.py")), &[]);
    assert_refused(&compared, "head imports the project from the other side's checkout");

    let repo = project("pytest", "true", "true");
    repo.pytest_config(&format!("-o pythonpath={place}"), &format!("setup = 'cp src/work.py {place}'"));
    repo.write("test_it.py", "import work\ndef test_it(benchmark): benchmark(int)").commit("Add a test");
    assert_refused(&compare(&repo, &["--config", "photofinish.toml"]), "a copy of the other side's");
}

#[test]
fn cargos_shared_target_directory_is_refused() {
    let (repo, shared) = (Repo::default(), TempDir::new().unwrap());
    let main = |milliseconds: u32| {
        format!(
            r#"fn main() {{
                std::thread::sleep(std::time::Duration::from_millis(100));
                println!(r"[{{{{{{:?}}: {{:?}}, {{:?}}: {{:?}}, {{:?}}: {milliseconds}}}}}]", "name", "a", "unit", "ms", "value");
            }}"#
        )
    };
    repo.write("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n[workspace]")
        .write(".cargo/config.toml", format!("build.target-dir = {:?}", shared.path()))
        .write(
            "photofinish.toml",
            "[[suite]]\nname = 's'\nharness = 'file'\nsetup = 'cargo build'\nrun = 'cargo run -q >$PHOTOFINISH_OUTPUT'",
        );
    repo.write("src/main.rs", main(1)).commit("Base");
    repo.branch("topic").write("src/main.rs", main(3)).commit("Head");
    assert_refused(&compare(&repo, &[]), "CARGO_TARGET_DIR");
}

#[test]
fn a_native_worker_from_a_shared_place_is_refused() {
    let (repo, shared) = (Repo::default(), TempDir::new().unwrap());
    let (place, python) = (shared.path().display(), photofinish_testkit::python());
    let config = format!(
        "[[suite]]\nname = 's'\nharness = 'native'\nsetup = 'cp worker.py {place}'\nrun = '{} -IS {place}/worker.py'",
        python.display()
    );
    repo.write("photofinish.toml", config).script(serde_json::json!({"a": 100})).commit("Base");
    repo.branch("topic").commit("Head");
    assert_refused(&compare(&repo, &[]), "/worker.py");
}
