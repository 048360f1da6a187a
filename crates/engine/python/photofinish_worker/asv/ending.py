"""The message with which a case ends."""

from __future__ import annotations

from typing import Any

from asv_runner.benchmarks.mark import SkipNotImplemented

from .. import tracebacks
from ..timing.stopwatch import Refused

Ending = dict[str, Any]

LONGEST_DETAILS = 20_000
NOT_FOUND = "it was not found again: the repr of one of its parameters changes from run to run"


class Skip(Exception):
    """The case is not to be measured. The message says why."""


def failed(reason: str, details: str = "") -> Ending:
    return {"type": "failed", "reason": reason, "details": details}


def of_error(error: BaseException) -> Ending:
    if isinstance(error, (Skip, SkipNotImplemented)):
        return {"type": "skipped", "reason": str(error) or "it raised SkipNotImplemented"}
    if isinstance(error, Refused):
        return failed(str(error))
    reason = f"{type(error).__name__}: {error}".rstrip(": ")
    return failed(reason[:LONGEST_DETAILS], tracebacks.of_users_code(error)[-LONGEST_DETAILS:])


def skip_for(error: NotImplementedError) -> Skip:
    return Skip(f"its setup raised NotImplementedError: {error}".rstrip(": "))


def of_group(prefix: str, ending: Ending) -> dict[str, Any]:
    """The catalog's entry for a module whose import has ended so."""
    return {**ending, "prefix": prefix, "failed": ending["type"] == "failed"}
