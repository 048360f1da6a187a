//! The commands that make the suite's Python environment, in `.venv`.

use anyhow::ensure;
use lazy_regex::regex_is_match;

use super::conf::Conf;
use super::manifest::{Manifest, is_older};
use super::matrix::{Environment, Section};
use crate::local::init::project::{quote, quote_text};

/// What the worker imports. It uses asv_runner's private interface, so that version is fixed.
const WORKER_PACKAGES: &str = "asv-runner==0.3.2 json5 pympler";

/// `file` is conda's environment file, if the suite has one.
pub fn commands(conf: &Conf, environment: &Environment, manifest: &Manifest, file: Option<&str>) -> Vec<String> {
    let (mut lines, mut of_conda, mut of_pip) = (Vec::new(), Vec::new(), Vec::new());
    for (key, version) in environment.entries(Section::Package) {
        let name = key.strip_prefix("pip+").unwrap_or(key);
        let least = manifest.least_version(name).filter(|least| is_older(version, least));
        // These are plain names and numbers, so they cannot end the comment.
        lines.extend(
            least.map(|least| format!("# The matrix has {name} {version}, but the project needs {least} or later.")),
        );
        let is_conda = conf.uses_conda() && name == key;
        let requirement = match if least.is_some() { "" } else { version } {
            version if version.is_empty() || version.starts_with(['<', '>', '=', '!', '~']) => {
                format!("{name}{version}")
            }
            version => format!("{name}{}{version}", if is_conda { "=" } else { "==" }),
        };
        match is_conda {
            true => of_conda.push(quote_text(&requirement)),
            // A key may hold pip's flags.
            false if name.starts_with('-') || name.contains(" -") => {
                of_pip.extend(requirement.split_whitespace().map(quote_text))
            }
            false => of_pip.push(quote_text(&requirement)),
        }
    }
    let least_python = manifest.least_python();
    let python = match (environment.python(), least_python) {
        (Some(version), _) => quote_text(&format!("python={version}")),
        (None, Some(least)) => quote_text(&format!("python>={least}")),
        (None, None) => "python".to_owned(),
    };
    let channels = conf.conda_channels.clone().filter(|channels| conf.uses_conda() && !channels.is_empty());
    let channels: String = (channels.unwrap_or_else(|| vec!["conda-forge".to_owned()]).iter())
        .map(|channel| format!(" -c {}", quote_text(channel)))
        .collect();
    let micromamba = |verb: &str, what: &str| format!("micromamba {verb} -y -q -p \"$PWD/.venv\"{channels} {what}");
    let packages = [vec![python, "pip".to_owned()], of_conda].concat().join(" ");
    // An existing environment may hold what the suite needs. The project itself must still be each side's own.
    let is_existing = conf.environment_type.as_deref() == Some("existing");
    let venv = if is_existing { "-m venv --system-site-packages .venv" } else { "-m venv .venv" };
    match (conf.uses_conda(), file, environment.python().filter(|_| !is_existing), least_python) {
        (true, Some(file), ..) => {
            lines.extend([micromamba("create", &format!("-f {}", quote(file))), micromamba("install", &packages)]);
        }
        (true, ..) => lines.push(micromamba("create", &packages)),
        (_, _, Some(version), _) => {
            let is_number = version.starts_with(|first: char| first.is_ascii_digit());
            let program = quote_text(&format!("{}{version}", if is_number { "python" } else { "" }));
            lines.push(format!("{program} {venv} || {}", micromamba("create", &packages)));
        }
        (_, _, None, Some(least)) => {
            let is_too_old = format!("import sys; sys.exit(sys.version_info < ({},))", least.replace('.', ", "));
            lines.push(format!("python3 -c '{is_too_old}' && python3 {venv} || {}", micromamba("create", &packages)));
        }
        (_, _, None, None) => lines.push(format!("python3 {venv}")),
    }
    lines.push("export PATH=\"$PWD/.venv/bin:$PATH\"".to_owned());
    lines.push(format!("python -m pip install {WORKER_PACKAGES} {}", of_pip.join(" ")).trim_end().to_owned());
    lines
}

/// The variables of these sections, as `NAME=value`.
pub fn variables(environment: &Environment, sections: &[Section]) -> anyhow::Result<Vec<String>> {
    let entries = sections.iter().flat_map(|section| environment.entries(*section));
    let assignment = |(name, value): (&str, &str)| {
        ensure!(regex_is_match!(r"^[A-Za-z_][A-Za-z0-9_]*$", name), "the matrix's {name:?} is no name of a variable");
        Ok(format!("{name}={}", quote_text(value)))
    };
    entries.map(assignment).collect()
}
