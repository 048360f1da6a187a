//! The commands that make the suite's Python environment, in `.venv`.

use anyhow::ensure;
use lazy_regex::regex_is_match;

use super::conf::Conf;
use super::matrix::{Environment, Section};
use crate::local::init::machine::is_older;
use crate::local::init::project::{quote, quote_text};
use crate::local::init::python::manifest::Manifest;

#[derive(Clone, Copy, PartialEq)]
pub enum Installer {
    Uv,
    Pip,
}

impl Installer {
    pub fn command(self) -> &'static str {
        if self == Self::Uv { "uv pip install" } else { "python -m pip install" }
    }
}

/// `file` is conda's environment file, if the suite has one.
pub fn commands(
    conf: &Conf,
    environment: &Environment,
    manifest: &Manifest,
    file: Option<&str>,
    installer: Installer,
) -> Vec<String> {
    let Requirements { of_conda, of_pip, comments: mut lines } = Requirements::of(conf, environment, manifest);
    let python = match environment.python() {
        Some(version) => format!("python={version}"),
        None => format!("python{}", manifest.pythons().unwrap_or_default().replace(' ', "")),
    };
    let packages = [vec![quote_text(&python), "pip".to_owned()], of_conda].concat().join(" ");
    // asv always adds conda-forge.
    let mut channels = conf.conda_channels.clone().filter(|_| conf.uses_conda()).unwrap_or_default();
    channels.extend(Some("conda-forge".to_owned()).filter(|usual| !channels.contains(usual)));
    let channels: String = channels.iter().map(|channel| format!(" -c {}", quote_text(channel))).collect();
    let micromamba = |verb: &str, what: &str| format!("micromamba {verb} -y -q -p \"$PWD/.venv\"{channels} {what}");
    let created = micromamba("create", &packages);
    lines.extend(match file {
        _ if !conf.uses_conda() && installer == Installer::Uv => {
            let choice = environment.python().map(|version| format!(" -p {}", quote_text(version))).unwrap_or_default();
            vec![format!("uv venv -q{choice} .venv")]
        }
        _ if !conf.uses_conda() => vec![virtual_environment(conf, environment, manifest, &created)],
        Some(file) => vec![micromamba("create", &format!("-f {}", quote(file))), micromamba("install", &packages)],
        None => vec![created],
    });
    let of_pip = (!of_pip.is_empty()).then(|| format!("{} {}", installer.command(), of_pip.join(" ")));
    let for_uv = if installer == Installer::Uv { " UV_PYTHON=\"$PWD/.venv/bin/python\"" } else { "" };
    lines.into_iter().chain([format!("export PATH=\"$PWD/.venv/bin:$PATH\"{for_uv}")]).chain(of_pip).collect()
}

/// asv's own tool comes first, since it takes seconds less than `venv`. A runner may lack it, or that version of Python.
fn virtual_environment(conf: &Conf, environment: &Environment, manifest: &Manifest, with_micromamba: &str) -> String {
    if conf.environment_type.as_deref() == Some("existing") {
        // The existing environment may hold what the suite needs. The project itself must still be each side's own.
        return "python3 -m venv --system-site-packages .venv".to_owned();
    }
    let python = quote_text(&match environment.python() {
        Some(version) if version.starts_with(|first: char| first.is_ascii_digit()) => format!("python{version}"),
        program => program.unwrap_or("python3").to_owned(),
    });
    let tool = if conf.environment_type.as_deref() == Some("uv") { "uv venv --seed" } else { "virtualenv" };
    let made = format!("{tool} -q -p {python} .venv || {python} -m venv .venv");
    match (environment.python(), manifest.least_python()) {
        (Some(_), _) => format!("{made} || {with_micromamba}"),
        (None, Some(least)) => {
            let is_too_old = format!("import sys; sys.exit([*sys.version_info] < [{}])", least.replace('.', ", "));
            format!("if python3 -c '{is_too_old}'; then\n  {made}\nelse\n  {with_micromamba}\nfi")
        }
        (None, None) => made,
    }
}

/// The matrix's packages, as words for the shell.
#[derive(Default)]
struct Requirements {
    of_conda: Vec<String>,
    of_pip: Vec<String>,
    comments: Vec<String>,
}

impl Requirements {
    fn of(conf: &Conf, environment: &Environment, manifest: &Manifest) -> Self {
        let mut all = Self::default();
        for (key, mut version) in environment.entries(Section::Package) {
            let name = key.strip_prefix("pip+").unwrap_or(key);
            if let Some(least) = manifest.least_version(name).filter(|least| is_older(version, least)) {
                // These are plain names and numbers, so they cannot end the comment.
                all.comments
                    .push(format!("# The matrix has {name} {version}, but the project needs {least} or later."));
                version = "";
            }
            let is_conda = conf.uses_conda() && name == key;
            let has_operator = version.is_empty() || version.starts_with(['<', '>', '=', '!', '~']);
            let operator = if is_conda { "=" } else { "==" };
            let requirement = format!("{name}{}{version}", if has_operator { "" } else { operator });
            if is_conda {
                all.of_conda.push(quote_text(&requirement));
            } else if version.contains("://") {
                all.of_pip.push(quote_text(version));
            } else if name.starts_with('-') || name.contains(" -") {
                // The key holds flags for pip.
                all.of_pip.extend(requirement.split_whitespace().map(quote_text));
            } else {
                all.of_pip.push(quote_text(&requirement));
            }
        }
        all
    }
}

/// The variables of these sections, as `NAME=value`.
pub fn variables(environment: &Environment, sections: &[Section]) -> anyhow::Result<Vec<String>> {
    let entries = sections.iter().flat_map(|section| environment.entries(*section));
    let assignment = |(name, value): (&str, &str)| {
        ensure!(regex_is_match!(r"^[A-Za-z_][A-Za-z0-9_]*$", name), "the matrix's {name:?} is no name of a variable");
        // asv clears PYTHONPATH, and takes it from this variable.
        let name = if name == "ASV_PYTHONPATH" { "PYTHONPATH" } else { name };
        Ok(format!("{name}={}", quote_text(value)))
    };
    entries.map(assignment).collect()
}
