"""The pytest hooks that hand the run loop to the engine."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .. import fingerprint, tracebacks
from ..channel import Channel
from ..packages import Installed
from ..timing import collector
from ..timing.turns import Turns
from . import fixture, replaced_plugins, selection, whole_test
from .deselection import Deselection
from .options import Options
from .parameters import Digests

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ..reach.recorder import Recorder
    from .fixture import Benchmark

CHECKOUT_VARIABLE = "PHOTOFINISH_CHECKOUT"


class Worker:
    _channel: Channel
    _benchmark: Benchmark
    _deselection: Deselection
    _installed: Installed

    def __init__(self, socket_path: str) -> None:
        self._socket_path = socket_path
        self._options = Options()
        self._uncollected: list[pytest.CollectReport] = []
        self._reports: list[pytest.TestReport] = []
        self._patch = pytest.MonkeyPatch()
        # The engine has pytest load it only for the processes that it watches.
        self._recorder: Recorder | None = getattr(sys.modules.get("photofinish_worker.reach"), "recorder", None)
        collector.unfreeze_on_demand()

    @pytest.fixture
    def benchmark(self) -> Iterator[Benchmark]:
        with self._benchmark.woven:
            yield self._benchmark

    @pytest.fixture
    def codspeed_benchmark(self) -> Iterator[Benchmark]:
        self._benchmark.follows_codspeed = True
        with self._benchmark.woven:
            yield self._benchmark

    @pytest.fixture
    def benchmark_weave(self, benchmark: Benchmark) -> Callable[..., None]:
        return benchmark.weave

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config, parser: pytest.Parser) -> Iterator[None]:
        # pytest-cov starts tracing in this hook. It is turned off, since its overhead would swamp the timings.
        early_config.known_args_namespace.cov_source = []
        self._deselection = Deselection(early_config, parser)
        early_config.pluginmanager.register(self._deselection)
        yield
        replaced_plugins.add_missing_flags(early_config, parser)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        replaced_plugins.replace(config)
        self._channel = Channel.connect(self._socket_path)
        yield
        self._channel.close()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        # pytest leaves out the frames of a module that has this flag, unless it is run with `--full-trace`.
        for entry in call.excinfo.traceback if call.excinfo else ():
            if tracebacks.is_ours(entry.frame.raw):
                entry.frame.f_globals["__tracebackhide__"] = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items = {item.nodeid: item for item in selection.benchmarks(session.items)}
        checkout = Path(os.environ.get(CHECKOUT_VARIABLE, ".")).resolve()
        self._installed = Installed(checkout, {str(item.path) for item in session.items})
        unavailable = [_unavailable(report, session.config.rootpath) for report in self._uncollected]
        if not items and self._deselection.collected:
            unavailable.append(
                {"prefix": "", "failed": True, "reason": self._deselection.error_message(), "details": ""}
            )
        digests = Digests(checkout)
        functions = {name: fingerprint.of(getattr(item, "function", None)) for name, item in items.items()}
        benchmarks = [
            {
                "name": name,
                "file": name.partition("::")[0],
                "variant": self._options.variant(item),
                "fingerprint": own.fingerprint if (own := functions[name]) else None,
                "parameters": digests.of(item),
                "source": str(item.path),
            }
            for name, item in items.items()
        ]
        origins = self._installed.new_origins()
        if self._recorder:
            self._recorder.end_listing()
        self._channel.send(
            "catalog",
            benchmarks=benchmarks,
            functions=fingerprint.texts(functions.values()),
            packages=self._installed.versions,
            origins=origins,
            unavailable=unavailable,
        )
        while (request := self._channel.receive())["type"] == "start":
            if request["name"] in items:
                self._run(items[request["name"]], items.get(request.get("next") or ""))
            elif group := next((group for group in unavailable if request["name"].startswith(group["prefix"])), None):
                self._channel.send("failed", reason=group["reason"], details=group["details"])
            else:
                self._channel.send("failed", reason="it was not collected again: its id changes from run to run")
        collector.freeze_for_exit()
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        outcome: Any = yield
        if outcome.excinfo is None and not selection.has_fixture(item):
            whole_test.wrap(item, self._benchmark, self._patch)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        self._patch.undo()
        yield

    def _run(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        collector.freeze_imports()
        turns, keeps_count = Turns(self._channel), False
        while True:
            self._benchmark = fixture.create(item, turns, keeps_count)
            self._reports = []
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            if all(report.passed for report in self._reports):
                # A test with a fixed number of rounds is run again until the engine has all its samples.
                if turns.are_over or not self._benchmark.was_timed:
                    break
            elif self._benchmark.has_miscounted and not self._benchmark.stopwatch.refusal:
                # The wrong number of calls may have caused the failure, so retry with exactly the test's rounds.
                keeps_count = True
            else:
                break
        if self._recorder:
            self._recorder.end_benchmark()
        self._report()

    def _report(self) -> None:
        failure = next((report for report in self._reports if report.failed), None)
        skip = next((report for report in self._reports if report.skipped), None)
        if refusal := self._benchmark.stopwatch.refusal:
            self._channel.send("failed", reason=refusal)
        elif failure:
            self._channel.send("failed", reason=_reason(failure), details=failure.longreprtext[-20_000:])
        elif skip:
            self._channel.send("skipped", reason=_reason(skip))
        elif self._benchmark.was_timed:
            self._finish()
        elif self._benchmark.was_called:
            self._channel.send("failed", reason="the timed call raised an exception, which the test caught")
        else:
            self._channel.send("skipped", reason="the test never called the benchmark fixture")

    def _finish(self) -> None:
        try:
            figures = self._options.figures(self._benchmark.extra_info)
        except ValueError as error:
            self._channel.send("failed", reason=str(error))
        else:
            self._channel.send("finished", origins=self._installed.new_origins(), **figures)


def _reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].replace("Skipped: ", "", 1)
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = report.longreprtext.strip().splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    candidates = [*(crash.message.splitlines()[:1] if crash else ()), *errors[-1:], *lines[-1:], "failed"]
    return str(candidates[0])


def _unavailable(report: pytest.CollectReport, root: Path) -> dict[str, Any]:
    separator = "/" if (root / report.nodeid).is_dir() else "::"
    prefix = "" if report.nodeid in ("", ".") else report.nodeid + separator
    details = report.longreprtext[-20_000:] if report.failed else ""
    return {"prefix": prefix, "failed": report.failed, "reason": _reason(report), "details": details}
