//! Turns asv's build and install commands, which have no shell, into shell commands.

use anyhow::{Context, bail};
use lazy_regex::{regex, regex_captures};

use crate::local::init::project::quote_text;

/// The placeholders that stand for one of asv's variables, which the set-up exports.
const VARIABLES: [&str; 5] = ["build_cache_dir", "build_dir", "conf_dir", "env_dir", "project"];

pub fn to_shell(command: &str) -> anyhow::Result<String> {
    let words = shlex::split(command).with_context(|| format!("the command `{command}` has an unclosed quote"))?;
    let (mut directory, mut ending, mut line, mut has_program) = (None, String::new(), Vec::new(), false);
    for word in &words {
        match regex_captures!(r"(?s)^(in-dir|return-code|[A-Za-z_][A-Za-z0-9_]*)=(.*)", word).filter(|_| !has_program) {
            Some((_, "in-dir", place)) => directory = Some(expand(place)?),
            Some((_, "return-code", "any")) => ending = " || true".to_owned(),
            Some((_, "return-code", codes)) => {
                let codes: Vec<String> = codes.split(',').map(quote_text).collect();
                ending = format!(" || case $? in {}) ;; *) exit 1 ;; esac", codes.join("|"));
            }
            Some((_, name, value)) => line.push(format!("{name}={}", expand(value)?)),
            None => {
                has_program = true;
                line.push(expand(word)?);
            }
        }
    }
    let line = line.join(" ");
    Ok(directory.map_or_else(|| line.clone(), |directory| format!("(cd {directory} && {line})")) + &ending)
}

/// One shell word, with the placeholders filled in.
fn expand(word: &str) -> anyhow::Result<String> {
    let mut expanded = if word.is_empty() { quote_text("") } else { String::new() };
    for part in regex!(r"\{\{|\}\}|\{\w*\}|[^{}]+|.").find_iter(word).map(|part| part.as_str()) {
        expanded += &match regex_captures!(r"^\{(\w*)\}$", part).map(|(_, name)| name) {
            None if part == "{{" || part == "}}" => quote_text(&part[1..]),
            None => quote_text(part),
            Some("wheel_file") => r#""$(echo "$ASV_BUILD_CACHE_DIR"/*.whl)""#.to_owned(),
            Some("commit") => r#""$(git rev-parse HEAD)""#.to_owned(),
            Some("env_name" | "env_type") => "photofinish".to_owned(),
            Some(name) if VARIABLES.contains(&name) => format!("\"$ASV_{}\"", name.to_uppercase()),
            Some(_) => bail!("a command has the placeholder {part}, which asv does not know"),
        };
    }
    Ok(expanded)
}
