//! Decodes a file, and removes terminal escapes and CI time stamps from each of its lines.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use lazy_regex::{Captures, Regex, regex};

use crate::collector::Collector;
use crate::error::{ParseError, Result};

pub const MAX_FILE_BYTES: usize = 512 << 20;

pub(crate) fn too_large() -> ParseError {
    ParseError::new(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20))
}

/// Like [`clean`], but keeps time stamps, since a table's column may hold them.
pub(crate) fn clean_table<'a>(bytes: &'a [u8], out: &mut Collector) -> Result<Cow<'a, str>> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(too_large());
    }
    let mut text = decode(bytes, out)?;
    let escapes = regex!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9AB])|\x{feff}");
    text = replace(text, regex!(r"\r+\n?"), "\n");
    not_empty(replace(text, escapes, ""))
}

pub(crate) fn clean<'a>(bytes: &'a [u8], out: &mut Collector) -> Result<Cow<'a, str>> {
    // Matches an ISO 8601 time, perhaps after the job and step that `gh run view --log` adds, or a time of day.
    let stamps = regex!(
        r"(?mx)^(?:
            (?:[^\t\n]+\t[^\t\n]+\t)?
            \[?[0-9]{4}-[0-9]{2}-[0-9]{2}[T\ ][0-9:]{8}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{4,5})?\]?(?:\ [0-9]{2}[OE])?
          | \[?[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?\]?
        )(?:[\ \t]|$)"
    );
    not_empty(replace(clean_table(bytes, out)?, stamps, ""))
}

fn not_empty(text: Cow<'_, str>) -> Result<Cow<'_, str>> {
    if text.trim().is_empty() { Err(ParseError::new("the file is empty")) } else { Ok(text) }
}

/// Replaces the no-break spaces of a log copied from a web page. Those that separate thousands stay.
pub(crate) fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{a0}') {
        return Cow::Borrowed(text);
    }
    regex!(r"([0-9](?:\x{a0}[0-9]{3})+)|\x{a0}")
        .replace_all(text, |found: &Captures<'_>| found.get(1).map_or(" ", |number| number.as_str()).to_owned())
}

fn replace<'a>(text: Cow<'a, str>, pattern: &Regex, with: &str) -> Cow<'a, str> {
    match pattern.replace_all(&text, with) {
        Cow::Borrowed(_) => text,
        Cow::Owned(changed) => Cow::Owned(changed),
    }
}

fn decode<'a>(bytes: &'a [u8], out: &mut Collector) -> Result<Cow<'a, str>> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, 1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, 0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark..];
    if let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        return Ok(text);
    }
    if encoding != UTF_8 {
        return Err(ParseError::new("it is not valid UTF-16: it may be cut off"));
    }
    if bytes.iter().take(4096).any(|byte| *byte == 0) || bytes.starts_with(&[0x1f, 0x8b]) {
        return Err(ParseError::new("it is not text; if it is compressed, unpack it first"));
    }
    // A log can be UTF-8 but for one tool's noise, so only the stray bytes are read another way.
    out.warn("it is not all UTF-8, and the other bytes were read as Windows-1252".to_owned());
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text += &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0;
    }
    Ok(Cow::Owned(text))
}
