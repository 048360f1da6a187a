"""Tells whether a call has changed what its `setup` has built, as by sorting it or by filling a cache in it."""

from __future__ import annotations

import gc
import zlib
from collections.abc import Iterable
from contextlib import suppress
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType

# These lead to the whole program.
OUTSIDE = (type, ModuleType, FunctionType, BuiltinFunctionType, CodeType, FrameType)
# By the type's id, since a project's metaclass can make a type unhashable.
PLAIN_VALUES = {id(kind) for kind in (bool, complex, float, int, str, type(None))}
MOST_OBJECTS = 5_000_000
MOST_BYTES = 4 << 30


def digest(roots: Iterable[object]) -> int | None:
    """A hash of all that `roots` hold, as far as the garbage collector and buffers show. None if it is too much."""
    unvisited, numbers = list(roots), dict[int, int]()
    state = size = 0
    while unvisited:
        value = unvisited.pop()
        kind, content = type(value), 0
        if id(kind) in PLAIN_VALUES:
            content = hash(value)
        elif id(value) in numbers:
            content = numbers[id(value)]
        elif not issubclass(kind, OUTSIDE):
            numbers[id(value)] = len(numbers)
            parts = gc.get_referents(value)
            unvisited += parts
            content = len(parts)
            if kind not in (dict, list, tuple):
                with suppress(Exception), memoryview(value) as view:  # type: ignore[arg-type]
                    size += view.nbytes
                    if size <= MOST_BYTES:
                        content += zlib.crc32(view if view.c_contiguous else view.tobytes("A"))
            if len(numbers) > MOST_OBJECTS or size > MOST_BYTES:
                return None
        state = hash((state, id(kind), content))
    return state
