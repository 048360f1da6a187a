//! Runs the engine on two commits of a local repository, with no server.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail};
use photofinish_core::config::{self, Config, Label, TomlFile};
use photofinish_core::model::{Problem, Sha, Side};
use photofinish_core::planning::{Plan, PlanError, SuitePlan};
use photofinish_core::text;
use photofinish_engine::gpu::{self, Access, Card, Claim};
use photofinish_engine::kept::KeptCheckouts;
use photofinish_engine::{Cancel, EngineError, Job, Observer, Workspace};
use photofinish_git::{Mirror, WorkTree};
use photofinish_sandbox::Sandbox;
use tempfile::TempDir;

use super::cache;
use super::progress::Display;
use crate::settings::sandbox;

pub struct Sources {
    work_tree: WorkTree,
    mirror: Mirror,
    base: Sha,
    head: Sha,
    sandbox: Option<Arc<Sandbox>>,
    /// Where checkouts and set-ups are kept between runs, if they are.
    pub cache: Option<KeptCheckouts>,
    /// Whether a set-up that was kept may serve head.
    pub may_reuse_head: bool,
    /// The base branch's tip, if its config is to set the gate.
    pub tip: Option<Sha>,
    _scratch: TempDir,
}

impl Sources {
    pub fn new(work_tree: WorkTree, base: Sha, head: Sha, is_confined: bool) -> anyhow::Result<Self> {
        let sandbox = is_confined.then(sandbox::settings).transpose()?.map(Sandbox::new).transpose();
        let sandbox = sandbox.map_err(|cause| anyhow!("there is no sandbox: {cause}"))?.map(Arc::new);
        let scratch =
            tempfile::Builder::new().prefix("photofinish-").tempdir().context("cannot make a temporary directory")?;
        let mirror = work_tree.mirror(&scratch.path().join("mirror.git"))?;
        let (cache, tip) = (None, None);
        let sources =
            Self { work_tree, mirror, base, head, sandbox, cache, may_reuse_head: true, tip, _scratch: scratch };
        sources.fetch(&sources.base)?;
        sources.fetch(&sources.head)?;
        Ok(sources)
    }

    /// Turns to two other commits of the repository.
    pub fn choose(&mut self, base: &Sha, head: &Sha) -> anyhow::Result<()> {
        (self.base, self.head) = (base.clone(), head.clone());
        self.fetch(base).and_then(|()| self.fetch(head))
    }

    fn fetch(&self, commit: &Sha) -> anyhow::Result<()> {
        self.mirror.ensure(commit, None)?;
        Ok(self.mirror.fetch_missing_objects(commit)?)
    }

    pub fn mirror(&self) -> &Mirror {
        &self.mirror
    }

    /// Both sides are the work tree as it is, uncommitted edits included.
    pub fn of_work_tree(work_tree: WorkTree, head: Sha) -> anyhow::Result<Self> {
        let mut sources = Self::new(work_tree, head.clone(), head, false)?;
        sources.take_edits()?;
        Ok(Self { base: sources.head.clone(), cache: sandbox::kept_checkouts()?, ..sources })
    }

    /// Makes head a snapshot of the work tree, uncommitted edits included. Returns false if there are no edits.
    pub fn take_edits(&mut self) -> anyhow::Result<bool> {
        Ok(self.work_tree.snapshot(&self.head, &self.mirror)?.map(|snapshot| self.head = snapshot).is_some())
    }

    /// Plans the comparison. If `config` is given, it replaces photofinish.toml on both sides.
    pub fn plan(&self, config: Option<&Path>) -> anyhow::Result<Plan> {
        let planned = match config {
            Some(path) => {
                let config = Config::of_file(&TomlFile::read(path)?)?;
                Plan::new(Some(Ok(config.clone())), Some(Ok(config)))
            }
            None => {
                let of_tip = self.tip.as_ref().map(|tip| self.config_at_tip(tip)).transpose()?.flatten();
                Plan::with_tip(self.mirror.config_at(&self.base)?, self.mirror.config_at(&self.head)?, of_tip.as_ref())
            }
        };
        let uncommitted = self.work_tree.root().join(config::FILE_NAME);
        let plan = match planned {
            Err(error @ PlanError::NoConfig) if uncommitted.exists() => {
                eprintln!("{error}, so the one in the work tree serves both sides");
                return self.plan(Some(&uncommitted));
            }
            Err(error @ PlanError::NoConfig) => {
                bail!("{error}: add one, or pass --config FILE; `photofinish init` writes one")
            }
            planned => planned?,
        };
        if let Some(note) = &plan.note {
            eprintln!("warning: {note}");
        }
        Ok(plan)
    }

