//! An answer that may be large. It is written to a temporary file first, so that a slow reader holds no connection to
//! the database, and a failure is an error and never a file that ends early.

use std::io::{self, BufWriter, Seek, Write};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tempfile::{SpooledData, SpooledTempFile};
use tokio::fs::File;
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::limits::USUAL_BYTES;
use super::{Error, Result};
use crate::capacity::{Capacity, Turn};

pub(crate) const JSON: &str = "application/json";
const CHUNK_BYTES: usize = 1 << 16;
/// A reader holds a turn that others may be waiting for.
const SENDING_TIME: Duration = Duration::from_secs(900);
const LONGEST_STALL: Duration = Duration::from_secs(30);
/// Quotes inside a string are escaped, so users' text cannot hold this.
const EMPTY_LIST: &str = r#""benchmarks":[]"#;

pub(crate) struct LargeAnswer {
    file: SpooledTempFile,
    sending: Turn,
    _writing: Turn,
    /// The first failure to write.
    outcome: io::Result<()>,
    /// What follows the open list of benchmarks, and whether that list has an element yet.
    open_list: Option<(String, bool)>,
}

impl LargeAnswer {
    /// A large answer waits for two turns. One lasts until it has been sent, and the other until it has been written.
    pub async fn start(capacity: &Capacity, is_large: bool) -> Self {
        let (sending, writing) = match is_large {
            true => (capacity.downloads.turn().await, capacity.large_reads.turn().await),
            false => (None, None),
        };
        Self { file: SpooledTempFile::new(USUAL_BYTES), sending, _writing: writing, outcome: Ok(()), open_list: None }
    }

    /// The answer for a value that is in memory, which can then be freed before a slow reader has it all.
    pub fn with_json(mut self, value: &impl Serialize) -> Result<Response> {
        let mut out = BufWriter::new(&mut self.file);
        self.outcome = serde_json::to_writer(&mut out, value).map_err(io::Error::from).and_then(|()| out.flush());
        drop(out);
        self.into_response(JSON)
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        if self.outcome.is_ok() {
            self.outcome = self.file.write_all(bytes.as_ref());
        }
    }

    /// Writes a JSON document up to its first empty list of `benchmarks`, which [`Self::add_to_list`] then fills.
    pub fn open_list(&mut self, document: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string(document).map_err(Error::internal)?;
        let start = text.find(EMPTY_LIST).ok_or_else(|| Error::internal("the document has no list to fill"))?;
        let (before, after) = text.split_at(start + EMPTY_LIST.len() - 1);
        self.write(before);
        self.open_list = Some((after.to_owned(), false));
        Ok(())
    }

    pub fn add_to_list(&mut self, elements: &[impl Serialize]) {
        let Some((_, has_elements)) = self.open_list.as_mut().filter(|_| !elements.is_empty()) else { return };
        let separator = if std::mem::replace(has_elements, true) { "," } else { "" };
        self.write(separator);
        match serde_json::to_vec(elements) {
            Ok(list) => self.write(&list[1..list.len() - 1]),
            Err(error) => self.outcome = Err(error.into()),
        }
    }

    pub fn into_response(mut self, media: &'static str) -> Result<Response> {
        if let Some((rest, _)) = self.open_list.take() {
            self.write(rest);
        }
        let Self { mut file, sending, outcome, .. } = self;
        let length = outcome.and_then(|()| file.stream_position()).map_err(Error::of_temporary_file)?;
        file.rewind().map_err(Error::of_temporary_file)?;
        let body = match file.into_inner() {
            SpooledData::InMemory(bytes) => Body::from(bytes.into_inner()),
            SpooledData::OnDisk(file) => {
                let (sender, mut chunks) = mpsc::channel(1);
                tokio::spawn(timeout(SENDING_TIME, send(File::from_std(file), sender, sending)));
                Body::from_stream(futures_util::stream::poll_fn(move |context| chunks.poll_recv(context)))
            }
        };
        Ok(([(CONTENT_TYPE, media), (CONTENT_LENGTH, &length.to_string())], body).into_response())
    }
}

/// If the reader stalls, the body ends short of its stated length, which a client takes for an error.
async fn send(mut file: File, chunks: mpsc::Sender<io::Result<Bytes>>, _turn: Turn) {
    loop {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let read = file.read_buf(&mut chunk).await;
        if matches!(read, Ok(0)) || chunks.send_timeout(read.map(|_| chunk.into()), LONGEST_STALL).await.is_err() {
            return;
        }
    }
}
