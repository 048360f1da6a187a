"""Compiles a .cu file to a .ptx beside it, with the NVRTC library that the loader finds."""

import ctypes
import hashlib
import sys
from pathlib import Path

OPTIONS = [b"--gpu-architecture=compute_60", b"--std=c++17"]


def compile_ptx(source: Path) -> bytes:
    nvrtc = ctypes.CDLL("libnvrtc.so.12")
    program = ctypes.c_void_p()

    def read(what: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value

    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), source.name.encode(), 0, None, None)
    if nvrtc.nvrtcCompileProgram(program, len(OPTIONS), (ctypes.c_char_p * len(OPTIONS))(*OPTIONS)):
        sys.exit(read("ProgramLog").decode())
    return read("PTX")


if __name__ == "__main__":
    path = Path(sys.argv[1])
    # A test compares this with the source, so a stale file cannot be committed.
    stamp = f"// Built from {path.name} with SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()}\n"
    path.with_suffix(".ptx").write_bytes(stamp.encode() + compile_ptx(path))
