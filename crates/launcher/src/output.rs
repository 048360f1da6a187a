//! Reads a child's output as it comes, and keeps only its last bytes.

use std::collections::VecDeque;
use std::io::{self, PipeWriter, Read};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

/// How long to wait for the pipe to close. A daemon that left the process group may hold it open for ever.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Output {
    unread: Arc<Mutex<VecDeque<u8>>>,
    closed: Receiver<()>,
}

impl Output {
    /// Makes a pipe, and returns its write end for a child. Only the last `limit` unread bytes are kept.
    pub fn pipe(limit: usize) -> io::Result<(Self, PipeWriter)> {
        Self::watched_pipe(limit, u64::MAX, || ())
    }

    /// Like [`pipe`](Self::pipe), but after `most` bytes in all it calls `on_excess` and stops reading.
    pub fn watched_pipe(
        limit: usize,
        most: u64,
        on_excess: impl FnOnce() + Send + 'static,
    ) -> io::Result<(Self, PipeWriter)> {
        let (mut reader, writer) = io::pipe()?;
        let unread = Arc::new(Mutex::new(VecDeque::new()));
        let (open, closed) = mpsc::channel();
        let shared = Arc::clone(&unread);
        thread::Builder::new().name("child output".to_owned()).spawn(move || {
            let _open = open;
            let (mut chunk, mut total) = ([0; 16 << 10], 0);
            while total <= most {
                let length = match reader.read(&mut chunk) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(length) => length,
                };
                let mut unread = shared.lock().unwrap_or_else(PoisonError::into_inner);
                unread.extend(&chunk[..length]);
                let excess = unread.len().saturating_sub(limit);
                unread.drain(..excess);
                total += length as u64;
            }
            on_excess();
        })?;
        Ok((Self { unread, closed }, writer))
    }

    /// Sends both of a command's streams into one pipe, in the order in which they are written.
    pub fn of(command: &mut std::process::Command, limit: usize) -> io::Result<Self> {
        let (output, writer) = Self::pipe(limit)?;
        command.stdout(writer.try_clone()?).stderr(writer);
        Ok(output)
    }

    /// The whole lines that have arrived since the last call.
    pub fn take_lines(&self) -> Vec<u8> {
        let mut unread = self.unread.lock().unwrap_or_else(PoisonError::into_inner);
        let end = unread.iter().rposition(|byte| matches!(byte, b'\n')).map_or(0, |index| index + 1);
        unread.drain(..end).collect()
    }

    /// All that is left. Call it once the writers have ended.
    pub fn take_rest(&self) -> Vec<u8> {
        let _ = self.closed.recv_timeout(CLOSE_TIMEOUT);
        self.unread.lock().unwrap_or_else(PoisonError::into_inner).drain(..).collect()
    }
}
