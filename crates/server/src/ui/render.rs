//! Renders a page, and the bits of text that several pages share.

use askama::Template;
use axum::response::{Html, IntoResponse, Response};
use chrono::{DateTime, Utc};
use photofinish_core::text;

use crate::http::{Error, Result};

pub(crate) const ROWS_A_PAGE: usize = 500;

pub(crate) fn render(page: &impl Template) -> Result<Response> {
    Ok(Html(without_bidi_controls(page.render().map_err(Error::internal)?)).into_response())
}

/// Escapes the bidirectional controls, which would reverse the text beside them. A form's field keeps its value.
pub(crate) fn without_bidi_controls(markup: String) -> String {
    if !markup.contains(text::is_bidi_control) {
        return markup;
    }
    let (mut safe, mut is_in_field) = (String::with_capacity(markup.len()), false);
    for (index, c) in markup.char_indices() {
        // Angle brackets in users' text are escaped already, so each `<` starts a tag.
        is_in_field = match c {
            '<' => ["<input", "<option"].iter().any(|tag| markup[index..].starts_with(tag)),
            _ => is_in_field && c != '>',
        };
        match text::is_bidi_control(c) {
            true if is_in_field => safe += &format!("&#{};", u32::from(c)),
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    safe
}

/// Splits a pytest name into its file, which pages show on the line below, and the rest.
pub(crate) fn split_name(name: &str) -> (Option<&str>, &str) {
    name.split_once("::")
        .filter(|(file, _)| file.ends_with(".py"))
        .map_or((None, name), |(file, rest)| (Some(file), rest))
}

/// How long ago `time` was, such as `5 minutes ago`, or its date after 30 days.
pub(crate) fn age(time: &DateTime<Utc>) -> String {
    let minutes = usize::try_from((Utc::now() - *time).num_minutes()).unwrap_or(0);
    match minutes {
        0 => "just now".to_owned(),
        1..60 => format!("{} ago", text::count(minutes, "minute")),
        60..1440 => format!("{} ago", text::count(minutes / 60, "hour")),
        1440..43200 => format!("{} ago", text::count(minutes / 1440, "day")),
        _ => time.format("%-d %b %Y").to_string(),
    }
}
