//! What a repository's overview says of its default branch and its queue.

use photofinish_core::api::{Figure, Health, NoisySeries, SeriesChange, SinceTag};

use crate::{RepositoryId, Result, Store};

const MOST_LISTED: i64 = 5;

impl Store {
    pub(crate) async fn health(&self, repository: RepositoryId) -> Result<Health> {
        let open = sqlx::query!(
            r#"select p.id, count(*) over () as "count!"
               from steps p join series s on s.id = p.series_id join trends t on t.series_id = s.id
               where p.repository_id = $1 and decision = 'open' and gated and standing = 'active'
               order by committed_at desc, position desc, p.id desc limit $2"#,
            repository.0,
            MOST_LISTED,
        );
        let open = open.fetch_all(&self.pool).await?;
        let (queue, queue_length) = self.queue(repository).await?;
        Ok(Health {
            git_failed: self.repository_settings(repository).await?.git_error.is_some(),
            open_steps: self.steps_by_id(&open.iter().map(|step| step.id).collect::<Vec<_>>()).await?,
            open_step_count: open.first().map_or(0, |step| step.count),
            since_tag: self.since_tag(repository).await?,
            queue,
            queue_length,
            noisiest: self.noisiest(repository).await?,
        })
    }

    async fn since_tag(&self, repository: RepositoryId) -> Result<Option<SinceTag>> {
        let last = sqlx::query!(
            r#"select tag.name, tag.position as "position!", tip.name as branch, tip.position - tag.position as "commits!",
                   (select count(distinct position) from streams m join stream_runs on stream_id = m.id
                    where m.repository_id = $1 and in_git_order and position > tag.position) as "measured!",
                   exists (select from streams m join stream_runs on stream_id = m.id
                           where m.repository_id = $1 and in_git_order and position = tag.position) as "is_measured!",
                   exists (select from streams m join stream_runs a on a.stream_id = m.id join stream_runs b on b.stream_id = m.id
                           where m.repository_id = $1 and in_git_order and (a.position, b.position) = (tag.position, tip.position))
                       as "is_comparable!"
               from repositories r join refs tip on (tip.repository_id, tip.name) = (r.id, r.default_branch)
               cross join lateral (select * from refs where repository_id = $1 and is_tag and position < tip.position
                                   order by position desc, name desc limit 1) tag
               where r.id = $1"#,
            repository.0,
        );
        let Some(last) = last.fetch_optional(&self.pool).await? else { return Ok(None) };
        let moves = sqlx::query!(
            r#"select s.id, sum(ln(p.value_after) - ln(p.value_before)) as "logarithm!"
               from steps p join series s on s.id = p.series_id join trends t on t.series_id = s.id join streams m on m.id = stream_id
               where p.repository_id = $1 and position > $2 and decision <> 'dismissed' and gated and standing = 'active'
                   and in_git_order and p.value_before > 0 and p.value_after > 0
               group by s.id order by s.id"#,
            repository.0,
            last.position,
        );
        let moves = moves.fetch_all(&self.pool).await?;
        let all = self.series_by_id(&moves.iter().map(|one| one.id).collect::<Vec<_>>()).await?;
        let (slower, faster) = self.usual_threshold(repository).await?.bounds();
        let changes = all.into_iter().zip(moves).filter_map(|(series, one)| {
            let change = Figure::new(series.better.speedup(1.0, one.logarithm.exp()), &series.unit)?;
            (!(slower..=faster).contains(&change.speedup)).then_some(SeriesChange { series, change })
        });
        let mut changes: Vec<SeriesChange> = changes.collect();
        changes.sort_by(|one, other| one.change.speedup.total_cmp(&other.change.speedup));
        Ok(Some(SinceTag {
            tag: last.name,
            branch: last.branch,
            commits: last.commits,
            measured_commits: last.measured,
            is_tag_measured: last.is_measured,
            is_comparable: last.is_comparable,
            changes,
        }))
    }

    async fn noisiest(&self, repository: RepositoryId) -> Result<Vec<NoisySeries>> {
        let rows = sqlx::query!(
            r#"select s.id, noise as "noise!" from series s join trends on series_id = s.id
               where repository_id = $1 and gated and standing = 'active' and noise > 1 order by noise desc, s.id limit $2"#,
            repository.0,
            MOST_LISTED,
        );
        let rows = rows.fetch_all(&self.pool).await?;
        let all = self.series_by_id(&rows.iter().map(|row| row.id).collect::<Vec<_>>()).await?;
        Ok(all.into_iter().zip(rows).map(|(series, row)| NoisySeries { series, noise: row.noise }).collect())
    }
}
