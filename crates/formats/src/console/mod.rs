//! The formats that are a harness's console output.

pub(crate) mod catch2;
pub(crate) mod criterion;
pub(crate) mod divan;
pub(crate) mod go;
pub(crate) mod libtest;

use photofinish_core::text;

use crate::error::ParseError;

/// Each line with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines())
}

/// The message, if a Rust panic starts on this line. Newer versions put it on the next.
fn panic_message(line: &str, next: Option<&str>) -> Option<String> {
    let (_, place) = line.split_once("thread '")?.1.split_once(" panicked at ")?;
    let message = next.filter(|_| place.ends_with(':')).unwrap_or_default();
    Some(format!("it panicked at {place} {message}").trim_end().to_owned())
}

/// Whether this is cargo's message that a benchmark program has failed.
fn is_cargo_failure(line: &str) -> bool {
    line.trim_start().starts_with("error: bench failed")
}

fn unreadable(number: usize, line: &str) -> ParseError {
    ParseError::at(number, format!("this result is cut off or damaged: {:?}", text::shorten(line.trim(), 200)))
}
