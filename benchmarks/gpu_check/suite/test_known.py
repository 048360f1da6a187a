"""One benchmark for each entry of calls.json, which is all that differs between base and head."""

import json
from collections.abc import Callable
from pathlib import Path

import pytest

from .units import UNITS

CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())


@pytest.mark.parametrize("name", list(CALLS))
def test_case(benchmark: Callable[[Callable[[], object]], None], name: str) -> None:
    kind, elements, *flags = CALLS[name]["unit"].split(":")
    launch, wait = UNITS[kind](int(elements))
    repeats, waits = CALLS[name]["repeats"], "waits" in flags

    def call() -> object:
        for _ in range(repeats):
            result = launch()
        if waits:
            wait(result)
        return result

    benchmark(call)
