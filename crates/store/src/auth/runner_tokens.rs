//! Tokens that may take jobs. Only a hash of each is kept.

use photofinish_core::api::RunnerToken;

use crate::{RepositoryId, Result, Store};

/// What a runner's token allows.
#[derive(Clone, Default)]
pub struct Grant {
    pub(crate) token_id: Option<i64>,
    /// The repositories whose jobs it may take, or `None` for all.
    pub(crate) repositories: Option<Vec<i64>>,
}

impl Store {
    pub async fn add_runner_token(&self, name: &str, hash: &[u8], repositories: &[RepositoryId]) -> Result<i64> {
        let added = sqlx::query_scalar!(
            "insert into runner_tokens (name, token_hash, repositories) values ($1, $2, nullif($3::bigint[], '{}')) returning id",
            name,
            hash,
            &repositories.iter().map(|repository| repository.0).collect::<Vec<_>>(),
        );
        Ok(added.fetch_one(&self.pool).await?)
    }

    /// Registers the runner token from the server's settings. If it has been revoked, it stays revoked.
    pub async fn add_shared_runner_token(&self, hash: &[u8]) -> Result<()> {
        sqlx::query!(
            "insert into runner_tokens (name, token_hash, is_shared) select 'shared', $1, true
             where not exists (select from runner_tokens where token_hash = $1) on conflict do nothing",
            hash,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Lists the tokens that are not revoked. `shared` is the hash of the token in this server's settings.
    pub async fn runner_tokens(&self, shared: &[u8]) -> Result<Vec<RunnerToken>> {
        let tokens = sqlx::query_as!(
            RunnerToken,
            "select id, name, created_at, null::text as token,
                 (select max(seen_at) from runners where token_id = t.id) as last_used_at,
                 case when repositories is not null
                      then array(select name from repositories where id = any(t.repositories) order by 1) end as repositories
             from runner_tokens t
             where revoked_at is null and (not is_shared or token_hash = $1 or exists (select from runners where token_id = t.id))
             order by id",
            shared,
        );
        Ok(tokens.fetch_all(&self.pool).await?)
    }

    /// Revokes the token and requeues its runners' jobs. False if there is no such token.
    pub async fn revoke_runner_token(&self, id: i64) -> Result<bool> {
        let revoked = sqlx::query!(
            "with gone as (delete from runners where token_id = $1 returning holder),
             handed_back as (update jobs set state = 'queued', progress = null, runner_seen_at = now()
                             where state = 'running' and holder in (select holder from gone))
             update runner_tokens set revoked_at = coalesce(revoked_at, now()) where id = $1",
            id,
        );
        Ok(revoked.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// What the token allows, if it is valid. `is_shared` says whether it is the token in this server's settings.
    pub async fn grant(&self, hash: &[u8], is_shared: bool) -> Result<Option<Grant>> {
        let grant = sqlx::query_as!(
            Grant,
            r#"select id as "token_id?", repositories from runner_tokens
               where token_hash = $1 and revoked_at is null and (not is_shared or $2)"#,
            hash,
            is_shared,
        );
        Ok(grant.fetch_optional(&self.pool).await?)
    }
}
