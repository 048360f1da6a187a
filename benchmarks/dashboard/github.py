"""GitHub's part in a large pull request: it sends deliveries all the time, and takes the statuses."""

from __future__ import annotations

import hmac
import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .project import Project
from .service import Service

WEBHOOK_SECRET = "webhook-secret-for-the-benchmark"
SECONDS_BETWEEN_DELIVERIES = 0.1


class Statuses(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Each status's description, with the time when it came.
        self.posted: list[tuple[float, str]] = []


class _Handler(BaseHTTPRequestHandler):
    server: Statuses

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "/statuses/" not in self.path:
            return self._answer(404)
        self.server.posted.append((time.perf_counter(), body["description"]))
        return self._answer(201)

    def do_GET(self) -> None:
        self._answer(404)

    def _answer(self, status: int) -> None:
        self.send_response(status)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def taking_statuses() -> Iterator[Statuses]:
    with Statuses() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def delivering(service: Service, project: Project) -> Iterator[list[float]]:
    """Gives the seconds that each delivery and each health check took. One that is refused takes for ever."""
    seconds: list[float] = []
    is_over = threading.Event()

    def deliver() -> None:
        while not is_over.wait(SECONDS_BETWEEN_DELIVERIES):
            # They are for the same repository, so they need the locks that its uploads take.
            body = json.dumps(_closing(project, 1000 + len(seconds))).encode()
            signature = hmac.digest(WEBHOOK_SECRET.encode(), body, "sha256").hex()
            headers = {"X-GitHub-Event": "pull_request", "X-Hub-Signature-256": f"sha256={signature}"}
            answers = [(202, service.request("/webhooks/github", body, headers)), (200, service.request("/readyz"))]
            seconds.extend(time if status == wanted else float("inf") for wanted, (status, time) in answers)

    thread = threading.Thread(target=deliver)
    thread.start()
    try:
        yield seconds
    finally:
        is_over.set()
        thread.join()


def _closing(project: Project, number: int) -> dict[str, object]:
    repository = {"id": 1, "full_name": project.name, "private": False, "default_branch": "main"}
    side = {"ref": "main", "sha": project.commits[0], "repo": repository}
    pull = {"number": number, "title": "Load", "state": "closed", "updated_at": "2026-01-01T00:00:00Z"}
    pull_request = pull | {"user": {"login": "load"}, "head": side, "base": side}
    return {"action": "closed", "number": number, "pull_request": pull_request, "repository": repository}
