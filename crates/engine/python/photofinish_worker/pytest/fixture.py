"""The `benchmark` fixture, with the API of pytest-benchmark and pytest-codspeed. The engine decides when to sample."""

from __future__ import annotations

import functools
import inspect
import random
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from ..timing.stopwatch import Stopwatch
from . import counting, replaced_plugins
from .stats import Record

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Mapping, Sequence

    import pytest

    from ..timing.turns import Turns

    Arguments = tuple[Sequence[Any], Mapping[str, Any]]


class Benchmark:
    enabled = True
    disabled = False
    skipped = False
    has_error = False
    cprofile = False
    cprofile_loops = None
    cprofile_dump = None
    cprofile_stats = None

    def __init__(self, item: pytest.Item, turns: Turns, keeps_count: bool) -> None:
        """With `keeps_count`, `pedantic` makes exactly the calls that the test asks for."""
        marker = item.get_closest_marker("benchmark") or item.get_closest_marker("codspeed_benchmark")
        marked = marker.kwargs if marker else {}
        callspec = getattr(item, "callspec", None)
        self.name = item.name
        self.fullname = item.nodeid
        self.param = callspec.id if callspec else None
        self.params = callspec.params if callspec else None
        self.group = marked.get("group")
        self.extra_info: dict[str, Any] = {}
        self.stats: Record | None = None
        self.was_called = False
        self.was_timed = False
        # Whether `pedantic` made more or fewer calls than the test asked for, which may be why the test fails.
        self.has_miscounted = False
        self.follows_codspeed = replaced_plugins.codspeed_would_run(item.config)
        self.woven = ExitStack()
        self._session = replaced_plugins.session(item.config)
        self._options = {name: marked.get(name, value) for name, value in self._session.options.items()}
        # Helpers read pytest-benchmark's private copies of these, and some set `_disable_gc`.
        vars(self).update({f"_{name}": value for name, value in self._options.items()})
        self._disable_gc: bool = self._options["disable_gc"]
        self.stopwatch = Stopwatch(turns)
        self._turns = turns
        self._keeps_count = keeps_count
        self._seconds: list[float] = []
        self._batch = 1

    def __call__(self, function_to_benchmark: Callable[..., Any] | None = None, /, *args: Any, **kwargs: Any) -> Any:
        if function_to_benchmark is None:
            # The function came by keyword, and pytest-benchmark and pytest-codspeed name it differently.
            function_to_benchmark = kwargs.pop("function_to_benchmark", None) or kwargs.pop("target")
        self._begin()
        first = result = None
        while self._turns.wait_for_request():
            result = None  # Freed here, outside the timing.
            if batch := self._turns.batch():
                result, sample = self.stopwatch.time(function_to_benchmark, args, kwargs, batch)
                if self.follows_codspeed and not self._seconds:
                    first = result
                self._turns.answer(self._keep(sample, batch))
        self._end()
        return first if self.follows_codspeed else result

    async def awaiting(self, test: Callable[..., Awaitable[Any]], /, *args: Any, **kwargs: Any) -> None:
        """Times an async test from inside whatever event loop runs it."""
        self._begin()
        while self._turns.wait_for_request():
            if batch := self._turns.batch():
                sample = await self.stopwatch.time_awaited(test, args, kwargs, batch)
                self._turns.answer(self._keep(sample, batch))
        self._end()

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Callable[..., Arguments | None] | None = None,
        teardown: Callable[..., object] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        if iterations < 1 or rounds < 1 or warmup_rounds < 0:
            raise ValueError("`iterations` and `rounds` must be positive, and `warmup_rounds` not negative")
        if setup and iterations > 1:
            raise ValueError("`setup` runs before each call, so `iterations` must be 1")
        prepare = _preparation(setup, args, kwargs or {}, self.follows_codspeed)

        def run_round(batch: int) -> tuple[Any, dict[str, Any]]:
            own_args, own_kwargs = prepare()
            outcome = self.stopwatch.time(target, own_args, own_kwargs, batch)
            if teardown:
                teardown(*own_args, **own_kwargs)
            return outcome

        asked = warmup_rounds + rounds
        # Both plugins make one extra call to get the result, but pytest-benchmark only if `iterations` > 1.
        has_last_call = self.follows_codspeed or iterations > 1
        keeps_count = self._keeps_count or counting.depends_on_round_count(
            sys._getframe(1), setup, target, teardown, args, kwargs
        )
        # With no `setup` to restore its state, the target may not survive more calls than the test asked for.
        is_limited = keeps_count or not setup
        self._begin(max_batch=iterations, **({"max_samples": asked} if is_limited else {}))
        result = None
        while self._turns.wait_for_request() and not (is_limited and len(self._seconds) == asked):
            result = None
            if batch := self._turns.batch():
                self.has_miscounted = len(self._seconds) >= asked
                result, sample = run_round(batch)
                self._turns.answer(self._keep(sample, batch))
        if keeps_count:
            while len(self._seconds) < asked:
                result = None
                result, sample = run_round(iterations)
                self._keep(sample, iterations)
            del self._seconds[:warmup_rounds]
            if has_last_call:
                result = None
                result, _ = run_round(1)
        self.has_miscounted = not keeps_count and (len(self._seconds) != asked or has_last_call or warmup_rounds > 0)
        self._end()
        return result

    def weave(self, target: object, **options: Any) -> None:
        """Times `target` where the code under test calls it."""
        try:
            import aspectlib  # type: ignore[import-not-found,unused-ignore]
        except ImportError as error:
            raise ImportError("`benchmark.weave` needs aspectlib: install it in the suite's `setup`") from error

        def timed(function: Callable[..., Any]) -> Callable[..., Any]:
            # This returns a lambda, since a `functools.partial` would not be bound as a method.
            return lambda *args, **kwargs: self(function, *args, **kwargs)

        self.woven.callback(aspectlib.weave(target, timed, **options).rollback)

    patch = weave

    def _begin(self, **limits: int) -> None:
        if self.was_called:
            error = getattr(sys.modules.get("pytest_benchmark.fixture"), "FixtureAlreadyUsed", RuntimeError)
            raise (RuntimeError if self.follows_codspeed else error)("the benchmark fixture can be used once in a test")
        self.was_called = True
        self.stopwatch.disable_gc = self._disable_gc
        if self.follows_codspeed:
            random.seed(0)
        self._turns.begin(**limits)

    def _keep(self, sample: dict[str, Any], batch: int) -> dict[str, Any]:
        self._seconds.append(sample["wall_ns"] / batch / 1e9)
        self._batch = batch
        return sample

    def _end(self) -> None:
        # The engine takes no sample if the budget ends first.
        self.stats = Record(self, self._seconds or [0.0], self._batch, self._options)
        self._session.benchmarks.append(self.stats)
        self.was_timed = True


