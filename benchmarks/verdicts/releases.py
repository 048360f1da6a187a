"""Fetches the source of a real project's release."""

from __future__ import annotations

import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from . import commands


def unpack(project: str, version: str, root: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", project, f"{project}=={version}"]
        commands.run(pip, Path(directory))
        with tarfile.open(Path(directory, f"{project}-{version}.tar.gz")) as archive:
            archive.extractall(directory, filter="data")
        # The build writes these two.
        generated = shutil.ignore_patterns("PKG-INFO", "_version.py")
        shutil.copytree(Path(directory, f"{project}-{version}"), root, ignore=generated, dirs_exist_ok=True)
