"""Waits for the GPU. A launch returns at once, so a clock that does not wait times the launch alone."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

# A Python can be built without ctypes, and then has no CUDA library either.
with suppress(ImportError):
    import ctypes

if TYPE_CHECKING:
    from collections.abc import Callable

_driver: ctypes.CDLL | None = None


def synchroniser() -> Callable[[], None] | None:
    """A function that waits for all of this process's GPU work, or None if the process uses no GPU.

    It goes through the driver, which CuPy, PyTorch, Numba, JAX and compiled extensions all share.
    It never loads the driver, starts it, or makes a context.
    """
    driver = _loaded_driver()
    if driver is None:
        return None
    contexts = _live_contexts(driver)
    if not contexts:
        return None

    def synchronise() -> None:
        for context in contexts:
            _check(driver.cuCtxPushCurrent_v2(ctypes.c_void_p(context)))
            status = driver.cuCtxSynchronize()
            driver.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p()))
            _check(status)

    return synchronise


def _loaded_driver() -> ctypes.CDLL | None:
    global _driver
    if _driver is None:
        with suppress(OSError, NameError):
            _driver = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    return _driver


def _live_contexts(driver: ctypes.CDLL) -> set[int]:
    count, context = ctypes.c_int(), ctypes.c_void_p()
    # This call fails if nothing has initialised the driver.
    if driver.cuDeviceGetCount(ctypes.byref(count)):
        return set()
    # PyCUDA makes a context of its own. Everything else uses a device's primary one.
    driver.cuCtxGetCurrent(ctypes.byref(context))
    found = {context.value}
    for ordinal in range(count.value):
        device, flags, is_active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
        _check(driver.cuDeviceGet(ctypes.byref(device), ordinal))
        _check(driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(is_active)))
        if is_active.value:
            # Only retaining gives the context's handle. The library that uses it keeps it alive after our release.
            _check(driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device))
            driver.cuDevicePrimaryCtxRelease_v2(device)
            found.add(context.value)
    return {handle for handle in found if handle}


def _check(status: int) -> None:
    if status:
        cause = " (out of memory)" if status == 2 else ""
        raise RuntimeError(f"waiting for the GPU failed with CUDA error {status}{cause}")
