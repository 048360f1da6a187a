//! `photofinish completions`: prints a shell's completion script.

use clap_complete::Shell;

use crate::output::print;

pub fn run(all: &clap::Command, shell: Shell) -> anyhow::Result<()> {
    // clap_complete would offer the hidden subcommands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut program = clap::Command::new("photofinish").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "photofinish", &mut script);
    print(&String::from_utf8_lossy(&script))
}
