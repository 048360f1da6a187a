//! Judges one commit's results against another's, with no pairs. It works in batches, whatever their size.

use std::collections::{BTreeSet, HashMap, HashSet};

use photofinish_core::comparison::{Gap, Row, SuiteSummary};
use photofinish_core::config::{Policy, Threshold};
use photofinish_core::judge::{History, Identified, Sides, Unpaired, UnpairedProgress, match_sides};
use photofinish_core::model::{BenchmarkRun, Run, archive};
use photofinish_core::stats::noise;
use photofinish_core::stats::verdict::Status;
use photofinish_core::text;
use photofinish_store::{BATCH, Batch, MergedRun, Record, Spool, Store, StoreError, Stream};
use tokio::sync::mpsc;

type Result<T> = std::result::Result<T, StoreError>;

pub(crate) struct SuiteJudge<'a> {
    pub store: &'a Store,
    /// The stream whose history gives the noise.
    pub stream: &'a Stream,
    /// The testbed that the rows name.
    pub testbed: String,
    pub base: Option<&'a MergedRun>,
    pub head: &'a MergedRun,
    pub threshold: Threshold,
    pub policy: &'a Policy,
}

/// What one side's uploads have shown so far.
#[derive(Default)]
struct Side {
    /// The uploads that brought a benchmark which no earlier one had.
    parts: BTreeSet<usize>,
    /// How many benchmarks are in more than one upload.
    repeated: usize,
    /// The benchmarks whose names the other side lacks. Any batch may hold a renamed one's counterpart.
    unmatched: Vec<Unmatched>,
}

struct Unmatched {
    name: Box<str>,
    fingerprint: Option<Box<str>>,
    record: Record,
}

impl Identified for Unmatched {
    fn name(&self) -> &str {
        &self.name
    }

    fn fingerprint(&self) -> Option<&str> {
        self.fingerprint.as_deref()
    }
}

impl Side {
    fn pool(&mut self, uploads: Vec<Vec<BenchmarkRun>>) -> Vec<BenchmarkRun> {
        let mut seen = HashSet::new();
        for (index, benchmarks) in uploads.iter().enumerate() {
            if benchmarks.iter().filter(|benchmark| seen.insert(&benchmark.name)).count() > 0 {
                self.parts.insert(index);
            }
        }
        let (sum, repeated) =
            archive::add_up(uploads.into_iter().map(|benchmarks| Run { benchmarks, ..Run::default() }).collect());
        self.repeated += repeated;
        sum.benchmarks
    }

    fn set_aside(&mut self, spool: &mut Spool, run: &BenchmarkRun) -> Result<()> {
        let (name, fingerprint) = (run.name().into(), run.fingerprint().map(Box::from));
        self.unmatched.push(Unmatched { name, fingerprint, record: spool.push(run)? });
        Ok(())
    }
}

