//! `photofinish completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Command, print};

pub fn run(shell: Shell) -> anyhow::Result<()> {
    let all = Command::command();
    // The generator would offer the hidden ones too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut program = clap::Command::new("photofinish").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "photofinish", &mut script);
    print(&String::from_utf8_lossy(&script))
}
