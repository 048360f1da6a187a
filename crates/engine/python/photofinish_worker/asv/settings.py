"""What asv.conf.json and the engine say about the suite."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

REQUEST_VARIABLE = "PHOTOFINISH_ASV_REQUEST"


class SuiteError(Exception):
    """No benchmark can run. The message says why."""


class Settings:
    def __init__(self, suite: Path) -> None:
        """`suite` is asv's config file, or else the directory of the benchmarks."""
        if REQUEST_VARIABLE not in os.environ:
            raise SuiteError('this `run` command needs harness = "asv", and a wrapper must pass on PHOTOFINISH_*')
        request = json.loads(Path(os.environ.pop(REQUEST_VARIABLE)).read_bytes())
        self.checkout = Path(os.environ.get("PHOTOFINISH_CHECKOUT", ".")).resolve()
        # It belongs to this side, and lasts for the whole job.
        self.scratch = Path(request["scratch"])
        # The modules' files that are still needed. They are not known before the first listing.
        self.files: list[str] | None = request["files"]
        self.patterns: list[dict[str, Any]] = request["patterns"]
        config: dict[str, Any] = {"benchmark_dir": suite.name} if suite.is_dir() else self._read(suite)
        self.root = Path(os.path.abspath(suite.parent / config.get("benchmark_dir", "benchmarks")))
        if not self.root.is_dir():
            raise SuiteError(f"the benchmark directory {self.shown(self.root)} does not exist")
        self.timeout: float | None = config.get("default_benchmark_timeout")
        self.suite_timeout: float = request["timeout"]
        self.launch_method = config.get("launch_method")
        self._project, self._directory = str(config.get("project", "project")), suite.parent

    def export(self) -> None:
        """Sets the variables that benchmarks have under asv."""
        own = {"ASV": "true", "ASV_PROJECT": self._project, "ASV_CONF_DIR": self._directory, "ASV_ENV_DIR": sys.prefix}
        os.environ.update({name: str(value) for name, value in own.items() if name not in os.environ})
        os.environ["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        # The cases run in other directories, and some start a new interpreter there.
        entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        os.environ["PYTHONPATH"] = os.pathsep.join(os.path.abspath(entry) for entry in entries if entry)

    def shown(self, path: Path) -> str:
        """The path in a form that is the same on both sides."""
        return os.path.relpath(path, self.checkout) if self.checkout in path.parents else path.name

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            import json5

            data = path.read_bytes()
            config = json5.loads(data.decode(json.detect_encoding(data)))
        except ImportError:
            raise SuiteError(f"reading {path.name} needs json5: install it in the suite's `setup`") from None
        except OSError as error:
            raise SuiteError(f"{self.shown(path)} cannot be read: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise SuiteError(f"{self.shown(path)} is malformed: {error}".replace("<string>:", "line ")) from None
        if not isinstance(config, dict):
            raise SuiteError(f"{self.shown(path)} is malformed: it must hold one object")
        config = {key: value for key, value in config.items() if value is not None}
        for key, kinds, what in (("benchmark_dir", str, "text"), ("default_benchmark_timeout", (int, float), "number")):
            if key in config and not isinstance(config[key], kinds):
                raise SuiteError(f"{self.shown(path)} is malformed: `{key}` is no {what}")
        return config
