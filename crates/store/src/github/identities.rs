//! Ties our repositories to GitHub's, through renames, transfers and changes of visibility.

use photofinish_core::model::RepoName;
use sqlx::PgConnection;

use crate::{RepositoryId, Result, Task, tasks};

/// What GitHub says of a repository.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub host: String,
    pub id: Option<i64>,
    pub name: RepoName,
    pub is_private: Option<bool>,
    pub clone_url: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IdentitySource {
    /// A delivery, which may be late. `is_repository_event` marks a `repository` event.
    Payload {
        is_repository_event: bool,
    },
    /// The list of an installation's repositories, which may be some seconds old.
    List,
    Api,
}

pub(crate) struct KnownRepository {
    pub id: i64,
    pub is_removed: bool,
    pub is_installed: bool,
    name: String,
    public: bool,
    kept_private: bool,
    by_hand: bool,
    github_id: Option<i64>,
}

impl KnownRepository {
    /// Whether it is matched by name: the operator added it by hand, and the App is not installed on it.
    fn goes_by_name(&self) -> bool {
        self.by_hand && !self.is_installed
    }
}

/// Finds and locks the repository. GitHub's id beats the name, so a new one cannot inherit an old one's results.
pub(crate) async fn find(tx: &mut PgConnection, identity: &Identity) -> Result<Option<KnownRepository>> {
    let mut found = candidates(tx, identity).await?;
    let by_id = found.iter().position(|known| known.github_id.is_some() && known.github_id == identity.id);
    let by_name = found.iter().position(|known| known.name.eq_ignore_ascii_case(identity.name.as_str()));
    let by_name = by_name.filter(|place| identity.id.is_none() || found[*place].goes_by_name());
    let is_another = |place: &usize| found[*place].github_id.zip(identity.id).is_some_and(|(own, told)| own != told);
    let chosen = match (by_id, by_name.filter(is_another)) {
        (None, Some(former)) => return create_successor(tx, &found[former], identity).await,
        (Some(_), Some(_)) => by_id,
        (_, None) => by_id.filter(|place| !found[*place].goes_by_name()).or(by_name).or(by_id),
    };
    Ok(chosen.map(|place| found.swap_remove(place)))
}

/// A new repository has taken the name of one that was added by hand. It gets that one's settings, and nothing else.
async fn create_successor(
    tx: &mut PgConnection,
    former: &KnownRepository,
    identity: &Identity,
) -> Result<Option<KnownRepository>> {
    release_name(tx, None, identity).await?;
    let id = sqlx::query_scalar!(
        "insert into repositories (name, clone_url, fallback_config, kept_private, public, github_host, github_id)
         select $2, clone_url, fallback_config, kept_private, not kept_private and $3, $4, $5 from repositories where id = $1
         returning id",
        former.id,
        identity.name.as_str(),
        identity.is_private.map_or(former.public, |is_private| !is_private),
        identity.host,
        identity.id,
    );
    let id = id.fetch_one(&mut *tx).await?;
    tasks::enqueue(tx, Task::Index(RepositoryId(id))).await?;
    Ok(candidates(tx, identity).await?.pop())
}

/// Like [`find`], for a repository that the App has been installed on.
pub(crate) async fn find_to_install(tx: &mut PgConnection, identity: &Identity) -> Result<Option<KnownRepository>> {
    let found = candidates(tx, identity).await?.into_iter();
    let fits = found.filter(|known| known.github_id.map_or(known.by_hand, |id| Some(id) == identity.id));
    Ok(fits.max_by_key(|known| known.github_id.is_some()))
}

async fn candidates(tx: &mut PgConnection, identity: &Identity) -> Result<Vec<KnownRepository>> {
    let found = sqlx::query_as!(
        KnownRepository,
        r#"select id, name, public, kept_private, by_hand, is_removed, installation_id is not null as "is_installed!",
               case when github_host = $2 then github_id end as github_id
           from repositories where lower(name) = lower($1) or (github_host, github_id) = ($2, $3)
           order by id for no key update"#,
        identity.name.as_str(),
        identity.host,
        identity.id,
    );
    Ok(found.fetch_all(tx).await?)
}

pub(crate) async fn refresh(
    tx: &mut PgConnection,
    known: &KnownRepository,
    identity: &Identity,
    source: IdentitySource,
) -> Result<()> {
    let is_renamed = known.name != identity.name.as_str();
    // A late payload has an old name, which may be another repository's by now.
    if is_renamed && known.is_installed && matches!(source, IdentitySource::Payload { .. }) {
        sqlx::query!(
            "update repositories set public = false where id = $1 and $2",
            known.id,
            identity.is_private == Some(true)
        )
        .execute(&mut *tx)
        .await?;
        return tasks::enqueue(tx, Task::ListInstallations).await;
    }
    let would_open = identity.is_private == Some(false) && !known.public && !known.kept_private;
    // A late payload must not make a private repository public. With no App, a `repository` event has to be trusted.
    let may_open = source == IdentitySource::Api
        || source == (IdentitySource::Payload { is_repository_event: true }) && !known.is_installed;
    let public = if would_open { may_open } else { known.public && identity.is_private != Some(true) };
    if is_renamed || known.github_id != identity.id {
        release_name(tx, Some(known.id), identity).await?;
    }
    sqlx::query!(
        "update repositories set name = $2, public = $3, github_host = $4, github_id = coalesce($5, github_id),
             clone_url = case when by_hand then clone_url else coalesce($6, clone_url) end, is_followed = true
         where id = $1 and ($7 or not is_followed)",
        known.id,
        identity.name.as_str(),
        public,
        identity.host,
        identity.id,
        identity.clone_url,
        is_renamed || public != known.public || known.github_id != identity.id || source == IdentitySource::Api,
    )
    .execute(&mut *tx)
    .await?;
    if source != IdentitySource::Api && (is_renamed || would_open) {
        tasks::enqueue(tx, Task::Reconcile(RepositoryId(known.id))).await?;
    }
    Ok(())
}

/// Frees the name and the GitHub id. A row that had the name keeps its results, hidden until its new name is known.
pub(crate) async fn release_name(tx: &mut PgConnection, own: Option<i64>, identity: &Identity) -> Result<()> {
    sqlx::query!(
        "update repositories set public = false, is_removed = installation_id is null,
             name = split_part(name, '/', 1) || '/' || left(split_part(name, '/', 2), 70) || '.former-' || id
         where lower(name) = lower($1) and id is distinct from $2",
        identity.name.as_str(),
        own,
    )
    .execute(&mut *tx)
    .await?;
    sqlx::query!(
        "update repositories set github_id = null where (github_host, github_id) = ($1, $2) and id is distinct from $3",
        identity.host,
        identity.id,
        own,
    )
    .execute(tx)
    .await?;
    Ok(())
}
