//! What a trial leaves for finding the cause of a failure: its database, its logs and every broken promise.

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::rc::Rc;

use tempfile::TempDir;

#[derive(Clone, Default)]
pub struct Journal {
    directory: Rc<KeptOnFailure>,
    problems: Rc<RefCell<Vec<String>>>,
}

impl Journal {
    pub fn directory(&self) -> &Path {
        self.directory.0.path()
    }

    /// The time is written as in the programs' logs.
    pub fn note(&self, event: &str) {
        let mut file = File::options().create(true).append(true).open(self.directory().join("trial.log")).unwrap();
        writeln!(file, "{} {event}", chrono::Utc::now().format("%FT%T%.6fZ")).unwrap();
    }

    /// The trial goes on after a problem, since a long one should show them all. Returns `holds`.
    pub fn require(&self, holds: bool, problem: impl FnOnce() -> String) -> bool {
        self.add_problems((!holds).then(problem));
        holds
    }

    pub fn add_problems(&self, problems: impl IntoIterator<Item = String>) {
        self.problems.borrow_mut().extend(problems);
    }

    pub fn assert_no_problem(&self) {
        let problems = self.problems.take();
        problems.iter().for_each(|problem| self.note(&format!("problem: {problem}")));
        assert!(problems.is_empty(), "promises were broken:\n{}", problems.join("\n"));
    }
}

struct KeptOnFailure(TempDir);

impl Default for KeptOnFailure {
    fn default() -> Self {
        Self(TempDir::with_prefix("photofinish-faults-").unwrap())
    }
}

impl Drop for KeptOnFailure {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.disable_cleanup(true);
            let path = self.0.path().display();
            eprintln!("{path} has each program's log, the faults and problems in trial.log, and the database.");
        }
    }
}
