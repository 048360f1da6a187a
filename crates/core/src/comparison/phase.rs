//! The phases of a comparison, and [`Lifecycle::transition`], which alone decides how one leads to another.

use super::{Gate, Origin};
use crate::api::Idle;

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    /// It is being planned or measured, or it waits for uploads.
    Open,
    AwaitingApproval,
    /// A command, a retry or a label can open it again.
    Ended {
        how: Ending,
        is_acknowledged: bool,
    },
    Cancelled,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Judged { gate: Gate, headline: String, display: Option<String>, job_failed: bool },
    PlanFailed(Gate),
    NothingToRun(Idle),
}

#[derive(Clone, Debug)]
pub enum Event {
    PlanNeedsApproval,
    /// The planner found nothing that can be measured. The string is the reason to show.
    PlanEnded(Ending, String),
    Approved,
    /// A command or a label may call for more jobs.
    MoreRequested,
    JobRetried,
    /// A job, the planner or an upload is still to come. `has_news` is set if the check has more to say meanwhile.
    WorkRemains {
        has_news: bool,
    },
    Judged {
        how: Ending,
        is_acknowledged: bool,
    },
    /// No work remains, and no suite has a result.
    NothingMeasured,
    /// Someone has accepted a comparison that has no rows.
    AcknowledgedWithoutRows,
    /// The acknowledgement of a comparison that has no rows is taken back.
    WithdrawnWithoutRows,
    Cancelled(String),
}

/// What the store must do in the same transaction as the change of phase.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    SetMessage(Option<String>),
    /// Forget the base, and the verdicts on uploads that were compared with it.
    ForgetBase,
    StopAwaitingUploads,
    CancelJobs,
    Plan,
    Publish,
}

/// The stored state of a comparison that a transition depends on.
#[derive(Clone, Debug)]
pub struct Lifecycle {
    pub origin: Origin,
    pub phase: Phase,
    pub has_base: bool,
    pub has_jobs: bool,
    /// Why there is nothing to judge, should the comparison end with no results. The planner sets it.
    pub idle: Option<Idle>,
    /// An earlier comparison has the same head, so the commit may have a check already.
    pub is_repeat: bool,
}

impl Phase {
    pub fn is_unfinished(&self) -> bool {
        matches!(self, Self::Open | Self::AwaitingApproval)
    }
}

impl Lifecycle {
    /// Returns the next phase and its effects, or `None` if the event does not apply in this phase.
    pub fn transition(&self, event: Event) -> Option<(Phase, Vec<Effect>)> {
        use Effect::{CancelJobs, ForgetBase, Plan, Publish, SetMessage, StopAwaitingUploads};
        let phase = &self.phase;
        Some(match (phase, event) {
            (Phase::Cancelled, _) => return None,
            (_, Event::MoreRequested) if self.origin.is_upload() => return None,
            (_, Event::PlanNeedsApproval) => (Phase::AwaitingApproval, vec![SetMessage(None), Publish]),
            (_, Event::PlanEnded(how, message)) => {
                (Phase::Ended { how, is_acknowledged: false }, vec![ForgetBase, SetMessage(Some(message)), Publish])
            }
            (Phase::AwaitingApproval, Event::Approved) if !self.has_jobs => (Phase::Open, vec![ForgetBase, Plan]),
            // A verdict must not stand while more may have to run.
            (Phase::Ended { .. }, Event::MoreRequested) => (Phase::Open, vec![SetMessage(None), Publish, Plan]),
            (Phase::Open | Phase::AwaitingApproval, Event::Approved | Event::MoreRequested) => {
                (phase.clone(), vec![Plan])
            }
            (_, Event::JobRetried | Event::WorkRemains { has_news: true }) => (Phase::Open, vec![Publish]),
            (_, Event::WorkRemains { has_news: false }) => (Phase::Open, vec![]),
            (_, Event::Judged { how, is_acknowledged }) => (Phase::Ended { how, is_acknowledged }, vec![Publish]),
            (_, Event::NothingMeasured) => {
                let idle = self.idle.filter(|_| self.has_base)?;
                let message = match idle {
                    Idle::NoSuite => "Nothing to run",
                    Idle::NoConfig | Idle::NoUploads => {
                        "There is no suite to run, and no results have been uploaded yet"
                    }
                };
                let is_acknowledged =
                    matches!(phase, Phase::Ended { how: Ending::NothingToRun(_), is_acknowledged: true });
                let ended = Phase::Ended { how: Ending::NothingToRun(idle), is_acknowledged };
                (ended, vec![SetMessage(Some(message.to_owned())), Publish])
            }
            (Phase::Ended { how, .. }, Event::AcknowledgedWithoutRows) => {
                (Phase::Ended { how: how.clone(), is_acknowledged: true }, vec![StopAwaitingUploads, Publish])
            }
            (Phase::Ended { how, is_acknowledged: true }, Event::WithdrawnWithoutRows) => {
                let how = match how {
                    Ending::Judged { .. } => return None,
                    // An acknowledged gate is stored as passed, and no other failed plan can be acknowledged.
                    Ending::PlanFailed(_) => Ending::PlanFailed(Gate::NotMeasured),
                    Ending::NothingToRun(_) => how.clone(),
                };
                (Phase::Ended { how, is_acknowledged: false }, vec![Publish])
            }
            (Phase::Open | Phase::AwaitingApproval, Event::Cancelled(reason)) => {
                // Publish only if a check may exist already, so that none is created just to be cancelled.
                let has_check = self.has_base || self.is_repeat || *phase == Phase::AwaitingApproval;
                let effects = [SetMessage(Some(reason)), CancelJobs].into_iter().chain(has_check.then_some(Publish));
                (Phase::Cancelled, effects.collect())
            }
            (
                _,
                Event::Approved | Event::AcknowledgedWithoutRows | Event::WithdrawnWithoutRows | Event::Cancelled(_),
            ) => return None,
        })
    }
}
