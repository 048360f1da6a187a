"""Detects a timed call that returned unfinished work, such as a generator or a future, which was then not timed."""

from __future__ import annotations

import functools
import inspect
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Iterator
from contextlib import suppress
from itertools import islice
from types import CoroutineType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Callable


class Kind(NamedTuple):
    what: str
    remedy: str
    is_undone: Callable[[Any], bool] = lambda _: True


AWAIT = "await it in the call, as in `lambda: asyncio.run(work())`"
CONSUME = "consume it in the call, as in `lambda: list(work())`"
CONSUME_ASYNC = "consume it with `async for`, in a coroutine that the call runs"
WAIT = "wait for it in the call"

GENERATOR = Kind(
    "a generator that has not started", CONSUME, lambda value: inspect.getgeneratorstate(value) == inspect.GEN_CREATED
)
COROUTINE = Kind("a coroutine that was never awaited", AWAIT, lambda value: value.cr_frame is not None)
ASYNC_GENERATOR = Kind("an async generator", CONSUME_ASYNC, lambda value: value.ag_frame is not None)
FUTURE = Kind("a future that is still pending", WAIT, lambda value: not value.done())
# Classes are matched by name, so that their modules need not be imported.
BY_BASE_CLASS = {
    "builtins.generator": GENERATOR,
    "builtins.coroutine": COROUTINE,
    "builtins.async_generator": ASYNC_GENERATOR,
    "concurrent.futures._base.Future": FUTURE,
    "multiprocessing.pool.ApplyResult": FUTURE._replace(is_undone=lambda value: not value.ready()),
    "twisted.internet.defer.Deferred": FUTURE._replace(is_undone=lambda value: not value.called),
    "threading.Thread": Kind("a thread that is still running", WAIT, lambda value: value.is_alive()),
    "multiprocessing.process.BaseProcess": Kind("a process that is still running", WAIT, lambda it: it.is_alive()),
    "subprocess.Popen": Kind("a process that is still running", WAIT, lambda value: value.poll() is None),
    "contextlib._GeneratorContextManagerBase": Kind(
        "a context manager that was never entered", "enter it in the call", lambda value: hasattr(value, "args")
    ),
}
# Of Python's own iterators, these compute their items. The others walk a collection that is already built.
LAZY_BUILTINS = {"callable_iterator", "enumerate", "filter", "map", "zip"}
# An iterator with any other public method is a file, a cursor or the like, and is not taken for unfinished work.
ITERATOR_METHODS = {"aclose", "asend", "athrow", "close", "next", "send", "throw"}
# A collection is sampled at both ends, so that the check is quick after any call.
ITEMS_AT_EACH_END = 3


def unfinished_work_error(result: object) -> str | None:
    """The error to report if `result` holds unfinished work, or None. It consumes nothing."""
    for value in _with_items(result, depth=2):
        # A project's class may raise anything when it is inspected, and that must not fail its benchmark.
        with suppress(Exception):
            kind = _kind(type(value))  # type: ignore[arg-type]
            if kind and kind.is_undone(value):
                holder = "" if value is result else f"a {type(result).__name__} that holds "
                return (
                    f"the timed call returned {holder}{kind.what}, so its work was not timed: {kind.remedy}, "
                    "or return nothing if only making it is to be timed"
                )
    return None


def discard(result: object) -> None:
    """Closes the coroutines in `result`. One that is freed unstarted gives a warning, which could fail a later test."""
    for value in _with_items(result, depth=2):
        if type(value) is CoroutineType:
            value.close()


def _with_items(value: Any, depth: int) -> Iterator[object]:
    yield value
    cls = type(value)
    if depth == 0:
        return
    # The base class's methods are used, since a subclass's could load lazy data.
    if issubclass(cls, dict):
        items = [*islice(dict.values(value), ITEMS_AT_EACH_END), *islice(reversed(dict.values(value)), 1)]
    elif issubclass(cls, tuple):
        items = [*islice(tuple.__iter__(value), 2 * ITEMS_AT_EACH_END), *tuple.__getitem__(value, slice(-1, None))]
    elif cls is list or cls is deque:
        items = [*islice(value, ITEMS_AT_EACH_END), *islice(reversed(value), ITEMS_AT_EACH_END)]
    elif cls is set:
        items = [*islice(value, ITEMS_AT_EACH_END)]
    else:
        return
    for item in items:
        yield from _with_items(item, depth - 1)


@functools.lru_cache(maxsize=256)
def _kind(cls: type) -> Kind | None:
    for base in cls.__mro__:
        if kind := BY_BASE_CLASS.get(f"{base.__module__}.{base.__qualname__}"):
            return kind
    if issubclass(cls, Awaitable):
        return FUTURE if hasattr(cls, "done") else Kind(f"an awaitable `{cls.__name__}` that was never awaited", AWAIT)
    if issubclass(cls, Iterator) and _computes_its_items(cls):
        return Kind(f"a lazy `{cls.__name__}` iterator", CONSUME)
    if issubclass(cls, AsyncIterator) and _is_only_an_iterator(cls):
        return Kind(f"an async `{cls.__name__}` iterator", CONSUME_ASYNC)
    return None


def _computes_its_items(cls: type) -> bool:
    if cls.__module__ in ("builtins", "collections", "_collections", "array"):
        # PyO3's classes are in `builtins` by default. Unlike Python's own, they have the heap type flag (bit 9).
        is_extension = cls.__module__ == "builtins" and bool(cls.__flags__ & 1 << 9)
        return cls.__name__ in LAZY_BUILTINS or (is_extension and _is_only_an_iterator(cls))
    return cls.__module__ == "itertools" or _is_only_an_iterator(cls)


def _is_only_an_iterator(cls: type) -> bool:
    public = (name for name in dir(cls) if not name.startswith("_") and name not in ITERATOR_METHODS)
    return not any(callable(getattr(cls, name, None)) for name in public)
