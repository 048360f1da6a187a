"""Serves the engine's requests for one benchmark, across as many runs of its test as the samples need."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import collector, memory

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ..channel import Channel


class Turns:
    def __init__(self, channel: Channel) -> None:
        self.are_over = False
        self._channel = channel
        self._is_ready = False
        self._unanswered: dict[str, Any] | None = None
        self._further_fields: dict[str, object] = {}

    def begin(self, **terms: int | str) -> None:
        if not self._is_ready:
            self._is_ready = True
            collector.reset()
            self._channel.send("ready", **terms)

    def wait_for_request(self) -> bool:
        """Waits for the engine's next request. Returns false if that ends the benchmark."""
        if self._unanswered is None:
            self._unanswered = self._channel.receive()
        self.are_over = self._unanswered["type"] not in ("sample", "trim")
        return not self.are_over

    def asks_to(self, flag: str) -> bool:
        """Whether the current request has this flag."""
        return bool(self._unanswered and self._unanswered.get(flag))

    def batch(self) -> int:
        """The number of calls to time. It is 0 for a request to trim, which is answered here."""
        if self._unanswered is not None and self._unanswered["type"] == "sample":
            return int(self._unanswered["batch"])
        memory.trim()
        self._unanswered = None
        self._channel.send("trimmed")
        return 0

    def add_to_answer(self, **fields: object) -> None:
        self._further_fields.update(fields)

    def answer(self, sample: Mapping[str, Any]) -> None:
        self._channel.send("sample", **sample, **self._further_fields)
        self._unanswered, self._further_fields = None, {}
