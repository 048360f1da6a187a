"""Repositories of the real zarr-python, from its source release or a clone, with its own benchmarks."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from . import commands, releases, repository
from .suite.calls import Call
from .workloads import IMPROVEMENT, Benchmark

VERSION = "3.1.6"
# The build derives zarr's version from the nearest tag.
TAG = "v3.1.5"
SETUP = "python3 -m venv .venv && .venv/bin/pip install . pytest pytest-asyncio pytest-benchmark hypothesis"
PYTEST = (".venv/bin/python", "-m", "pytest", "tests/benchmarks")

SCALAR_MORTON_ORDER = """

@lru_cache(maxsize=16)
def _morton_order_keys(chunk_shape):
    n, found, z = product(chunk_shape), [], 0
    while len(found) < n:
        point = decode_morton(z, chunk_shape)
        if all(p < c for p, c in zip(point, chunk_shape)):
            found.append(point)
        z += 1
    return tuple(found)
"""
SCALAR_LOOKUP = """

_ShardReader.to_dict_vectorized = lambda self, _coords: {
    k: self.get(k) for k in morton_order_iter(self.index.chunks_per_shard)
}
"""
# A line of `Group.tree`, which no benchmark calls.
IDLE_LINE = "self._async_group.tree(expand=expand, level=level,"


class Change(Enum):
    """What head does."""

    VECTORISES = "vectorises two loops that are scalar on base"
    EDITS_DOCS = "edits the README and another page"
    EDITS_IDLE_FUNCTION = "edits a function that no benchmark runs"
    REAL_COMMIT = "is the commit that --zarr-commit names"


@dataclass(frozen=True)
class Commit:
    """A commit in a clone of zarr-python, which is compared with its parent."""

    clone: Path
    revision: str


def create_from(root: Path, commit: Commit) -> None:
    root.mkdir()
    repository.git(root, "init")
    repository.git(root, "fetch", "--depth=2", "--no-tags", commit.clone.as_uri(), commit.revision)
    for branch, revision in ((repository.BASE, "FETCH_HEAD^"), (repository.HEAD, "FETCH_HEAD")):
        repository.git(root, "read-tree", "-u", "--reset", revision)
        repository.write_config(root, harness="pytest", setup=SETUP, run=" ".join(PYTEST))
        repository.commit(root, branch)
    repository.git(root, "tag", TAG, repository.BASE)


def create(root: Path, change: Change) -> None:
    root.mkdir()
    repository.git(root, "init")
    releases.unpack("zarr", VERSION, root)
    repository.write_config(root, harness="pytest", setup=SETUP, run=" ".join(PYTEST))
    indexing, sharding, group = (
        root / f"src/zarr/{name}.py" for name in ("core/indexing", "codecs/sharding", "core/group")
    )
    released = {path: path.read_text() for path in (indexing, sharding, group)}
    if change is Change.VECTORISES:
        indexing.write_text(released[indexing] + SCALAR_MORTON_ORDER)
        sharding.write_text(released[sharding] + SCALAR_LOOKUP)
    repository.commit(root, repository.BASE)
    repository.git(root, "tag", TAG)

    for path, text in released.items():
        path.write_text(text)
    if change is Change.EDITS_DOCS:
        for page in (root / "README.md", root / "TEAM.md"):
            page.write_text(page.read_text() + "\nOne more sentence.\n")
    if change is Change.EDITS_IDLE_FUNCTION:
        if IDLE_LINE not in released[group]:
            raise OSError(f"zarr {VERSION} lacks the line that is to be edited")
        group.write_text(released[group].replace(IDLE_LINE, IDLE_LINE.replace("=level", "=level or None")))
    repository.commit(root, repository.HEAD)


def benchmarks(checkout: Path, change: Change) -> list[Benchmark]:
    """`checkout` must be set up."""
    listing = commands.run([*PYTEST, "--collect-only", "--verbosity=-1"], checkout).output
    return [_benchmark(line, change) for line in listing.splitlines() if line.startswith("tests/benchmarks/")]


def _benchmark(name: str, change: Change) -> Benchmark:
    call = Call("zarr", 1)
    if change is Change.REAL_COMMIT:
        return Benchmark(name, call, call, is_known=False)
    if change is not Change.VECTORISES or "shards=None" in name or "test_slice_indexing[None-" in name:
        return Benchmark(name, call, call)
    if "morton_write_single_chunk" in name:
        return Benchmark(name, call, call, IMPROVEMENT)
    # It runs the changed loops, and how much they matter to it is not known.
    return Benchmark(name, call, call, is_known=False)
