//! A program's list of benchmarks.

use std::fmt::Display;
use std::io::{self, Write};
use std::panic::Location;
use std::process::ExitCode;

use photofinish_protocol::Variant;

use crate::{Bencher, Benchmark, IntoOutcome, Sampling, printing, worker};

#[derive(Default)]
pub struct Suite {
    benchmarks: Vec<Benchmark>,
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
            variant: None,
            location: Location::caller(),
            body: Box::new(move |bencher| body(bencher).into_outcome()),
        })
    }

    /// Adds `name/parameter` for each parameter.
    #[track_caller]
    pub fn add_each<P: Display + 'static, R: IntoOutcome>(
        &mut self,
        name: &str,
        parameters: impl IntoIterator<Item = P>,
        body: impl Fn(&mut Bencher<'_>, &P) -> R + Clone + 'static,
    ) {
        for parameter in parameters {
            let body = body.clone();
            self.add(format!("{name}/{parameter}"), move |bench| body(bench, &parameter));
        }
    }

    /// Adds `name/label` for each way to do the same work. Besides being compared between commits,
    /// each is compared with the first, within one commit.
    #[track_caller]
    pub fn add_variants<V: 'static, R: IntoOutcome>(
        &mut self,
        name: &str,
        variants: impl IntoIterator<Item = (&'static str, V)>,
        body: impl Fn(&mut Bencher<'_>, &V) -> R + Clone + 'static,
    ) {
        for (label, variant) in variants {
            let body = body.clone();
            (self.add(format!("{name}/{label}"), move |bench| body(bench, &variant)))
                .variant_of(Some(Variant { group: name.to_owned(), label: label.to_owned() }));
        }
    }

    pub fn benchmarks(&self) -> &[Benchmark] {
        &self.benchmarks
    }

    /// The benchmarks in groups: adjacent variants of one group together, and every other benchmark alone.
    pub fn groups(&self) -> impl Iterator<Item = &[Benchmark]> {
        self.benchmarks.chunk_by(|a, b| a.variant().zip(b.variant()).is_some_and(|(a, b)| a.group == b.group))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.benchmarks.retain(|benchmark| keep(&benchmark.name));
    }

    /// Serves the engine, if it started this process. Otherwise it times the benchmarks whose names
    /// hold the first argument, and prints their medians; `--list` prints their names.
    pub fn main(mut self) -> ExitCode {
        let result = if worker::is_worker() { self.serve().map(|()| true) } else { self.run_by_hand() };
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

    fn run_by_hand(&mut self) -> io::Result<bool> {
        let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
        // cargo adds flags of its own, such as `--bench`.
        if let Some(wanted) = args.iter().find(|arg| !arg.starts_with('-')) {
            self.retain(|name| name.contains(wanted));
            if self.benchmarks.is_empty() {
                eprintln!("No benchmark's name holds {wanted:?}.");
            }
        }
        if args.iter().any(|arg| arg == "--list") {
            return self
                .benchmarks
                .iter()
                .try_for_each(|benchmark| writeln!(io::stdout(), "{}", benchmark.name))
                .map(|()| true);
        }
        printing::measure_and_print(&self.groups().collect::<Vec<_>>(), Sampling::default())
    }
}
