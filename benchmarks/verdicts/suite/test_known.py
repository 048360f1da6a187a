"""One benchmark for each entry of calls.json, which is all that differs between base and head."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest

from .calls import Call, Routine

CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())


@pytest.mark.parametrize("name", list(CALLS))
def test_case(benchmark: Callable[[Routine], None], name: str) -> None:
    benchmark(Call(**CALLS[name]).routine())
