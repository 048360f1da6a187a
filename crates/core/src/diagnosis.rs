//! Reads why a suite has failed from the output of the project's own tools, and says what to change.

use lazy_regex::{regex, regex_captures, regex_is_match};

use crate::model::Problem;
use crate::text;

const MOST_ERROR_LINES: usize = 4;
const MOST_CHARS_A_LINE: usize = 400;

#[derive(Debug, PartialEq)]
pub enum Diagnosis {
    /// Python modules or pytest plugins, by the names that their packages are likely to have.
    MissingPackages(Vec<String>),
    MissingProgram(String),
    WrongPython,
    NoNetwork,
    NoBenchmarks,
    Unknown,
}

impl Diagnosis {
    pub fn of(problems: &[Problem]) -> Self {
        let output: String = problems.iter().map(|Problem { message, log }| format!("{message}\n{log}\n")).collect();
        let packages = missing_packages(&output);
        if problems.is_empty() {
            Self::NoBenchmarks
        } else if !packages.is_empty() {
            Self::MissingPackages(packages)
        } else if regex_is_match!(
            r"requires a different Python|No interpreter found|does not satisfy Python|python-build-standalone",
            &output
        ) {
            Self::WrongPython
        } else if let Some((_, program)) = regex_captures!(r"(?m)([\w.+-]+): (?:command )?not found$", &output) {
            Self::MissingProgram(program.to_owned())
        } else if regex_is_match!(
            r"(?i)name resolution|could not resolve host|dns error|certificate verify failed|UnknownIssuer",
            &output
        ) {
            Self::NoNetwork
        } else {
            Self::Unknown
        }
    }

    pub fn advice(&self) -> String {
        match self {
            Self::MissingPackages(names) => format!("Have `setup` install what provides {}.", names.join(", ")),
            Self::MissingProgram(name) => format!("Install {name}, or replace it in `setup`."),
            Self::WrongPython => {
                "The project needs another version of Python: put that first on PATH as python3.".to_owned()
            }
            Self::NoNetwork => {
                "A download failed. A set-up gets the usual proxy, certificate and index variables; name any \
                                other in PHOTOFINISH_PASS_ENV."
                    .to_owned()
            }
            Self::NoBenchmarks => "Have `run` name the files that hold the benchmarks.".to_owned(),
            Self::Unknown => {
                "Put the commands with which you build the project in `setup`, and the one that starts its \
                              benchmarks in `run`. They run in a fresh checkout, with no ignored file."
                    .to_owned()
            }
        }
    }
}

/// The last lines of `log` that state an error, or its last lines if none does.
pub fn error_lines(log: &str) -> String {
    let lines = log.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let is_error = |line: &&str| {
        regex_is_match!(
            r"^E {2,}|^\s*(?i:error|fatal)\b|: (?:fatal )?error\b|^[\w.]*(?:Error|Exception)\b|not found$",
            line
        )
    };
    let has_errors = lines.clone().any(|line| is_error(&line));
    let last = lines.rev().filter(|line| !has_errors || is_error(line)).take(MOST_ERROR_LINES);
    let mut chosen: Vec<String> = last.map(|line| text::shorten(line, MOST_CHARS_A_LINE)).collect();
    chosen.reverse();
    chosen.join("\n")
}

fn missing_packages(output: &str) -> Vec<String> {
    let first_groups =
        |pattern: &'static lazy_regex::Regex| pattern.captures_iter(output).map(|found| found.extract::<1>().1[0]);
    let modules = first_groups(regex!(r"No module named '?(\w+)")).map(str::to_owned);
    let required = first_groups(regex!(r"Missing required plugins: (.*)")).flat_map(|list| list.split(", "));
    let required = required.filter_map(|plugin| Some(regex!(r"^[\w-]+").find(plugin)?.as_str().to_owned()));
    // A plugin's options begin with its name.
    let flags = first_groups(regex!(r"error: unrecognized arguments:(.*)")).flat_map(str::split_whitespace);
    let flags = flags.filter_map(|flag| regex_captures!(r"^--?(?:no-)?([a-z]+)", flag).map(|(_, word)| word));
    let plugins = flags.chain(first_groups(regex!(r"Unknown config option: ([a-z]+)"))).map(|word| match word {
        "n" | "nauto" | "numprocesses" | "dist" => "pytest-xdist".to_owned(),
        word => format!("pytest-{word}"),
    });
    let mut names: Vec<String> = modules.chain(required).chain(plugins).collect();
    names.sort();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_is_picked_out_of_a_log() {
        let pip =
            "Collecting a\nERROR: No matching distribution found for a\n\n[notice] A new release of pip is available";
        assert_eq!(error_lines(pip), "ERROR: No matching distribution found for a");
        assert_eq!(
            error_lines("    def f():\n>       g()\nE       TypeError: no\n\nb.py:3: TypeError"),
            "E       TypeError: no"
        );
        assert_eq!(error_lines("1\n2\n3\n4\n5\n\n"), "2\n3\n4\n5");
    }

    #[test]
    fn the_cause_is_read_from_the_tools_output() {
        let missing = |names: &[&str]| Diagnosis::MissingPackages(names.iter().map(ToString::to_string).collect());
        for (output, diagnosis) in [
            ("E   ModuleNotFoundError: No module named 'yaml.loader'", missing(&["yaml"])),
            (
                "pytest: error: unrecognized arguments: --cov=a --no-cov-on-fail -n auto",
                missing(&["pytest-cov", "pytest-xdist"]),
            ),
            ("ERROR: Unknown config option: asyncio_mode", missing(&["pytest-asyncio"])),
            ("ERROR: Missing required plugins: pytest-a>=1, pytest-b", missing(&["pytest-a", "pytest-b"])),
            ("ERROR: Package 'a' requires a different Python: 3.11.7 not in '>=3.12'", Diagnosis::WrongPython),
            ("/bin/bash: line 1: cmake: command not found", Diagnosis::MissingProgram("cmake".to_owned())),
            ("[Errno -3] Temporary failure in name resolution", Diagnosis::NoNetwork),
            ("error: expected `;`", Diagnosis::Unknown),
        ] {
            assert_eq!(Diagnosis::of(&[Problem::new(output)]), diagnosis);
        }
    }
}
