//! Catch2's console reporter. Each benchmark is a block of rows, and a long name wraps across them.

use lazy_regex::{regex_captures, regex_is_match};

use super::{lines, unreadable};
use crate::collector::{Case, Collector, Figure};
use crate::error::{ParseError, Result};
use crate::numbers;

/// Catch2 breaks a word that fills its column with a hyphen, which is not part of the name.
const SHORTEST_BROKEN_LINE: usize = 33;

pub(crate) fn fits(text: &str) -> bool {
    regex_is_match!(r"benchmark name +samples +iterations", text)
}

pub(crate) fn read(text: &str, out: &mut Collector) -> Result<()> {
    let (mut block, mut above_rule) = (Vec::<(usize, &str)>::new(), Vec::new());
    let mut section = String::new();
    // `Some` while inside a table. With `--benchmark-no-analysis`, a benchmark has one row, which ends with the mean.
    let mut has_analysis = None;
    let mut unfinished = None;
    for (number, line) in lines(text).chain([(0, "")]) {
        let trimmed = line.trim();
        let is_rule = |sign: char| trimmed.len() >= 20 && trimmed.chars().all(|c| c == sign);
        if is_rule('-') {
            above_rule = std::mem::take(&mut block);
            if let Some((number, header)) = above_rule.iter().find(|(_, line)| fits(line)) {
                (has_analysis, unfinished) = (Some(!header.trim_end().ends_with("mean")), Some(*number));
            } else if let Some(has_analysis) = has_analysis.take() {
                benchmarks(&section, &above_rule, has_analysis, out)?;
            }
        } else if is_rule('.') {
            section = title(&std::mem::take(&mut above_rule));
            block.clear();
        } else if trimmed.is_empty() || is_rule('=') {
            if let Some(has_analysis) = has_analysis {
                benchmarks(&section, &block, has_analysis, out)?;
            }
            block.clear();
            if is_rule('=') {
                (has_analysis, unfinished) = (None, None);
            }
        } else if trimmed.starts_with("test cases:") && regex_is_match!(r"[1-9][0-9]* failed( *\||$)", trimmed) {
            out.fail_run_if_unexplained(trimmed);
        } else {
            block.push((number, line));
        }
    }
    unfinished.map_or(Ok(()), |number| Err(ParseError::cut_off(number, "no summary follows this table")))
}

/// Joins the test case and its sections with `/`. Catch2 indents each section under the test case.
fn title(lines: &[(usize, &str)]) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let margin = lines.first().map_or(0, |(_, line)| indent(line));
    let mut title = String::new();
    for (_, line) in lines {
        if indent(line) == margin + 2 {
            title.extend(["/", line.trim()]);
        } else {
            join(&mut title, line);
        }
    }
    title
}

/// Reads the benchmarks in a block of lines. With analysis a block normally holds one, and without it several.
fn benchmarks(section: &str, block: &[(usize, &str)], has_analysis: bool, out: &mut Collector) -> Result<()> {
    let mut name = String::new();
    let (mut first_row, mut mean) = (None, None);
    let named = |name: &str| Case::new(if section.is_empty() { name.to_owned() } else { format!("{section}/{name}") });
    let measured = |name: &str, mean: f64| named(name).with([Figure::new("ns").value(mean)]);
    for &(number, line) in block {
        if let Some((start, reason)) = line.split_once("Benchmark failed") {
            join(
                &mut name,
                regex_captures!(r"^(.*?)(?: +[0-9,]+ +[0-9,]+ +[0-9].*)? *$", start).map_or("", |(_, name)| name),
            );
            return out
                .add(named(&name).failed(reason.trim_matches([' ', '(', ')'])))
                .map_err(|fault| fault.or_at(number));
        }
        let counts =
            regex_captures!(r"^(.*?) +[0-9][0-9,]* +[0-9][0-9,]* +([0-9][0-9.,e+-]*\s[^0-9\s]+)(?: .*)?$", line);
        let times =
            regex_captures!(r"^(.*?) +(-?[0-9][0-9.,e+-]*\s[^0-9\s]+)(?: +-?[0-9][0-9.,e+-]*\s[^0-9\s]+){2} *$", line);
        match (times, counts) {
            (Some((_, part, first)), _) if first_row.is_some() => {
                join(&mut name, part);
                mean = mean.or(Some(numbers::time(first).ok_or_else(|| unreadable(number, line))?));
            }
            (Some(_), None) => return Err(unreadable(number, line)),
            (_, Some((_, part, last))) if !has_analysis => {
                join(&mut name, part);
                let time = numbers::time(last).ok_or_else(|| unreadable(number, line))?;
                out.add(measured(&std::mem::take(&mut name), time))?;
            }
            (_, Some((_, part, _))) => {
                // Some logs lose their blank lines.
                if let Some(mean) = mean.take() {
                    out.add(measured(&std::mem::take(&mut name), mean))?;
                }
                join(&mut name, part);
                first_row = Some((number, line));
            }
            // This line is the benchmark's own output.
            _ if first_row.is_some() && mean.is_none() => {}
            _ => join(&mut name, line),
        }
    }
    match (first_row, mean) {
        (Some((number, _)), Some(mean)) => out.add(measured(&name, mean)).map_err(|fault| fault.or_at(number)),
        (Some((number, line)), None) => Err(unreadable(number, line)),
        (None, _) => Ok(()),
    }
}

fn join(name: &mut String, part: &str) {
    let part = part.trim();
    if part.is_empty() {
        return;
    }
    let last_word = name.bytes().rev().take(SHORTEST_BROKEN_LINE).take_while(|byte| *byte != b' ').count();
    if name.ends_with('-') && last_word == SHORTEST_BROKEN_LINE {
        name.pop();
    } else if !name.is_empty() && !name.ends_with(['-', '/']) && !name.ends_with("::") {
        name.push(' ');
    }
    name.push_str(part);
}
