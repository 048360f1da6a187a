"""Which of the collected tests are benchmarks."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

NAMES = ("benchmark", "codspeed_benchmark")


def benchmarks(items: list[pytest.Item]) -> list[pytest.Item]:
    # pytest-benchmark's users mark a whole module or class to give its benchmarks a group or other
    # settings. pytest-codspeed's users mark tests to have them timed.
    settings_of = {node for item in items if has_fixture(item) for node, mark in _marks(item) if mark.kwargs}
    return [item for item in items if has_fixture(item) or any(node not in settings_of for node, _ in _marks(item))]


def has_fixture(item: pytest.Item) -> bool:
    if any(name in getattr(item, "fixturenames", ()) for name in NAMES):
        return True
    definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {}).values()
    functions = [getattr(item, "function", None), *(each.func for same_name in definitions for each in same_name)]
    return any(map(_asks_by_name, functions))


def _asks_by_name(function: object) -> bool:
    code = getattr(function, "__code__", None)
    return bool(code and "getfixturevalue" in code.co_names and any(name in code.co_consts for name in NAMES))


def _marks(item: pytest.Item) -> list[tuple[object, pytest.Mark]]:
    return [pair for name in NAMES for pair in item.iter_markers_with_node(name)]
