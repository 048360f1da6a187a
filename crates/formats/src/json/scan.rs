//! Finds JSON in a text that may have build noise around it, and mends the bare `NaN` that Python and C++ write.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use lazy_regex::{regex, regex_is_match};
use serde::de::DeserializeOwned;

use crate::error::{ParseError, Result};

const MAX_NESTING: usize = 100;
/// Keys are recorded to this depth, which is enough to recognise every format.
const OUTLINE_DEPTH: usize = 3;

/// The keys of a document, each with the number of objects around it.
#[derive(Default)]
pub(crate) struct Outline<'a> {
    pub is_array: bool,
    keys: HashSet<(usize, &'a str)>,
}

impl Outline<'_> {
    pub fn has(&self, depth: usize, key: &str) -> bool {
        self.keys.contains(&(depth, key))
    }
}

pub(crate) struct Document<'a> {
    pub line: usize,
    /// The document's byte range in the text.
    pub span: Range<usize>,
    pub outline: Outline<'a>,
    /// Why the document is damaged or cut off, if it is.
    pub damage: Option<ParseError>,
    /// The document is still open where the file ends.
    pub runs_to_the_end: bool,
    text: Cow<'a, str>,
}

impl Document<'_> {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if let Some(damage) = &self.damage {
            return Err(damage.clone());
        }
        // Tracking the path is slow, so it is done only to explain a failure.
        serde_json::from_str(&self.text).or_else(|_| {
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&self.text)).map_err(|error| {
                let message = error.inner().to_string();
                let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
                let place =
                    if error.path().iter().len() == 0 { String::new() } else { format!("at `{}`: ", error.path()) };
                ParseError::at(self.line + error.inner().line().saturating_sub(1), format!("{place}{cause}"))
            })
        })
    }
}

pub(crate) fn first(text: &str) -> Result<Document<'_>> {
    documents(text).next().ok_or_else(|| ParseError::new("it holds no JSON"))
}

/// Each object, or array of objects, that starts a line or follows another.
pub(crate) fn documents(text: &str) -> impl Iterator<Item = Document<'_>> {
    let (mut position, mut line) = (0, 1);
    std::iter::from_fn(move || {
        let opening = regex!(r#"(?m)^[ \t]*(?:window\.BENCHMARK_DATA *= *)?[\[{](?:\s*["{\[\]}]|\s*\z)"#);
        let found = opening.find(&text[position..])?;
        let start = position + found.start() + found.as_str().find(['[', '{'])?;
        line += text[position..start].matches('\n').count();
        let document = scan(&text[start..], line);
        position = start + document.span.end;
        line += text[start..position].matches('\n').count();
        Some(Document { span: start..position, ..document })
    })
}

/// The document at the start of `text`.
fn scan(text: &str, line: usize) -> Document<'_> {
    let bytes = text.as_bytes();
    let mut outline = Outline { is_array: text.starts_with('['), ..Outline::default() };
    let (mut mended, mut copied) = (String::new(), 0);
    let (mut at, mut nesting, mut objects, mut last_string) = (0, 0_usize, 0_usize, "");
    let damage = loop {
        let Some(&byte) = bytes.get(at) else { break None };
        let start = at;
        at += 1;
        match byte {
            b'{' | b'[' if nesting == MAX_NESTING => {
                break Some(format!("the limit for nesting is {MAX_NESTING} levels"));
            }
            b'{' | b'[' => (nesting, objects) = (nesting + 1, objects + usize::from(byte == b'{')),
            b'}' | b']' => {
                (nesting, objects) = (nesting.saturating_sub(1), objects.saturating_sub(usize::from(byte == b'}')));
                if nesting == 0 {
                    break None;
                }
            }
            b'"' => {
                while !matches!(bytes.get(at), None | Some(b'"' | b'\n')) {
                    at += if bytes[at] == b'\\' && matches!(bytes.get(at + 1), Some(b'"' | b'\\')) { 2 } else { 1 };
                }
                if bytes.get(at) != Some(&b'"') {
                    break Some("a string is not closed on its line".to_owned());
                }
                last_string = &text[start + 1..at];
                at += 1;
            }
            b':' if objects <= OUTLINE_DEPTH => drop(outline.keys.insert((objects, last_string))),
            b':' | b',' | b' ' | b'\t' | b'\n' => {}
            _ => {
                while bytes.get(at).is_some_and(|byte| !b"{}[],:\" \t\n".contains(byte)) {
                    at += 1;
                }
                let word = &text[start..at];
                if word.ends_with(|c: char| c.is_ascii_digit()) && matches!(byte, b'-' | b'0'..=b'9')
                    || ["true", "false", "null"].contains(&word)
                {
                    continue;
                }
                if !regex_is_match!(r"^(?i-u)[+-]?(nan(\(\w*\))?|inf|infinity)$", word) {
                    break Some(format!("{:?} does not belong in JSON", photofinish_core::text::shorten(word, 40)));
                }
                mended.extend([&text[copied..start], "\"NaN\""]);
                copied = at;
            }
        }
    };
    let runs_to_the_end = nesting > 0 && text[at..].trim_start().is_empty();
    let last_line = || line + text[..at].trim_end().matches('\n').count();
    let damage = match damage {
        _ if runs_to_the_end => {
            Some(ParseError::cut_off(last_line(), &format!("the JSON from line {line} never ends")))
        }
        Some(cause) => {
            Some(ParseError::at(last_line(), format!("the JSON from line {line} is damaged or cut off: {cause}")))
        }
        None => None,
    };
    let whole = if copied == 0 { Cow::Borrowed(&text[..at]) } else { Cow::Owned(mended + &text[copied..at]) };
    // The rest of a damaged line is skipped, so that it is not taken for a new document.
    let length = if damage.is_some() { text[at..].find('\n').map_or(text.len(), |end| at + end) } else { at };
    Document { line, span: 0..length, outline, damage, runs_to_the_end, text: whole }
}
