//! Sign-in sessions. Only a hash of each cookie is kept.

use std::time::Duration;

use crate::{RepositoryId, Result, Store};

/// A user who signed in through GitHub.
pub struct Person {
    pub login: String,
    pub github_id: i64,
    /// Their GitHub token, encrypted with a key that only their cookie gives.
    pub sealed_token: Vec<u8>,
}

pub enum Session {
    Administrator,
    Person {
        person: Person,
        /// `None` if the cached access has expired, so GitHub must be asked again.
        access: Option<Access>,
    },
}

#[derive(Default)]
pub struct Access {
    pub readable: Vec<RepositoryId>,
    /// The names of the writable repositories, in lower case.
    pub writable: Vec<String>,
}

impl Store {
    pub async fn start_session(&self, token_hash: &[u8], lifetime: Duration, person: Option<&Person>) -> Result<()> {
        // A plain token is one that an older server has stored during an upgrade.
        sqlx::query!("delete from sessions where expires_at < now() or github_token is not null")
            .execute(&self.pool)
            .await?;
        sqlx::query!(
            "insert into sessions (token_hash, expires_at, login, github_id, sealed_token)
             values ($1, now() + make_interval(secs => $2), $3, $4, $5)",
            token_hash,
            lifetime.as_secs_f64(),
            person.map(|person| &person.login),
            person.map(|person| person.github_id),
            person.map(|person| &person.sealed_token),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn session(&self, token_hash: &[u8], access_lasts: Duration) -> Result<Option<Session>> {
        let row = sqlx::query!(
            r#"select login, github_id, sealed_token, checked_at + make_interval(secs => $2) > now() as is_fresh,
                   array(select id from repositories where github_id = any(readable) and installation_id is not null) as "readable!",
                   array(select lower(name) from repositories where github_id = any(writable) and installation_id is not null) as "writable!"
               from sessions where token_hash = $1 and expires_at > now()"#,
            token_hash,
            access_lasts.as_secs_f64(),
        );
        Ok(row.fetch_optional(&self.pool).await?.map(|row| match row.login {
            None => Session::Administrator,
            Some(login) => Session::Person {
                person: Person {
                    login,
                    github_id: row.github_id.unwrap_or(0),
                    sealed_token: row.sealed_token.unwrap_or_default(),
                },
                access: (row.is_fresh == Some(true)).then(|| Access {
                    readable: row.readable.into_iter().map(RepositoryId).collect(),
                    writable: row.writable,
                }),
            },
        }))
    }

    /// Caches which repositories the session may read and write, by their GitHub ids.
    pub async fn save_access(&self, token_hash: &[u8], readable: &[i64], writable: &[i64]) -> Result<()> {
        sqlx::query!(
            "update sessions set readable = $2, writable = $3, checked_at = now() where token_hash = $1",
            token_hash,
            readable,
            writable,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn end_session(&self, token_hash: &[u8]) -> Result<()> {
        sqlx::query!("delete from sessions where token_hash = $1", token_hash).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn end_sessions_of(&self, github_id: i64) -> Result<()> {
        sqlx::query!("delete from sessions where github_id = $1", github_id).execute(&self.pool).await?;
        Ok(())
    }
}
