//! An answer that may be large. It is written to a temporary file first, so that a slow reader holds no connection to
//! the database, and a failure is an error and never a file that ends early.

use std::io::{self, Seek, Write};

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tempfile::{SpooledData, SpooledTempFile};
use tokio::io::AsyncReadExt;

use super::capacity::Turn;
use super::limits::USUAL_BYTES;
use super::{Error, Result};

pub(crate) const JSON: &str = "application/json";
const CHUNK_BYTES: usize = 1 << 16;
/// Quotes inside a string are escaped, so users' text cannot hold this.
const EMPTY_LIST: &str = r#""benchmarks":[]"#;

pub(crate) struct LargeAnswer {
    file: SpooledTempFile,
    turn: Turn,
    /// The first failure to write.
    outcome: io::Result<()>,
    /// What follows the open list of benchmarks, and whether that list has an element yet.
    open_list: Option<(String, bool)>,
}

impl LargeAnswer {
    /// The turn ends when the answer has been sent.
    pub fn new(turn: Turn) -> Self {
        Self { file: SpooledTempFile::new(USUAL_BYTES), turn, outcome: Ok(()), open_list: None }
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
        let Self { mut file, turn, outcome, .. } = self;
        let length = outcome.and_then(|()| file.stream_position()).map_err(Error::of_temporary_file)?;
        file.rewind().map_err(Error::of_temporary_file)?;
        let body = match file.into_inner() {
            SpooledData::InMemory(bytes) => Body::from(bytes.into_inner()),
            SpooledData::OnDisk(file) => {
                let start = (tokio::fs::File::from_std(file), turn);
                Body::from_stream(futures_util::stream::try_unfold(start, |(mut file, turn)| async {
                    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
                    let has_more = file.read_buf(&mut chunk).await? > 0;
                    io::Result::Ok(has_more.then(|| (Bytes::from(chunk), (file, turn))))
                }))
            }
        };
        Ok(([(CONTENT_TYPE, media), (CONTENT_LENGTH, &length.to_string())], body).into_response())
    }
}
