//! criterion's console output. The middle of its three figures is a slope or a mean, not a median.

use lazy_regex::{regex_captures, regex_is_match};

use super::{is_cargo_failure, lines, panic_message, unreadable};
use crate::collector::{Case, Collector, Figure};
use crate::error::{ParseError, Result};
use crate::numbers;

pub(crate) fn fits(text: &str) -> bool {
    regex_is_match!(r"time: {1,3}\[ *[0-9][^\n\]%]*[^\n\]%0-9 ]|Benchmarking [^\n]*: Warming up for ", text)
}

pub(crate) fn read(text: &str, out: &mut Collector) -> Result<()> {
    let mut running: Option<(usize, &str)> = None;
    let shows_progress = text.contains(": Warming up for ");
    // The previous line, since criterion prints a long name on a line of its own.
    let mut above = "";
    let mut lines = lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        let line = line.trim();
        if let Some(name) = started(line).filter(|_| shows_progress) {
            running = Some((number, name));
        } else if let Some((name, estimates)) = result(line) {
            // The name in the progress line is the last resort: it is on standard error, which a log may reorder.
            let names = [name, std::mem::take(&mut above), running.map_or("", |(_, name)| name)];
            let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
            let (value, unit) =
                middle(estimates).and_then(numbers::quantity).ok_or_else(|| unreadable(number, line))?;
            let mut case = Case::new(name).with([Figure::new(unit).value(value)]);
            if let Some((number, line)) = lines.next_if(|(_, next)| next.trim_start().starts_with("thrpt:")) {
                let rate = line.split_once('[').and_then(|(_, estimates)| numbers::unscaled(middle(estimates)?));
                let (value, unit) = rate.ok_or_else(|| unreadable(number, line))?;
                case.figures.push(Figure::named("throughput", &unit).value(value));
            }
            out.add(case).map_err(|fault| fault.or_at(number))?;
            running = None;
        } else if line.contains("bench: ") {
            // With bencher output, the progress is criterion's and the result is libtest's.
            running = None;
        } else if let Some(reason) = (panic_message(line, lines.peek().map(|(_, next)| *next)))
            .filter(|_| line.contains("thread 'main'"))
            .or_else(|| is_cargo_failure(line).then(|| line.to_owned()))
        {
            match running.take() {
                Some((_, name)) => out.add(Case::new(name).failed(reason))?,
                None => out.fail_run_if_unexplained(&reason),
            }
        } else if !line.is_empty() {
            above = line;
        }
    }
    let (number, last) = super::lines(text).last().unwrap_or_default();
    if last.trim_end().ends_with("time:") || last.trim_end().ends_with("thrpt:") {
        return Err(unreadable(number, last));
    }
    if !text.ends_with('\n') && last.trim() == above && !above.is_empty() {
        out.warn(format!("line {number} does not end, so the file may be cut off"));
    }
    running.map_or(Ok(()), |(number, name)| Err(ParseError::cut_off(number, &format!("{name:?} has no result"))))
}

fn started(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("Benchmarking ")?;
    let staged = regex_captures!(r"^(.*): (?:Warming up for |Collecting [0-9]+ samples |Analyzing$)", rest);
    (!rest.contains(" time: ")).then(|| staged.map_or(rest, |(_, name)| name))
}

/// Splits a result line into its name and estimates. A `change` line looks the same but has `%`, and gives `None`.
fn result(line: &str) -> Option<(&str, &str)> {
    let (name, estimates) = line.rsplit_once("time:")?;
    let estimates = estimates.trim_start().strip_prefix('[')?;
    (!estimates.contains('%')).then_some((name.trim(), estimates))
}

fn middle(estimates: &str) -> Option<&str> {
    let (_, middle) = regex_captures!(
        r"^ *[0-9][0-9.,]*\s*[^0-9\s\]]\S* +([0-9][0-9.,]*\s*[^0-9\s\]]\S*) +[0-9][0-9.,]*\s*[^0-9\s\]][^\s\]]* *\]",
        estimates
    )?;
    Some(middle)
}
