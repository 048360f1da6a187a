"""A case's `setup` and `teardown`."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ..timing.clocks import wall_ns
from . import state
from .ending import Skip, skip_for


class SetUp:
    """Sets the case up on entry, and tears it down on exit."""

    def __init__(self, benchmark: Any, number: int, cache: object) -> None:
        benchmark.set_param_idx(number)
        self._benchmark = benchmark
        self._parameters = tuple(benchmark._current_params)
        self.arguments = self._parameters if cache is None else (cache, *self._parameters)
        self.exists = bool(benchmark._setups)
        self._is_used = False

    def __enter__(self) -> SetUp:
        if self._parameters in self._benchmark._skip_tuples:
            raise Skip("the suite skips these parameters")
        started = wall_ns()
        try:
            self._set_up()
        except Skip:
            # asv tears a skipped case down too, though what the `teardown` needs may not be there.
            with suppress(Exception):
                self._tear_down()
            raise
        self.first_ns = wall_ns() - started
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        # An error that follows from the case's own must not hide that.
        with suppress(*([Exception] if error else [])):
            self._tear_down()

    def renew(self) -> None:
        """Undoes what earlier calls have done."""
        if self._is_used:
            self._is_used = False
            self._tear_down()
            self._set_up()

    def use(self) -> None:
        """Call it before a call that may change what was set up."""
        self._is_used = True

    def digest(self) -> int | None:
        """A hash of what the calls are given: the arguments, and what the instance, its classes and the module hold."""
        owners = [*self._benchmark._attr_sources, *type(getattr(self._benchmark.func, "__self__", None)).__mro__]
        held = (
            value
            for owner in owners
            for name, value in getattr(owner, "__dict__", {}).items()
            if not name.startswith("__")
        )
        return state.digest([*self.arguments, *held])

    def _set_up(self) -> None:
        try:
            for setup in self._benchmark._setups:
                setup(*self.arguments)
        except NotImplementedError as error:
            raise skip_for(error) from error

    def _tear_down(self) -> None:
        for teardown in self._benchmark._teardowns:
            teardown(*self.arguments)
