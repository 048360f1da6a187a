//! Finds where a comparison comes from, and the comparisons that stand before or after it.

use std::collections::HashMap;

use photofinish_core::api::{LastVerdict, Provenance, RelatedComparison};
use photofinish_core::comparison::Origin;
use photofinish_core::config::{Config, TomlFile};
use photofinish_core::planning::Commands;
use sqlx::PgConnection;

use super::lifecycle;
use crate::bisections::summaries;
use crate::db::columns::from_text;
use crate::db::stored;
use crate::{ComparisonId, Result};

pub(super) async fn of(connection: &mut PgConnection, id: ComparisonId) -> Result<Provenance> {
    let origin = lifecycle::read(connection, id).await?.origin;
    let related = sqlx::query!(
        r#"select o.id, o.head_sha, (select number from pull_requests where id = o.pull_request_id)
           from comparisons c join comparisons o on o.id = case
               when $2 then (select max(id + 0) from comparisons
                             where repository_id = c.repository_id and requested is null and c.head_sha = any(commit_shas))
               else (select max(id) from comparisons where pull_request_id = c.pull_request_id) end
           where c.id = $1 and o.id <> c.id"#,
        id.0,
        origin == Origin::Request,
    );
    let related = match related.fetch_optional(&mut *connection).await? {
        Some(row) => {
            Some(RelatedComparison { comparison_id: row.id, pull_request: row.number, head: from_text(row.head_sha)? })
        }
        None => None,
    };
    let (part_of, superseded_by) = if origin == Origin::Request { (related, None) } else { (None, related) };
    let stored_config = stored_config(connection, id).await?;
    Ok(Provenance {
        trigger: Some((&origin).into()),
        superseded_by,
        part_of,
        last_verdict: last_verdicts(connection, &[id.0]).await?.remove(&id.0),
        bisection_id: if let Origin::Bisection(id) = origin { Some(id) } else { None },
        is_tie_down: matches!(origin, Origin::TieDown(_)),
        bisections: summaries::ending_at_head_of(connection, id).await?,
        uses_stored_config: stored_config.is_some(),
        stored_config,
    })
}

/// For each of `ids` that has no verdict: the last one that its pull request had on the same head.
pub(super) async fn last_verdicts(connection: &mut PgConnection, ids: &[i64]) -> Result<HashMap<i64, LastVerdict>> {
    let rows = sqlx::query!(
        r#"select c.id, e.id as earlier, e.gate as "gate!", e.headline as "headline!", e.is_acknowledged
           from comparisons c cross join lateral (
               select * from comparisons where (pull_request_id, head_sha) = (c.pull_request_id, c.head_sha) and id < c.id
                   and gate is not null and headline is not null order by id desc limit 1) e
           where c.id = any($1) and c.headline is null"#,
        ids,
    );
    (rows.fetch_all(connection).await?.into_iter())
        .map(|row| {
            let (gate, is_acknowledged) = (from_text(row.gate)?, row.is_acknowledged);
            Ok((row.id, LastVerdict { comparison_id: row.earlier, gate, is_acknowledged, headline: row.headline }))
        })
        .collect()
}

/// The repository's stored config, if a job of the comparison ran one of its suites on head.
async fn stored_config(connection: &mut PgConnection, id: ComparisonId) -> Result<Option<String>> {
    let row = sqlx::query!(
        r#"select fallback_config as "text!", array(
               select distinct on (suite) plan from jobs where comparison_id = $1 and profiled_row is null) as "plans!"
           from comparisons c join repositories r on r.id = repository_id where c.id = $1 and fallback_config is not null"#,
        id.0,
    );
    let Some(row) = row.fetch_optional(connection).await? else { return Ok(None) };
    let Ok(file) = TomlFile::decode("the stored config", row.text.as_bytes()) else { return Ok(None) };
    let Ok(config) = Config::of_file(&file) else { return Ok(None) };
    for plan in row.plans {
        let plan = stored::into_plan(plan)?;
        if plan.head.is_some() && plan.head == config.suite(&plan.name).map(Commands::of) {
            return Ok(file.without_comments());
        }
    }
    Ok(None)
}
