//! A release's commands, flags, variables and migrations are still there.

use std::fs;
use std::path::Path;
use std::process::Command;

use sqlx::migrate::Migrator;

use super::{Recording, fields, items, project_root};
use crate::{PROGRAM, text};

/// What the program prints. With `-h` last, it parses the arguments and does nothing.
fn ask_for_help(command: &str, flag: Option<&str>) -> Result<String, String> {
    let mut words = command.split(' ');
    let program = Path::new(PROGRAM).with_file_name(words.next().unwrap());
    let output = Command::new(program).args(words).args(flag).arg("-h").output().unwrap();
    let [printed, complaint] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(printed) } else { Err(complaint.lines().next().unwrap_or_default().to_owned()) }
}

/// How many arguments of a usage line are required, and how many can be given.
fn arity(usage: &str) -> (usize, usize) {
    let required = usage.matches(" <").count();
    (required, required + usage.replace(" [OPTIONS]", "").matches(" [").count() + usage.matches("...").count())
}

#[test]
fn its_commands_take_its_flags_and_need_no_further_argument() {
    for recording in Recording::all() {
        let mut breaks = Vec::new();
        for (command, released) in fields(&recording.json("commands.json")) {
            let Ok(help) = ask_for_help(command, None) else {
                breaks.push(format!("{command} is gone"));
                continue;
            };
            let (then, now) = (text(&released["usage"]), help.split("Usage: ").nth(1).unwrap().lines().next().unwrap());
            if arity(now).0 > arity(then).0 || arity(now).1 < arity(then).1 {
                breaks.push(format!("`{then}` has become `{now}`"));
            }
            for flag in items(&released["flags"]).map(text) {
                // A flag that finds fault with the placeholder is known.
                let refusal = ask_for_help(command, Some(flag)).err();
                let refusal = refusal.filter(|refusal| !refusal.contains("invalid value 'VALUE'"));
                breaks.extend(refusal.map(|refusal| format!("{command} {flag}: {refusal}")));
            }
        }
        recording.assert_none(&breaks);
    }
}

fn all_text(directory: &Path) -> String {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths
        .map(|path| if path.is_dir() { all_text(&path) } else { fs::read_to_string(path).unwrap_or_default() })
        .collect()
}

/// Other tests try what each one does. This one notices a rename that has changed those too.
#[test]
fn its_variables_are_in_the_code_and_in_the_docs() {
    let crates = fs::read_dir(project_root().join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let code: String =
        crates.filter(|path| !path.ends_with("testkit")).map(|path| all_text(&path.join("src"))).collect();
    let docs = all_text(&project_root().join("docs"));
    let documented: Vec<&str> = docs.split(|letter: char| !letter.is_ascii_uppercase() && letter != '_').collect();
    let is_kept = |name: &str| code.contains(&format!("{name:?}")) && documented.contains(&name);
    for recording in Recording::all() {
        let variables = recording.json("variables.json");
        let gone = items(&variables).map(text).filter(|name| !is_kept(name));
        recording.assert_none(&gone.map(|name| format!("{name} is gone")).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn its_migrations_have_not_changed() {
    let migrator = Migrator::new(project_root().join("migrations")).await.unwrap();
    let is_kept = |version: &str, checksum: &str| {
        migrator.iter().any(|today| today.version.to_string() == version && hex::encode(&today.checksum) == checksum)
    };
    for recording in Recording::all() {
        let migrations = recording.json("migrations.json");
        let changed = fields(&migrations).filter(|(version, checksum)| !is_kept(version, text(checksum)));
        recording.assert_none(&changed.map(|(version, _)| format!("migration {version} differs")).collect::<Vec<_>>());
    }
}
