"""Launches a kernel through the CUDA driver alone, so that no GPU library need be installed."""

from __future__ import annotations

import ctypes
import uuid
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

# The launch shape of the built-in rounding kernels.
THREADS, ITEMS = 256, 8


class Card:
    """The first visible card. Raises OSError if there is none."""

    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._device, context = c_int(), c_void_p()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", byref(self._device), 0)
        self._call("cuDevicePrimaryCtxRetain", byref(context), self._device)
        self._call("cuCtxSetCurrent", context)

    def visible_cards(self) -> int:
        count = c_int()
        self._call("cuDeviceGetCount", byref(count))
        return count.value

    def uuid(self) -> str:
        raw = ctypes.create_string_buffer(16)
        self._call("cuDeviceGetUuid_v2", raw, self._device)
        return str(uuid.UUID(bytes=raw.raw))

    def synchronise(self) -> None:
        self._call("cuCtxSynchronize")

    def kernel(self, elements: int) -> Callable[[], None]:
        """A function that launches one pass over so many floats, and returns at once."""
        module, function = c_void_p(), c_void_p()
        self._call("cuModuleLoadData", byref(module), Path(__file__).with_name("operators.ptx").read_bytes())
        self._call("cuModuleGetFunction", byref(function), module, b"floor_f32")
        arguments = (self._floats(elements), self._floats(elements), c_uint(elements))
        blocks = -(-elements // (THREADS * ITEMS))

        def launch() -> None:
            pointers = (c_void_p * len(arguments))(*map(ctypes.addressof, arguments))
            self._call("cuLaunchKernel", function, blocks, 1, 1, THREADS, 1, 1, 0, None, pointers, None)

        return launch

    def _floats(self, count: int) -> c_uint64:
        address = c_uint64()
        self._call("cuMemAlloc_v2", byref(address), c_size_t(4 * count))
        # The bits of 1.5.
        self._call("cuMemsetD32_v2", address, 0x3FC0_0000, c_size_t(count))
        return address

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise OSError(f"{name} failed with CUDA error {status}")
