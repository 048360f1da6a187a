"""Undoes the filters with which a project's `addopts` keep benchmarks out of plain test runs.

A filter in `run` itself is meant for the benchmarks, and stays.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import pytest

from . import selection

if TYPE_CHECKING:
    from collections.abc import Iterator

# pytest's names for `-m`, `-k` and `--deselect`.
FILTERS = ("markexpr", "keyword", "deselect")
OUR_MARKER = re.compile(rf"(?<![^\s(])(?:{'|'.join(selection.NAMES)})(?![^\s)])")


class Deselection:
    def __init__(self, config: pytest.Config, parser: pytest.Parser) -> None:
        self._in_run = parser.parse_known_args(list(config.invocation_params.args))
        self.collected = 0

    @pytest.hookimpl(hookwrapper=True, specname="pytest_collection_modifyitems")
    def pytest_collection_modifyitems_first(self, items: list[pytest.Item]) -> Iterator[None]:
        self.collected = len(selection.benchmarks(items))
        yield

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        """This hook runs after the conftests', which may add markers, and before pytest's own filters."""
        for name in ("markexpr", "keyword"):
            expression = getattr(config.option, name)
            if OUR_MARKER.search(expression) and not getattr(self._in_run, name):
                # Also select what would match without our marker. `not benchmark and not gpu` then acts as `not gpu`.
                unmarked = OUR_MARKER.sub(r"(\g<0> and not \g<0>)", expression)
                setattr(config.option, name, f"({expression}) or ({unmarked})")
        benchmarks = selection.benchmarks(items)
        self.collected = max(self.collected, len(benchmarks))
        # Filters that leave no benchmark, such as `-m "not perf"`, were not written for this run.
        if benchmarks and not _leave_any(config, benchmarks):
            for name in FILTERS:
                setattr(config.option, name, getattr(self._in_run, name))

    def error_message(self) -> str:
        """The error for a run that collected benchmarks and then deselected them all."""
        return (
            f"every benchmark was deselected ({self.collected} collected): "
            "look at `-m`, `-k` and `--deselect` in `run`, and at `pytest_collection_modifyitems` in the conftests"
        )


def _leave_any(config: pytest.Config, benchmarks: list[pytest.Item]) -> bool:
    left = list(benchmarks)
    for name in ("main", "mark"):
        if plugin := config.pluginmanager.get_plugin(name):
            plugin.pytest_collection_modifyitems(items=left, config=config)
    return bool(left)
