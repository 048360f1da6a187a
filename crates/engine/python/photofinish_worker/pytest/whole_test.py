"""Times a whole test, if it has the benchmark marker and does not use the fixture."""

from __future__ import annotations

import functools
import inspect
import sys
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .fixture import Benchmark


def wrap(item: pytest.Item, benchmark: Benchmark, patch: pytest.MonkeyPatch) -> None:
    """Call it after the set-up, and before an async plugin wraps the test in its event loop."""
    function: Any = getattr(item, "obj", None)

    if inspect.iscoroutinefunction(function):

        @functools.wraps(function)
        async def awaited(*args: Any, **kwargs: Any) -> None:
            await benchmark.awaiting(function, *args, **kwargs)

        patch.setattr(item, "obj", awaited)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, getattr(sys.modules.get("unittest"), "TestCase", ())):
            # unittest looks the method up on the instance, so it is patched there too.
            patch.setitem(vars(owner), item.name, awaited)
    elif type(item) is pytest.Function:

        @functools.wraps(function)
        def called(*args: Any, **kwargs: Any) -> Any:
            return benchmark(function, *args, **kwargs)

        patch.setattr(item, "obj", called)
    else:
        # Only unittest or another plugin knows how to call this item, so its `runtest` is timed.
        patch.setitem(vars(item), "runtest", functools.partial(benchmark, item.runtest))
