//! Takes rows as they are judged, and gives them back whole, or in order and in parts if there are many.

use std::cmp::Reverse;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use photofinish_core::comparison::{BlockerKind, Rank, Row, RowKind, Tally};

use super::spool::{Record, Spool};
use crate::Result;
use crate::db::stored::StoredRow;

/// Up to this many rows or benchmarks are handled in one piece, and more are handled in batches of this size.
pub const BATCH: usize = 5000;
/// A row's part follows from its position, so a stored list depends on this.
pub(super) const ROWS_A_PART: usize = 250;

pub struct RowSorter {
    most_held: usize,
    /// Each suite's rows, or `None` once they have been too many.
    held: Option<Vec<Vec<Row>>>,
    spool: Spool,
    /// Among rows of one rank, those that block the gate come first, so that a reader of the first few sees them.
    spooled: Vec<(Rank, Reverse<bool>, Record)>,
    pub(super) tally: Tally,
}

/// Some rows as they are stored.
pub(super) struct Part {
    pub names: String,
    pub rows: Vec<u8>,
}

impl RowSorter {
    pub fn holding(most_held: usize) -> Self {
        Self {
            most_held,
            held: Some(Vec::new()),
            spool: Spool::default(),
            spooled: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// Adds rows of the suite with this index.
    pub fn push(&mut self, suite: usize, rows: Vec<Row>) -> Result<()> {
        if let Some(held) = &mut self.held
            && held.iter().map(Vec::len).sum::<usize>() + rows.len() <= self.most_held
        {
            held.resize_with(held.len().max(suite + 1), Vec::new);
            held[suite].extend(rows);
            return Ok(());
        }
        for row in self.held.take().into_iter().flatten().flatten().chain(rows) {
            let record = self.spool.push_with(|out| {
                serde_json::to_writer(&mut *out, &StoredRow::from(&row))?;
                for text in row.file.iter().chain([&row.name]) {
                    out.push(b'\n');
                    out.extend(text.to_lowercase().as_bytes());
                }
                Ok(())
            })?;
            let blocks = BlockerKind::of_rows(RowKind::of(&row), false, false).is_some();
            self.spooled.push((row.rank(), Reverse(blocks), record));
            self.tally.add(&row);
        }
        Ok(())
    }

    /// Each suite's rows as they came, followed by empty lists. `None` if they were too many to hold.
    pub fn take_held(&mut self) -> Option<impl Iterator<Item = Vec<Row>> + use<>> {
        Some(self.held.take()?.into_iter().chain(std::iter::repeat_with(Vec::new)))
    }

    pub(super) fn parts(&mut self) -> impl Iterator<Item = Result<Part>> {
        self.spooled.sort_unstable();
        self.spooled.chunks(ROWS_A_PART).map(|records| {
            let (mut names, mut lines) = (String::new(), Vec::new());
            for (.., record) in records {
                let bytes = self.spool.read_bytes(*record)?;
                let (line, text) =
                    bytes.split_at(bytes.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1));
                lines.extend(line);
                names.extend([&*String::from_utf8_lossy(text), "\n"]);
            }
            let mut compressed = GzEncoder::new(Vec::new(), Compression::fast());
            let rows =
                compressed.write_all(&lines).and_then(|()| compressed.finish()).map_err(serde_json::Error::io)?;
            Ok(Part { names, rows })
        })
    }
}
