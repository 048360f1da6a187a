"""What photofinish.toml says about a suite's `extra_info` and variants."""

from __future__ import annotations

import json
import math
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pytest

VARIABLE = "PHOTOFINISH_PYTEST_OPTIONS"


class Options:
    def __init__(self) -> None:
        options = json.loads(os.environ.get(VARIABLE, "{}"))
        self._parameter: str | None = options.get("variants")
        self._declared: dict[str, str] = options.get("extra_info", {})

    def figures(self, extra_info: Mapping[str, Any]) -> dict[str, Any]:
        """The fields of a `finished` message. Raises ValueError for a declared key that holds no number."""
        fields: dict[str, Any] = {"metrics": []}
        for key, meaning in self._declared.items():
            if key not in extra_info:
                continue
            value = _number(extra_info[key])
            if not math.isfinite(value) or (meaning == "bytes" and not 0 <= value < 2**63):
                raise ValueError(f"extra_info[{key!r}] is {extra_info[key]!r}, and the config declares it as {meaning}")
            if meaning == "bytes":
                fields["bytes"] = int(value)
            else:
                better = "higher" if meaning == "higher-is-better" else "lower"
                fields["metrics"].append({"name": key, "better": better, "value": value, "gated": True})
        return fields

    def variant(self, item: pytest.Item) -> dict[str, str] | None:
        """Tests that differ in the variants' parameter alone form a group."""
        callspec = getattr(item, "callspec", None)
        if callspec is None or self._parameter not in callspec.params:
            return None
        shown = {name: _show(value, f"{name}{callspec.indices[name]}") for name, value in callspec.params.items()}
        label = shown.pop(self._parameter)
        test = item.nodeid[: -len(callspec.id) - 2]
        return {"group": f"{test}[{'-'.join(shown.values())}]" if shown else test, "label": label}


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _show(value: object, fallback: str) -> str:
    """Shows a value as text that is the same in every process, or as `fallback` if it has an address or is too long."""
    text = str(getattr(value, "__name__", value))
    return fallback if " at 0x" in text or "<lambda>" in text or len(text) > 80 else text
