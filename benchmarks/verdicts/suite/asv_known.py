"""The same benchmarks for asv. This package is the project that it installs."""

import json
from pathlib import Path

from .calls import Call

CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())


class Known:
    params = tuple(CALLS)

    def setup(self, name: str) -> None:
        self.routine = Call(**CALLS[name]).routine()

    def time_case(self, _name: str) -> None:
        self.routine()
