//! Talks to the GitHub Actions runner, through workflow commands and the files that it reads after a step.

use std::fs::File;
use std::io::Write;

use anyhow::Context;
use photofinish_core::report::Annotation;
use photofinish_core::text;
use photofinish_github::Addresses;

use crate::output::print;
use crate::settings::environment::variable;

/// While it lives, the runner takes no line of the output for a command.
pub struct PausedCommands(String);

pub fn pause_commands() -> anyhow::Result<PausedCommands> {
    let mut token = [0; 16];
    getrandom::fill(&mut token).map_err(anyhow::Error::msg)?;
    let paused = PausedCommands(hex::encode(token));
    // The log goes to standard error, and the runner keeps the order of lines only within one stream.
    eprintln!("::stop-commands::{}", paused.0);
    Ok(paused)
}

impl Drop for PausedCommands {
    fn drop(&mut self) {
        let _ = writeln!(std::io::stderr(), "::{}::", self.0);
    }
}

pub fn token() -> Option<String> {
    variable("GITHUB_TOKEN")
}

pub fn addresses() -> Addresses {
    Addresses::new(variable("GITHUB_SERVER_URL"), variable("GITHUB_API_URL"), None)
}

/// `level` is `notice`, `warning` or `error`.
pub fn say(level: &str, message: &str) -> anyhow::Result<()> {
    print(&format!("::{level} title=Photofinish::{}", escape(message)))
}

pub fn annotate(Annotation { path, line, title, message }: &Annotation) -> anyhow::Result<()> {
    let [path, title] = [path, title].map(|text| escape(text).replace(':', "%3A").replace(',', "%2C"));
    print(&format!("::warning file={path},line={line},title={title}::{}", escape(message)))
}

pub fn add_to_summary(markdown: &str) -> anyhow::Result<()> {
    append("GITHUB_STEP_SUMMARY", markdown)
}

pub fn set_output(name: &str, value: &str) -> anyhow::Result<()> {
    append("GITHUB_OUTPUT", &format!("{name}={}", text::single_line(value)))
}

fn append(name: &str, text: &str) -> anyhow::Result<()> {
    let Some(path) = variable(name) else { return Ok(()) };
    (File::options().create(true).append(true).open(&path).and_then(|mut file| writeln!(file, "{text}")))
        .with_context(|| format!("cannot write {name}, {path}"))
}

fn escape(text: &str) -> String {
    text::printable(text).replace('%', "%25").replace('\n', "%0A")
}
