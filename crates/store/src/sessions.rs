//! Who has signed in. Only a hash of each cookie is kept.

use crate::{Result, Store};

impl Store {
    pub async fn start_session(&self, token_hash: &[u8], days: i32) -> Result<()> {
        sqlx::query!("delete from sessions where expires_at < now()").execute(&self.pool).await?;
        sqlx::query!("insert into sessions values ($1, now() + make_interval(days => $2))", token_hash, days)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn has_session(&self, token_hash: &[u8]) -> Result<bool> {
        let found =
            sqlx::query!("select 1 as one from sessions where token_hash = $1 and expires_at > now()", token_hash);
        Ok(found.fetch_optional(&self.pool).await?.is_some())
    }

    pub async fn end_session(&self, token_hash: &[u8]) -> Result<()> {
        sqlx::query!("delete from sessions where token_hash = $1", token_hash).execute(&self.pool).await?;
        Ok(())
    }
}
