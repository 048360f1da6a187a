//! Whole outputs, compared with the files in `expected/`. After a deliberate change, run with `INSTA_UPDATE=always`
//! and read the diff.

mod api;
mod lifecycle;
mod terminal;

/// What differs between machines and between runs.
const MASKS: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)", "[time]"),
    (r"127\.0\.0\.1:\d{5}", "[address]"),
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "[uuid]"),
    (r#""testbed": ?"[^"]*""#, r#""testbed": "[testbed]""#),
    (r"/tmp/\.tmp\w+", "[directory]"),
];

/// Commits that a test makes have new ids each time, so each is replaced by its name.
#[track_caller]
fn assert_snapshot(name: &str, text: &str, commits: &[(&str, &str)]) {
    let mut text = text.to_owned();
    for (label, sha) in commits {
        text = text.replace(sha, &format!("[{label}]")).replace(&sha[..7], &format!("[{label}:7]"));
    }
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("expected");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    MASKS.iter().for_each(|(pattern, mask)| settings.add_filter(pattern, *mask));
    settings.bind(|| insta::assert_snapshot!(name, text));
}
