"""Puts the heap into a known state between timed calls."""

from __future__ import annotations

import gc

# How many collections of older objects there had been when the collector was last reset.
_collections = 0


def reset_collector() -> None:
    """Makes both sides' full collections fall on the same calls. Each can cost more than a call does.

    Nothing is done while no benchmark makes lasting objects, since the sides then stay in step.
    """
    global _collections
    if gc.isenabled() and _older_collections() != _collections:
        gc.collect()
        _collections = _older_collections()


def _older_collections() -> int:
    return sum(generation["collections"] for generation in gc.get_stats()[1:])


def trim() -> None:
    """Gives freed memory back to the system, so that the next call must ask for all that it uses."""
    global _collections
    # Only the young generations are collected, since walking a project's imports alone can take a tenth of a second.
    gc.collect(1)
    _collections += 1
    try:
        import ctypes

        ctypes.CDLL(None).malloc_trim(0)
    except (ImportError, OSError, AttributeError):
        # musl has no such call, and gives memory back by itself.
        pass
