"""Lists the installed packages, and finds where imported local code came from."""

from __future__ import annotations

import json
import platform
import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class Installed:
    def __init__(self, checkout: Path, test_files: set[str]) -> None:
        self.versions = {"python": platform.python_version()}
        self._checkout = checkout
        self._test_files = test_files
        self._seen_modules: set[str] = set()
        # Maps each file that was installed from a local path outside the checkout to that path.
        self._installed_from: dict[str, str] = {}
        for distribution in metadata.distributions():
            origin = _origin(distribution)
            if _is_in_source_tree(distribution, checkout) or (origin and _is_within(origin, checkout)):
                continue
            if origin:
                # An editable install's import hook is left out, since it is loaded even if the package is not.
                files = [file for file in distribution.files or () if "_editable" not in file.name]
                self._installed_from.update({str(distribution.locate_file(file)): str(origin) for file in files})
            fields = distribution.metadata
            if "Name" in fields and "Version" in fields:
                # Of two distributions with one name, the first on `sys.path` is the one that is imported.
                self.versions.setdefault(re.sub(r"[-_.]+", "-", fields["Name"]).lower(), fields["Version"])

    def new_origins(self) -> list[str]:
        """The paths outside the checkout from which local code has been imported since the last call."""
        origins = set()
        for name in sys.modules.keys() - self._seen_modules:
            self._seen_modules.add(name)
            file = _file_of(sys.modules.get(name))
            if file in self._installed_from:
                origins.add(self._installed_from[file])
            elif file and self._is_loose_source(file):
                origins.add(str(Path(file).resolve()))
        return sorted(origins)[:1000]

    def _is_loose_source(self, file: str) -> bool:
        is_test = file in self._test_files or file.endswith("conftest.py")
        is_library = "-packages/" in file or file.startswith((STANDARD_LIBRARY, f"{self._checkout}/"))
        return not is_test and not is_library


def _file_of(module: object) -> str | None:
    try:
        # Plain attribute access would make a lazy module load itself.
        file = object.__getattribute__(module, "__dict__").get("__file__")
    except AttributeError:
        return None
    return file if isinstance(file, str) else None


def _origin(distribution: metadata.Distribution) -> Path | None:
    try:
        url = urlsplit(json.loads(distribution.read_text("direct_url.json") or "{}").get("url", ""))
    except ValueError:
        return None
    return Path(unquote(url.path)).resolve() if url.scheme == "file" else None


def _is_in_source_tree(distribution: metadata.Distribution, checkout: Path) -> bool:
    location = Path(str(distribution.locate_file(""))).resolve()
    return _is_within(location, checkout) and location.name not in ("site-packages", "dist-packages")


def _is_within(path: Path, directory: Path) -> bool:
    return path == directory or directory in path.parents
