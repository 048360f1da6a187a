//! Links a benchmark program anew for each pair, with its functions in another order.
//!
//! Where code lies can change its speed by several percent, and any edit moves other code. With one build for each
//! side, every pair would agree on that error. With a new layout for each pair it is noise, which the verdict allows for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use photofinish_core::text;
use photofinish_sandbox::files;

use crate::rounds::driver::Purpose;
use crate::rounds::shell::{RoundError, Shell, TimeoutKind};
use crate::workspace::compilers;

/// GNU ld cannot shuffle, so its script gathers functions by this many random patterns for their names.
const PATTERNS: usize = 150;

/// Links one side's programs.
pub(super) struct Layouts {
    purpose: Purpose,
    /// Whether each program can be linked again, by the path that the side's commands see.
    is_possible: RefCell<HashMap<PathBuf, bool>>,
}

/// A program in another layout. It lies beside the original, since it may look for files from there.
pub(super) struct Layout {
    pub path: PathBuf,
    /// The checkout and the file, as the engine finds them.
    on_host: Option<(PathBuf, PathBuf)>,
}

impl Layouts {
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, is_possible: RefCell::default() }
    }

    /// `None` if the program must be measured as it was built.
    pub fn link(&self, shell: &Shell<'_>, program: &Path) -> Result<Option<Layout>, RoundError> {
        let is_possible = self.is_possible.borrow().get(program).copied();
        // A profile needs the debug information, which another layout leaves out.
        if self.purpose == Purpose::Profiling || is_possible == Some(false) {
            return Ok(None);
        }
        let layout = Layout::beside(shell, program);
        let run = |mode: &str, arguments: &[String]| {
            let linker = shell.path_in_sandbox(&compilers::directory(shell.job.workspace).join(compilers::LINKER));
            let mut command = shell.job.shell(shell.side, r#"exec "$@""#);
            command.arg("run").arg(linker).arg(mode).arg(program).args(arguments);
            shell.run(command, TimeoutKind::Build)?.successful().map(drop)
        };
        // Only a command that gives the very same file is sure to link the code that the side has built.
        let checked = if is_possible.is_none() { run("check", &[]) } else { Ok(()) };
        let linked = checked.and_then(|()| run("shuffle", &[fastrand::u32(1..1 << 31).to_string(), script()]));
        self.is_possible.borrow_mut().insert(program.to_owned(), linked.is_ok());
        match linked {
            Ok(()) => Ok(Some(layout)),
            Err(RoundError::Commit(problem)) => {
                let (name, cause) = (
                    program.file_name().unwrap_or_default().display(),
                    text::one_line(problem.log.lines().next().unwrap_or(&problem.message), 300),
                );
                shell.job.observer.warn(&format!(
                    "{}'s {name} cannot be linked again, so its one layout may look like a change: {cause}",
                    shell.side
                ));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

impl Layout {
    fn beside(shell: &Shell<'_>, program: &Path) -> Self {
        let path = program.with_added_extension("layout");
        let on_host = shell.job.workspace.in_checkout(shell.side, &path).map(|path| (shell.checkout(), path));
        Self { path, on_host }
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        let Some((checkout, path)) = &self.on_host else { return };
        if path.strip_prefix(checkout).is_ok_and(|rest| files::has_no_link(checkout, rest)) {
            // One that stays is replaced by the next.
            let _ = files::remove(path);
        }
    }
}

fn script() -> String {
    let group = |_| {
        let (others, letter) = ("?".repeat(fastrand::usize(..32)), fastrand::alphanumeric());
        let name = if fastrand::bool() { format!("{others}{letter}*") } else { format!("*{letter}{others}") };
        format!("*(.text.{name}) . += {};\n", 64 * fastrand::u32(..8))
    };
    format!(
        "SECTIONS {{ .text.shuffled : {{\n{}}} }} INSERT BEFORE .text;\n\
         SECTIONS {{ .rodata.moved : {{ BYTE(0) . += {}; }} }} INSERT BEFORE .rodata;\n",
        (0..PATTERNS).map(group).collect::<String>(),
        fastrand::u32(..4096)
    )
}
