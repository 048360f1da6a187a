//! The ways to install a Python project into `.venv`, the most faithful first.

use super::dependencies::{Declared, Dependencies};
use super::manifest::Manifest;
use crate::local::init::project::{Project, join, quote, quote_text};
use crate::local::init::suite::Setup;

#[derive(Clone, Copy, PartialEq)]
enum Installer {
    UvLock,
    PoetryLock,
    Uv,
    Pip,
}

/// Where the interpreter comes from.
#[derive(Clone, Copy, PartialEq)]
enum Python {
    /// uv follows the project's own choice, and downloads that version if it must.
    ChosenByUv,
    OfMachine,
    OfMicromamba,
}

struct Package<'a> {
    project: &'a Project,
    directory: &'a str,
    manifest: Manifest,
    /// What the harness needs, as words for the shell.
    tools: &'a str,
}

pub fn setups(project: &Project, directory: &str, tools: &str) -> Vec<Setup> {
    let manifest = Manifest(project.read_toml(&join(directory, "pyproject.toml")));
    let (machine, has) = (&project.machine, |name: &str| project.has(&join(directory, name)));
    let (wanted, declared) =
        (Dependencies::for_benchmarks(project, directory, &manifest), Declared::of(project, directory, &manifest));
    let has_python = machine.has_python(manifest.least_python());
    let pythons: Vec<Python> = [
        Some(Python::ChosenByUv),
        (has_python && has(".python-version")).then_some(Python::OfMachine),
        (!has_python && machine.has_micromamba).then_some(Python::OfMicromamba),
    ]
    .into_iter()
    .flatten()
    .collect();
    let for_pip =
        if has_python { Some(Python::OfMachine) } else { machine.has_micromamba.then_some(Python::OfMicromamba) };
    let locked = [(Installer::UvLock, has("uv.lock")), (Installer::PoetryLock, has("poetry.lock"))];
    let with_uv =
        locked.into_iter().chain([(Installer::Uv, machine.has_uv || !has_python)]).filter(|(_, applies)| *applies);
    let mut ways: Vec<(Installer, Python)> =
        with_uv.flat_map(|(installer, _)| pythons.iter().map(move |python| (installer, *python))).collect();
    ways.extend(for_pip.map(|python| (Installer::Pip, python)));

    // A group can hold a plugin that breaks pytest, so the last try has the project alone.
    let bare = Dependencies::default();
    let tries = ways.iter().map(|way| (*way, &wanted)).chain(ways.last().map(|way| (*way, &bare)));
    let package = Package { project, directory, manifest, tools };
    let mut setups: Vec<Setup> =
        tries.map(|((installer, python), wanted)| package.setup(installer, python, wanted, &declared)).collect();
    setups.dedup_by(|one, other| one.script == other.script);
    setups
}

impl Package<'_> {
    fn setup(&self, installer: Installer, python: Python, wanted: &Dependencies, declared: &Declared) -> Setup {
        let mut lines = Vec::from_iter((!self.directory.is_empty()).then(|| format!("cd {}", quote(self.directory))));
        let program = if python == Python::OfMicromamba {
            let version =
                quote_text(&format!("python{}", self.manifest.pythons().unwrap_or_default().replace(' ', "")));
            lines.push(format!("micromamba create -y -q -p \"$PWD/.python\" -c conda-forge {version}"));
            ".python/bin/python"
        } else {
            "python3"
        };
        let uv = if self.project.machine.has_uv { "uv" } else { ".uv/bin/uv" };
        if installer != Installer::Pip && !self.project.machine.has_uv {
            lines.extend([format!("{program} -m venv .uv"), ".uv/bin/pip install -q uv".to_owned()]);
        }
        let choice = if python == Python::ChosenByUv { String::new() } else { format!(" --python {program}") };
        let install =
            if installer == Installer::Pip { ".venv/bin/pip install".to_owned() } else { format!("{uv} pip install") };
        let mut packages = Vec::new();
        match installer {
            Installer::UvLock => {
                lines.push(format!("{uv} sync --frozen --no-editable{choice} {}", self.sync_flags(wanted)))
            }
            Installer::PoetryLock => {
                let groups = [&["main"][..], &wanted.poetry_groups].concat().join(",");
                let extras: String = wanted.extras.iter().map(|extra| format!(" --extras {extra}")).collect();
                lines.push(format!("{uv} venv{choice}"));
                lines.push(format!("VIRTUAL_ENV=\"$PWD/.venv\" {uv} tool run poetry install --only {groups}{extras}"));
            }
            Installer::Uv => {
                lines.push(format!("{uv} venv{choice}"));
                packages = self.requirements(wanted);
            }
            Installer::Pip => {
                lines.push(format!("{program} -m venv .venv"));
                // pip reads dependency groups from 25.1 on.
                lines.extend((!wanted.groups.is_empty()).then(|| format!("{install} --upgrade pip")));
                packages = self.requirements(wanted);
            }
        }
        packages.push(self.tools.to_owned());
        lines.push(format!("{install} {}", packages.join(" ")));
        Setup { script: lines.join("\n") + "\n", install: Some((install, declared.clone())) }
    }

    fn sync_flags(&self, wanted: &Dependencies) -> String {
        let has_old_dev_group =
            wanted.groups.is_empty() && self.manifest.at(&["tool", "uv", "dev-dependencies"]).is_some();
        let groups =
            wanted.groups.iter().chain(has_old_dev_group.then_some(&"dev")).map(|name| format!("--group {name}"));
        let extras = wanted.extras.iter().map(|name| format!("--extra {name}"));
        // uv would take the project from its cache, where another commit's build may lie.
        let name = self.manifest.at(&["project", "name"]).and_then(toml::Value::as_str);
        let afresh = name.map(|name| format!("--reinstall-package {}", quote(name)));
        ["--no-default-groups".to_owned()]
            .into_iter()
            .chain(groups)
            .chain(extras)
            .chain(afresh)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn requirements(&self, wanted: &Dependencies) -> Vec<String> {
        let own = if wanted.extras.is_empty() { ".".to_owned() } else { format!("'.[{}]'", wanted.extras.join(",")) };
        (is_package(self.project, self.directory).then_some(own).into_iter())
            .chain(wanted.groups.iter().map(|name| format!("--group {name}")))
            .chain(wanted.lists.iter().map(|list| format!("-r {list}")))
            .collect()
    }
}

pub fn is_package(project: &Project, directory: &str) -> bool {
    let manifest = project.read_toml(&join(directory, "pyproject.toml"));
    project.has(&join(directory, "setup.py"))
        || ["project", "build-system"].iter().any(|key| manifest.get(key).is_some())
}
