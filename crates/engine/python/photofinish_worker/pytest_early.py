"""Keeps pytest-benchmark from running git while it declares its flags. pytest loads this before any other plugin.

It runs git six times at every start, to name a file that a worker never saves. That reads the checkout's commit, which
differs between the sides, so no benchmark could be proved unreached.
"""

from __future__ import annotations

import importlib
from contextlib import suppress

with suppress(ImportError):
    vars(importlib.import_module("pytest_benchmark.utils"))["get_tag"] = lambda *_: "photofinish"
