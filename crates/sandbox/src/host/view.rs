//! What a job sees of this machine's files. Whatever is not listed does not exist for it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::stage::Stage;
use super::toolchains;
use crate::mounts::{self, TEMPORARY};
use crate::{Mounts, Settings, files};

const SYMLINK: &str = "--symlink";
const SYSTEM: [&str; 10] =
    ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/opt", "/nix/store", "/sys"];
/// The rest of `/etc` is where services keep their secrets. A name that ends in `*` is a prefix.
const SYSTEM_SETTINGS: &str = "alternatives ld.so.* ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates \
    pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf pki/ca-trust crypto-policies resolv.conf hosts host.conf \
    nsswitch.conf gai.conf services protocols localtime timezone locale.alias os-release lsb-release debian_version \
    mime.types magic terminfo fonts python* perl java* R maven/m2.conf maven/logging OpenCL vulkan openmpi";

#[derive(Clone, PartialEq)]
enum Kind {
    Readable,
    Writable,
    Hidden,
    /// Only real paths are mounted, so that what is hidden has no second name.
    Link(PathBuf),
}

/// The mounts, sorted by path so that each comes after its parents.
pub(crate) struct View(BTreeMap<PathBuf, Kind>);

impl View {
    /// `found` are the paths of toolchains and certificates.
    pub fn new<'a>(found: impl Iterator<Item = &'a PathBuf>, settings: &Settings) -> Self {
        let mut wanted = BTreeMap::new();
        // If a path is wanted twice, the later call wins.
        let mut want = |path: &Path, kind: Kind| {
            let Ok(real) = path.canonicalize() else { return };
            if real != path && kind != Kind::Hidden && refusal(path).is_none() {
                wanted.insert(path.components().collect::<PathBuf>(), Kind::Link(real.clone()));
            }
            wanted.insert(real, kind);
        };
        found.filter(|path| !is_too_wide(path)).for_each(|path| want(path, Kind::Readable));
        let private = [env::home_dir(), toolchains::cargo_home(), Some(env::temp_dir())];
        private.iter().flatten().for_each(|path| want(path, Kind::Hidden));
        system().for_each(|path| want(&path, Kind::Readable));
        for exposed in &settings.exposed {
            want(&exposed.path, if exposed.is_writable { Kind::Writable } else { Kind::Readable });
        }
        settings.hidden.iter().for_each(|path| want(path, Kind::Hidden));

        let mut view = Self(BTreeMap::new());
        for (path, kind) in wanted {
            let around = path.ancestors().find_map(|parent| view.0.get(parent)).unwrap_or(&Kind::Hidden);
            if *around != kind && (*around == Kind::Hidden || !matches!(kind, Kind::Link(_))) {
                view.0.insert(path, kind);
            }
        }
        view
    }

    pub fn shown(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(|(_, kind)| **kind != Kind::Hidden).map(|(path, _)| path.as_path())
    }

    /// Adds bubblewrap's arguments for the whole file system. With a `stage`, they name each source by its name there.
    pub fn mount(
        &self,
        command: &mut Command,
        mounts: &Mounts,
        devices: &[PathBuf],
        mut stage: Option<&mut Stage>,
    ) -> io::Result<()> {
        let mut made = BTreeSet::new();
        let mut mount = |how: &str, source: Option<&Path>, target: &Path| {
            // bubblewrap would copy the mode of a home directory, which the job's user cannot enter.
            for parent in target.ancestors().skip(1).collect::<Vec<_>>().into_iter().rev().skip(1) {
                if made.insert(parent.to_owned()) {
                    command.args(["--perms", "0755", "--dir"]).arg(parent);
                }
            }
            // A link's source is only its text.
            let staged = stage.as_mut().zip(source).filter(|_| how != SYMLINK).map(|(stage, source)| stage.add(source));
            command.arg(how).args(staged.as_deref().or(source)).arg(target);
        };
        mount("--proc", None, Path::new("/proc"));
        mount("--dev", None, Path::new("/dev"));
        mounts.writable().into_iter().for_each(|(path, inner)| mount("--bind", Some(path), Path::new(inner)));
        mounts.read_only().into_iter().for_each(|(path, inner)| mount("--ro-bind", Some(path), Path::new(inner)));
        for name in ["passwd", "group"] {
            mount("--ro-bind", Some(&mounts.support.join(name)), &Path::new("/etc").join(name));
        }
        devices.iter().for_each(|device| mount("--dev-bind-try", Some(device), device));
        for (path, kind) in &self.0 {
            // bubblewrap makes the mount point with our rights, and must not follow a link that the job has left.
            if let Ok(rest) = path.strip_prefix(TEMPORARY) {
                files::remove_links(&mounts.temporary, rest)?;
            }
            match kind {
                Kind::Hidden => mount("--tmpfs", None, path),
                Kind::Link(target) => mount(SYMLINK, Some(target), path),
                Kind::Writable if path.starts_with("/dev") => mount("--dev-bind-try", Some(path), path),
                Kind::Writable => mount("--bind-try", Some(path), path),
                Kind::Readable => mount("--ro-bind-try", Some(path), path),
            }
        }
        command.args(["--chmod", "1777", "/dev/shm"]);
        let hidden = self.0.iter().filter(|(_, kind)| **kind == Kind::Hidden).map(|(path, _)| path.as_path());
        for path in hidden.chain([Path::new("/")]) {
            command.arg("--remount-ro").arg(path);
        }
        Ok(())
    }
}

/// Why the operator cannot expose `path`, if there is a reason.
pub fn refusal(path: &Path) -> Option<&'static str> {
    let is_taken = |own: &&str| Path::new(own).starts_with(path);
    if !path.is_absolute() || path.components().any(|part| part.as_os_str() == "..") {
        Some("it must be an absolute path, with no `..`")
    } else if ["/proc", "/dev", TEMPORARY, "/etc/passwd"].iter().any(is_taken) || path.starts_with(mounts::ROOT) {
        Some("a job has its own; name something more narrow")
    } else {
        (!path.exists()).then_some("it does not exist")
    }
}

fn system() -> impl Iterator<Item = PathBuf> {
    let settings = SYSTEM_SETTINGS.split_whitespace().flat_map(|name| match name.strip_suffix('*') {
        None => vec![Path::new("/etc").join(name)],
        Some(prefix) => {
            files::entries(Path::new("/etc")).filter(|path| path.to_string_lossy()[5..].starts_with(prefix)).collect()
        }
    });
    SYSTEM.into_iter().map(PathBuf::from).chain(settings)
}

/// Whether `path` is or contains a private directory. It is then not shown, even if a variable names it.
fn is_too_wide(path: &Path) -> bool {
    let Ok(real) = path.canonicalize() else { return true };
    let home = env::home_dir().and_then(|home| home.canonicalize().ok());
    let in_home = [".local/share", ".config", ".cache", ".ssh", "share"].map(|name| Some(home.as_ref()?.join(name)));
    let of_system =
        ["/etc/ssl/private", "/var/lib", "/var/tmp", "/run/user", "/home", "/srv", "/mnt"].map(PathBuf::from);
    refusal(&real).is_some()
        || real.starts_with("/proc")
        || real.starts_with("/dev")
        || in_home.into_iter().flatten().chain(of_system).any(|private| private.starts_with(&real))
}
