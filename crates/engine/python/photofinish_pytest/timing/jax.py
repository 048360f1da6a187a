"""Waits for JAX. On any device, its calls return before their work is done, and perhaps before it is launched."""

from __future__ import annotations

import sys
from typing import Any


def wait_for(result: object) -> bool:
    """Waits for the unfinished arrays in `result`. Returns whether there were any."""
    pending = _unfinished_arrays(result)
    for array in pending:
        array.block_until_ready()
    return bool(pending)


def _unfinished_arrays(result: object) -> list[Any]:
    jax = sys.modules.get("jax")
    if jax is None:
        return []
    try:
        arrays = (leaf for leaf in jax.tree_util.tree_leaves(result) if isinstance(leaf, jax.Array))
        return [array for array in arrays if not array.is_deleted() and not array.is_ready()]
    except Exception:
        # JAX cannot flatten every value, such as a dict with keys of mixed types. That must not fail its benchmark.
        return []
