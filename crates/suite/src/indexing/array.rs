//! Reads from and writes to a Zarr v3 array of uint8, on zarrs.

use std::sync::Arc;

use photofinish_bench::{Bencher, Stop, check};
use tempfile::TempDir;
use zarrs::array::codec::GzipCodec;
use zarrs::array::{Array, ArrayBuilder, ArraySubset, data_type};
use zarrs::filesystem::FilesystemStore;
use zarrs::storage::ReadableWritableStorageTraits;
use zarrs::storage::store::MemoryStore;

use super::Selection;
use super::slow_store::SlowStore;
use crate::names::named_enum;

const GZIP_LEVEL: u32 = 1;

named_enum!(Store, "store" { Memory = "memory", Local = "local", Latency = "latency" });
named_enum!(Compressor, "compressor" { None = "none", Gzip = "gzip" });

#[derive(Clone)]
pub(super) struct Layout {
    pub shape: Vec<u64>,
    pub chunks: Vec<u64>,
    pub shards: Option<Vec<u64>>,
    pub compressor: Compressor,
    pub store: Store,
}

struct OpenArray {
    array: Array<dyn ReadableWritableStorageTraits>,
    _directory: Option<TempDir>,
}

impl Layout {
    pub fn elements(&self) -> u64 {
        self.shape.iter().fold(1, |product, length| product.saturating_mul(*length))
    }

    pub fn read(&self, bench: &mut Bencher<'_>, selection: &Selection) -> Result<(), Stop> {
        let OpenArray { array, .. } = &self.create()?;
        array.store_array_subset(&array.subset_all(), vec![1_u8; self.elements().try_into()?])?;
        let bounds = ArraySubset::new_with_ranges(&selection.bounds());
        // zarrs has no strided reads, so a selection with steps reads its bounding box and picks from that.
        let read = bench
            .bytes(selection.count())
            .try_iter(|| array.retrieve_array_subset::<Vec<u8>>(&bounds).map(|boxed| selection.pick(boxed)))?;
        check(
            read.len() as u64 == selection.count() && read.iter().all(|value| *value == 1),
            "other values were read than were stored",
        )
    }

    /// Writes 1 to all of an empty array, or 2 to a part of one that is full of 1.
    pub fn write(&self, bench: &mut Bencher<'_>, selection: &Selection) -> Result<(), Stop> {
        let OpenArray { array, .. } = &self.create()?;
        let value = if selection.count() == self.elements() { 1_u8 } else { 2 };
        if value == 2 {
            array.store_array_subset(&array.subset_all(), vec![1_u8; self.elements().try_into()?])?;
        }
        let bounds = ArraySubset::new_with_ranges(&selection.bounds());
        let values = vec![value; selection.count().try_into()?];
        bench.bytes(selection.count()).try_iter(|| array.store_array_subset(&bounds, values.as_slice()))?;
        let written: Vec<u8> = array.retrieve_array_subset(&bounds)?;
        let all: Vec<u8> = array.retrieve_array_subset(&array.subset_all())?;
        let others_are_intact =
            all.iter().filter(|found| **found != value).eq(std::iter::repeat_n(&1, all.len() - values.len()));
        check(written == values && others_are_intact, "the array does not hold what was written")
    }

    fn create(&self) -> Result<OpenArray, Stop> {
        let directory = (self.store == Store::Local).then(tempfile::tempdir).transpose()?;
        let store: Arc<dyn ReadableWritableStorageTraits> = match &directory {
            Some(directory) => Arc::new(FilesystemStore::new(directory.path())?),
            None if self.store == Store::Latency => Arc::new(SlowStore::default()),
            None => Arc::new(MemoryStore::new()),
        };
        let grid = self.shards.as_ref().unwrap_or(&self.chunks);
        let mut builder = ArrayBuilder::new(self.shape.clone(), grid.clone(), data_type::uint8(), 0_u8);
        if self.compressor == Compressor::Gzip {
            builder.bytes_to_bytes_codecs(vec![Arc::new(GzipCodec::new(GZIP_LEVEL)?)]);
        }
        if self.shards.is_some() {
            builder.subchunk_shape(self.chunks.clone());
        }
        let array = builder.build(store, "/")?;
        array.store_metadata()?;
        Ok(OpenArray { array, _directory: directory })
    }
}
