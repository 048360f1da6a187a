//! What caused a comparison. The origin is fixed when the comparison is created.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    PullRequest(i32),
    /// A push to the default branch.
    Push,
    /// A merge queue's group, with the pull request that it would merge if GitHub names one.
    MergeGroup(Option<i32>),
    /// Someone chose both commits.
    Request,
    Backfill,
    /// A scheduled run of the named suite.
    Schedule(String),
    /// One of the comparisons of the bisection with this id.
    Bisection(i64),
    /// A pair of the named suite across a long chain, which limits the chain's error.
    TieDown(String),
    /// Uploaded results, with their pull request. No job is planned, since an upload does not approve running code.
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

    /// Whether the base is known from the start. Otherwise the planner finds it in git.
    pub fn has_given_base(&self) -> bool {
        !matches!(self, Self::PullRequest(_) | Self::Push | Self::Upload(_))
    }

    /// The queue priority of its jobs; the lowest runs first. Checks come before history, since someone waits for them.
    pub fn priority(&self) -> i16 {
        match self {
            Self::Bisection(_) | Self::TieDown(_) => 3,
            Self::Backfill | Self::Schedule(_) => 2,
            _ => i16::from(!self.is_proposed()),
        }
    }
}
