//! Asks the kernel which of some files are opened, by any process and in any language.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify, WatchDescriptor};

pub(crate) struct OpenWatch<T> {
    inotify: Inotify,
    /// Hard links to one file share a watch.
    tags: HashMap<WatchDescriptor, Vec<T>>,
}

impl<T: Copy> OpenWatch<T> {
    pub fn new() -> io::Result<Self> {
        Ok(Self { inotify: Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?, tags: HashMap::new() })
    }

    pub fn add(&mut self, file: &Path, tag: T) -> io::Result<()> {
        let watch = self.inotify.add_watch(file, AddWatchFlags::IN_OPEN | AddWatchFlags::IN_DONT_FOLLOW)?;
        self.tags.entry(watch).or_default().push(tag);
        Ok(())
    }

    /// The files that were opened since the last call, in order. It fails if the kernel has dropped any.
    pub fn take(&self) -> io::Result<Vec<T>> {
        let mut opened = Vec::new();
        loop {
            let events = match self.inotify.read_events() {
                Err(Errno::EAGAIN) => return Ok(opened),
                events => events?,
            };
            if events.iter().any(|event| event.mask.contains(AddWatchFlags::IN_Q_OVERFLOW)) {
                return Err(io::Error::other("the watched files were opened too often to follow"));
            }
            let opens = events.iter().filter(|event| event.mask.contains(AddWatchFlags::IN_OPEN));
            opened.extend(opens.filter_map(|event| self.tags.get(&event.wd)).flatten());
        }
    }
}
