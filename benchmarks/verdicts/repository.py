"""Makes a git repository whose branches `main` and `pr` differ by known changes."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from . import commands
from .suite.calls import Call
from .workloads import Benchmark

BASE, HEAD = "main", "pr"
TEST_FILE = "suite/test_known.py"
DIVAN_FUNCTION = "known::work"
PYTEST = (sys.executable, "-m", "pytest", TEST_FILE)
ASV_PROJECT = """\
[project]
name = "known"
version = "1"

[tool.setuptools]
packages = ["suite"]
package-data = { suite = ["calls.json"] }
"""


class Harness(Protocol):
    def write_suite(self, root: Path) -> None:
        """Write what base and head have in common."""

    def write_calls(self, root: Path, calls: dict[str, Call]) -> None:
        """Write the one file in which they differ."""


class Pytest:
    def write_suite(self, root: Path) -> None:
        copy_suite(root)
        # Keeps pytest from looking for settings in the directories above.
        (root / "pytest.ini").write_text("[pytest]\n")
        write_config(root, harness="pytest", run=shlex.join(PYTEST))

    def write_calls(self, root: Path, calls: dict[str, Call]) -> None:
        text = json.dumps({name: asdict(call) for name, call in calls.items()}, indent=1)
        (root / "suite/calls.json").write_text(text + "\n")


@dataclass(frozen=True)
class Asv(Pytest):
    """A package with an asv suite and asv's default build. Photofinish gets the config that its `init` writes."""

    photofinish: Path

    def write_suite(self, root: Path) -> None:
        copy_suite(root)
        (root / TEST_FILE).unlink()
        (root / "pyproject.toml").write_text(ASV_PROJECT)
        (root / "benchmarks").mkdir()
        (root / "benchmarks/__init__.py").write_text("from suite.asv_known import Known\n")
        config = {"version": 1, "project": "known", "repo": ".", "branches": [BASE], "environment_type": "virtualenv"}
        (root / "asv.conf.json").write_text(json.dumps(config))
        commands.run([str(self.photofinish), "init"], root)


@dataclass(frozen=True)
class Native:
    program: Path

    def write_suite(self, root: Path) -> None:
        # Each side gets a file of its own, as it would from a build.
        write_config(root, harness="native", setup=shlex.join(["cp", str(self.program), "workload"]), run="./workload")

    def write_calls(self, root: Path, calls: dict[str, Call]) -> None:
        write_cases(root, calls)


def write_cases(root: Path, calls: dict[str, Call]) -> None:
    """The file from which compiled programs learn their work."""
    (root / "cases.txt").write_text("".join(f"{name} {call.unit} {call.repeats}\n" for name, call in calls.items()))


def short_name(reported: str) -> str:
    """A benchmark's own name, from its name in any of the harnesses."""
    for start, end in ((f"{TEST_FILE}::test_case[", "]"), ("Known.time_case('", "')")):
        reported = reported.removeprefix(start).removesuffix(end)
    return reported.removeprefix(f"{DIVAN_FUNCTION}::")


def copy_suite(root: Path) -> None:
    shutil.copytree(Path(__file__).with_name("suite"), root / "suite", ignore=shutil.ignore_patterns("__pycache__"))


def create(root: Path, harness: Harness, benchmarks: Sequence[Benchmark]) -> None:
    root.mkdir()
    git(root, "init")
    harness.write_suite(root)
    harness.write_calls(root, {benchmark.name: benchmark.base for benchmark in benchmarks})
    commit(root, BASE)
    harness.write_calls(root, {benchmark.name: benchmark.head for benchmark in benchmarks})
    commit(root, HEAD)


def commit(root: Path, branch: str) -> None:
    """Commits everything on a new branch."""
    git(root, "checkout", "-b", branch)
    git(root, "add", "--all")
    git(root, "commit", "--allow-empty", "--message", f"Set the work of {branch}")


def check_out_sides(root: Path, scratch: Path) -> tuple[Path, Path]:
    base, head = scratch / "base", scratch / "head"
    git(root, "clone", "--branch", BASE, ".", str(base))
    git(root, "clone", "--branch", HEAD, ".", str(head))
    return base, head


def write_config(root: Path, **keys: str | list[str]) -> None:
    # JSON's strings and lists are TOML too.
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in {"name": "known", **keys}.items()]
    (root / "photofinish.toml").write_text("[[suite]]\n" + "".join(lines), encoding="utf-8")


def git(root: Path, *words: str) -> None:
    # The user's hooks, signing keys and GIT_DIR have no business here.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    identity = ["-c", "user.name=Verdict benchmark", "-c", "user.email=verdicts@example.invalid"]
    done = subprocess.run(["git", *identity, *words], cwd=root, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise OSError(f"git {words[0]} failed: {done.stderr.strip()}")
