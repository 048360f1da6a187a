//! A table of plain text cells.

use unicode_width::UnicodeWidthStr;

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub struct Table {
    aligns: Vec<Align>,
    /// The header comes first.
    lines: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: &[(&str, Align)]) -> Self {
        Self {
            aligns: columns.iter().map(|(_, align)| *align).collect(),
            lines: vec![columns.iter().map(|(title, _)| (*title).to_owned()).collect()],
        }
    }

    pub fn push(&mut self, cells: Vec<String>) {
        self.lines.push(cells.iter().map(|cell| text::single_line(cell)).collect());
    }

    pub fn shortened(mut self, most_chars: usize) -> Self {
        self.lines.iter_mut().flatten().for_each(|cell| *cell = text::shorten(cell, most_chars));
        self
    }

    pub fn to_terminal(&self) -> String {
        let widths: Vec<usize> = (0..self.aligns.len())
            .map(|column| {
                self.lines.iter().filter_map(|line| line.get(column)).map(|cell| cell.width()).max().unwrap_or(0)
            })
            .collect();
        let mut out = String::new();
        for line in &self.lines {
            let cells: Vec<String> = (line.iter().zip(&widths).zip(&self.aligns))
                .map(|((cell, width), align)| {
                    let padding = " ".repeat(width - cell.width());
                    if *align == Align::Left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
                })
                .collect();
            out += cells.join("  ").trim_end();
            out.push('\n');
        }
        out
    }

    pub fn to_markdown(&self) -> String {
        let join = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut lines: Vec<String> =
            self.lines.iter().map(|line| join(line.iter().map(|cell| escape_markdown(cell)).collect())).collect();
        let rule = self.aligns.iter().map(|align| if *align == Align::Left { "---" } else { "---:" }.to_owned());
        lines.insert(1, join(rule.collect()));
        lines.concat()
    }
}

/// Keeps text from becoming markup, a link, a mention or another cell.
pub fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let text = text::single_line(text);
    for (at, c) in text.char_indices() {
        let (before, rest) = text.split_at(at);
        let follows = |start: &str| {
            before.get(at.saturating_sub(start.len())..).is_some_and(|end| end.eq_ignore_ascii_case(start))
        };
        // GitHub makes links of bare addresses, and of issues' numbers.
        let joins_a_link = match c {
            '/' => follows(":") && rest.starts_with("//"),
            '.' => follows("www"),
            '0'..='9' => follows("#") || follows("gh-"),
            _ => false,
        };
        if joins_a_link {
            escaped += "&#8288;";
        }
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // GitHub finds mentions after it has removed backslashes; a word joiner stops it.
            '@' => escaped += "@&#8288;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
