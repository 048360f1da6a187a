//! Carries the operator's package mirrors into a job's home. Their files hold tokens too, so each is
//! written anew, from a list of harmless keys.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use lazy_regex::{regex_is_match, regex_replace_all};
use photofinish_core::text;
use toml::{Table, Value};

use super::toolchains::{cargo_home, directory_in};

/// The keys that are copied from cargo's config. `*` matches any one key.
const CARGO_KEYS: &str = "source.*.* registries.*.index registries.*.protocol registry.default http.proxy http.cainfo \
    http.timeout http.multiplexing net.retry net.offline net.git-fetch-with-cli";
const UV_KEYS: &str = "index-url extra-index-url find-links no-index native-tls allow-insecure-host index.name \
    index.url index.default index.explicit pip.index-url pip.extra-index-url";
const PIP_KEYS: &str = "index-url extra-index-url find-links no-index trusted-host cert proxy timeout retries";
const NPM_KEYS: &str = "registry cafile proxy https-proxy noproxy strict-ssl nodedir";
const GO_KEYS: &str = "GOPROXY GOSUMDB GOPRIVATE GONOSUMDB GONOPROXY GOINSECURE GOTOOLCHAIN";
const INDEX_VARIABLES: &str = "PIP_FIND_LINKS PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL GOPROXY";

#[derive(Default)]
pub(crate) struct PackageMirrors {
    /// The config files to write: each one's path in the job's home, and its text.
    pub files: Vec<(&'static str, String)>,
    /// The certificates and the local mirrors that the settings name.
    pub paths: Vec<PathBuf>,
}

impl PackageMirrors {
    pub fn find() -> Self {
        let in_home = |name: &str| Some(env::home_dir()?.join(name));
        let in_config = |name: &str| Some(directory_in("XDG_CONFIG_HOME", ".config")?.join(name));
        let in_cargo = |name: &str| Some(cargo_home()?.join(name));
        let at = |path: &str| Some(PathBuf::from(path));
        let pip = read([
            at("/etc/xdg/pip/pip.conf"),
            at("/etc/pip.conf"),
            in_home(".pip/pip.conf"),
            in_config("pip/pip.conf"),
            env::var_os("PIP_CONFIG_FILE").map(PathBuf::from),
        ]);
        let is_npms = |key: &str| is_among(key, NPM_KEYS) || regex_is_match!(r"^@[\w.-]+:registry$", key);
        let mut found = Self::default();
        found.add(".cargo/config.toml", of_toml(read([in_cargo("config.toml"), in_cargo("config")]), CARGO_KEYS));
        found.add(".config/uv/uv.toml", of_toml(read([at("/etc/uv/uv.toml"), in_config("uv/uv.toml")]), UV_KEYS));
        found.add(".config/pip/pip.conf", format!("[global]\n{}", of_lines(pip, |key| is_among(key, PIP_KEYS))));
        found.add(".npmrc", of_lines(read([at("/etc/npmrc"), in_home(".npmrc")]), is_npms));
        found.add(".config/go/env", of_lines(read([in_config("go/env")]), |key| is_among(key, GO_KEYS)));
        for value in INDEX_VARIABLES.split(' ').filter_map(|name| env::var(name).ok()) {
            found.add_paths(&value);
        }
        found
    }

    fn add(&mut self, name: &'static str, text: String) {
        self.add_paths(&text);
        self.files.push((name, without_passwords(&text)));
    }

    fn add_paths(&mut self, text: &str) {
        let words = text.split(|letter: char| letter.is_whitespace() || "\"'=,".contains(letter));
        let paths = words.map(|word| word.strip_prefix("file://").unwrap_or(word));
        self.paths.extend(paths.filter(|path| path.starts_with('/')).map(PathBuf::from));
    }
}

/// Takes the user and the password out of every address.
pub(crate) fn without_passwords(text: &str) -> String {
    let text = regex_replace_all!(r"://[^/\s]*@", text, "://");
    // A proxy is often written with no scheme.
    regex_replace_all!(r#"(?m)(^|[\s="'])[^\s="'/:@]+:[^\s/"']*@"#, &text, "$1").into_owned()
}

/// Reads the files that exist, in order. A later one's settings override an earlier one's.
fn read(paths: impl IntoIterator<Item = Option<PathBuf>>) -> Vec<String> {
    paths.into_iter().filter_map(|path| text::decode(&fs::read(path?).ok()?).ok()).collect()
}

fn is_among(key: &str, keys: &str) -> bool {
    keys.split_whitespace().any(|known| known == key)
}

/// Merges `key = value` files, keeping the keys that `is_kept` accepts. An indented line continues the one before.
fn of_lines(texts: Vec<String>, is_kept: impl Fn(&str) -> bool) -> String {
    let mut settings = BTreeMap::new();
    for text in texts {
        let text = regex_replace_all!(r"(?m)^[ \t]*[#;].*\n?", &text, "");
        let text = regex_replace_all!(r"\r?\n[ \t]+((?:[\w+]+://|/|[\w.-]+(?::\d+)?\r?(?m:$)))", &text, " $1");
        for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let key = key.trim().replace('_', "-");
            if is_kept(&key) {
                settings.insert(key, value.trim().to_owned());
            }
        }
    }
    settings.iter().map(|(key, value)| format!("{key}={value}\n")).collect()
}

fn of_toml(texts: Vec<String>, keys: &str) -> String {
    let kept: Vec<Vec<&str>> = keys.split_whitespace().map(|key| key.split('.').collect()).collect();
    let mut table: Table = texts.iter().filter_map(|text| text.parse::<Table>().ok()).flatten().collect();
    prune(&mut table, &kept.iter().map(Vec::as_slice).collect::<Vec<_>>());
    table.to_string()
}

fn prune(table: &mut Table, kept: &[&[&str]]) {
    table.retain(|key, value| {
        let paths = kept.iter().filter_map(|path| path.split_first());
        let rests: Vec<&[&str]> = paths.filter(|(first, _)| ["*", key].contains(first)).map(|(_, rest)| rest).collect();
        match value {
            Value::Table(inner) => prune(inner, &rests),
            Value::Array(all) => all.iter_mut().filter_map(Value::as_table_mut).for_each(|inner| prune(inner, &rests)),
            _ => {}
        }
        !rests.is_empty()
    });
}

#[cfg(test)]
mod tests {
    use super::without_passwords;

    #[test]
    fn a_job_gets_a_mirrors_address_without_its_password() {
        assert_eq!(without_passwords("https://user:secret@mirror.invalid/simple"), "https://mirror.invalid/simple");
        assert_eq!(without_passwords("proxy = user:secret@proxy.invalid:3128"), "proxy = proxy.invalid:3128");
    }
}
