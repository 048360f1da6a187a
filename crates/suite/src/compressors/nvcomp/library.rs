//! Loads nvCOMP at run time. Only NVIDIA may distribute it, so it is never linked or bundled.
#![allow(unsafe_code, reason = "the boundary to a CUDA library")]

use std::ffi::{CStr, c_char, c_int};
use std::path::PathBuf;
use std::sync::OnceLock;

use libloading::Library;
use photofinish_bench::Stop;
use photofinish_bench::cuda::cudarc::driver::sys::{CUdeviceptr, CUstream, cuDriverGetVersion};

use super::options::{Algorithm, Options};
use crate::gpu;

const FILE_NAME: &str = "libnvcomp.so.6";
const PATH_VARIABLE: &str = "NVCOMP_LIBRARY";
/// Only nvCOMP 6.0.x is accepted, since functions and option blocks have changed between versions.
const KNOWN_VERSIONS: std::ops::Range<u32> = 6000..6100;

type Status = c_int;
type MaxOutput = unsafe extern "C" fn(usize, Options, *mut usize) -> Status;
type TempSize = unsafe extern "C" fn(usize, usize, Options, *mut usize, usize, CUstream) -> Status;
type Ptr = CUdeviceptr;
type Compress = unsafe extern "C" fn(Ptr, Ptr, usize, usize, Ptr, usize, Ptr, Ptr, Options, Ptr, CUstream) -> Status;
type Decompress = unsafe extern "C" fn(Ptr, Ptr, Ptr, Ptr, usize, Ptr, usize, Ptr, Options, Ptr, CUstream) -> Status;

/// One algorithm's functions in the batched C API. Those that take device pointers are unsafe to call.
pub(super) struct Functions {
    max_output: MaxOutput,
    compress_temp: TempSize,
    decompress_temp: TempSize,
    pub compress: Compress,
    pub decompress: Decompress,
    status_text: unsafe extern "C" fn(Status) -> *const c_char,
}

impl Functions {
    /// Where nvCOMP is missing, the error is a skip that gives the remedy.
    pub fn of(algorithm: Algorithm) -> Result<Self, Stop> {
        static LIBRARY: OnceLock<Result<Library, String>> = OnceLock::new();
        gpu::open()?;
        let library = LIBRARY.get_or_init(load).as_ref().map_err(|reason| {
            let remedy = "run `pip install 'nvidia-libnvcomp-cu12==6.0.*'`";
            Stop::Skipped(format!("{reason}; {remedy}, and set {PATH_VARIABLE} to its {FILE_NAME}"))
        })?;
        let name = |function: &str| format!("nvcompBatched{}{function}", algorithm.symbol());
        // SAFETY: the types are those of nvCOMP 6.0's headers, the version has been checked, and the
        // library is never unloaded.
        unsafe {
            Ok(Self {
                max_output: *library.get(name("CompressGetMaxOutputChunkSize").as_str())?,
                compress_temp: *library.get(name("CompressGetTempSize").as_str())?,
                decompress_temp: *library.get(name("DecompressGetTempSize").as_str())?,
                compress: *library.get(name("CompressAsync").as_str())?,
                decompress: *library.get(name("DecompressAsync").as_str())?,
                status_text: *library.get("nvcompGetStatusString")?,
            })
        }
    }

    pub fn max_output_bytes(&self, chunk_bytes: usize, options: Options) -> Result<usize, Stop> {
        let mut bytes = 0;
        // SAFETY: the only pointer is to a live `usize`.
        self.check(unsafe { (self.max_output)(chunk_bytes, options, &raw mut bytes) })?;
        Ok(bytes)
    }

    /// The scratch space that serves both directions. `options` are for compressing, then decompressing.
    pub fn temp_bytes(
        &self,
        chunks: usize,
        chunk_bytes: usize,
        options: [Options; 2],
        stream: CUstream,
    ) -> Result<usize, Stop> {
        let mut most = 0;
        for (function, options) in [self.compress_temp, self.decompress_temp].into_iter().zip(options) {
            let mut bytes = 0;
            // SAFETY: the pointer is to a live `usize`, and the stream is the caller's own.
            self.check(unsafe {
                function(chunks, chunk_bytes, options, &raw mut bytes, chunks * chunk_bytes, stream)
            })?;
            most = bytes.max(most);
        }
        Ok(most)
    }

    pub fn check(&self, status: Status) -> Result<(), Stop> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it returns null or a static C string.
        let text = unsafe { (self.status_text)(status).as_ref().map(|text| CStr::from_ptr(text).to_string_lossy()) };
        Err(Stop::Failed(format!("nvCOMP failed with status {status}: {}", text.unwrap_or_default())))
    }
}

fn load() -> Result<Library, String> {
    let named = std::env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
    let path = match named {
        Some(directory) if directory.is_dir() => directory.join(FILE_NAME),
        Some(file) => file,
        None => {
            let beside_us = std::env::current_exe().ok().map(|program| program.with_file_name(FILE_NAME));
            beside_us.filter(|path| path.exists()).unwrap_or_else(|| FILE_NAME.into())
        }
    };
    // SAFETY: loading runs the initialisers of a library that the user has installed for this purpose.
    let library =
        unsafe { Library::new(&path) }.map_err(|_| format!("no nvCOMP: {} cannot be loaded", path.display()))?;
    let mut properties = Properties::default();
    // SAFETY: in every version this function fills these two words.
    let status = unsafe {
        library
            .get::<unsafe extern "C" fn(*mut Properties) -> Status>("nvcompGetProperties")
            .map(|ask| ask(&raw mut properties))
    };
    if !matches!(status, Ok(0)) {
        return Err(format!("{} does not report an nvCOMP version", path.display()));
    }
    let mut driver_cuda = 0;
    // SAFETY: the pointer is to a live integer. A card has been opened, so the driver is there.
    unsafe { cuDriverGetVersion(&raw mut driver_cuda) }.result().map_err(|error| error.to_string())?;
    properties.ensure_usable(driver_cuda.unsigned_abs()).map(|()| library)
}

/// `nvcompProperties_t`. In a version, the thousands are the major number.
#[derive(Default)]
#[repr(C)]
struct Properties {
    version: u32,
    cuda_version: u32,
}

impl Properties {
    /// A driver runs what was built for its own major version of CUDA, or for an older one.
    fn ensure_usable(&self, driver_cuda: u32) -> Result<(), String> {
        let [built_for, newest] = [self.cuda_version, driver_cuda].map(|version| version / 1000);
        if !KNOWN_VERSIONS.contains(&self.version) {
            Err(format!("nvCOMP {}.{} is not supported", self.version / 1000, self.version % 1000 / 100))
        } else if built_for > newest {
            Err(format!("this nvCOMP was built for CUDA {built_for}, and the driver runs only CUDA {newest}"))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Properties;

    #[test]
    fn a_build_for_a_newer_cuda_than_the_drivers_is_refused() {
        let usable = |version, cuda_version, driver| Properties { version, cuda_version }.ensure_usable(driver);
        assert_eq!(usable(6000, 12_090, 12_000), Ok(()));
        assert_eq!(usable(6000, 12_090, 13_000), Ok(()));
        assert!(usable(6000, 13_000, 12_080).is_err_and(|reason| reason.contains("built for CUDA 13")));
        assert_eq!(usable(5100, 12_090, 13_000), Err("nvCOMP 5.1 is not supported".to_owned()));
    }
}
