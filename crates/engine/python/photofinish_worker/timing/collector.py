"""Keeps Python's garbage collections from falling on different calls on the two sides."""

from __future__ import annotations

import functools
import gc
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

_collect = gc.collect
# Whether older objects are frozen by us, and are to be unfrozen for whoever asks for the whole heap.
_is_frozen = False
# How many collections of older objects there had been when the collector was last reset.
_collections = 0


def unfreeze_on_demand() -> None:
    """Lets the project's own use of `gc` see every object, and cost what it does for the project's users."""
    for name in ("collect", "get_objects", "get_referrers"):
        setattr(gc, name, _after_unfreezing(getattr(gc, name)))


def _after_unfreezing(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        global _is_frozen
        if _is_frozen:
            _is_frozen = False
            gc.unfreeze()
        return function(*args, **kwargs)

    return wrapper


def freeze_imports() -> None:
    """Keeps automatic collections from walking all that the harness and the imports have made.

    That walk can cost more than a call does. If head allocates a little less than base, it falls on other calls there,
    and on the same ones in every pair, so it would look like a change of those calls.
    """
    global _is_frozen
    if not _is_frozen:
        _collect()
        gc.freeze()
        _is_frozen = True


def freeze_for_exit() -> None:
    """Speeds up the exit, where collections walk every object while the next pair waits."""
    global _is_frozen
    gc.freeze()
    _is_frozen = False


def reset() -> None:
    """Makes both sides' full collections fall on the same calls, since a set-up's objects can make each costly.

    Nothing is done while no benchmark makes lasting objects, since the sides then stay in step.
    """
    global _collections
    if gc.isenabled() and _older_collections() != _collections:
        _collect()
        _collections = _older_collections()


def collect_young() -> None:
    """Leaves the oldest generation out, since walking a large set-up's objects can take a tenth of a second."""
    global _collections
    _collect(1)
    _collections += 1


def _older_collections() -> int:
    return sum(generation["collections"] for generation in gc.get_stats()[1:])
