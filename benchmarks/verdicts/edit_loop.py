"""The edit loop on the real attrs: one edit, and one benchmark measured against `main`, for the second time."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum
from pathlib import Path

from . import commands, releases, repository
from .suite.calls import Call
from .tools import Comparison, Photofinish
from .workloads import Benchmark

VERSION = "26.1.0"
EDITED_FILE = "src/attr/_funcs.py"
# The first line of `asdict`, which the benchmark calls.
EDITED_LINE = "    attrs = fields(inst.__class__)\n"
NAME = "bench/test_benchmarks.py::test_asdict_atomic"
BENCHMARKS = [Benchmark(NAME, Call("attrs", 1), Call("attrs", 1), is_known=False)]


class Project(Enum):
    ATTRS = "attrs"


def measure(tool: Photofinish, released: Path | None, scratch: Path, threshold: float) -> tuple[Comparison, float]:
    """The second comparison, and the seconds that `released` takes for it. Without one, `--no-cache` stands in."""
    root = scratch / "repository"
    root.mkdir()
    repository.git(root, "init")
    releases.unpack("attrs", VERSION, root)
    commands.run([str(tool.program), "init"], root)
    repository.commit(root, repository.BASE)
    repository.git(root, "tag", VERSION)

    tool = replace(tool, revisions=[repository.BASE], flags=["--filter", f"{NAME}$", *tool.flags])
    reference = replace(tool, program=released) if released else replace(tool, flags=["--no-cache", *tool.flags])
    _edit(root, 1)
    tool.compare(root, scratch, threshold)
    _edit(root, 2)
    return tool.compare(root, scratch, threshold), reference.compare(root, scratch, threshold).seconds


def _edit(root: Path, number: int) -> None:
    text = (root / EDITED_FILE).read_text()
    if EDITED_LINE not in text:
        raise OSError(f"attrs {VERSION} lacks the line that is to be edited")
    (root / EDITED_FILE).write_text(text.replace(EDITED_LINE, f"{EDITED_LINE}    _edit = {number}\n", 1))
