"""Imports a module of the suite and lists its cases. asv_runner's interface is private, so `init` pins its version."""

from __future__ import annotations

import hashlib
import importlib
import itertools
import linecache
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from asv_runner import discovery
from asv_runner.benchmarks import benchmark_types
from asv_runner.benchmarks._base import Benchmark

from .modules import Module

# The engine's limit.
LONGEST_NAME = 2000


class Case(NamedTuple):
    """One benchmark with one combination of its parameters."""

    name: str
    module: Module
    benchmark: Any
    # Which combination it is.
    number: int


class NeedsPympler(Benchmark):  # type: ignore[misc]
    """Stands for a `mem_` benchmark, which asv_runner would leave out in silence. Its own type is tried first."""

    name_regex = re.compile("Mem[A-Z_].|mem_.")

    def run(self, *_: object) -> None:
        raise ImportError("`mem_` benchmarks need pympler: install it in the suite's `setup`")


def open_suite(root: Path) -> None:
    """Makes the suite importable, without its parent directory."""
    discovery.update_sys_path(str(root))
    benchmark_types.append(NeedsPympler)


def cases(root: Path, module: Module) -> list[Case]:
    imported = importlib.import_module(f"{root.name}.{module.name}".rstrip("."))
    # asv_runner would go on to import every other module.
    discovery.disc_modules = lambda *_, **__: [imported]
    read_by_the_project = set(linecache.cache)
    benchmarks = {benchmark.name: benchmark for benchmark in discovery.disc_benchmarks(str(root))}
    # asv_runner reads each benchmark's source, which the recorder must not take for the project's doing.
    for path in linecache.cache.keys() - read_by_the_project:
        del linecache.cache[path]
    return [
        Case(name, module, benchmark, number)
        for benchmark in benchmarks.values()
        for number, name in enumerate(_names(benchmark))
    ]


def _names(benchmark: Any) -> Iterator[str]:
    """The names that `photofinish import` gives these cases, so that their history goes on."""
    axes = [[re.sub(" at 0x[0-9a-fA-F]+", "", value) for value in axis] for axis in benchmark.params]
    seen = Counter[str]()
    for values in itertools.product(*axes):
        name = f"{benchmark.name}({', '.join(values)})" if axes else benchmark.name
        # The engine spells control characters out, which makes a name longer.
        if len(ascii(name)) > LONGEST_NAME:
            name = f"{name[: LONGEST_NAME // 10]}… {hashlib.sha256(ascii(name).encode()).hexdigest()[:8]})"
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"
