"""The imported suite: what it holds, and how each of its cases is started."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import fingerprint
from ..packages import Installed
from ..timing.clocks import wall_ns
from . import case, discovery, ending, forking, modules, processes, setup_cache, spawned

if TYPE_CHECKING:
    from ..channel import Channel
    from ..reach.recorder import Recorder
    from .discovery import Case
    from .ending import Ending
    from .modules import Module
    from .settings import Settings

# A new interpreter's imports get this many times as long as the worker's took, and some seconds for its start.
IMPORT_MARGIN = 3
START_SECONDS = 10


class Suite:
    def __init__(self, settings: Settings, channel: Channel, recorder: Recorder | None) -> None:
        self._settings = settings
        self._channel = channel
        self._recorder = recorder
        self._cases: dict[str, Case] = {}
        self._unavailable: dict[str, Ending] = {}
        self._failed_caches: dict[Path, Ending] = {}
        self._outcome = settings.scratch / "outcome.json"
        os.chdir(_emptied(settings.scratch / "imports"))
        started, imports = wall_ns(), forking.Imports()
        every_module = list(modules.find(settings.root))
        discovery.open_suite(settings.root)
        wanted = self._wanted(every_module)
        self._left_out = [module.name for module in every_module if module not in wanted and module.name]
        for module in wanted:
            self._import(module)
        self._import_seconds = (wall_ns() - started) / 1e9
        self._installed = Installed(settings.checkout, {str(module.path) for module in every_module})
        if recorder:
            recorder.end_listing()
        method = settings.launch_method
        self._may_fork = method == "forkserver" or (method != "spawn" and imports.survive_a_fork())

    def catalog(self) -> dict[str, Any]:
        # The cases of one benchmark differ only in their names, and there can be thousands.
        one_of_each = {id(one.benchmark): one for one in self._cases.values()}
        functions = {key: _fingerprint(one.benchmark) for key, one in one_of_each.items()}
        described = {key: self._describe(one, functions[key]) for key, one in one_of_each.items()}
        return {
            "benchmarks": [{"name": name, **described[id(one.benchmark)]} for name, one in self._cases.items()],
            "functions": fingerprint.texts(functions.values()),
            "left_out": self._left_out,
            "packages": self._installed.versions,
            "origins": self._installed.new_origins(),
            "unavailable": [ending.of_group(prefix, cause) for prefix, cause in self._unavailable.items()],
        }

    def run(self, name: str) -> Ending:
        wanted = self._cases.get(name)
        if wanted is None:
            return self._why_unavailable(name) or ending.failed(ending.NOT_FOUND)
        if wanted.benchmark.setup_cache_key:
            cache = setup_cache.Cache(self._settings.scratch, self._settings.root, wanted.benchmark)
            directory = cache.directory
            if failure := self._make_cache(wanted, cache):
                return failure
        else:
            directory = _emptied(self._settings.scratch / "case")
        return processes.run_forked(lambda: self._run_in_child(wanted), directory, self._outcome)

    def _wanted(self, every_module: list[Module]) -> list[Module]:
        files = self._settings.files
        if files is None:
            return modules.matching(every_module, self._settings.patterns)
        return [module for module in every_module if self._settings.shown(module.path) in files]

    def _import(self, module: Module) -> None:
        if self._why_unavailable(module.prefix):
            return
        try:
            self._cases.update((one.name, one) for one in discovery.cases(self._settings.root, module))
        except BaseException as error:
            self._unavailable[module.prefix] = ending.of_error(error)

    def _why_unavailable(self, name: str) -> Ending | None:
        return next((cause for prefix, cause in self._unavailable.items() if name.startswith(prefix)), None)

    def _describe(self, one: Case, function: fingerprint.Function | None) -> dict[str, Any]:
        """asv's `timeout` is for a case's whole process, so it is enough for any one step of it."""
        benchmark, settings = one.benchmark, self._settings
        own = _seconds(benchmark.timeout) or _seconds(settings.timeout)
        usual = own or settings.suite_timeout
        before = IMPORT_MARGIN * self._import_seconds + START_SECONDS if self._is_spawned(one) else 0
        if benchmark.setup_cache_key:
            before += _seconds(benchmark.setup_cache_timeout) or usual
        return {
            "file": settings.shown(one.module.path),
            "source": str(one.module.path),
            "fingerprint": function.fingerprint if function else None,
            "timeout": own,
            "set_up_timeout": before + usual if own or before else None,
        }

    def _is_spawned(self, one: Case) -> bool:
        # A peak includes the imports, and must not depend on which other modules the filter has chosen.
        return case.is_peak_memory(one) or not self._may_fork

    def _make_cache(self, wanted: Case, cache: setup_cache.Cache) -> Ending | None:
        """Returns how it ended, if it gave no cache."""
        if cache.directory not in self._failed_caches and not cache.holds():
            cache.forget()
            made = processes.run_forked(lambda: self._cache_in_child(wanted), _emptied(cache.directory), self._outcome)
            if made["type"] == "finished":
                cache.note_made()
            else:
                self._failed_caches[cache.directory] = {**made, "reason": f"setup_cache: {made['reason']}"}
        return self._failed_caches.get(cache.directory)

    def _cache_in_child(self, wanted: Case) -> Ending:
        if not self._may_fork:
            spawned.replace_this_process(self._settings.root, wanted, None, self._outcome)
        return setup_cache.make(wanted.benchmark)

    def _run_in_child(self, wanted: Case) -> Ending:
        if self._is_spawned(wanted):
            # It has no recorder, so it counts as reached.
            spawned.replace_this_process(self._settings.root, wanted, self._channel, self._outcome)
        inputs = ""
        if self._recorder:
            self._recorder.continue_in_child()
            # The cache may come from an earlier process, so the probes do not show what has made it.
            inputs = setup_cache.digest(Path.cwd())
        try:
            return {**case.run(wanted, self._channel), "origins": self._installed.new_origins()}
        finally:
            if self._recorder:
                self._recorder.end_benchmark(inputs)


def _fingerprint(benchmark: Any) -> fingerprint.Function | None:
    """As with asv's `version`, the set-ups count too, since they decide what a call has to do."""
    function = fingerprint.of(benchmark.func, *benchmark._setups, benchmark._setup_cache)
    # A `time_` and a `peakmem_` often have one body, and neither is the other renamed.
    return function and function._replace(fingerprint=f"{type(benchmark).__name__}-{function.fingerprint}")


def _seconds(timeout: object) -> float | None:
    return min(timeout, 1e9) if isinstance(timeout, (int, float)) and timeout > 0 else None


def _emptied(directory: Path) -> Path:
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True, exist_ok=True)
    return directory
