"""Makes each Python process record where its local code came from, to detect base and head running the same copy."""

from __future__ import annotations

import atexit
import os
import sys
from importlib import machinery, util

HERE = os.path.dirname(__file__)


def report() -> None:
    import runpy
    import zlib
    from pathlib import Path

    # One report is written for each program, since a harness may time a thousand of these processes.
    name = zlib.crc32(ascii([sys.executable, sys.argv[:1]]).encode())
    path = Path(HERE, f"{name}.origins")
    if not path.exists():
        checkout = Path(os.environ.get("PHOTOFINISH_CHECKOUT", ".")).resolve()
        installed = runpy.run_path(os.path.join(HERE, "packages.py"))["Installed"](checkout, set())
        path.write_bytes(os.fsencode("\n".join(installed.new_origins())))


def run_the_environments_own() -> None:
    spec = machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


atexit.register(report)
run_the_environments_own()
