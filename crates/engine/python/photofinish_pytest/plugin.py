"""The pytest hooks that hand the run loop to the engine."""

from __future__ import annotations

import functools
import gc
import inspect
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from . import fingerprint, selection
from .channel import Channel
from .fixture import Benchmark
from .options import Options
from .packages import Installed

if TYPE_CHECKING:
    from collections.abc import Iterator

CHECKOUT_VARIABLE = "PHOTOFINISH_CHECKOUT"
# Plugins that would time, time out or repeat a test themselves, and the markers that they own.
# They are removed only once the options are parsed, since `addopts` may use their flags.
RIVALS = {
    "pytest_benchmark.plugin": "benchmark",
    "pytest_codspeed.plugin": "codspeed_benchmark",
    "pytest_timeout": "timeout",
    "pytest_rerunfailures": "flaky",
}
# One process, and no stopping at the first failure.
OPTIONS: dict[str, object] = {"numprocesses": 0, "dist": "no", "distload": False, "tx": [], "maxfail": 0}


class Worker:
    _channel: Channel
    _benchmark: Benchmark
    _installed: Installed

    def __init__(self, socket_path: str) -> None:
        self._socket_path = socket_path
        self._options = Options()
        self._uncollected: list[pytest.CollectReport] = []
        self._reports: list[pytest.TestReport] = []

    @pytest.fixture
    def benchmark(self) -> Benchmark:
        return self._benchmark

    @pytest.fixture
    def codspeed_benchmark(self) -> Benchmark:
        return self._benchmark

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Iterator[None]:
        # pytest-cov starts tracing in this hook, and its cost would drown the benchmarks' own.
        early_config.known_args_namespace.cov_source = []
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        for plugin in config.pluginmanager.get_plugins():
            if inspect.ismodule(plugin) and plugin.__name__ in RIVALS:
                config.pluginmanager.unregister(plugin)
        for marker in RIVALS.values():
            config.addinivalue_line("markers", f"{marker}: handled by Photofinish")
        for option, value in OPTIONS.items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)
        self._channel = Channel(self._socket_path)
        yield
        self._channel.close()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._uncollected.append(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        items = {item.nodeid: item for item in selection.benchmarks(session.items)}
        checkout = Path(os.environ.get(CHECKOUT_VARIABLE, ".")).resolve()
        self._installed = Installed(checkout, {str(item.path) for item in session.items})
        unavailable = [_unavailable(report, session.config.rootpath) for report in self._uncollected]
        self._channel.send(
            "catalog",
            benchmarks=[
                {
                    "name": name,
                    "file": name.partition("::")[0],
                    "variant": self._options.variant(item),
                    "fingerprint": fingerprint.of(item),
                    "source": str(item.path),
                }
                for name, item in items.items()
            ],
            packages=self._installed.versions,
            origins=self._installed.new_origins(),
            unavailable=unavailable,
        )
        while (request := self._channel.receive())["type"] == "start":
            if request["name"] in items:
                self._run(items[request["name"]], items.get(request.get("next") or ""))
            elif group := next((group for group in unavailable if request["name"].startswith(group["prefix"])), None):
                self._channel.send("failed", reason=group["reason"], details=group["details"])
            else:
                self._channel.send("failed", reason="it was not collected again: its id changes from run to run")
        # pytest and Python walk every object several times as they end, and the next pair waits for that.
        gc.freeze()
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Iterator[None]:
        function = pyfuncitem.obj
        if not selection.has_fixture(pyfuncitem) and _is_plain_function(pyfuncitem):
            pyfuncitem.obj = functools.partial(self._benchmark, function)
        yield
        pyfuncitem.obj = function

    def _run(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        self._benchmark = Benchmark(item, self._channel)
        self._reports = []
        if not selection.has_fixture(item) and not _is_plain_function(item):
            # Another plugin, or unittest, knows how to call it.
            item.runtest = functools.partial(self._benchmark, item.runtest)  # type: ignore[method-assign]
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)

        failure = next((report for report in self._reports if report.failed), None)
        skip = next((report for report in self._reports if report.skipped), None)
        if failure:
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


def _is_plain_function(item: pytest.Item) -> bool:
    return type(item) is pytest.Function and not inspect.iscoroutinefunction(item.function)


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
