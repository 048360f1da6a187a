//! Holds a job's log, progress and decided rows between heartbeats.

use std::sync::{Mutex, MutexGuard, PoisonError};

use photofinish_core::api::{Heartbeat, LogChunk, MAX_LOG_BYTES, RowChunk};
use photofinish_core::comparison::Row;
use photofinish_core::model::Progress;
use photofinish_engine::Observer;

/// Stays under the server's limit on a body even if every byte must be escaped.
const MAX_CHUNK_BYTES: usize = 256 << 10;
const MAX_CHUNK_ROWS: usize = 200;
const CUT_NOTICE: &str = "\n[The log has reached its limit of 4 MiB, and ends here.]\n";

#[derive(Default)]
pub(crate) struct JobLog(Mutex<State>);

#[derive(Default)]
struct State {
    text: String,
    acknowledged: usize,
    is_cut: bool,
    progress: Option<Progress>,
    rows: Vec<Row>,
    acknowledged_rows: usize,
}

impl JobLog {
    pub fn heartbeat(&self, attempt: i32) -> Heartbeat {
        let state = self.state();
        let unsent = &state.text[state.acknowledged..];
        let text = unsent[..unsent.floor_char_boundary(MAX_CHUNK_BYTES)].to_owned();
        let log = (!text.is_empty()).then_some(LogChunk { offset: state.acknowledged as u32, text });
        let rows: Vec<Row> = state.rows[state.acknowledged_rows..].iter().take(MAX_CHUNK_ROWS).cloned().collect();
        let decided = (!rows.is_empty()).then_some(RowChunk { offset: state.acknowledged_rows as u32, rows });
        Heartbeat { attempt, progress: state.progress.clone(), log, decided }
    }

    /// Marks what the heartbeat carried as received. True if more is waiting.
    pub fn acknowledge(&self, heartbeat: &Heartbeat) -> bool {
        let mut state = self.state();
        state.acknowledged += heartbeat.log.as_ref().map_or(0, |chunk| chunk.text.len());
        state.acknowledged_rows += heartbeat.decided.as_ref().map_or(0, |chunk| chunk.rows.len());
        state.acknowledged < state.text.len() || state.acknowledged_rows < state.rows.len()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for JobLog {
    fn log(&self, lines: &str) {
        let mut state = self.state();
        if state.is_cut {
            return;
        }
        let room = MAX_LOG_BYTES - CUT_NOTICE.len() - state.text.len();
        state.text += &lines[..lines.floor_char_boundary(room)];
        if lines.len() > room {
            state.text += CUT_NOTICE;
            state.is_cut = true;
        }
    }

    fn decided(&self, rows: Vec<Row>) {
        self.state().rows.extend(rows);
    }

    fn progress(&self, progress: Progress) {
        self.state().progress = Some(progress);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_sent_again_until_a_heartbeat_has_arrived() {
        let log = JobLog::default();
        log.log("one\n");
        let lost = log.heartbeat(1);
        log.log("two\n");
        assert_eq!(log.heartbeat(1).log.unwrap().text, "one\ntwo\n");
        assert!(log.acknowledge(&lost));
        let rest = log.heartbeat(1).log.unwrap();
        assert_eq!((rest.offset, rest.text.as_str()), (4, "two\n"));
    }

    #[test]
    fn a_log_past_its_limit_is_cut_between_characters_and_says_so() {
        let log = JobLog::default();
        log.log(&"速".repeat(MAX_LOG_BYTES));
        log.log("more\n");
        let text = &log.state().text;
        assert!(text.len() <= MAX_LOG_BYTES && text.ends_with(&format!("速{CUT_NOTICE}")));
    }
}
