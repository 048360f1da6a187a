//! A table of plain text cells.

use std::collections::BTreeMap;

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
    /// Further lines of text under some of them, by their places.
    beneath: BTreeMap<usize, Vec<String>>,
}

impl Table {
    pub fn new(columns: &[(&str, Align)]) -> Self {
        Self {
            aligns: columns.iter().map(|(_, align)| *align).collect(),
            lines: vec![columns.iter().map(|(title, _)| (*title).to_owned()).collect()],
            beneath: BTreeMap::new(),
        }
    }

    pub fn push(&mut self, cells: Vec<String>) {
        self.lines.push(cells.iter().map(|cell| text::single_line(cell)).collect());
    }

    /// Adds a line of text under the last row.
    pub fn push_beneath(&mut self, text: &str) {
        self.beneath.entry(self.lines.len() - 1).or_default().push(text::single_line(text));
    }

    pub fn shortened(mut self, most_chars: usize) -> Self {
        self.lines
            .iter_mut()
            .chain(self.beneath.values_mut())
            .flatten()
            .for_each(|cell| *cell = text::shorten(cell, most_chars));
        self
    }

    pub fn to_terminal(&self) -> String {
        let widths: Vec<usize> = (0..self.aligns.len())
            .map(|column| {
                self.lines.iter().filter_map(|line| line.get(column)).map(|cell| cell.width()).max().unwrap_or(0)
            })
            .collect();
        let mut out = String::new();
        for (place, line) in self.lines.iter().enumerate() {
            let cells: Vec<String> = (line.iter().zip(&widths).zip(&self.aligns))
                .map(|((cell, width), align)| {
                    let padding = " ".repeat(width - cell.width());
                    if *align == Align::Left { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
                })
                .collect();
            out += cells.join("  ").trim_end();
            out.push('\n');
            out.extend(self.beneath.get(&place).into_iter().flatten().map(|text| format!("  ↳ {text}\n")));
        }
        out
    }

    pub fn to_markdown(&self) -> String {
        let join = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let row = |(place, line): (usize, &Vec<String>)| {
            let mut cells: Vec<String> = line.iter().map(|cell| escape_markdown(cell)).collect();
            if let Some((last, beneath)) = cells.last_mut().zip(self.beneath.get(&place)) {
                last.extend(beneath.iter().map(|text| format!("<br>↳ {}", escape_markdown(text))));
            }
            join(cells)
        };
        let mut lines: Vec<String> = self.lines.iter().enumerate().map(row).collect();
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
