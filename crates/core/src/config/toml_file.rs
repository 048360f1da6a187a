//! Reads a user's TOML file, with errors that name the line and the key.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::text;

pub const MAX_FILE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct FileError(String);

impl FileError {
    pub fn too_large(file_name: &str) -> Self {
        Self(format!("{file_name} is larger than the limit of 1 MiB"))
    }
}

pub struct TomlFile {
    name: String,
    text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        // One byte past the limit is enough to refuse the file.
        (File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)))
            .map_err(|error| FileError(format!("cannot read {name}: {error}")))?;
        Self::decode(&name, &bytes)
    }

    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self, FileError> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(FileError::too_large(name));
        }
        let text = text::decode(bytes)
            .map_err(|line| FileError(format!("{name}, line {line}: not valid UTF-8; save the file as UTF-8")))?;
        Ok(Self { name: name.to_owned(), text })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The same settings, with no comment. `None` if the text is not TOML.
    pub fn without_comments(&self) -> Option<String> {
        toml::to_string(&self.parse::<toml::Table>().ok()?).ok()
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, FileError> {
        let start = |error: &toml::de::Error| error.span().map_or(0, |span| span.start);
        let document = toml::Deserializer::parse(&self.text)
            .map_err(|error| self.error_at(start(&error), self.key_on_line(start(&error)), error.message()))?;
        serde_path_to_error::deserialize(document).map_err(|error| {
            // `Spanned` adds private keys to the path, which start with `$`.
            let keys: Vec<&str> = (error.path().iter())
                .filter_map(|segment| match segment {
                    Segment::Map { key } if !key.starts_with("$__") => Some(key.as_str()),
                    _ => None,
                })
                .collect();
            let message = (error.inner().message())
                .replace("unknown field", "unknown key")
                .replace("missing field", "missing key")
                .replace("unknown variant", "unknown value");
            self.error_at(start(error.inner()), &keys.join("."), &message)
        })
    }

    pub fn error_at(&self, offset: usize, key: &str, message: &str) -> FileError {
        let line = text::line_at(&self.text, offset);
        let key = match key {
            "" => String::new(),
            key => format!(", key `{}`", text::shorten(key, 80)),
        };
        let mut message = text::shorten(message.trim(), 400);
        // These characters come from pasting out of a web page or a word processor, and are hard to see.
        if self.text.lines().nth(line - 1).is_some_and(|line| line.contains(['\u{a0}', '“', '”'])) {
            message += " (the line holds a non-breaking space or a curly quote)";
        }
        FileError(text::single_line(&format!("{}, line {line}{key}: {message}", self.name)))
    }

    /// A syntax error has no path, but its line usually starts with the key.
    fn key_on_line(&self, offset: usize) -> &str {
        let line = self.text.lines().nth(text::line_at(&self.text, offset) - 1);
        line.and_then(|line| line.split_once('=')).map_or("", |(key, _)| key.trim())
    }
}
