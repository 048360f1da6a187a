//! Reading text as people save it, and keeping users' text within bounds.

use std::borrow::Cow;

/// Decodes UTF-8, or UTF-16 with a byte order mark, and turns CRLF and CR line ends into LF.
///
/// The error is the number of the first line that cannot be decoded.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if had_errors {
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(line_at(&text, offset));
    }
    Ok(text)
}

/// The 1-based line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// At most `limit` characters, the last of them `…` if any were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The last `limit` bytes or fewer, starting at a line where there is one.
pub fn tail(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let end = &text[text.ceil_char_boundary(text.len() - limit)..];
    match end.split_once('\n') {
        Some((_, lines)) if !lines.trim().is_empty() => lines,
        _ => end,
    }
}

/// Drops colour codes and replaces the control characters that would drive a terminal, or that
/// Postgres refuses. Line breaks and tabs stay, and controls of direction are spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| (c.is_control() && c != '\n' && c != '\t') || is_bidi_control(c);
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, chars.peek()) {
            ('\x1b', Some('[')) => {
                chars.next();
                chars.find(|c| ('@'..='~').contains(c));
            }
            ('\r', Some('\n')) => {}
            ('\r', _) => clean.push('\n'),
            _ if is_bidi_control(c) => clean.extend(c.escape_default()),
            _ if is_unsafe(c) => clean.push(char::REPLACEMENT_CHARACTER),
            _ => clean.push(c),
        }
    }
    Cow::Owned(clean)
}

/// Unicode's invisible controls of direction. One in a name can reverse the figures beside it.
pub fn is_bidi_control(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells control characters out, so that a name is one line and distinct names stay distinct.
pub fn single_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || is_bidi_control(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// [`single_line`], cut to `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    shorten(&single_line(text), limit)
}

/// Keeps a spreadsheet from running a cell as a formula.
pub fn csv_cell(text: &str) -> String {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into_owned() }
}

/// `1 pair`, `2 pairs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
