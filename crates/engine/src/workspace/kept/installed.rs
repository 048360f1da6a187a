//! Finds set-ups that merely copy a Python project into an environment. After an edit, updating the copy gives what
//! running such a set-up again would.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use lazy_regex::regex_is_match;
use photofinish_core::config::ShellCommand;
use photofinish_sandbox::files;
use url::Url;

use super::inventory::Inventory;
use crate::workspace::generated::is_a_generated_version;

/// The installed copies of each tracked file. `None` unless the set-up only installs, and all that it has installed
/// from the checkout is such a copy: a compiled or generated file could depend on any source.
pub(super) fn copies<'a>(
    commands: &[ShellCommand],
    checkout: &Path,
    tracked: impl Iterator<Item = &'a str>,
    inventory: &Inventory,
) -> Option<BTreeMap<String, Vec<PathBuf>>> {
    commands.iter().all(|script| only_installs(script.as_str())).then_some(())?;
    let mut by_name = HashMap::<Option<&OsStr>, Vec<&str>>::new();
    tracked.for_each(|path| by_name.entry(Path::new(path).file_name()).or_default().push(path));
    let mut copies = BTreeMap::<String, Vec<PathBuf>>::new();
    for origin in origins(inventory) {
        let (information, site) = (origin.parent()?, origin.parent()?.parent()?);
        if !fs::read_to_string(origin).ok()?.contains("file://") {
            continue;
        }
        let record = fs::read_to_string(information.join("RECORD")).ok()?;
        for name in
            record.lines().filter_map(|line| line.rsplitn(3, ',').last()).filter(|name| !is_made_by_the_installer(name))
        {
            let (copy, namesakes) = (site.join(name), by_name.get(&Path::new(name).file_name()));
            let bytes = fs::read(&copy).ok()?;
            let is_source = |path: &&&str| {
                Path::new(path).ends_with(name) && fs::read(checkout.join(path)).is_ok_and(|own| own == bytes)
            };
            match namesakes.into_iter().flatten().filter(is_source).collect::<Vec<_>>()[..] {
                [source] => {
                    // setuptools leaves a further copy behind.
                    let staged = Some(checkout.join("build/lib").join(name)).filter(|path| path.is_file());
                    copies.entry((*source).to_owned()).or_default().extend([copy].into_iter().chain(staged));
                }
                [] if is_a_generated_version(&copy, &bytes) => {}
                _ => return None,
            }
        }
    }
    // The build may also have run a file, to read the dependencies or the version from it.
    let build_script = fs::read_to_string(checkout.join("setup.py")).unwrap_or_default();
    copies.retain(|source, _| {
        let source = checkout.join(source);
        bytecode_of(&source).next().is_none()
            && !build_script.contains(&*source.file_name().unwrap_or_default().to_string_lossy())
    });
    Some(copies)
}

/// Whether a package was copied from a directory or a repository other than the checkout.
pub(super) fn has_outside_sources(checkout: &Path, inventory: &Inventory) -> bool {
    let is_outside = |origin: serde_json::Value| {
        let is_a_copy =
            origin["vcs_info"].is_object() || origin["dir_info"].is_object() && origin["dir_info"]["editable"] != true;
        let path = origin["url"].as_str().and_then(|url| Url::parse(url).ok()?.to_file_path().ok());
        is_a_copy && !path.is_some_and(|path| path.starts_with(checkout))
    };
    origins(inventory).filter_map(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).any(is_outside)
}

pub(super) fn bytecode_of(source: &Path) -> impl Iterator<Item = PathBuf> {
    let start = format!("{}.", source.file_stem().unwrap_or_default().display());
    let cached = files::entries(&source.with_file_name("__pycache__"));
    cached.filter(move |path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&start)))
}

/// An installer writes such a file for each package that did not come from an index.
fn origins(inventory: &Inventory) -> impl Iterator<Item = &Path> {
    inventory.paths().filter(|path| path.ends_with("direct_url.json"))
}

/// Whether every command makes an environment or installs into one. Any other might run the project's code.
fn only_installs(script: &str) -> bool {
    let is_installing = |command: &str| {
        regex_is_match!(
            r"(?x)^\s*(
                | \#.*
                | (\.|source)\ \S+/activate
                | ([\w./-]*python[\d.]*\ -m\ (venv|pip\ install) | [\w./-]*pip[\d.]*\ install | [\w./-]*uv\ (venv|sync|pip\ install))
                  (\ [^$`|&]*)?
            )\s*$",
            command
        )
    };
    script.split(['\n', ';']).flat_map(|line| line.split("&&")).all(is_installing)
}

/// The package's description, bytecode, and the programs that start its entry points.
fn is_made_by_the_installer(name: &str) -> bool {
    regex_is_match!(r"^[^/]+\.dist-info/|\.pyc$|^(\.\./)+bin/[^/.]+$", name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_commands_that_cannot_run_the_project_count_as_installing() {
        for script in [
            "python3 -m venv .venv && .venv/bin/pip install --upgrade pip && .venv/bin/pip install '.[test]' 'a>=1'",
            "# Install\nuv venv\nsource .venv/bin/activate; uv pip install .\n",
        ] {
            assert!(super::only_installs(script), "{script}");
        }
        for script in [
            "pip install . && python make_data.py",
            "pip install $(python needs.py)",
            "pip install . | python a.py",
            "make",
        ] {
            assert!(!super::only_installs(script), "{script}");
        }
    }
}
