//! What a project's `pyproject.toml` requires. asv's matrix often lags behind it.

use lazy_regex::{regex, regex_captures};

pub struct Manifest(pub toml::Value);

impl Manifest {
    /// The Pythons that the project supports, such as `>=3.12,<3.15`.
    pub fn pythons(&self) -> Option<&str> {
        self.0.get("project")?.get("requires-python")?.as_str()
    }

    /// The oldest Python that the project supports, such as `3.12`.
    pub fn least_python(&self) -> Option<&str> {
        lower_bound(self.pythons()?)
    }

    /// The oldest version of a package that the project supports on every platform.
    pub fn least_version(&self, package: &str) -> Option<&str> {
        let is_it = |name: &str| name.replace('_', "-").eq_ignore_ascii_case(&package.replace('_', "-"));
        self.list("project", "dependencies").filter(|requirement| !requirement.contains(';')).find_map(|requirement| {
            lower_bound(requirement)
                .filter(|_| regex!(r"^[\w.-]+").find(requirement).is_some_and(|name| is_it(name.as_str())))
        })
    }

    pub fn build_requirements(&self) -> impl Iterator<Item = &str> {
        self.list("build-system", "requires")
    }

    fn list(&self, table: &str, key: &str) -> impl Iterator<Item = &str> {
        let list = self.0.get(table).and_then(|table| table.get(key)?.as_array());
        list.into_iter().flatten().filter_map(toml::Value::as_str)
    }
}

/// Whether `version` and all its patch releases come before `least`. False unless it is plain numbers.
pub fn is_older(version: &str, least: &str) -> bool {
    let numbers = |text: &str| text.split('.').map(|part| part.parse::<u64>().ok()).collect::<Option<Vec<_>>>();
    numbers(version)
        .zip(numbers(least))
        .is_some_and(|(version, least)| version.iter().lt(least.iter().take(version.len())))
}

fn lower_bound(requirement: &str) -> Option<&str> {
    regex_captures!(r"[>~]=\s*(\d+(?:\.\d+)*)", requirement).map(|(_, version)| version)
}
