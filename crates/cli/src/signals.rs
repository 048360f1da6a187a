//! Turns Ctrl-C, SIGTERM and a closed terminal into an orderly stop.

use photofinish_engine::Cancel;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// A token that the first signal cancels. A second signal ends the process at once.
pub fn stop_token() -> anyhow::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let token = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if token.is_cancelled() {
                std::process::exit(130);
            }
            token.cancel();
        }
    });
    Ok(stop)
}

/// Runs blocking work, and cancels it when a signal comes.
pub async fn until_interrupted<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let (stop, cancel) = (stop_token()?, Cancel::default());
    cancel_on_hangup(&stop)?;
    let mut work = tokio::task::spawn_blocking({
        let cancel = cancel.clone();
        move || work(&cancel)
    });
    let Some(done) = stop.run_until_cancelled(&mut work).await else {
        cancel.raise();
        // Waiting lets the work end its processes and remove its checkouts.
        let _ = work.await;
        anyhow::bail!("interrupted");
    };
    done?
}

/// A closing terminal can send two hang-ups, so they never end the process at once.
fn cancel_on_hangup(stop: &CancellationToken) -> anyhow::Result<()> {
    if !is_under_nohup() {
        let (mut hangup, stop) = (signal(SignalKind::hangup())?, stop.clone());
        tokio::spawn(async move {
            hangup.recv().await;
            stop.cancel();
        });
    }
    Ok(())
}

/// Whether SIGHUP, which is the lowest bit of the mask, is ignored. Handling it would undo that.
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 == 1)
}