    /// `None` if the tip has none, or a wrong one.
    fn config_at_tip(&self, tip: &Sha) -> anyhow::Result<Option<Config>> {
        self.fetch(tip)?;
        Ok(self.mirror.config_at(tip)?.and_then(Result::ok))
    }

    /// The inner error says why this suite could not be measured. The outer one ends the command.
    pub fn run<T>(
        &self,
        plan: &SuitePlan,
        labels: &[Label],
        display: &Display,
        cancel: &Cancel,
        work: impl Fn(Job<'_>) -> Result<T, EngineError>,
    ) -> anyhow::Result<Result<T, Problem>> {
        let claim = match claim_card(&plan.needs, labels) {
            Ok(claim) => claim,
            Err(reason) => return Ok(Err(Problem::new(reason))),
        };
        let gpu = claim.as_ref().map_or(Access::Inherited, Access::Only);

        let work = |workspace: &Workspace| {
            self.check_submodules(workspace, display)?;
            work(Job { plan, workspace, gpu, observer: display, cancel })
        };
        let (parent, Self { mirror, base, head, .. }) = (std::env::temp_dir(), self);
        // What runs in a sandbox is not trusted, so nothing that it has touched is used again.
        let cache = self.cache.as_ref().filter(|_| self.sandbox.is_none());
        let reserved =
            cache.and_then(|cache| Some((cache, cache::reserve(cache, self.work_tree.root(), &plan.name, display)?)));
        let done = match (&self.sandbox, reserved) {
            (Some(sandbox), _) => Workspace::check_out_confined(&parent, mirror, [base, head], false, sandbox)
                .and_then(|made| work(&made)),
            (None, Some((cache, reservation))) => cache::run(
                cache,
                reservation,
                display,
                |reservation| reservation.check_out(mirror, [base, head], plan, self.may_reuse_head),
                work,
            ),
            (None, None) => Workspace::check_out(&parent, mirror, base, head).and_then(|made| work(&made)),
        };
        match done {
            Err(error @ EngineError::Cancelled) => Err(error.into()),
            done => Ok(done.map_err(|error| Problem::from_lines(&error.to_string()))),
        }
    }

    /// A submodule that could not be fetched is left empty. That is harmless only if both sides lack the same one.
    fn check_submodules(&self, workspace: &Workspace, display: &Display) -> Result<(), EngineError> {
        let on_base = self.mirror.empty_submodules(&self.base, &workspace.checkout(Side::Base))?;
        let on_head = self.mirror.empty_submodules(&self.head, &workspace.checkout(Side::Head))?;
        if let Some(file) = on_base.iter().chain(&on_head).find(|file| on_base.contains(file) != on_head.contains(file))
        {
            return Err(EngineError::Unmeasurable(format!(
                "the submodule {} differs between the sides, and one lacks it: run `git submodule update --init`, and pass --no-cache",
                text::single_line(&file.path.to_string_lossy())
            )));
        }
        if !on_head.is_empty() {
            let paths: Vec<_> = on_head.iter().map(|file| file.path.to_string_lossy()).collect();
            display.warn(&format!(
                "these submodules were not fetched, and are empty: {}",
                text::one_line(&paths.join(", "), 500)
            ));
        }
        Ok(())
    }
}

pub fn describe(suite: &SuitePlan, problem: &Problem) -> String {
    text::printable(&format!("suite {}: {}\n{}", suite.name, problem.message, problem.log)).trim_end().to_owned()
}

/// Claims a GPU if the suite needs one. The error says which of the suite's needs this machine cannot meet.
fn claim_card(needs: &[Label], labels: &[Label]) -> Result<Option<Claim>, String> {
    let cards = if needs.is_empty() { Vec::new() } else { gpu::find_cards() };
    let fitting: Vec<&Card> = cards.iter().filter(|card| card.is_wanted_by(needs)).collect();
    let is_met = |card: Option<&Card>, label: &Label| {
        labels.contains(label) || card.is_some_and(|card| card.labels().any(|own| own == *label))
    };
    let claim =
        fitting.iter().filter(|card| needs.iter().all(|label| is_met(Some(card), label))).find_map(|card| card.claim());
    match needs.iter().find(|label| !is_met(fitting.first().copied(), label)) {
        _ if claim.is_some() => Ok(claim),
        Some(label) => Err(format!("it needs {label}; pass --label {label} if this machine has it")),
        None if fitting.is_empty() => Ok(None),
        None => Err("it needs a GPU, and another job is using each of this machine's".to_owned()),
    }
}
