//! The cases in the current directory, as a Photofinish suite.

use std::process::ExitCode;

use photofinish_verdict_workload::{Case, serve};

fn main() -> ExitCode {
    serve(|bench, case: &Case| {
        bench.iter(case.routine());
        Ok(())
    })
}
