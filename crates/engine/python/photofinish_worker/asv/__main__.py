"""The command line: `python -m photofinish_worker.asv SUITE`."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path

from ..channel import SOCKET_VARIABLE

USAGE = "usage: python -m photofinish_worker.asv ASV_CONF_JSON|BENCHMARK_DIRECTORY"


def main() -> None:
    # The variable is removed, so that a program which a benchmark starts does not become a worker too.
    socket_path = os.environ.pop(SOCKET_VARIABLE, None)
    if len(sys.argv) != 2 or socket_path is None:
        sys.exit(f'{USAGE}\nIt is the `run` command of a suite with harness = "asv".')
    from .server import serve

    # The recorder traces all that follows, so our own modules are loaded before it.
    serve(socket_path, Path(sys.argv[1]).resolve(), importlib.import_module("..reach", __package__).recorder)


main()
