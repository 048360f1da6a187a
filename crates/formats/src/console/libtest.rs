//! Rust's own `#[bench]` output, which criterion's `--output-format bencher` copies.

use lazy_regex::{regex_captures, regex_is_match};

use super::{is_cargo_failure, lines, panic_message, unreadable};
use crate::collector::{Case, Collector, Figure};
use crate::error::{ParseError, Result};
use crate::numbers;

pub(crate) fn fits(text: &str) -> bool {
    regex_is_match!(r"(?m)^[ \t]*(test .* \.\.\. )?bench: +[0-9]", text)
        || (text.contains("error: bench failed") && regex_is_match!(r"(?m)^[ \t]*test .* \.\.\. FAILED", text))
}

pub(crate) fn read(text: &str, out: &mut Collector) -> Result<()> {
    // What a benchmark prints comes between its name and its result.
    let mut waiting: Option<(usize, &str)> = None;
    let mut unfinished_run = None;
    let mut lines = lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        let mut rest = line.trim();
        if regex_is_match!(r"^running [0-9]+ tests?$", rest) {
            unfinished_run = Some(number);
        } else if rest.starts_with("test result: ") {
            unfinished_run = None;
        } else if let Some((name, after)) = split_name(rest) {
            if let Some((number, name)) = waiting.replace((number, name)) {
                return Err(ParseError::at(number, format!("{name:?} has no result")));
            }
            rest = after;
        }
        let panic = panic_message(rest, lines.peek().map(|(_, next)| *next));
        if is_cargo_failure(rest) {
            unfinished_run = None;
            if waiting.is_none() {
                out.fail_run_if_unexplained(rest);
            }
        }
        let Some((_, name)) = waiting else {
            if rest.starts_with("bench: ") {
                return Err(ParseError::at(number, "this result has no name"));
            }
            continue;
        };
        let case = Case::new(name);
        let found = if let Some((_, result)) = rest.rsplit_once("bench: ") {
            Some(case.with(figures(result).ok_or_else(|| unreadable(number, line))?))
        } else if let Some(reason) = rest.strip_prefix("ignored") {
            Some(case.skipped(reason.strip_prefix(", ").unwrap_or("ignored")))
        } else if rest.starts_with("FAILED") || panic.is_some() || is_cargo_failure(rest) {
            Some(case.failed(panic.unwrap_or_else(|| "it failed".to_owned())))
        } else if rest == "ok" || rest.starts_with("ok <") {
            // An ordinary test passed, which is not a benchmark.
            None
        } else {
            continue;
        };
        waiting = None;
        found.map_or(Ok(()), |case| out.add(case)).map_err(|fault| fault.or_at(number))?;
    }
    let (number, last) = super::lines(text).last().unwrap_or_default();
    if !text.ends_with('\n')
        && last.starts_with("test ")
        && !last.contains(" ... ")
        && !last.starts_with("test result: ")
    {
        return Err(unreadable(number, last));
    }
    match (waiting, unfinished_run) {
        (Some((number, name)), _) => Err(ParseError::cut_off(number, &format!("{name:?} has no result"))),
        (_, Some(number)) => Err(ParseError::cut_off(number, "this run has no `test result` line")),
        _ => Ok(()),
    }
}

fn split_name(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("test ")?;
    // A name can itself contain ` ... `, so the separator before `bench:` is tried first.
    let end =
        line.rfind(" ... bench: ").or_else(|| line.find(" ... ")).or_else(|| Some(line.strip_suffix(" ...")?.len()))?;
    Some((line[..end].trim(), line[end + 4..].trim()))
}

fn figures(result: &str) -> Option<Vec<Figure>> {
    let (_, main, rate) = regex_captures!(r"^(.+?) *\((?:\+/-|±) *[^()]+\)(?: *= *(.+/s))? *$", result)?;
    let (value, unit) = numbers::quantity(main)?;
    let rate = numbers::unscaled(rate).map(|(value, unit)| Figure::new(&unit).value(value));
    Some([Figure::new(unit).value(value)].into_iter().chain(rate).collect())
}
