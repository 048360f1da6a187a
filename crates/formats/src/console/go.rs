//! `go test -bench`, as text or wrapped in `-json`.

use std::collections::HashSet;

use indexmap::IndexMap;
use lazy_regex::{regex_captures, regex_is_match};
use photofinish_core::model::results::{MAX_METRICS, MAX_NAME_CHARS, Status};
use serde::Deserialize;

use super::{lines, unreadable};
use crate::collector::{Case, Collector, Figure};
use crate::error::{ParseError, Result};
use crate::numbers;

const USUAL_UNITS: [&str; 4] = ["ns/op", "B/op", "allocs/op", "MB/s"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    /// `None` if the line is some other program's JSON.
    action: Option<String>,
    test: Option<String>,
    #[serde(default)]
    package: String,
    #[serde(default)]
    output: String,
}

/// One benchmark's samples, by unit.
type Samples<'a> = Vec<(&'a str, Vec<f64>)>;

/// The parser's state. Names are kept as printed, each with its package.
#[derive(Default)]
struct Log<'a> {
    package: &'a str,
    measured: IndexMap<(&'a str, &'a str), Samples<'a>>,
    unmeasured: IndexMap<(&'a str, &'a str), (Status, String)>,
    /// A benchmark whose name has come without figures, because its own output came in between.
    waiting: Option<(usize, &'a str)>,
    is_result_due: bool,
    /// The last message of a benchmark. With `-v` it comes before the outcome.
    logged: &'a str,
    /// True under `--- BENCH`, whose messages belong to a benchmark that has already ended.
    is_past_result: bool,
    unfinished_package: Option<usize>,
    has_failure: bool,
    /// The package's panic, if it came before any name. The name can still follow, within its stack trace.
    panic: Option<&'a str>,
}

