//! The page of the runners and the queue.

use askama::Template;
use photofinish_core::api::{Fleet, FleetJob, FleetRunner, jobs};
use photofinish_core::text;

use crate::ui::{Badge, Frame, age, new_runner_address};

#[derive(Template)]
#[template(path = "fleet/fleet.html")]
pub(crate) struct FleetPage {
    pub frame: Frame,
    pub fleet: Fleet,
}

impl FleetPage {
    fn has_runner(&self, job: &FleetJob) -> bool {
        self.fleet.runners.iter().any(|runner| runner.can_take(job))
    }

    /// The jobs that can be tried again: those that failed, and those that someone cancelled.
    fn ended(&self) -> [(&'static str, Vec<&FleetJob>); 2] {
        let (cancelled, failed) = self.fleet.failed.iter().partition(|job| job.cancelled_by.is_some());
        [("Failed lately", failed), ("Cancelled lately", cancelled)]
    }

    fn wait(&self, job: &FleetJob) -> String {
        match job.expected_wait_seconds {
            Some(seconds) if seconds < 5.0 => "Starts next".to_owned(),
            Some(seconds) => format!("Starts in {}", roughly(&seconds)),
            None if self.has_runner(job) => "Waits for a suite that has never been timed".to_owned(),
            None => format!("No {} takes it", jobs::runner_with(&job.needs)),
        }
    }
}

fn state(runner: &FleetRunner) -> Badge {
    let (tone, sign, text) = match runner {
        FleetRunner { is_connected: false, .. } => ("plain", "–", "Gone"),
        FleetRunner { obstacle: Some(_), .. } => ("warn", "!", "Takes no job"),
        FleetRunner { job: Some(_), .. } => ("busy", "●", "Busy"),
        _ => ("good", "✓", "Idle"),
    };
    Badge { tone, sign, text }
}

fn roughly(seconds: &f64) -> String {
    match (seconds / 60.0).round() as usize {
        0 => "under a minute".to_owned(),
        minutes @ 1..120 => format!("about {}", text::count(minutes, "minute")),
        minutes => format!("about {}", text::count((minutes + 30) / 60, "hour")),
    }
}
