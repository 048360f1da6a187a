use photofinish_core::config::Config;
use photofinish_core::planning::{Plan, PlanError, SideConfig};

const SUITE: &str = "[[suite]]\nname = \"python\"\nharness = \"pytest\"\nrun = \"pytest\"\n";

fn side(text: &str) -> SideConfig {
    Some(Config::parse("photofinish.toml", text.as_bytes()))
}

#[test]
fn a_wrong_config_names_the_line_and_the_key() {
    for (text, expected) in [
        (format!("treshold = \"5%\"\n{SUITE}"), "line 1, key `treshold`: unknown key"),
        (
            format!("\nthreshold = 5\n{SUITE}"),
            "line 2, key `threshold`: invalid type: integer `5`, expected text in quotes",
        ),
        (format!("threshold = \"0.05\"\n{SUITE}"), "line 1, key `threshold`: \"0.05\" is not a percentage"),
        (format!("threshold = \"nan%\"\n{SUITE}"), "line 1, key `threshold`"),
        (format!("threshold = 5%\n{SUITE}"), "line 1, key `threshold`"),
        (format!("budget = \"soon\"\n{SUITE}"), "line 1, key `budget`"),
        (format!("{SUITE}filter = \"(\"\n"), "line 5, key `suite.filter`: not a valid regular expression"),
        (format!("{SUITE}threshold = \"2%\"\n"), "line 5, key `suite.threshold`: unknown key"),
        (
            SUITE.replace("\"pytest\"\nrun", "\"pytset\"\nrun"),
            "line 3, key `suite.harness`: unknown value `pytset`, expected",
        ),
        (SUITE.replace("run = \"pytest\"\n", ""), "line 1, key `suite`: missing key `run`"),
        (SUITE.replace("\"python\"", "\"\""), "line 2, key `suite.name`"),
        (format!("{SUITE}{SUITE}"), "line 6, key `suite.name`: another suite is already named \"python\""),
        (SUITE.replace("name ", "name\u{a0}"), "the line holds a non-breaking space"),
        (format!("{SUITE}[[suite.rule]]\nmatch = 'a'\n"), "line 5, key `suite.rule`: a rule needs `threshold`"),
        (format!("{SUITE}[[suite.rule]]\nignore = true\n"), "line 5, key `suite.rule`: missing key `match`"),
        (format!("{SUITE}[[suite.rule]]\nmatch = '*'\nignore = true"), "line 6, key `suite.rule.match`: not a valid"),
        (format!("{SUITE}[suite.renamed]\na = ''\n"), "key `suite.renamed`: a name cannot be empty"),
        (format!("{SUITE}memory_threshold = true\n"), "line 5, key `suite.memory_threshold`"),
        (String::new(), "no suite is defined"),
    ] {
        let error = side(&text).unwrap().unwrap_err().to_string();
        assert!(error.starts_with("photofinish.toml, line ") && error.contains(expected), "{error}");
    }
}

#[test]
fn a_config_reads_the_same_however_it_was_saved() {
    let text = format!("# größe\nthreshold = \"2%\"\n{SUITE}setup = \"\"\"\none\ntwo\n\"\"\"\n");
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), text.replace('\n', "\r\n").into_bytes(), utf16] {
        let config = Config::parse("file", &bytes).unwrap();
        assert_eq!(config.threshold.to_string(), "2%");
        assert_eq!(config.suites[0].setup.as_ref().unwrap().as_str(), "one\ntwo\n");
    }
    assert!(Config::parse("file", b"\n# gr\xf6\xdfe\n").unwrap_err().to_string().contains("line 2: not valid UTF-8"));
    assert!(Config::parse("file", &vec![b' '; 2 << 20]).unwrap_err().to_string().contains("limit of 1 MiB"));
}

#[test]
fn head_chooses_its_commands_but_cannot_loosen_its_gate() {
    let head = format!("threshold = \"90%\"\nbudget = \"1s\"\n{SUITE}optional = true\nfilter = \"nothing\"\n")
        .replace("run = \"pytest\"", "run = \"pytest new\"");
    let added = SUITE.replace("python", "added");
    let plan = Plan::new(side(SUITE), side(&format!("{head}{added}"))).unwrap();

    let [kept, added] = &plan.suites[..] else { panic!("{plan:?}") };
    assert_eq!(
        (kept.base.as_ref().unwrap().run.as_str(), kept.head.as_ref().unwrap().run.as_str()),
        ("pytest", "pytest new")
    );
    assert_eq!((kept.threshold.to_string(), kept.budget.to_string()), ("5%".to_owned(), "30m".to_owned()));
    assert!(!kept.optional && kept.filter.is_none());
    assert!(added.base.is_none() && added.threshold == kept.threshold);
}

#[test]
fn a_missing_or_wrong_file_on_either_side() {
    assert!(Plan::new(None, side(SUITE)).unwrap().suites[0].base.is_some());
    assert!(Plan::new(side(SUITE), None).unwrap().suites[0].head.is_none());
    assert!(Plan::new(side("broken"), side(SUITE)).unwrap().note.unwrap().contains("Base's config is wrong"));
    assert!(matches!(Plan::new(side(SUITE), side("broken")), Err(PlanError::Invalid(_))));
    assert!(matches!(Plan::new(None, None), Err(PlanError::NoConfig)));
}

#[test]
fn the_example_for_zarr_selects_its_three_benchmarks() {
    let config = Config::parse("example", include_bytes!("../../../../examples/zarr-python.toml")).unwrap();
    let filter = config.suites[0].filter.as_ref().unwrap();
    assert!(
        filter
            .matches("tests/benchmarks/test_indexing.py::test_sharded_morton_write_single_chunk[(30, 30, 30)-memory]")
    );
    assert!(filter.matches("test_slice_indexing[None-(slice(None, 10, None), slice(None, 10, None))-memory]"));
    assert!(!filter.matches("test_slice_indexing[None-(0, 0, 0)-memory]"));
}
