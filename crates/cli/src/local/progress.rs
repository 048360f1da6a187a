//! Shows the progress of `compare` and `calibrate` on standard error.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use photofinish_core::model::Progress;
use photofinish_core::text;
use photofinish_engine::Observer;

/// Shows a progress bar on a terminal. Elsewhere, as in CI, it prints the log.
pub struct Display {
    bar: Option<ProgressBar>,
    shows_log: bool,
}

impl Display {
    pub fn new(suite: &str, verbose: bool) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{prefix:.bold} {elapsed:>3} [{bar:24}] {wide_msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
            let bar = ProgressBar::new(1).with_style(style).with_prefix(suite.to_owned());
            // The bar is redrawn rarely, since drawing competes with the benchmarks for the CPU.
            bar.enable_steady_tick(Duration::from_millis(500));
            bar
        });
        let display = Self { shows_log: verbose || bar.is_none(), bar };
        display.log(&format!("== Suite {suite}\n"));
        display
    }
}

impl Observer for Display {
    fn log(&self, lines: &str) {
        let write = || drop(std::io::stderr().write_all(text::printable(lines).as_bytes()));
        match &self.bar {
            _ if !self.shows_log => {}
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn warn(&self, message: &str) {
        let write = || eprintln!("warning: {}", text::printable(message));
        self.bar.as_ref().map_or_else(write, |bar| bar.suspend(write));
    }

    fn progress(&self, progress: Progress) {
        if let Some(bar) = &self.bar {
            bar.set_length(progress.total.max(1).into());
            bar.set_position(progress.done.into());
            bar.set_message(progress.message);
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
