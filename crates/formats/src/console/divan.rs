//! divan's table: a tree of names, with the fastest, slowest, median and mean of each leaf.

use lazy_regex::{regex_captures, regex_is_match};

use super::{is_cargo_failure, lines, panic_message, unreadable};
use crate::collector::{Case, Collector, Figure};
use crate::error::{ParseError, Result};
use crate::numbers;

const MAX_DEPTH: usize = 100;

struct Branch<'a> {
    column: usize,
    name: &'a str,
    /// No sibling follows.
    is_last: bool,
}

#[derive(Default)]
struct Tree<'a> {
    path: Vec<Branch<'a>>,
    /// The leaf that counters and allocations belong to.
    measured: Option<Case>,
    /// The current heading, such as `alloc`, which names the rows below it.
    heading: &'a str,
    /// The newest branch has neither a result nor a child yet.
    is_waiting: bool,
    /// The newest branch's line has all the columns, so its result will not come on a later line.
    has_whole_row: bool,
}

pub(crate) fn fits(text: &str) -> bool {
    regex_is_match!(r"fastest +│ slowest +│ median", text)
}

pub(crate) fn read(text: &str, out: &mut Collector) -> Result<()> {
    let mut tree = Tree::default();
    let mut last = 0;
    let mut lines = lines(text).peekable();
    while let Some((number, line)) = lines.next() {
        if let Some((_, root)) = regex_captures!(r"^(.*?) +fastest +│ slowest +│ median", line) {
            tree.stop(last, out)?;
            tree.path.push(Branch { column: 0, name: root.trim(), is_last: true });
            (tree.is_waiting, tree.has_whole_row, last) = (true, false, number);
        } else if tree.path.is_empty() {
            continue;
        } else if line.trim().is_empty() && tree.is_whole() && (!tree.is_waiting || tree.has_whole_row) {
            tree.end(out)?;
        } else if let Some(reason) = (panic_message(line, lines.peek().map(|(_, next)| *next)))
            .or_else(|| is_cargo_failure(line).then(|| line.to_owned()))
        {
            // Older versions of Rust start the message on the leaf's own line.
            if let Some((start, _)) = line.split_once("thread '").filter(|(start, _)| start.contains("─ ")) {
                tree.row(start, out)?;
            }
            tree.flush(out)?;
            if tree.is_waiting {
                out.add(Case::new(tree.name()).failed(reason))?;
            } else {
                out.fail_run_if_unexplained(&reason);
            }
            tree = Tree::default();
        } else if line.contains(['│', '├', '╰']) {
            tree.row(line, out).map_err(|fault| fault.or_at(number))?.ok_or_else(|| unreadable(number, line))?;
            last = number;
        }
    }
    tree.stop(last, out)
}

impl<'a> Tree<'a> {
    /// Reads one row of the table. Returns `None` if it holds a result that cannot be read.
    fn row(&mut self, line: &'a str, out: &mut Collector) -> Result<Option<()>> {
        let cells: Vec<&str> = line.rsplitn(6, '│').collect();
        let (first, median) = match cells[..] {
            [_, _, _, median, _, first] if !cells[..5].iter().any(|cell| cell.contains(['├', '╰'])) => {
                (first, median.trim())
            }
            // The benchmark's own output has cut the row short.
            _ => (line, ""),
        };
        let is_whole = first.len() < line.len();
        let Some((_, indent, fork, label)) = regex_captures!(r"^([│ ]*)([├╰])─ (.*)$", first) else {
            return Ok(self.counter(first, median));
        };
        self.flush(out)?;
        let column = indent.chars().count() + 1;
        if self.path.last().is_some_and(|newest| newest.column >= column) {
            self.skip_empty_leaf(out)?;
        }
        self.has_whole_row = is_whole;
        self.path.retain(|branch| branch.column < column);
        if self.path.len() == MAX_DEPTH {
            return Err(ParseError::new(format!("the limit for nesting is {MAX_DEPTH} levels")));
        }
        let name = match regex_captures!(r"^(.*?) +(?:[0-9][0-9.,]*\s?[^0-9\s]+|\(ignored\)) *$", label) {
            Some((_, name)) if !median.is_empty() || label.trim_end().ends_with("(ignored)") => name,
            _ if is_whole => label.trim_end(),
            _ => label.split("  ").next().unwrap_or(label),
        };
        self.path.push(Branch { column, name, is_last: fork == "╰" });
        self.is_waiting = true;
        if label.trim_end().ends_with("(ignored)") {
            self.is_waiting = false;
            out.add(Case::new(self.name()).skipped("ignored"))?;
        }
        Ok(self.counter("", median))
    }

    /// Reads a figure that has no name of its own: a waiting leaf's time, a throughput or an allocation.
    fn counter(&mut self, first: &'a str, median: &str) -> Option<()> {
        if median.is_empty() {
            self.heading = first.trim_matches(['│', ' ']).strip_suffix(':').unwrap_or_default();
        } else if std::mem::take(&mut self.is_waiting) {
            self.measured = Some(Case::new(self.name()).with([Figure::new("ns").value(numbers::time(median)?)]));
            self.heading = "";
        } else {
            let (value, unit) = numbers::unscaled(median)?;
            let name = match (self.heading, unit.as_str()) {
                ("", "B/s") => "throughput".to_owned(),
                ("", unit) => unit.to_owned(),
                (heading, "") => format!("{heading} count"),
                (heading, _) => format!("{heading} size"),
            };
            self.measured.as_mut()?.figures.push(Figure::named(&name, &unit).value(value));
        }
        Some(())
    }

    fn name(&self) -> String {
        self.path.iter().map(|branch| branch.name).collect::<Vec<_>>().join("::")
    }

    fn flush(&mut self, out: &mut Collector) -> Result<()> {
        self.measured.take().map_or(Ok(()), |case| out.add(case))
    }

    fn skip_empty_leaf(&mut self, out: &mut Collector) -> Result<()> {
        let is_empty = std::mem::take(&mut self.is_waiting);
        if is_empty { out.add(Case::new(self.name()).skipped("divan shows no figures for it")) } else { Ok(()) }
    }

    fn is_whole(&self) -> bool {
        self.path.iter().all(|branch| branch.is_last)
    }

    fn end(&mut self, out: &mut Collector) -> Result<()> {
        self.flush(out)?;
        self.skip_empty_leaf(out)?;
        self.path.clear();
        Ok(())
    }

    /// Ends a tree that no blank line has ended. If it is incomplete, the file was cut off.
    fn stop(&mut self, line: usize, out: &mut Collector) -> Result<()> {
        if self.is_waiting || !self.is_whole() {
            return Err(ParseError::cut_off(line, "divan's tree stops before its last row"));
        }
        self.end(out)
    }
}
