//! Finds the compilers and interpreters that the operator has, wherever they are installed.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::files;

/// The environment variables that hold colon-separated paths which builds read.
const VARIABLES: &str = "LD_LIBRARY_PATH CMAKE_PREFIX_PATH PKG_CONFIG_PATH PYENV_ROOT GOROOT JAVA_HOME DOTNET_ROOT \
    CUDA_HOME NVCOMP_LIBRARY SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO \
    NODE_EXTRA_CA_CERTS PIP_CERT CARGO_HTTP_CAINFO";
/// Where version managers install. None holds a credential.
const IN_HOME: &str = ".pyenv .rbenv .asdf .tool-versions .nvm/versions .volta .sdkman/candidates .julia/juliaup \
    .local/share/uv/python .local/share/uv/tools .local/share/pipx/venvs .local/pipx/venvs .local/share/mise";
/// What the programs in a `bin` need from beside it. The rest, such as `etc` and `.condarc`, stays out.
const BESIDE_BIN: &str = "bin lib lib64 libexec include share ssl/cacert.pem ssl/cert.pem pyvenv.cfg \
    x86_64-conda-linux-gnu aarch64-conda-linux-gnu compiler_compat nvvm targets";
/// These mark a Go, JDK or Homebrew directory, which holds only the toolchain and so is shown whole.
const TOOLCHAIN_ROOT_MARKERS: [&str; 3] = ["pkg/tool", "lib/modules", "Cellar"];

#[derive(Default)]
pub(crate) struct Toolchains {
    pub paths: BTreeSet<PathBuf>,
    /// The files and links to create in the job's home: each one's path, and its text or target.
    pub files: Vec<(&'static str, String)>,
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Toolchains {
    pub fn find() -> Self {
        let mut found = Self::default();
        found.paths.extend(VARIABLES.split_whitespace().flat_map(paths_in));
        found.paths.extend(IN_HOME.split_whitespace().filter_map(|name| Some(env::home_dir()?.join(name))));
        let mut programs: Vec<PathBuf> = ["CC", "CXX"].into_iter().flat_map(paths_in).collect();
        for directory in paths_in("PATH") {
            programs.extend(files::entries(&directory).filter(|path| path.is_symlink()));
            found.add_directory_of_programs(&directory);
            found.paths.insert(directory);
        }
        programs.iter().for_each(|program| found.add_program(program));
        found.add_rustup();
        found
    }

    /// Adds a program and each link on the way to it, since links can chain, as a virtual environment's Python does.
    fn add_program(&mut self, program: &Path) {
        let next = |link: &PathBuf| {
            let target = link.parent()?.join(fs::read_link(link).ok()?);
            Some(target.parent()?.canonicalize().ok()?.join(target.file_name()?))
        };
        for path in std::iter::successors(Some(program.to_owned()), next).take(20).filter(|path| path.is_file()) {
            path.parent().into_iter().for_each(|directory| self.add_directory_of_programs(directory));
            self.paths.extend((!path.starts_with("/usr")).then_some(path));
        }
    }

    fn add_directory_of_programs(&mut self, directory: &Path) {
        let prefix = directory.parent().filter(|_| directory.ends_with("bin") && !self.paths.contains(directory));
        let Some(prefix) = prefix else { return };
        self.paths.insert(directory.to_owned());
        if TOOLCHAIN_ROOT_MARKERS.iter().any(|sign| prefix.join(sign).exists()) {
            self.paths.insert(prefix.to_owned());
        }
        self.paths.extend(BESIDE_BIN.split_whitespace().map(|name| prefix.join(name)));
    }

    /// The job gets a rustup home of its own, so that a project can still ask for another toolchain.
    fn add_rustup(&mut self) {
        let Some(home) = directory_in("RUSTUP_HOME", ".rustup") else { return };
        let settings = fs::read_to_string(home.join("settings.toml"));
        self.files.extend(settings.map(|text| (".rustup/settings.toml", text)));
        for toolchain in files::entries(&home.join("toolchains")) {
            let name = Path::new(".rustup/toolchains").join(toolchain.file_name().unwrap_or_default());
            self.links.push((name, toolchain.clone()));
            self.paths.insert(toolchain);
        }
    }
}

pub(crate) fn cargo_home() -> Option<PathBuf> {
    directory_in("CARGO_HOME", ".cargo")
}

/// The directory that `variable` names, or else the usual one in the home directory.
pub(crate) fn directory_in(variable: &str, in_home: &str) -> Option<PathBuf> {
    paths_in(variable).pop().or_else(|| Some(env::home_dir()?.join(in_home)))
}

/// Fingerprints the inherited variables, the toolchains and the system packages, which a kept build may depend on.
pub fn stamp() -> String {
    let directories = paths_in("PATH");
    let stamp = |name: &str| {
        let file = directories.iter().find_map(|directory| directory.join(name).metadata().ok())?;
        Some((file.len(), file.modified().ok()))
    };
    let databases = ["/var/lib/rpm/rpmdb.sqlite", "/var/lib/pacman/local", "/lib/apk/db/installed"];
    // dpkg's is told by its content, since a CI job installs the same packages anew in each run.
    let of_dpkg =
        fs::read("/var/lib/dpkg/status").ok().map(|bytes| BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes));
    let packages = (of_dpkg, databases.map(|path| fs::metadata(path).and_then(|file| file.modified()).ok()));
    // These choose or configure a toolchain behind a program that stays the same.
    let homes = [
        ("RUSTUP_HOME", ".rustup", "settings.toml"),
        ("CARGO_HOME", ".cargo", "config.toml"),
        ("PYENV_ROOT", ".pyenv", "version"),
    ];
    let settings =
        homes.into_iter().filter_map(|(variable, in_home, name)| Some(directory_in(variable, in_home)?.join(name)));
    let compilers = directory_in("RUSTUP_HOME", ".rustup")
        .into_iter()
        .flat_map(|rustup| files::entries(&rustup.join("toolchains")));
    let choices = settings.chain(compilers.map(|toolchain| toolchain.join("bin/rustc")));
    let choices: BTreeSet<_> = choices.filter_map(|path| path.metadata().ok()?.modified().ok()).collect();
    let programs = ["cc", "c++", "clang", "gfortran", "nvcc", "ld", "go", "python", "python3"].map(stamp);
    let variables = photofinish_launcher::command("");
    format!("{:?} {packages:?} {choices:?} {programs:?}", variables.get_envs().collect::<Vec<_>>())
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}
