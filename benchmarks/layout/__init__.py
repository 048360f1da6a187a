"""How far unrelated edits move a Rust crate's benchmarks. `scripts/verdict-benchmark layout` runs it."""
