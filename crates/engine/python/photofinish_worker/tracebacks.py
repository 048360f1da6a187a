"""Leaves the worker's own frames out of a traceback, so that it opens on the user's code."""

from __future__ import annotations

import traceback
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from types import FrameType


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__package__")).partition(".")[0] == __package__


def of_users_code(error: BaseException) -> str:
    """The error's traceback. If every frame is ours, the fault may be too, so they all stay."""
    described = traceback.TracebackException.from_exception(error)
    theirs = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if not is_ours(frame)]
    if theirs:
        described.stack = traceback.StackSummary.extract(iter(theirs))
    return "".join(described.format())
