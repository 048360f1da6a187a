//! Tokens that may upload to one repository. Only a hash of each is kept.

use photofinish_core::api::UploadToken;
use photofinish_core::model::RepoName;

use crate::{Repository, RepositoryId, Result, Store};

impl Store {
    pub async fn add_upload_token(&self, repository: RepositoryId, name: &str, hash: &[u8]) -> Result<UploadToken> {
        let added = sqlx::query_as!(
            UploadToken,
            "insert into upload_tokens (repository_id, name, token_hash) values ($1, $2, $3)
             returning id, name, created_at, last_used_at, null::text as token",
            repository.0,
            name,
            hash,
        );
        Ok(added.fetch_one(&self.pool).await?)
    }

    /// Lists the repository's tokens that are not revoked.
    pub async fn upload_tokens(&self, repository: RepositoryId) -> Result<Vec<UploadToken>> {
        let tokens = sqlx::query_as!(
            UploadToken,
            "select id, name, created_at, last_used_at, null::text as token from upload_tokens
             where repository_id = $1 and revoked_at is null order by id",
            repository.0,
        );
        Ok(tokens.fetch_all(&self.pool).await?)
    }

    /// False if the repository has no such token.
    pub async fn revoke_upload_token(&self, repository: RepositoryId, id: i64) -> Result<bool> {
        let revoked = sqlx::query!(
            "update upload_tokens set revoked_at = coalesce(revoked_at, now()) where repository_id = $1 and id = $2",
            repository.0,
            id,
        );
        Ok(revoked.execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Returns the repository if the token is valid for it, and records that the token was used.
    pub async fn use_upload_token(&self, name: &RepoName, hash: &[u8]) -> Result<Option<Repository>> {
        let used = sqlx::query_scalar!(
            "update upload_tokens t set last_used_at = now() from repositories r
             where r.id = t.repository_id and lower(r.name) = lower($1) and token_hash = $2 and revoked_at is null
             returning r.id",
            name.as_str(),
            hash,
        );
        let Some(id) = used.fetch_optional(&self.pool).await? else { return Ok(None) };
        // The name may have passed to another repository meanwhile.
        Ok(self.repository(name).await?.filter(|repository| repository.id == RepositoryId(id)))
    }
}
