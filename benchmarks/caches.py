"""Pushes twice to a cargo project's pull request, and compares the two jobs' set-up. Exits 1 above a third."""

from __future__ import annotations

import argparse
import hashlib
import hmac
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

from dashboard.service import Service, serving

NAME = "example/criterion"
SECONDS = {"ms": 0.001, "s": 1.0}
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def git(repository: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=example", "-c", "user.email=example@example.invalid"]
    return subprocess.check_output(["git", "-C", str(repository), *identity, *arguments], text=True).strip()


def deliver(service: Service, repository: Path, action: str) -> None:
    own = {"id": 1, "full_name": NAME}
    sides = {"base": "main", "head": "slower"}
    pull = {side: {"ref": name, "sha": git(repository, "rev-parse", name), "repo": own} for side, name in sides.items()}
    body = json.dumps({"action": action, "number": 1, "pull_request": pull, "repository": own}).encode()
    secret = (service.data / "webhook-secret").read_bytes().strip()
    signature = hmac.new(secret, body, hashlib.sha256).hexdigest()
    headers = {"x-github-event": "pull_request", "x-hub-signature-256": f"sha256={signature}"}
    OPENER.open(urllib.request.Request(f"{service.url}/webhooks/github", body, headers)).close()


def get(service: Service, path: str) -> str:
    with OPENER.open(f"{service.url}/api/v1/repos/{NAME}{path}") as answer:
        return str(answer.read().decode())


def set_up_seconds(service: Service, work: Path) -> float:
    """Has a runner take the waiting job. Both sides count."""
    started = time.monotonic()
    subprocess.run(service.client("runner", "--once", "--work-dir", str(work)), check=True)
    view: dict[str, Any] = json.loads(get(service, "/pulls/1"))
    log = get(service, f"/jobs/{view['jobs'][0]['id']}/log")
    times = re.findall(r"^Set (?:base|head) up in ([\d.]+)\s(\w+)$", log, re.MULTILINE)
    if len(times) != 2 or view["state"] != "done":
        raise OSError(f"the job did not set both sides up and measure them:\n{log}")
    seconds = sum(float(number) * SECONDS[unit] for number, unit in times)
    print(f"set-up {seconds:.1f} s of a job of {time.monotonic() - started:.1f} s: {view['comparison']['headline']}")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/cache-benchmark", description=__doc__)
    parser.add_argument("--photofinish", type=Path, required=True, help="use this program, and build none")
    program = parser.parse_args().photofinish.resolve()
    os.environ.pop("PHOTOFINISH_WEBHOOK_SECRET", None)
    with tempfile.TemporaryDirectory() as scratch, serving(program, Path(scratch, "data")) as service:
        repository, work = Path(scratch, "project"), Path(scratch, "work")
        subprocess.run([Path(__file__).parents[1] / "examples/make-repo", "criterion", repository], check=True)
        subprocess.run(service.client("repo", "add", NAME, "--clone-url", str(repository), "--public"), check=True)
        deliver(service, repository, "opened")
        first = set_up_seconds(service, work)
        with (repository / "src/lib.rs").open("a") as source:
            source.write("\npub const SECOND_PUSH: bool = true;\n")
        git(repository, "commit", "--quiet", "--all", "--message", "Push again")
        deliver(service, repository, "synchronize")
        ratio = set_up_seconds(service, work) / first
    print(f"second set-up / first: {ratio:.2f}")
    return int(ratio > 1 / 3)


if __name__ == "__main__":
    sys.exit(main())
