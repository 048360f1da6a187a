//! The config's `[github]` table: how verdicts are reported, and whose forks are trusted.

use serde::{Deserialize, Serialize};

use super::values::Label;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitHubConfig {
    pub comment: Commenting,
    /// Read it with [`Self::telling`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<Telling>,
    pub fail_on_inconclusive: bool,
    /// If set, the check never blocks a merge.
    pub advisory: bool,
    /// The users without write access whose forks run without approval.
    pub allow: Vec<Label>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Commenting {
    #[default]
    Always,
    OnChange,
    Never,
}

/// How GitHub is told of a regression on the default branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Telling {
    /// On the pull request that brought it.
    Comment,
    Issue,
    Never,
}

impl Commenting {
    /// Whether a result gets a first comment, which notifies people.
    pub fn posts(self, is_news: bool) -> bool {
        match self {
            Self::Always => true,
            Self::OnChange => is_news,
            Self::Never => false,
        }
    }
}

impl GitHubConfig {
    /// A project that wants no comments gets none for notices either, unless it says so.
    pub fn telling(&self) -> Telling {
        self.notice.unwrap_or(if self.comment == Commenting::Never { Telling::Never } else { Telling::Comment })
    }

    pub fn allows(&self, login: &str) -> bool {
        self.allow.iter().any(|allowed| allowed.as_str().trim_start_matches('@').eq_ignore_ascii_case(login))
    }
}
