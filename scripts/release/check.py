"""Runs the real programs of a release against today's server and engine."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Any

from . import bench, story
from .repository import Repository
from .service import REPOSITORY, Service


def main() -> None:
    release, today = (Path(directory).resolve() for directory in sys.argv[1:])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # As root, Postgres and the jobs run as other users.
        scratch.chmod(0o755)
        comparison = bench.compare(today / "photofinish", [str(release / "photofinish-suite")], scratch / "rust")
        expect("today's engine measures its photofinish-bench", statuses(comparison), ["regression", "skipped"])
        upgrade(Service(release / "photofinish", scratch), Repository(scratch / "arrays"), today / "photofinish")


def upgrade(service: Service, repository: Repository, today: Path) -> None:
    """Only the server is upgraded. The runner and the client commands stay the release's."""
    with service.served_by(service.program):
        tokens = story.play(service, repository)
        before = decisions(service)
    with service.served_by(today):
        service.settle()
        expect("today's server opens its data directory", decisions(service), before)
        service.run_one_job(tokens["runner"])
        expect("its runner measures a job that it planned", ended(service, story.WAITING), ["regression", "untouched"])
        service.command("approve", REPOSITORY, str(story.FORK), repository.tip("fork"))
        service.run_one_job(tokens["runner"])
        expect("its runner measures a job of today's", ended(service, story.FORK), ["improvement", "untouched"])
        service.command("export", "--repo", REPOSITORY, "--output", "export.jsonl")
        service.command("repo", "add", "acme/copy", "--clone-url", repository.path)
        report = service.command("import", "export.jsonl", "--repo", "acme/copy")
        expect("its export and import work", int(report.split()[1]), len(service.get("/runs")["runs"]))


def decisions(service: Service) -> list[Any]:
    views = [service.get(f"/pulls/{number}") for number in range(1, story.WAITING + 1)]
    steps = [step for kind in ("confirmed", "dismissed") for step in service.get(f"/steps?decision={kind}")["steps"]]
    return [
        [(view["state"], view["gate"], [given["reason"] for given in view["acknowledgements"]]) for view in views],
        [(step["commit"], step["decision"]) for step in steps],
        [run["id"] for run in service.get("/runs")["runs"]],
    ]


def ended(service: Service, number: int) -> list[str]:
    story.wait_until_ended(service, number)
    return statuses(service.get(f"/pulls/{number}")["comparison"])


def statuses(comparison: Any) -> list[str]:
    return sorted({row["status"] for row in comparison["benchmarks"] if row["metric"] == "time"})


def expect(promise: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"FAIL {promise}\n  wanted: {wanted}\n  found:  {found}")
    print(f"ok   {promise}", flush=True)


if __name__ == "__main__":
    main()
