//! `photofinish init` builds the project as `asv.conf.json` says.

use std::process::Command;

use photofinish_testkit::Repo;

use crate::measuring::drivers::example;
use crate::{PROGRAM, assert_has, init, parse, refused, row, run_compare, succeeded};

const PROJECT: &str = "[project]\nname = 'a'\nrequires-python = '>=3.11'\ndependencies = ['NumPy >=2.1']";

fn with_conf(conf: &str) -> Repo {
    let repo = Repo::default();
    repo.write("bench/asv.conf.json", conf).write("bench/benchmarks/__init__.py", "").write("pyproject.toml", PROJECT);
    repo
}

/// The suite's `setup` and `run`.
fn commands(repo: &Repo) -> [String; 2] {
    let config: toml::Value = toml::from_str(&succeeded(init(repo, &["--print"]))).unwrap();
    ["setup", "run"].map(|key| config["suite"][0][key].as_str().unwrap().to_owned())
}

#[test]
fn the_example_runs_with_the_config_that_init_writes() {
    let repo = example("asv");
    succeeded(init(&repo, &["--force"]));
    let compared = parse(run_compare(
        &repo,
        &["main", "slower", "--format", "json", "--threshold", "25%", "--config", "photofinish.toml"],
    ));
    let statuses =
        ["checksum", "control"].map(|name| &row(&compared.json, &format!("sums.Sums.time_{name}(65536)"))["status"]);
    assert_eq!(statuses, ["regression", "untouched"]);
}

#[test]
fn build_and_install_commands_run_with_their_placeholders_and_variables() {
    let conf = r#"{
        // The project is in a folder, and the suite has another name.
        "project": "a b", "repo": "..", "repo_subdir": "the lib", "benchmark_dir": "../suite",
        "matrix": {"env": {"SIZE": ["it's 3", "4"], "UNSET": null}, "env_nobuild": {"LATER": "$HOME"}},
        "build_command": [
            "return-code=0,1 false",
            "NAME={project} python build.py {build_cache_dir}/made.py {{x}}",
        ],
        "install_command": "in-dir={env_dir} sh -c 'cp \"$0\"/made.py lib/python*/site-packages' {build_cache_dir}",
    }"#;
    let build = "import os, sys\nseen = [*map(os.getenv, ['NAME', 'SIZE', 'LATER']), sys.argv[2]]\n\
                 open(sys.argv[1], 'w').write(f'SEEN = {seen}')";
    let benchmark = "import made, os\ndef track_seen():\n    assert made.SEEN == ['a b', \"it's 3\", None, '{x}'], made.SEEN\n    \
                     assert [*map(os.getenv, ['SIZE', 'LATER', 'UNSET'])] == [\"it's 3\", '$HOME', None]\n    return 1";
    let repo = Repo::default();
    repo.write("bench/asv.conf.jsonc", conf).write("the lib/build.py", build).write("suite/__init__.py", benchmark);
    repo.commit("First");
    succeeded(init(&repo, &[]));
    let compared = parse(run_compare(&repo, &["HEAD", "HEAD", "--format", "json"]));
    assert_eq!(compared.code, 0, "{:#}\n{}", compared.json, compared.stderr);
}

#[test]
fn a_release_of_the_project_that_is_installed_already_is_replaced() {
    let manifest = "[project]\nname = 'json5'\nversion = '0.18.0'\n[tool.setuptools]\npy-modules = ['json5']";
    let repo = Repo::default();
    repo.write("pyproject.toml", manifest).write("json5.py", "from json import loads\nOURS = 1");
    repo.write("benchmarks/__init__.py", "import json5\ndef track_it(): return json5.OURS");
    let conf =
        r#"{"matrix": {"json5": "0.18.0"}, "build_command": "pip wheel --no-build-isolation -w {build_cache_dir} ."}"#;
    repo.write("asv.conf.json", conf).commit("First");
    succeeded(init(&repo, &[]));
    let compared = parse(run_compare(&repo, &["HEAD", "HEAD", "--format", "json"]));
    assert_eq!(compared.code, 0, "{:#}", compared.json);
}

#[test]
fn the_environment_is_the_first_that_the_matrix_and_the_project_allow() {
    let conf = r#"{"repo": "https://example.invalid/a.git", "environment_type": "rattler", "conda_channels": ["x", "y"],
        "pythons": ["3.9", "3.11", "3.12"], "exclude": [{"environment_type": "(?!uv).*", "python": "3.11", "req": {"dask": "20.*"}}, {"sys_platform": "win32"}],
        "matrix": {"req": {"numpy": "1.24", "dask": ["2024.1", "1.0"], "scipy": [], "xgboost": [null, ""], "pip+emcee": "3"}}}"#;
    let repo = with_conf(conf);
    let [setup, run] = commands(&repo);
    assert_has(&setup, "# The matrix has numpy 1.24, but the project needs 2.1 or later.\n");
    assert_has(
        &setup,
        "micromamba create -y -q -p \"$PWD/.venv\" -c x -c y -c conda-forge 'python=3.11' pip 'dask=1.0' numpy scipy\n",
    );
    assert_has(&setup, "pip install 'emcee==3'\n");
    assert_eq!(run, ".venv/bin/python -m photofinish_worker.asv bench/asv.conf.json");

    repo.write("bench/environment.yml", "");
    assert_has(&commands(&repo)[0], "-f bench/environment.yml\nmicromamba install");
    let [setup, _] = commands(&with_conf(r#"{"repo": "..", "pythons": ["3.12"], "matrix": {"scipy": ["1.15"]}}"#));
    assert_has(&setup, "python3.12 -m venv .venv || micromamba create");
    assert_has(&setup, "pip install 'scipy==1.15'\n");
}

#[test]
fn a_config_that_cannot_be_used_is_refused_with_its_cause() {
    for (conf, cause) in [
        ("{\n\"repo\": \".\"\n\"version\": 1}", "line 3"),
        ("", "malformed"),
        ("[]", "one object"),
        (&"[".repeat(100_000), "the limit is"),
        ("{pythons: '3.12'}", "`pythons`"),
        ("{matrix: {numpy: [1.2]}}", "`numpy` must be text or null"),
        ("{matrix: {env: {'A; b': 'c'}}}", "no name of a variable"),
        ("{build_command: 'make {target}'}", "{target}"),
        ("{benchmark_dir: 'astropy-benchmarks'}", "another repository"),
    ] {
        let repo = with_conf(conf);
        let message = refused(Command::new(PROGRAM).arg("init").current_dir(repo.path()));
        assert_has(&message, "bench/asv.conf.json: ");
        assert_has(&message, cause);
        assert!(!repo.path().join("photofinish.toml").exists());
    }
}
