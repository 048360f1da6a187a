"""Reads a thread's stack, and describes the stacks that were found to the engine."""

from __future__ import annotations

import dis
import functools
import gc
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, compress, dropwhile, repeat, starmap, takewhile
from operator import attrgetter, methodcaller
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

WORKER = os.path.dirname(os.path.dirname(__file__)) + os.sep
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
ASYNCIO = STANDARD_LIBRARY + "asyncio" + os.sep
# It is read now, since a test may mock `os`.
WORKING_DIRECTORY = os.getcwd() + os.sep
RESUME = dis.opmap.get("RESUME")
# Where a thread waits for another thread's work, or for work to do.
WAITS = {
    (STANDARD_LIBRARY + file, name)
    for file, names in {
        "threading.py": ["wait", "join", "_wait_for_tstate_lock"],
        "selectors.py": ["select"],
        "concurrent/futures/thread.py": ["_worker"],
        "multiprocessing/connection.py": ["_recv"],
        "multiprocessing/pool.py": ["worker", "_handle_tasks", "_handle_results"],
    }.items()
    for name in names
}
WAITS_FOR_TASKS = {"wait", "_wait", "wait_for", "_wait_for_one", "acquire", "get", "put", "__aexit__", "_aexit"}
# Python 3.12 gives most of these no frame. They count as their function, so that all versions agree.
COMPREHENSION = re.compile(r"(\.<locals>)?\.<(listcomp|dictcomp|setcomp|genexpr)>$")

# Equal code in two files compares as equal, so code is known by its address, and kept alive here.
_codes: dict[int, CodeType] = {}


class Stack(NamedTuple):
    # The addresses of the code, innermost first.
    codes: tuple[int, ...]
    # The line at which the innermost stands.
    line: int | None
    # The event loop, if the thread is waiting in it.
    loop: Any = None


def callers() -> set[FrameType]:
    found, frame = set(), sys._getframe().f_back
    while frame:
        found.add(frame)
        frame = frame.f_back
    return found


def read_after(calls: list[Callable[[], Any]], harness: set[FrameType]) -> tuple[list[Any], dict[int, Stack]]:
    """Makes the calls, which must run no Python code, and reads each thread's frames up to the first of `harness`."""
    # Python code can lose the interpreter's lock at any call or loop. The other threads would then move on to the next
    # such place, and a coroutine that is suspended has no caller. So one statement runs all this, as iterators of C.
    results = map(methodcaller("__call__"), calls)
    # In Python 3.11, a garbage collection inside `_current_frames` can deadlock.
    was_collecting: list[bool] = []
    pause_gc = chain(map(was_collecting.append, starmap(gc.isenabled, [()])), starmap(gc.disable, [()]))
    resume_gc = starmap(gc.enable, compress([()], was_collecting))
    leaves: dict[int, FrameType] = {}
    fill = map(leaves.update, starmap(sys._current_frames, [()]))
    positions = map(attrgetter("f_lasti", "f_lineno"), chain.from_iterable([leaves.values()]))
    steps: Iterator[Any] = map(chain, zip(chain.from_iterable([leaves.values()])), repeat(repeat("f_back")))
    walks: Iterator[Any] = map(accumulate, steps, repeat(getattr))
    threads = zip(positions, map(list, map(takewhile, repeat(bool), walks)))
    read: list[Any] = [*chain(results, filter(None, chain(pause_gc, fill)), threads, filter(None, resume_gc))]
    found = zip(leaves, read[len(calls) :])
    return read[: len(calls)], {thread: _stack(frames, position, harness) for thread, (position, frames) in found}


def _stack(frames: list[FrameType], position: tuple[int, int | None], harness: set[FrameType]) -> Stack:
    instruction, line = position
    # Python gives its lock up on entering a function, so the time that has just passed was the caller's.
    if frames[1:] and (instruction < 0 or frames[0].f_code.co_code[instruction] == RESUME):
        frames, line = frames[1:], frames[1].f_lineno
    is_in_loop = frames[1:] and frames[0].f_code.co_name == "select" and frames[1].f_code.co_name == "_run_once"
    loop = frames[1].f_locals.get("self") if is_in_loop else None
    return Stack(_addresses(takewhile(lambda frame: frame not in harness, frames)), line, loop)


