"""Chooses the suite's modules to import, without importing any. One import can take a minute, or download data."""

from __future__ import annotations

import os
import pkgutil
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

CLASS = re.compile(r"^\s*class\s+(\w+)", re.MULTILINE)
FUNCTION_PREFIX = re.compile("(?:time|timeraw|peakmem|mem|track)_")
IMPORT = re.compile(r"^\s*(?:from|import)\s(?:[^\n(]*\([^)]*\)|.*)", re.MULTILINE)


class Module(NamedTuple):
    # Its dotted name within the suite, which is empty for the suite's own package.
    name: str
    path: Path

    @property
    def prefix(self) -> str:
        """What the names of its benchmarks start with."""
        return f"{self.name}." if self.name else ""


def find(directory: Path, name: str = "") -> Iterator[Module]:
    """The package and all that is in it, in asv's order."""
    package = Module(name, directory / "__init__.py")
    yield package
    for found in pkgutil.iter_modules([str(directory)]):
        if found.ispkg:
            yield from find(directory / found.name, package.prefix + found.name)
        else:
            yield Module(package.prefix + found.name, directory / f"{found.name}.py")


def matching(modules: Sequence[Module], patterns: Sequence[Mapping[str, Any]]) -> list[Module]:
    """The modules that may hold a benchmark which fits one of the filter's patterns.

    A pattern has the `start` that such a name must have, and `words` that it must hold. A word is taken for part of a
    name if it is in that of a module or a class, or begins as a benchmark's function does. Any other may be part of a
    parameter, whose value only an import can show.
    """
    if any(not pattern["start"] and not pattern["words"] for pattern in patterns):
        return list(modules)
    sources = {module: _source(module) for module in modules}
    everything = " ".join([*(module.name for module in modules), *sources.values()])
    names = " ".join([*(module.name for module in modules), *CLASS.findall("\n".join(sources.values()))])
    # A word that is written nowhere can only be computed, so it rules nothing out.
    written = {word for word in {word for pattern in patterns for word in pattern["words"]} if word in everything}
    of_names = {word for word in written if word in names or FUNCTION_PREFIX.match(word)}
    needs = {(pattern["start"], frozenset(written.intersection(pattern["words"]))) for pattern in patterns}

    def may_match(module: Module) -> bool:
        text = " ".join([module.name, *(sources[used] for used in _with_its_imports(module, sources))])
        # `benchmark_name` replaces the whole name, the module's part too.
        prefix = "" if re.search(r"\bbenchmark_name\b", text) else module.prefix
        missing = {word for word in (of_names if "param" in text else written) if word not in text}
        return any(
            (start.startswith(prefix) or prefix.startswith(start)) and missing.isdisjoint(words)
            for start, words in needs
        )

    return list(filter(may_match, modules))


def _source(module: Module) -> str:
    # A compiled module has no source.
    return module.path.read_text("utf-8", "replace") if os.access(module.path, os.R_OK) else ""


def _with_its_imports(module: Module, sources: Mapping[Module, str]) -> list[Module]:
    """The module, and the suite's modules from which it may take a base class or parameters."""
    found = [module]
    for importer in found:
        words = set(re.findall(r"\w+", " ".join(IMPORT.findall(sources[importer]))))
        found += [
            other
            for other in sources
            if other not in found and (module.name.startswith(other.prefix) or other.name.rpartition(".")[2] in words)
        ]
    return found
