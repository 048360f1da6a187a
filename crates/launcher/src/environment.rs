//! Which variables a child inherits. It is an allow-list, so secrets are withheld by default.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::pipelines::BASH;

/// Names further variables to pass on, separated by commas.
pub const PASS_VARIABLE: &str = "PHOTOFINISH_PASS_ENV";

/// What toolchains and package clients need. `CARGO_TARGET_DIR`, `PYTHONPATH` and `VIRTUAL_ENV` are
/// left out on purpose: each would let base and head run the same code.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "LD_LIBRARY_PATH",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "PIP_CONFIG_FILE",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_NO_INDEX",
    "PIP_TRUSTED_HOST",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "UV_NATIVE_TLS",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "CARGO_HOME",
    "CARGO_HTTP_CAINFO",
    "CARGO_NET_OFFLINE",
    "RUSTUP_HOME",
    "GOROOT",
    "GOPATH",
    "GOPROXY",
    "GOPRIVATE",
    "GOSUMDB",
    "JAVA_HOME",
    "DOTNET_ROOT",
    "CMAKE_PREFIX_PATH",
    "PKG_CONFIG_PATH",
    "CC",
    "CXX",
    "CUDA_HOME",
    "CUDA_VISIBLE_DEVICES",
    "NVCOMP_LIBRARY",
];

/// A command with the allowed variables alone, and no standard input.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null());
    let passed = passed_variables();
    for name in INHERITED.iter().copied().chain(passed.iter().map(String::as_str)) {
        if let Some(value) = env::var_os(name) {
            command.env(name, value);
        }
    }
    command
}

/// The variables that the operator lists in [`PASS_VARIABLE`], except the service's own settings.
pub fn passed_variables() -> Vec<String> {
    let names = env::var(PASS_VARIABLE).unwrap_or_default();
    names
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty() && !is_service_setting(name))
        .map(Into::into)
        .collect()
}

/// A user's command line, run in `directory`. The first line that fails ends it.
pub fn shell(script: &str, directory: &Path) -> Command {
    // bash is preferred, since people write `source` and `[[` as they do in CI.
    let mut shell = command(if Path::new(BASH).exists() { BASH } else { "sh" });
    shell.args(["-e", "-c", "--", script]).current_dir(directory);
    shell
}

fn is_service_setting(name: &str) -> bool {
    name.starts_with("PHOTOFINISH_") || name == "DATABASE_URL"
}
