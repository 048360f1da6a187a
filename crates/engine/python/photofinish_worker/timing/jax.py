"""Waits for JAX. On any device, its calls return before their work is done, and perhaps before it is launched."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable


def arrays_in(result: object) -> list[Any]:
    jax = sys.modules.get("jax")
    if jax is None:
        return []
    try:
        return [leaf for leaf in jax.tree_util.tree_leaves(result) if isinstance(leaf, jax.Array)]
    except Exception:
        # JAX cannot flatten every value, such as a dict with keys of mixed types. That must not fail its benchmark.
        return []


def wait_for(arrays: list[Any]) -> bool:
    """Returns whether any was unfinished."""
    pending = [array for array in arrays if _is_unfinished(array)]
    for array in pending:
        array.block_until_ready()
    return bool(pending)


def waiting(target: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        result = target(*args, **kwargs)
        wait_for(arrays_in(result))
        return result

    return call


def waiting_when_awaited(target: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    async def call(*args: Any, **kwargs: Any) -> Any:
        result = await target(*args, **kwargs)
        wait_for(arrays_in(result))
        return result

    return call


def _is_unfinished(array: Any) -> bool:
    # A tracer counts as an array, and has no work to wait for.
    return hasattr(array, "is_ready") and not array.is_deleted() and not array.is_ready()
