"""Serves the engine between cases. While one runs, its own process answers."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..channel import Channel
from ..timing import collector
from .settings import Settings, SuiteError

if TYPE_CHECKING:
    from ..reach.recorder import Recorder


def serve(socket_path: str, suite_path: Path, recorder: Recorder | None) -> None:
    channel = Channel.connect(socket_path, "child")
    collector.unfreeze_on_demand()
    try:
        if importlib.util.find_spec("asv_runner") is None:
            raise SuiteError("asv suites need asv_runner: install it in the suite's `setup`")
        settings = Settings(suite_path)
    except SuiteError as error:
        channel.send("failed", reason=str(error))
        sys.exit(1)
    settings.export()
    # These need asv_runner.
    from . import processes
    from .suite import Suite

    suite = Suite(settings, channel, recorder)
    catalog = suite.catalog()
    collector.freeze_imports()
    processes.adopt_orphans()
    channel.send("catalog", **catalog)
    # A case that was killed between two requests leaves the second one unread.
    while (request := channel.receive())["type"] != "exit":
        if request["type"] == "start":
            ending = dict(suite.run(request["name"]))
            channel.send(ending.pop("type"), **ending)
    collector.freeze_for_exit()
