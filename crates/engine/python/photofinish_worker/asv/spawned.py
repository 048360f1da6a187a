"""Runs one case in a new interpreter, which imports only the case's own module."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

from ..channel import Channel
from . import case, discovery, ending, processes, setup_cache
from .discovery import Case
from .ending import Ending
from .modules import Module


def replace_this_process(root: Path, wanted: Case, channel: Channel | None, outcome: Path) -> NoReturn:
    """With no channel, it is the case's `setup_cache` that runs."""
    task = {
        "root": str(root),
        "module": [wanted.module.name, str(wanted.module.path)],
        "name": wanted.name,
        "channel": channel and channel.hand_over(),
        "outcome": str(outcome),
    }
    os.execv(sys.executable, [sys.executable, "-m", __name__, json.dumps(task)])


def _run(task: dict[str, Any]) -> Ending:
    channel = Channel(*task["channel"]) if task["channel"] else None
    root, (name, path) = Path(task["root"]), task["module"]
    discovery.open_suite(root)
    for found in discovery.cases(root, Module(name, Path(path))):
        if found.name == task["name"]:
            return case.run(found, channel) if channel else setup_cache.make(found.benchmark)
    return ending.failed(ending.NOT_FOUND)


if __name__ == "__main__":
    own_task = json.loads(sys.argv[1])
    processes.finish(lambda: _run(own_task), Path(own_task["outcome"]))
