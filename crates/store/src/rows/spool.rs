//! A temporary file of records, for what is too large to hold in memory.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Result, StoreError};

const BUFFER_BYTES: usize = 1 << 20;

/// The file is made only when the buffer is full. It has no name, so it ends with the process.
#[derive(Default)]
pub struct Spool {
    file: Option<File>,
    bytes_in_file: u64,
    buffer: Vec<u8>,
}

/// Where a record is. Records are ordered as they were written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record {
    start: u64,
    length: usize,
}

impl Spool {
    pub fn push(&mut self, value: &impl Serialize) -> Result<Record> {
        self.push_with(|out| serde_json::to_writer(out, value))
    }

    pub fn read<T: DeserializeOwned>(&self, record: Record) -> Result<T> {
        Ok(serde_json::from_slice(&self.read_bytes(record)?)?)
    }

    pub(super) fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>) -> Result<Record> {
        let before = self.buffer.len();
        write(&mut self.buffer)?;
        let record = Record { start: self.bytes_in_file + before as u64, length: self.buffer.len() - before };
        if self.buffer.len() > BUFFER_BYTES {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok).map_err(StoreError::TemporaryFile)?;
            self.file.insert(file).write_all(&self.buffer).map_err(StoreError::TemporaryFile)?;
            self.bytes_in_file += self.buffer.len() as u64;
            self.buffer.clear();
        }
        Ok(record)
    }

    pub(super) fn read_bytes(&self, Record { start, length }: Record) -> Result<Vec<u8>> {
        let Some(file) = self.file.as_ref().filter(|_| start < self.bytes_in_file) else {
            return Ok(self.buffer[(start - self.bytes_in_file) as usize..][..length].to_vec());
        };
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, start).map_err(StoreError::TemporaryFile)?;
        Ok(bytes)
    }
}
