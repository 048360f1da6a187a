//! Stores and reads what bisections have found.

use std::collections::HashMap;

use photofinish_core::api::{StepBisection, StepCulprit};
use photofinish_core::bisection::{Finding, Findings, Part};
use photofinish_core::model::Sha;
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::db::columns::{from_optional_text, from_text};
use crate::db::stored::{self, StoredRow};
use crate::results::profiles;
use crate::{BisectionId, ComparisonId, Result, Store};

pub(super) async fn replace(tx: &mut PgConnection, bisection: BisectionId, found: &Findings) -> Result<()> {
    sqlx::query!("delete from findings where bisection_id = $1", bisection.0).execute(&mut *tx).await?;
    for ((finding, is_gradual), position) in found.all().zip(0..) {
        sqlx::query!(
            "insert into findings values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
            bisection.0,
            position,
            is_gradual,
            finding.base.as_str(),
            finding.sha.as_str(),
            i32::try_from(finding.commits).unwrap_or(i32::MAX),
            &finding.or_one_of.iter().map(Sha::to_string).collect::<Vec<_>>(),
            finding.comparison_id,
            stored::from_rows(&finding.benchmarks) as _,
            finding.part.as_ref().map(|part| part.sha.as_str()),
            finding.part.as_ref().map(|part| &part.display),
        )
        .execute(&mut *tx)
        .await?;
    }
    Ok(())
}

impl Store {
    /// The rows have their profiles.
    pub async fn findings(&self, bisection: BisectionId) -> Result<Findings> {
        let mut connection = self.pool.acquire().await?;
        let rows = sqlx::query!(
            r#"select is_gradual, base_sha, f.sha, f.commits, or_one_of, comparison_id, f.benchmarks as "rows: Json<Vec<StoredRow>>",
                   (select subject from commits where (repository_id, sha) = (b.repository_id, f.sha)) as subject,
                   (select subject from commits where (repository_id, sha) = (b.repository_id, part_sha)) as part_subject,
                   part_sha, part_display
               from findings f join bisections b on b.id = bisection_id where b.id = $1 order by position"#,
            bisection.0,
        );
        let mut findings = Findings::default();
        for row in rows.fetch_all(&mut *connection).await? {
            let mut benchmarks = stored::into_rows(row.rows);
            profiles::attach(&mut connection, ComparisonId(row.comparison_id), &mut benchmarks).await?;
            if row.is_gradual { &mut findings.gradual } else { &mut findings.culprits }.push(Finding {
                sha: from_text(row.sha)?,
                subject: row.subject,
                base: from_text(row.base_sha)?,
                commits: row.commits.unsigned_abs() as usize,
                or_one_of: row.or_one_of.into_iter().map(from_text).collect::<Result<_>>()?,
                part: (from_optional_text(row.part_sha)?.zip(row.part_display)).map(|(sha, display)| Part {
                    sha,
                    subject: row.part_subject,
                    display,
                }),
                benchmarks,
                comparison_id: row.comparison_id,
            });
        }
        Ok(findings)
    }

    /// What each step's bisection says of its benchmark, by the step's id.
    pub(crate) async fn bisections_of_steps(&self, steps: &[i64]) -> Result<HashMap<i64, StepBisection>> {
        let rows = sqlx::query!(
            r#"select p.id as step, b.id, b.state, f.is_gradual as "is_gradual?", f.sha as "sha?", f.or_one_of as "or_one_of?",
                   f.comparison_id as "comparison_id?", f.own ->> 'display' as display,
                   (select subject from commits where (repository_id, sha) = (b.repository_id, f.sha)) as subject
               from steps p join series s on s.id = series_id join bisections b on b.id = p.bisection_id
               left join lateral (
                   select * from findings, jsonb_path_query_first(
                       benchmarks, '$[*] ? ((@.name == $name || @.renamed_from == $name) && @.metric == $metric)',
                       jsonb_build_object('name', s.benchmark, 'metric', s.metric)) as own
                   where bisection_id = b.id and own is not null) f on true
               where p.id = any($1) order by f.position"#,
            steps,
        );
        let mut all = HashMap::new();
        for row in rows.fetch_all(&self.pool).await? {
            let state = from_text(row.state)?;
            let bisection = all.entry(row.step).or_insert(StepBisection {
                id: row.id,
                state,
                culprits: Vec::new(),
                is_gradual: false,
            });
            match row.sha.zip(row.comparison_id) {
                Some(_) if row.is_gradual == Some(true) => bisection.is_gradual = true,
                Some((sha, comparison_id)) => bisection.culprits.push(StepCulprit {
                    sha: from_text(sha)?,
                    subject: row.subject,
                    or_one_of: row.or_one_of.into_iter().flatten().map(from_text).collect::<Result<_>>()?,
                    display: row.display,
                    comparison_id,
                }),
                None => {}
            }
        }
        Ok(all)
    }
}
