//! The `/photofinish` commands that someone with write access can give, and how they are parsed from a comment.

use serde::{Deserialize, Serialize};

use crate::config::Filter;
use crate::model::Sha;
use crate::text;

const PREFIX: &str = "/photofinish";
const MAX_FILTER_CHARS: usize = 500;
const MAX_REASON_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BotCommand {
    /// Runs every suite, one suite, or the benchmarks that match a regex.
    Run {
        filter: Option<String>,
    },
    /// Repeats what ran before.
    RunAgain,
    Approve {
        commit: Sha,
    },
    Acknowledge {
        reason: String,
    },
    /// Takes back every acknowledgement of the pull request.
    Withdraw,
    Cancel,
}

impl BotCommand {
    /// Parses the first line of the comment that is a command. Quoted and fenced lines are ignored.
    pub fn in_comment(comment: &str) -> Option<Result<Self, String>> {
        let mut is_fenced = false;
        let command = comment.lines().find_map(|line| {
            is_fenced ^= ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
            let (first, rest) = split_word(line);
            (!is_fenced && first.eq_ignore_ascii_case(PREFIX)).then_some(rest)
        })?;
        let (verb, rest) = split_word(command);
        let unquoted = rest.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')).unwrap_or(rest);
        Some(match verb.to_ascii_lowercase().as_str() {
            "run" => Self::run(unquoted),
            "approve" => Self::approve(unquoted),
            "ack" | "acknowledge" => Self::acknowledge(rest),
            "withdraw" => Ok(Self::Withdraw),
            "cancel" => Ok(Self::Cancel),
            _ => Err("The commands are run [FILTER], approve SHA, ack REASON, withdraw and cancel.".to_owned()),
        })
    }

    pub fn run(filter: &str) -> Result<Self, String> {
        let filter = filter.trim();
        if filter.chars().count() > MAX_FILTER_CHARS || filter.contains(char::is_control) {
            return Err(format!("A filter is one line of up to {MAX_FILTER_CHARS} characters."));
        }
        filter.parse::<Filter>().map_err(|cause| format!("The filter is {cause}."))?;
        Ok(Self::Run { filter: (!filter.is_empty()).then(|| filter.to_owned()) })
    }

    /// Requires the full commit id, since an attacker could craft another commit with the same prefix.
    pub fn approve(commit: &str) -> Result<Self, String> {
        let commit =
            commit.trim().parse().map_err(|_| "An approval names the whole id of the commit that was read.")?;
        Ok(Self::Approve { commit })
    }

    pub fn acknowledge(reason: &str) -> Result<Self, String> {
        match reason.trim() {
            "" => Err("An acknowledgement needs a reason.".to_owned()),
            reason if reason.chars().count() > MAX_REASON_CHARS => {
                Err(format!("The limit for a reason is {MAX_REASON_CHARS} characters."))
            }
            reason => Ok(Self::Acknowledge { reason: text::single_line(reason) }),
        }
    }
}

/// The first word is empty where the line is indented.
fn split_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(first, rest)| (first, rest.trim()))
}
