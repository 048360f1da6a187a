//! Turns Ctrl-C and SIGTERM into an orderly stop.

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
