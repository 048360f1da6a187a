//! The JSON documents in the tables. Each has a type of its own, so that a change to the API's type does not compile
//! until it is decided how that is stored. A field that older rows lack needs a default, and none can be renamed:
//! `record_ratios` in the migrations reads a row's keys too.

use std::collections::BTreeMap;

use photofinish_core::comparison::{Gap, OtherMetric, PackageDifference, Row, SuiteState, SuiteSummary, VariantRow};
use photofinish_core::config::{ExtraInfo, Filter, Label, Policy, Threshold, TimeLimit};
use photofinish_core::model::{Method, Problem, Sha};
use photofinish_core::planning::{Commands, Shard, SuitePlan};
use photofinish_core::profile::{Profile, ProfiledFunction};
use photofinish_core::stats::verdict::{Statistic, Status};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Result;

macro_rules! stored_form {
    ($stored:ident of $model:ident { $($(#[$attribute:meta])? $field:ident: $type:ty,)* }) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub(crate) struct $stored { $($(#[$attribute])? $field: $type,)* }

        impl From<&$model> for $stored {
            fn from(model: &$model) -> Self { Self { $($field: Clone::clone(&model.$field),)* } }
        }

        impl From<$stored> for $model {
            fn from(stored: $stored) -> Self { Self { $($field: stored.$field,)* } }
        }
    };
}

stored_form!(StoredRow of Row {
    suite: String, name: String, file: Option<String>, status: Status, metric: String, unit: String,
    base: Option<f64>, head: Option<f64>, base_median: Option<f64>, head_median: Option<f64>,
    speedup: Option<f64>, display: Option<String>, interval: Option<[f64; 2]>, pairs: usize, method: Method,
    testbed: String, note: Option<String>, log: Option<String>, base_is_broken: bool, other_metrics: Vec<OtherMetric>,
    threshold: Option<Threshold>, renamed_from: Option<String>, most_calls: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")] waiting_within: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")] unreached: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] changed_functions: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")] function_diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")] rounds_reason: Option<String>,
    #[serde(default)] statistic: Statistic,
    #[serde(default)] function_changed: bool,
    #[serde(default)] borrowed: bool,
    #[serde(default)] shared_core: bool,
    #[serde(default)] parameters_vary: bool,
    #[serde(skip)] acknowledged_by: Option<String>,
    #[serde(skip)] profile: Option<Profile>,
    #[serde(skip)] profile_note: Option<String>,
    #[serde(skip)] profile_is_pending: bool,
});

stored_form!(StoredFunction of ProfiledFunction {
    name: String, file: Option<String>, line: Option<u32>, base: f64, head: f64, busiest_line: Option<u32>, changed: bool,
    changed_caller: Option<String>, changed_line: Option<u32>,
});

stored_form!(StoredSummary of SuiteSummary {
    name: String, optional: bool, state: SuiteState, problem: Option<Problem>, base_problem: Option<Problem>,
    testbed: Option<String>, package_differences: Vec<PackageDifference>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")] gaps: Vec<Gap>,
    #[serde(skip_serializing_if = "Option::is_none")] substitute_base: Option<Sha>,
    #[serde(default)] variants: Vec<VariantRow>,
    #[serde(default)] remarks: Vec<String>,
});

stored_form!(StoredPlan of SuitePlan {
    name: String, base: Option<Commands>, head: Option<Commands>, needs: Vec<Label>, filter: Option<Filter>,
    optional: bool, threshold: Threshold, budget: TimeLimit, timeout: TimeLimit, setup_timeout: TimeLimit,
    variants: Option<Label>,
    #[serde(default = "TimeLimit::minutes::<60>")] runner_wait: TimeLimit,
    #[serde(default)] extra_info: BTreeMap<String, ExtraInfo>,
    #[serde(default)] policy: Policy,
    #[serde(default)] is_first_config: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")] measure_unreached: bool,
    #[serde(skip_serializing_if = "Option::is_none")] shards: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")] shard: Option<Shard>,
});

pub(crate) fn from_rows(rows: &[Row]) -> sqlx::types::Json<Vec<StoredRow>> {
    sqlx::types::Json(rows.iter().map(StoredRow::from).collect())
}

pub(crate) fn into_rows(stored: sqlx::types::Json<Vec<StoredRow>>) -> Vec<Row> {
    stored.0.into_iter().map(Row::from).collect()
}

pub(crate) fn into_summary(stored: Value) -> Result<SuiteSummary> {
    Ok(serde_json::from_value::<StoredSummary>(stored)?.into())
}

pub(crate) fn into_plan(stored: Value) -> Result<SuitePlan> {
    Ok(serde_json::from_value::<StoredPlan>(stored)?.into())
}