impl SuiteJudge<'_> {
    /// Gives `take` the rows in batches. All rows of one benchmark come together.
    pub async fn judge(&self, take: impl FnMut(Vec<Row>) -> Result<()> + Send) -> Result<SuiteSummary> {
        let (sender, batches) = mpsc::channel(1);
        let sending = self.store.send_batches(self.base, self.head, sender);
        Ok(tokio::try_join!(sending, self.judge_batches(batches, take))?.1)
    }

    async fn judge_batches(
        &self,
        mut batches: mpsc::Receiver<Batch>,
        mut take: impl FnMut(Vec<Row>) -> Result<()> + Send,
    ) -> Result<SuiteSummary> {
        let (mut base, mut head, mut spool) = (Side::default(), Side::default(), Spool::default());
        let (mut progress, mut lacks_benchmarks) = (UnpairedProgress::default(), false);
        let mut take = |rows: Vec<Row>| {
            lacks_benchmarks |= rows.iter().any(|row| row.status == Status::Removed);
            take(rows)
        };
        while let Some(Batch { sides: [of_base, of_head], is_whole }) = batches.recv().await {
            let (of_base, of_head) = (base.pool(of_base), head.pool(of_head));
            let mut sides = Vec::new();
            if is_whole || self.base.is_none() {
                sides = match_sides(self.policy, &of_base, &of_head);
            } else {
                let mut by_name: HashMap<&str, &BenchmarkRun> = of_base.iter().map(|run| (run.name(), run)).collect();
                for run in &of_head {
                    match by_name.remove(run.name()) {
                        Some(same) => sides.push((Some(same), Some(run))),
                        None => head.set_aside(&mut spool, run)?,
                    }
                }
                of_base
                    .iter()
                    .filter(|run| by_name.contains_key(run.name()))
                    .try_for_each(|run| base.set_aside(&mut spool, run))?;
            }
            take(self.rows(&sides, is_whole, &mut progress).await?)?;
        }
        for matched in match_sides(self.policy, &base.unmatched, &head.unmatched).chunks(BATCH / 2) {
            let read = |side: Option<&Unmatched>| side.map(|one| spool.read::<BenchmarkRun>(one.record)).transpose();
            let runs: Vec<_> =
                matched.iter().map(|(base, head)| Ok((read(*base)?, read(*head)?))).collect::<Result<_>>()?;
            let sides: Vec<Sides<'_>> = runs.iter().map(|(base, head)| (base.as_ref(), head.as_ref())).collect();
            take(self.rows(&sides, false, &mut progress).await?)?;
        }

        let mut summary =
            self.with(&History::new()).summary(self.base.map(|base| &base.run), &self.head.run, &progress);
        // Head lacks benchmarks and has fewer parts than base, so a shard is missing. Repeated uploads are not parts.
        if lacks_benchmarks && base.parts.len() > head.parts.len() {
            summary.set_gaps(vec![Gap::MissingParts { base: base.parts.len(), head: head.parts.len() }]);
        }
        if head.repeated > 0 {
            let repeated = text::count(head.repeated, "benchmark");
            summary.remarks.push(format!(
                "{repeated} came in more than one upload, and the values are pooled. Give each kind of machine a testbed of its own."
            ));
        }
        Ok(summary)
    }

    async fn rows(&self, sides: &[Sides<'_>], is_whole: bool, progress: &mut UnpairedProgress) -> Result<Vec<Row>> {
        let (base, mut history) = (self.base.map(|base| &base.run), History::new());
        let names: Vec<String> =
            sides.iter().filter_map(|(base, head)| head.and(*base)).map(|run| run.name.clone()).collect();
        if let Some(ends) = self.base.zip(Some(&self.head.commit)).filter(|_| !names.is_empty())
            && (is_whole || self.store.may_have_history(self.stream, ends, noise::LEAST_HISTORY).await?)
        {
            let only = (!is_whole).then_some(&names[..]);
            let recent = self.store.history(self.stream, ends, noise::LEAST_HISTORY, only).await?;
            // The full history is read only for a row that is beyond its threshold, or lacks recent values.
            let matters = |row: &Row| {
                let key =
                    (row.renamed_from.as_ref().unwrap_or(&row.name).clone(), row.metric.clone(), row.unit.clone());
                row.status != Status::Untouched
                    || recent.get(&key).is_none_or(|values| values.len() < noise::LEAST_HISTORY)
            };
            let by_threshold = self.with(&history).judge_batch(base, sides, &mut UnpairedProgress::default());
            let moved = by_threshold.into_iter().filter(|row| row.speedup.is_some() && matters(row));
            let moved: Vec<String> = moved.map(|row| row.renamed_from.unwrap_or(row.name)).collect();
            history = recent;
            if !moved.is_empty() {
                history.extend(self.store.history(self.stream, ends, noise::WINDOW, Some(&moved)).await?);
            }
        }
        Ok(self.with(&history).judge_batch(base, sides, progress))
    }

    fn with<'a>(&'a self, history: &'a History) -> Unpaired<'a> {
        let (suite, testbed) = (&self.stream.suite, Some(self.testbed.clone()));
        Unpaired { suite, testbed, threshold: self.threshold, policy: self.policy, history: Some(history) }
    }
}
