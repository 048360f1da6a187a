//! Reads a repository's default branch from git.

use std::collections::HashMap;

use photofinish_core::model::{Ref, Sha};
use photofinish_core::planning::{Plan, SideConfig};
use photofinish_store::RepositoryId;

use crate::tasks::error::TaskError;
use crate::{App, git};

/// It is empty for a repository that has no such branch.
#[derive(Default)]
pub(crate) struct DefaultBranch {
    pub name: Option<String>,
    /// Its first-parent line, oldest first.
    pub commits: Vec<Sha>,
    pub positions: HashMap<Sha, i32>,
    /// All of the repository's branches and tags.
    pub refs: Vec<Ref>,
    /// The config of its tip, or else the stored one.
    pub config: SideConfig,
}

impl DefaultBranch {
    pub async fn read(app: &App, repository: RepositoryId) -> Result<Self, TaskError> {
        let source = app.store.git_source(repository).await?;
        let read = git::with_mirror(app, repository, move |mirror| {
            mirror.update()?;
            let refs = mirror.refs()?;
            let Some((name, tip)) = mirror.default_branch(source.delivered_branch.as_deref())? else {
                return Ok(Self { refs, config: source.fallback_config, ..Self::default() });
            };
            let (commits, config) = (mirror.first_parent_history(&tip)?, mirror.config_at(&tip)?);
            let positions = commits.iter().cloned().zip(0..).collect();
            Ok(Self { name: Some(name), commits, positions, refs, config: config.or(source.fallback_config) })
        });
        read.await
    }

    /// What its tip would run. `None` if it has no config, or a wrong one.
    pub fn plan(&self) -> Option<Plan> {
        Plan::new(None, self.config.clone()).ok()
    }

    /// The commits from `older` to `newer`, if it has both in that order.
    pub fn between(&self, older: &Sha, newer: &Sha) -> Option<&[Sha]> {
        let [first, last] = [older, newer].map(|commit| usize::try_from(*self.positions.get(commit)?).ok());
        self.commits.get(first?..=last?).filter(|commits| commits.len() > 1)
    }
}
