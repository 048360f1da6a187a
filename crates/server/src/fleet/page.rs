//! The page of the runners and the queue.

use askama::Template;
use photofinish_core::api::{Fleet, FleetJob, FleetRunner, jobs};
use photofinish_core::text;

use crate::ui::{Badge, Frame, age};

#[derive(Template)]
#[template(path = "fleet.html")]
pub(crate) struct FleetPage {
    pub frame: Frame,
    pub fleet: Fleet,
}

impl FleetPage {
    fn wait(&self, job: &FleetJob) -> String {
        match job.expected_wait_seconds {
            Some(seconds) if seconds < 5.0 => "Starts next".to_owned(),
            Some(seconds) => format!("Starts in {}", roughly(&seconds)),
            None if self.fleet.runners.iter().any(|runner| runner.can_take(job)) => {
                "Waits for a suite that has never been timed".to_owned()
            }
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
