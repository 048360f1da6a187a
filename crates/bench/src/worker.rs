//! The worker's end of the protocol.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use photofinish_protocol::{self as protocol, Catalog, FromEngine, FromWorker, Ready};

use crate::bencher::{Driver, Sampler};
use crate::{Benchmark, Stop, clock, fingerprint};

/// Whether Photofinish started this process, and waits for [`Suite::serve`](crate::Suite::serve).
pub fn is_worker() -> bool {
    std::env::var_os(protocol::SOCKET_VARIABLE).is_some()
}

pub(crate) fn serve(benchmarks: &[Benchmark]) -> io::Result<()> {
    let path = std::env::var_os(protocol::SOCKET_VARIABLE)
        .ok_or_else(|| io::Error::other(format!("{} is not set", protocol::SOCKET_VARIABLE)))?;
    let mut engine = Engine { stream: BufReader::new(UnixStream::connect(path)?), lost: None, is_exiting: false };
    let capabilities = [protocol::CAN_TRIM, protocol::CAN_OVERLAP].map(String::from).into();
    engine.send(&FromWorker::Hello { version: protocol::VERSION, capabilities });
    let mut fingerprints = HashMap::new();
    let listed = benchmarks.iter().map(|benchmark| protocol::Benchmark {
        name: benchmark.name().to_owned(),
        file: benchmark.file.clone(),
        variant: benchmark.variant.clone(),
        fingerprint: (fingerprints.entry(benchmark.location))
            .or_insert_with(|| fingerprint::of_call_at(benchmark.location))
            .as_ref()
            .map(|(hash, _)| hash.clone()),
        source: None,
        parameters: None,
    });
    let mut catalog =
        serde_json::to_value(FromWorker::Catalog(Catalog { benchmarks: listed.collect(), ..Catalog::default() }))?;
    catalog["functions"] = fingerprints.into_values().flatten().collect();
    engine.send_line(Ok(catalog.to_string()));
    while let Some(FromEngine::Start { name, .. }) = engine.receive() {
        let result = match benchmarks.iter().find(|benchmark| benchmark.name() == name) {
            Some(benchmark) => benchmark.run(&mut engine),
            None => Err(Stop::Failed("this process has no such benchmark".to_owned())),
        };
        engine.send(&match result {
            Ok(metrics) => FromWorker::Finished { metrics, bytes: None, origins: Vec::new() },
            Err(Stop::Skipped(reason)) => FromWorker::Skipped { reason },
            Err(Stop::Failed(reason)) => FromWorker::Failed { reason, details: String::new() },
        });
    }
    engine.lost.map_or(Ok(()), Err)
}

/// The connection to the engine. An I/O error is kept for the end, since it may arise deep inside a user's benchmark.
struct Engine {
    stream: BufReader<UnixStream>,
    lost: Option<io::Error>,
    is_exiting: bool,
}

impl Engine {
    fn send(&mut self, message: &FromWorker) {
        self.send_line(serde_json::to_string(message));
    }

    fn send_line(&mut self, line: serde_json::Result<String>) {
        if self.is_exiting {
            return;
        }
        let sent = line
            .map_err(io::Error::from)
            .and_then(|line| self.stream.get_mut().write_all(format!("{line}\n").as_bytes()));
        self.keep_error(sent);
    }

    fn receive(&mut self) -> Option<FromEngine> {
        if self.is_exiting {
            return None;
        }
        let mut line = String::new();
        let received = self.stream.read_line(&mut line).and_then(|_| Ok(serde_json::from_str(&line)?));
        let message = self.keep_error(received)?;
        self.is_exiting = message == FromEngine::Exit;
        Some(message)
    }

    fn keep_error<T>(&mut self, result: io::Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        self.is_exiting = true;
        self.lost = Some(io::Error::other(format!("lost the connection to Photofinish: {error}")));
        None
    }
}

impl Driver for Engine {
    fn drive(&mut self, ready: Ready, sampler: &mut Sampler<'_>) {
        self.send(&FromWorker::Ready(ready));
        clock::watch_scheduling();
        loop {
            match self.receive() {
                Some(FromEngine::Sample { batch }) => {
                    // If sampling fails, this loop ends and `serve` replies with the failure.
                    let Some(sample) = sampler(batch) else { return };
                    self.send_line(serde_json::to_value(FromWorker::Sample(sample)).map(|mut reply| {
                        reply["ended_at_ns"] = clock::ended_at_ns().into();
                        reply.to_string()
                    }));
                }
                Some(FromEngine::Trim) => self.send(&trim()),
                _ => return,
            }
        }
    }
}

/// Returns freed memory to the system. glibc would keep it, and the next call could reuse it without raising the peak.
fn trim() -> FromWorker {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "the process's allocator has no safe interface for this")]
    // SAFETY: it takes no pointer, is thread-safe, and releases only pages that are free.
    unsafe {
        nix::libc::malloc_trim(0);
    }
    FromWorker::Trimmed
}
