//! The dependencies that a Python project declares, and which of them its benchmarks are likely to need.

use std::collections::BTreeMap;

use lazy_regex::{regex, regex_captures};
use toml::Value;

use super::manifest::Manifest;
use crate::local::init::project::{Project, join, relative};

/// The extras, groups and requirement files that may hold what benchmarks need.
const GROUPS: [&str; 9] = ["benchmark", "benchmarks", "bench", "codspeed", "perf", "test", "tests", "testing", "dev"];

#[derive(Default)]
pub struct Dependencies {
    pub extras: Vec<&'static str>,
    pub groups: Vec<&'static str>,
    pub poetry_groups: Vec<&'static str>,
    /// Requirement files, relative to the package.
    pub lists: Vec<String>,
}

impl Dependencies {
    pub fn for_benchmarks(project: &Project, package: &str, manifest: &Manifest) -> Self {
        let has = |path: &[&str], name: &str| manifest.at(path).is_some_and(|table| table.get(name).is_some());
        let lists_of = |name: &str| {
            [format!("requirements/{name}.txt"), format!("requirements-{name}.txt"), format!("{name}-requirements.txt")]
                .into_iter()
                .filter(|list| project.has(&join(package, list)))
        };
        let main_list = Some("requirements.txt".to_owned()).filter(|list| project.has(&join(package, list)));
        Self {
            extras: chosen(|name| has(&["project", "optional-dependencies"], name)),
            groups: chosen(|name| has(&["dependency-groups"], name)),
            poetry_groups: chosen(|name| {
                has(&["tool", "poetry", "group"], name)
                    || has(&["dependency-groups"], name)
                    || name == "dev" && has(&["tool", "poetry"], "dev-dependencies")
            }),
            lists: main_list
                .into_iter()
                .chain(chosen(|name| lists_of(name).count() > 0).into_iter().flat_map(lists_of))
                .collect(),
        }
    }
}

fn chosen(exists: impl Fn(&str) -> bool) -> Vec<&'static str> {
    let mut found: Vec<&str> = GROUPS.into_iter().filter(|name| exists(name)).collect();
    // `dev` also holds linters and much else, so it is used only if there is no other group.
    if found.len() > 1 {
        found.retain(|name| *name != "dev");
    }
    found
}

/// Every package that the project names for any purpose, with its requirement. Only these are ever added to a set-up,
/// since a name that was guessed from an import could be anyone's package.
#[derive(Clone, Default)]
pub struct Declared(BTreeMap<String, String>);

impl Declared {
    pub fn of(project: &Project, package: &str, manifest: &Manifest) -> Self {
        let tables: [&[&str]; 5] = [
            &["project", "optional-dependencies"],
            &["dependency-groups"],
            &["tool", "pdm", "dev-dependencies"],
            &["tool", "hatch", "envs"],
            &["tool", "poetry", "group"],
        ];
        let members =
            tables.into_iter().filter_map(|path| manifest.at(path)?.as_table()).flat_map(|table| table.values());
        let lists = members.flat_map(|member| match member {
            Value::Table(_) => vec![member.get("dependencies"), member.get("extra-dependencies")],
            list => vec![Some(list)],
        });
        let others =
            [manifest.at(&["tool", "uv", "dev-dependencies"]), manifest.at(&["tool", "poetry", "dev-dependencies"])];
        let of_manifest = lists.chain(others).flatten().flat_map(|list| match list {
            // Poetry has a version syntax of its own, so only its names are taken.
            Value::Table(by_name) => by_name.keys().cloned().collect::<Vec<_>>(),
            list => list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect(),
        });
        let files = project.named(|name| name.ends_with(".txt") || name.ends_with(".in"));
        let files = files.filter(|path| path.starts_with(package) && relative(path, package).contains("requirements"));
        let of_files = files.flat_map(|path| project.read(path).lines().map(str::to_owned).collect::<Vec<_>>());
        let mut declared = BTreeMap::new();
        for line in of_manifest.chain(of_files) {
            if let Some((_, name, version)) = regex_captures!(
                r"^\s*([A-Za-z0-9][\w.-]*)(?:\[[\w ,-]*\])?\s*([<>=!~][\w<>=!~.,* ]*)?\s*(?:[;#\\]|$)",
                &line
            ) {
                declared.entry(normalised(name)).or_insert_with(|| format!("{name}{}", version.replace(' ', "")));
            }
        }
        Self(declared)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The requirement for a package, or for the module of that name.
    pub fn requirement(&self, name: &str) -> Option<&str> {
        let name = normalised(name);
        let spellings = [name.clone(), format!("py{name}"), format!("python-{name}"), format!("{name}s")];
        spellings.iter().find_map(|spelling| self.0.get(spelling)).map(String::as_str)
    }
}

fn normalised(name: &str) -> String {
    regex!(r"[_.-]+").replace_all(name, "-").to_lowercase()
}
