"""A real `photofinish serve` on loopback, which tells GitHub nothing."""

from __future__ import annotations

import hashlib
import hmac
import http.client
import json
import os
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

REPOSITORY = "acme/arrays"
API = f"/api/v1/repos/{REPOSITORY}"
# The first two are the ones that the tests send.
SECRETS = {
    "admin-token": "admin-token-for-tests",
    "webhook-secret": "webhook-secret-for-tests",
    "runner-token": "runner-token-for-tests",
}
PATIENCE_SECONDS = 180


def output(*command: str | Path, **options: Any) -> str:
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    if ended.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} exited {ended.returncode}:\n{ended.stdout}{ended.stderr}")
    return str(ended.stdout)


def wait_for(what: str, probe: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not probe():
        if time.monotonic() > deadline:
            raise SystemExit(f"Gave up waiting for {what}.")
        time.sleep(0.2)


def environment(**variables: str) -> dict[str, str]:
    """Without the caller's settings, which could name a real database or server."""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("PHOTOFINISH_", "DATABASE_URL"))}
    return {**own, "PHOTOFINISH_CALIBRATE_AFTER": "never", **variables}


class Service:
    """`program` runs the client commands and the runners. Another can serve."""

    def __init__(self, program: Path, scratch: Path) -> None:
        self.program, self.scratch, self.data = program, scratch, scratch / "data"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"http://{self.address}"
        self.data.mkdir(mode=0o700)
        for name, secret in SECRETS.items():
            (self.data / name).write_text(f"{secret}\n")

    @contextmanager
    def served_by(self, program: Path) -> Iterator[None]:
        command: list[str | Path] = [program, "serve", "--no-runner", "--listen", self.address, "--data-dir", self.data]
        variables = environment(
            PHOTOFINISH_PUBLIC_URL="https://bench.example.org",
            # Its host is stored with a repository, and the tests' fake GitHub has the same one.
            PHOTOFINISH_GITHUB_API_URL=f"{self.url}/no-github",
            PHOTOFINISH_LOG="error",
        )
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                if server.stdout is None or "listening" not in server.stdout.readline():
                    raise SystemExit(f"{program} did not start.")
                yield
            finally:
                server.terminate()
                server.communicate()

    def variables(self, **others: str) -> dict[str, str]:
        return environment(**{"PHOTOFINISH_URL": self.url, "PHOTOFINISH_TOKEN": SECRETS["admin-token"], **others})

    def command(self, *arguments: str | Path, **variables: str) -> str:
        return output(self.program, *arguments, env=self.variables(**variables), cwd=self.scratch).strip()

    def run_one_job(self, token: str, **variables: str) -> None:
        work = self.scratch / "runner"
        self.command("runner", "--once", "--name", "lab-1", "--work-dir", work, PHOTOFINISH_TOKEN=token, **variables)

    def send(self, method: str, path: str, body: bytes | None, headers: dict[str, str]) -> tuple[int, bytes]:
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def call(self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None) -> Any:
        """The answer's JSON, or its text where it is none."""
        usual = {"authorization": f"Bearer {SECRETS['admin-token']}", "content-type": "application/json"}
        sent = None if body is None else json.dumps(body).encode()
        status, answer = self.send(method, path, sent, {**usual, **(headers or {})})
        if status >= 300:
            raise SystemExit(f"{method} {path} was answered with {status}: {answer.decode()}")
        return json.loads(answer) if answer.startswith(b"{") else answer.decode()

    def get(self, path: str) -> Any:
        return self.call("GET", API + path)

    def post(self, path: str, body: object) -> Any:
        return self.call("POST", API + path, body)

    def deliver(self, event: str, payload: object) -> None:
        digest = hmac.new(SECRETS["webhook-secret"].encode(), json.dumps(payload).encode(), hashlib.sha256).hexdigest()
        headers = {
            "x-github-event": event,
            "x-github-delivery": str(uuid.uuid4()),
            "x-hub-signature-256": f"sha256={digest}",
        }
        self.call("POST", "/webhooks/github", payload, headers)
        self.settle()

    def postgres(self, client: str, *arguments: str) -> str:
        return output(client, "--host", self.data / "postgres", "--username=photofinish", *arguments, "postgres")

    def sql(self, statement: str) -> str:
        return self.postgres("psql", "-XAtq", "--command", statement).strip()

    def settle(self) -> None:
        left = "select (select count(*) from tasks) + (select count(*) from deliveries where inbox_place is not null)"
        wait_for("the server's tasks to end", lambda: self.sql(left) == "0")
