//! Learns how cargo or go would start its benchmark programs, so that a round can start one without them.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use photofinish_sandbox::files;

use super::shell::{RoundError, Shell};

/// A script that is run in a program's place and records its command. It copies go's programs, which go deletes.
pub(crate) const STAND_IN: &str = r#"#!/bin/sh
set -e
place=$(mktemp -d "$(dirname "$0")/program.XXXXXX")
env -0 >"$place/environment"
case $1 in *.test) cp "$1" "$place/copy"; shift; set -- "$place/copy" "$@" ;; esac
printf '%s\0' "$PWD" "$@" >"$place/command"
"#;
pub(crate) const STAND_IN_NAME: &str = "stand-in";
pub(crate) const MAX_RECORD_BYTES: u64 = 256 << 10;
pub(crate) const MAX_PROGRAMS: usize = 5000;

#[derive(Clone)]
pub(crate) struct Program {
    pub directory: PathBuf,
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

pub(crate) struct Capture(PathBuf);

impl Capture {
    pub fn new(shell: &Shell<'_>) -> Result<Self, RoundError> {
        let capture = Self(shell.fresh_directory("programs")?);
        let script = capture.0.join(STAND_IN_NAME);
        (fs::write(&script, STAND_IN).and_then(|()| fs::set_permissions(&script, fs::Permissions::from_mode(0o755))))
            .map_err(RoundError::of_io("write a script"))?;
        Ok(capture)
    }

    pub fn stand_in(&self, shell: &Shell<'_>) -> PathBuf {
        shell.path_in_sandbox(&self.0.join(STAND_IN_NAME))
    }

    /// The recorded programs, in an order that is the same on both sides.
    pub fn programs(&self, shell: &Shell<'_>) -> Vec<Program> {
        let places = files::entries(&self.0).take(MAX_PROGRAMS);
        let mut programs: Vec<Program> = places.filter_map(|place| Program::read(shell, &place)).collect();
        programs.iter().for_each(|program| shell.note_program(&program.directory.join(&program.path)));
        programs.sort_by(|a, b| (&a.directory, &a.path).cmp(&(&b.directory, &b.path)));
        programs
    }
}

impl Program {
    fn read(shell: &Shell<'_>, place: &Path) -> Option<Self> {
        let fields = |name: &str| -> Option<Vec<Vec<u8>>> {
            let record = shell.read(&place.join(name), MAX_RECORD_BYTES)?;
            Some(record.strip_suffix(b"\0")?.split(|byte| *byte == 0).map(<[u8]>::to_vec).collect())
        };
        let mut words = fields("command")?.into_iter().map(OsString::from_vec);
        let environment = fields("environment")?.into_iter().filter_map(|mut name| {
            let value = name.split_off(name.iter().position(|byte| *byte == b'=')? + 1);
            name.pop();
            Some((OsString::from_vec(name), OsString::from_vec(value)))
        });
        Some(Self {
            directory: words.next()?.into(),
            path: words.next()?.into(),
            arguments: words.collect(),
            environment: environment.collect(),
        })
    }

    /// A command for the program, with its recorded directory and environment but no arguments.
    pub fn command(&self, shell: &Shell<'_>) -> Command {
        let mut command = shell.job.shell(shell.side, r#"cd "$1"; shift; exec "$@""#);
        command.arg("run").arg(&self.directory).arg(&self.path).envs(self.environment.iter().cloned());
        command
    }
}
