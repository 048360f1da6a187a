//! Tries the sandbox once, and says what to do if it fails.

use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use photofinish_launcher::{Cancel, Ending};

use crate::{Cell, Quarters, Sandbox};

pub(crate) fn run(sandbox: &Sandbox) -> Result<(), String> {
    attempt(sandbox).map_err(|error| {
        let cause = error.to_string();
        let is_set = |name: &str, value: &str| {
            fs::read_to_string(format!("/proc/sys/{name}")).is_ok_and(|found| found.trim() == value)
        };
        let advice = if error.kind() == io::ErrorKind::NotFound {
            return "bubblewrap is not installed. Install it: `apt-get install bubblewrap`.".to_owned();
        } else if cause.contains("Unknown option") {
            "Install bubblewrap 0.5 or later."
        } else if sandbox.account.is_another {
            "Root has too few rights here, as in a container. Run as an ordinary user that may make user namespaces."
        } else if is_set("kernel/apparmor_restrict_unprivileged_userns", "1") {
            "AppArmor restricts user namespaces here. Copy deploy/apparmor/photofinish-bwrap to /etc/apparmor.d, \
             and run `systemctl reload apparmor`."
        } else if is_set("user/max_user_namespaces", "0") {
            "User namespaces are off. Run `sysctl user.max_user_namespaces=15000`."
        } else if is_set("kernel/unprivileged_userns_clone", "0") {
            "User namespaces are off. Run `sysctl kernel.unprivileged_userns_clone=1`."
        } else {
            "bubblewrap needs user namespaces, and to mount /proc. A container or a systemd unit must allow both."
        };
        format!("{}. {advice}", cause.trim_end_matches('.'))
    })
}

fn attempt(sandbox: &Sandbox) -> io::Result<()> {
    // Only a missing bubblewrap may be taken for one.
    let scratch = tempfile::Builder::new().prefix("photofinish-").tempdir().map_err(io::Error::other)?;
    let make = |name: &str| {
        let path = scratch.path().join(name);
        fs::create_dir(&path).map(|()| path)
    };
    let quarters = Quarters {
        checkout: make("checkout")?,
        temporary: make("tmp")?,
        home: make("home")?,
        downloads: make("downloads")?,
        results: make("results")?,
        support: make("support")?,
        sockets: make("sockets")?,
    };
    sandbox.furnish(&quarters).map_err(io::Error::other)?;
    let cell = Cell { sandbox, quarters: &quarters, has_network: false, devices: &[], alarm: Arc::new(drop) };
    let (mut tree, output) = cell.spawn(&sandbox.shell(": >written"), 500)?;
    let ending = photofinish_launcher::wait(&mut tree, Duration::from_secs(60), &Cancel::default(), || ())?;
    drop(tree);
    match ending {
        Ending::Exited(status) if status.success() => Ok(()),
        _ => Err(io::Error::other(format!("a shell fails in it: {}", String::from_utf8_lossy(&output.take_rest())))),
    }
}
