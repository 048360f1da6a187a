//! What every stage of one job needs, and how it reports its progress.

use photofinish_core::comparison::Row;
use photofinish_core::model::{Measurement, Progress, Run};
use photofinish_core::planning::SuitePlan;
use photofinish_launcher::Cancel;

use crate::Workspace;
use crate::machine::cpu;
use crate::machine::gpu::Access;

/// Receives a job's log and progress. It is called between samples, so it must return at once.
pub trait Observer {
    /// Receives whole lines, each with its line break.
    fn log(&self, lines: &str);
    fn progress(&self, progress: Progress);

    /// Receives one benchmark's rows, once it needs no further pair.
    fn decided(&self, _rows: Vec<Row>) {}

    fn warn(&self, message: &str) {
        self.log(&format!("warning: {message}\n"));
    }
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub plan: &'a SuitePlan,
    pub workspace: &'a Workspace,
    pub gpu: Access<'a>,
    pub observer: &'a dyn Observer,
    pub cancel: &'a Cancel,
}

impl Job<'_> {
    pub(crate) fn note(&self, line: &str) {
        self.observer.log(&format!("{line}\n"));
    }

    pub(crate) fn stage(&self, message: String) {
        self.note(&format!("== {message}"));
        self.observer.progress(Progress { message, done: 0, total: 0 });
    }

    pub(crate) fn measurement(&self, base: Option<Run>, head: Run) -> Measurement {
        let card = self.gpu.card();
        Measurement { testbed: cpu::testbed(card), system: cpu::system(card), base, head, substitute_base: None }
    }
}
