//! Finds set-ups that merely copy a Python project into an environment. After an edit, updating the copy gives what
//! running such a set-up again would.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use lazy_regex::regex_is_match;
use photofinish_core::config::ShellCommand;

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
    for origin in inventory.paths().filter(|path| path.ends_with("direct_url.json")) {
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
    Some(copies)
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
