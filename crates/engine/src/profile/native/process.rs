//! A process's memory: which binaries are mapped where, and the return addresses on a thread's stack.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::rc::Rc;

use framehop::{CacheNative, MayAllocateDuringUnwind, Module, UnwindRegsNative, Unwinder, UnwinderNative};
use lazy_regex::regex_captures_iter;
use nix::libc::user_regs_struct;

use super::elf::{Binaries, Binary, Bytes};

const MOST_DEPTH: usize = 256;
const MOST_MAPPINGS: usize = 2000;

pub(crate) struct Process {
    pub(super) stacks: StackReader,
    mappings: Vec<Mapping>,
    pub(super) program: PathBuf,
}

pub(super) struct Mapping {
    addresses: Range<u64>,
    /// As the process knows it.
    pub path: PathBuf,
    /// The file, if it can be read, and what has been added to its own addresses.
    pub binary: Option<(Rc<Binary>, u64)>,
}

pub(super) struct StackReader {
    pub pid: i32,
    memory: File,
    unwinder: UnwinderNative<Bytes, MayAllocateDuringUnwind>,
    cache: CacheNative<MayAllocateDuringUnwind>,
}

impl Process {
    /// Call it once the process has loaded its libraries.
    pub fn open(pid: i32, binaries: &mut Binaries) -> io::Result<Self> {
        let memory = File::open(format!("/proc/{pid}/mem"))?;
        let maps = String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/maps"))?).into_owned();
        let (mut unwinder, mut mappings) = (UnwinderNative::new(), Vec::new());
        let executable = regex_captures_iter!(r"(?m)^(\w+)-(\w+) ..x. (\w+) \S+ (\d+) +(\S.*)$", &maps);
        for (_, [start, end, offset, inode, path]) in executable.map(|line| line.extract()).take(MOST_MAPPINGS) {
            let [start, end, offset] = [start, end, offset].map(|number| u64::from_str_radix(number, 16).unwrap_or(0));
            let binary = binaries.open(pid, path, inode.parse().unwrap_or(0)).and_then(|binary| {
                let bias = start.wrapping_sub(binary.address_of(offset)?);
                unwinder.add_module(Module::new(path.to_owned(), start..end, bias, binary.unwind_tables()));
                Some((binary, bias))
            });
            mappings.push(Mapping { addresses: start..end, path: path.into(), binary });
        }
        let program = fs::read_link(format!("/proc/{pid}/exe"))?;
        Ok(Self { stacks: StackReader { pid, memory, unwinder, cache: CacheNative::new() }, mappings, program })
    }

    pub(super) fn mapping_of(&self, address: u64) -> Option<&Mapping> {
        self.mappings.iter().find(|mapping| mapping.addresses.contains(&address))
    }
}

impl StackReader {
    /// The addresses of the instructions that are under way, innermost first. The thread must stand still.
    pub fn unwind(&mut self, registers: &user_regs_struct) -> Vec<u64> {
        let mut read = |address: u64| {
            let mut word = [0; 8];
            self.memory.read_exact_at(&mut word, address).map(|()| u64::from_ne_bytes(word)).map_err(drop)
        };
        let (address, registers) = for_unwinding(registers);
        let mut frames = self.unwinder.iter_frames(address, registers, &mut self.cache, &mut read);
        std::iter::from_fn(|| frames.next().ok()?).map(|frame| frame.address_for_lookup()).take(MOST_DEPTH).collect()
    }
}

#[cfg(target_arch = "x86_64")]
fn for_unwinding(registers: &user_regs_struct) -> (u64, UnwindRegsNative) {
    (registers.rip, UnwindRegsNative::new(registers.rip, registers.rsp, registers.rbp))
}

#[cfg(target_arch = "aarch64")]
fn for_unwinding(registers: &user_regs_struct) -> (u64, UnwindRegsNative) {
    let mask = framehop::aarch64::PtrAuthMask::from_max_known_address(u64::MAX >> 16);
    (registers.pc, UnwindRegsNative::new_with_ptr_auth_mask(mask, registers.regs[30], registers.sp, registers.regs[29]))
}
