//! A program's list of benchmarks.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe, Location};
use std::process::ExitCode;

use photofinish_protocol::Metric;

use crate::bencher::Driver;
use crate::{Bencher, IntoOutcome, Sampling, Stop, worker};

type Body = dyn Fn(&mut Bencher<'_>) -> Result<(), Stop>;

#[derive(Default)]
pub struct Suite {
    benchmarks: Vec<Benchmark>,
}

pub struct Benchmark {
    name: String,
    pub(crate) file: Option<String>,
    body: Box<Body>,
}

impl Suite {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a benchmark. Its function sets up, calls [`Bencher::iter`] once, and may then check the
    /// result. A panic or an error makes it `failed`, and the others still run.
    #[track_caller]
    pub fn add<R: IntoOutcome>(
        &mut self,
        name: impl Into<String>,
        body: impl Fn(&mut Bencher<'_>) -> R + 'static,
    ) -> &mut Benchmark {
        self.benchmarks.push_mut(Benchmark {
            name: name.into(),
            file: Some(Location::caller().file().to_owned()),
            body: Box::new(move |bencher| body(bencher).into_outcome()),
        })
    }

    pub fn benchmarks(&self) -> &[Benchmark] {
        &self.benchmarks
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.benchmarks.retain(|benchmark| keep(&benchmark.name));
    }

    /// Serves the engine, if it started this process. Otherwise it times the benchmarks whose names
    /// hold the first argument, and prints their medians.
    pub fn main(mut self) -> ExitCode {
        let result = if worker::is_worker() {
            self.serve().map(|()| true)
        } else {
            let mut args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
            // cargo adds `--bench`.
            let wanted = args.find(|arg| !arg.starts_with('-')).unwrap_or_default();
            self.retain(|name| name.contains(&wanted));
            self.print_medians()
        };
        match result {
            Ok(true) => ExitCode::SUCCESS,
            Ok(false) => ExitCode::from(2),
            Err(error) => {
                eprintln!("photofinish-bench: {error}");
                ExitCode::from(2)
            }
        }
    }

    /// Answers the engine until it says to exit. See [`is_worker`](crate::is_worker).
    pub fn serve(&self) -> io::Result<()> {
        worker::serve(&self.benchmarks)
    }

    /// True if none failed.
    fn print_medians(&self) -> io::Result<bool> {
        let width = self.benchmarks.iter().map(|benchmark| benchmark.name.chars().count()).max().unwrap_or(0);
        let mut all_passed = true;
        for benchmark in &self.benchmarks {
            let result = match benchmark.measure(Sampling::default()) {
                Ok(measured) => format!("{:.1?}", std::time::Duration::from_secs_f64(measured.median_ns() / 1e9)),
                Err(Stop::Skipped(reason)) => format!("skipped: {reason}"),
                Err(Stop::Failed(reason)) => {
                    all_passed = false;
                    format!("failed: {reason}")
                }
            };
            writeln!(io::stdout(), "{:width$}  {result}", benchmark.name)?;
        }
        Ok(all_passed)
    }
}

impl Benchmark {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Replaces the file shown under the name, which is by default the one that called `add`.
    pub fn defined_in(&mut self, file: Option<String>) {
        self.file = file;
    }

    pub(crate) fn run(&self, driver: &mut dyn Driver) -> Result<Vec<Metric>, Stop> {
        let mut bencher = Bencher::new(driver);
        panic::catch_unwind(AssertUnwindSafe(|| (self.body)(&mut bencher))).unwrap_or_else(|payload| {
            let message =
                payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
            Err(Stop::Failed(format!("panicked: {}", message.unwrap_or("no message"))))
        })?;
        bencher.finish()
    }
}
