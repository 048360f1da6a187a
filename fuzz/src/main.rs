//! Feeds libFuzzer's inputs to the reader that `FORMAT` names, or else to all. `scripts/fuzz` runs it.
#![no_main]

use std::sync::LazyLock;

use photofinish_formats::{Options, read_bytes};

static OPTIONS: LazyLock<Options> = LazyLock::new(|| Options {
    format: std::env::var("FORMAT").ok().and_then(|name| name.parse().ok()),
    ..Options::default()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(read_bytes("input", bytes, *OPTIONS)));
