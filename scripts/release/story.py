"""What a team does with the service, so that each kind of thing is stored once."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from .repository import FIRST_SECOND, MAIN_COMMITS, Repository
from .service import API, REPOSITORY, Service, wait_for

ON_GITHUB = {"id": 42, "full_name": REPOSITORY, "private": False, "default_branch": "main"}
# The tests know the pull requests by these numbers.
SLOWER, GPU, FORK, UPLOADED, WAITING = range(1, 6)


def play(service: Service, repository: Repository) -> dict[str, str]:
    """Ends with one job waiting. Returns the tokens that it has made."""
    service.command("repo", "add", REPOSITORY, "--clone-url", repository.path, "--public")
    tokens = make_tokens(service)
    calibration = {"runner": "lab-1", "testbed": "lab", "threshold": "2%", "measured_at": "2026-01-01T00:00:00Z"}
    service.call("POST", "/api/v1/calibrations", calibration)

    before, after = repository.main[-2:]
    service.deliver("push", {"ref": "refs/heads/main", "before": before, "after": after, "repository": ON_GITHUB})
    service.run_one_job(tokens["runner"])
    for number, branch, reason in [(SLOWER, "slower", "It checks bounds now"), (GPU, "gpu", "The GPU box is off")]:
        open_pull_request(service, repository, number, branch)
        service.run_one_job(tokens["runner"])
        wait_until_ended(service, number)
        service.post(f"/pulls/{number}/acknowledge", {"reason": reason})
    open_pull_request(service, repository, FORK, "fork")

    for position, commit in enumerate(repository.main):
        upload(service, tokens["upload"], {"commit": commit, "branch": "main"}, stepped(position))
    pull_request = {"number": UPLOADED, "title": "Parse in two passes", "author": "maintainer", "base_branch": "main"}
    upload(service, tokens["upload"], {"commit": repository.tip("uploaded"), "pull_request": pull_request}, 400)
    import_history(service)
    for step in service.get("/steps")["steps"]:
        service.post(f"/steps/{step['id']}", {"decision": "confirmed" if step["suite"] == "ci" else "dismissed"})
    service.post("/benchmark", {"suite": "storage", "name": "write", "standing": "archived"})

    open_pull_request(service, repository, WAITING, "waiting")
    return tokens


def make_tokens(service: Service) -> dict[str, str]:
    tokens = {}
    for kind, path in [("upload", f"{API}/tokens"), ("runner", "/api/v1/runner-tokens")]:
        tokens[kind] = service.call("POST", path, {"name": "lab", "repositories": [REPOSITORY]})["token"]
        revoked = service.call("POST", path, {"name": "leaked"})
        service.call("DELETE", f"{path}/{revoked['id']}")
        tokens[f"revoked {kind}"] = revoked["token"]
    return tokens


def open_pull_request(service: Service, repository: Repository, number: int, branch: str) -> None:
    source = {"id": 1000, "full_name": "stranger/arrays"} if number == FORK else ON_GITHUB
    author = {"login": "stranger" if number == FORK else "maintainer"}
    pull_request = {
        "number": number,
        "title": f"Change the reader on {branch}",
        "state": "open",
        "user": author,
        "labels": [{"name": "gpu"}] if number == GPU else [],
        "updated_at": "2026-02-01T10:00:00Z",
        "head": {"ref": branch, "sha": repository.tip(branch), "repo": source},
        "base": {"ref": "main", "sha": repository.main[-1], "repo": ON_GITHUB},
    }
    event = {"action": "opened", "number": number, "pull_request": pull_request}
    service.deliver("pull_request", {**event, "sender": author, "repository": ON_GITHUB})


def wait_until_ended(service: Service, number: int) -> None:
    wait_for(f"pull request {number}", lambda: service.get(f"/pulls/{number}")["state"] not in ("queued", "running"))
    service.settle()


def stepped(position: int) -> float:
    return (100 if position < MAIN_COMMITS // 2 else 150) + position * 7 % 5 / 10


def upload(service: Service, token: str, origin: dict[str, Any], nanoseconds: float) -> None:
    metric = {"name": "time", "unit": "ns", "better": "lower", "value": nanoseconds}
    results = {"benchmarks": [{"name": "parse", "status": "ok", "metrics": [metric]}]}
    body = {**origin, "suite": "ci", "testbed": "Linux-X64", "results": results}
    service.call("POST", f"{API}/uploads", body, {"authorization": f"Bearer {token}"})
    service.settle()


def import_history(service: Service) -> None:
    """As github-action-benchmark keeps it, of commits that git does not have."""
    entries = [
        {
            "commit": {"id": hashlib.sha1(str(position).encode()).hexdigest()},
            "date": (FIRST_SECOND - (MAIN_COMMITS - position) * 86_400) * 1000,
            "tool": "cargo",
            "benches": [{"name": "render", "value": stepped(position), "unit": "ns/iter"}],
        }
        for position in range(MAIN_COMMITS)
    ]
    source = service.scratch / "data.js"
    source.write_text(f"window.BENCHMARK_DATA = {json.dumps({'entries': {'legacy': entries}})}")
    service.command("import", source, "--repo", REPOSITORY)
    service.settle()
