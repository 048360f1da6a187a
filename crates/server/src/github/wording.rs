//! All that we say on GitHub: a comparison as a check, a status and a comment.

use photofinish_core::api::{ComparisonView, Idle, State};
use photofinish_core::comparison::{Gate, SuiteState};
use photofinish_core::config::GitHubConfig;
use photofinish_core::model::Sha;
use photofinish_core::planning::BotCommand;
use photofinish_core::report::{self, escape_markdown};
use photofinish_core::text;
use photofinish_github::{Button, CheckRun, CommitStatus, Conclusion, MAX_TEXT_BYTES, Progress, StatusState};
use photofinish_store::Extent;

pub(crate) const ADVISORY: &str = "Advisory: ";
/// No more rows than these fit in a check or a comment.
pub(crate) const ROWS_SHOWN: Extent = Extent::Leading(report::rows_within(MAX_TEXT_BYTES));
const MARKER_BYTES: usize = 100;

const RUN_AGAIN: Button = Button { label: "Run again", description: "Measure this commit again", identifier: "rerun" };
const ACKNOWLEDGE: Button =
    Button { label: "Acknowledge", description: "Accept this result, and pass", identifier: "ack" };
const APPROVE: Button =
    Button { label: "Approve", description: "Run this commit's code on our runners", identifier: "approve" };

pub(crate) fn command_of_button(identifier: &str, head: Sha) -> Option<BotCommand> {
    let commands = [
        (RUN_AGAIN, BotCommand::RunAgain),
        (APPROVE, BotCommand::Approve { commit: head }),
        // A button cannot carry a reason, so a fixed one is used.
        (ACKNOWLEDGE, BotCommand::Acknowledge { reason: "Accepted with the check's button".to_owned() }),
    ];
    commands.into_iter().find(|(button, _)| button.identifier == identifier).map(|(_, command)| command)
}

pub(crate) struct Wording<'a> {
    pub view: &'a ComparisonView,
    pub config: &'a GitHubConfig,
    /// The address of the repository's pages on this server.
    pub address: &'a str,
}

