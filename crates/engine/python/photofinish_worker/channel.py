"""JSON lines to and from the engine."""

from __future__ import annotations

import json
import os
import socket
from typing import Any

SOCKET_VARIABLE = "PHOTOFINISH_WORKER_SOCKET"
VERSION = 1


class Channel:
    def __init__(self, socket_path: str, descriptor: int) -> None:
        """Takes over an open connection."""
        self._path = socket_path
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)
        # A project may have set a default time-out, and the other side's turn can be long.
        self._socket.settimeout(None)
        self._lines = self._socket.makefile("rb")

    @classmethod
    def connect(cls, socket_path: str, *capabilities: str) -> Channel:
        channel = cls(socket_path, _connection(socket_path).detach())
        channel.send("hello", version=VERSION, capabilities=["trim", "overlap", "profile", *capabilities])
        return channel

    def name_this_process(self) -> None:
        """Shows the engine which process runs the benchmark. An id in a message would be wrong outside a sandbox."""
        _connection(self._path).close()

    def hand_over(self) -> tuple[str, int]:
        """The arguments from which the program that replaces this one can make the same channel."""
        self._socket.set_inheritable(True)
        return self._path, self._socket.fileno()

    def send(self, kind: str, **fields: object) -> None:
        line = json.dumps({"type": kind, **fields}, ensure_ascii=False) + "\n"
        # An error message may hold a lone surrogate, which JSON readers refuse.
        self._socket.sendall(line.encode(errors="replace"))

    def receive(self) -> dict[str, Any]:
        line = self._lines.readline()
        if not line:
            # The engine is gone. Exit at once, since a harness would catch an exception and go on.
            os._exit(1)
        message: dict[str, Any] = json.loads(line)
        return message

    def close(self) -> None:
        self._lines.close()
        self._socket.close()


def _connection(socket_path: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    connection.connect(socket_path)
    return connection
