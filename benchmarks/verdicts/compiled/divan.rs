//! The cases in the current directory, under divan.

use std::fmt;

use divan::Bencher;
use work::{Case, read_cases};

/// divan names a benchmark by how its argument is displayed.
struct Named(Case);

impl fmt::Display for Named {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.name)
    }
}

fn cases() -> Vec<Named> {
    read_cases().expect("the cases are readable").into_iter().map(Named).collect()
}

#[divan::bench(args = cases())]
fn work(bencher: Bencher<'_, '_>, case: &Named) {
    bencher.bench_local(case.0.routine());
}

fn main() {
    divan::main();
}
