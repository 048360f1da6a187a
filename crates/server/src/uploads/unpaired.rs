//! Judges one commit's results against another's, with no pairs.

use photofinish_core::comparison::{Gap, Row, SuiteVerdict};
use photofinish_core::config::{Policy, Threshold};
use photofinish_core::judge::{History, Unpaired};
use photofinish_core::stats::noise;
use photofinish_core::stats::verdict::Status;
use photofinish_core::text;
use photofinish_store::{MergedRun, Store, StoreError, Stream};

pub(crate) async fn judge(
    store: &Store,
    stream: &Stream,
    (base, head): (Option<&MergedRun>, &MergedRun),
    threshold: Threshold,
    policy: &Policy,
) -> Result<SuiteVerdict, StoreError> {
    let judge = |history: &History| {
        let testbed = Some(stream.testbed.to_string());
        let judge = Unpaired { suite: &stream.suite, testbed, threshold, policy, history: Some(history) };
        judge.judge(base.map(|base| &base.run), &head.run)
    };
    let mut history = match base {
        Some(base) => store.history(stream, (base, &head.commit), noise::LEAST_HISTORY, None).await?,
        None => History::new(),
    };
    // The full history is read only for a row that is beyond its threshold, or lacks recent values.
    let matters = |row: &Row| {
        let key = (row.renamed_from.as_ref().unwrap_or(&row.name).clone(), row.metric.clone(), row.unit.clone());
        row.status != Status::Untouched || history.get(&key).is_none_or(|values| values.len() < noise::LEAST_HISTORY)
    };
    let moved = judge(&History::new()).rows.into_iter().filter(|row| row.speedup.is_some() && matters(row));
    let moved: Vec<String> = moved.map(|row| row.renamed_from.unwrap_or(row.name)).collect();
    if let Some(base) = base.filter(|_| !moved.is_empty()) {
        history.extend(store.history(stream, (base, &head.commit), noise::WINDOW, Some(&moved)).await?);
    }
    let mut verdict = judge(&history);
    let lacks_benchmarks = verdict.rows.iter().any(|row| row.status == Status::Removed);
    // Head lacks benchmarks and has fewer parts than base, so a shard is missing. Repeated uploads are not parts.
    if let Some(base) = base.filter(|base| lacks_benchmarks && base.parts > head.parts) {
        verdict.summary.set_gaps(vec![Gap::MissingParts { base: base.parts, head: head.parts }]);
    }
    let remarks = &mut verdict.summary.remarks;
    if head.repeated > 0 {
        let repeated = text::count(head.repeated, "benchmark");
        remarks.push(format!(
            "{repeated} came in more than one upload, and the values are pooled. Give each kind of machine a testbed of its own."
        ));
    }
    Ok(verdict)
}
