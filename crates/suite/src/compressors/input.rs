//! `--input FILE`: the user's own data, raw or `.npy`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use npyz::{DType, NpyHeader, TypeChar};

use crate::element::ElementType;

/// Where a file's elements are. They are read only when a case runs.
#[derive(Clone)]
pub(super) struct InputFile {
    path: PathBuf,
    offset: u64,
    pub length: u64,
    /// The element type in a `.npy` file's header. `None` for a raw file.
    pub element: Option<ElementType>,
}

impl InputFile {
    pub fn open(path: &Path) -> Result<Self, String> {
        Self::inspect(path).map_err(|error| format!("cannot use {}: {error}", path.display()))
    }

    pub fn name(&self) -> String {
        photofinish_core::text::single_line(&self.path.file_name().unwrap_or_default().to_string_lossy())
    }

    /// The first `length` bytes of the data.
    pub fn read(&self, length: usize) -> io::Result<Vec<u8>> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.offset))?;
        let mut bytes = vec![0; length];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn inspect(path: &Path) -> io::Result<Self> {
        let refuse = |reason: &str| Err(io::Error::other(reason.to_owned()));
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return refuse("it is not a regular file");
        }
        let mut reader = BufReader::new(File::open(path)?);
        let has_extension =
            |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        let mut input = Self { path: path.to_owned(), offset: 0, length: metadata.len(), element: None };
        if reader.fill_buf()?.starts_with(b"\x93NUMPY") {
            let header = NpyHeader::from_reader(&mut reader)
                .map_err(|error| io::Error::other(format!("its .npy header is damaged: {error}")))?;
            let Some(item_size) = header.dtype().num_bytes().filter(|_| !header.uses_pickled_array()) else {
                return refuse("it holds Python objects, not numbers");
            };
            input.offset = reader.stream_position()?;
            input.length = header.shape().iter().fold(item_size as u64, |bytes, length| bytes.saturating_mul(*length));
            input.element = Some(element_type(&header.dtype()));
            if input.length > metadata.len() - input.offset {
                return refuse("it is cut short: its header promises more data than it has");
            }
        } else if has_extension("npz") {
            return refuse("an .npz is an archive; save one array of it with numpy.save");
        } else if has_extension("npy") {
            return refuse("it does not start as a .npy file does");
        }
        if input.length == 0 { refuse("it holds no data") } else { Ok(input) }
    }
}

/// The nearest element type: a codec needs only the width, and whether it is a float. Records count as bytes.
fn element_type(dtype: &DType) -> ElementType {
    let DType::Plain(plain) = dtype else { return ElementType::Uint8 };
    match (plain.type_char(), plain.size_field()) {
        (TypeChar::Float, 4) | (TypeChar::Complex, 8) => ElementType::Float32,
        (TypeChar::Float, 8) | (TypeChar::Complex, 16) => ElementType::Float64,
        (TypeChar::Int, 1) => ElementType::Int8,
        (TypeChar::Int, 2) => ElementType::Int16,
        (TypeChar::Int, 4) => ElementType::Int32,
        (TypeChar::Int | TypeChar::DateTime | TypeChar::TimeDelta, 8) => ElementType::Int64,
        (TypeChar::Uint | TypeChar::Float, 2) => ElementType::Uint16,
        (TypeChar::Uint, 4) => ElementType::Uint32,
        (TypeChar::Uint, 8) => ElementType::Uint64,
        _ => ElementType::Uint8,
    }
}
