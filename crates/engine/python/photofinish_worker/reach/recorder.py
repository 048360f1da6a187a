"""Follows one worker, and appends what it sees to a file that the engine reads.

The engine itself sees which of the differing files are opened. Opening one counts as reaching it, unless the recorder
vouches that it is a module whose changes all have probes.
"""

from __future__ import annotations

import functools
import gc
import hashlib
import json
import linecache
import os
import sys
import threading
import warnings
from importlib.util import find_spec
from inspect import CO_OPTIMIZED

# These are imported by name, so that a test which fakes the file system does not replace them.
from os import write
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType, ModuleType

from . import changes
from .probes import Probes
from .reads import Reads

# These compile or copy a function's bytecode. They would miss a probe, or fail on it.
# The compilers count once they are installed, since a fixture may be the first to import them.
COMPILERS = ("numba", "torch")
PICKLERS = ("cloudpickle", "dill")
# By the type's id, since a project's metaclass can make a type unhashable.
CODE_OF_SUSPENDED_CALLS = {
    id(GeneratorType): "gi_code",
    id(CoroutineType): "cr_code",
    id(AsyncGeneratorType): "ag_code",
}

_real_path = functools.cache(os.path.realpath)


class Recorder:
    def __init__(self, request_path: str) -> None:
        request = json.loads(Path(request_path).read_bytes())
        self._report = os.open(request["report"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        self._own_directories = tuple(f"{directory}/" for directory in request["own_directories"])
        # Each differing module has its `path`, a `label` to show, and a copy of the `other` side's version.
        self._modules = {_real_path(module["path"]): module for module in request["modules"]}
        self._unimported = set(self._modules)
        self._probes = Probes(lambda label: self._say("ran", function=label))
        self._children = getrusage(RUSAGE_CHILDREN)
        self._frozen = gc.get_freeze_count()
        self._called_on_import: set[tuple[str, int]] = set()
        self._reads = Reads() if self._modules else None
        # Functions cannot be given probes before they exist, so the imports are traced.
        self._is_tracing = bool(self._modules)
        if self._is_tracing:
            sys.settrace(self._trace)
            threading.settrace(self._trace)

    def end_listing(self) -> None:
        was_traced = sys.gettrace() == self._trace and gc.get_freeze_count() == self._frozen
        if self._is_tracing:
            self._is_tracing = False
            sys.settrace(None)
            threading.settrace(None)
        unseen = None if was_traced else "the imports could not be traced"
        unseen = "a child process ran during the imports" if self._has_had_a_child() else unseen
        live: dict[str, list[FunctionType]] = {path: [] for path in self._take_imported()}
        for value in gc.get_objects() if live else ():
            if type(value) is FunctionType:
                live.get(_real_path(value.__code__.co_filename), []).append(value)
            elif attribute := CODE_OF_SUSPENDED_CALLS.get(id(type(value))):
                # A generator that has not started was not traced, and keeps its code without a probe.
                self._note_call(getattr(value, attribute))
        # Source that was read on import may be a benchmark's input, or be compiled by other means than an import.
        was_read = set(map(_real_path, list(linecache.cache))) | (self._reads.end() if self._reads else set())
        vouched = []
        for path, functions in live.items():
            if (
                reason := self._follow(path, functions)
                or unseen
                or ("its source was read" if path in was_read else None)
            ):
                self._say("imported", module=self._modules[path]["label"], reason=reason)
            else:
                vouched.append(self._modules[path]["path"])
        self._probes.arm()
        self._say("listed", vouched=vouched, probes=len(self._probes))

    def continue_in_child(self) -> None:
        """Call it in a process that was forked to run a benchmark."""
        self._children = getrusage(RUSAGE_CHILDREN)

    def end_benchmark(self, inputs: str = "") -> None:
        """`inputs` is a digest of what the benchmark was given by a process that was not watched."""
        if self._has_had_a_child():
            self._say("child_process")
        for path in self._take_imported():
            self._say("imported", module=self._modules[path]["label"], reason="a benchmark is the first to import it")
        # What lies outside a side's own directories is the same file on both sides, if it has the same path.
        outside = sorted(
            file for file in {sys.executable, *_module_files()} if not file.startswith(self._own_directories)
        )
        self._say("finished", outside=hashlib.sha256(ascii((outside, inputs)).encode()).hexdigest())
        self._probes.arm()

    def _take_imported(self) -> list[str]:
        """The differing modules that are newly imported. The engine may not see their bytecode being opened."""
        imported = sorted(self._unimported.intersection(map(_real_path, _module_files())) if self._unimported else ())
        self._unimported.difference_update(imported)
        return imported

    def _follow(self, path: str, live: list[FunctionType]) -> str | None:
        """Gives the module's changed functions probes. If those do not cover all of its changes, returns why."""
        module = self._modules[path]
        # Compiling repeats the module's warnings, which the project may have made errors.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                source = Path(path).read_bytes()
                changed, are_only_in_functions = changes.between(source, Path(module["other"]).read_bytes())
                if changed and (reader := _reader_of_bytecode()):
                    return f"{reader} may read its bytecode"
                is_complete = self._probes.add(source, module["label"], changed, live)
            except (OSError, SyntaxError, ValueError, RecursionError):
                return "it cannot be parsed"
        lines = [line for file, line in self._called_on_import if file == path]
        for function in changed:
            if any(function.first_line <= line <= function.last_line for line in lines):
                self._say("ran", function=f"{module['label']}: {function.name}")
        if not are_only_in_functions:
            return "the change is not only inside functions"
        return None if is_complete else "a changed function runs other code than its source gives"

    def _trace(self, frame: FrameType, _event: str, _argument: object) -> None:
        if self._is_tracing:
            self._note_call(frame.f_code)
        else:
            # This is a thread that began during the imports.
            sys.settrace(None)

    def _note_call(self, code: CodeType) -> None:
        # The body of a module or a class lacks this flag.
        if code.co_flags & CO_OPTIMIZED and (path := _real_path(code.co_filename)) in self._modules:
            self._called_on_import.add((path, code.co_firstlineno))

    def _has_had_a_child(self) -> bool:
        before, self._children = self._children, getrusage(RUSAGE_CHILDREN)
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return before != self._children
        return True

    def _say(self, kind: str, **fields: object) -> None:
        write(self._report, json.dumps({"type": kind, **fields}).encode() + b"\n")


def _reader_of_bytecode() -> str | None:
    readers = [name for name in COMPILERS + PICKLERS if name in sys.modules] or list(filter(find_spec, COMPILERS))
    return next(iter(readers), None)


def _module_files() -> list[str]:
    # A lazy module has a class of its own, and would load itself if it were touched.
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is ModuleType)
    return [file for file in files if isinstance(file, str)]
