//! The known runners. None registers: each is recorded from its requests for a job.
//! A runner chooses its name, so a name means something only together with the token.

use photofinish_core::api::{LeaseRequest, Obstacle};
use photofinish_core::config::Label;

use crate::db::columns::to_json;
use crate::{Grant, Result, Store};

/// One runner's process.
pub struct LeaseHolder {
    pub key: Vec<u8>,
    pub grant: Grant,
    /// Set for the administrator, who may act on any lease.
    pub holds_all: bool,
}

impl LeaseHolder {
    pub(crate) fn required_key(&self) -> Option<&[u8]> {
        (!self.holds_all).then_some(&self.key)
    }
}

pub(crate) fn texts<'a>(labels: impl IntoIterator<Item = &'a Label>) -> Vec<String> {
    labels.into_iter().map(ToString::to_string).collect()
}

impl Store {
    /// Records the runner. Runners ask every second, so the row is written only on a change or after 10 s.
    ///
    /// A new process is taken for a restart of its namesakes, which count as gone until their next request.
    pub async fn note_runner(
        &self,
        holder: &LeaseHolder,
        request: &LeaseRequest,
        obstacle: Option<&str>,
    ) -> Result<()> {
        let mut labels = texts(request.labels.iter().chain(&request.other_labels));
        labels.sort();
        labels.dedup();
        sqlx::query!(
            "with noted as (
                 insert into runners (holder, name, token_id, repositories, labels, only_for, obstacle, testbed)
                 select $1, $2, $3, $4, $5, $6, $7, $8 where not exists (
                     select from runners where (holder, name, labels, only_for) = ($1, $2, $5, $6) and not has_left
                         and obstacle is not distinct from $7 and seen_at > now() - interval '10 seconds')
                 on conflict (holder, name) do update
                     set (labels, only_for, obstacle, testbed, seen_at, has_left) = ($5, $6, $7, $8, now(), false)
                 returning xmax = 0 as is_new)
             update runners set has_left = true where (holder, name) in (
                 select holder, name from runners where name = $2 and holder <> $1 and token_id is not distinct from $3
                     and exists (select from noted where is_new) for update skip locked)",
            holder.key,
            request.runner.as_str(),
            holder.grant.token_id,
            holder.grant.repositories.as_deref(),
            &labels,
            &texts(&request.only_for),
            obstacle,
            request.testbed,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Records why the runner takes no job, on the runner and on the queued jobs that it could take.
    pub async fn note_obstacle(&self, holder: &LeaseHolder, request: &LeaseRequest, reason: &str) -> Result<()> {
        self.note_runner(holder, request, Some(reason)).await?;
        sqlx::query!(
            "update jobs set obstacle = $4 where id in (
                 select id from jobs where state = 'queued' and labels_fit($1, $2, needs)
                     and coalesce(repository_id = any($3), true) and obstacle is distinct from $4
                 for update skip locked)",
            &texts(&request.labels),
            &texts(&request.only_for),
            holder.grant.repositories.as_deref(),
            to_json(Obstacle { runner: request.runner.to_string(), reason: reason.to_owned() })?,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn note_departure(&self, holder: &LeaseHolder, name: &Label) -> Result<()> {
        sqlx::query!(
            "update runners set has_left = true, seen_at = now() where (holder, name) = ($1, $2)",
            holder.key,
            name.as_str()
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    pub async fn forget_old_runners(&self) -> Result<()> {
        sqlx::query!("delete from runners where seen_at < now() - interval '7 days'").execute(&self.pool).await?;
        Ok(())
    }
}
