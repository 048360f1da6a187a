//! Drives an asv suite, with our worker in the place of `asv run`.

use std::{fs, io};

use photofinish_core::model::Side;
use photofinish_core::planning::Commands;
use serde_json::json;

use super::name_patterns::{self, NamePattern};
use super::python;
use crate::Job;
use crate::lockstep::driver::{LockstepDriver, Needed};
use crate::lockstep::worker::{Worker, protocol};

const ADVICE: &str =
    "`run` must be `python -m photofinish_worker.asv asv.conf.json`, with the Python that `setup` has prepared";

pub(super) struct Asv;

impl LockstepDriver for Asv {
    fn start<'a>(
        &self,
        job: Job<'a>,
        side: Side,
        commands: &'a Commands,
        needed: Needed<'_>,
    ) -> io::Result<Box<dyn Worker + 'a>> {
        let (workspace, mut command) = (job.workspace, python::command(job, side, commands.run.as_str())?);
        let (files, patterns) = match needed {
            Needed::Listing => (None, patterns(job, side)),
            Needed::Files(files) => (Some(files), Vec::new()),
        };
        let request = json!({
            "files": files,
            "patterns": patterns,
            "scratch": workspace.path_in_sandbox(side, &workspace.mounts(side).results.join("asv")).to_string_lossy(),
            "timeout": job.plan.timeout.duration().as_secs_f64(),
        });
        // It can be too long for a variable.
        let path = workspace.support().join(format!("asv-{side}.json"));
        fs::write(&path, request.to_string())?;
        workspace.chown_to_job(&path)?;
        command.env("PHOTOFINISH_ASV_REQUEST", workspace.path_in_sandbox(side, &path));
        protocol::spawn(job, side, command, ADVICE)
    }

    fn reports_reach(&self) -> bool {
        true
    }
}

/// On base, the filter also selects a benchmark by its new name.
fn patterns(job: Job<'_>, side: Side) -> Vec<NamePattern> {
    let Some(filter) = &job.plan.filter else { return vec![NamePattern::default()] };
    let old_names = job.plan.policy.renamed.keys().filter(|_| side == Side::Base);
    let of_old_names = old_names.map(|old| NamePattern { start: old.clone(), ..NamePattern::default() });
    name_patterns::of(filter).into_iter().chain(of_old_names).collect()
}
