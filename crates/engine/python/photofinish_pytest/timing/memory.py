"""Gives freed memory back to the system, so that the next call must ask for all that it uses."""

from __future__ import annotations

import gc


def trim() -> None:
    # Only the young generations are collected, since walking a project's imports alone can take a tenth of a second.
    gc.collect(1)
    try:
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)
    except (ImportError, OSError, AttributeError):
        # musl has no such call, and gives memory back by itself.
        pass
