//! The command with which a reader repeats a measurement in their own checkout.

use crate::comparison::Comparison;
use crate::model::Sha;

/// What the command needs besides the two commits.
#[derive(Clone, Copy, Default)]
pub struct Recipe<'a> {
    /// A fork's code is run in the sandbox.
    pub is_from_a_fork: bool,
    /// The config, where the commits do not hold it.
    pub config: Option<&'a str>,
}

impl Recipe<'_> {
    /// `photofinish compare` with `arguments`. A config follows as a here-document, so that no file is needed.
    pub fn command(self, arguments: &str) -> String {
        let command = format!("photofinish compare {arguments}{}", if self.is_from_a_fork { " --sandbox" } else { "" });
        let Some(config) = self.config else { return command };
        let mut end = "CONFIG".to_owned();
        while config.contains(&end) {
            end.push('_');
        }
        format!("{command} --config /dev/stdin <<'{end}'\n{}\n{end}", config.trim_end())
    }

    /// The same, after fetching a head that the reader's checkout may lack.
    pub fn fetching(self, head: &Sha, arguments: &str) -> String {
        format!("git fetch origin {head} && {}", self.command(arguments))
    }
}

/// Markdown with the command that measures the whole comparison again.
pub fn recipe(comparison: &Comparison, is_from_a_fork: bool) -> String {
    let (base, head) = (&comparison.base.sha, &comparison.head.sha);
    let command = Recipe { is_from_a_fork, config: None }.fetching(head, &format!("{base} {head}"));
    format!("To reproduce it:\n\n```sh\n{command}\n```")
}
