//! Why a file is refused, and where.

use photofinish_core::text;

pub(crate) type Result<T, E = ParseError> = std::result::Result<T, E>;

/// Names the file, the place and the cause.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(String);

impl ReadError {
    /// The error for a file that a command should have written, and did not.
    pub fn missing(name: &str) -> Self {
        Self(format!("it did not write {name}"))
    }

    /// Replaces a temporary file's path in the message with the name that the user knows it by.
    pub fn relabelled(self, path: &std::path::Path, name: &str) -> Self {
        Self(self.0.replace(&path.display().to_string(), name))
    }
}

/// A [`ReadError`] that does not know its file yet.
#[derive(Clone, Debug)]
pub(crate) struct ParseError {
    line: Option<usize>,
    cause: String,
}

impl ParseError {
    pub fn new(cause: impl ToString) -> Self {
        Self { line: None, cause: cause.to_string() }
    }

    pub fn at(line: usize, cause: impl ToString) -> Self {
        Self { line: Some(line), cause: cause.to_string() }
    }

    pub fn cut_off(line: usize, how: &str) -> Self {
        Self::at(line, format!("the file is cut off: {how}"))
    }

    pub fn or_at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    pub fn in_file(self, name: impl std::fmt::Display) -> ReadError {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        ReadError(text::single_line(&format!("{name}{line}: {}", text::shorten(&self.cause, 600))))
    }
}
