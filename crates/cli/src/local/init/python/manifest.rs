//! What a project's `pyproject.toml` requires.

use lazy_regex::{regex, regex_captures};

pub struct Manifest(pub toml::Value);

impl Manifest {
    /// The Pythons that the project supports, such as `>=3.12,<3.15`.
    pub fn pythons(&self) -> Option<&str> {
        self.at(&["project", "requires-python"])?.as_str()
    }

    pub fn at(&self, path: &[&str]) -> Option<&toml::Value> {
        path.iter().try_fold(&self.0, |table, key| table.get(key))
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
        let list = self.at(&[table, key]).and_then(toml::Value::as_array);
        list.into_iter().flatten().filter_map(toml::Value::as_str)
    }
}

fn lower_bound(requirement: &str) -> Option<&str> {
    regex_captures!(r"[>~]=\s*(\d+(?:\.\d+)*)", requirement).map(|(_, version)| version)
}