def _addresses(frames: Iterable[FrameType]) -> tuple[int, ...]:
    codes = [frame.f_code for frame in frames]
    _codes.update(zip(map(id, codes), codes))
    return tuple(map(id, codes))


def awaited(stack: Stack) -> Iterator[Stack]:
    """If the thread's event loop has nothing to run: the coroutines that wait for a timer or for I/O."""
    asyncio: Any = sys.modules.get("asyncio")
    for task in asyncio.all_tasks(stack.loop) if asyncio and stack.loop else ():
        frames: list[FrameType] = []
        coroutine = task.get_coro()
        while frame := getattr(coroutine, "cr_frame", None):
            frames.insert(0, frame)
            coroutine = coroutine.cr_await
        # One that waits for other tasks, a lock or a queue is not itself the cause.
        is_direct = type(getattr(task, "_fut_waiter", None)) is asyncio.Future
        own = list(dropwhile(lambda frame: frame.f_code.co_filename.startswith(ASYNCIO), frames))
        if own and is_direct and frames[0].f_code.co_name not in WAITS_FOR_TASKS:
            yield Stack(_addresses(takewhile(lambda frame: not _is_ours(frame.f_code), own)), own[0].f_lineno)


def _is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(WORKER)


def only_waits(stack: Stack) -> bool:
    return any((_codes[code].co_filename, _codes[code].co_name) in WAITS for code in stack.codes[:1])


def describe(weights: dict[Stack, float], target: object) -> dict[str, Any]:
    frames: dict[int, tuple[int, dict[str, Any]]] = {}
    stacks = []
    for stack, weight in weights.items():
        shown = [code for code in reversed(stack.codes) if _frame(code)]
        line = stack.line if shown[-1:] == list(stack.codes[:1]) and shown else None
        # A stack with only our frames was in the target itself, which may be written in C.
        described = [(code, _frame(code)) for code in shown] or [(0, _of_target(target))]
        places = [frames.setdefault(code, (len(frames), frame))[0] for code, frame in described]
        stacks.append({"frames": places, "line": line, "ns": round(weight)})
    return {"frames": [frame for _, frame in frames.values()], "stacks": stacks}


@functools.cache
def _frame(address: int) -> dict[str, Any]:
    """It is empty for the worker's own code."""
    code = _codes[address]
    if _is_ours(code):
        return {}
    name = getattr(code, "co_qualname", None) or _qualified_names().get(address, code.co_name)
    lines = [line for _, line in dis.findlinestarts(code) if line]
    return {
        "name": COMPREHENSION.sub("", COMPREHENSION.sub("", name)),
        "file": ("" if code.co_filename.startswith(("/", "<")) else WORKING_DIRECTORY) + code.co_filename,
        "line": code.co_firstlineno,
        "last_line": max(lines, default=code.co_firstlineno),
    }


@functools.cache
def _qualified_names() -> dict[int, str]:
    """Before Python 3.11, only functions know these."""
    names: dict[int, str] = {}

    def add(code: CodeType, name: str) -> None:
        names.setdefault(id(code), name)
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                add(inner, f"{name}.<locals>.{inner.co_name}")

    for function in gc.get_objects():
        # A decorator's wrapper has taken another function's name.
        if type(function) is FunctionType and function.__qualname__.rpartition(".")[2] == function.__code__.co_name:
            add(function.__code__, function.__qualname__)
    return names


def _of_target(target: object) -> dict[str, Any]:
    while isinstance(target, functools.partial):
        target = target.func
    if inspect.isfunction(function := getattr(target, "__func__", target)):
        _codes[id(function.__code__)] = function.__code__
        if frame := _frame(id(function.__code__)):
            return frame
    return {"name": str(getattr(target, "__qualname__", type(target).__qualname__))}
