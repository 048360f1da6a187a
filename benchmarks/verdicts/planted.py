"""A repository of the real networkx, whose head has twenty slowdowns in known functions."""

from __future__ import annotations

import json
import shlex
import sys
from enum import Enum
from pathlib import Path

from . import commands, releases, repository
from .suite.calls import Call
from .workloads import REGRESSION, Benchmark

VERSION = "3.5"
TEST_FILE = "test_graphs.py"
TESTS = """\
import pytest
from suite import graphs

CALLS = graphs.calls()

@pytest.mark.parametrize("name", CALLS)
def test_graphs(benchmark, name):
    benchmark(CALLS[name])
"""


class Library(Enum):
    NETWORKX = "networkx"


def create(root: Path, seed: float) -> list[Benchmark]:
    root.mkdir()
    repository.git(root, "init")
    releases.unpack("networkx", VERSION, root)
    repository.copy_suite(root)
    (root / TEST_FILE).write_text(TESTS)
    repository.write_config(root, harness="pytest", run=shlex.join([sys.executable, "-m", "pytest", TEST_FILE]))
    repository.commit(root, repository.BASE)
    planted = json.loads(commands.run([sys.executable, "-B", "-m", "suite.planting", str(seed)], root).output)
    repository.commit(root, repository.HEAD)
    call = Call("networkx", 1)
    return [
        Benchmark(f"{TEST_FILE}::test_graphs[{name}]", call, call, REGRESSION, cause=(file, function))
        for name, (file, function) in planted.items()
    ]
