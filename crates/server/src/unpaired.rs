//! Judges one commit's uploads against another's.

use photofinish_core::comparison::SuiteVerdict;
use photofinish_core::config::Threshold;
use photofinish_core::judge::{History, Unpaired};
use photofinish_core::policy::Policy;
use photofinish_core::text;
use photofinish_core::verdict::Status;
use photofinish_store::{Store, StoreError, Stream, Sum};

pub(crate) async fn judge(
    store: &Store,
    stream: &Stream,
    (base, head): (Option<&Sum>, &Sum),
    threshold: Threshold,
    policy: &Policy,
) -> Result<SuiteVerdict, StoreError> {
    let history = match base {
        Some(base) => store.history(stream, base, &head.commit).await?,
        None => History::new(),
    };
    let testbed = Some(stream.testbed.to_string());
    let judge = Unpaired { suite: &stream.suite, testbed, threshold, policy, history: Some(&history) };
    let mut verdict = judge.judge(base.map(|base| &base.run), &head.run);
    let lacks_benchmarks = verdict.rows.iter().any(|row| row.status == Status::Removed);
    // Runs of the same benchmarks again are no shards.
    if let Some(base) = base.filter(|base| lacks_benchmarks && base.parts > head.parts) {
        verdict.leave_unmeasured(&format!("base came in {} parts, and head in {} so far", base.parts, head.parts));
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
