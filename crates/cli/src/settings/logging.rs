//! The program's own log, on standard error.

use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

use super::environment::variable;

pub fn start() -> anyhow::Result<()> {
    let filter = variable("PHOTOFINISH_LOG").and_then(|filter| EnvFilter::try_new(filter).ok());
    let logger = tracing_subscriber::fmt()
        .with_env_filter(filter.unwrap_or_else(|| EnvFilter::new("warn,photofinish=info")))
        .with_writer(std::io::stderr)
        // The logger reports its own errors on standard error, which would panic if that is on a full disk.
        .log_internal_errors(false)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false);
    match variable("PHOTOFINISH_LOG_FORMAT").as_deref() {
        None | Some("text") => logger.init(),
        Some("json") => logger.json().flatten_event(true).init(),
        Some(other) => anyhow::bail!("PHOTOFINISH_LOG_FORMAT must be text or json, not {other:?}"),
    }
    Ok(())
}
