//! Names the addresses of a native stack, and leaves out the frames that are ours or that only start the thread.

use std::collections::HashMap;
use std::path::Path;

use lazy_regex::{regex_is_match, regex_replace};
use photofinish_core::model::Side;
use photofinish_core::profile::{Frame, FrameOrigin, Recording, Sample};

use super::elf::SourceFunction;
use super::process::Process;
use super::tracer::Traced;
use crate::profile::Sources;

/// Without line tables, a small routine has no name of its own, since it is inlined into our loop.
const INLINED_ROUTINE: &str = "(the timed routine)";

pub(super) struct Namer<'a> {
    process: &'a Process,
    sources: &'a Sources<'a>,
    side: Side,
    known: HashMap<u64, Named>,
}

#[derive(Clone)]
struct Named {
    /// The function is photofinish-bench's. `frames` then holds only what is inlined into it.
    is_ours: bool,
    frames: Vec<Frame>,
}

impl<'a> Namer<'a> {
    pub fn new(process: &'a Process, sources: &'a Sources<'a>, side: Side) -> Self {
        Self { process, sources, side, known: HashMap::new() }
    }

    pub fn sample(&mut self, recording: &mut Recording, traced: &Traced) -> Sample {
        let mut frames: Vec<Frame> = Vec::new();
        for address in traced.addresses.iter().rev() {
            let named = self.known.get(address).cloned().unwrap_or_else(|| self.name(*address));
            if named.is_ours {
                frames.clear();
            }
            frames.extend(named.frames.iter().cloned());
            self.known.insert(*address, named);
        }
        // A stripped library is one frame, however deep its calls go.
        frames.dedup_by(|inner, outer| inner.line.is_none() && inner == outer);
        match frames.iter().position(|frame| frame.origin != FrameOrigin::Runtime) {
            Some(first) => drop(frames.drain(..first)),
            None => frames.insert(
                0,
                Frame { name: INLINED_ROUTINE.to_owned(), file: None, line: None, origin: FrameOrigin::Project },
            ),
        }
        let line = frames.iter().rfind(|frame| frame.origin != FrameOrigin::Runtime).and_then(|frame| frame.line);
        let places = frames.into_iter().map(|frame| {
            let lines = frame.line.map(|line| (line, line));
            recording.frame(self.side, frame, lines)
        });
        Sample { frames: places.collect(), line, ns: traced.ns }
    }

    fn name(&self, address: u64) -> Named {
        let mapping = self.process.mapping_of(address);
        let path = mapping.map_or(Path::new("(generated code)"), |mapping| &mapping.path);
        let binary = mapping.and_then(|mapping| mapping.binary.as_ref());
        let found = binary.map(|(binary, bias)| binary.find(address.wrapping_sub(*bias))).unwrap_or_default();
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        // cargo adds a hash to a program's name, which may differ between the sides.
        let symbol = found.symbol.unwrap_or_else(|| format!("({})", regex_replace!(r"-[0-9a-f]{16}$", &file_name, "")));
        let is_ours = regex_is_match!(r"^<?photofinish_bench::", &symbol);
        let by_name = if is_runtime(&symbol, &file_name) {
            FrameOrigin::Runtime
        } else if path == self.process.program || self.sources.is_own(self.side, path) {
            FrameOrigin::Project
        } else {
            FrameOrigin::Library
        };
        let directory = |function: &SourceFunction| Some(Path::new(function.file.as_ref()?).parent()?.to_owned());
        let our_directory = found.functions.first().filter(|_| is_ours).and_then(directory);

        let mut frames = Vec::new();
        for (depth, function) in found.functions.iter().enumerate() {
            if our_directory.is_some() && directory(function) == our_directory {
                frames.clear();
                continue;
            }
            let (file, origin) = function.file.as_ref().map(|path| self.sources.locate(self.side, path)).unzip();
            // Bare line tables call every closure `{closure#0}`, so one that is inlined counts as its caller.
            let name = function.name.as_ref().filter(|name| !name.starts_with('{')).or((depth == 0).then_some(&symbol));
            let origin =
                if depth == 0 && by_name == FrameOrigin::Runtime { by_name } else { origin.unwrap_or(by_name) };
            if let Some(name) = name.filter(|_| depth == 0 || origin != FrameOrigin::Runtime) {
                frames.push(Frame { name: without_clone_suffix(name), file, line: function.line, origin });
            }
        }
        if found.functions.is_empty() && !is_ours {
            frames.push(Frame { name: without_clone_suffix(&symbol), file: None, line: None, origin: by_name });
        }
        Named { is_ours, frames }
    }
}

fn is_runtime(symbol: &str, file_name: &str) -> bool {
    regex_is_match!(r"^(lib(c|m|pthread|stdc\+\+|c\+\+|gcc_s)\.so|ld-|\[vdso\])", file_name)
        || regex_is_match!(
            r"^(<?&?(core|alloc|std|hashbrown|__gnu_cxx|__rustc)::|<\w+ as (core|alloc|std)::|[^(<]* std::|_start$)",
            symbol
        )
}

/// A compiler splits and specialises a function under names such as `f.cold`, and may do so on one side only.
fn without_clone_suffix(name: &str) -> String {
    regex_replace!(r"( \[clone [^\]]*\]|\.(cold|isra|part|constprop|llvm)(\.\d+)?)+$", name, "").into_owned()
}