pub(crate) fn is_json(text: &str) -> bool {
    regex_is_match!(r#"(?m)^ *\{[^{\n]*"Action": ?"(start|run|output)""#, text)
}

pub(crate) fn fits(text: &str) -> bool {
    is_json(text)
        || regex_is_match!(
            r"(?m)^ *(Benchmark[^a-z\s]\S*[ \t]+[0-9][0-9,_]*[ \t]+[0-9]\S*[ \t]+[^0-9\s]|goarch: |--- (FAIL|SKIP): Benchmark)",
            text
        )
}

pub(crate) fn read(text: &str, out: &mut Collector) -> Result<()> {
    // Packages run at once, and one line can span events, so each package's output is put together first.
    let mut outputs = IndexMap::<String, Vec<(usize, String)>>::new();
    let mut log = Log::default();
    if is_json(text) {
        let mut started = IndexMap::new();
        for (number, line) in lines(text).filter(|(_, line)| regex_is_match!(r#"^\s*\{ ?("|$)"#, line)) {
            let event: Event = serde_json::from_str(line).map_err(|_| unreadable(number, line))?;
            let Some(action) = event.action else { continue };
            match action.as_str() {
                "start" => drop(started.insert(event.package.clone(), number)),
                "pass" | "fail" | "skip" if event.test.is_none() => drop(started.swap_remove(&event.package)),
                _ => {}
            }
            let output = outputs.entry(event.package).or_default();
            for part in event.output.split_inclusive('\n') {
                match output.last_mut().filter(|(_, line)| !line.ends_with('\n')) {
                    Some((_, line)) => line.push_str(part),
                    None => output.push((number, part.to_owned())),
                }
            }
        }
        if let Some((package, number)) = started.first() {
            return Err(ParseError::cut_off(*number, &format!("the package {package} never ends")));
        }
        for (package, output) in &outputs {
            log.enter(package)?;
            log.read(output.iter().map(|(number, line)| (*number, line.as_str())), out)?;
        }
    } else {
        log.read(lines(text), out)?;
        // Without its line break, the last line may have lost the end of its unit.
        let (number, last) = lines(text).last().unwrap_or_default();
        if !text.ends_with('\n') && name_of(last).is_some() && !USUAL_UNITS.iter().any(|unit| last.ends_with(unit)) {
            return Err(unreadable(number, last));
        }
    }
    log.finish(out)
}

impl<'a> Log<'a> {
    fn enter(&mut self, package: &'a str) -> Result<()> {
        (self.package, self.panic) = (package, None);
        let refusal = || ParseError::new(format!("the limit for a name is {MAX_NAME_CHARS} characters"));
        (package.len() <= MAX_NAME_CHARS).then_some(()).ok_or_else(refusal)
    }

    /// Fails if a result was due: a name followed by a tab starts a result, unlike the bare names that `-v` prints.
    fn stop_waiting(&mut self) -> Result<()> {
        if let Some((_, name)) = self.waiting
            && let Some(panic) = self.panic.take()
        {
            self.record_failure(name, Status::Failed, panic);
        }
        match self.waiting.take().filter(|_| self.is_result_due) {
            Some((number, name)) => Err(ParseError::cut_off(number, &format!("{name} has no result"))),
            None => Ok(()),
        }
    }

    fn read(&mut self, lines: impl Iterator<Item = (usize, &'a str)>, out: &mut Collector) -> Result<()> {
        let mut last_failure: Option<usize> = None;
        for (number, whole_line) in lines {
            // Go runs a benchmark once before it prints the name, so the benchmark's output may precede it on the line.
            let line = regex_captures!(r"Benchmark[^a-z\s:]\S* *\t.*$", whole_line)
                .filter(|_| !whole_line.trim_start().starts_with(['B', '-', '=']))
                .unwrap_or(whole_line)
                .trim();
            let failure_before = last_failure.take();
            // A panic is written piece by piece, and another goroutine can print the benchmark's name in between.
            if let Some((_, start, name, end)) =
                regex_captures!(r"^(panic: .*?)(Benchmark[^a-z\s:]\S*) *\t(.*)$", whole_line)
            {
                self.unfinished_package = None;
                self.record_failure(name, Status::Failed, &format!("{start}{end}"));
            } else if let Some(package) = line.strip_prefix("pkg: ") {
                self.enter(package.trim()).map_err(|fault| fault.or_at(number))?;
            } else if line.starts_with("goos: ") || line.starts_with("goarch: ") {
                (self.unfinished_package, self.has_failure) = (Some(number), false);
            } else if line.starts_with("--- ") {
                self.is_past_result = line.starts_with("--- BENCH");
                if let Some((_, outcome, name)) = regex_captures!(r"^--- (FAIL|SKIP): (Benchmark\S*)", line) {
                    let status = if outcome == "FAIL" { Status::Failed } else { Status::Skipped };
                    let reason = std::mem::take(&mut self.logged);
                    last_failure = Some(self.record_failure(name, status, reason));
                }
            } else if let Some(name) = name_of(line) {
                self.stop_waiting()?;
                self.is_past_result = false;
                (self.logged, self.is_result_due) =
                    ("", whole_line.split_once(name).is_some_and(|(_, rest)| rest.contains('\t')));
                self.result(number, name, &line[name.len()..], line)?;
            } else if let Some((_, name)) = self.waiting.filter(|_| line.contains("--- FAIL: Benchmark")) {
                self.record_failure(name, Status::Failed, "");
            } else if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
                self.unfinished_package = None;
                match self.waiting {
                    Some((_, name)) => _ = self.record_failure(name, Status::Failed, line),
                    None if !self.has_failure => {
                        self.panic = Some(line);
                        out.fail_run(line);
                    }
                    None => {}
                }
            } else if regex_is_match!(r"^(PASS$|FAIL$|ok\s+\S+\s|FAIL\s+\S+\s)", line) {
                self.unfinished_package = None;
                match self.waiting {
                    Some((_, name)) if line.starts_with("FAIL") => {
                        _ = self.record_failure(name, Status::Failed, "it ended the run")
                    }
                    _ if line.len() > 4 && line.starts_with("FAIL") && !self.has_failure => out.fail_run(line),
                    _ => self.stop_waiting()?,
                }
                self.has_failure &= line.len() == 4;
            } else if regex_is_match!(r"^\S+\.go:[0-9]+: ", line) {
                match failure_before.and_then(|index| self.unmeasured.get_index_mut(index)) {
                    Some((_, (_, reason))) if reason.is_empty() => line.clone_into(reason),
                    _ if self.is_past_result => {}
                    _ => self.logged = line,
                }
            } else if let Some((_, name)) = self.waiting {
                let figures =
                    regex_captures!(r"([0-9]+\s+[0-9.]+\s+ns/op.*)$", line).map_or(line, |(_, figures)| figures);
                if figures.contains(['/', '\t']) && pairs(figures).is_some() {
                    self.result(number, name, figures, line)?;
                }
            } else if regex_is_match!(r"[0-9]\s+[0-9.]+ ns/op", line) {
                return Err(ParseError::at(number, "this result has no name"));
            }
        }
        // With results, a missing PASS or FAIL line is only a warning, since other tools have users filter it out.
        match self.unfinished_package.take() {
            Some(number) if self.measured.is_empty() && self.unmeasured.is_empty() => {
                return Err(ParseError::cut_off(number, "no PASS or FAIL line follows this header"));
            }
            Some(number) => {
                out.warn(format!(
                    "no PASS or FAIL line follows the header in line {number}, so the file may be cut short"
                ));
            }
            None => {}
        }
        self.stop_waiting()
    }

    fn result(&mut self, number: usize, name: &'a str, figures: &'a str, line: &str) -> Result<()> {
        let Some(pairs) = pairs(figures) else {
            if regex_is_match!(r"^\s+[0-9]+\s+[0-9]\S*(\s+ns/op|\s*$)", figures) {
                return Err(unreadable(number, line));
            }
            self.waiting = Some((number, name));
            if figures.contains("--- FAIL: Benchmark") {
                self.record_failure(name, Status::Failed, "");
            } else if figures.trim_start().starts_with("panic: ") {
                self.record_failure(name, Status::Failed, figures);
                self.unfinished_package = None;
            } else if let Some((_, figures)) = regex_captures!(r"\s([0-9]+\s+[0-9.]+\s+ns/op.*)$", figures) {
                // The benchmark printed text with no line break between its name and its figures.
                if pairs(figures).is_none() {
                    return Err(unreadable(number, line));
                }
                return self.result(number, name, figures, line);
            }
            return Ok(());
        };
        self.waiting = None;
        Collector::check_count(self.measured.len())?;
        let metrics = self.measured.entry((self.package, name)).or_default();
        for (value, unit) in pairs {
            match metrics.iter().position(|(known, _)| *known == unit) {
                Some(index) => metrics[index].1.push(value),
                None if metrics.len() > MAX_METRICS => break,
                None => metrics.push((unit, vec![value])),
            }
        }
        Ok(())
    }

    /// Records a failed or skipped benchmark, and returns its index in `unmeasured`.
    fn record_failure(&mut self, name: &'a str, status: Status, reason: &str) -> usize {
        self.waiting = None;
        self.has_failure |= status == Status::Failed;
        self.unmeasured.insert_full((self.package, name), (status, reason.trim().to_owned())).0
    }

    fn finish(self, out: &mut Collector) -> Result<()> {
        // Go appends `-GOMAXPROCS` to names unless it is 1, so a number that ends every name is taken to be that.
        let suffix = |name: &'a str| name.rsplit_once('-').and_then(|(_, procs)| procs.parse::<usize>().ok());
        let mut suffixes = self.measured.keys().map(|(_, name)| suffix(name));
        let shared = suffixes.next().flatten().filter(|first| suffixes.all(|other| other == Some(*first)));
        let procs = out.options.go_procs.or(shared).filter(|procs| *procs > 1);
        let ending = procs.map(|procs| format!("-{procs}")).unwrap_or_default();
        let whole = |(package, name): (&str, &str), may_have_ending: bool| {
            let name = name.strip_suffix(&ending).filter(|_| may_have_ending).unwrap_or(name);
            if package.is_empty() { name.to_owned() } else { format!("{package}.{name}") }
        };

        let mut unmeasured: IndexMap<String, _> = self
            .unmeasured
            .into_iter()
            .map(|(key, failure)| (whole(key, failure.0 == Status::Failed), failure))
            .collect();
        // Go also reports each parent of a failed sub-benchmark as failed. Those reports are dropped.
        let parents: HashSet<String> = (unmeasured.iter().filter(|(_, (status, _))| *status == Status::Failed))
            .flat_map(|(name, _)| name.rmatch_indices('/').take(20).map(|(end, _)| name[..end].to_owned()))
            .collect();
        unmeasured.retain(|name, _| !parents.contains(name));
        for (key, mut metrics) in self.measured {
            let is_time = |unit: &str| unit.ends_with("/op") && Figure::new(unit).is_time();
            metrics.sort_by_key(|(unit, _)| (*unit != "ns/op", !is_time(unit)));
            let figures = metrics.into_iter().enumerate().map(|(index, (unit, samples))| {
                if index == 0 && is_time(unit) { Figure::new(unit) } else { Figure::named(unit, unit) }.samples(samples)
            });
            let mut case = Case::new(whole(key, true)).with(figures);
            case.failure = unmeasured.swap_remove(&case.name);
            let parts = key.1.strip_suffix(&ending).unwrap_or(key.1).split('/');
            case.parameters.extend(
                parts.filter_map(|part| part.split_once('=')).map(|(key, value)| (key.to_owned(), value.to_owned())),
            );
            out.add(case)?;
        }
        unmeasured
            .into_iter()
            .try_for_each(|(name, failure)| out.add(Case { failure: Some(failure), ..Case::new(name) }))
    }
}

/// The benchmark name that starts the line. In Go no lower-case letter follows `Benchmark`, so `Benchmarking` is none.
fn name_of(line: &str) -> Option<&str> {
    let name = line.split_whitespace().next()?;
    let rest = name.strip_prefix("Benchmark")?;
    (line.starts_with(name) && !rest.is_empty() && !rest.starts_with(|c: char| c.is_lowercase() || c == ':'))
        .then_some(name)
}

/// The values and their units, after the count of calls.
fn pairs(figures: &str) -> Option<Vec<(f64, &str)>> {
    let mut words = figures.split_ascii_whitespace();
    numbers::parse(words.next()?)?;
    let mut pairs = Vec::new();
    while let Some(value) = words.next() {
        pairs.push((numbers::parse(value)?, words.next().filter(|unit| unit.parse::<f64>().is_err())?));
    }
    (!pairs.is_empty()).then_some(pairs)
}
