"""JSON lines to and from the engine."""

from __future__ import annotations

import json
import os
import socket
from typing import Any

SOCKET_VARIABLE = "PHOTOFINISH_WORKER_SOCKET"
VERSION = 1


class Channel:
    def __init__(self, socket_path: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
        # A project may have set a default time-out, and the other side's turn can be long.
        self._socket.settimeout(None)
        self._socket.connect(socket_path)
        self._lines = self._socket.makefile("rb")
        self.send("hello", version=VERSION, capabilities=["trim", "overlap"])

    def send(self, kind: str, **fields: object) -> None:
        line = json.dumps({"type": kind, **fields}, ensure_ascii=False) + "\n"
        # An error message may hold a lone surrogate, which JSON readers refuse.
        self._socket.sendall(line.encode(errors="replace"))

    def receive(self) -> dict[str, Any]:
        line = self._lines.readline()
        if not line:
            # The engine is gone. Exit at once, since pytest would catch an exception and start the next test.
            os._exit(1)
        message: dict[str, Any] = json.loads(line)
        return message

    def close(self) -> None:
        self._lines.close()
        self._socket.close()
