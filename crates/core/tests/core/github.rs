//! The config's rules for GitHub, and commands in comments.

use photofinish_core::comparison::Origin;
use photofinish_core::config::Config;
use photofinish_core::planning::{BotCommand, Occasion, Plan, Selection};

fn config(rest: &str) -> Result<Config, String> {
    let text = format!("[[suite]]\nname = 's'\nharness = 'command'\nrun = 'true'\n{rest}");
    Config::parse("f", text.as_bytes()).map_err(|error| error.to_string())
}

#[test]
fn a_wrong_trigger_is_refused_with_its_line() {
    for (line, cause) in [
        ("when = 'never'", r#"expected "always", "command""#),
        ("when.label = ['a']", "unknown key `label`"),
        ("when.paths = ['src/[']", "unclosed character class"),
        ("when.paths = ['!docs']", "is not a pattern"),
        ("when.paths = ['**.py']", "is not a pattern"),
        ("when.schedule = 'daily'", "is not a cron line"),
        ("when.schedule = '0 0 31 2 *'", "is not a cron line"),
    ] {
        let error = config(line).unwrap_err();
        assert!(error.contains("line 5, key `suite.when") && error.contains(cause), "{error}");
    }
    assert!(config("[github]\ncomment = 'often'").unwrap_err().contains("`on-change`"));
}

#[test]
fn paths_start_at_the_root_and_a_directory_takes_in_all_under_it() {
    let side = || Some(Ok(config("when.paths = ['./src/', '*.toml', '**/*.pyx']").unwrap()));
    let plan = Plan::new(side(), side()).unwrap();
    assert!(plan.depends_on_paths());
    let runs = |path: &str| {
        let occasion = Occasion { origin: &Origin::Push, labels: &[], is_draft: false, changed: &[path.to_owned()] };
        Selection::new(&plan, &occasion, &[]).runs_code()
    };
    assert_eq!(["src/a/b.py", "Cargo.toml", "a.pyx", "a/b/c.pyx"].map(runs), [true; 4]);
    assert_eq!(["srcs/a", "docs/src/a", "docs/a.toml"].map(runs), [false; 3]);
}

#[test]
fn a_command_starts_a_line_outside_quotes_and_code() {
    let run = |filter: &str| Some(Ok(BotCommand::Run { filter: Some(filter.to_owned()) }));
    assert_eq!(BotCommand::in_comment("Thanks!\r\n/Photofinish  RUN\u{a0}`a b|c`  \r\nBye"), run("a b|c"));
    assert_eq!(BotCommand::in_comment("```\n/photofinish cancel\n```\n/photofinish run a"), run("a"));
    for idle in ["> /photofinish run", "    /photofinish run", "try /photofinish run", "/photofinished", ""] {
        assert_eq!(BotCommand::in_comment(idle), None, "{idle}");
    }
    for wrong in ["", "approve", "approve abcdef0", "ack ", "run (", "dance"] {
        assert!(BotCommand::in_comment(&format!("/photofinish {wrong}")).unwrap().is_err(), "{wrong}");
    }
}