def create(item: pytest.Item, turns: Turns, keeps_count: bool) -> Benchmark:
    """Makes the fixture. It subclasses the other plugins' fixtures, since helpers and type checkers test for them."""
    modules = (sys.modules.get(name) for name in ("pytest_benchmark.fixture", "pytest_codspeed.plugin"))
    theirs = (cls for module in modules if (cls := getattr(module, "BenchmarkFixture", None)))
    return _subclass(*theirs)(item, turns, keeps_count)


@functools.cache
def _subclass(*theirs: type) -> type[Benchmark]:
    return type("Benchmark", (Benchmark, *theirs), {})


def _preparation(
    setup: Callable[..., Arguments | None] | None,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    follows_codspeed: bool,
) -> Callable[[], Arguments]:
    """pytest-codspeed passes the arguments to `setup`, and pytest-benchmark does not."""
    if not setup:
        return lambda: (args, kwargs)
    gets_arguments = _accepts(setup, *args, **kwargs) if follows_codspeed else not _accepts(setup)

    def prepare() -> Arguments:
        made = setup(*args, **kwargs) if gets_arguments else setup()
        if made and (args or kwargs):
            raise TypeError("`setup` returns the arguments, so `args` and `kwargs` must be empty")
        return made or (args, kwargs)

    return prepare


def _accepts(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs)
    except TypeError:
        return False
    except ValueError:
        # A built-in function may have no signature.
        pass
    return True
