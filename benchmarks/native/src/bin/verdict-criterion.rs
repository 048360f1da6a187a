//! The cases in the current directory, under criterion. It measures only when given `--bench`.

use std::process::ExitCode;

use criterion::Criterion;
use photofinish_verdict_workload::{Unit, read_cases};

fn main() -> ExitCode {
    let cases = match read_cases::<Unit>() {
        Ok(cases) => cases,
        Err(error) => {
            eprintln!("verdict-criterion: {error}");
            return ExitCode::from(2);
        }
    };
    let mut criterion = Criterion::default().configure_from_args();
    for case in cases {
        let mut routine = case.routine();
        criterion.bench_function(&case.name, |bench| bench.iter(&mut routine));
    }
    ExitCode::SUCCESS
}
