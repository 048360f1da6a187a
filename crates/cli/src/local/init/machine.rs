//! What this machine offers for building a Python project.

use std::path::Path;

pub struct Machine {
    pub has_uv: bool,
    pub has_micromamba: bool,
    /// The version of `python3`, such as `3.12`.
    pub python: Option<String>,
}

impl Machine {
    /// Asks the programs in the environment that a set-up gets, since a version manager's shim may not work there.
    pub fn probe(directory: &Path) -> Self {
        let answer = |program: &str, args: &[&str]| {
            let output = photofinish_launcher::command(program).args(args).current_dir(directory).output().ok()?;
            output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
        };
        Self {
            has_uv: answer("uv", &["--version"]).is_some(),
            has_micromamba: answer("micromamba", &["--version"]).is_some(),
            python: answer("python3", &["-I", "-c", "import sys; print(*sys.version_info[:2], sep='.')"]),
        }
    }

    /// Whether `python3` is at least the version that a project needs.
    pub fn has_python(&self, least: Option<&str>) -> bool {
        self.python.as_ref().is_some_and(|own| !least.is_some_and(|least| is_older(own, least)))
    }
}

/// Whether `version` and all its patch releases come before `least`. False unless it is plain numbers.
pub fn is_older(version: &str, least: &str) -> bool {
    let numbers = |text: &str| text.split('.').map(|part| part.parse::<u64>().ok()).collect::<Option<Vec<_>>>();
    numbers(version)
        .zip(numbers(least))
        .is_some_and(|(version, least)| version.iter().lt(least.iter().take(version.len())))
}
