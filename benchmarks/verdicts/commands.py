"""Runs and times the command of a tool that is being scored."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

# Twice the default budget, so only a hang reaches it.
LIMIT_SECONDS = 3600
GRACE_SECONDS = 10


class ToolError(Exception):
    """The tool gave no result."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    output: str
    # What it wrote to standard error: the end, unless the whole was asked for.
    log: str


def run(
    command: Sequence[str],
    directory: Path,
    exit_codes: Container[int] = (0,),
    variables: dict[str, str] | None = None,
    whole_log: bool = False,
) -> Finished:
    start = time.monotonic()
    with subprocess.Popen(
        command,
        cwd=directory,
        env={**os.environ, **(variables or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            output, log = process.communicate(timeout=LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            raise ToolError(f"it did not end within {LIMIT_SECONDS} s") from None
        finally:
            _end(process)
    seconds = time.monotonic() - start
    if process.returncode not in exit_codes:
        raise ToolError(f"it exited with {process.returncode}:\n{tail(output + log)}")
    return Finished(seconds, output, log if whole_log else tail(log))


def _end(process: subprocess.Popen[str]) -> None:
    # Asked first, so that it can end its own children.
    process.terminate()
    try:
        process.wait(GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()


def tail(text: str) -> str:
    return "\n".join(text.splitlines()[-20:])
