//! What asv has measured, and what we measure after it, form one line.

use std::collections::BTreeSet;
use std::process::Command;

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Service, python};
use serde_json::{Value, json};

use super::Suite;
use crate::history::trends::indexed;
use crate::{PROGRAM, assert_has, succeeded, text};

const MODULE: &str = r#"import abc, functools
from asv_runner.benchmarks.mark import parameterize
class Thing: pass
class Shared(abc.ABC):
    params = [[10, 2.5], ['a', 'two\nlines']]
    @abc.abstractmethod
    def data(self): pass
    def track_inherited(self, size, text): return size
class Child(Shared):
    def data(self): pass
class Objects:
    params = [Thing(), Thing(), len, lambda: 0, functools.partial(lambda: 0), functools.partial(lambda: 1), (1,), None]
    def track_flat(self, thing): return 1
@parameterize({'n': [1], 'kind': ['é']})
def track_decorated(n, kind): return 1
def TrackCamel(): return 7
TrackCamel.unit = 'seconds'
def helper(): return 1
helper.benchmark_name, helper.pretty_name = 'old.Name.track_kept', 'Pretty'
def time_call(): sum(range(10000))
def timeraw_code(): return 'sum(range(100000))'
def peakmem_all(): pass
def mem_list(): return [1]
def _track_private(): return 1
"#;

/// Each series as its name, metric and unit.
fn series<'a>(entries: impl Iterator<Item = (&'a Value, &'a Value, &'a Value)>) -> BTreeSet<[&'a str; 3]> {
    entries.map(|(name, metric, unit)| [text(name), text(metric), text(unit)]).collect()
}

#[tokio::test]
async fn names_and_units_are_those_of_asv_run_and_imported_history_goes_on() {
    let files = [
        ("benchmarks/__init__.py", "def track_at_top(): return 1"),
        ("benchmarks/deep/__init__.py", ""),
        ("benchmarks/deep/a.py", MODULE),
    ];
    let suite = Suite::new(&files, "shards = 2");
    let (repo, home) = (&suite.repo, tempfile::tempdir().unwrap());
    let first = repo.switch("main").git(&["rev-parse", "HEAD"]);
    for arguments in [&["machine", "--yes"][..], &["run", "--quick", "--python=same", "--set-commit-hash", &first]] {
        let mut asv = Command::new(python());
        succeeded(
            asv.args(["-m", "asv"]).args(arguments).env("HOME", home.path()).current_dir(repo.path()).output().unwrap(),
        );
    }
    let results = home.path().join("results");
    std::fs::rename(repo.path().join("results"), &results).unwrap();

    let compared = suite.compare(&["--budget", "30s"]).json;
    let rows = compared["benchmarks"].as_array().unwrap();
    let ours = series(rows.iter().map(|row| (&row["name"], &row["metric"], &row["unit"])));
    assert_eq!(ours.len(), 20, "{ours:#?}");

    let service = Service::start_with(PROGRAM, &["serve"], &[("PHOTOFINISH_CALIBRATE_AFTER", "never")]).await;
    service.add(repo, &["--public"]);
    let testbed = text(&compared["suites"][0]["testbed"]);
    let import = ["import", results.to_str().unwrap(), "--repo", REPOSITORY, "--suite", "asv", "--testbed", testbed];
    succeeded(service.command(&import).output().unwrap());
    let trends = indexed(&service).await;
    let imported = trends["benchmarks"].as_array().unwrap().iter();
    assert_eq!(ours, series(imported.map(|trend| (&trend["name"], &trend["metric"], &trend["unit"]))));

    let config = std::fs::read_to_string(repo.path().join("photofinish.toml")).unwrap();
    let second = repo.write("photofinish.toml", config + "\nfilter = 'TrackCamel|track_kept'").commit("Second");
    let third = repo.commit("Third");
    service.deliver("push", &payloads::push("main", &second, &third)).await;
    let path = "/benchmark?name=deep.a.TrackCamel";
    let history = service.until(path, |history| history["lines"][0]["points"].as_array().unwrap().len() == 3).await;
    assert_eq!(history["testbeds"], json!([testbed]));
    let points = history["lines"][0]["points"].as_array().unwrap();
    assert_eq!(points.iter().map(|point| point["raw"].as_f64().unwrap()).collect::<Vec<_>>(), [7e9; 3]);
    assert_eq!([&points[0]["note"], &points[2]["note"]], [&Value::Null; 2]);
    assert_has(text(&points[1]["note"]), "The values before are imported");
    assert_has(service.page(&format!("/repos/{REPOSITORY}{path}")).await, "Photofinish measures from here on");
}
