use photofinish_core::config::Policy;
use photofinish_core::judge::match_sides;
use photofinish_core::model::BenchmarkRun;

/// For each of head's names, base's.
fn counterparts(base: &[&str], head: &[&str]) -> Vec<Option<String>> {
    let runs =
        |names: &[&str]| names.iter().map(|name| BenchmarkRun::new((*name).to_owned(), None)).collect::<Vec<_>>();
    let (base, head) = (runs(base), runs(head));
    let sides = match_sides(&Policy::default(), &base, &head);
    sides.iter().take(head.len()).map(|(base, _)| base.map(|run| run.name.clone())).collect()
}

#[test]
fn a_benchmark_that_moved_is_known_in_each_harnesss_spelling() {
    for (old, new) in [
        ("a.py::test_f[x::y-1]", "b/c.py::TestF::test_f[x::y-1]"),
        ("old::sort", "sort"),
        ("example.org/a.BenchmarkF/size=1.5", "example.org/a/b.BenchmarkF/size=1.5"),
        ("io.Read.time_f(10, 'a.b')", "store.time_f(10, 'a.b')"),
        ("org.example.Old.parse", "org.example.text.New.parse"),
    ] {
        assert_eq!(counterparts(&[old], &[new]), [Some(old.to_owned())]);
    }
}

#[test]
fn nothing_is_joined_on_a_guess() {
    for (old, new) in [("a.py::test_f[1]", "b.py::test_f[2]"), ("read.json", "write.json"), ("read/1.5", "write/2.5")] {
        assert_eq!(counterparts(&[old], &[new]), [None]);
    }
    assert_eq!(counterparts(&["a.py::A::test_f", "a.py::B::test_f"], &["a.py::C::test_f"]), [None]);
}
