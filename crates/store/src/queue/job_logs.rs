//! A job's log, stored in the chunks in which it arrives.

use photofinish_core::api::{LogChunk, MAX_LOG_BYTES};
use photofinish_core::text;
use sqlx::PgConnection;

use crate::{JobId, RepositoryId, Result, Store};

const TAIL_BYTES: usize = 16 << 10;
const REMOVED: &str = "[The log and the raw samples were removed after the retention period.]\n";

impl Store {
    pub(crate) async fn append_log(&self, job: JobId, attempt: i32, chunk: &LogChunk) -> Result<()> {
        let Some(room) = MAX_LOG_BYTES.checked_sub(chunk.offset as usize).filter(|room| *room > 0) else {
            return Ok(());
        };
        // A chunk that is sent again may have grown meanwhile.
        sqlx::query!(
            "insert into job_logs values ($1, $2, $3, $4) on conflict (job_id, attempt, byte_offset) do update set text = $4",
            job.0,
            attempt,
            i64::from(chunk.offset),
            &*text::printable(&chunk.text[..chunk.text.floor_char_boundary(room)]),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Every attempt's log, oldest first. `None` if the repository has no such job.
    pub async fn log(&self, repository: RepositoryId, job: JobId) -> Result<Option<String>> {
        let log = sqlx::query_scalar!(
            r#"select coalesce((select string_agg(text, '' order by attempt, byte_offset) from job_logs where job_id = j.id),
                               case when is_thinned then $3 else '' end) as "log!"
               from jobs j where id = $1 and repository_id = $2"#,
            job.0,
            repository.0,
            REMOVED,
        );
        Ok(log.fetch_optional(&self.pool).await?)
    }
}

/// The end of the latest attempt's log.
pub(crate) async fn tail(connection: &mut PgConnection, job: i64, attempt: i32) -> Result<String> {
    let chunks = sqlx::query_scalar!(
        r#"select text as "text!" from (
               select byte_offset, text from job_logs where job_id = $1 and attempt = $2
                   and byte_offset + octet_length(text) > (select max(byte_offset) from job_logs where job_id = $1 and attempt = $2) - $3
               union all select 0, $4 from jobs where id = $1 and is_thinned) chunks
           order by byte_offset"#,
        job,
        attempt,
        TAIL_BYTES as i64,
        REMOVED,
    );
    Ok(text::tail(&chunks.fetch_all(connection).await?.concat(), TAIL_BYTES).to_owned())
}
