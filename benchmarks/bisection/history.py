"""Makes a git history of an asv project, in which one known commit slows the benchmark down."""

from __future__ import annotations

import json
import shlex
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from random import Random

from verdicts import commands, repository
from verdicts.workloads import slowed

COMMITS = 64
CALL_SECONDS = 0.001
BRANCH = repository.BASE
BENCHMARK = "Work.time_work"

SUITE = """\
from suite import work

class Work:
    def setup(self):
        self.routine = work.prepare()

    def time_work(self):
        work.perform(self.routine)
"""
# Each commit has its own number. That costs nothing, but any two commits then differ in a function that the timed
# call runs, so no comparison can be skipped as identical or unreached.
LIBRARY = """\
from .calls import Call

def prepare():
    return Call({call.unit!r}, {call.repeats}).routine()

def perform(routine):
    routine()
    return {number}
"""
# Neither tool builds anything. Photofinish imports from its checkouts, and this path file lets asv do the same.
ASV_INSTALL = (
    "import pathlib, sys, sysconfig; pathlib.Path(sysconfig.get_path('purelib'), 'known.pth').write_text(sys.argv[1])"
)


@dataclass(frozen=True)
class History:
    root: Path
    # Oldest first. A commit's index is its place, so the good commit has place 0.
    shas: list[str]
    culprit: int

    def place_of(self, sha: str) -> int:
        """Takes a whole or a shortened hash."""
        places = [place for place, known in enumerate(self.shas) if known.startswith(sha)]
        if len(places) != 1:
            raise commands.ToolError(f"it named {sha!r}, which is not one commit of the history")
        return places[0]


def create(root: Path, rng: Random, unit: str, percent: int, asv_environments: Path) -> History:
    culprit = rng.randint(1, COMMITS)
    (benchmark,) = slowed(rng, units=[unit], count=1, changed=1, percent=percent, seconds=CALL_SECONDS)
    numbers = rng.sample(range(10**6), COMMITS + 1)
    start(root, asv_environments)
    for place, number in enumerate(numbers):
        call = benchmark.base if place < culprit else benchmark.head
        (root / "suite/work.py").write_text(LIBRARY.format(call=call, number=number))
        repository.git(root, "add", "--all")
        repository.git(root, "commit", "--message", f"Return {number}")
    shas = commands.run(["git", "--git-dir", ".git", "rev-list", "--reverse", BRANCH], root).output.split()
    return History(root, shas, culprit)


def start(root: Path, asv_environments: Path) -> None:
    """Makes a repository with no commit yet, and writes what all commits have in common."""
    root.mkdir()
    repository.git(root, "init", "--initial-branch", BRANCH)
    repository.copy_suite(root)
    (root / "benchmarks").mkdir()
    (root / "benchmarks/__init__.py").write_text(SUITE)
    config = {
        "version": 1,
        "project": "known",
        "repo": ".",
        "branches": [BRANCH],
        # With an existing environment, `asv find` would measure the same code for every commit.
        "environment_type": "virtualenv",
        "env_dir": str(asv_environments),
        "results_dir": str(root.with_name("asv-results")),
        "matrix": {"req": {"pip+asv_runner": metadata.version("asv-runner")}},
        "build_command": [],
        "install_command": [shlex.join(["python", "-c", ASV_INSTALL, "{build_dir}"])],
        "uninstall_command": [],
    }
    (root / "asv.conf.json").write_text(json.dumps(config))
    worker = [sys.executable, "-m", "photofinish_worker.asv", "asv.conf.json"]
    repository.write_config(root, harness="asv", run=f"PYTHONPATH=$PWD {shlex.join(worker)}")
