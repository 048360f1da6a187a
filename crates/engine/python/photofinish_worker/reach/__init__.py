"""Reports which changed functions a worker runs. Each front end loads it before the project."""

from __future__ import annotations

import os

from .recorder import Recorder

# The variable is removed, so that a pytest which a benchmark starts records nothing.
_request = os.environ.pop("PHOTOFINISH_REACH", None)
recorder = Recorder(_request) if _request else None
