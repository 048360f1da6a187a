//! Writes the GitHub workflow that gates pull requests with the Action.

use lazy_regex::Regex;
use photofinish_core::config::Config;

use super::project::Project;
use super::python::manifest::Manifest;

pub const PATH: &str = ".github/workflows/photofinish.yml";
/// A build that no release workflow has made cannot know where its source is kept.
pub const PLACEHOLDER: &str = "OWNER/photofinish";

pub fn default_action() -> String {
    match option_env!("PHOTOFINISH_RELEASED_FROM") {
        Some(repository) => format!("{repository}/action@v{}", env!("CARGO_PKG_VERSION")),
        // Its version may have no tag.
        None => format!("{PLACEHOLDER}/action@main"),
    }
}

pub fn text(project: &Project, config: &Config, branch: &str, action: &str) -> String {
    let setups: Vec<&str> = config.suites.iter().filter_map(|suite| Some(suite.setup.as_ref()?.as_str())).collect();
    let calls = |program: &str| {
        Regex::new(&format!(r"(?m)(^|[\s;&|(]){program}\s"))
            .is_ok_and(|call| setups.iter().any(|setup| call.is_match(setup)))
    };
    let manifest = Manifest(project.read_toml("pyproject.toml"));
    let least = manifest.least_python();
    let python =
        project.machine.python.as_deref().filter(|_| project.machine.has_python(least)).or(least).unwrap_or("3.x");
    let tools = [
        (
            r"(python[\d.]*|pip|uv|virtualenv)",
            format!("actions/setup-python@v6\n        with:\n          python-version: {}", quoted(python)),
        ),
        ("uv", "astral-sh/setup-uv@v7".to_owned()),
        ("micromamba", "mamba-org/setup-micromamba@v2".to_owned()),
    ];
    let steps: String =
        tools.iter().filter(|(program, _)| calls(program)).map(|(_, step)| format!("      - uses: {step}\n")).collect();
    format!(
        "# Measures each pull request against its merge base, and fails on a regression.
name: Benchmarks
on:
  pull_request:
  push:
    branches: [{branch}]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: photofinish-${{{{ github.event.pull_request.number || github.sha }}}}
  cancel-in-progress: true
jobs:
  photofinish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
{steps}      - uses: {action}
",
        branch = quoted(branch),
        action = quoted(action),
    )
}

/// JSON's strings are YAML's too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
