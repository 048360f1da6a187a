//! Reads an upload's results one benchmark at a time, so that a large one is never held whole.

use std::fmt;

use photofinish_core::model::archive::RunCheck;
use photofinish_core::model::results::Benchmark;
use photofinish_store::ReceivedBenchmarks;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use sha2::{Digest, Sha256};

use crate::http::{Error, Result};

/// The same JSON as `Results`.
#[derive(Deserialize)]
pub(crate) struct ReceivedResults {
    benchmarks: Received,
    #[serde(default)]
    pub problem: Option<String>,
}

/// A refusal is kept apart from the parser's errors, since it is in our words.
struct Received(Result<(ReceivedBenchmarks, Sha256)>);

impl ReceivedResults {
    /// Also returns the digest of the results as compact JSON, which is the key of an upload that gives none.
    pub fn into_benchmarks(self) -> Result<(ReceivedBenchmarks, String)> {
        let (benchmarks, mut digest) = self.benchmarks.0?;
        if benchmarks.count() == 0 {
            return Err(Error::bad_request("The upload holds no benchmark."));
        }
        digest.update("]");
        if let Some(problem) = &self.problem {
            digest.update(r#","problem":"#);
            serde_json::to_writer(&mut digest, problem).map_err(Error::internal)?;
        }
        Ok((benchmarks, hex::encode(digest.chain_update("}").finalize())))
    }
}

impl<'de> Deserialize<'de> for Received {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_seq(Receiver::default())
    }
}

#[derive(Default)]
struct Receiver {
    benchmarks: ReceivedBenchmarks,
    check: RunCheck,
    digest: Sha256,
}

impl Receiver {
    fn add(&mut self, benchmark: Benchmark) -> Result<()> {
        self.digest.update(if self.benchmarks.count() == 0 { r#"{"benchmarks":["# } else { "," });
        self.digest.update(serde_json::to_vec(&benchmark).map_err(Error::internal)?);
        let run = benchmark.into_run();
        self.check.add(&run).map_err(Error::bad_request)?;
        Ok(self.benchmarks.push(run)?)
    }
}

impl<'de> Visitor<'de> for Receiver {
    type Value = Received;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> std::result::Result<Received, A::Error> {
        while let Some(benchmark) = list.next_element()? {
            if let Err(refusal) = self.add(benchmark) {
                return IgnoredAny.visit_seq(list).map(|_| Received(Err(refusal)));
            }
        }
        Ok(Received(Ok((self.benchmarks, self.digest))))
    }
}

#[cfg(test)]
mod tests {
    use photofinish_core::model::results::Results;

    use super::*;

    /// An upload that is sent again must replace the one that an earlier version stored.
    #[test]
    fn the_key_is_the_digest_of_the_whole_results() {
        let list = r#"[{"name": "a", "status": "ok", "metrics": [{"name": "time", "unit": "ns", "better": "lower", "value": 5}]},
            {"status": "skipped", "name": "b"}]"#;
        for text in
            [format!(r#"{{"benchmarks": {list}}}"#), format!(r#"{{"problem": "\"no\"", "benchmarks": {list}}}"#)]
        {
            let whole = serde_json::to_vec(&serde_json::from_str::<Results>(&text).unwrap()).unwrap();
            let (_, key) = serde_json::from_str::<ReceivedResults>(&text).unwrap().into_benchmarks().unwrap();
            assert_eq!(key, hex::encode(Sha256::digest(whole)));
        }
    }
}
