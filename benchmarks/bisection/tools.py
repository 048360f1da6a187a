"""The tools that are scored. Each searches a history for the commit that slowed its benchmark down."""

from __future__ import annotations

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from verdicts import commands
from verdicts.commands import ToolError

from . import history
from .history import History

THRESHOLD_PERCENT = 2


@dataclass(frozen=True)
class Answer:
    seconds: float
    # The place of every commit that the tool named, even as one of several candidates.
    named: list[int]
    # How many changes it reported as spread over several commits.
    gradual: int
    steps: int
    printed: commands.Finished


class Tool(Protocol):
    name: ClassVar[str]
    # What an answer's steps are.
    steps: ClassVar[str]

    def search(self, past: History, scratch: Path) -> Answer:
        """Raises ToolError if there is no answer."""


@dataclass(frozen=True)
class Bisect:
    name: ClassVar[str] = "photofinish bisect"
    steps: ClassVar[str] = "comparisons"
    program: Path

    def search(self, past: History, scratch: Path) -> Answer:
        command = [str(self.program), "bisect", past.shas[0], past.shas[-1], "--repo", str(past.root)]
        command += ["--threshold", f"{THRESHOLD_PERCENT}%", "--no-profile", "--format", "json"]
        finished = commands.run(command, scratch, (0, 1), {"XDG_CACHE_HOME": str(scratch / "cache")})
        try:
            found = json.loads(finished.output)
            shas = [sha for culprit in found["culprits"] for sha in (culprit["sha"], *culprit["or_one_of"])]
            named = sorted(set(map(past.place_of, shas)))
            return Answer(finished.seconds, named, len(found["gradual"]), found["comparisons"], finished)
        except (ValueError, KeyError, TypeError) as error:
            raise ToolError(f"its output could not be read ({error!r}):\n{finished.log}") from None


@dataclass(frozen=True)
class AsvFind:
    """`asv find` with its default settings. It has no threshold, and always names one commit."""

    name: ClassVar[str] = "asv find"
    steps: ClassVar[str] = "measured commits"
    # asv describes the machine in the home directory.
    home: Path

    def set_up(self, environments: Path) -> None:
        """Makes the environment that all trials share, so that no trial's time includes that."""
        self.home.mkdir()
        root = self.home / "project"
        history.start(root, environments)
        self._asv(root, "machine", "--yes")
        # This keeps the user's home directory, where pip's settings are. It exits with 1 even when it succeeds.
        finished = commands.run([sys.executable, "-m", "asv", "setup"], root, (0, 1))
        if not any(environments.glob("*/asv-env-info.json")):
            raise ToolError(f"asv made no environment:\n{finished.output[-2000:]}{finished.log}")

    def search(self, past: History, scratch: Path) -> Answer:
        # The whole branch, since GOOD..BAD leaves the good commit out, and asv could then never name the next one.
        finished = self._asv(past.root, "find", history.BRANCH, history.BENCHMARK)
        found = re.search(r"Greatest regression found: (\w+)", finished.output)
        if not found:
            raise ToolError(f"it named no commit:\n{finished.output[-2000:]}{finished.log}")
        measured = set(re.findall(r"For known commit (\w+)", finished.output))
        return Answer(finished.seconds, [past.place_of(found[1])], 0, len(measured), finished)

    def _asv(self, root: Path, *words: str) -> commands.Finished:
        return commands.run([sys.executable, "-m", "asv", *words], root, variables={"HOME": str(self.home)})
