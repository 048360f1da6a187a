//! Calibrates an idle runner, at most once a day.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use photofinish_core::api::RunnerCalibration;
use photofinish_core::config::{Label, TimeLimit};
use photofinish_core::judge::calibration::Calibration;
use photofinish_core::model::Progress;
use photofinish_engine::{Cancel, EngineError, Observer, calibration};
use tokio::task::JoinHandle;

use crate::Client;

const PERIOD: Duration = Duration::from_secs(24 * 3600);
/// This file's modification time records the last calibration, across restarts.
const STAMP_FILE: &str = "calibrated";

#[derive(Clone)]
pub struct CalibrationSettings {
    /// The program that serves the built-in workload.
    pub program: PathBuf,
    pub idle_time: Duration,
    pub budget: TimeLimit,
}

pub(crate) struct Calibrator<'a> {
    settings: Option<&'a CalibrationSettings>,
    work_dir: &'a Path,
    idle_since: Instant,
    /// When the last calibration ended, in case the stamp file cannot be written.
    ended_at: Option<Instant>,
    running: Option<(Cancel, JoinHandle<Result<Calibration, EngineError>>)>,
}

struct Silence;

impl Observer for Silence {
    fn log(&self, _: &str) {}
    fn progress(&self, _: Progress) {}
}

impl<'a> Calibrator<'a> {
    pub fn new(settings: Option<&'a CalibrationSettings>, work_dir: &'a Path) -> Self {
        Self { settings, work_dir, idle_since: Instant::now(), ended_at: None, running: None }
    }

    /// Call it whenever the server has no job. It begins a calibration that is due, and reports one
    /// that has ended.
    pub async fn on_idle(&mut self, client: &Client, runner: &Label) {
        if let Some((_, task)) = self.running.take_if(|(_, task)| task.is_finished()) {
            // The time is recorded even after a failure, so that a failing calibration is not retried all day.
            self.ended_at = Some(Instant::now());
            let _ = fs::write(self.work_dir.join(STAMP_FILE), "");
            let report = async {
                let Calibration { testbed, threshold, .. } = task.await??;
                let held = threshold.map_or("none".to_owned(), |threshold| threshold.to_string());
                tracing::info!(smallest_threshold = held, "calibrated");
                let calibration =
                    RunnerCalibration { runner: runner.clone(), testbed, threshold, measured_at: chrono::Utc::now() };
                Ok::<_, Box<dyn std::error::Error + Send + Sync>>(client.add_calibration(&calibration).await?)
            };
            if let Err(error) = report.await {
                tracing::warn!(%error, "no calibration was stored");
            }
        } else if let Some(settings) = self.settings.filter(|settings| self.is_due(settings)).cloned() {
            tracing::info!("calibrating while no job waits");
            let (cancel, work_dir) = (Cancel::default(), self.work_dir.join("jobs"));
            let task = tokio::task::spawn_blocking({
                let cancel = cancel.clone();
                move || {
                    calibration::of_built_in_workload(&settings.program, &work_dir, settings.budget, &Silence, &cancel)
                }
            });
            self.running = Some((cancel, task));
        }
    }

    /// Cancels a running calibration, and returns once its processes are gone.
    pub async fn cancel(&mut self) {
        if let Some((cancel, task)) = self.running.take() {
            cancel.raise();
            let _ = task.await;
            tracing::info!("dropped the calibration");
        }
    }

    pub fn note_end_of_job(&mut self) {
        self.idle_since = Instant::now();
    }

    fn is_due(&self, settings: &CalibrationSettings) -> bool {
        let stamp_age = || fs::metadata(self.work_dir.join(STAMP_FILE)).ok()?.modified().ok()?.elapsed().ok();
        self.running.is_none()
            && self.idle_since.elapsed() >= settings.idle_time
            && self.ended_at.map(|time| time.elapsed()).or_else(stamp_age).is_none_or(|age| age >= PERIOD)
    }
}

impl Drop for Calibrator<'_> {
    fn drop(&mut self) {
        self.running.iter().for_each(|(cancel, _)| cancel.raise());
    }
}
