//! The checkouts and set-ups that `compare` keeps between runs, and `photofinish cache`.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use photofinish_core::display;
use photofinish_core::model::Side;
use photofinish_engine::kept::{KeptCheckouts, Reservation};
use photofinish_engine::{EngineError, Observer, Workspace};

use crate::output::print;
use crate::settings::sandbox;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print where the cache is, and its size
    Show,
    /// Remove all that is kept, except what a running comparison uses
    Clear,
}

pub fn command(command: &Command) -> anyhow::Result<()> {
    let cache = sandbox::kept_checkouts()?.context("there is no cache, since HOME is not set")?;
    let (place, size) = (cache.directory.display().to_string(), |bytes: u64| display::quantity(bytes as f64, "B"));
    let limit = size(cache.most_bytes);
    let most_bytes = if matches!(command, Command::Clear) { 0 } else { u64::MAX };
    let (kept, removed) =
        KeptCheckouts { most_bytes, ..cache }.trim().with_context(|| format!("cannot use {place}"))?;
    print(&match command {
        Command::Show => format!("{place} holds {}, of up to {limit}.\n", size(kept)),
        Command::Clear => format!("Removed {} from {place}.\n", size(removed)),
    })
}

/// A cache that cannot be used only makes the run slower.
pub(super) fn reserve(
    cache: &KeptCheckouts,
    repository: &Path,
    suite: &str,
    observer: &dyn Observer,
) -> Option<Reservation> {
    let warn = |error: &std::io::Error| match error.kind() {
        ErrorKind::WouldBlock => {
            observer.warn("another comparison is using the kept checkouts, so this one makes its own")
        }
        _ => observer.warn(&format!("nothing is kept for the next run: {}: {error}", cache.directory.display())),
    };
    cache.reserve(repository, suite).inspect_err(warn).ok()
}

/// Does the work in the kept checkouts. If they may be to blame for a failure, it tries again with fewer of them.
pub(super) fn run<T>(
    cache: &KeptCheckouts,
    reservation: Reservation,
    observer: &dyn Observer,
    check_out: impl Fn(&Reservation) -> Result<Workspace, EngineError>,
    work: impl Fn(&Workspace) -> Result<T, EngineError>,
) -> Result<T, EngineError> {
    let attempts = || loop {
        let workspace = check_out(&reservation)?;
        let cause = match work(&workspace) {
            Err(EngineError::SuspectCache(cause)) => cause,
            done => return done,
        };
        // The failed job has dropped head's set-up already, so base's is given up only if that was not enough.
        let keeps_base = workspace.has_restored(Side::Head);
        drop(workspace);
        observer
            .log(&format!("== Setting {} up afresh, since {cause}\n", if keeps_base { "head" } else { "both sides" }));
        if !keeps_base {
            reservation.clear()?;
        }
    };
    let done = attempts();
    if reservation.bytes() > cache.most_bytes {
        observer.warn("the set-ups are larger than PHOTOFINISH_CACHE_SIZE, so they are not kept");
    }
    drop(reservation);
    if let Err(error) = cache.trim() {
        observer.warn(&format!("cannot trim {}: {error}", cache.directory.display()));
    }
    done
}
