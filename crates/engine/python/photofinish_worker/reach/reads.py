"""Sees which files the project opens while it is imported. To the kernel, that looks the same as an import."""

from __future__ import annotations

import builtins
import functools
import io
import os
import sys
from types import FrameType
from typing import Any

# These read a module in order to import it or to list its benchmarks.
HARNESS = ("_pytest", "photofinish_worker")


class Reads:
    """Takes the place of `open` until it is ended. An audit hook would go on to slow the timed calls."""

    def __init__(self) -> None:
        self._open = builtins.open
        self._paths: set[str] = set()
        self._has_ended = False
        functools.update_wrapper(self, self._open)
        for module in (builtins, io):
            vars(module)["open"] = self

    def __call__(self, file: Any, *args: Any, **kwargs: Any) -> Any:
        opened = self._open(file, *args, **kwargs)
        if not self._has_ended and not isinstance(file, int) and _calling_package(sys._getframe(1)) not in HARNESS:
            self._paths.add(os.path.realpath(os.fsdecode(file)))
        return opened

    def end(self) -> set[str]:
        """Returns the real paths of the files that were opened."""
        self._has_ended = True
        for module in (builtins, io):
            if module.open is self:
                vars(module)["open"] = self._open
        return self._paths


def _calling_package(frame: FrameType) -> str:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return _calling_package(frame.f_back) if package == "pathlib" and frame.f_back else package
