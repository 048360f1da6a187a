//! A suite that `init` has found, with the set-ups that may work for it.

use super::python::dependencies::Declared;

pub struct Suite {
    pub name: String,
    pub harness: &'static str,
    /// The likeliest comes first.
    pub setups: Vec<Setup>,
    pub run: String,
}

#[derive(Clone)]
pub struct Setup {
    pub script: String,
    /// The command that can follow the script to install further packages, and those that it may be given.
    pub install: Option<(String, Declared)>,
}

impl Setup {
    /// For a suite that has one way to be built.
    pub fn only(script: String) -> Vec<Self> {
        vec![Self { script, install: None }]
    }
}

impl Suite {
    pub fn to_toml(&self, setup: Option<&Setup>) -> String {
        let keys = [
            ("name", Some(self.name.as_str())),
            ("harness", Some(self.harness)),
            ("setup", setup.map(|setup| setup.script.as_str())),
            ("run", Some(&self.run)),
            // pytest has no limit of its own, so a suite that works today may have calls that take minutes.
            ("timeout", (self.harness == "pytest").then_some("5m")),
        ];
        let lines =
            keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", toml::Value::from(value?))));
        format!("[[suite]]\n{}", lines.collect::<String>())
    }
}
