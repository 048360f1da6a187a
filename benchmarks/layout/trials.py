"""Compares each edit with base, in a clone whose builds Photofinish keeps from one comparison to the next."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from random import Random

from verdicts import commands, repository
from verdicts.commands import ToolError
from verdicts.tools import Row

from . import edits
from .edits import Edit

THRESHOLD_PERCENT = 2
BASE = "layout-base"
# Photofinish leaves alignment alone in a build that sets it.
UNALIGNED = "-C llvm-args=-align-all-functions=0"
# So many in a row mean that the fault is not in the chosen files.
MOST_REPLACEMENTS_IN_A_ROW = 10


@dataclass(frozen=True)
class Settings:
    repository: Path
    photofinish: Path
    edits: int
    seed: int
    unaligned: bool
    compare_flags: Sequence[str]


class Outcome(str, Enum):
    MEASURED = "measured"
    NOT_COMPILED = "did not compile"
    NOT_LINKED = "is in no program"


@dataclass(frozen=True)
class Trial:
    # A replacement has the number of the edit that it replaces.
    number: int
    edit: Edit
    outcome: Outcome
    seconds: float
    rows: list[Row]
    # The end of the set-up's output, if it failed.
    log: str = ""


def run(settings: Settings, scratch: Path) -> Iterator[Trial]:
    root = scratch / "repository"
    repository.git(scratch, "clone", str(settings.repository), str(root))
    if not (root / "photofinish.toml").is_file():
        raise OSError(f"{settings.repository} has no committed photofinish.toml")
    repository.git(root, "branch", BASE)
    files = edits.library_files(root)
    if not files:
        raise OSError(f"{settings.repository} has no committed src/lib.rs")
    for number in range(1, settings.edits + 1):
        for attempt in range(MOST_REPLACEMENTS_IN_A_ROW + 1):
            rng = Random(f"{settings.seed}/{number}/{attempt}")
            edit = edits.draw(rng, rng.choice(files))
            trial = _try(settings, root, scratch / "cache", number, edit)
            yield trial
            if trial.outcome is Outcome.MEASURED:
                break
            files.remove(edit.file)
            if not files or attempt == MOST_REPLACEMENTS_IN_A_ROW:
                raise ToolError(f"no edit could be measured; the last one {trial.outcome.value}\n{trial.log}".strip())


def _try(settings: Settings, root: Path, cache: Path, number: int, edit: Edit) -> Trial:
    repository.git(root, "checkout", "--detach", BASE)
    edits.apply(root, edit)
    repository.git(root, "commit", "--all", "--message", f"Add an unused function to {edit.file}")

    command = [str(settings.photofinish), "compare", BASE, "HEAD", "--threshold", f"{THRESHOLD_PERCENT}%"]
    command += ["--no-profile", "--format", "json", *settings.compare_flags]
    finished = commands.run(command, root, (0, 1, 2), _variables(settings, cache))
    try:
        comparison = json.loads(finished.output)
        rows, problems = comparison["benchmarks"], [suite["problem"] for suite in comparison["suites"]]
    except (ValueError, KeyError, TypeError):
        raise ToolError(f"photofinish printed no comparison:\n{finished.log}") from None

    for problem in filter(None, problems):
        if not problem["message"].startswith("head's set-up"):
            raise ToolError(f"{problem['message']}\n{problem['log']}".strip())
        return Trial(number, edit, Outcome.NOT_COMPILED, finished.seconds, [], problem["log"])
    if not any(row.get("speedup") for row in rows):
        raise ToolError(f"photofinish measured no row:\n{finished.log}")
    if not edits.is_linked(edit, cache):
        return Trial(number, edit, Outcome.NOT_LINKED, finished.seconds, [])
    return Trial(number, edit, Outcome.MEASURED, finished.seconds, rows)


def _variables(settings: Settings, cache: Path) -> dict[str, str]:
    variables = {"XDG_CACHE_HOME": str(cache)}
    if settings.unaligned:
        passed = filter(None, (os.environ.get("PHOTOFINISH_PASS_ENV"), "RUSTFLAGS"))
        variables.update(RUSTFLAGS=UNALIGNED, PHOTOFINISH_PASS_ENV=",".join(passed))
    return variables
