"""A server with a private Postgres, and the commands that are timed against it."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

Command = Sequence[str]


@dataclass(frozen=True)
class Service:
    program: Path
    url: str
    data: Path
    process_id: int

    def client(self, *arguments: str) -> Command:
        return [str(self.program), *arguments]

    def curl(self, path: str) -> Command:
        return ["curl", "--silent", "--show-error", "--fail", "--noproxy", "*", self.url + path]

    def request(self, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> tuple[int, float]:
        """The answer's status, or 0 if none came, and the seconds until its end."""
        start = time.perf_counter()
        with closing(HTTPConnection(self.url.removeprefix("http://"))) as connection:
            try:
                connection.request("POST" if body else "GET", path, body, headers or {})
                response = connection.getresponse()
                response.read()
            except OSError:
                return 0, time.perf_counter() - start
        return response.status, time.perf_counter() - start

    def psql(self, statement: str) -> Command:
        # Debian's wrapper would add the start of Perl to each time.
        real = max(Path("/usr/lib/postgresql").glob("*/bin/psql"), default="psql")
        place = ["--host", str(self.data / "postgres"), "--username", "photofinish", "postgres"]
        return [str(real), "-XAtq", "--set", "ON_ERROR_STOP=1", *place, "--command", statement]

    def sql(self, statement: str) -> str:
        return subprocess.run(self.psql(statement), check=True, stdout=subprocess.PIPE, text=True).stdout.strip()

    def wait_until_idle(self, kinds: str = ".") -> None:
        """Waits for the background work whose kind matches the pattern."""
        while self.sql(f"select count(*) from tasks where kind ~ '{kinds}'") != "0":
            if error := self.sql(f"select max(last_error) from tasks where kind ~ '{kinds}'"):
                raise OSError(f"the server's background work failed: {error}")
            time.sleep(0.2)

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self.process_id}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


@contextmanager
def serving(program: Path, data: Path, **variables: str) -> Iterator[Service]:
    """It also points the client commands at the server."""
    for name in ("DATABASE_URL", "PHOTOFINISH_ADMIN_TOKEN", "PHOTOFINISH_GITHUB_TOKEN", "GITHUB_SHA"):
        os.environ.pop(name, None)
    command = [str(program), "serve", "--no-runner", "--listen", "127.0.0.1:0", "--data-dir", str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as server:
        try:
            url = next((line.split()[-1] for line in server.stdout or () if "listening on" in line), None)
            if url is None:
                raise OSError("the server did not start")
            os.environ.update(PHOTOFINISH_URL=url, PHOTOFINISH_TOKEN=(data / "admin-token").read_text().strip())
            yield Service(program, url, data, server.pid)
        finally:
            server.terminate()
            server.communicate()
