//! Shows the progress of `compare`, `bisect` and `calibrate` on standard error.

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use photofinish_core::comparison::Row;
use photofinish_core::model::Progress;
use photofinish_core::text;
use photofinish_engine::Observer;

/// Shows a progress bar on a terminal. Elsewhere, as in CI, it prints the log.
pub struct Display {
    bar: Option<ProgressBar>,
    shows_log: bool,
    shows_rows: bool,
    decided: RefCell<Vec<Row>>,
}

impl Display {
    pub fn new(suite: &str, verbose: bool) -> Self {
        Self::showing(suite, verbose || !std::io::stderr().is_terminal(), true)
    }

    /// For one of many comparisons, whose caller says what came of each.
    pub fn brief(suite: &str, verbose: bool) -> Self {
        Self::showing(suite, verbose, verbose)
    }

    fn showing(suite: &str, shows_log: bool, shows_rows: bool) -> Self {
        let bar = std::io::stderr().is_terminal().then(|| {
            let style = ProgressStyle::with_template("{prefix:.bold} {elapsed:>3} [{bar:24}] {wide_msg}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
            let bar = ProgressBar::new(1).with_style(style).with_prefix(suite.to_owned());
            // The bar is redrawn rarely, since drawing competes with the benchmarks for the CPU.
            bar.enable_steady_tick(Duration::from_millis(500));
            bar
        });
        let display = Self { shows_log, shows_rows, bar, decided: RefCell::default() };
        display.log(&format!("== Suite {suite}\n"));
        display
    }

    /// The rows that have been decided so far.
    pub fn take_rows(&self) -> Vec<Row> {
        self.decided.take()
    }

    /// A terminal that has been closed is no error, since the job must still end in order.
    fn write(&self, lines: &str) {
        let write = || drop(std::io::stderr().write_all(text::printable(lines).as_bytes()));
        self.bar.as_ref().map_or_else(write, |bar| bar.suspend(write));
    }
}

impl Observer for Display {
    fn log(&self, lines: &str) {
        if self.shows_log {
            self.write(lines);
        }
    }

    fn warn(&self, message: &str) {
        self.write(&format!("warning: {message}\n"));
    }

    fn decided(&self, rows: Vec<Row>) {
        for row in rows.iter().filter(|_| self.shows_rows) {
            let (status, figure) = (row.status.name(), row.display.as_deref().unwrap_or_default());
            self.write(&format!("{status:<12} {figure:>12}  {}\n", row.title()));
        }
        self.decided.borrow_mut().extend(rows);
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
