//! Reading and writing chunked arrays.

mod array;
mod morton;
mod selection;
mod slow_store;

use array::{Compressor, Layout, Store};
pub use morton::morton_order;
use photofinish_core::config::Label;
pub use selection::Selection;
use serde::Deserialize;

use crate::case::{Case, Family};
use crate::names::named_enum;

const MOST_AXES: usize = 16;
/// What zarrs holds for each chunk beside its bytes, roughly.
const CHUNK_OVERHEAD_BYTES: u64 = 256;

named_enum!(Operation, "operation" { Write = "write", Read = "read" });

/// An `[[indexing]]` of a cases file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    name: Label,
    operation: Operation,
    shape: Vec<u64>,
    chunks: Vec<u64>,
    shards: Option<Vec<u64>>,
    compressor: Option<Compressor>,
    store: Option<Store>,
    #[serde(default)]
    selection: String,
}

impl Entry {
    pub(crate) fn cases(&self) -> Result<Vec<Case>, String> {
        let layout = Layout {
            shape: self.shape.clone(),
            chunks: self.chunks.clone(),
            shards: self.shards.clone(),
            compressor: self.compressor.unwrap_or(Compressor::None),
            store: self.store.unwrap_or(Store::Memory),
        };
        Ok(vec![case(self.name.to_string(), self.operation, layout, &self.selection)?])
    }
}

pub(crate) fn built_in() -> Result<Vec<Case>, String> {
    whole_array_cases().into_iter().chain(slice_cases()).chain(morton_cases()).collect()
}

fn whole_array_cases() -> Vec<Result<Case, String>> {
    const LAYOUTS: [(&str, u64, Option<u64>); 3] = [
        ("chunks1000", 1000, None),
        ("chunks1000-shards1000", 1000, Some(1000)),
        ("chunks100-one-shard", 100, Some(1_000_000)),
    ];
    let mut cases = Vec::new();
    for &operation in Operation::ALL {
        for store in [Store::Memory, Store::Local] {
            for &compressor in Compressor::ALL {
                for (label, chunk, shard) in LAYOUTS {
                    let layout = Layout { store, compressor, ..cube(1, 1_000_000, chunk, shard) };
                    cases.push(case(
                        format!("indexing/whole/{operation}/{store}/{compressor}/{label}"),
                        operation,
                        layout,
                        "",
                    ));
                }
            }
        }
    }
    cases
}

fn slice_cases() -> Vec<Result<Case, String>> {
    const SELECTIONS: [&str; 6] =
        ["0,0,0", ":,:,:", "0::4,0::4,0::4", ":10,:10,:10", "10:-10:4,10:-10:4,10:-10:4", ":,0:3:2,0:10"];
    let mut cases = Vec::new();
    for (label, shard) in [("unsharded", None), ("shards50", Some(50))] {
        for store in [Store::Memory, Store::Latency] {
            for selection in SELECTIONS {
                let layout = Layout { store, ..cube(3, 105, 10, shard) };
                cases.push(case(
                    format!("indexing/slices/{label}/{store}/[{selection}]"),
                    Operation::Read,
                    layout,
                    selection,
                ));
            }
        }
    }
    cases
}

fn morton_cases() -> Vec<Result<Case, String>> {
    let sharded = |what, operation, shard: u64, chunk, end: u64| {
        let name = format!("indexing/morton/{what}/shards{shard}-chunks{chunk}");
        case(name, operation, cube(3, 2 * shard, chunk, Some(shard)), &format!(":{end},:{end},:{end}"))
    };
    let mut cases = vec![
        sharded("read-shard", Operation::Read, 16, 2, 16),
        sharded("read-shard", Operation::Read, 32, 2, 32),
        sharded("read-shard", Operation::Read, 32, 1, 32),
        sharded("read-chunk", Operation::Read, 32, 1, 1),
        sharded("write-element", Operation::Write, 32, 1, 1),
    ];
    cases.extend([8, 16, 32].map(|side| {
        Ok(Case::new(format!("indexing/morton/order/{side}x{side}x{side}"), Family::Indexing, 0, move |bench| {
            morton::measure(bench, [side; 3])
        }))
    }));
    cases
}

/// The same length on each of `axes` axes, uncompressed, in memory.
fn cube(axes: usize, length: u64, chunk: u64, shard: Option<u64>) -> Layout {
    Layout {
        shape: vec![length; axes],
        chunks: vec![chunk; axes],
        shards: shard.map(|shard| vec![shard; axes]),
        compressor: Compressor::None,
        store: Store::Memory,
    }
}

fn case(name: String, operation: Operation, layout: Layout, selection: &str) -> Result<Case, String> {
    let Layout { shape, chunks, shards, .. } = &layout;
    let fits = |lengths: &Vec<u64>| lengths.len() == shape.len() && !lengths.contains(&0);
    if !(1..=MOST_AXES).contains(&shape.len()) || ![shape, chunks].into_iter().chain(shards).all(fits) {
        return Err(format!("shape, chunks and shards must have the same 1 to {MOST_AXES} axes, each above zero"));
    }
    if shards.iter().flatten().zip(chunks).any(|(shard, chunk)| !shard.is_multiple_of(*chunk)) {
        return Err("a shard must hold a whole number of chunks on each axis".to_owned());
    }
    let selection = Selection::parse(selection, shape)?;
    if operation == Operation::Write && selection.has_steps() {
        return Err("a write takes a selection with no step".to_owned());
    }
    // Stored chunks are whole, even where they reach past the array's edge.
    let padded = shape
        .iter()
        .zip(shards.as_ref().unwrap_or(chunks))
        .map(|(length, unit)| length.div_ceil(*unit).saturating_mul(*unit));
    let (stored, chunk_count) = (padded.zip(chunks)).fold((1_u64, 1_u64), |(bytes, count), (length, chunk)| {
        (bytes.saturating_mul(length), count.saturating_mul(length / chunk))
    });
    let memory = stored.saturating_mul(4).saturating_add(chunk_count.saturating_mul(CHUNK_OVERHEAD_BYTES));
    Ok(Case::new(name, Family::Indexing, memory, move |bench| match operation {
        Operation::Read => layout.read(bench, &selection),
        Operation::Write => layout.write(bench, &selection),
    }))
}
