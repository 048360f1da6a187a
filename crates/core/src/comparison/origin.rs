//! Why a comparison exists. It never changes.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    PullRequest(i32),
    /// To the default branch.
    Push,
    /// With the pull request that it would merge, where GitHub names one.
    MergeGroup(Option<i32>),
    /// Someone chose both commits.
    Request,
    Backfill,
    /// With the suite that was due.
    Schedule(String),
    /// With its pull request. It is never planned, since an upload cannot vouch for its code.
    Upload(Option<i32>),
}

impl Origin {
    pub fn pull_request(&self) -> Option<i32> {
        match *self {
            Self::PullRequest(number) | Self::Upload(Some(number)) => Some(number),
            _ => None,
        }
    }

    pub fn is_upload(&self) -> bool {
        matches!(self, Self::Upload(_))
    }

    /// Whether its head waits to be merged, and so gets a check on GitHub.
    pub fn is_proposed(&self) -> bool {
        self.pull_request().is_some() || matches!(self, Self::MergeGroup(_))
    }

    /// Whether it came with its base. Otherwise the planner finds that in git.
    pub fn has_given_base(&self) -> bool {
        matches!(self, Self::MergeGroup(_) | Self::Request | Self::Backfill | Self::Schedule(_))
    }

    /// Of its jobs, lowest first. Someone is waiting for a check, and history can wait.
    pub fn priority(&self) -> i16 {
        match self {
            Self::Backfill | Self::Schedule(_) => 2,
            _ => i16::from(!self.is_proposed()),
        }
    }
}