impl Wording<'_> {
    /// Orders the comparisons that share a commit. The one with the greatest rank is published.
    pub fn rank(&self) -> (bool, bool, StatusState, bool) {
        let is_open = self.view.pull_request.as_ref().is_none_or(|pull| !pull.closed && self.view.review.is_current);
        let state = self.view.state;
        (is_open, state != State::Cancelled, self.status_state(), state == State::AwaitingApproval)
    }

    /// The commit status, or `None` for a pull request that has nothing to measure and should get no mark.
    pub fn status(&self) -> Option<CommitStatus> {
        let is_silent = self.view.pull_request.is_some()
            && matches!(self.view.review.idle, Some(Idle::NoConfig | Idle::NoUploads))
            && !self.view.waits_for_uploads();
        (!is_silent).then(|| CommitStatus {
            state: self.status_state(),
            description: self.title(),
            target_url: self.page(),
        })
    }

    /// The check run. `has_buttons` is false when polling, since a button's event could not reach us.
    pub fn check(&self, has_buttons: bool) -> CheckRun {
        let progress = self.progress();
        let buttons = match self.view.state {
            _ if !has_buttons || !matches!(progress, Progress::Completed(_)) => vec![],
            State::Queued | State::Running => vec![],
            State::AwaitingApproval => vec![APPROVE],
            _ if self.view.can_be_acknowledged() => vec![RUN_AGAIN, ACKNOWLEDGE],
            _ => vec![RUN_AGAIN],
        };
        CheckRun {
            external_id: self.view.id.to_string(),
            progress,
            title: self.title(),
            summary: self.markdown(None),
            details_url: self.page(),
            buttons,
            annotations: self.view.results().map(report::annotations).unwrap_or_default(),
        }
    }

    /// Whether to post a first comment, which notifies people. An existing comment is always updated.
    pub fn deserves_a_comment(&self) -> bool {
        let (view, review) = (self.view, &self.view.review);
        let is_news = review.refusal.is_some()
            || review.is_acknowledged
            || match &view.comparison {
                Some(comparison) => comparison.is_news(),
                // A plan that failed has a gate, but no comparison.
                None => review.gate.is_some_and(|gate| gate != Gate::Passed),
            };
        let has_something_to_say = is_news || review.gate.is_some() || view.state == State::AwaitingApproval;
        has_something_to_say && self.config.comment.posts(is_news)
    }

    /// The comment's text, without the marker that identifies it.
    pub fn comment(&self) -> String {
        self.markdown(self.view.review.refusal.as_deref())
    }

    /// The check's progress by the gate alone, before an advisory config softens it.
    fn strict_progress(&self) -> Progress {
        let is_wanted = self.view.pull_request.as_ref().is_some_and(|pull| !pull.closed && self.view.review.is_current);
        Progress::Completed(match (self.view.state, self.view.review.gate) {
            _ if self.view.early_failure().is_some() => Conclusion::Failure,
            _ if self.view.waits_for_uploads() && is_wanted => return Progress::InProgress,
            (State::Queued, _) if self.view.jobs.iter().all(|job| job.attempt == 0) => return Progress::Queued,
            (State::Queued | State::Running, _) => return Progress::InProgress,
            (State::AwaitingApproval, _) => Conclusion::ActionRequired,
            (State::Cancelled, _) => Conclusion::Cancelled,
            (_, Some(Gate::Passed)) => Conclusion::Success,
            (_, Some(Gate::Regression | Gate::Failed)) => Conclusion::Failure,
            (_, Some(Gate::NotMeasured)) => Conclusion::ActionRequired,
            (_, None) => match self.view.review.idle {
                Some(Idle::NoUploads) if self.view.pull_request.is_some() && !is_wanted => Conclusion::Cancelled,
                // Only a pull request waits for uploads. A merge queue does not judge them, and needs a conclusion.
                Some(Idle::NoUploads) if self.view.pull_request.is_some() => return Progress::Queued,
                None if self.view.pull_request.is_some() => return Progress::Queued,
                _ => Conclusion::Neutral,
            },
        })
    }

    fn is_waived(&self) -> bool {
        let blocks = [Conclusion::Failure, Conclusion::ActionRequired, Conclusion::Cancelled].map(Progress::Completed);
        let awaits_uploads = self.view.waits_for_uploads()
            || self.view.review.idle == Some(Idle::NoUploads) && self.strict_progress() == Progress::Queued;
        self.config.advisory && (awaits_uploads || blocks.contains(&self.strict_progress()))
    }

    fn progress(&self) -> Progress {
        if self.is_waived() { Progress::Completed(Conclusion::Neutral) } else { self.strict_progress() }
    }

    fn status_state(&self) -> StatusState {
        match self.progress() {
            Progress::Completed(Conclusion::Success | Conclusion::Neutral) => StatusState::Success,
            Progress::Completed(Conclusion::Failure) => StatusState::Failure,
            Progress::Completed(_) if self.view.state != State::AwaitingApproval => StatusState::Error,
            _ => StatusState::Pending,
        }
    }

    fn title(&self) -> String {
        let start = if self.is_waived() {
            ADVISORY
        } else if self.view.review.is_acknowledged {
            "Acknowledged: "
        } else {
            ""
        };
        text::printable(&format!("{start}{}", self.headline())).into_owned()
    }

    fn headline(&self) -> String {
        let message = self.view.message.clone().unwrap_or_default();
        if let Some(so_far) = self.view.early_failure() {
            return format!("So far: {}", so_far.headline);
        }
        match (self.view.state, &self.view.comparison, self.view.review.idle) {
            (_, None, _) if self.view.waits_for_uploads() => {
                format!("Waiting for uploads of {}", self.view.review.awaited_uploads.join(", "))
            }
            (State::Queued | State::Running, ..) => "Measuring base and head".to_owned(),
            (State::AwaitingApproval, ..) => "Awaiting approval: a fork's code is not run".to_owned(),
            (State::Cancelled, ..) => format!("Not measured. {message}"),
            (_, Some(comparison), _) => comparison.headline.clone(),
            (_, _, Some(Idle::NoConfig)) => "Nothing to run: there is no photofinish.toml".to_owned(),
            (_, _, Some(Idle::NoUploads)) if self.view.pull_request.is_some() => "Waiting for uploads".to_owned(),
            (_, _, Some(_)) => "Nothing to run".to_owned(),
            _ => message,
        }
    }

    fn page(&self) -> String {
        match &self.view.pull_request {
            Some(pull) if self.view.review.is_current => format!("{}/pulls/{}", self.address, pull.number),
            _ => format!("{}/comparisons/{}", self.address, self.view.id),
        }
    }

    fn markdown(&self, refusal: Option<&str>) -> String {
        let refusal = refusal.map(|cause| format!("**The last command did nothing.** {}", plain(cause, 300)));
        let link = format!("[Details]({})", self.page().replace('(', "%28").replace(')', "%29"));
        let parts = refusal.into_iter().chain(self.advice()).chain([link]).chain(self.recipe());
        let footer: String = parts.map(|part| format!("\n{part}\n")).collect();
        let report = match self.view.comparison.as_ref().or(self.view.early_failure()) {
            Some(comparison) => {
                report::markdown_within(comparison, MAX_TEXT_BYTES.saturating_sub(MARKER_BYTES + footer.len()))
            }
            None => format!("### {}\n\nHead is {}.\n", plain(&self.title(), 1000), self.view.head.sha.short()),
        };
        report + &footer
    }

    fn advice(&self) -> Vec<String> {
        let (view, head) = (self.view, &self.view.head.sha);
        let when = |applies: bool, advice: &str| applies.then(|| advice.to_owned());
        let skipped =
            view.review.skipped_suites.iter().take(5).map(|suite| format!("{} {}.", suite.name, suite.reason));
        let (skipped, others) =
            (skipped.collect::<Vec<_>>().join(" "), view.review.skipped_suites.len().saturating_sub(5));
        let others = if others == 0 { String::new() } else { format!(" The page has {others} more.") };
        let on_a_pull_request = view.pull_request.is_some();
        [
            when(
                self.is_infrastructure_failure(),
                "**Photofinish could not measure this.** That says nothing about the change's speed.",
            ),
            when(self.is_waived(), report::ADVISORY_REMARK),
            (view.provenance.last_verdict.as_ref().filter(|_| view.state == State::Cancelled))
                .map(|last| format!("The last verdict on this commit was: {}", plain(&last.headline, 600))),
            when(
                view.review.is_acknowledged && on_a_pull_request,
                "`/photofinish withdraw` takes the acknowledgement back.",
            ),
            when(
                view.state == State::AwaitingApproval,
                &format!(
                    "This commit comes from a fork. Someone with write access can read it, and then comment \
                     `/photofinish approve {head}`."
                ),
            ),
            when(
                view.review.idle == Some(Idle::NoConfig),
                "`photofinish init` writes one for the benchmarks that you have.",
            ),
            when(!skipped.is_empty(), &format!("Not run: {}{others}", plain(&skipped, 800))),
            when(!skipped.is_empty() && on_a_pull_request, "`/photofinish run` runs every suite."),
            when(
                view.can_be_acknowledged() && on_a_pull_request && !self.is_waived(),
                "If this is intended, or not this pull request's doing, comment `/photofinish ack REASON`.",
            ),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Whether the fault is the service's: a job was lost, or the comparison could not be planned.
    fn is_infrastructure_failure(&self) -> bool {
        let was_lost = |name: &str| self.view.jobs.iter().any(|job| job.suite == name && job.state == State::Failed);
        match &self.view.comparison {
            Some(comparison) => {
                comparison.suites.iter().any(|suite| suite.state == SuiteState::NotMeasured && was_lost(&suite.name))
            }
            None => self.view.review.gate == Some(Gate::NotMeasured),
        }
    }

    fn recipe(&self) -> Option<String> {
        let comparison = self.view.comparison.as_ref().filter(|_| !self.view.jobs.is_empty())?;
        // A stored config is not posted, since more people may read GitHub than these pages.
        Some(match self.view.provenance.uses_stored_config {
            true => "Its config is stored on the server. To reproduce a row, open it under Details.".to_owned(),
            false => report::recipe(comparison, self.view.review.is_fork),
        })
    }
}

fn plain(text: &str, most_chars: usize) -> String {
    escape_markdown(&text::shorten(text, most_chars))
}
