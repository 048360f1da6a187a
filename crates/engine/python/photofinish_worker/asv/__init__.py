"""Turns an asv suite, unchanged, into a Photofinish worker. asv_runner finds and names the benchmarks.

As in asv, each case runs in a process and a directory of its own. That process is forked from the imports if it can be.
"""

from __future__ import annotations

import os
import sys

# `python -m` puts the checkout first, where the project's unbuilt source would hide the installed package.
if sys.path[0] == os.getcwd():
    del sys.path[0]
