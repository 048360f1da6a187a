//! Creates the sandbox and tries it once, with advice for the operator if it fails.

use std::fs::{self, File};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use photofinish_launcher::{Cancel, Ending};

use crate::account::Account;
use crate::host::package_mirrors::PackageMirrors;
use crate::host::toolchains::Toolchains;
use crate::host::view::View;
use crate::{Mounts, Sandbox, SandboxedCommand, Settings};

/// Tries the sandbox. Root has a second way to start it, which is kept if only that one works.
fn try_each_way(mut sandbox: Sandbox) -> Result<Sandbox, String> {
    let Err(error) = attempt(&sandbox) else { return Ok(sandbox) };
    if error.kind() == io::ErrorKind::NotFound {
        return Err("bubblewrap is not installed. Install it: `apt-get install bubblewrap`.".to_owned());
    }
    let cause = error.to_string();
    let advice = if cause.contains("Unknown option") {
        "Install bubblewrap 0.5 or later.".to_owned()
    } else if sandbox.account.drops_root {
        sandbox.drops_root_outside = true;
        let Err(second) = attempt(&sandbox) else { return Ok(sandbox) };
        format!(
            "Root has too few rights here, as in a container, or where AppArmor's bwrap-userns-restrict leaves \
             bubblewrap's children no capability. Run as an ordinary user that may make user namespaces. \
             Starting bubblewrap as nobody failed too: {second}"
        )
    } else {
        advice_on_user_namespaces().to_owned()
    };
    Err(format!("{}. {advice}", cause.trim_end_matches('.')))
}

fn advice_on_user_namespaces() -> &'static str {
    let is_set = |name: &str, value: &str| {
        fs::read_to_string(format!("/proc/sys/{name}")).is_ok_and(|found| found.trim() == value)
    };
    if is_set("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor restricts user namespaces here. Copy deploy/apparmor/photofinish-bwrap to /etc/apparmor.d, \
         and run `systemctl reload apparmor`."
    } else if is_set("user/max_user_namespaces", "0") {
        "User namespaces are off. Run `sysctl user.max_user_namespaces=15000`."
    } else if is_set("kernel/unprivileged_userns_clone", "0") {
        "User namespaces are off. Run `sysctl kernel.unprivileged_userns_clone=1`."
    } else {
        "bubblewrap needs user namespaces, and to mount /proc. A container or a systemd unit must allow both."
    }
}

fn attempt(sandbox: &Sandbox) -> io::Result<()> {
    // Wrap other errors, since `try_each_way` takes `NotFound` to mean that bubblewrap is missing.
    let scratch = tempfile::Builder::new().prefix("photofinish-").tempdir().map_err(io::Error::other)?;
    let make = |name: &str| {
        let path = scratch.path().join(name);
        fs::create_dir(&path).map(|()| path)
    };
    let mounts = Mounts {
        checkout: make("checkout")?,
        temporary: make("tmp")?,
        home: make("home")?,
        downloads: make("downloads")?,
        results: make("results")?,
        support: make("support")?,
        sockets: make("sockets")?,
    };
    sandbox.prepare(&mounts).map_err(io::Error::other)?;
    let sandboxed =
        SandboxedCommand { sandbox, mounts: &mounts, has_network: false, devices: &[], on_limit: Arc::new(drop) };
    let (mut tree, output) = sandboxed.spawn(&sandbox.shell(": >written"), 500)?;
    let ending = photofinish_launcher::wait(&mut tree, Duration::from_secs(60), &Cancel::default(), || ())?;
    drop(tree);
    match ending {
        Ending::Exited(status) if status.success() => Ok(()),
        _ => Err(io::Error::other(format!("a shell fails in it: {}", String::from_utf8_lossy(&output.take_rest())))),
    }
}

impl Sandbox {
    /// Creates a sandbox and checks that it works. The error says why it does not, and how to fix that.
    pub fn new(settings: Settings) -> Result<Self, String> {
        let program = File::open("/proc/self/exe").map_err(|error| format!("cannot open our own program: {error}"))?;
        let (toolchains, mirrors) = (Toolchains::find(), PackageMirrors::find());
        let view = View::new(toolchains.paths.iter().chain(&mirrors.paths), &settings);
        let (account, program) = (Account::for_jobs(), Arc::new(program));
        try_each_way(Self { settings, account, drops_root_outside: false, toolchains, mirrors, view, program })
    }
}
