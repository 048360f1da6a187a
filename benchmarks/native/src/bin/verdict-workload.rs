//! The cases in the current directory, as a Photofinish suite.

use std::process::ExitCode;

use photofinish_bench::Suite;
use photofinish_verdict_workload::read_cases;

fn main() -> ExitCode {
    let cases = match read_cases() {
        Ok(cases) => cases,
        Err(error) => {
            eprintln!("verdict-workload: {error}");
            return ExitCode::from(2);
        }
    };
    let mut suite = Suite::new();
    for case in cases {
        suite.add(case.name.clone(), move |bench| bench.iter(case.routine()));
    }
    suite.main()
}
