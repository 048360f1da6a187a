"""Prepares the heap for a call whose peak memory is read."""

from __future__ import annotations

from . import collector


def trim() -> None:
    """Gives freed memory back to the system, so that the next call must ask for all that it uses."""
    collector.collect_young()
    try:
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)
    except (ImportError, OSError, AttributeError):
        # musl has no such call, and gives memory back by itself.
        pass
