//! Judges two commits' runs that have no stored comparison: by a chain of pairs, or without any.

use photofinish_core::comparison::{Row, SuiteSummary, SuiteVerdict, Tally};
use photofinish_core::config::{Policy, Threshold};
use photofinish_core::judge::{self, chained};
use photofinish_core::model::{Problem, Sha};
use photofinish_store::{BATCH, ListExcerpt, MergedRun, RepositoryId, RowSorter, StoreError, Stream, UnreadRows};

use super::chains;
use super::rows::reader::LEADING_ROWS;
use crate::App;
use crate::http::Result;
use crate::uploads::unpaired::SuiteJudge;

/// More rows than these are not chained. They are kept as a list for a while, so that paging does not judge them again.
const MOST_ROWS_HELD: usize = 20_000;

pub(super) struct Request<'a> {
    pub app: &'a App,
    pub repository: RepositoryId,
    pub before: &'a [(Stream, MergedRun)],
    pub after: &'a [(Stream, MergedRun)],
    pub threshold: Threshold,
    /// The commits between which a chain may be looked for.
    pub ends: Option<[&'a Sha; 2]>,
}

/// The suites, and what they lack if they are many.
type Verdicts = (Vec<SuiteVerdict>, Option<(UnreadRows, Tally)>);

struct JudgedSuite {
    summary: SuiteSummary,
    doubtful: usize,
    may_be_chained: bool,
}

impl Request<'_> {
    pub async fn verdicts(&self) -> Result<Verdicts> {
        let size = |side: &[(Stream, MergedRun)]| side.iter().map(|(_, run)| run.size).sum::<usize>();
        let size = size(self.before).max(size(self.after));
        let capacity = &self.app.capacity;
        let mut turn = capacity.views.turn().await;
        let mut kept = self.kept().await?;
        if kept.is_none() && size > BATCH {
            drop(turn);
            turn = capacity.large_reads.turn().await;
            // Whoever had the turn before may have asked for the same.
            kept = self.kept().await?;
        }
        if let Some(kept) = kept {
            return Ok(kept);
        }
        let verdicts = self.judge_all().await;
        drop(turn);
        verdicts
    }

    async fn judge_all(&self) -> Result<Verdicts> {
        let (mut rows, mut suites) = (RowSorter::holding(MOST_ROWS_HELD), Vec::new());
        for (index, (stream, head)) in self.after.iter().enumerate() {
            suites.push(self.judge(stream, head, |batch| rows.push(index, batch)).await?);
        }
        let lacking = self.unmatched().filter(|(one, _)| self.after.iter().all(|(other, _)| one.suite != other.suite));
        let cause = || Problem::new("base has this suite, and head does not");
        let lacking: Vec<_> = lacking.map(|(stream, _)| judge::missing(&stream.suite, true, cause())).collect();
        let Some(held) = rows.take_held() else {
            suites.iter_mut().for_each(|suite| chained::add_gap(&mut suite.summary, suite.doubtful));
            let summaries = suites.into_iter().map(|suite| suite.summary);
            let summaries: Vec<_> = summaries.chain(lacking.into_iter().map(|verdict| verdict.summary)).collect();
            self.app.store.keep_requested_list(self.repository, &self.inputs(), &summaries, rows).await?;
            return Ok(self.kept().await?.ok_or(StoreError::Replaced)?);
        };
        let mut verdicts = Vec::new();
        for ((suite, (stream, _)), rows) in
            suites.into_iter().zip(self.after).zip(held.take(self.after.len()).collect::<Vec<_>>())
        {
            let links = match self.ends.filter(|_| suite.may_be_chained) {
                Some(ends) => chains::links(&self.app.store, self.repository, stream, ends, rows.len()).await?,
                None => Vec::new(),
            };
            let mut verdict = SuiteVerdict { summary: suite.summary, rows };
            chained::apply(&mut verdict, &links, self.threshold);
            verdicts.push(verdict);
        }
        verdicts.extend(lacking);
        Ok((verdicts, None))
    }

    async fn judge(
        &self,
        stream: &Stream,
        head: &MergedRun,
        mut take: impl FnMut(Vec<Row>) -> std::result::Result<(), StoreError> + Send,
    ) -> Result<JudgedSuite> {
        let same = self.before.iter().find(|(other, _)| other == stream);
        let partner = same.or_else(|| self.unmatched().find(|(other, _)| other.suite == stream.suite));
        // The noise is estimated from the history of base's testbed.
        let of_base = partner.map_or(stream, |(of_base, _)| of_base);
        let judge = SuiteJudge {
            store: &self.app.store,
            stream: of_base,
            testbed: stream.testbed.to_string(),
            base: partner.map(|(_, base)| base),
            head,
            threshold: self.threshold,
            policy: &Policy::default(),
        };
        let mut doubtful = 0;
        let take = |rows: Vec<Row>| {
            doubtful += chained::count_doubtful(&rows);
            take(rows)
        };
        let mut summary = judge.judge(take).await?;
        if of_base != stream {
            let warning = format!(
                "Across testbeds: base ran on {}, and head on {}. The figures compare the machines as much as the commits.",
                of_base.testbed, stream.testbed
            );
            summary.remarks.insert(0, warning);
        }
        Ok(JudgedSuite { summary, doubtful, may_be_chained: of_base == stream })
    }

    /// Base's streams that head lacks.
    fn unmatched(&self) -> impl Iterator<Item = &(Stream, MergedRun)> {
        self.before.iter().filter(|(one, _)| self.after.iter().all(|(other, _)| one != other))
    }

    fn inputs(&self) -> String {
        let [base, head] =
            [self.before, self.after].map(|side| side.iter().map(|(_, run)| &run.ids).collect::<Vec<_>>());
        format!("{base:?} {head:?} {}", self.threshold)
    }

    async fn kept(&self) -> Result<Option<Verdicts>> {
        let list = self.app.store.requested_list(self.repository, &self.inputs(), LEADING_ROWS).await?;
        Ok(list.map(|ListExcerpt { verdicts, unread, tally_of_unread }| (verdicts, Some((unread, tally_of_unread)))))
    }
}
