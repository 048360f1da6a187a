"""Turns an asv suite, unchanged, into a Photofinish worker. asv_runner finds and names the benchmarks.

The worker imports the suite once. As in asv, each case then runs in a process and a directory of its own.
"""

from __future__ import annotations

import os
import sys

# `python -m` puts the checkout first, where the project's unbuilt source would hide the installed package.
if sys.path[0] == os.getcwd():
    del sys.path[0]
