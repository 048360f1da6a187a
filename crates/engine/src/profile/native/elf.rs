//! Reads a binary's unwind tables, symbols and line tables. A job has built it, so nothing in it is trusted.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs::OpenOptions;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::rc::Rc;
use std::sync::Arc;

use addr2line::{Context, demangle_auto};
use framehop::ExplicitModuleSectionInfo;
use gimli::{Dwarf, EndianArcSlice, NativeEndian};
use nix::libc::O_NONBLOCK;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, ReadCache, SymbolKind};

/// Of all binaries together, no more than this is read.
const MOST_BYTES: u64 = 2 << 30;

pub(super) type Bytes = Arc<[u8]>;
type Cache = ReadCache<std::fs::File>;
type Elf<'c> = ElfFile64<'c, object::NativeEndian, &'c Cache>;

/// The binaries that have been opened, by their devices and inodes.
#[derive(Default)]
pub(crate) struct Binaries {
    opened: HashMap<(u64, u64), Option<Rc<Binary>>>,
    bytes: u64,
}

pub(super) struct Binary {
    file: std::fs::File,
    /// Each executable segment's place in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
    tables: ExplicitModuleSectionInfo<Bytes>,
    /// They are read only if a sample falls in it.
    names: OnceCell<Option<Names>>,
}

struct Names {
    /// In the order of their addresses.
    symbols: Vec<(Range<u64>, String)>,
    lines: Option<Context<EndianArcSlice<NativeEndian>>>,
}

/// What a binary says of an address.
#[derive(Default)]
pub(super) struct Found {
    /// The demangled name of the function in the symbol table.
    pub symbol: Option<String>,
    /// From the line tables: that function, and then those that are inlined there.
    pub functions: Vec<SourceFunction>,
}

pub(super) struct SourceFunction {
    pub name: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl Binaries {
    /// `None` unless `path`, as the process knows it, is still the file that it has mapped.
    pub(super) fn open(&mut self, pid: i32, path: &str, inode: u64) -> Option<Rc<Binary>> {
        // A link in a sandbox could lead to a file of the host, or to one whose opening has effects.
        let is_mapped = |found: &std::fs::Metadata| found.is_file() && found.ino() == inode;
        let path = format!("/proc/{pid}/root{path}");
        std::fs::metadata(&path).ok().filter(is_mapped)?;
        let file = OpenOptions::new().read(true).custom_flags(O_NONBLOCK).open(path).ok()?;
        let found = file.metadata().ok().filter(is_mapped)?;
        let binary = self.opened.entry((found.dev(), inode)).or_insert_with(|| {
            self.bytes = Some(self.bytes + found.len()).filter(|bytes| *bytes <= MOST_BYTES)?;
            Binary::read(file).map(Rc::new)
        });
        binary.clone()
    }
}

impl Binary {
    fn read(file: std::fs::File) -> Option<Self> {
        let cache = Cache::new(file.try_clone().ok()?);
        let elf = Elf::parse(&cache).ok()?;
        let segments = elf.segments().filter(|segment| segment.permissions().executable()).map(|segment| {
            let (offset, length) = segment.file_range();
            (offset..offset.saturating_add(length), segment.address())
        });
        let addresses = |name| {
            elf.section_by_name(name).map(|section| section.address()..section.address().saturating_add(section.size()))
        };
        let tables = ExplicitModuleSectionInfo {
            text_svma: addresses(".text"),
            got_svma: addresses(".got"),
            eh_frame_svma: addresses(".eh_frame"),
            eh_frame: section(&elf, ".eh_frame"),
            eh_frame_hdr_svma: addresses(".eh_frame_hdr"),
            eh_frame_hdr: section(&elf, ".eh_frame_hdr"),
            ..ExplicitModuleSectionInfo::default()
        };
        Some(Self { segments: segments.collect(), tables, file, names: OnceCell::new() })
    }

    pub fn unwind_tables(&self) -> ExplicitModuleSectionInfo<Bytes> {
        self.tables.clone()
    }

    /// The binary's own address for the start of a mapping of code.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let (place, address) = self.segments.iter().find(|(place, _)| offset < place.end)?;
        Some(address.wrapping_add(offset).wrapping_sub(place.start))
    }

    pub fn find(&self, address: u64) -> Found {
        let Some(Names { symbols, lines }) = self.names.get_or_init(|| self.read_names()) else {
            return Found::default();
        };
        let before = &symbols[..symbols.partition_point(|(addresses, _)| addresses.start <= address)];
        let symbol = before.last().filter(|(addresses, _)| addresses.contains(&address));
        let mut frames = lines.as_ref().and_then(|lines| lines.find_frames(address).skip_all_loads().ok());
        let functions = std::iter::from_fn(|| frames.as_mut()?.next().ok()?).map(|frame| SourceFunction {
            name: frame.function.and_then(|name| Some(demangle_auto(name.raw_name().ok()?, None).into_owned())),
            file: frame.location.as_ref().and_then(|location| location.file).map(str::to_owned),
            line: frame.location.and_then(|location| location.line).filter(|line| *line > 0),
        });
        let mut functions: Vec<_> = functions.collect();
        functions.reverse();
        Found { symbol: symbol.map(|(_, name)| demangle_auto(name.into(), None).into_owned()), functions }
    }

    fn read_names(&self) -> Option<Names> {
        let cache = Cache::new(self.file.try_clone().ok()?);
        let elf = Elf::parse(&cache).ok()?;
        let code = elf.symbols().chain(elf.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text);
        let symbols = code.filter(|symbol| symbol.size() > 0).filter_map(|symbol| {
            Some((symbol.address()..symbol.address().saturating_add(symbol.size()), symbol.name().ok()?.to_owned()))
        });
        let mut symbols: Vec<_> = symbols.collect();
        // Of one function's several names, both sides must choose the same.
        symbols.sort_by(|(one, name), (other, other_name)| (one.start, name).cmp(&(other.start, other_name)));
        let load = |id: gimli::SectionId| {
            Ok::<_, gimli::Error>(EndianArcSlice::new(section(&elf, id.name()).unwrap_or_default(), NativeEndian))
        };
        Some(Names { symbols, lines: Dwarf::load(load).and_then(Context::from_dwarf).ok() })
    }
}

/// A compressed section counts as missing, since it could unpack to any size.
fn section(elf: &Elf<'_>, name: &str) -> Option<Bytes> {
    let section = elf.section_by_name(name)?;
    let stored = section.compressed_data().ok().filter(|stored| stored.format == object::CompressionFormat::None)?;
    Some(stored.data.into())
}
