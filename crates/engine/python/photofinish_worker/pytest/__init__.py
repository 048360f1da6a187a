"""Turns a pytest-benchmark or pytest-codspeed suite, unchanged, into a Photofinish worker."""

from __future__ import annotations

import os

import pytest

from ..channel import SOCKET_VARIABLE
from .plugin import Worker


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    # The variable is removed, so that a pytest which a benchmark starts does not become a worker too.
    socket_path = os.environ.pop(SOCKET_VARIABLE, None)
    if socket_path is not None:
        pluginmanager.register(Worker(socket_path), "photofinish-worker")
