"""Guesses, before the first call, whether a pedantic test depends on the number of its rounds.

A test that is wrongly thought to depend on it gets fewer samples. One that is wrongly thought not to
fails, and is run again with exactly its rounds. State that outlives a test would spoil that second run,
so the guess looks hardest for such state.
"""

from __future__ import annotations

import dis
import functools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from types import BuiltinMethodType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from .fields import own_fields

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

# A collection longer than this is taken for an input or an expected result, and not for a record of the calls.
LONGEST_TALLY = 8
MOST_OBJECTS = 300
DEEPEST = 4
# Code that calls one of these consumes an iterator or a queue, which extra rounds could exhaust.
DRAWING = {"next", "__next__", "pop", "popleft", "popitem", "get_nowait"}


def depends_on_round_count(caller: FrameType | None, setup: object, *others: object) -> bool:
    """Whether the test may depend on its number of rounds. `others` are the target, the teardown and the arguments."""
    code = getattr(setup, "__code__", None)
    if DRAWING.intersection(code.co_names if code else [getattr(setup, "__name__", "")]):
        return True
    names, values = _read_later(caller)
    if not names:
        return False
    in_rounds, later = _reach([setup, *others]), _reach(values)
    for function in (value for value in later.values() if type(value) is FunctionType):
        names.update(function.__code__.co_names)
    codes = [value.__code__ for value in in_rounds.values() if type(value) is FunctionType]
    if any(names.intersection(_assigned(code)) for code in codes):
        return True
    draws = any(DRAWING.intersection(code.co_names) for code in codes)
    return any(_may_be_a_tally(in_rounds[key], draws) for key in in_rounds.keys() & later.keys())


def _read_later(frame: FrameType | None) -> tuple[set[str], list[object]]:
    """The variables and attributes that the test and its helpers read after this call, and the values known now."""
    all_names: set[str] = set()
    values: list[object] = []
    while frame and not str(frame.f_globals.get("__name__")).startswith(("_pytest.", "pluggy.", "asyncio.")):
        names: set[str] = set()
        for step in dis.get_instructions(frame.f_code):
            if step.offset > frame.f_lasti and "LOAD" in step.opname and step.opname != "LOAD_CONST":
                parts = step.argval if isinstance(step.argval, tuple) else [step.argval]
                # pytest's rewritten assertions have names that start with @.
                names.update(part for part in parts if isinstance(part, str) and not part.startswith("@"))
        values += _look_up(names, {**frame.f_globals, **frame.f_locals})
        all_names |= names
        frame = frame.f_back
    return all_names, values


def _look_up(names: Iterable[str], scope: Mapping[str, object]) -> list[object]:
    # Sorted, so that every process comes to the same guess.
    names = sorted(names)
    values = [scope[name] for name in names if name in scope]
    holders = [own_fields(value) for value in values if issubclass(type(value), (ModuleType, type))]
    return values + [holder[name] for holder in holders for name in names if name in holder]


def _reach(roots: Iterable[object]) -> dict[int, object]:
    found: dict[int, object] = {}
    waiting = deque((root, 0) for root in roots)
    while waiting and len(found) < MOST_OBJECTS:
        value, depth = waiting.popleft()
        if id(value) not in found and not _is_the_tool(value):
            found[id(value)] = value
            if depth < DEEPEST:
                waiting.extend((part, depth + 1) for part in _parts(value))
    return found


def _is_the_tool(value: Any) -> bool:
    """Whether `value` is pytest's or ours. The search skips those, since nearly every object is reachable from them."""
    module = value.__module__ if type(value) is FunctionType else type(value).__module__
    return str(module).startswith(("_pytest.", __name__.partition(".")[0]))


def _parts(value: Any) -> list[object]:
    cls = type(value)
    if cls is FunctionType:
        parts = [*(value.__defaults__ or ()), *_look_up(value.__code__.co_names, value.__globals__)]
        for cell in value.__closure__ or ():
            # The cell of a variable that is not assigned yet raises ValueError.
            with suppress(ValueError):
                parts.append(cell.cell_contents)
        return parts
    if cls is MethodType or cls is BuiltinMethodType:
        return [value.__self__, getattr(value, "__func__", None)]
    if cls is functools.partial:
        return [value.func, *value.args, *value.keywords.values()]
    if cls in (list, tuple, dict):
        return list(islice(value.values() if cls is dict else value, LONGEST_TALLY))
    if issubclass(cls, (ModuleType, type)):
        return []
    return [*islice(own_fields(value).values(), 2 * LONGEST_TALLY), own_fields(cls).get("__call__")]


def _may_be_a_tally(value: Any, is_drawn_from: bool) -> bool:
    cls = type(value)
    for collection in (list, dict, set, deque):
        if issubclass(cls, collection):
            return is_drawn_from or collection.__len__(value) <= LONGEST_TALLY
    return not issubclass(cls, (FunctionType, ModuleType, type)) and (
        issubclass(cls, Iterator) or bool(own_fields(value))
    )


def _assigned(code: CodeType) -> set[str]:
    stores = ("STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL")
    return {step.argval for step in dis.get_instructions(code) if step.opname in stores}
